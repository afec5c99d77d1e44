"""All that is measured of one condition, before any judgement on it."""

from dataclasses import dataclass, replace

import numpy as np

from judgeviz.analysis.diagnose import noise, order
from judgeviz.analysis.diagnose.ranges import RangeShift, largest_range_shift
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.metrics.table import METRICS
from judgeviz.results import cached
from judgeviz.stats import shape
from judgeviz.stats.resampling import Draws, Estimate, Resampler, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study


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


@dataclass(frozen=True)
class ProbeEvidence:
    """Only what was measured on enough items."""

    slots: list[order.SlotTaste]
    responses: list[noise.Response]
    effects: list[noise.Effect]


@dataclass(frozen=True, repr=False)
class Evidence:
    condition: Condition
    label: str
    items: int
    scored_items: int
    runs: int
    repeated_items: int
    unscored: int
    reasons: dict[str, int]
    histogram: dict[str, int]
    favourite: str
    constant: bool
    metrics: dict[str, Estimate]
    gold: GoldEvidence | None
    range_shift: RangeShift | None
    probes: ProbeEvidence


def gather(study: Study, condition: Condition, seed: int, least_items: int) -> Evidence:
    sample, rows = Sample.of(study, condition, seed), study.decisions_of(condition)
    scores, scale, resampling = sample.scores, condition.scale, sample.resampling
    per_item = np.bincount(rows["item"].array.codes)
    reasons = rows["reason"].value_counts()
    counts = np.bincount(scale.bin(scores.value), minlength=scale.size)
    ranges = study.design.ranges(condition)
    return Evidence(
        condition=condition,
        label=study.labels.full(condition),
        items=int(np.count_nonzero(per_item)),
        scored_items=int(scores.covered.sum()),
        runs=int(per_item.max(initial=0)),
        repeated_items=int((scores.counts > 1).sum()),
        unscored=len(rows) - len(scores),
        reasons={str(reason): int(count) for reason, count in reasons[reasons > 0].items()},
        histogram=dict(zip(scale.names, counts.tolist(), strict=True)),
        favourite=_favourite(scores) if len(scores) else "",
        constant=scores.constant,
        metrics={name: metric.estimate(sample) for name, metric in METRICS.items()},
        gold=_against_gold(sample) if len(sample.matched.items) else None,
        range_shift=largest_range_shift(study, condition, ranges, resampling, least_items),
        probes=_gather_probes(study, condition, resampling, least_items),
    )


def _favourite(scores: Ratings) -> str:
    scale, values = scores.scale, scores.value
    if np.ptp(values) == 0:
        return scale.name_of(values[0])
    answers, counts = np.unique(scale.as_given(values), return_counts=True)
    commonest = answers[[counts.argmax()]]
    return scale.names[scale.bin(commonest)[0]] if scale.continuous else scale.name_of(commonest[0])


@cached
def _against_gold(sample: Sample) -> GoldEvidence:
    matched = sample.matched
    resampler, ordered = sample.resampling(matched.covered), matched.scores.scale.ordered
    counts, gold_counts = matched.counts(resampler)
    top, gold_top = _top_shares(matched, resampler)
    uses = METRICS["utilization"].estimate(sample), _unsplit_utilization(matched, resampler)
    point = replace(sample, resampling=replace(sample.resampling, resamples=0))
    floors = (metric for metric in METRICS.values() if metric.constant and metric.applies(sample))
    return GoldEvidence(
        matched=len(matched.items),
        without_gold=matched.without_gold,
        not_judged=matched.not_judged,
        varies=bool(np.ptp(matched.gold.value) > 0),
        judge_levels=float(shape.effective_levels(counts[0])),
        gold_levels=float(shape.effective_levels(gold_counts[0])),
        gold_top_share=float(gold_top[0]),
        top_share_excess=resampler.estimate(top - gold_top),
        shift=_shift(matched, resampler) if ordered else Estimate(),
        use=max(uses, key=lambda estimate: estimate.value),
        tvd_by_chance=float(np.nanmean(shape.tvd_by_chance(counts, gold_counts))),
        floor={metric.name: float(metric.floor(point)[0]) for metric in floors},
    )


def _unsplit_utilization(matched: Matched, resampler: Resampler) -> Estimate:
    """Splitting a level between bins spreads one side, and can make a faithful copy look narrow."""
    grid = matched.grid
    sides = (matched.scores, grid.judge), (matched.gold, grid.gold)
    if all(side.code_count == grid.size for _, side in sides):
        return Estimate()
    counts = (
        resampler.counts(ratings.item, side.bins(ratings.value), grid.size)
        for ratings, side in sides
    )
    return METRICS["utilization"].from_draws(shape.utilization(*counts), resampler)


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


def _gather_probes(
    study: Study,
    condition: Condition,
    resampling: Resampling,
    least_items: int,
) -> ProbeEvidence:
    slots = [
        order.slot_shares(asked, resampling)[1]
        for asked in order.by_design(study, study.design.probes(condition, "order"))
        if asked.scores.covered.sum() >= least_items
    ]
    if other := order.other_order(condition, study.conditions):
        figures = order.pair_figures(study, [condition, other], resampling)
        slots += [order.pair_taste(figures)] * (figures["items"] >= least_items)
    noisy = study.design.probes(condition, "noise")
    responses = noise.responses(study, condition, noisy, resampling, least_items)
    effects = noise.effects(study, condition, noisy, resampling)
    return ProbeEvidence(
        slots,
        [response for response in responses if response.fall.defined],
        [effect for effect in effects if effect.shift.defined and effect.items >= least_items],
    )
