"""Two conditions head to head: each metric's difference, A less B, with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.draws import gap_estimate, metric_draws, metric_estimate
from judgeviz.analysis.labels import Labels
from judgeviz.analysis.metrics import METRICS, Metric
from judgeviz.analysis.pairing import Sample, Side, pair
from judgeviz.analysis.ranking import rank_draws
from judgeviz.arrays import Bools
from judgeviz.stats.resampling import Draws, Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.grid import grid_size
from judgeviz.study.study import Study

_METRICS = METRICS | {"mean": Metric("Mean score", "The mean of the items' mean scores.")}
# Which way is better. Of the others, neither is.
_BETTER = {"spearman": 1, "balanced_accuracy": 1, "self_alpha": 1, "mae": -1}
_AGAINST_GOLD = ("spearman", "balanced_accuracy", "mae", "bias", "utilization")


@dataclass(frozen=True)
class Difference:
    name: str
    a: Estimate
    b: Estimate
    gap: Estimate

    @property
    def metric(self) -> Metric:
        return _METRICS[self.name]

    @property
    def sign(self) -> int:
        """0 unless the whole interval is on one side."""
        return int(self.gap.low > 0) - int(self.gap.high < 0)

    @property
    def reading(self) -> str:
        if not self.gap.has_interval:
            return "cannot be compared"
        if not self.sign:
            return "no clear difference"
        if self.name in _BETTER:
            return f"{'A' if self.sign == _BETTER[self.name] else 'B'} is better"
        return f"{'A' if self.sign > 0 else 'B'} is higher"

    def cells(self) -> dict[str, str]:
        return {
            "A": self.metric.text(self.a),
            "B": self.metric.text(self.b),
            "A less B (95%)": self.metric.with_interval(self.gap),
            "Reading": self.reading,
        }


class HeadToHead:
    def __init__(self, a: Side, b: Side, seed: int = 0) -> None:
        self.a, self.b, self.pairing = a, b, pair(a, b, seed)
        self._samples = self.pairing.a, self.pairing.b
        self._scales = a.condition.scale, b.condition.scale
        self._ordered = all(scale.ordered for scale in self._scales)
        ranked_by = "spearman" if self._ordered else "balanced_accuracy"
        self.with_gold = all(own.gold for own in self._samples) and all(
            items.any() for items in self._items(ranked_by)
        )
        self._ranked_by = ranked_by if self.with_gold else "level_use"

    @cached_property
    def main(self) -> Difference:
        """In the metric that conditions are ranked by."""
        return self._difference(self._ranked_by)

    @cached_property
    def differences(self) -> list[Difference]:
        """Metrics in a judge's own units are compared only on one scale."""
        alike = self._scales[0] == self._scales[1]
        in_units = alike and self._ordered
        wanted = {
            "mae": in_units and self.with_gold,
            "bias": in_units and self.with_gold,
            "mean": in_units and not self.with_gold,
            "self_alpha": True,
            "utilization": self.with_gold,
            "top_share": alike,
            "kurtosis": self._ordered,
        }
        others = (self._difference(name) for name, shown in wanted.items() if shown)
        return [self.main, *(own for own in others if own.a.defined or own.b.defined)]

    @property
    def headline(self) -> str:
        for side, own in zip((self.a, self.b), self._samples, strict=True):
            if not len(own.scores):
                return f"{side.name} has no scores to compare."
            if len(own.scores) > 1 and np.ptp(own.scores.value) == 0:
                return f"{side.name} gives only one score here, so it cannot be ranked."
        if not self.with_gold:
            return "Without gold, neither can be called better; their shapes can be compared."
        if not self.main.gap.has_interval:
            return f"{self.a.name} and {self.b.name} cannot be compared on these items."
        if not self.main.sign:
            return f"{self.a.name} and {self.b.name} are indistinguishable."
        ahead, behind = (self.a, self.b)[:: self.main.sign]
        return f"{ahead.name} follows gold better than {behind.name}."

    @property
    def detail(self) -> str:
        main, metric = self.main, self.main.metric
        return (
            f"{metric.title} is {metric.text(main.a)} for A and {metric.text(main.b)} for B; the "
            f"difference is {metric.with_interval(main.gap)}."
        )

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"Metric": d.metric.title} | d.cells() for d in self.differences)

    def _difference(self, name: str) -> Difference:
        sides = list(zip(self._samples, self._items(name), strict=True))
        resamplers = [own.resample(items) for own, items in sides]
        a, b = (self._draws(name, *side, r) for side, r in zip(sides, resamplers, strict=True))
        fewer = min(resamplers, key=lambda resampler: resampler.units)
        return Difference(
            name,
            metric_estimate(name, a, resamplers[0]),
            metric_estimate(name, b, resamplers[1]),
            gap_estimate(name, a, b, fewer),
        )

    def _items(self, name: str) -> list[Bools]:
        items = [own.scores.counts > (name == "self_alpha") for own in self._samples]
        if name in _AGAINST_GOLD:
            golds = [own.gold for own in self._samples if own.gold]
            items = [own & gold.covered for own, gold in zip(items, golds, strict=True)]
        return [items[0] & items[1]] * 2 if self.pairing.paired else items

    def _draws(self, name: str, own: Sample, items: Bools, resampler: Resampler) -> Draws:
        scores, gold = own.scores.on(items), own.gold if self.with_gold else None
        if name == self._ranked_by:
            return rank_draws(scores, gold, grid_size(*self._scales), resampler)
        return metric_draws(name, scores, gold, resampler)


def study_against_study(
    a: Study, b: Study, conditions: Sequence[Condition], seed: int = 0
) -> pd.DataFrame:
    """For conditions that both studies have, the difference in the metric that ranks them."""
    labels, rows = Labels(a.conditions), []
    for condition in conditions:
        name = labels.full(condition)
        main = HeadToHead(Side(a, condition, name), Side(b, condition, name), seed).main
        rows.append({"Condition": name, "Metric": main.metric.title} | main.cells())
    return pd.DataFrame(rows)
