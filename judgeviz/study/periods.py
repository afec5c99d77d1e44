"""A study's decisions by day, week or month."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.results import per_study
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.study import Study

_DAY_WEEK_MONTH = ("D", "W", "M")


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods that have decisions, in order. `starts` has each one's first day with any.

    `of_decision` has the period of each row of `Study.decisions`, or -1 where it has no time.
    """

    names: list[str]
    starts: list[date]
    of_decision: Ints


@per_study
def periods_of(study: Study) -> Periods | None:
    """Days (in UTC), or else weeks or months if a day is too little to stand on.

    None where the study has under two periods.
    """
    if "time" not in study.decisions:
        return None
    day, days = pd.factorize(study.decisions["time"].dt.tz_localize(None).dt.floor("D"), sort=True)
    periods = None
    for length in _DAY_WEEK_MONTH:
        _, first_days, of_day = np.unique(
            days.to_period(length).asi8, return_index=True, return_inverse=True
        )
        if len(first_days) < 2:
            break
        starts = [start.date() for start in days[first_days]]
        periods = Periods([str(start) for start in starts], starts, np.r_[of_day, -1][day])
        if _usual_size(study, periods) >= ENOUGH_ITEMS:
            break
    return periods


def during(study: Study, names: Collection[str]) -> Study:
    """The decisions of these periods, with their items."""
    periods = periods_of(study)
    assert periods is not None
    kept = np.isin(periods.of_decision, np.flatnonzero(np.isin(periods.names, list(names))))
    return replace(study, decisions=study.decisions[kept]).only(_items_of(study, kept))


def in_latest_period(study: Study) -> Bools:
    """The items that were judged in the last period. With no periods, all of them."""
    if (periods := periods_of(study)) is None:
        return np.ones(len(study.items), dtype=bool)
    return _items_of(study, periods.of_decision == len(periods.names) - 1)


def is_later(study: Study, other: Study) -> bool:
    """Whether a study is known to have been judged after another."""
    ends = [s.decisions["time"].max() for s in (study, other) if "time" in s.decisions]
    return len(ends) == 2 and bool(ends[0] > ends[1])


def _items_of(study: Study, decisions: Bools) -> Bools:
    item = study.decisions["item"].array.codes[decisions]
    return np.bincount(item, minlength=len(study.items)) > 0


def _usual_size(study: Study, periods: Periods) -> float:
    """How many decisions a condition usually has in a period."""
    timed = periods.of_decision >= 0
    condition = study.decisions["condition"].array.codes[timed].astype(np.int64)
    sizes = np.bincount(condition * len(periods.names) + periods.of_decision[timed])
    return float(np.median(sizes[sizes > 0]))
