"""A condition against gold, on the items that both cover."""

from dataclasses import dataclass, replace

import numpy as np

from judgeviz.analysis.draws import metric_estimate
from judgeviz.analysis.matched import CORRELATIONS, ERRORS, Matched
from judgeviz.analysis.measure import Resample
from judgeviz.stats import shape
from judgeviz.stats.resampling import Draws, Estimate, Resampler


@dataclass(frozen=True)
class GoldEvidence:
    """What findings and pages say about gold beside the metrics. `top_share_excess`, `shift` and
    `use` are top share, bias and utilization, less what a faithful copy of gold would show."""

    matched: int
    without_gold: int
    not_judged: int
    varies: bool
    judge_levels: float
    gold_levels: float
    gold_top_share: float
    top_share_excess: Estimate
    shift: Estimate
    use: Estimate
    tvd_by_chance: float
    floor: dict[str, float]


def compare(matched: Matched, resample: Resample) -> tuple[dict[str, Estimate], GoldEvidence]:
    resampler, ordered = resample(matched.covered), matched.scores.scale.ordered
    counts, gold_counts = matched.counts(resampler)
    draws = {
        "utilization": shape.utilization(counts, gold_counts),
        "balanced_accuracy": matched.balanced_accuracy(resampler),
        "gold_alpha": matched.gold_alpha(resampler),
    }
    floor = {"balanced_accuracy": matched.chance_accuracy}
    if ordered:
        draws["qwk"], truth = matched.qwk(resampler), matched.truth
        draws |= {name: matched.error(name, resampler) for name in ERRORS}
        draws |= {name: matched.correlation(name, resampler) for name in CORRELATIONS}
        floor |= {"mae": float(np.abs(truth - np.median(truth)).mean()), "rmse": float(truth.std())}
    metrics = {name: metric_estimate(name, own, resampler) for name, own in draws.items()}
    metrics["tvd"] = shape.tvd_estimate(counts, gold_counts, resampler)
    top, gold_top = _top_shares(matched, resampler)
    return metrics, GoldEvidence(
        matched=len(matched.items),
        without_gold=matched.without_gold,
        not_judged=matched.not_judged,
        varies=bool(np.ptp(matched.gold.value) > 0),
        judge_levels=float(shape.effective_levels(counts[0])),
        gold_levels=float(shape.effective_levels(gold_counts[0])),
        gold_top_share=float(gold_top[0]),
        top_share_excess=resampler.estimate(top - gold_top),
        shift=_shift(matched, resampler) if ordered else Estimate(),
        use=max(
            metrics["utilization"], _unsplit_utilization(matched, resampler), key=lambda e: e.value
        ),
        tvd_by_chance=float(np.nanmean(shape.tvd_by_chance(counts, gold_counts))),
        floor=floor,
    )


def _unsplit_utilization(matched: Matched, resampler: Resampler) -> Estimate:
    """Splitting a level between bins spreads one side, and can make a faithful copy look narrow."""
    grid = matched.grid
    sides = (matched.scores, grid.judge), (matched.gold, grid.gold)
    if all(side.code_count == grid.size for _, side in sides):
        return Estimate()
    counts = (resampler.counts(own.item, side.bins(own.value), grid.size) for own, side in sides)
    return metric_estimate("utilization", shape.utilization(*counts), resampler)


def _shift(matched: Matched, resampler: Resampler) -> Estimate:
    """The bias, less what converting gold to the judge's scale explains: the smallest distance
    from gold's copies by position, by nearest level and from end to end."""
    grid, gold, items = matched.grid, matched.gold, matched.items
    scale, copies = grid.judge_scale, [grid.in_judge_units(gold.value)]
    if scale != gold.scale and not grid.by_value:
        copies.append(scale.low + (gold.value - gold.scale.low) / gold.scale.width * scale.width)
        copies += [] if scale.continuous else [scale.levels[scale.bin(copies[0])]]
    gaps = [(matched.scores.means - replace(gold, value=copy).means)[items] for copy in copies]
    return resampler.estimate(resampler.mean(items, min(gaps, key=lambda gap: abs(gap.mean()))))


def _top_shares(matched: Matched, resampler: Resampler) -> list[Draws]:
    """Gold's is that of its faithful copy on the judge's scale, so that a coarse scale alone
    never reads as a spike."""
    scale, gold = matched.grid.judge_scale, matched.gold
    copied = matched.grid.in_judge_units(gold.value)
    return [
        resampler.of_counts(shape.top_share, item, scale.bin(values), scale.size)
        for item, values in ((matched.scores.item, matched.scores.value), (gold.item, copied))
    ]
