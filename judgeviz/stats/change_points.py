"""Where the mean of a series changes, by binary segmentation on each period's sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from judgeviz.arrays import Floats, Ints, totals
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.multiple_tests import bonferroni, p_of_z
from judgeviz.stats.resampling import ratio

# Fewer periods cannot show how much one differs from the next when nothing changes.
_PERIODS_FOR_DISPERSION = 6
_MEDIAN_OF_A_SQUARED_NORMAL = 0.455


@dataclass(frozen=True, eq=False)
class PeriodSums:
    """For each period: how many values, their degrees of freedom, sum and sum of squares."""

    count: Floats
    freedom: Floats
    total: Floats
    squares: Floats

    @classmethod
    def of(cls, period: Ints, values: Floats, size: int, unit: Ints | None = None) -> Self:
        """NaN is no value. With a `unit` for each value, only changes within a unit count."""
        known = ~np.isnan(values)
        period, values, freedom = period[known], values[known], np.ones(known.sum())
        if unit is not None:
            unit = unit[known]
            repeats = np.bincount(unit)[unit]
            values, freedom = values - totals(unit, values)[unit] / repeats, 1 - 1 / repeats
        terms = freedom > 0, freedom, values, values**2
        return cls(*(totals(period, term, size) for term in terms))

    def z_scores(self, start: int, end: int, least: float) -> Floats:
        """For each cut of these periods in two, how many standard errors apart the parts' means
        are. It is 0 where they are within `least`, or where a part is too small."""
        count, freedom, total, squares = (sums[start:end] for sums in vars(self).values())
        if count.sum() < 2 * ENOUGH_ITEMS:
            return np.zeros(end - start - 1)
        variance = max((squares.sum() - total.sum() ** 2 / count.sum()) / freedom.sum(), 1e-12)
        variance = max(variance, _variance_between_neighbours(count, total))
        before, total_before = np.cumsum(count)[:-1], np.cumsum(total)[:-1]
        after = count.sum() - before
        gap = np.abs(ratio(total.sum() - total_before, after) - ratio(total_before, before))
        z = gap * np.sqrt(before * after / count.sum() / variance)
        return np.where((np.minimum(before, after) >= ENOUGH_ITEMS) & (gap > least), z, 0)


def change_points(
    series: Sequence[PeriodSums], least: float, tests: int, level: float
) -> list[int]:
    """The first period after each change of over `least` in any of the series, in order.

    Each holds at the `level` as one of so many `tests`.
    """

    def clearest(start: int, end: int) -> int | None:
        if end - start < 2:
            return None
        z = np.max([sums.z_scores(start, end, least) for sums in series], axis=0)
        return start + 1 + int(z.argmax()) if bonferroni(p_of_z(z.max()), tests, level) else None

    size = len(series[0].count)
    edges, unsearched = [0, size], [(0, size)]
    while unsearched:
        start, end = unsearched.pop()
        if (point := clearest(start, end)) is not None:
            edges.append(point)
            unsearched += [(start, point), (point, end)]
    # One change pulls the cut for another aside, so each is placed again between its neighbours.
    placed = [0]
    for end in sorted(edges)[2:]:
        if (point := clearest(placed[-1], end)) is not None:
            placed.append(point)
    return placed[1:]


def _variance_between_neighbours(count: Floats, total: Floats) -> float:
    """The variance of one value that would make periods differ from the next as much as they do.

    It is the larger where each day has its own topics or raters. The median ignores real changes.
    """
    count, total = count[count > 0], total[count > 0]
    if len(count) < _PERIODS_FOR_DISPERSION:
        return 0.0
    squared_steps = np.diff(total / count) ** 2 / (1 / count[1:] + 1 / count[:-1])
    return float(np.median(squared_steps)) / _MEDIAN_OF_A_SQUARED_NORMAL
