"""Gold on its own, and the ceiling that its raters set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.matched import Matched
from judgeviz.analysis.measure import Resample, coder_alpha, shape_metrics
from judgeviz.stats.alpha import BOUNDS
from judgeviz.stats.resampling import Draws, Estimate, Resampler
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


@dataclass(frozen=True)
class GoldSummary:
    """`ceiling` is one rater against the rest, and like `metrics` is in gold's own units."""

    scale: Scale
    items: int
    raters: int
    metrics: dict[str, Estimate]
    ceiling: dict[str, Estimate]


def summarise_gold(gold: Ratings, resample: Resample) -> GoldSummary:
    resampler = resample(gold.counts > 1)
    draws: dict[str, list[Draws]] = {}
    for rater, rest in each_against_rest(gold):
        matched = Matched(rater, rest)
        own = {"balanced_accuracy": matched.balanced_accuracy(resampler)}
        if gold.scale.ordered:
            own["spearman"] = matched.correlation("spearman", resampler)
            own |= {name: matched.error(name, resampler) for name in ("mae", "rmse")}
        for name, found in own.items():
            draws.setdefault(name, []).append(found)
    return GoldSummary(
        gold.scale,
        int(gold.covered.sum()),
        len(np.unique(gold.coder)),
        shape_metrics(gold, resample) | {"human_alpha": coder_alpha(gold, resample)},
        {name: resampler.estimate(resampler.mean_of_defined(own)) for name, own in draws.items()},
    )


def against_the_rest(
    scores: Ratings, gold: Ratings, resampler: Resampler
) -> tuple[Estimate, Estimate]:
    """The ceiling, and how far the judge is above it when each takes the same rater's place."""
    people, gaps = [], []
    for rater, rest in each_against_rest(gold):
        stand_in = scores.on(rater.covered)
        person, judge = (ranking_draws(Matched(own, rest), resampler) for own in (rater, stand_in))
        people.append(person)
        gaps.append(judge - person)
    ceiling, gap = resampler.mean_of_defined(people), resampler.mean_of_defined(gaps)
    return resampler.estimate(ceiling, BOUNDS), resampler.estimate(gap)


def ranking_draws(matched: Matched, resampler: Resampler) -> Draws:
    """Spearman, or balanced accuracy on labels without an order. A constant judge has neither."""
    if not len(matched.items) or np.ptp(matched.scores.value) == 0:
        return resampler.undefined()
    if matched.gold.scale.ordered:
        return matched.correlation("spearman", resampler)
    return matched.balanced_accuracy(resampler)


def each_against_rest(gold: Ratings) -> Iterator[tuple[Ratings, Ratings]]:
    shared = gold.on(gold.counts > 1)
    seats = shared.seats()
    for seat in np.unique(seats):
        rater = shared.keep(seats == seat)
        if len(rater) > 1:
            yield rater, shared.keep((seats != seat) & rater.covered[shared.item])
