"""What a metric is, and how any metric gives its estimate, its draws and a paired difference."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import GoldTarget, Over, Sample
from judgeviz.results import cached, digest
from judgeviz.stats.agreement import share
from judgeviz.stats.enough import FEWEST_GROUPS, FEWEST_ITEMS, Lack, Shortfall, shortfall
from judgeviz.stats.resampling import Draws, Estimate, Resampler, Resampling
from judgeviz.study.kinds import EVERY_KIND, Kind, kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

Formula = Callable[[Sample, Resampler], Draws]
MapKind = Literal["quantile", "isotonic", "clip", "median", "balanced", "strict", "lenient"]


@dataclass(frozen=True)
class Quantity:
    """How a figure is titled, explained and written."""

    title: str
    help: str = ""
    percent: bool = False

    @property
    def in_a_sentence(self) -> str:
        named = self.title.isupper() or self.title in ("Spearman", "Pearson", "Kendall")
        return self.title if named else self.title.lower()

    def number(self, value: float) -> str:
        return f"{value:z.0%}" if self.percent else f"{value:z.2f}"

    def text(self, estimate: Estimate, undefined: str = "undefined") -> str:
        return self.number(estimate.value) if estimate.defined else undefined

    def interval(self, estimate: Estimate) -> str:
        if not estimate.has_interval:
            return ""
        return f"{self.number(estimate.low)} to {self.number(estimate.high)}"

    def with_interval(self, estimate: Estimate, undefined: str = "undefined") -> str:
        interval, text = self.interval(estimate), self.text(estimate, undefined)
        return f"{text} ({interval})" if interval else text


PERCENT = Quantity("", percent=True)


@dataclass(frozen=True)
class Pooling:
    """How a correlation spans folds whose recipes put scores in different places: each recipe's
    scores are `placed` among all the items, and `statistic` takes each item's own fold's."""

    placed: Callable[[Floats], Floats]
    statistic: Callable[[Ints, Floats, Floats, Resampler], Draws]
    by_rank: bool
    counts_ties: bool = False


@dataclass(frozen=True)
class Goal:
    """How the tuner aims at a metric. `terms` has one for each item, higher when better, so that
    two recipes pair by item. `maps` are those that can serve it, the likeliest first. A rate that
    one constant answer would bring to 0 is `traded` against another, which is always reported
    too."""

    terms: Callable[[Floats, GoldTarget], Floats]
    maps: tuple[MapKind, ...]
    readout: Literal["given", "vote", "mean"] = "given"
    pooling: Pooling | None = None
    traded: str | None = None


@dataclass(frozen=True)
class Minimum:
    """What a metric needs before resampling gives it an honest interval.

    Of verdicts, a `minority` of items must differ from the commonest one. `items_a_level` is for
    each distinct answer beyond the tenth, since a small sample misses the rare ones.
    """

    items: int = FEWEST_ITEMS
    groups: int = FEWEST_GROUPS
    minority: int = 10
    items_a_level: int = 0
    gold_levels: int = 0

    def shortfall(self, sample: Sample, over: Over) -> Shortfall | None:
        items = sample.items(over)
        resampler, fewest = sample.resampling(items), self.items
        if self.items_a_level:
            fewest = max(fewest, self.items_a_level * (sample.scores.answers[1] - 10))
        if too_few := shortfall(resampler.items, resampler.groups, fewest, self.groups):
            return too_few
        if self.gold_levels and sample.matched.gold_levels < self.gold_levels:
            return Shortfall(Lack.GOLD_LEVELS, self.gold_levels)
        if self.minority and kind_of(sample.scores.scale) != "graded":
            sides = [sample.scores]
            if over == "matched":
                sides.append(sample.matched.gold.held_to(sample.scores.scale))
            once = sample.resampling.once(items)
            if min(_minority(side.on(once)) for side in sides) < self.minority:
                return Shortfall(Lack.MINORITY, self.minority)
        return None


# A share falls back on Wilson's interval, which holds for rare events too.
OF_A_SHARE = Minimum(minority=0)


@dataclass(frozen=True, kw_only=True)
class Metric(Quantity):
    """`better` is 1 where higher is, -1 where lower is, and 0 where neither is.

    `estimator` stands in where the percentile interval of `formula` will not do. `constant` is what
    the best constant answer gets. A metric `in_units` of the judge's scale compares only on one
    scale, and one `of_shape` describes scores where they lie. `concern` shades a figure from 0 to
    1. Tables of conditions show it for the kinds that it is `shown_for`, unless they can show the
    metric that it `stands_in_for`.
    """

    name: str
    formula: Formula
    over: Over
    range: tuple[float, float] | Callable[[Sample], tuple[float, float]] = (-math.inf, math.inf)
    better: Literal[-1, 0, 1] = 0
    kinds: tuple[Kind, ...] = EVERY_KIND
    needs_order: bool = False
    in_units: bool = False
    of_shape: bool = False
    bias_corrected: bool = False
    estimator: Callable[[Sample, Resampler], Estimate] | None = None
    constant: Formula | None = None
    goal: Goal | None = None
    concern: Callable[[float], float] | None = None
    minimum: Minimum = Minimum()
    shown_for: tuple[Kind, ...] = ()
    stands_in_for: str | None = None

    @property
    def pooling(self) -> Pooling | None:
        """Only a correlation has one."""
        return self.goal.pooling if self.goal else None

    def estimate(self, sample: Sample) -> Estimate:
        """The same for the same scores, whichever page or command asks."""
        question = _Question(self, sample.inputs(self.over))
        return _estimate(question) if sample.resampling.resamples else question.estimate()

    def withheld(self, sample: Sample) -> Shortfall | None:
        """Why it has no interval, if that is for want of data."""
        if not self.applies(sample):
            return None
        return self.minimum.shortfall(sample.inputs(self.over), self.over)

    def draws(self, sample: Sample, items: Bools | None = None) -> Draws:
        """Over resamples of its own items, or of `items` that include them. Draws over the same
        items pair with each other."""
        question = _Question(self, sample.inputs(self.over), items)
        return _draws(question) if sample.resampling.resamples else question.draws()

    def rank_draws(self, sample: Sample, items: Bools) -> Draws:
        """As `draws`, but a judge that gives only one score has no rank, whatever its figure."""
        if sample.scores.on(sample.items(self.over)).constant:
            return sample.resampling(items).undefined()
        return self.draws(sample, items)

    def difference(self, first: Sample, second: Sample) -> Estimate:
        """The first less the second, paired."""
        items = first.items(self.over) | second.items(self.over)
        draws = self.draws(first, items), self.draws(second, items)
        gap = self.gap(*draws, first.resampling(items))
        return gap.as_gap_between(self.estimate(first), self.estimate(second))

    def floor(self, sample: Sample) -> Draws:
        resampler = sample.resampling(sample.items(self.over))
        if self.constant and self.applies(sample):
            return self.constant(sample, resampler)
        return resampler.undefined()

    def from_draws(
        self, draws: Draws, resampler: Resampler, sample: Sample | None = None
    ) -> Estimate:
        """For draws of this metric that were averaged or pooled."""
        bounds = self.range
        if callable(bounds):
            assert sample is not None
            bounds = bounds(sample)
        return resampler.estimate(draws, bounds, self.bias_corrected)

    def gap(self, first: Draws, second: Draws, resampler: Resampler) -> Estimate:
        """The first less the second, which the metric's own range does not hold."""
        return resampler.estimate(first - second, bias_corrected=self.bias_corrected)

    def applies(self, sample: Sample) -> bool:
        """It is undefined without the gold or the runs that it needs."""
        return self.suits(sample.scores.scale) and bool(sample.items(self.over).any())

    def suits(self, scale: Scale) -> bool:
        return kind_of(scale) in self.kinds and (scale.ordered or not self.needs_order)


@dataclass(frozen=True)
class _Question:
    metric: Metric
    sample: Sample
    items: Bools | None = None

    @property
    def digest(self) -> bytes:
        items = None if self.items is None else np.packbits(self.items)
        return digest(self.metric.name, self.sample, items)

    @cached_property
    def resampler(self) -> Resampler:
        items = self.sample.items(self.metric.over) if self.items is None else self.items
        return self.sample.resampling(items)

    def draws(self) -> Draws:
        if not self.metric.applies(self.sample):
            return np.full(self.sample.resampling.resamples + 1, np.nan)
        return self.metric.formula(self.sample, self.resampler)

    def estimate(self) -> Estimate:
        metric, sample = self.metric, self.sample
        if not metric.applies(sample):
            return Estimate()
        if metric.estimator:
            estimate = metric.estimator(sample, self.resampler)
        else:
            estimate = metric.from_draws(self.draws(), self.resampler, sample)
        if estimate.has_interval and metric.withheld(sample):
            return estimate.without_interval()
        return estimate


def _minority(ratings: Ratings) -> float:
    """How many questions have another vote than the commonest. A pair's orders are two."""
    votes = ratings.verdicts.by_question().votes()
    shares = np.bincount(votes.level, votes.share, minlength=1)
    return round(float(shares.sum() - shares.max()), 9)


@cached
def _draws(question: _Question) -> Draws:
    return question.draws()


@cached
def _estimate(question: _Question) -> Estimate:
    return question.estimate()


@cached
def mean_estimate(items: Bools, values: Floats, resampling: Resampling) -> Estimate:
    """The mean of one value for each of the chosen items."""
    resampler = resampling(items)
    return resampler.estimate(resampler.mean(np.flatnonzero(items), values))


@cached
def share_estimate(items: Bools, happened: Bools, resampling: Resampling) -> Estimate:
    """The share of the chosen items on which something happened."""
    return share(np.flatnonzero(items), happened, resampling(items))
