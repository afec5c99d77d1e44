"""What the tuner can aim at, as a mean of one term an item, so that two recipes pair by item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgeviz.arrays import Floats, Ints
from judgeviz.mitigate.recipe import MapKind
from judgeviz.mitigate.scoring import converted
from judgeviz.stats.agreement import vote
from judgeviz.stats.resampling import standardised
from judgeviz.study.grid import Grid
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

# Each goal, and the maps that can serve it, the likeliest first.
GOALS: dict[str, tuple[MapKind, ...]] = {
    "spearman": ("clip", "quantile", "isotonic"),
    "kendall": ("clip", "quantile", "isotonic"),
    "pearson": ("isotonic",),
    "mae": ("median", "isotonic"),
    "rmse": ("isotonic",),
    "qwk": ("quantile", "isotonic"),
    "balanced_accuracy": ("balanced", "quantile"),
}
BY_RANK = ("spearman", "kendall")
CORRELATIONS = (*BY_RANK, "pearson")
LOWER_IS_BETTER = ("mae", "rmse", "tvd")


def standard_ranks(values: Floats) -> Floats:
    _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    return standardised((counts.cumsum() - counts / 2)[group])


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Holds scores against the gold of `items`, in the units of `scale`."""

    goal: str
    gold: Ratings
    items: Ints
    scale: Scale

    def placed(self, scores: Floats, scale: Scale) -> Floats:
        """The items' scores in a form that can be pooled with another fold's recipe."""
        own = scores[self.items]
        if self.goal in CORRELATIONS:
            return standard_ranks(own) if self.goal in BY_RANK else standardised(own)
        return converted(own, scale, self.scale)

    def terms(self, placed: Floats) -> Floats:
        """Higher is better. Kendall's tau is sought through Spearman's, which it follows."""
        if self.goal in CORRELATIONS:
            return standardised(placed) * self._truth
        if self.goal in ("mae", "rmse"):
            return -(np.abs(placed - self._truth) ** (1 if self.goal == "mae" else 2))
        level = self._grid.judge.bins(placed)
        if self.goal == "qwk":
            mean, square = self._level_moments
            by_chance = (level**2).mean() - 2 * level.mean() * mean.mean() + square.mean()
            return 1 - (level**2 - 2 * level * mean + square) / max(by_chance, 1e-12)
        counts = np.bincount(self._votes)
        return (level == self._votes) * len(level) / counts[self._votes] / np.count_nonzero(counts)

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self.scale, self.gold.scale)

    @cached_property
    def _truth(self) -> Floats:
        means = self.gold.means
        if self.goal in CORRELATIONS:
            return self.placed(means, self.gold.scale)
        return self._grid.in_judge_units(means[self.items])

    @cached_property
    def _votes(self) -> Ints:
        gold, level = self.gold, self._grid.gold.bins(self.gold.value)
        return vote(gold.item, level, gold.study_size, gold.scale.ordered)[self.items]

    @cached_property
    def _level_moments(self) -> list[Floats]:
        gold, level = self.gold, self._grid.gold.bins(self.gold.value)
        sums = (np.bincount(gold.item, level**power, gold.study_size) for power in (1, 2))
        return [own[self.items] / gold.counts[self.items] for own in sums]
