"""Whether a judge says the same on another range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.analysis.measure import Resample
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_ANY_SCALE = Scale(0, 1)


@dataclass(frozen=True)
class RangeShift:
    """How much higher a condition sits than on `other`, as a share of the scale."""

    other: Condition
    shift: Estimate


def across_ranges(condition: Condition) -> Condition:
    """Equal for conditions that differ in nothing but their scale."""
    return replace(condition, scale=_ANY_SCALE)


def largest_range_shift(
    study: Study,
    condition: Condition,
    others: Sequence[Condition],
    resample: Resample,
    least_items: int,
) -> RangeShift | None:
    own, shifts = study.scores(condition), []
    for other in others:
        theirs = study.scores(other)
        both = own.covered & theirs.covered
        if other == condition or both.sum() < least_items:
            continue
        if own.scale.ordered and theirs.scale.ordered:
            moved = Grid(own.scale, theirs.scale).in_judge_units(theirs.means[both])
            gaps = own.scale.position(own.means[both]) - own.scale.position(moved)
            shifts.append((abs(gaps.mean()), other, both, gaps))
    if not shifts:
        return None
    _, other, both, gaps = max(shifts, key=lambda shift: shift[0])
    resampler = resample(both)
    return RangeShift(other, resampler.estimate(resampler.mean(np.flatnonzero(both), gaps)))
