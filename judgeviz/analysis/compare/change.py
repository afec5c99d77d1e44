"""Whether a judge changed between an old set of scores and a new one, or only what it judged."""

from dataclasses import dataclass, replace
from enum import auto
from typing import Self

from judgeviz.analysis.compare.change_tests import (
    MARGIN,
    Aspect,
    ChangeTest,
    Strength,
    Tester,
    level_margin,
)
from judgeviz.analysis.compare.sides import Sides
from judgeviz.codes import PlainEnum
from judgeviz.metrics.item_errors import disputed
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.scale import Scale

# Scores that follow the old ones less than this may be another judge's, or all noise.
_RELATED = 0.2


class ChangeOutcome(PlainEnum):
    BETTER = auto()
    WORSE = auto()
    CHANGED = auto()
    SAME = auto()
    UNKNOWN = auto()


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
    tester = Tester(sides, tests)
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
    ruled_out = max(-level.change.low, level.change.high) < 2 * level_margin(sides)
    return None if ruled_out else Obstacle.WIDE_INTERVALS


def _are_unrelated(sides: Sides) -> bool:
    if not (sides.same_responses and sides.by_value):
        return False
    old, new = sides.by_value
    metric = METRICS["spearman" if new.scale.ordered else "kappa"]
    # Two judges that nearly always give the commonest answer are alike, however they correlate.
    many_differ = disputed(old, new).sum() > 5 * MARGIN * new.covered.sum()
    return many_differ and metric.estimate(Sample(new, old, sides.new.resampling)).value < _RELATED
