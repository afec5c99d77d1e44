"""Recipes as versioned JSON: one file holds a recipe for each criterion."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from judgeviz.errors import InputError
from judgeviz.mitigate.maps import feature_count
from judgeviz.mitigate.recipe import READOUTS, Member, Recipe
from judgeviz.validation import validated

FORMAT = 2
MOST_BYTES = 10_000_000


class _RecipeFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1, 2]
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
    recipes = validated(_RecipeFile, values, FORMAT, name).recipes
    for recipe in recipes:
        if fault := _fault(recipe):
            raise InputError(f"{name}: {fault}.")
    if len({recipe.criterion for recipe in recipes}) < len(recipes):
        raise InputError(f"{name} holds two recipes for one criterion.")
    return recipes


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
    weights = [len(seat) for seat in recipe.ridge.weights] if recipe.ridge else []
    if weights != [feature_count(member) for member in recipe.members if recipe.regresses]:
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
    if nominal and (scale != recipe.levels or member.readout in ("mean", "expected")):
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
