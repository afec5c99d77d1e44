"""The settings that mark a condition as a probe: one arm of an experiment on a judge.

A probe is not a way to use the judge, so it is never ranked. It is evidence about the plain
condition that it was made from.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from judgeviz.study.condition import Condition

Experiment = Literal["noise", "order", "sweep"]

NOISE, NOISE_LEVEL, SNR = "noise", "noise_level", "snr"
OPTIONS, CONTROL, SWEEP = "options", "control", "sweep"
PAIR_ORDER = "order"
# In the provenance of an adapter's conditions, and on its decisions for items that it has seen.
TRAINING, TRAINED_ON_ITEM = "training", "the judge was trained on the item"
_CLEAN = ("none", "clean", "original", "0", "false")
_MARKS = (NOISE, NOISE_LEVEL, SNR, OPTIONS, CONTROL, SWEEP)


def experiment_of(condition: Condition) -> Experiment | None:
    settings = condition.settings
    if settings.get(SWEEP):
        return "sweep"
    if OPTIONS in settings:
        return "order"
    clean = str(settings.get(NOISE, "")).lower() in _CLEAN or settings.get(NOISE_LEVEL) == 0
    return None if clean or not settings.keys() & {NOISE, NOISE_LEVEL, SNR} else "noise"


def pair_order(condition: Condition) -> str:
    """The order in which a pair of responses was shown: ab, ba, or anything else for none."""
    return str(condition.settings.get(PAIR_ORDER)).lower()


def plain_conditions(conditions: Sequence[Condition]) -> list[Condition]:
    """All but the probes. A judge with nothing else keeps its probes, so that it is not lost."""
    plain = {(c.judge, c.criterion) for c in conditions if not experiment_of(c)}
    return [c for c in conditions if not experiment_of(c) or (c.judge, c.criterion) not in plain]


def unprobed(condition: Condition) -> Condition:
    """Equal for a plain condition and each of its probes."""
    marks = (*_MARKS, "levels") if OPTIONS in condition.settings else _MARKS
    return without_settings(condition, *marks)


def without_settings(condition: Condition, *names: str) -> Condition:
    kept = {name: value for name, value in condition.settings.items() if name not in names}
    return replace(condition, settings=kept)
