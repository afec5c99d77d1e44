"""The systems in order, by the judge alone and with its errors corrected."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import auto
from itertools import combinations, pairwise

import numpy as np

from judgeviz.analysis.systems.contest import Contest, Measure
from judgeviz.analysis.systems.correction import (
    CorrectedMeans,
    Uncorrected,
    correct_means,
    weighted_sum,
)
from judgeviz.codes import PlainEnum
from judgeviz.stats.enough import shortfall
from judgeviz.stats.multiple_tests import clearly_past, growth_to_be_clear
from judgeviz.stats.ppi import Means, count_by_column
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.pairing import common_items
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# A difference below this is rounding error.
_NO_GAP = 1e-9


class Prompts(PlainEnum):
    """Whether the systems answered the same prompts. With no groups, they are taken to be alike."""

    ALIKE = auto()
    PARTLY_SHARED = auto()
    HARDLY_SHARED = auto()
    NONE_SHARED = auto()


@dataclass(frozen=True)
class System:
    """`ranks` are the best and the worst place that the clear orders leave it."""

    name: str
    items: int
    labelled: int
    raw: Estimate
    corrected: Estimate
    ranks: tuple[int, int]


@dataclass(frozen=True)
class Order:
    """The first less the second. It is `clear` after Holm's correction over all pairs."""

    a: str
    b: str
    raw: Estimate
    difference: Estimate
    clear: bool

    @property
    def level_by_the_judge(self) -> bool:
        return abs(self.raw.value) < _NO_GAP

    @property
    def backwards(self) -> bool:
        opposed = self.raw.value * self.difference.value < 0
        return self.clear and opposed and not self.level_by_the_judge


@dataclass(frozen=True)
class OpenOrders:
    """The orders between neighbours that are not clear. `more_labels` would settle `within_reach`
    of them, if their gaps are real. Without `intervals`, there is no telling."""

    count: int
    intervals: bool
    within_reach: int = 0
    more_labels: int = 0


@dataclass(frozen=True)
class Standings:
    """Systems best first. `wins` has the winner and the loser of each clear order.

    `label_worth` is how many labels alone would tell as much as one does with the judge's help.
    """

    measure: Measure
    scale: Scale
    baseline: str | None
    lower_is_better: bool
    systems: list[System]
    orders: list[Order]
    wins: list[tuple[str, str]]
    prompts: Prompts
    withheld: Uncorrected | None
    label_worth: float | None
    open_orders: OpenOrders | None


def standings_of(study: Study, condition: Condition, contest: Contest) -> Standings:
    names, size = contest.names, len(contest.names)
    means = correct_means(
        study, condition, contest.scores, contest.items, contest.design, contest.estimator
    )
    raw, corrected = (
        [means.level(side, contest.weights[s], contest.offsets[s]) for s in range(size)]
        for side in (means.judge, means.both)
    )
    prompts, on_shared = _on_shared_prompts(study, condition, contest)

    def gaps(a: int, b: int) -> list[Estimate]:
        """By the judge, and corrected."""
        apart = contest.weights[a] - contest.weights[b], contest.offsets[a] - contest.offsets[b]
        fit = on_shared.get(frozenset((a, b)), means)
        sides = (fit or means).judge, (fit or means).both
        estimates = [weighted_sum(side, *apart) for side in sides]
        return estimates if fit else [gap.without_interval() for gap in estimates]

    standing = np.array([[figure.value for figure in side] for side in (raw, corrected)])
    as_measured = standing.copy()
    for a, b in on_shared:
        # A mean over other prompts is moved by what the shared ones say.
        by_judge, by_gold = gaps(a, b)
        paired = [by_judge.value, by_gold.value if by_gold.defined else by_judge.value]
        moved = np.nan_to_num(paired - (as_measured[:, a] - as_measured[:, b])) / size
        standing[:, a] += moved
        standing[:, b] -= moved
    # A high pass rate is good, whichever end of the criterion is.
    lower = study.lower_is_better(condition.criterion) and contest.measure != Measure.PASS_RATE
    better = -1 if lower else 1
    best_first = np.lexsort(np.nan_to_num(-better * standing, nan=np.inf).round(10)).tolist()

    pairs = {(a, b): gaps(a, b) for a, b in combinations(best_first, 2)}
    clear = clearly_past(gap for _, gap in pairs.values())
    orders = [
        Order(names[a], names[b], gap[0], gap[1], bool(sure))
        for ((a, b), gap), sure in zip(pairs.items(), clear, strict=True)
    ]
    wins = [(o.a, o.b) if o.difference.sign == better else (o.b, o.a) for o in orders if o.clear]
    won, lost = (Counter(pair[side] for pair in wins) for side in (0, 1))
    responses = study.responses.repeats_of(contest.items)
    rated = np.isfinite(contest.scores.gold[contest.items])
    counts, labels = (
        count_by_column(contest.entrants, rows, responses) for rows in (np.ones_like(rated), rated)
    )
    systems = [
        System(
            names[s],
            int(counts[s]),
            int(labels[s]),
            raw[s],
            corrected[s],
            (1 + lost[names[s]], size - won[names[s]]),
        )
        for s in best_first
    ]
    return Standings(
        contest.measure,
        contest.scores.scale,
        contest.baseline,
        lower,
        systems,
        orders,
        wins,
        prompts,
        means.withheld,
        _label_worth(means),
        _open_orders(
            systems, orders, *map(study.responses.count, (contest.items[rated], contest.items))
        ),
    )


def _on_shared_prompts(
    study: Study, condition: Condition, contest: Contest
) -> tuple[Prompts, dict[frozenset[int], CorrectedMeans | None]]:
    """Measure each two systems that share only some prompts on those, or the easier set decides.

    The means of two that share too few are None.
    """
    if study.given_groups is None or contest.measure not in (Measure.MEAN, Measure.PASS_RATE):
        return Prompts.ALIKE, {}
    group, (_, system) = study.given_groups[contest.items], contest.design.nonzero()
    answered = np.zeros((len(contest.names), group.max() + 1), dtype=bool)
    answered[system, group] = True
    if answered.sum(axis=0).max() < 2:
        return Prompts.NONE_SHARED, {}
    fits: dict[frozenset[int], CorrectedMeans | None] = {}
    for a, b in combinations(range(len(answered)), 2):
        if (answered[a] == answered[b]).all():
            continue
        shared = common_items(answered[a], answered[b])
        if shared is None or shortfall(items=2 * shared.sum(), groups=shared.sum()):
            fits[frozenset((a, b))] = None
        else:
            rows = np.flatnonzero(shared[group] & ((system == a) | (system == b)))
            fits[frozenset((a, b))] = correct_means(
                study, condition, contest.scores, contest.items[rows], contest.design[rows]
            )
    if not all(fits.values()):
        return Prompts.HARDLY_SHARED, fits
    return Prompts.PARTLY_SHARED if fits else Prompts.ALIKE, fits


def _label_worth(means: CorrectedMeans) -> float | None:
    if not (means.alone and means.both and means.both.judge_weight):
        return None
    # From the intervals, which allow for errors that few labels have not shown.
    alone, both = (_squared_widths(side) for side in (means.alone, means.both))
    return max(alone / both, 1.0) if both else None


def _squared_widths(means: Means) -> float:
    each = (weighted_sum(means, only) for only in np.eye(len(means.values)))
    return float(np.nansum([(mean.high - mean.low) ** 2 for mean in each]))


def _open_orders(
    systems: list[System], orders: list[Order], labels: int, items: int
) -> OpenOrders | None:
    """A ranking turns on the orders of neighbours."""
    neighbours = {(a.name, b.name) for a, b in pairwise(systems)}
    gaps = [o.difference for o in orders if (o.a, o.b) in neighbours and not o.clear]
    if not gaps or labels == items:
        return None
    if not all(gap.has_interval for gap in gaps):
        return OpenOrders(len(gaps), intervals=False)
    needed = [labels * growth_to_be_clear(gap, len(orders)) for gap in gaps]
    within_reach = [count for count in needed if count <= items]
    more = 10 * max(math.ceil((max(within_reach, default=0) - labels) / 10), 1)
    return OpenOrders(len(gaps), True, len(within_reach), min(more, items - labels))
