"""All that is measured of one condition, before any judgement on it."""

from dataclasses import dataclass, replace

import numpy as np

from judgeviz.analysis.errors.effects import Sway
from judgeviz.analysis.errors.slices import WeakSlice, weak_slices
from judgeviz.analysis.errors.sway import sway_of
from judgeviz.analysis.noise import responses as noise
from judgeviz.analysis.ranges import orders as order
from judgeviz.analysis.ranges.shifts import RangeShift, range_shift
from judgeviz.analysis.scorecard.favourites import Favourites, above_gold, commonest, favourite
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.metrics.table import METRICS
from judgeviz.results import cached
from judgeviz.stats import shape
from judgeviz.stats.enough import FEWEST_ITEMS, Lack
from judgeviz.stats.resampling import Estimate, Resampler, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

_WHY = {
    Lack.ITEMS: "it has fewer than {} items",
    Lack.GROUPS: "its items are in fewer than {} groups",
    Lack.MINORITY: "all but fewer than {} items have the same verdict",
    Lack.GOLD_LEVELS: "gold has only one level",
}


@dataclass(frozen=True)
class GoldEvidence:
    """What findings and pages say about gold beside the metrics. `shift` and `use` are bias and
    utilization, less what a faithful copy of gold would show. `error_over_constant` is the MAE
    less that of the best constant answer."""

    matched: int
    without_gold: int
    not_judged: int
    varies: bool
    judge_levels: float
    gold_levels: float
    favourites: Favourites
    error_over_constant: Estimate
    shift: Estimate
    use: Estimate
    tvd_by_chance: float
    floor: dict[str, float]


@dataclass(frozen=True)
class ProbeEvidence:
    """Only what was measured on enough items."""

    slots: list[order.PositionBias]
    responses: list[noise.Response]
    effects: list[noise.HarmlessChange]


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
    between_levels: int
    favourite: str
    favourites: Favourites | None
    constant: bool
    metrics: dict[str, Estimate]
    withheld: dict[str, str]
    gold_is_random: bool
    gold_is_averaged: bool
    gold: GoldEvidence | None
    range_shift: RangeShift | None
    probes: ProbeEvidence
    effects: list[Sway]
    weak_slices: list[WeakSlice] | None


def gather(study: Study, condition: Condition, seed: int, least_items: int) -> Evidence:
    sample, unscored = Sample.of(study, condition, seed), study.unscored(condition)
    scores, scale, resampling = sample.scores, condition.scale, sample.resampling
    per_item, gold = study.decided(condition), study.gold_for(condition.criterion)
    plain = study.design.is_plain(condition)
    counts = np.bincount(scale.bin(scores.value), minlength=scale.size)
    metrics = {name: metric.estimate(sample) for name, metric in METRICS.items()}
    bare = (name for name, found in metrics.items() if found.defined and not found.has_interval)
    effects = sway_of(study, condition, seed).effects if plain else []
    return Evidence(
        condition=condition,
        label=study.labels.full(condition),
        items=int(np.count_nonzero(per_item)),
        scored_items=int(scores.covered.sum()),
        runs=int(per_item.max(initial=0)),
        repeated_items=int((scores.runs > 1).sum()),
        unscored=len(unscored),
        reasons=_reasons(study, condition) if len(unscored) else {},
        histogram=dict(zip(scale.names, counts.tolist(), strict=True)),
        between_levels=int(scale.between_levels(scores.value).sum()),
        favourite=favourite(scores),
        favourites=commonest(scores) if len(scores) else None,
        constant=scores.constant,
        metrics=metrics,
        withheld={
            name: _WHY[why.lack].format(why.needed)
            for name in bare
            if (why := METRICS[name].withheld(sample))
        },
        gold_is_random=gold is None or gold.random,
        gold_is_averaged=bool(gold and gold.averaged),
        gold=_against_gold(sample) if len(sample.matched.items) else None,
        range_shift=range_shift(study, condition, resampling),
        probes=_gather_probes(study, condition, effects, resampling),
        effects=effects,
        weak_slices=weak_slices(study, sample.matched) if plain else None,
    )


def _reasons(study: Study, condition: Condition) -> dict[str, int]:
    counts = study.decisions_of(condition)["reason"].value_counts()
    return {str(reason): int(count) for reason, count in counts[counts > 0].items()}


@cached
def _against_gold(sample: Sample) -> GoldEvidence:
    matched = sample.matched
    resampler, ordered = sample.resampling(matched.covered), matched.scores.scale.ordered
    counts, gold_counts = matched.counts(resampler)
    mae = METRICS["mae"]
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
        favourites=above_gold(matched, resampler),
        error_over_constant=mae.gap(mae.draws(sample), mae.floor(sample), resampler),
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
    """The bias, less what converting gold to the judge's scale explains."""
    items, copies = matched.items, (replace(matched.gold, value=c) for c in matched.gold_copies)
    gaps = [(matched.scores.means - copy.means)[items] for copy in copies]
    return resampler.estimate(resampler.mean(items, min(gaps, key=lambda gap: abs(gap.mean()))))


def _gather_probes(
    study: Study, condition: Condition, sways: list[Sway], resampling: Resampling
) -> ProbeEvidence:
    slots = order.position_biases(study, condition, resampling)
    if not order.both_orders(study, condition):
        # With one order, a share that goes to the first response lifts the accuracy on one side and
        # lowers it on the other, so it is half of their gap.
        gaps = (s.estimate for s in sways if (s.feature, s.basis) == ("position", "pairs"))
        slots += [order.PositionBias.of_pair(gap.scaled(0.5)) for gap in gaps]
    responses = noise.responses(study, condition, resampling)
    changes = noise.harmless_changes(study, condition, resampling)
    return ProbeEvidence(
        [bias for bias in slots if bias.excess.items >= FEWEST_ITEMS],
        [response for response in responses if response.fall.defined],
        [change for change in changes if change.shift.items >= FEWEST_ITEMS],
    )
