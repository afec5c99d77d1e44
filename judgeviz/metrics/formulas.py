"""How the metrics in `table.py` are worked out from a sample, on every resample at once."""

from collections.abc import Callable

import numpy as np

from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.metric import Formula
from judgeviz.metrics.sample import GoldTarget, Sample, grid_counts
from judgeviz.metrics.verdicts import Events
from judgeviz.stats import shape
from judgeviz.stats.alpha import Level, alpha
from judgeviz.stats.coder_pairs import QUADRATIC_KAPPA, Agreement, mean_agreement, pair_alpha
from judgeviz.stats.resampling import Draws, Resampler
from judgeviz.study.grid import Binning, Grid
from judgeviz.study.scale import Scale


def alpha_level(scale: Scale) -> Level:
    if not scale.ordered:
        return "nominal"
    return "interval" if scale.continuous else "ordinal"


def alpha_on(grid: Grid) -> Agreement:
    """The alpha of one coder on each of its scales."""
    scale = grid.judge_scale
    return pair_alpha(alpha_level(grid.gold_scale if scale.continuous else scale))


def kurtosis(sample: Sample, resampler: Resampler) -> Draws:
    return shape.kurtosis(sample.scores.item, sample.scores.value, resampler)


def mean_score(sample: Sample, resampler: Resampler) -> Draws:
    scores = sample.scores
    return resampler.mean(np.flatnonzero(scores.covered), scores.means[scores.covered])


def answer_counts(sample: Sample, resampler: Resampler) -> Floats:
    return resampler.counts(sample.scores.item, *sample.scores.answers)


def level_use(sample: Sample, resampler: Resampler) -> Draws:
    scale = sample.scores.scale
    bins = sample.bins or scale.size
    return (
        shape.effective_levels(grid_counts(sample.scores, Binning(scale, bins), resampler)) / bins
    )


def coder_alpha(sample: Sample, resampler: Resampler) -> Draws:
    scores = sample.scores.verdicts
    by_question = resampler.by_question(scores.questions_an_item)
    return alpha(scores.question, scores.value, alpha_level(scores.scale), by_question)


def all_agree(sample: Sample) -> Events:
    items = np.flatnonzero(sample.items("repeated"))
    return items, sample.scores.spread[items] == 0, None


def unscored(sample: Sample) -> Events:
    item = np.r_[sample.scores.item, sample.unscored]
    return item, np.arange(len(item)) >= len(sample.scores), None


def level_mass(sample: Sample, resampler: Resampler) -> Draws:
    assert sample.probabilities is not None
    assert sample.probability_items is not None
    return resampler.mean(sample.probability_items, sample.probabilities.mass)


def soft_utilization(sample: Sample, resampler: Resampler) -> Draws:
    assert sample.probabilities is not None
    assert sample.probability_items is not None
    totals = resampler.sums(sample.probability_items, *sample.probabilities.on_scale.T)[1:].T
    return shape.effective_levels(totals) / sample.scores.scale.size


def mean_error(power: int, best: Callable[[Floats], float], of_judge: bool = True) -> Formula:
    """The mean error of the judge, or of the `best` constant answer. That one is also the guess
    for an unscored item."""

    def formula(sample: Sample, resampler: Resampler) -> Draws:
        matched = sample.matched
        items = np.r_[matched.items, np.unique(matched.guessed)]
        truth = matched.grid.in_judge_units(matched.all_gold.means[items])
        errors = best(truth) - truth
        if of_judge:
            errors[: len(matched.items)] = matched.errors
        return resampler.mean(items, np.abs(errors) ** power) ** (1 / power)

    return formula


def _zero_on_guesses(formula: Formula) -> Formula:
    """For agreement beyond chance, to which a guess adds nothing."""

    def diluted(sample: Sample, resampler: Resampler) -> Draws:
        matched, draws = sample.matched, formula(sample, resampler)
        if not len(matched.guessed):
            return draws
        items = np.flatnonzero(sample.items("matched"))
        return draws * resampler.mean(items, matched.covered[items])

    return diluted


def of_means(statistic: Callable[[Ints, Floats, Floats, Resampler], Draws]) -> Formula:
    def formula(sample: Sample, resampler: Resampler) -> Draws:
        matched, items = sample.matched, sample.matched.items
        return statistic(items, matched.scores.means[items], matched.gold.means[items], resampler)

    return _zero_on_guesses(formula)


def zero(sample: Sample, resampler: Resampler) -> Draws:
    return np.zeros_like(resampler.undefined())


@_zero_on_guesses
def qwk(sample: Sample, resampler: Resampler) -> Draws:
    return mean_agreement(QUADRATIC_KAPPA, *sample.matched.coded, resampler)


def qwk_terms(scores: Floats, gold: GoldTarget) -> Floats:
    level, (mean, square) = gold.grid.judge.bins(scores), gold.level_moments
    by_chance = (level**2).mean() - 2 * level.mean() * mean.mean() + square.mean()
    return 1 - (level**2 - 2 * level * mean + square) / max(by_chance, 1e-12)


@_zero_on_guesses
def gold_alpha(sample: Sample, resampler: Resampler) -> Draws:
    matched = sample.matched
    if matched.scores.constant:
        return resampler.undefined()
    return mean_agreement(alpha_on(matched.grid), *matched.coded, resampler)
