"""From an item's runs or probabilities to its scores, and how well those follow gold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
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
    """Agreement with gold of several readouts of the items that are `judged`, so that their draws
    pair. Intervals are withheld where the metric withholds that of the `judged` scores."""

    def __init__(
        self, metric: Metric, judged: Ratings, gold: Ratings | None, resampling: Resampling
    ) -> None:
        self.metric, self._gold, self._resampling = metric, gold, resampling
        self._items = judged.covered if gold is None else judged.covered & gold.covered
        self._is_withheld = bool(metric.withheld(self._sample(judged)))
        self.resampler = resampling(self._items)

    def draws(self, several: Sequence[Ratings]) -> Draws:
        """The mean agreement of several sets of scores, weighted by their items with gold.

        Scores that do not vary count as no correlation. A set whose gold does not vary is left out.
        """
        weights = list(map(self._informative_items, several))
        if not any(weights):
            return self.resampler.undefined()
        draws = [self.metric.draws(self._sample(scores), self._items) for scores in several]
        if len(draws) == 1 and np.isfinite(draws[0][0]):
            return draws[0]
        return np.average(np.nan_to_num(draws), axis=0, weights=weights)

    def of(self, several: Sequence[Ratings]) -> Estimate:
        """Where the metric's own interval is wider than its resamples, this one is as wide."""
        estimate = self.metric.from_draws(self.draws(several), self.resampler)
        if self._is_withheld or not estimate.has_interval:
            return estimate.without_interval()
        if not self.metric.estimator:
            return estimate
        each = (self.metric.estimate(self._sample(scores.on(self._items))) for scores in several)
        if not (own := [one for one in each if one.has_interval]):
            return estimate
        reaches = [(one.low - one.value, one.high - one.value) for one in own]
        reach = np.average(reaches, axis=0, weights=[one.items for one in own])
        low, high = (estimate.value + reach).round(12).clip(0, 1).tolist()
        return replace(estimate, low=min(estimate.low, low), high=max(estimate.high, high))

    def gap(self, draws: Draws) -> Estimate:
        """A difference between the draws of two readouts."""
        gap = self.resampler.estimate(draws)
        return gap.without_interval() if self._is_withheld else gap

    def _sample(self, scores: Ratings) -> Sample:
        return Sample(scores, self._gold, self._resampling)

    def _informative_items(self, scores: Ratings) -> int:
        if self._gold is None:
            return 0
        truth = self._gold.means[scores.covered & self._gold.covered]
        constant = self.metric.needs_order and (truth == truth[:1]).all()
        return 0 if constant or len(truth) < 2 else len(truth)
