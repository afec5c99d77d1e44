"""The effect of a feature of the response on a judge, however it was measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from judgeviz.arrays import Ints
from judgeviz.stats.multiple_tests import holm, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.families import is_kin
from judgeviz.study.study import Study

LEAST_A_SIDE = 10
MOST_SYSTEMS = 50

Feature = Literal["length", "format", "position", "system", "column"]
# What quality was held equal by. With none, an effect is only an association.
Basis = Literal["raters", "one rater", "discordant raters", "pairs", "none"]


@dataclass(frozen=True)
class Sway:
    """`estimate` is a share of the scale, or a difference of rates. `of` names the system or the
    column. It is `confirmed` if it survives Holm's correction and, with one rater, the reverse
    regression. `own` marks the judge's own model or family."""

    feature: Feature
    estimate: Estimate
    basis: Basis
    items: int
    confirmed: bool = True
    of: str = ""
    own: bool = False

    @property
    def name(self) -> str:
        names = {"length": "Longer", "format": "Markdown", "position": "Shown first"}
        if self.feature == "system":
            return f"By {self.of}" + " (its own family)" * self.own
        return names.get(self.feature, f"Higher {self.of}")


@dataclass(frozen=True, eq=False)
class SwayPicture:
    """An effect as a picture: a figure for each named group. `items` show it, the plainest
    first."""

    title: str
    groups: dict[str, Estimate]
    percent: bool
    items: Ints


def settled(study: Study, condition: Condition, effects: Sequence[Sway]) -> list[Sway]:
    """Systems are many, so each must hold after Holm's correction."""
    effects = [effect for effect in effects if effect.estimate.has_interval]
    systems = [effect for effect in effects if effect.feature == "system" and effect.of]
    held = holm(np.array([p_value(effect.estimate) for effect in systems]))
    return [effect for effect in effects if effect.feature != "system"] + [
        replace(e, confirmed=e.confirmed and bool(holds), own=is_kin(study, condition.judge, e.of))
        for e, holds in zip(systems, held, strict=True)
    ]
