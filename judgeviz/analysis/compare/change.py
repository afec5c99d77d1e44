"""Whether a judge changed between an old set of scores and a new one, or only what it judged."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import auto
from typing import Self

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.sides import (
    Sides,
    disputed,
    independent_difference,
    metric_change,
    on_scale,
)
from judgeviz.arrays import Floats
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.equal_quality import Quality, fit_at_equal_quality, fit_within
from judgeviz.stats.multiple_tests import bonferroni, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

# The least change that matters, as a share of the scale or of the items. Verdicts on other
# responses need twice as much, as any effect at equal quality does.
MARGIN = 0.05
# A job that runs often meets false alarms often, so this is stricter than the usual 5%.
STRICT_LEVEL = 0.01
# Scores that follow the old ones less than this may be another judge's, or all noise.
_RELATED = 0.2


class ChangeOutcome(PlainEnum):
    BETTER = auto()
    WORSE = auto()
    CHANGED = auto()
    SAME = auto()
    UNKNOWN = auto()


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


class Obstacle(PlainEnum):
    """Why it cannot be told whether the judge changed."""

    FEW_ITEMS = auto()
    OTHER_SCALES = auto()
    NO_LABELS = auto()
    PICKED_LABELS = auto()
    UNRELATED_SCORES = auto()
    WIDE_INTERVALS = auto()


# Which way is the better one, for the aspects that have one.
_BETTER = {Aspect.AGREEMENT: 1, Aspect.ERROR: -1, Aspect.UNSCORED: -1}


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


@dataclass(frozen=True)
class JudgeChange:
    """What the `tests` say of the judge. `metric` is the one that measured agreement.

    `scores` and `gold` are the moves in their plain means, whatever the cause. They are None if all
    the responses are the same ones.
    """

    outcome: ChangeOutcome
    tests: dict[Aspect, ChangeTest]
    obstacle: Obstacle | None
    same_responses: bool
    scale: Scale
    metric: Metric
    gold_scale: Scale | None
    random_gold: bool
    scores: ChangeTest | None = None
    gold: ChangeTest | None = None

    @property
    def drifted(self) -> bool | None:
        """None where it cannot be told."""
        if self.outcome is ChangeOutcome.UNKNOWN:
            return None
        return self.outcome is not ChangeOutcome.SAME

    @property
    def tested(self) -> bool:
        """False where the data allow no test of the judge at all."""
        return self.obstacle in (None, Obstacle.WIDE_INTERVALS)

    @property
    def level(self) -> ChangeTest | None:
        """The test of how high the judge scores."""
        return self.tests.get(Aspect.SHIFT) or self.tests.get(Aspect.LENIENCY)

    def with_means_of(self, other: Self) -> Self:
        """With the other's moves in the plain means."""
        return replace(self, scores=other.scores, gold=other.gold, gold_scale=other.gold_scale)

    def with_strength(self, strength: Strength) -> dict[Aspect, ChangeTest]:
        return {aspect: test for aspect, test in self.tests.items() if test.strength is strength}


def judge_change(common: Sides | None, everything: Sides | None, tests: int = 1) -> JudgeChange:
    """Test the judge on the responses in `common`, or on `everything` where that tells more.

    `everything` is None if the two sides have nothing but common responses. `tests` is how many
    such comparisons are made together.
    """
    on_common = _judge_change(common, tests) if common else None
    if everything is None:
        assert on_common is not None
        return on_common
    told = on_all = _judge_change(everything, tests)
    if on_common and Aspect.AGREEMENT in on_common.tests:
        told = on_common
    elif on_common:
        told = max(
            on_common, on_all, key=lambda c: (c.drifted is True, c.drifted is False, c.tested)
        )
    return told.with_means_of(on_all)


def _judge_change(sides: Sides, tests: int) -> JudgeChange:
    tester = _Tester(sides, tests)
    golds = tester.golds
    scores = gold = None
    if sides.same_responses:
        measured = dict(tester.on_the_same_responses())
    else:
        scores = tester.shift(*sides.by_value) if sides.by_value else None
        gold = tester.shift(*golds) if golds else None
        measured = dict(tester.on_other_responses(gold))
    made = {aspect: test for aspect, test in measured.items() if test}
    ways = {
        _BETTER.get(aspect, 0) * test.change.sign for aspect, test in made.items() if test.clear
    }
    obstacle = None if ways else _obstacle(sides, made)
    return JudgeChange(
        ChangeOutcome.UNKNOWN if obstacle else _outcome(ways),
        made,
        obstacle,
        sides.same_responses,
        (sides.by_value[1] if sides.by_value else sides.new.scores).scale,
        tester.metric,
        golds[1].scale if golds else None,
        sides.random_gold,
        scores,
        gold,
    )


def _outcome(ways: set[int]) -> ChangeOutcome:
    """From the way of each clear change: 1 for better, -1 for worse and 0 for neither."""
    if not ways:
        return ChangeOutcome.SAME
    if (1 in ways) == (-1 in ways):
        return ChangeOutcome.CHANGED
    return ChangeOutcome.BETTER if 1 in ways else ChangeOutcome.WORSE


def _obstacle(sides: Sides, made: dict[Aspect, ChangeTest]) -> Obstacle | None:
    """With no clear change, what keeps the judge from being called the same."""
    level = made.get(Aspect.SHIFT) or made.get(Aspect.LENIENCY)
    if level is None and Aspect.AGREEMENT not in made:
        if sides.fewest(*(sample.scores.covered for sample in sides.samples)) < ENOUGH_ITEMS:
            return Obstacle.FEW_ITEMS
        if sides.by_value is None:
            return Obstacle.OTHER_SCALES
        if sides.same_responses:
            return Obstacle.FEW_ITEMS
        return Obstacle.NO_LABELS if sides.random_gold else Obstacle.PICKED_LABELS
    if not made.keys() & {Aspect.AGREEMENT, Aspect.DECISIONS} and _are_unrelated(sides):
        return Obstacle.UNRELATED_SCORES
    if level is None or any(test.strength is Strength.POSSIBLE for test in made.values()):
        return Obstacle.WIDE_INTERVALS
    ruled_out = max(-level.change.low, level.change.high) < 2 * _level_margin(sides)
    return None if ruled_out else Obstacle.WIDE_INTERVALS


def _level_margin(sides: Sides) -> float:
    graded = kind_of(sides.new.scores.scale) == "graded"
    return MARGIN if graded or sides.same_responses else 2 * MARGIN


def _are_unrelated(sides: Sides) -> bool:
    if not (sides.same_responses and sides.by_value):
        return False
    old, new = sides.by_value
    metric = METRICS["spearman" if new.scale.ordered else "kappa"]
    # Two judges that nearly always give the commonest answer are alike, however they correlate.
    many_differ = disputed(old, new).sum() > 5 * MARGIN * new.covered.sum()
    return many_differ and metric.estimate(Sample(new, old, sides.new.resampling)).value < _RELATED


class _Tester:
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
        for aspect, test in self._against_gold(margin=0) if self.golds else ():
            if test and test.clear and self._gains_by_skipping(aspect, test):
                yield aspect, replace(test, strength=Strength.POSSIBLE)
            else:
                yield aspect, test
        yield Aspect.UNSCORED, self._mean_change(*self.sides.unscored)
        if by_value:
            yield Aspect.SPREAD, self._spread(*by_value)
            yield Aspect.DECISIONS, self._more_changes(*(self.sides.as_runs or by_value))

    def on_other_responses(
        self, gold: ChangeTest | None
    ) -> Iterator[tuple[Aspect, ChangeTest | None]]:
        """`gold` is the move in gold's mean."""
        unscored = self._mean_change(*self.sides.unscored)
        if self.golds:
            moves = gold, self._spread(*self.golds)
            alike = all(move.strength is Strength.NONE for move in moves if move)
            if by_value := self.sides.by_value:
                yield Aspect.LENIENCY, self._leniency(by_value, alike)
            for aspect, test in self._against_gold(MARGIN):
                # Better or more varied responses move these too, so they then prove nothing.
                # So does leaving more or fewer of the hard ones unscored.
                if test and test.clear and (not alike or _by_skipping(aspect, test, unscored)):
                    yield aspect, replace(test, strength=Strength.POSSIBLE)
                else:
                    yield aspect, test
        yield Aspect.UNSCORED, unscored

    def shift(self, old: Ratings, new: Ratings) -> ChangeTest | None:
        label = _label_that_moved_most(old, new)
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
        yield Aspect.AGREEMENT, self._agreement(margin)
        if old.scores.scale == new.scores.scale and kind_of(new.scores.scale) == "graded":
            per_width = 1 / new.scores.scale.width
            before, after, change = (
                estimate.scaled(per_width) for estimate in metric_change(METRICS["mae"], self.sides)
            )
            yield Aspect.ERROR, self._of_labelled(before, after, change, margin)

    def _gains_by_skipping(self, aspect: Aspect, test: ChangeTest) -> bool:
        """Whether a gain is gone once unscored items count at chance, as they do in a ranking."""
        if test.change.sign != _BETTER[aspect]:
            return False
        metric = self.metric if aspect is Aspect.AGREEMENT else METRICS["mae"]
        before, after = (
            metric.estimate(replace(s, unscored=np.flatnonzero(share == 1)).counting_unscored())
            for s, share in zip(self.sides.samples, self.sides.unscored, strict=True)
        )
        return bool(np.sign(after.value - before.value) == -test.change.sign)

    def _agreement(self, margin: float) -> ChangeTest | None:
        before, after, change = metric_change(self.metric, self.sides)
        # A judge that gives only one score has no correlation, and counts as a guess.
        old, new = (sample.matched.scores.constant for sample in self.sides.samples)
        if old != new and not change.defined:
            guess = Estimate(0, 0, 0)
            before, after = guess if old else before, guess if new else after
            change = independent_difference(before, after)
        return self._of_labelled(before, after, change, margin)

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
        label = _label_that_moved_most(*scores)
        old, new = (sample.matched.gold.with_disputes for sample in self.sides.samples)
        fits = _Regressions.of(scores, (on_scale(old, new.scale), new), label, self.sides)
        # The second fit guards against one way of being wrong, so its test is one-sided.
        opposed = fits.rise.value * fits.gold_rise.value < 0
        agree = opposed and bonferroni(p_value(fits.gold_rise) / 2, self.tests)
        margin, name = _level_margin(self.sides), _name(scores[1].scale, label)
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
        if not change.has_interval or change.items < ENOUGH_ITEMS:
            return None
        holds = bonferroni(p_value(change), self.tests * tried, STRICT_LEVEL)
        return ChangeTest(change, _strength(change, margin, holds))


@dataclass(frozen=True)
class _Regressions:
    """New less old: the `rise` in scores at equal gold, and the `gold_rise` at equal scores.

    `spanning_both` is the rise in scores, with an interval that holds what either fit implies.
    """

    rise: Estimate
    gold_rise: Estimate
    spanning_both: Estimate
    instrumented: bool

    @classmethod
    def of(
        cls,
        scores: tuple[Ratings, Ratings],
        golds: tuple[Ratings, Ratings],
        label: float | None,
        sides: Sides,
    ) -> Self:
        old, new = (np.flatnonzero(gold.covered) for gold in golds)
        place, is_new = np.r_[old, new], np.repeat([0, 1], [len(old), len(new)])
        score = np.r_[item_levels(scores[0], label)[old], item_levels(scores[1], label)[new]]
        quality = Quality.of(
            np.concatenate([gold.item for gold in golds]),
            np.concatenate([gold.coder for gold in golds]),
            np.concatenate([_shares(gold, label) for gold in golds]),
            place,
        )
        resampler = sides.new.resampling(golds[0].covered | golds[1].covered)
        no_features = np.empty((len(place), 0))
        forward = fit_at_equal_quality(place, score, quality, no_features, is_new, resampler)
        backward = fit_within(place, quality.mean, score[:, None], is_new, resampler)
        implied = -backward.strata[1] / backward.slopes[0].clip(1e-9)
        rise, gold_rise, other = (
            replace(resampler.estimate(draws, (-1, 1)), items=sides.labelled)
            for draws in (forward.strata[1], backward.strata[1], implied)
        )
        # Where the fits differ on the size, the smaller is all that the data show.
        least = float(np.median([rise.value, 0, other.value]))
        both = Estimate(
            least, min(rise.low, other.low, least), max(rise.high, other.high, least), rise.items
        )
        return cls(rise, gold_rise, both, forward.instrumented)


def _by_skipping(aspect: Aspect, test: ChangeTest, unscored: ChangeTest | None) -> bool:
    """Whether the judge does better where it scores fewer items, or worse where it scores more."""
    way = _BETTER[aspect] * test.change.sign
    return bool(unscored and unscored.clear and unscored.change.sign == way)


def _strength(change: Estimate, margin: float, holds: bool) -> Strength:
    if not change.sign or abs(change.value) <= margin:
        return Strength.NONE
    return Strength.CLEAR if holds else Strength.POSSIBLE


def _label_that_moved_most(old: Ratings, new: Ratings) -> float | None:
    """None on an ordered scale, where the mean says how the scores moved."""
    if new.scale.ordered or not (len(old) and len(new)):
        return None
    before, after = (
        np.bincount(side.scale.bin(side.value), minlength=new.scale.size) / len(side)
        for side in (old, new)
    )
    # Rounded, so that of two labels that swap shares it is always the one that rose.
    moves = (after - before).round(9)
    return float(new.scale.levels[np.lexsort((moves, np.abs(moves)))[-1]])


def _name(scale: Scale, label: float | None) -> str:
    return "" if label is None else scale.name_of(label)


def _shares(ratings: Ratings, label: float | None) -> Floats:
    """Each rating as a share of the scale or, given a label, as whether it is that label."""
    if label is None:
        return ratings.verdicts.scale.share(ratings.verdicts.value)
    return (ratings.value == label).astype(float)


def item_levels(ratings: Ratings, label: float | None = None) -> Floats:
    """Each item's mean rating, as `_shares` has it. A pair's verdicts count by their side."""
    return replace(ratings, value=_shares(ratings, label)).means
