"""A task and an item, as the text that a judge reads."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from judgeviz.errors import InputError
from judgeviz.judges.tasks import PLACEHOLDER, Task
from judgeviz.study.scale import Scale, numeral

LevelStyle = Literal["plain", "letters"]
_EXAMPLES = "worked examples"


@dataclass(frozen=True)
class Prompt:
    """`labels` is what the judge writes for each level; `cue` leads a base model up to it."""

    text: str
    cue: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Form:
    """One way of putting a task: a scale, how its levels are written, and in which order."""

    task: Task
    scale: Scale
    levels: LevelStyle = "plain"
    range_first: bool = False
    swapped: bool = False
    # The level in each lettered slot, where they do not rise.
    order: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.levels == "letters" and (self.scale.continuous or self.scale.size > 26):
            raise InputError(f"The scale {self.scale} does not fit 26 letters. Use plain levels.")

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What the judge writes for each level of the scale, lowest first."""
        offered = tuple(self._offered[slot] for slot in np.argsort(self._levels_by_slot))
        return offered[::-1] if self.swapped else offered

    @cached_property
    def answer_scale(self) -> Scale:
        """The scale that the judge's own words are read on, before a swap is undone."""
        if self.levels == "letters":
            return Scale.of_labels(list(self._offered))
        return self.scale

    def score_of(self, answered: float) -> float:
        """The score that a value on `answer_scale` stands for."""
        lettered = self.levels == "letters"
        score = self.scale.levels[self._levels_by_slot[round(answered)]] if lettered else answered
        return float(self.scale.low + self.scale.high - score if self.swapped else score)

    @cached_property
    def template(self) -> str:
        """The prompt with the item's fields still in braces."""
        task, scale = self.task, self.scale
        ends = {"low": scale.name_of(scale.low), "high": scale.name_of(scale.high)}
        blocks = [task.item, task.question]
        text = "\n\n".join(
            filter(
                None,
                [
                    task.instructions,
                    f"{{{_EXAMPLES}}}" * bool(task.examples),
                    *blocks[:: -1 if self.range_first else 1],
                ],
            )
        )
        return _fill(text, ends | {"range": self._range})

    def prompt(self, fields: Mapping[str, str]) -> Prompt:
        if self.swapped and self.task.pair:
            first, second = self.task.pair
            fields = {**fields, first: fields[second], second: fields[first]}
        return Prompt(
            _fill(self.template, {**fields, _EXAMPLES: self._examples}), self.task.cue, self.labels
        )

    @cached_property
    def _examples(self) -> str:
        task, scale, labels = self.task, self.scale, replace(self, swapped=False).labels
        shown = []
        for number, example in enumerate(task.examples, 1):
            value = scale.value_at(np.array([example.position]))
            answer = numeral(value[0].round(2)) if scale.continuous else labels[scale.bin(value)[0]]
            shown.append(
                f"Example {number}\n{_fill(task.item, example.fields)}\n{task.cue} {answer}"
            )
        return "\n\n".join([*shown, "Now the one to judge."])

    @property
    def _levels_by_slot(self) -> tuple[int, ...]:
        return self.order or tuple(range(self.scale.size))

    @property
    def _offered(self) -> tuple[str, ...]:
        if self.levels == "letters":
            return tuple(string.ascii_uppercase[: self.scale.size])
        return self.scale.names

    @property
    def _range(self) -> str:
        scale = self.scale
        if self.levels == "letters":
            names = (scale.names[level] for level in self._levels_by_slot)
            options = zip(self._offered, names, strict=True)
            return "the letter of one option: " + ", ".join(f"({a}) {name}" for a, name in options)
        if scale.labels:
            return "one of: " + ", ".join(scale.labels)
        span = f"from {numeral(scale.low)} to {numeral(scale.high)}"
        if scale.continuous:
            return f"one number {span}"
        if scale.step == 1 and scale.low == round(scale.low):
            return f"one whole number {span}"
        return f"one number {span}, in steps of {numeral(scale.step)}"


def _fill(template: str, values: Mapping[str, str]) -> str:
    # One pass, so that braces inside an item's text stay text.
    def value(match: re.Match[str]) -> str:
        return values.get(match[1], match[0])

    return PLACEHOLDER.sub(value, template)
