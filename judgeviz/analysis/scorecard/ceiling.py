"""How well the raters agree with each other, which is as well as a judge can be asked to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample, resampling_of
from judgeviz.metrics.table import METRICS
from judgeviz.results import cached, per_study
from judgeviz.stats.agreement import at_least_wilson
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MANY_RATERS = 10
_CEILINGS = ("accuracy", "balanced_accuracy", "spearman", "mae", "rmse")


@dataclass(frozen=True)
class GoldSummary:
    """`ceiling` is one rater against the rest, and like `metrics` is in gold's own units."""

    scale: Scale
    items: int
    raters: int
    metrics: dict[str, Estimate]
    ceiling: dict[str, Estimate]


@per_study
def summarise_gold(study: Study, criterion: str | None, seed: int) -> GoldSummary | None:
    if not (gold := study.gold_for(criterion)):
        return None
    sample, raters = Sample(gold.ties_shared, gold, resampling_of(study, seed)), gold.raters or gold
    described = (
        metric
        for metric in METRICS.values()
        if metric.over == "rated_twice" or (metric.of_shape and metric.over == "scored")
    )
    return GoldSummary(
        gold.scale,
        sample.count("scored"),
        len(np.unique(raters.coder)),
        {metric.name: metric.estimate(sample) for metric in described},
        ceilings(raters, sample.resampling, _CEILINGS),
    )


def raters_alpha(sample: Sample) -> Estimate:
    """To stand beside a judge's own alpha: the raters', on the question that the judge answers and
    the items that it scored."""
    sample = sample.on(sample.scores.covered)
    return METRICS["human_alpha"].estimate(replace(sample, gold=sample.peers))


@cached
def ceilings(raters: Ratings, resampling: Resampling, names: Sequence[str]) -> dict[str, Estimate]:
    """One rater against the rest, by each of the named metrics that applies."""
    shared, draws = raters.counts > 1, dict[str, list[Draws]]()
    for sample in _each_against_the_rest(raters, resampling):
        for name in (name for name in names if METRICS[name].applies(sample)):
            draws.setdefault(name, []).append(METRICS[name].draws(sample, shared))
    resampler = resampling(shared)
    rated_twice = raters.on(shared)
    together = Sample(rated_twice, rated_twice, resampling)

    def ceiling(metric: Metric, several: list[Draws]) -> Estimate:
        estimate = metric.from_draws(resampler.mean_of_defined(several), resampler)
        if metric.withheld(together):
            return estimate.without_interval()
        return at_least_wilson(estimate) if metric.range == (0, 1) else estimate

    return {name: ceiling(METRICS[name], several) for name, several in draws.items()}


@cached
def lead_over_raters(
    scores: Ratings, raters: Ratings, resampling: Resampling, metric_name: str
) -> Estimate:
    """How far above the ceiling the judge is, when it takes each rater's place in turn."""
    metric, shared, gaps = METRICS[metric_name], scores.covered & (raters.counts > 1), []
    for rater in _each_against_the_rest(raters.on(shared), resampling):
        instead = replace(rater, scores=scores.on(rater.scores.covered))
        gaps.append(metric.rank_draws(instead, shared) - metric.draws(rater, shared))
    resampler = resampling(shared)
    return resampler.estimate(resampler.mean_of_defined(gaps))


def _each_against_the_rest(raters: Ratings, resampling: Resampling) -> Iterator[Sample]:
    shared = raters.on(raters.counts > 1)
    coders = shared.capped_coders()
    counted = np.unique(shared.without_thin_coders().capped_coders())
    resampling = replace(resampling, first_order=len(counted) > _MANY_RATERS)
    for coder in counted:
        rater = shared.keep(coders == coder)
        if len(rater) > 1:
            rest = shared.keep((coders != coder) & rater.covered[shared.item])
            yield Sample(rater, rest, resampling)
