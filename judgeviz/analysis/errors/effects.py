"""The effect of a feature of the response on a judge, however it was measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import auto

from judgeviz.arrays import Ints
from judgeviz.codes import PlainEnum
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.families import is_kin
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

MOST_SYSTEMS = 50


# A share that goes to the first response lifts accuracy on one side and lowers it on the other, so
# it is half of the effect of position.
SLOT_SHARE = 0.5


class Feature(PlainEnum):
    LENGTH = auto()
    FORMAT = auto()
    POSITION = auto()
    SYSTEM = auto()
    COLUMN = auto()


class Basis(PlainEnum):
    """How quality was held equal. With none, an effect is only an association."""

    RATERS = auto()
    ONE_RATER = "one rater"
    DISCORDANT_RATERS = "discordant raters"
    PAIRS = auto()
    NONE = auto()


@dataclass(frozen=True)
class Effect:
    """How far a feature moves a judge: as a share of the scale, or as a difference of rates.

    `of` names the system or the column. The effect is `confirmed` if it survives Holm's correction
    and, with one rater, the reverse regression. `own_family` marks the judge's own kin.
    """

    feature: Feature
    estimate: Estimate
    basis: Basis
    confirmed: bool = True
    of: str = ""
    own_family: bool = False
    lower_is_better: bool = False

    @property
    def gain(self) -> Estimate:
        """The effect, turned so that it is positive where the feature gets a better score."""
        return self.estimate.scaled(-1) if self.lower_is_better else self.estimate


@dataclass(frozen=True, eq=False)
class EffectByGroup:
    """An effect as a figure for each group of items, and the `items` that show it most plainly.

    A group is whether it has the feature, a system's name, or the two ends of a band of numbers.
    """

    effect: Effect
    groups: dict[bool | str | tuple[float, float], Estimate]
    items: Ints


def with_systems_corrected(
    study: Study, condition: Condition, effects: Sequence[Effect]
) -> list[Effect]:
    """Keep the effects that have an interval. Systems are many, so Holm's correction applies."""
    lower = study.lower_is_better(condition.criterion) and kind_of(condition.scale) == "graded"
    effects = [replace(e, lower_is_better=lower) for e in effects if e.estimate.has_interval]
    systems = [effect for effect in effects if effect.feature == Feature.SYSTEM and effect.of]
    clear = clearly_past(effect.estimate for effect in systems)
    return [effect for effect in effects if effect.feature != Feature.SYSTEM] + [
        replace(
            effect,
            confirmed=effect.confirmed and bool(holds),
            own_family=is_kin(study, condition.judge, effect.of),
        )
        for effect, holds in zip(systems, clear, strict=True)
    ]
