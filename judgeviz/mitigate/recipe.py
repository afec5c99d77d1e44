"""A recipe: which answers to read, how to turn each into a score, and how to combine them.

Before it is fitted, a recipe is a plan: its weights and knots are empty.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field

from judgeviz.metrics.metric import MapKind
from judgeviz.study.condition import Condition, Setting
from judgeviz.study.scale import Scale

MOST_DRAWS = 100

Basis = Literal["runs", "probabilities"]
Readout = Literal["given", "greedy", "draw", "vote", "mean", "expected", "levels"]
Target = Literal["uniform", "gold", "beta"]
Blend = Literal["mean", "vote", "ridge", "rank_ridge", "cascade"]

READOUTS: dict[Basis, tuple[Readout, ...]] = {
    "runs": ("given", "vote", "mean"),
    "probabilities": ("greedy", "draw", "vote", "mean", "expected", "levels"),
}


@dataclass(frozen=True)
class Source:
    """The condition whose answers are read. `labels` is given where `scale` cannot spell them."""

    judge: str
    scale: str
    nominal: bool = False
    criterion: str | None = None
    variant: str | None = None
    temperature: float | None = None
    settings: dict[str, Setting] = field(default_factory=dict, hash=False)
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, condition: Condition) -> "Source":
        labels = condition.scale.labels
        return cls(
            condition.judge,
            str(condition.scale),
            not condition.scale.ordered,
            condition.criterion,
            condition.variant,
            condition.temperature,
            dict(condition.settings),
            labels if len(labels) == 1 or any("," in label for label in labels) else (),
        )

    @property
    def levels(self) -> Scale:
        if self.labels:
            return Scale(0, len(self.labels) - 1, 1, self.labels, not self.nominal)
        return parsed_scale(self.scale, self.nominal)


@dataclass(frozen=True)
class Contrast:
    assistant: Source
    strength: Annotated[float, Field(ge=0, le=100)]


@dataclass(frozen=True)
class Calibration:
    """`weights` holds q(y) / p(y) for each level."""

    target: Target
    weights: tuple[Annotated[float, Field(ge=0, le=1e15)], ...] = ()


@dataclass(frozen=True)
class Surface:
    """What the judge adds at equal quality, in its own units: for each doubling of the response's
    words, and for Markdown. A response with the `usual` amount of both keeps its score."""

    length: float = 0.0
    markdown: float = 0.0
    usual: float = 0.0


@dataclass(frozen=True)
class Member:
    """One judge's part. `runs` is how many answers a vote or a mean takes; None takes them all.
    `runs_seen` is how many most items had when it was fitted, and its figures hold for that many.
    `levels_seen` counts the items that it was fitted on by their level, in at most ten bins."""

    source: Source
    basis: Basis = "runs"
    readout: Readout = "given"
    runs: Annotated[int, Field(ge=1, le=MOST_DRAWS)] | None = None
    temperature: Annotated[float, Field(ge=0)] = 1.0
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    contrast: Contrast | None = None
    calibration: Calibration | None = None
    runs_seen: int | None = None
    surface: Surface | None = None
    levels_seen: tuple[Annotated[int, Field(ge=0)], ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Ridge:
    """A weight for each feature of each member."""

    intercept: float
    weights: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Map:
    """A rising function from the blended score to the final one, through `scores` and `values`."""

    kind: MapKind
    scores: tuple[float, ...] = ()
    values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """Scores come out on `scale`. A cascade asks its first two members, and where they disagree its
    third or, with none, people. `gold_scale` is that of the gold that it was fitted to."""

    criterion: str | None
    scale: str
    members: tuple[Member, ...]
    blend: Blend = "mean"
    ridge: Ridge | None = None
    map: Map | None = None
    gold_scale: str | None = None

    @classmethod
    def alone(cls, member: Member) -> "Recipe":
        source = member.source
        return cls(source.criterion, source.scale, (member,), "vote" if source.nominal else "mean")

    @property
    def sources(self) -> dict[Source, Basis]:
        """What is read, and whether its probabilities are needed."""
        read = {member.source: member.basis for member in self.members}
        return read | {m.contrast.assistant: "probabilities" for m in self.members if m.contrast}

    @property
    def levels(self) -> Scale:
        first = self.members[0].source
        return (
            first.levels if self.scale == first.scale else parsed_scale(self.scale, first.nominal)
        )

    @property
    def regresses(self) -> bool:
        return self.blend in ("ridge", "rank_ridge")

    @property
    def as_given(self) -> bool:
        first, *others = self.members
        changed = others or first.calibration or first.surface or self.map or self.regresses
        return first.readout == "given" and not changed

    @property
    def varies(self) -> bool:
        """Whether asking again can give another score."""
        return any(m.basis == "runs" or m.readout in ("draw", "vote", "mean") for m in self.members)

    @property
    def needs_gold(self) -> bool:
        targets = {member.calibration.target for member in self.members if member.calibration}
        corrects = any(member.surface for member in self.members)
        return bool(self.regresses or self.map or corrects or targets - {"uniform"})


@lru_cache(maxsize=256)
def parsed_scale(text: str, nominal: bool) -> Scale:
    return Scale.parse(text, nominal)
