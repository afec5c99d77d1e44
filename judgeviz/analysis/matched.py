"""A judge's scores beside gold's, and the one definition of each metric between them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from judgeviz.analysis.measure import alpha_level
from judgeviz.arrays import Floats, Ints
from judgeviz.stats import agreement, correlation
from judgeviz.stats.alpha import alpha
from judgeviz.stats.resampling import Draws, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, Grid, comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

CORRELATIONS = {
    "pearson": correlation.pearson,
    "spearman": correlation.spearman,
    "kendall": correlation.kendall,
}
ERRORS = ("bias", "mae", "rmse")


class Matched:
    """A judge's scores and gold's, cut down to the items that have both."""

    def __init__(self, scores: Ratings, gold: Ratings) -> None:
        self.covered = scores.covered & gold.covered
        self.items = np.flatnonzero(self.covered)
        self.without_gold = int(scores.covered.sum()) - len(self.items)
        self.not_judged = int(gold.covered.sum()) - len(self.items)
        self.scores, self.gold = scores.on(self.covered), gold.on(self.covered)
        self.grid = Grid(scores.scale, gold.scale)

    @classmethod
    def of(cls, study: Study, condition: Condition) -> "Matched | None":
        gold = study.gold_for(condition.criterion)
        if gold is None or not comparable(condition.scale, gold.scale):
            return None
        matched = cls(study.scores(condition), gold)
        return matched if len(matched.items) else None

    @cached_property
    def truth(self) -> Floats:
        """Each matched item's mean gold, in the judge's units."""
        return self.grid.in_judge_units(self.gold.means[self.items])

    @cached_property
    def votes(self) -> tuple[Ints, Ints]:
        """The runs' vote and the raters' on the common grid, for each matched item."""
        given, truth = (
            agreement.vote(own.item, side.bins(own.value), own.study_size, own.scale.ordered)
            for own, side in ((self.scores, self.grid.judge), (self.gold, self.grid.gold))
        )
        return given[self.items], truth[self.items]

    @property
    def chance_accuracy(self) -> float:
        """The balanced accuracy of the best constant answer."""
        return 1 / len(np.unique(self.votes[1]))

    def counts(self, resampler: Resampler) -> tuple[Floats, Floats]:
        """The judge's and gold's, on the common grid."""
        return (
            grid_counts(self.scores, self.grid.judge, resampler),
            grid_counts(self.gold, self.grid.gold, resampler),
        )

    def correlation(self, name: str, resampler: Resampler) -> Draws:
        means = self.scores.means[self.items], self.gold.means[self.items]
        return CORRELATIONS[name](self.items, *means, resampler)

    def error(self, name: str, resampler: Resampler) -> Draws:
        error = self.scores.means[self.items] - self.truth
        if name == "rmse":
            return np.sqrt(resampler.mean(self.items, error**2))
        return resampler.mean(self.items, np.abs(error) if name == "mae" else error)

    def balanced_accuracy(self, resampler: Resampler) -> Draws:
        return agreement.balanced_accuracy(self.items, *self.votes, self.grid.size, resampler)

    def qwk(self, resampler: Resampler) -> Draws:
        kappas = [agreement.quadratic_kappa(*pair, resampler) for pair in self._pairs()]
        return resampler.mean_of_defined(kappas)

    def gold_alpha(self, resampler: Resampler) -> Draws:
        if np.ptp(self.scores.value) == 0:
            return resampler.undefined()
        scale = self.scores.scale
        level = alpha_level(self.gold.scale if scale.continuous else scale)
        alphas = [
            alpha(np.tile(items, 2), np.r_[given, truth].astype(float), level, resampler)
            for items, given, truth in self._pairs()
        ]
        return resampler.mean_of_defined(alphas)

    def _pairs(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each run and rater: the items that both scored, and their bins."""
        runs, raters = self._binned
        for judged, level in runs:
            given = np.full(len(self.covered), -1)
            given[judged] = level
            for rated, truth in raters:
                both = given[rated] >= 0
                if len(items := rated[both]) > 1:
                    yield items, given[items], truth[both]

    @cached_property
    def _binned(self) -> list[list[tuple[Ints, Ints]]]:
        """Each run's items and bins, then each rater's."""
        return [
            [(coder.item, side.bins(coder.value)) for coder in own.by_coder()]
            for own, side in ((self.scores, self.grid.judge), (self.gold, self.grid.gold))
        ]


def grid_counts(ratings: Ratings, side: Binning, resampler: Resampler) -> Floats:
    return side.spread(resampler.counts(ratings.item, side.codes(ratings.value), side.code_count))
