"""A study's decisions by day, week or month, or by batch where they have no dates."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.results import per_study
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.batch import Batch, now
from judgeviz.study.study import Study

_DAY_WEEK_MONTH = ("D", "W", "M")


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods that have decisions, in order. `starts` has each one's first day with any.

    `of_decision` has the period of each row of `Study.decisions`, or -1 where it has no time. If
    they are not `dated`, each is a batch, which starts on the day that it was added.
    """

    names: list[str]
    starts: list[date]
    of_decision: Ints
    dated: bool = True


@per_study
def periods_of(study: Study) -> Periods | None:
    """None where the study has under two periods."""
    if "time" in study.decisions and study.decisions["time"].notna().any():
        return _by_date(study)
    return _by_batch(study) if len(study.batches) > 1 else None


def during(study: Study, names: Collection[str]) -> Study:
    """The decisions of these periods, with their items."""
    periods = periods_of(study)
    assert periods is not None
    kept = np.isin(periods.of_decision, np.flatnonzero(np.isin(periods.names, list(names))))
    judged = np.bincount(study.decisions["item"].array.codes[kept], minlength=len(study.items))
    return study.described(decisions=study.decisions[kept]).only(judged > 0)


@per_study
def latest_period(study: Study) -> Study | None:
    """The study during its last period, if it has several."""
    periods = periods_of(study)
    return during(study, periods.names[-1:]) if periods else None


def is_later(study: Study, other: Study) -> bool | None:
    """Whether a study was judged after another, or else was added after it. None if unknown."""
    judged = [pd.Series(s.decisions.get("time", [])).max() for s in (study, other)]
    added = [
        pd.Series([batch.added for batch in _scoring_batches(s) if batch.added]).max()
        for s in (study, other)
    ]
    known = (times for times in (judged, added) if not pd.isna(times).any())
    return next((bool(first > second) for first, second in known if first != second), None)


def _by_date(study: Study) -> Periods | None:
    """Days (in UTC), or else weeks or months if a day is too little to stand on."""
    times = study.decisions["time"]
    if times.isna().any() and "batch" in study.decisions:
        added = pd.to_datetime(pd.Series({b.id: b.added for b in study.batches}), utc=True)
        times = times.fillna(added.reindex(study.decisions["batch"]).set_axis(times.index))
    day, days = pd.factorize(times.dt.tz_localize(None).dt.floor("D"), sort=True)
    periods, asked = None, _asked_once_a_day(study, day)
    for length in _DAY_WEEK_MONTH:
        _, first_days, of_day = np.unique(
            days.to_period(length).asi8, return_index=True, return_inverse=True
        )
        if len(first_days) < 2:
            break
        starts = [start.date() for start in days[first_days]]
        periods = Periods([str(start) for start in starts], starts, np.r_[of_day, -1][day])
        if _usual_size(study, periods, asked) >= ENOUGH_ITEMS:
            break
    return periods


def _by_batch(study: Study) -> Periods | None:
    if len(batches := _scoring_batches(study)) < 2:
        return None
    names = pd.Series([batch.name for batch in batches])
    turn = names.groupby(names).cumcount() + 1
    period = pd.Index([batch.id for batch in batches]).get_indexer(study.decisions["batch"])
    return Periods(
        names.where(turn == 1, names + " (" + turn.astype("str") + ")").tolist(),
        [(batch.added or now()).date() for batch in batches],
        period.astype(np.int64),
        dated=False,
    )


def _scoring_batches(study: Study) -> list[Batch]:
    used = set(study.decisions["batch"].unique()) if "batch" in study.decisions else set()
    return [batch for batch in study.batches if batch.id in used]


def _asked_once_a_day(study: Study, day: Ints) -> Bools:
    """The dated decisions, less the further runs of an item on the same day."""
    repeated = study.decisions[["condition", "item"]].assign(day=day).duplicated().to_numpy()
    return (day >= 0) & ~repeated


def _usual_size(study: Study, periods: Periods, counted: Bools) -> float:
    """How many of these decisions a condition usually has in a period."""
    condition = study.decisions["condition"].array.codes[counted].astype(np.int64)
    sizes = np.bincount(condition * len(periods.names) + periods.of_decision[counted])
    return float(np.median(sizes[sizes > 0]))
