"""A fix beside what it replaces: each metric before, after, and their paired difference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.draws import gap_estimate, metric_estimate
from judgeviz.analysis.matched import Matched
from judgeviz.analysis.metrics import METRICS
from judgeviz.mitigate.goals import CORRELATIONS, GOALS, LOWER_IS_BETTER
from judgeviz.mitigate.unseen import Unseen, rescaled
from judgeviz.stats.resampling import RESAMPLES, Draws, Estimate, Resampler
from judgeviz.study.grid import Grid

_OF_NUMBERS = ("kurtosis", "utilization", "self_alpha", "spearman", "pearson", "mae")
_WITHOUT_GOLD = ("kurtosis", "top_share", "effective_levels", "self_alpha")
_OF_LABELS = ("utilization", "self_alpha", "balanced_accuracy")


@dataclass(frozen=True)
class Change:
    before: Estimate
    after: Estimate
    difference: Estimate


@dataclass(frozen=True, eq=False)
class Trial:
    """With no resamples it gives the figures alone, which is quick enough to follow a slider."""

    before: Unseen
    after: Unseen
    seed: int = 0
    resamples: int = RESAMPLES

    @property
    def shown(self) -> tuple[str, ...]:
        """The metrics that say most about a fix on this scale."""
        scale = self.after.scale
        if self.after.gold is None:
            return _WITHOUT_GOLD
        return _OF_NUMBERS if scale.ordered and scale.size > 2 else _OF_LABELS

    def change(self, name: str) -> Change:
        if name not in self._changes:
            resampler = self._resampler
            old, new = (
                own.draws(name, self.seed, self.resamples) for own in (self.before, self.after)
            )
            before, after = (metric_estimate(name, draws, resampler) for draws in (old, new))
            # Scores that do not vary put nothing in order, so a fix may still gain on them.
            if name in CORRELATIONS and np.isfinite([old[0], new[0]]).any():
                old, new = np.nan_to_num(old), np.nan_to_num(new)
            self._changes[name] = Change(before, after, gap_estimate(name, new, old, resampler))
        return self._changes[name]

    def gain(self, name: str) -> Estimate:
        """The difference, positive when better."""
        difference = self.change(name).difference
        if name not in LOWER_IS_BETTER:
            return difference
        return Estimate(0.0 - difference.value, 0.0 - difference.high, 0.0 - difference.low)

    def floor(self, name: str) -> float:
        """What the best constant answer gets."""
        return float(self._floor(name)[0])

    def gain_over_floor(self, name: str) -> Estimate:
        lead = self.after.draws(name, self.seed, self.resamples) - self._floor(name)
        return self._resampler.estimate(-lead if name in LOWER_IS_BETTER else lead)

    def table(self, names: Sequence[str], before: str, after: str) -> pd.DataFrame:
        """As text, without the metrics that are undefined on both sides."""
        rows = []
        for name in names:
            metric, change = METRICS[name], self.change(name)
            if change.before.defined or change.after.defined:
                floor = metric.text(Estimate(self.floor(name))) if name in GOALS else ""
                rows.append(
                    [metric.title, *map(metric.with_interval, vars(change).values()), floor]
                )
        return pd.DataFrame(rows, columns=["Metric", before, after, "Difference", "Best constant"])

    def without_intervals(self) -> "Trial":
        return replace(self, resamples=0)

    def _floor(self, name: str) -> Draws:
        gold, resampler = self.after.gold, self._resampler
        if gold is None:
            return resampler.undefined()
        grid, items = Grid(self.after.scale, gold.scale), np.flatnonzero(gold.covered)
        truth = grid.in_judge_units(gold.means[items])
        if name == "mae":
            return resampler.mean(items, np.abs(truth - np.median(truth)))
        if name == "rmse":
            return np.sqrt(resampler.mean(items, (truth - truth.mean()) ** 2))
        if name != "balanced_accuracy":
            return np.zeros(self.resamples + 1)
        matched = Matched(rescaled(self.after.decisions, self.after.scale), gold)
        return np.full(self.resamples + 1, matched.chance_accuracy)

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {}

    @property
    def _resampler(self) -> Resampler:
        return self.after.answers.resampler(self.seed, self.resamples)
