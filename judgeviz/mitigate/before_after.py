"""A fix measured against what it replaces, on the same items."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from cachetools import LRUCache

from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import resampling_of
from judgeviz.metrics.table import METRICS, ranking_metric, shown_metrics, without_stand_ins
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.results import memo
from judgeviz.stats.enough import Shortfall
from judgeviz.stats.resampling import RESAMPLES, Draws, Estimate, Resampling


def recipe_metrics() -> list[str]:
    """Those that can describe a recipe, which has no probabilities or orders of its own."""
    apart = ("judged", "with_probabilities", "both_orders")
    return [name for name, metric in METRICS.items() if metric.over not in apart]


@dataclass(frozen=True)
class Change:
    before: Estimate
    after: Estimate
    difference: Estimate


@dataclass(frozen=True, eq=False)
class BeforeAfter:
    """A fix and what it replaces, on the same items.

    For a metric in `capped`, those scores stand in for `after`. With no `resamples` there are no
    intervals, which is quick enough to follow a slider.
    """

    before: OutOfFold
    after: OutOfFold
    seed: int = 0
    resamples: int = RESAMPLES
    capped: Mapping[str, OutOfFold] = field(default_factory=dict)

    @property
    def unchanged(self) -> bool:
        return self.after.final == self.before.final

    @cached_property
    def at_chance(self) -> bool:
        """Whether a side has so many items with no score that they count as guesses."""
        metric, sides = ranking_metric(self.after.scale), (self.before, self.after)
        return any(side.sample(metric, self._resampling).at_chance for side in sides)

    @property
    def labelled(self) -> int:
        """How many items its figures against gold stand on."""
        names = (name for name in self.shown if METRICS[name].over == "matched")
        return max((self.change(name).after.items for name in names), default=0)

    @cached_property
    def of_scored_items(self) -> "BeforeAfter":
        """The figures that go by the metrics' own names, in which nothing counts as a guess."""
        if not self.at_chance:
            return self
        before, after = (replace(side, of_scored_items=True) for side in (self.before, self.after))
        capped = {name: replace(side, of_scored_items=True) for name, side in self.capped.items()}
        return replace(self, before=before, after=after, capped=capped)

    @cached_property
    def shown(self) -> list[str]:
        """The metrics that a table of conditions shows, as far as these scores allow them."""
        scale, sides = self.after.scale, (self.before, self.after)

        def applies(metric: Metric) -> bool:
            return all(metric.applies(side.sample(metric, self._resampling)) for side in sides)

        names = dict.fromkeys([ranking_metric(scale).name, *shown_metrics(scale)])
        return without_stand_ins(n for n in names if n in recipe_metrics() and applies(METRICS[n]))

    def change(self, name: str) -> Change:
        return self._changes(name, lambda: self._change(METRICS[name]))

    def gain(self, name: str) -> Estimate:
        """The difference, positive when better."""
        return self.change(name).difference.scaled(METRICS[name].better or 1)

    def withheld(self, name: str) -> Shortfall | None:
        """Why a gain in this metric has no interval, if that is for want of data."""
        metric = METRICS[name]
        lacks = (
            metric.withheld(side.sample(metric, self._resampling))
            for side in (self.before, self.after)
        )
        return next(filter(None, lacks), None)

    def floor(self, name: str) -> float:
        """What the best constant answer gets."""
        return float(self._floor(METRICS[name])[0])

    def _floor(self, metric: Metric) -> Draws:
        """A recipe's one verdict hides that its pairs were asked in both orders."""
        after = self._after(metric)
        sample = after.sample(metric, self._resampling)
        runs = after.answers.runs(after.final.members[0].source)
        if runs.order is not None:
            asked = after.answers.widened(runs).on(sample.scores.covered)
            if asked.covered.sum() == sample.scores.covered.sum():
                sample = replace(sample, scores=asked)
        return metric.floor(sample)

    def gain_over_floor(self, name: str) -> Estimate:
        metric, resampling = METRICS[name], self._resampling
        sample = self._after(metric).sample(metric, resampling)
        items = sample.items(metric.over)
        lead = self._after(metric).draws(metric, resampling, items) - self._floor(metric)
        gain = resampling(items).estimate(metric.better * lead)
        return gain if self.change(name).difference.has_interval else gain.without_interval()

    def held_out_table(self, names: Sequence[str]) -> pd.DataFrame:
        """What the figures after the fix are computed from. A capped one uses `search_` columns."""
        table = self._like_for_like(self.after, self.before).table(
            [METRICS[name] for name in names]
        )
        if search := next(iter(self.capped.values()), None):
            scores = search.table([METRICS[name] for name in self.capped]).filter(regex="score$")
            table = table.join(scores.add_prefix("search_"), how="outer")
            table["gold"] = table["gold"].groupby("item").transform("first")
        first = ["score", "gold"]
        table = table[[*first, *table.columns.drop(first)]].assign(scale=str(self.after.scale))
        return table.droplevel(1).reset_index()

    def without_intervals(self) -> "BeforeAfter":
        return replace(self, resamples=0)

    def _after(self, metric: Metric) -> OutOfFold:
        return self._like_for_like(self.capped.get(metric.name, self.after), self.before)

    def _like_for_like(self, side: OutOfFold, other: OutOfFold) -> OutOfFold:
        """As in a ranking, what the other side skipped is left out, unless it counts at chance."""
        theirs = other.sample(ranking_metric(self.after.scale), self._resampling)
        return side.without_gold_on(theirs.uncounted)

    def _change(self, metric: Metric) -> Change:
        after, resampling = self._after(metric), self._resampling
        sides = self._like_for_like(self.before, after), after
        if self.unchanged and metric.name in self.capped:
            sides = sides[1], sides[1]  # One recipe has one figure.
        items = np.any([side.sample(metric, resampling).items(metric.over) for side in sides], 0)
        mixed = any(side.mixed for side in sides)
        old, new = (side.draws(metric, resampling, items, mixed) for side in sides)
        # Scores that do not vary put nothing in order, so a fix may still gain on them.
        if metric.pooling and np.isfinite([old[0], new[0]]).any():
            old, new = np.nan_to_num(old), np.nan_to_num(new)
        first, second = (side.estimate(metric, resampling) for side in sides)
        gap = metric.gap(new, old, resampling(items))
        return Change(first, second, gap.as_gap_between(first, second))

    @cached_property
    def _changes(self) -> Callable[[str, Callable[[], Change]], Change]:
        return memo(LRUCache(len(METRICS)))

    @cached_property
    def _resampling(self) -> Resampling:
        return replace(resampling_of(self.after.answers.study, self.seed), resamples=self.resamples)
