"""The settings that mark a condition as a probe: one arm of an experiment on a judge.

A probe is not a way to use the judge, so it is never ranked. It is evidence about the plain
condition that it was made from.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale

Experiment = Literal["noise", "damage", "order", "sweep"]
# What a comparison can vary. The order is that of a pair.
Factor = Literal["judge", "variant", "scale", "temperature", "settings", "order", "noise"]

NOISE, NOISE_LEVEL, SNR = "noise", "noise_level", "snr"
DAMAGE = "damage"
OPTIONS, CONTROL, SWEEP = "options", "control", "sweep"
PAIR_ORDER, BOTH = "order", "both"
# The note on an adapter's decisions for items that it has seen.
TRAINED_ON_ITEM = "the judge was trained on the item"
_ANY_SCALE = Scale(0, 1)
CLEAN = ("none", "clean", "original", "0", "false")
_MARKS = (NOISE, NOISE_LEVEL, SNR, DAMAGE, OPTIONS, CONTROL, SWEEP)


def experiment_of(condition: Condition) -> Experiment | None:
    settings = condition.settings
    if settings.get(SWEEP):
        return "sweep"
    if OPTIONS in settings:
        return "order"
    if DAMAGE in settings:
        return "damage"
    clean = str(settings.get(NOISE, "")).lower() in CLEAN or settings.get(NOISE_LEVEL) == 0
    return None if clean or not settings.keys() & {NOISE, NOISE_LEVEL, SNR} else "noise"


def pair_order(condition: Condition) -> str:
    """The order in which a pair of responses was shown: ab, ba, both, or anything else."""
    return str(condition.settings.get(PAIR_ORDER)).lower()


def plain_conditions(conditions: Sequence[Condition]) -> list[Condition]:
    """All but the probes. A judge with nothing else keeps its probes, so that it is not lost."""
    plain = {(c.judge, c.criterion) for c in conditions if not experiment_of(c)}
    return [c for c in conditions if not experiment_of(c) or (c.judge, c.criterion) not in plain]


def unprobed(condition: Condition) -> Condition:
    """Equal for a plain condition and each of its probes."""
    marks = (*_MARKS, "levels") if OPTIONS in condition.settings else _MARKS
    return without_settings(condition, *marks)


def apart_from(condition: Condition, *factors: Factor) -> Condition:
    """Equal for conditions that differ in nothing else."""
    blanks: dict[str, Any] = {
        "judge": "",
        "variant": None,
        "scale": _ANY_SCALE,
        "temperature": None,
    }
    blanks["settings"] = {k: v for k, v in condition.settings.items() if k in (*_MARKS, PAIR_ORDER)}
    changes = (NOISE, NOISE_LEVEL, SNR, DAMAGE) if "noise" in factors else ()
    marks = (PAIR_ORDER, *changes) if "order" in factors else changes
    blanked = {name: blank for name, blank in blanks.items() if name in factors}
    return replace(without_settings(condition, *marks), **blanked)


def without_settings(condition: Condition, *names: str) -> Condition:
    kept = {name: value for name, value in condition.settings.items() if name not in names}
    return replace(condition, settings=kept)


def grouped(conditions: Sequence[Condition], *factors: Factor) -> dict[Condition, list[Condition]]:
    groups: dict[Condition, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(apart_from(condition, *factors), []).append(condition)
    return groups


def _asked_both_ways(conditions: Sequence[Condition]) -> dict[Condition, list[Condition]]:
    ordered = [c for c in conditions if PAIR_ORDER in c.settings and kind_of(c.scale) == "pairwise"]
    by_pair = {}
    for alike in grouped(ordered, "order").values():
        by_order = {pair_order(condition): condition for condition in alike}
        if {"ab", "ba"} <= by_order.keys() and BOTH not in by_order:
            ab, ba = by_order["ab"], by_order["ba"]
            by_pair[replace(ab, settings={**ab.settings, PAIR_ORDER: BOTH})] = [ab, ba]
    return by_pair


class Design:
    """How a study's conditions relate: which are ranked, and which are evidence about which.

    A pairwise judge that was asked in both orders gains a third condition, which is never stored.
    `orders` has the two that it is made of, and only it is `plain`.
    """

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.orders = _asked_both_ways(conditions)
        self.joined = {one: both for both, pair in self.orders.items() for one in pair}
        self.conditions = conditions = [*conditions, *self.orders]
        whole = dict.fromkeys(self.joined.get(c, c) if self.joined else c for c in conditions)
        self.plain = plain_conditions(list(whole))
        self._plain_ids = {condition.id for condition in self.plain}
        self._alike: dict[Factor, dict[Condition, list[Condition]]] = {}
        self._probes: dict[tuple[Condition, Experiment | None], list[Condition]] = {}
        for probe in filter(experiment_of, conditions):
            self._probes.setdefault((unprobed(probe), experiment_of(probe)), []).append(probe)

    def is_plain(self, condition: Condition) -> bool:
        return condition.id in self._plain_ids

    def alike(self, condition: Condition, factor: Factor) -> list[Condition]:
        """The conditions that differ from this one in nothing but the factor, itself among them."""
        if factor not in self._alike:
            self._alike[factor] = grouped(self.conditions, factor)
        return self._alike[factor].get(apart_from(condition, factor), [])

    def probes(self, condition: Condition, experiment: Experiment) -> list[Condition]:
        """An experiment's arms on a condition. Only option orders can do without a plain one."""
        if experiment_of(condition) and (experiment != "order" or not self.is_plain(condition)):
            return []
        return self._probes.get((unprobed(condition), experiment), [])
