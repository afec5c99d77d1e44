"""A recipe in words."""

from collections.abc import Callable

import pandas as pd

from judgeviz.metrics.metric import MapKind
from judgeviz.mitigate.recipe import Member, Recipe, Source, Target
from judgeviz.mitigate.scoring import DEFAULT_DRAWS
from judgeviz.study.scale import numeral

TARGET_NAMES: dict[Target, str] = {
    "uniform": "an even spread",
    "gold": "gold's histogram",
    "beta": "a Beta fitted to gold",
}
MAP_NAMES: dict[MapKind, str] = {
    "quantile": "matched to gold's quantiles",
    "isotonic": "mapped to mean gold along a rising curve",
    "median": "mapped to median gold in steps",
    "balanced": "cut into gold's levels",
    "strict": "cut so as to pass few bad answers",
    "lenient": "cut so as to fail few good answers",
    "clip": "with the scores at either end tied",
}
_MOST_KNOTS = 12

Namer = Callable[[Source], str]


def in_words(recipe: Recipe, name: Namer) -> str:
    """A phrase that follows "Use". `steps` has the particulars."""
    first, *others = recipe.members
    if recipe.blend == "cascade":
        last = name(others[1].source) if others[1:] else "people"
        phrase = (
            f"{name(first.source)} and {name(others[0].source)}, then {last} where they disagree"
        )
    elif others:
        rest = name(others[0].source) if len(others) == 1 else f"{len(others)} others"
        phrase = f"a {'weighted ' * recipe.regresses}panel of {name(first.source)} and {rest}"
    else:
        phrase = f"{name(first.source)}, {reading(first, name)}"
    if recipe.map is None:
        return phrase
    ending = (
        MAP_NAMES[recipe.map.kind]
        if recipe.map.kind in ("clip", "strict", "lenient")
        else "mapped to gold"
    )
    return f"{phrase.removesuffix(', as given')}, {ending}"


def reading(member: Member, name: Namer) -> str:
    if member.basis == "runs":
        runs = "its runs" if member.runs is None else f"{member.runs} runs"
        way = "the vote" if member.readout == "vote" or member.source.nominal else "the mean"
        words = "one run" if member.runs == 1 else f"by {way} of {runs}"
        if member.readout == "given" and member.runs is None and not member.calibration:
            words = "as given"
    else:
        draws = member.runs or DEFAULT_DRAWS
        words = {
            "greedy": "by its likeliest level",
            "draw": "by one draw",
            "vote": f"by the vote of {draws} draws",
            "mean": f"by the mean of {draws} draws",
            "expected": "by its expected score",
            "levels": "by a fit to its probabilities",
        }[member.readout]
        if member.temperature != 1 and member.readout != "levels":
            words += f" at temperature {numeral(member.temperature)}"
        if member.top_p < 1:
            words += f" with top-p {numeral(member.top_p)}"
    if contrast := member.contrast:
        words += f", less {numeral(contrast.strength)} of {name(contrast.assistant)}"
    if member.surface:
        words = f"{words}, less its taste for length and Markdown".removeprefix("as given, ")
    if member.calibration:
        words += f", calibrated to {TARGET_NAMES[member.calibration.target]}"
    return words


def steps(recipe: Recipe, name: Namer) -> pd.DataFrame:
    """A row for each thing that the recipe does, with the numbers that it has learnt."""
    rows = []
    for seat, member in enumerate(recipe.members):
        numbers = ""
        if member.calibration:
            weights = zip(member.source.levels.names, member.calibration.weights, strict=False)
            numbers = _listed([f"{level} \u00d7 {weight:.3g}" for level, weight in weights])
        elif taste := member.surface:
            numbers = f"{taste.length:z.3g} for twice the words, {taste.markdown:z.3g} for Markdown"
        elif recipe.ridge:
            learnt = recipe.ridge.weights[seat]
            numbers = f"weight {learnt[0]:.3g}" if len(learnt) == 1 else f"{len(learnt)} weights"
        rows.append(("Read", f"{name(member.source)}, {reading(member, name)}", numbers))
    if recipe.ridge:
        rows.append(("Blend", "Add the weighted parts", f"plus {recipe.ridge.intercept:.3g}"))
    elif recipe.blend == "cascade":
        last = "take the third" if recipe.members[2:] else "send the item to people"
        rows.append(("Blend", f"Take the first two where they agree, and otherwise {last}", ""))
    elif len(recipe.members) > 1:
        rows.append(("Blend", f"Take the {recipe.blend}, on {recipe.scale}", ""))
    if curve := recipe.map:
        knots = zip(curve.scores, curve.values, strict=True)
        numbers = _listed([f"{score:.3g} \u2192 {value:.3g}" for score, value in knots])
        rows.append(("Map", f"The score, {MAP_NAMES[curve.kind]}, on {recipe.scale}", numbers))
    return pd.DataFrame(rows, columns=["Step", "What it does", "Numbers"])


def _listed(parts: list[str]) -> str:
    if len(parts) > _MOST_KNOTS:
        parts = [*parts[:3], f"{len(parts) - 6} more", *parts[-3:]]
    return ", ".join(parts)
