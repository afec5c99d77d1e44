"""The levels on offer, and where a value sits among them."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from judgeviz import limits
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
_STEP = rf"{_NUMBER}|\d+,\d+"
_STEPPED = re.compile(rf"({_NUMBER})\s*(?:[-\u2013]|to)\s*({_NUMBER})(?:\s*:\s*({_STEP}))?")
_CONTINUOUS = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})")
_MOST_BETWEEN_HALVES = 0.1
_TOLERANCE = 1e-9

_Value = TypeVar("_Value", float, Floats)


@dataclass(frozen=True)
class Scale:
    """Numeric levels, labels or a continuous range (step 0). A label's value is its index."""

    low: float
    high: float
    step: float = 1.0
    labels: tuple[str, ...] = ()
    ordered: bool = True

    @classmethod
    def parse(cls, text: str, nominal: bool = False) -> "Scale":
        """Read `1-5`, `-2-2`, `1-5:0.5`, `0..1` or `low,mid,high`."""
        spelled = text.strip()
        if match := _CONTINUOUS.fullmatch(spelled):
            return cls(float(match[1]), float(match[2]), 0.0, ordered=not nominal)
        if match := _STEPPED.fullmatch(spelled):
            step = float((match[3] or "1").replace(",", "."))
            return cls(float(match[1]), float(match[2]), step, ordered=not nominal)
        if "," in spelled:
            return cls.of_labels([label.strip() for label in spelled.split(",")], not nominal)
        raise InputError(
            f'"{text}" is not a scale. Write 1-5, 1-5:0.5 (a step), 0..1 (continuous) '
            "or low,mid,high."
        )

    @classmethod
    def of_categories(cls, labels: Iterable[str]) -> "Scale":
        """Labels with no order, each in one spelling: words first, and then numerals."""
        spelled = {label.casefold(): label for label in sorted(labels)}
        in_order = sorted(spelled, key=lambda label: (label.isdecimal() and len(label), label))
        return cls.of_labels([spelled[label] for label in in_order], ordered=False)

    @classmethod
    def of_labels(cls, labels: list[str], ordered: bool = True) -> "Scale":
        """Labels from lowest to highest. Evenly rising numerals make a numeric scale."""
        if "" in labels or len({label.casefold() for label in labels}) < len(labels):
            raise InputError(f'The scale "{",".join(labels)}" has an empty or repeated label.')
        if len(labels) > 1 and all(re.fullmatch(_NUMBER, label) for label in labels):
            steps = np.diff([float(label) for label in labels]).round(9)
            if steps[0] > 0 and (steps == steps[0]).all():
                return cls(float(labels[0]), float(labels[-1]), float(steps[0]), ordered=ordered)
        return cls(0.0, len(labels) - 1.0, 1.0, tuple(labels), ordered)

    def __post_init__(self) -> None:
        if len(self.labels) == 1 and not self.ordered:
            return  # What a collapsed judge leaves to infer from.
        if not (self.low < self.high and math.isfinite(self.width)) or self.step < 0:
            raise InputError(f"The scale {self} must run from a lower value to a higher one.")
        if self.continuous:
            if not self.ordered:
                raise InputError(f"The continuous scale {self} cannot be nominal. List its labels.")
            return
        steps = self.width / self.step
        if steps + 1 > limits.LEVELS + _TOLERANCE:
            raise InputError(
                f"A scale of {steps + 1:,.0f} levels is over the limit of {limits.LEVELS:,}. "
                "If the scores are numbers, write it as a continuous range, such as 0..1."
            )
        if abs(steps - round(steps)) > 1e-6:
            raise InputError(
                f"The scale {self} does not end on a whole step. Give a step, as in 1-5:0.5, "
                "or a continuous range, as in 0..1."
            )

    def __str__(self) -> str:
        if self.labels:
            return ",".join(self.labels)
        low, high = numeral(self.low), numeral(self.high)
        if self.continuous:
            return f"{low}..{high}"
        return f"{low}-{high}" if self.step == 1 else f"{low}-{high}:{numeral(self.step)}"

    @property
    def continuous(self) -> bool:
        return self.step == 0

    @property
    def width(self) -> float:
        return self.high - self.low

    def mirrored(self, value: _Value) -> _Value:
        """The value at the same distance from the other end: 2 becomes 4 on 1-5."""
        return self.low + self.high - value

    def worst(self, lower_is_better: bool) -> float:
        return self.high if lower_is_better else self.low

    @property
    def size(self) -> int:
        """How many levels there are; a continuous scale is counted in ten bins."""
        return 10 if self.continuous else round(self.width / self.step) + 1

    @cached_property
    def levels(self) -> Floats:
        """The value of each level, or the centre of each bin."""
        return self.value_at((np.arange(self.size) + 0.5) / self.size).round(10) + 0.0

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self.labels:
            return self.labels
        if self.continuous:
            half = self.width / self.size / 2
            return tuple(f"{numeral(mid - half)}..{numeral(mid + half)}" for mid in self.levels)
        return tuple(numeral(level) for level in self.levels)

    def joined(self, other: "Scale") -> "Scale | None":
        """The scale that has the levels of both, if there is one."""
        if self.ordered != other.ordered or bool(self.labels) != bool(other.labels):
            return None
        if self.labels:
            fewer, more = sorted((self, other), key=lambda scale: scale.size)
            return more if set(fewer.labels) <= set(more.labels) else None
        low, high = min(self.low, other.low), max(self.high, other.high)
        with suppress(InputError):
            return Scale(low, high, min(self.step, other.step), ordered=self.ordered)
        return None

    def name_of(self, value: float) -> str:
        return self.labels[self.bin(np.array([value]))[0]] if self.labels else numeral(value)

    def position(self, values: Floats) -> Floats:
        """Where values sit from 0 to 1, each level at the centre of an equal share."""
        return (values - self.low + self.step / 2) / (self.width + self.step)

    def value_at(self, positions: Floats) -> Floats:
        return positions * (self.width + self.step) + self.low - self.step / 2

    def share(self, values: Floats) -> Floats:
        """How far along the scale values are, from 0 at its lowest level to 1 at its highest."""
        return (values - self.low) / self.width

    def bin(self, values: Floats, size: int | None = None) -> Ints:
        """The index of each value's level, or of its bin among `size` equal ones."""
        size = size or self.size
        return np.clip(self.position(values) * size + _TOLERANCE, 0, size - 1).astype(np.int64)

    def contains(self, values: Floats) -> Bools:
        return (values >= self.low - _TOLERANCE) & (values <= self.high + _TOLERANCE)

    def as_given(self, values: Floats) -> Floats:
        """The answers that the values amount to. Half points are answers in their own right,
        and any other value between levels counts as its nearest level. So do all, if they are
        averages."""
        if self.continuous or self.looks_averaged(values):
            return self.levels[self.bin(values)]
        strays = self.between_halves(values)
        return np.where(strays, self.levels[self.bin(values)], values) if strays.any() else values

    def looks_averaged(self, values: Floats) -> bool:
        """Whether many values lie where nobody would put one. People do give half points."""
        return bool(self.between_halves(values).sum() > _MOST_BETWEEN_HALVES * len(values))

    def between_halves(self, values: Floats) -> Bools:
        if self.continuous:
            return np.zeros(len(values), dtype=bool)
        halves = (values - self.low) / self.step * 2
        return np.abs(halves - halves.round()) > 1e-6

    def accepts(self, values: Floats) -> Bools:
        """Which can be scores on it. Labels with no order have nothing between them."""
        fits = self.contains(values)
        if not self.ordered:
            fits[fits] = ~self.between_levels(values[fits])
        return fits

    def between_levels(self, values: Floats) -> Bools:
        if self.continuous:
            return np.zeros(len(values), dtype=bool)
        return np.abs(values - self.levels[self.bin(values)]) > 1e-6


def numeral(value: float) -> str:
    """A number as people write it: 4, 4.5, never 4.0 or 1e-05."""
    return np.format_float_positional(round(float(value), 10) + 0.0, trim="-")
