"""From an item's runs or probabilities to its scores, and how well those follow gold."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.stats.agreement import at_least_wilson
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.stats.votes import Votes
from judgeviz.study.probabilities import draw
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

_SINGLE_RUNS, _WINDOWS = 10, 3


def drawn(chance: Floats, numbers: Floats, item: Ints, scale: Scale, study_size: int) -> Ratings:
    """A run for each column of `numbers`. `item` places each row among the study's items."""
    runs = numbers.shape[1]
    levels = scale.levels[draw(chance, numbers).ravel()]
    return Ratings(
        scale, study_size, item.repeat(runs), np.tile(np.arange(runs), len(item)), levels
    )


def one_each(values: Floats, scale: Scale) -> Ratings:
    """A score for each of the study's items that has one."""
    item = np.flatnonzero(~np.isnan(values))
    return Ratings(scale, len(values), item, np.zeros(len(item), dtype=np.int64), values[item])


class _Voted(Ratings):
    @property
    def weights(self) -> Floats:
        return 1 / np.bincount(self.question)[self.question]


def voted(scores: Ratings) -> Ratings:
    """The commonest answer to each question. A tie keeps each tied answer, as one coder each.

    A mean, a vote or an accuracy of the result gives tied answers equal shares. A pair's
    verdicts vote by their side, whatever their strength.
    """
    scores = scores.verdicts
    per_item, (codes, size) = scores.questions_an_item, scores.answers
    votes, answers = (
        Votes.count(scores.question, codes, scores.study_size * per_item),
        np.zeros(size),
    )
    answers[codes] = scores.scale.as_given(scores.value)
    item, order = np.divmod(votes.item, per_item)
    coder = np.arange(len(item)) - np.searchsorted(item, item)
    orders = None if scores.order is None else order
    return _Voted(scores.scale, scores.study_size, item, coder, answers[votes.level], orders)


def windows(scores: Ratings, size: int) -> list[Ratings]:
    """Several choices of `size` runs of every item, so that no one run's luck decides."""
    runs = int(scores.runs.max(initial=1))
    count = 1 if size >= runs else min(runs, _SINGLE_RUNS if size == 1 else _WINDOWS)
    starts, asked = np.linspace(0, runs, count, endpoint=False), np.bincount(scores.question)
    return [scores.keep((scores.turn - int(at)) % asked[scores.question] < size) for at in starts]


class Accuracy:
    """Agreement with gold of several readouts of the same `items`, so that their draws pair."""

    def __init__(
        self, metric: Metric, items: Bools, gold: Ratings | None, resampling: Resampling
    ) -> None:
        self.metric, self._gold, self._resampling = metric, gold, resampling
        self._items = items if gold is None else items & gold.covered
        self.resampler = resampling(self._items)

    def draws(self, several: Sequence[Ratings]) -> Draws:
        """The mean agreement of several sets of scores, weighted by their items with gold.

        Scores that do not vary count as no correlation. A set whose gold does not vary is left out.
        """
        weights = list(map(self._informative_items, several))
        if not any(weights):
            return self.resampler.undefined()
        samples = (Sample(scores, self._gold, self._resampling) for scores in several)
        draws = [self.metric.draws(sample, self._items) for sample in samples]
        if len(draws) == 1 and np.isfinite(draws[0][0]):
            return draws[0]
        return np.average(np.nan_to_num(draws), axis=0, weights=weights)

    def of(self, several: Sequence[Ratings]) -> Estimate:
        return self.estimate(self.draws(several))

    def estimate(self, draws: Draws) -> Estimate:
        """Its interval is withheld where a perfect judge's is, and starts no higher than that."""
        estimate = self.metric.from_draws(draws, self.resampler)
        estimate = at_least_wilson(estimate) if self.metric.percent else estimate
        if not (estimate.has_interval and self._perfect.has_interval):
            return estimate.without_interval()
        return replace(estimate, low=min(estimate.low, self._perfect.low))

    def gap(self, draws: Draws) -> Estimate:
        """A difference between the draws of two readouts."""
        gap = self.resampler.estimate(draws)
        return gap if self._perfect.has_interval else gap.without_interval()

    @cached_property
    def _perfect(self) -> Estimate:
        if self._gold is None:
            return Estimate()
        gold = self._gold.on(self._items)
        right = voted(gold) if self.metric.estimator else one_each(gold.means, gold.scale)
        return self.metric.estimate(Sample(right, gold, self._resampling))

    def _informative_items(self, scores: Ratings) -> int:
        if self._gold is None:
            return 0
        truth = self._gold.means[scores.covered & self._gold.covered]
        constant = self.metric.needs_order and (truth == truth[:1]).all()
        return 0 if constant or len(truth) < 2 else len(truth)
