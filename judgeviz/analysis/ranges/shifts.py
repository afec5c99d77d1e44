"""Where one judge places the same items on different ranges (Fujinuma, arXiv 2510.18196).

A position is a score's place on its scale, from 0 to 1, so that ranges can be set side by side.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.analysis.comparison import Comparison, HeldEqual, compare, like_with_like
from judgeviz.analysis.scorecard.favourites import favourite
from judgeviz.analysis.scorecard.findings import Check, Fault, Thresholds, above
from judgeviz.arrays import Floats
from judgeviz.metrics.metric import mean_estimate
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import grouped
from judgeviz.study.grid import Grid
from judgeviz.study.study import Study


@dataclass(frozen=True)
class RangeShift:
    """How much higher a condition scores than it does on `other`, as a share of the scale."""

    other: Condition
    shift: Estimate


@dataclass(frozen=True)
class RangePosition:
    """The mean position on one range. `shift` is its largest gap to another, named `shift_from`."""

    condition: Condition
    held: HeldEqual
    position: Estimate
    gold_position: float
    shift: Estimate
    shift_from: str
    favourite: str
    top_share: Estimate
    effective_levels: Estimate
    kurtosis: Estimate


def range_check(moved: RangeShift | RangePosition, limits: Thresholds) -> Check:
    """Whether the gap matters, for the scorecard and for the Ranges page."""
    gap = moved.shift.magnitude()
    return above(Fault.RANGE_SENSITIVE, gap, limits.range_sensitive, limits, moved)


def range_shift(
    study: Study, condition: Condition, resampling: Resampling, among: Collection[Condition] = ()
) -> RangeShift | None:
    """The largest gap to any other range, or to one `among` some. Each gap is on all the items
    that its two ranges share."""
    others = [c for c in among or study.design.alike(condition, "scale") if c != condition]
    ordered = [other for other in others if other.scale.ordered and condition.scale.ordered]
    pairs = [like_with_like(study, [condition, other], "scale") for other in ordered]
    pairs = [pair for pair in pairs if pair.size]
    # By luck alone, a small rerun would often show the largest gap.
    large = [pair for pair in pairs if resampling.count(pair.items) >= ENOUGH_ITEMS]
    return _largest_shift(condition, large or pairs, resampling) if pairs else None


def positions(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[RangePosition]:
    for ranges in across_ranges(study, conditions):
        for condition, scores in ranges.scores.items():
            items, gold = ranges.items, usable_gold(study, condition)
            placed = condition.scale.position(scores.means[items])
            # Only some items may have gold, so its line keeps the distance that it has on those.
            gaps = gold.scale.position(gold.means[items]) - placed if gold else np.empty(0)
            gaps = gaps[~np.isnan(gaps)]
            largest = range_shift(study, condition, resampling, ranges.scores)
            assert largest is not None
            sample = Sample(scores, None, resampling)
            yield RangePosition(
                condition,
                ranges.held,
                position=mean_estimate(items, placed, resampling),
                gold_position=float(placed.mean() + gaps.mean()) if len(gaps) else np.nan,
                shift=largest.shift,
                shift_from=str(largest.other.scale),
                favourite=favourite(scores),
                top_share=METRICS["top_share"].estimate(sample),
                effective_levels=METRICS["effective_levels"].estimate(sample),
                kurtosis=METRICS["kurtosis"].estimate(sample),
            )


def across_ranges(study: Study, conditions: Sequence[Condition]) -> Iterator[Comparison]:
    """Each set of conditions that differ only in their range, with the narrowest range first."""
    for alike in grouped([c for c in conditions if c.scale.ordered], "scale").values():
        for ranges in compare(study, {c: study.scores(c) for c in alike}, "scale"):
            by_width = sorted(ranges.scores, key=lambda c: (c.scale.size, c.scale.low))
            yield replace(ranges, scores={c: ranges.scores[c] for c in by_width})


def _largest_shift(
    condition: Condition, comparisons: Sequence[Comparison], resampling: Resampling
) -> RangeShift:
    candidates = [
        (ranges.items, other, _gaps(ranges, condition, other))
        for ranges in comparisons
        for other in ranges.scores
        if other != condition
    ]
    items, other, gaps = max(candidates, key=lambda candidate: abs(candidate[2].mean()).round(12))
    return RangeShift(other, mean_estimate(items, gaps, resampling))


def _gaps(ranges: Comparison, condition: Condition, other: Condition) -> Floats:
    """Each item's position under the condition, less its position under the other."""
    here, there = (ranges.scores[c].means[ranges.items] for c in (condition, other))
    there = Grid(condition.scale, other.scale).in_judge_units(there)
    return condition.scale.position(here) - condition.scale.position(there)
