"""What systems are ranked by, and how each item counts towards it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import auto

import numpy as np
import pandas as pd
import scipy

from judgeviz.analysis.systems.correction import ItemScores, on_golds_scale
from judgeviz.arrays import Floats, Ints
from judgeviz.codes import PlainEnum
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.results import per_study
from judgeviz.stats.ppi import Means, powered_means, powered_win_rates, slices_design
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import judges_pairs, system_columns
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_RATE = Scale(0, 1)


class Measure(PlainEnum):
    MEAN = auto()
    PASS_RATE = auto()
    # Win rates of two systems, against one that is in every pair, and by Bradley-Terry.
    HEAD_TO_HEAD = auto()
    AGAINST_BASELINE = auto()
    AGAINST_ALL = auto()


@dataclass(frozen=True, eq=False)
class Contest:
    """`entrants` and `design` have a row for each of `items`, and a column for each of `names`.

    `entrants` marks the systems of each item. The `estimator` gives a mean for each column of
    `design`, and a system's figure is its row of `weights` @ those means + its offset.
    """

    measure: Measure
    names: pd.Index
    items: Ints
    scores: ItemScores
    entrants: "scipy.sparse.csr_array"
    design: "scipy.sparse.csr_array"
    weights: Floats
    offsets: Floats
    estimator: Callable[..., Means | None] = powered_means
    baseline: str | None = None


def contest_of(study: Study, condition: Condition) -> Contest:
    names, codes = system_names(study, condition), _system_codes(study, condition)
    items = np.flatnonzero(judged_items(study, condition) & (codes >= 0).all(axis=0))
    if judges_pairs(study, condition):
        # A system that is set against itself says nothing of which is ahead.
        return _of_pairs(study, condition, items[codes[0, items] != codes[1, items]], codes)
    measure, scores = Measure.MEAN, on_golds_scale(study, condition)
    if kind_of(scale := scores.scale) == "pass/fail":
        # Two-level gold runs the same way as the judge's grades, of which the low ones may be good.
        judge, gold = scale.share(scores.judge), scale.share(scores.gold)
        if study.lower_is_better(condition.criterion):
            judge, gold = 1 - judge, 1 - gold
        measure, scores = Measure.PASS_RATE, ItemScores(judge, gold, _RATE)
    design, each = slices_design(codes[0, items], len(names)), np.eye(len(names))
    return Contest(measure, names, items, scores, design, design, each, np.zeros(len(names)))


def has_systems(study: Study, condition: Condition) -> bool:
    is_possible = condition.scale.ordered and bool(_columns(study, condition))
    return is_possible and len(system_names(study, condition)) > 1


@per_study
def system_names(study: Study, condition: Condition) -> pd.Index:
    """Those that the condition was asked about."""
    return _names_in(study.items.loc[judged_items(study, condition), _columns(study, condition)])


def not_asked(study: Study, condition: Condition) -> list[str]:
    """The study's other systems."""
    every = _names_in(study.items[_columns(study, condition)])
    return every.difference(system_names(study, condition)).tolist()


def _of_pairs(study: Study, condition: Condition, items: Ints, codes: Ints) -> Contest:
    names, gold = system_names(study, condition), usable_gold(study, condition)
    size, judge = len(names), _wins(study.scores(condition))
    wins = ItemScores(judge, _wins(gold) if gold else np.full(len(judge), np.nan), _RATE)
    first, second = (slices_design(code[items], size) for code in codes)
    entrants, weights, offsets = first + second, np.eye(size), np.zeros(size)
    contest = Contest(
        Measure.AGAINST_ALL, names, items, wins, entrants, first - second, weights, offsets
    )
    in_every_pair = np.flatnonzero(entrants.sum(axis=0) == len(items))
    if not len(in_every_pair) or not len(items):
        return replace(contest, estimator=powered_win_rates)
    baseline = in_every_pair[0]
    turned = codes[0] == baseline
    judge, truth = (np.where(turned, 1 - side, side) for side in (wins.judge, wins.gold))
    challengers = slices_design(np.where(turned, codes[1], codes[0])[items], size)
    contest = replace(contest, scores=ItemScores(judge, truth, _RATE), design=challengers)
    if size == 2:
        weights[baseline], offsets[baseline] = -weights[1 - baseline], 1
        return replace(contest, measure=Measure.HEAD_TO_HEAD)
    weights[baseline], offsets[baseline] = 0, 0.5
    return replace(contest, measure=Measure.AGAINST_BASELINE, baseline=names[baseline])


def _wins(verdicts: Ratings) -> Floats:
    """The share of each pair's verdicts that go to a. A tie counts as half, and a verdict on a
    continuous scale is a share already."""
    sides = verdicts if verdicts.scale.continuous else verdicts.by_side
    return 1 - sides.scale.share(sides.means)


def _system_codes(study: Study, condition: Condition) -> Ints:
    """A row for each column that names a system, with each item's place among the names, or -1."""
    names, columns = system_names(study, condition), _columns(study, condition)
    return np.array([names.get_indexer(pd.Index(study.items[column])) for column in columns])


def _columns(study: Study, condition: Condition) -> list[str]:
    return system_columns(study, of_pairs=judges_pairs(study, condition))


def _names_in(cells: pd.DataFrame) -> pd.Index:
    return pd.Index(sorted(pd.unique(cells.dropna().to_numpy().ravel())), dtype="str")
