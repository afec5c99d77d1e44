"""A fix beside what it replaces: each metric before, after, and their paired difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import Matched
from judgeviz.analysis.draws import metric_estimate
from judgeviz.analysis.metrics import METRICS
from judgeviz.mitigate.goals import CORRELATIONS, GOALS, LOWER_IS_BETTER
from judgeviz.mitigate.unseen import Unseen
from judgeviz.stats.resampling import RESAMPLES, Draws, Estimate, Resampler
from judgeviz.study.grid import Grid

SHOWN = ("kurtosis", "utilization", "self_alpha", "spearman", "pearson", "mae", "balanced_accuracy")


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

    def change(self, name: str) -> Change:
        if name not in self._changes:
            resampler = self._resampler
            old, new = self.before.draws(name, resampler), self.after.draws(name, resampler)
            before, after = (metric_estimate(name, draws, resampler) for draws in (old, new))
            # Scores that do not vary put nothing in order, so a fix may still gain on them.
            if name in CORRELATIONS and np.isfinite([old[0], new[0]]).any():
                old, new = np.nan_to_num(old), np.nan_to_num(new)
            self._changes[name] = Change(before, after, resampler.estimate(new - old))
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
        lead = self.after.draws(name, self._resampler) - self._floor(name)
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

    def verdict(self) -> tuple[str, str]:
        """A kind (better, worse, mixed, cosmetic, unproven or same) and a sentence."""
        ordered, gold = self.after.scale.ordered, self.after.gold
        if gold is None:
            return "unproven", "Without gold, a better shape is no proof of a better judge."
        names = ("spearman", "mae") if ordered else ("balanced_accuracy",)
        gains = [self._moved(name) for name in names if self.gain(name).low > 0]
        losses = [self._moved(name) for name in names if self.gain(name).high < 0]
        use = self.change("utilization")
        closer = abs(use.after.value - 1) < abs(use.before.value - 1)
        reshaped = use.difference.low > 0 or use.difference.high < 0
        prettier = (closer and reshaped) or self.gain("tvd").low > 0
        if gains and losses:
            return "mixed", f"A trade: {gains[0]}, but {losses[0]}."
        if losses:
            looks = " The histogram looks more like gold's all the same." if prettier else ""
            return "worse", f"This makes the judge worse: {' and '.join(losses)}.{looks}"
        if gains:
            sentence = f"This makes the judge better: {' and '.join(gains)}."
            if ordered and not any(self.gain_over_floor(name).low > 0 for name in names):
                return "mixed", f"{sentence} But it does no better than one constant answer."
            if use.difference.high < 0 and not closer:
                sentence += f" The cost is a narrower scale: {self._moved('utilization')}."
            return "better", sentence
        if prettier:
            return "cosmetic", (
                "This only prettifies the histogram. Its shape is closer to gold's, and the "
                "judge agrees with gold no better."
            )
        return "same", "This changes nothing that these items can show."

    def _moved(self, name: str) -> str:
        metric, change = METRICS[name], self.change(name)
        title = metric.title if name in ("spearman", "mae") else metric.title.lower()
        way = "rises" if change.difference.value > 0 else "falls"
        return f"{title} {way} from {metric.text(change.before)} to {metric.text(change.after)}"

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
        levels = len(np.unique(Matched(self.after.decisions, gold).votes[1]))
        return np.full(self.resamples + 1, 1 / levels if name == "balanced_accuracy" else 0.0)

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {}

    @cached_property
    def _resampler(self) -> Resampler:
        answers = self.after.answers
        everyone = np.ones(answers.size, dtype=bool)
        return Resampler(everyone, answers.groups, self.seed, self.resamples)
