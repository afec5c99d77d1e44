"""A recipe, and the file that it is saved in.

A recipe says which judges' answers to read, how to turn each into a score, and how to combine them.
Before it is fitted it is called a plan, and its weights and maps are empty.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from judgeviz.errors import InputError
from judgeviz.metrics.metric import MapKind
from judgeviz.study.condition import Condition, Setting
from judgeviz.study.experiments import BOTH, PAIR_ORDER
from judgeviz.study.scale import Scale
from judgeviz.validation import validated

MOST_DRAWS = 100
# A ridge on probabilities reads at most this many levels, at each of these temperatures.
RIDGE_LEVELS, RIDGE_TEMPERATURES = 10, (1.0, 4.0)

Basis = Literal["runs", "probabilities"]
Readout = Literal["given", "greedy", "draw", "vote", "mean", "expected", "levels"]
Target = Literal["uniform", "gold", "beta"]
Blend = Literal["mean", "vote", "ridge", "rank_ridge", "cascade"]

# The readouts that labels with no order cannot take.
AVERAGING = ("mean", "expected")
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

    @property
    def in_both_orders(self) -> bool:
        return self.settings.get(PAIR_ORDER) == BOTH

    @property
    def can_learn(self) -> bool:
        """On pairs in both orders, gold teaches only how often the better response is a."""
        return not self.in_both_orders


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
    """One judge's part in a recipe.

    `runs` is how many runs or draws a vote or a mean takes, and None takes them all. One run of a
    pair may have two orders. `runs_seen` and `levels_seen` record the scores that the recipe was
    made from, so that `apply` can tell when new ones are unlike them.
    """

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

    @property
    def feature_count(self) -> int:
        """How many weights a ridge has for this member."""
        if self.readout != "levels":
            return 1
        return (min(self.source.levels.size, RIDGE_LEVELS) + 1) * (len(RIDGE_TEMPERATURES) + 1)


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
    """Saved steps that turn one or more judges' answers into a score on `scale`.

    A cascade asks its first two members. Where they disagree it asks the third or, if there is
    none, people. `gold_scale` is the scale of the gold that the recipe was fitted to.
    """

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
        return cls(source.criterion, source.scale, (member,), plain_blend(source.levels))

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
    def sends_to_people(self) -> bool:
        return self.blend == "cascade" and len(self.members) == 2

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
    def learns_a_side(self) -> bool:
        return self.needs_gold and not all(member.source.can_learn for member in self.members)

    @property
    def needs_gold(self) -> bool:
        targets = {member.calibration.target for member in self.members if member.calibration}
        corrects = any(member.surface for member in self.members)
        return bool(self.regresses or self.map or corrects or targets - {"uniform"})


@lru_cache(maxsize=256)
def parsed_scale(text: str, nominal: bool) -> Scale:
    return Scale.parse(text, nominal)


FORMAT = 3
MOST_BYTES = 10_000_000


class _RecipeFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1, 2, 3]
    recipes: list[Recipe] = Field(min_length=1)


def recipe_as_dict(recipe: Recipe) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(json.dumps(asdict(recipe)))
    return values


def recipes_as_json(recipes: Sequence[Recipe]) -> str:
    values = {"format": FORMAT, "recipes": [recipe_as_dict(recipe) for recipe in recipes]}
    return json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def read_recipes(path: Path) -> list[Recipe]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is over the limit of {MOST_BYTES:,} bytes for a recipe.")
        return recipes_in(path.read_bytes(), path.name)
    except OSError as why:
        raise InputError(f"{path} cannot be read: {why.strerror}.") from why


def recipes_in(content: bytes, name: str) -> list[Recipe]:
    try:
        values = json.loads(content)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as why:
        raise InputError(f"{name} is not a recipe, which is JSON: {why}.") from why
    if not isinstance(values, dict) or "recipes" not in values:
        raise InputError(f"{name} is not a recipe. Save one with judgeviz tune --out.")
    stored = validated(_RecipeFile, values, FORMAT, name)
    recipes = stored.recipes
    if stored.format < 3:
        recipes = [replace(r, members=tuple(map(_with_runs_by_order, r.members))) for r in recipes]
    for recipe in recipes:
        if fault := _fault(recipe):
            raise InputError(f"{name}: {fault}.")
    if len({recipe.criterion for recipe in recipes}) < len(recipes):
        raise InputError(f"{name} holds two recipes for one criterion.")
    return recipes


def _with_runs_by_order(member: Member) -> Member:
    """Before format 3, each order of a pair counted as a run, and the first was a before b."""
    if not (member.source.in_both_orders and member.basis == "runs"):
        return member
    if member.runs == 1:
        settings = member.source.settings | {PAIR_ORDER: "ab"}
        return replace(member, source=replace(member.source, settings=settings))
    runs, runs_seen = (count and (count + 1) // 2 for count in (member.runs, member.runs_seen))
    return replace(member, runs=runs, runs_seen=runs_seen)


def plain_blend(scale: Scale) -> Blend:
    """How several judges' scores become one, where nothing is fitted."""
    return "mean" if scale.ordered else "vote"


def _fault(recipe: Recipe) -> str | None:
    """What an edit by hand has left inconsistent."""
    if not recipe.members:
        return "a recipe needs at least one member"
    for member in recipe.members:
        if fault := _member_fault(member, recipe):
            return f'the member "{member.source.judge}" {fault}'
    if not recipe.levels.ordered and (recipe.map or recipe.blend not in ("vote", "cascade")):
        return "nominal labels are blended by vote, and take no map"
    if recipe.blend == "cascade" and len(recipe.members) not in (2, 3):
        return "a cascade has two members or three"
    weights = [len(of_member) for of_member in recipe.ridge.weights] if recipe.ridge else []
    if weights != [member.feature_count for member in recipe.members if recipe.regresses]:
        return "the ridge's weights do not match its members"
    if curve := recipe.map:
        if not curve.scores or len(curve.scores) != len(curve.values):
            return "the map needs as many values as scores, and at least one"
        if (np.diff(curve.scores) <= 0).any():
            return "the map's scores must rise"
    return None


def _member_fault(member: Member, recipe: Recipe) -> str | None:
    scale = member.source.levels
    if member.readout not in READOUTS[member.basis]:
        return f'cannot take the readout "{member.readout}" from {member.basis}'
    if member.readout == "levels" and not recipe.regresses:
        return 'has the readout "levels", which only a ridge reads'
    nominal = not (scale.ordered and recipe.levels.ordered)
    if nominal and (scale != recipe.levels or member.readout in AVERAGING):
        return "mixes nominal labels with numbers"
    if member.calibration and len(member.calibration.weights) != scale.size:
        return f"needs a calibration weight for each of its {scale.size} levels"
    if member.surface and (not scale.ordered or member.readout == "levels"):
        return "has no score to correct for length and format"
    if member.contrast and (
        member.basis != "probabilities" or member.contrast.assistant.levels != scale
    ):
        return "needs probabilities, and an assistant on its own scale, for a contrast"
    return None
