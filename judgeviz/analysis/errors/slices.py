"""The slices of items on which a judge is furthest from gold, and any metric by slice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints, totals
from judgeviz.metrics.item_errors import item_errors
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.results import per_study
from judgeviz.stats.enough import FEWEST_ITEMS, FEWEST_TO_SPLIT, shortfall
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.stats.resampling import Estimate, ratio, t_quantile
from judgeviz.study.condition import Condition
from judgeviz.study.slices import slices_by, slicings
from judgeviz.study.study import Study
from judgeviz.tables import Row

_MOST_LEVELS, _MOST_OVERLAP = 50, 0.5
_WORST, _WORST_THIN = 5, 3


@dataclass(frozen=True)
class WeakSlice:
    """Errors are shares of the scale for grades, and shares of wrong decisions for verdicts.
    `excess` is the slice's less the rest's, and `at_equal_gold` is what remains of that among items
    with the same gold. It `holds` if it survives Holm's correction over all that were tried."""

    column: str
    value: str
    items: int
    error: float
    error_elsewhere: float
    excess: Estimate
    at_equal_gold: float
    share_of_errors: float
    holds: bool = False


@dataclass(frozen=True)
class ThinSlice:
    """A slice that looks worse than the rest, on too few labelled `items` to be tested."""

    column: str
    value: str
    items: int
    error: float
    error_elsewhere: float

    @property
    def labels_needed(self) -> int:
        return FEWEST_ITEMS - self.items


@per_study
def weak_slices(study: Study, condition: Condition) -> list[WeakSlice] | None:
    """The few worst that hardly overlap, the surest first. None if no slice could be tried."""
    columns = _slicings_tried(study)
    matched = (sample := Sample.of(study, condition)).matched
    if not columns or sample.count("matched") < FEWEST_TO_SPLIT:
        return None
    errors, votes = item_errors(matched), matched.gold.votes(matched.grid.gold_verdicts)
    error, weight = errors.size[matched.items], errors.weight[matched.items]
    counted = errors.weight[votes.item] * votes.share
    at_level = ratio(
        totals(votes.level, errors.size[votes.item] * counted), totals(votes.level, counted)
    )
    beyond = error - votes.mean(at_level)[matched.items]
    unit = None if study.groups is None else pd.factorize(study.groups[matched.items])[0]
    if unit is not None and shortfall(len(unit), unit.max() + 1):
        return None
    tried = []
    for name, column in columns.items():
        code = column.cat.codes.to_numpy(np.int64)[matched.items]
        inside, outside = _in_and_out(code, error, weight)
        counts = study.responses.count_by(matched.items, code)
        gap, reach = inside - outside, _reach(code, error, weight, unit, counts)
        at_equal_gold = np.subtract(*_in_and_out(code, beyond, weight))
        shares = totals(code, error * weight) / max((error * weight).sum(), 1e-12)
        for at in np.flatnonzero(np.minimum(*counts) >= FEWEST_ITEMS):
            value, items = column.cat.categories[at], int(counts[0][at])
            excess = Estimate(gap[at], gap[at] - reach[at], gap[at] + reach[at], items)
            figures = inside[at], outside[at], excess, at_equal_gold[at], shares[at]
            tried.append(WeakSlice(name, value, items, *figures))
    clear = clearly_past(weak.excess for weak in tried)
    tried = [replace(weak, holds=bool(holds)) for weak, holds in zip(tried, clear, strict=True)]
    return _worst(study, tried, matched.covered) if tried else None


@per_study
def thin_slices(study: Study, condition: Condition) -> list[ThinSlice]:
    """The few that look worst, of those that have enough scored items to fill the gap."""
    sample = Sample.of(study, condition)
    if sample.count("matched") < FEWEST_TO_SPLIT:
        return []
    matched, rated = sample.matched, sample.matched.items
    errors, thin = item_errors(matched), []
    scored = np.flatnonzero(study.scores(condition).covered)
    error, weight = errors.size[rated], errors.weight[rated]
    for name, column in _slicings_tried(study).items():
        code = column.cat.codes.to_numpy(np.int64)
        inside, outside = _in_and_out(code[rated], error, weight)
        labelled, available = (study.responses.count_by(at, code[at])[0] for at in (rated, scored))
        for at in np.flatnonzero((labelled < FEWEST_ITEMS) & (inside > outside + 1e-9)):
            if available[at] >= FEWEST_ITEMS:
                value, items = column.cat.categories[at], int(labelled[at])
                thin.append(ThinSlice(name, value, items, inside[at], outside[at]))
    thin.sort(key=lambda part: (part.error_elsewhere - part.error) * part.items**0.5)
    return thin[:_WORST_THIN]


def _slicings_tried(study: Study) -> dict[str, pd.Series]:
    return {n: c for n, c in slicings(study).items() if len(c.cat.categories) <= _MOST_LEVELS}


def _worst(study: Study, tried: list[WeakSlice], matched: Bools) -> list[WeakSlice]:
    worse = (weak for weak in tried if weak.excess.value > 1e-9)
    worst: list[tuple[WeakSlice, Bools]] = []
    for weak in sorted(worse, key=lambda weak: -round(weak.excess.low, 9)):
        inside = items_of(study, weak) & matched
        if all((inside & items).sum() <= _MOST_OVERLAP * inside.sum() for _, items in worst):
            worst.append((weak, inside))
        if len(worst) == _WORST:
            break
    return [weak for weak, _ in worst]


def items_of(study: Study, weak: WeakSlice) -> Bools:
    return (slicings(study)[weak.column] == weak.value).to_numpy()


def metrics_by(
    study: Study, condition: Condition, column: str, names: Sequence[str], seed: int = 0
) -> Iterator[Row]:
    """A row for each slice that the condition judged."""
    whole = Sample.of(study, condition, seed)
    for value, items in slices_by(study, column).items():
        sample = whole.on(items)
        if judged := sample.count("judged"):
            named = {"slice": value, "items": judged, "matched": sample.count("matched")}
            yield named | {name: METRICS[name].estimate(sample) for name in names}


def _in_and_out(code: Ints, values: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The mean in each slice, and outside it."""
    sums, weights = totals(code, values * weight), totals(code, weight)
    return ratio(sums, weights), ratio(sums.sum() - sums, weights.sum() - weights)


def _reach(
    code: Ints, error: Floats, weight: Floats, unit: Ints | None, counts: tuple[Ints, Ints]
) -> Floats:
    """Half the interval of each slice's excess. Hundreds are tried, so it has a closed form, from
    the largest of three variances: the slice's own, the study's, and that between groups."""
    weights, rows = totals(code, weight), np.bincount(code)
    (mean, rest), others = _in_and_out(code, error, weight), weights.sum() - weights
    squares = [totals(code, weight**2 * error**power) for power in range(3)]

    def variance(sums: list[Floats], about: Floats, total: Floats) -> Floats:
        return ratio(sums[2] - 2 * about * sums[1] + about**2 * sums[0], total**2)

    pooled = np.average((error - np.average(error, weights=weight)) ** 2, weights=weight)
    inside = np.maximum(variance(squares, mean, weights), pooled * ratio(squares[0], weights**2))
    elsewhere = variance([part.sum() - part for part in squares], rest, others)
    # Rows that repeat a response are no more evidence.
    spread = inside * rows / counts[0].clip(1) + elsewhere * (len(code) - rows) / counts[1].clip(1)
    reach = np.sqrt(spread.clip(0)) * t_quantile(counts[0])
    if unit is None:
        return reach
    shape = unit.max() + 1, len(rows)
    sums, sizes = (
        np.bincount(unit * shape[1] + code, term, shape[0] * shape[1]).reshape(shape)
        for term in (error * weight, weight)
    )
    outside = (sums.sum(1)[:, None] - sums) - rest * (sizes.sum(1)[:, None] - sizes)
    effect = ratio(sums - mean * sizes, weights) - ratio(outside, others)
    groups = (sizes > 0).sum(axis=0)
    # A slice that is one group has no variance between groups, and speaks for that group alone.
    between = np.sqrt((effect**2).sum(axis=0) * ratio(groups, groups - 1)) * t_quantile(groups)
    return np.fmax(reach, between)
