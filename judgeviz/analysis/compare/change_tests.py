"""The single tests of a judge between two sets of scores: its level, spread and agreement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import auto
from typing import Self

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.leniency import Regressions
from judgeviz.analysis.compare.levels import item_levels, label_that_moved_most
from judgeviz.analysis.compare.sides import (
    Sides,
    metric_change,
    on_scale,
)
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.arrays import Floats
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.multiple_tests import bonferroni, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

# The least change that matters, as a share of the scale or of the items.
MARGIN = 0.05
# A job that runs often meets false alarms often, so this is stricter than the usual 5%.
STRICT_LEVEL = 0.01


class Aspect(PlainEnum):
    """What about a judge can change."""

    # Its mean score on the same responses.
    SHIFT = auto()
    # Its mean score on other responses, where their quality is equal.
    LENIENCY = auto()
    AGREEMENT = auto()
    ERROR = auto()
    UNSCORED = auto()
    SPREAD = auto()
    # Decisions differ between old and new more often than between two runs.
    DECISIONS = auto()


class Strength(PlainEnum):
    NONE = auto()
    # Its interval leaves out zero, but that may be luck among so many tests.
    POSSIBLE = auto()
    CLEAR = auto()


@dataclass(frozen=True)
class ChangeTest:
    """One figure's `change`, new less old. `old` and `new` are the figure itself, if it has one.

    Distances are shares of the scale. Where answers have no order, the figure is the share of
    one `label`: the one that moved most.
    """

    change: Estimate
    strength: Strength
    old: float = math.nan
    new: float = math.nan
    label: str = ""

    @property
    def clear(self) -> bool:
        return self.strength is Strength.CLEAR

    @property
    def unproven(self) -> Self:
        """The same test, where something other than the judge could explain its change."""
        return replace(self, strength=Strength.POSSIBLE) if self.clear else self


def level_margin(sides: Sides) -> float:
    """On other responses, the period is one more feature at equal quality."""
    return MARGIN if sides.same_responses else THRESHOLDS.sway_on(sides.new.scores.scale)


class Tester:
    """Makes each test, or gives None where there is too little for it."""

    def __init__(self, sides: Sides, tests: int) -> None:
        self.sides, self.tests = sides, tests
        self.metric = ranking_metric(*(sample.scores.scale for sample in sides.samples))
        self.golds: tuple[Ratings, Ratings] | None = None
        old, new = (sample.matched.gold for sample in sides.samples)
        usable = sides.random_gold and comparable(old.scale, new.scale)
        if usable and sides.labelled >= ENOUGH_ITEMS:
            self.golds = on_scale(old, new.scale), new

    def on_the_same_responses(self) -> Iterator[tuple[Aspect, ChangeTest | None]]:
        if by_value := self.sides.by_value:
            yield Aspect.SHIFT, self.shift(*by_value)
        if self.golds:
            yield from self._against_gold(margin=0)
        yield Aspect.UNSCORED, self._mean_change(*self.sides.unscored)
        if by_value:
            yield Aspect.SPREAD, self._spread(*by_value)
            yield Aspect.DECISIONS, self._more_changes(*(self.sides.as_runs or by_value))

    def on_other_responses(
        self, gold: ChangeTest | None
    ) -> Iterator[tuple[Aspect, ChangeTest | None]]:
        """`gold` is the move in gold's mean."""
        if self.golds:
            moves = gold, self._spread(*self.golds)
            alike = all(move.strength is Strength.NONE for move in moves if move)
            if by_value := self.sides.by_value:
                yield Aspect.LENIENCY, self._leniency(by_value, alike)
            for aspect, test in self._against_gold(MARGIN):
                # Better or more varied responses move these too, so they then prove nothing.
                yield aspect, test and (test if alike else test.unproven)
        yield Aspect.UNSCORED, self._mean_change(*self.sides.unscored)

    def shift(self, old: Ratings, new: Ratings) -> ChangeTest | None:
        label = label_that_moved_most(old, new)
        tried = 1 if label is None else new.scale.size
        test = self._mean_change(item_levels(old, label), item_levels(new, label), tried)
        return test and replace(test, label=_name(new.scale, label))

    def _spread(self, old: Ratings, new: Ratings) -> ChangeTest | None:
        """The change in how far grades lie from their mean."""
        if kind_of(new.scale) != "graded" or not (len(old) and len(new)):
            return None
        before, after = (
            replace(grades, value=np.abs(grades.value - grades.value.mean())).means
            for grades in (old, new)
        )
        return self._mean_change(before / new.scale.width, after / new.scale.width)

    def _against_gold(self, margin: float) -> Iterator[tuple[Aspect, ChangeTest | None]]:
        old, new = self.sides.samples
        test = self._of_labelled(*metric_change(self.metric, self.sides), margin)
        yield Aspect.AGREEMENT, self._unless_by_skipping(test, self.metric, margin)
        if old.scores.scale == new.scores.scale and kind_of(new.scores.scale) == "graded":
            mae, width = METRICS["mae"], new.scores.scale.width
            before, after, change = (
                one.scaled(1 / width) for one in metric_change(mae, self.sides)
            )
            test = self._of_labelled(before, after, change, margin)
            yield Aspect.ERROR, self._unless_by_skipping(test, mae, margin * width)

    def _unless_by_skipping(
        self, test: ChangeTest | None, metric: Metric, margin: float
    ) -> ChangeTest | None:
        """A change is unproven if it is gone once unscored items count at chance, as they do in a
        ranking. Leaving out the hard items may be all that one side does better."""
        if not (test and test.clear):
            return test
        # On the same responses, both sides were measured on the same items, so a loss stands.
        if self.sides.same_responses and test.change.sign != metric.better:
            return test
        old, new = self.sides.as_ranked(metric)
        if not (old.at_chance or new.at_chance):
            return test
        left = metric.estimate(new).value - metric.estimate(old).value
        return test.unproven if test.change.sign * left <= margin else test

    def _of_labelled(
        self, before: Estimate, after: Estimate, change: Estimate, margin: float
    ) -> ChangeTest | None:
        test = self._test(replace(change, items=self.sides.labelled), margin)
        return test and replace(test, old=before.value, new=after.value)

    def _leniency(self, scores: tuple[Ratings, Ratings], gold_is_alike: bool) -> ChangeTest | None:
        """How much higher the new scores are where quality is equal.

        Gold is noisy, so a fit of scores on gold blames the judge for part of a change in quality,
        and a fit of gold on scores errs the other way. So the two must agree, unless gold did not
        move or a second rater lets its noise be taken out.
        """
        label = label_that_moved_most(*scores)
        old, new = (sample.matched.gold.with_disputes for sample in self.sides.samples)
        fits = Regressions.of(scores, (on_scale(old, new.scale), new), label, self.sides)
        # The second fit guards against one way of being wrong, so its test is one-sided.
        opposed = fits.rise.value * fits.gold_rise.value < 0
        agree = opposed and bonferroni(p_value(fits.gold_rise) / 2, self.tests)
        margin, name = level_margin(self.sides), _name(scores[1].scale, label)
        if agree or gold_is_alike or fits.instrumented:
            test = self._test(fits.rise, margin)
            return test and replace(test, label=name)
        if not fits.rise.has_interval:
            return None
        rise = fits.spanning_both
        return ChangeTest(rise, _strength(rise, margin, holds=False), label=name)

    def _more_changes(self, old: Ratings, new: Ratings) -> ChangeTest | None:
        """How much more often an old and a new decision differ than two runs of one side do."""
        if not (new.runs > 1).any():
            return None
        old, new = old.verdicts, new.verdicts
        grid, per_item = Grid(new.scale, new.scale), new.questions_an_item
        size = new.study_size * per_item
        before, after = (
            pd.Series(side.question * grid.size + grid.judge.bins(side.value)).value_counts()
            for side in (old, new)
        )

        def squares(counts: pd.Series) -> Floats:
            return np.bincount(counts.index // grid.size, counts**2, size).astype(float)

        old_runs, new_runs = (np.bincount(side.question, minlength=size) for side in (old, new))
        asked = (old_runs > 1) & (new_runs > 1)
        equal_within = sum(
            (squares(counts) - runs)[asked] / (runs * (runs - 1))[asked] / 2
            for counts, runs in ((before, old_runs), (after, new_runs))
        )
        pairs_across = (
            squares(before.add(after, fill_value=0)) - squares(before) - squares(after)
        ) / 2
        excess = equal_within - pairs_across[asked] / (old_runs * new_runs)[asked]
        item = np.flatnonzero(asked) // per_item
        resampler = self.sides.new.resampling(np.bincount(item, minlength=new.study_size) > 0)
        test = self._test(resampler.estimate(resampler.mean(item, excess)), MARGIN)
        # Below zero it is only chance: two sides cannot be more alike than two runs are.
        return replace(test, strength=Strength.NONE) if test and test.change.value < 0 else test

    def _mean_change(self, old: Floats, new: Floats, tried: int = 1) -> ChangeTest | None:
        """The change in the mean of a value for each place, which is NaN where there is none."""
        known = [~np.isnan(values) for values in (old, new)]
        if (items := self.sides.fewest(*known)) < ENOUGH_ITEMS:
            return None
        resampler = self.sides.new.resampling(known[0] | known[1])
        before, after = (
            resampler.mean(np.flatnonzero(has), values[has])
            for has, values in zip(known, (old, new), strict=True)
        )
        test = self._test(replace(resampler.estimate(after - before), items=items), MARGIN, tried)
        return test and replace(test, old=float(before[0]), new=float(after[0]))

    def _test(self, change: Estimate, margin: float, tried: int = 1) -> ChangeTest | None:
        if not change.is_enough():
            return None
        holds = bonferroni(p_value(change), self.tests * tried, STRICT_LEVEL)
        return ChangeTest(change, _strength(change, margin, holds))


def _strength(change: Estimate, margin: float, holds: bool) -> Strength:
    if not change.sign or abs(change.value) <= margin:
        return Strength.NONE
    return Strength.CLEAR if holds else Strength.POSSIBLE


def _name(scale: Scale, label: float | None) -> str:
    return "" if label is None else scale.name_of(label)
