"""Where one judge places the same items on different ranges (Fujinuma, arXiv 2510.18196)."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeviz.analysis.comparison import Comparison, comparisons, like_with_like
from judgeviz.arrays import Floats
from judgeviz.metrics.metric import mean_estimate
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.study import Study


@dataclass(frozen=True)
class RangeShift:
    """How much higher a condition sits than on `other`, as a share of the scale."""

    other: Condition
    shift: Estimate


def across_ranges(study: Study, conditions: Sequence[Condition]) -> list[Comparison]:
    """Narrowest first."""
    ordered = [condition for condition in conditions if condition.scale.ordered]
    found = comparisons(study, ordered, "scale")
    return [
        Comparison(c.varies, dict(sorted(c.scores.items(), key=lambda at: _width(at[0]))), c.label)
        for c in found
    ]


def largest_shift(
    condition: Condition, among: Sequence[Comparison], resampling: Resampling
) -> RangeShift | None:
    gaps = [(c, other, _gaps(c, condition, other)) for c in among for other in c.scores]
    gaps = [found for found in gaps if found[1] != condition]
    if not gaps:
        return None
    comparison, other, largest = max(gaps, key=lambda found: abs(found[2].mean()))
    return RangeShift(other, mean_estimate(comparison.items, largest, resampling))


def range_shift(study: Study, condition: Condition, resampling: Resampling) -> RangeShift | None:
    """The largest move to any other range, each on all the items that it shares with this one."""
    others = [c for c in study.design.alike(condition, "scale") if c != condition]
    ordered = [other for other in others if other.scale.ordered and condition.scale.ordered]
    pairs = [like_with_like(study, [condition, other], "scale") for other in ordered]
    pairs = [pair for pair in pairs if pair.size]
    large = [pair for pair in pairs if pair.size >= ENOUGH_ITEMS]
    return largest_shift(condition, large or pairs, resampling)


def _gaps(comparison: Comparison, condition: Condition, other: Condition) -> Floats:
    mine, theirs = (comparison.scores[c].means[comparison.items] for c in (condition, other))
    moved = Grid(condition.scale, other.scale).in_judge_units(theirs)
    return condition.scale.position(mine) - condition.scale.position(moved)


def _width(condition: Condition) -> tuple[int, float]:
    return condition.scale.size, condition.scale.low
