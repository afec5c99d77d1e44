"""What a recipe does, as a phrase and as a table of steps."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from judgeviz.metrics.metric import MapKind
from judgeviz.mitigate.recipe import Member, Recipe, Source, Target
from judgeviz.mitigate.scoring import DEFAULT_DRAWS
from judgeviz.numerals import counted, listed
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

_TARGETS: dict[Target, str] = {
    "uniform": "to use every level equally",
    "gold": "to use each level as often as {gold}",
    "beta": "to follow a smoothed histogram of {golds} scores",
}
_MAPS: dict[MapKind, str] = {
    "quantile": "spread out like {golds}",
    "isotonic": "replaced by what {gold} give such items on average",
    "median": "replaced by what {gold} usually give such items",
    "balanced": "cut into {golds} levels",
    "strict": "cut so that few bad answers pass",
    "lenient": "cut so that few good answers fail",
    "clip": "levelled off at either end",
}
_BLENDS = {"mean": "the average", "vote": "the majority"}
_MOST_NUMBERS = 12


@dataclass(frozen=True)
class RecipeWords:
    """For one criterion. `name` names a condition, and `gold` whoever gave the gold."""

    name: Callable[[Source], str]
    gold: str = "people"

    @classmethod
    def of(cls, study: Study, criterion: str | None) -> "RecipeWords":
        labels, conditions = study.labels, {Source.of(c): c for c in study.design.conditions}

        def name(source: Source) -> str:
            label = labels.within_criterion if source.criterion == criterion else labels.full
            return label(conditions[source])

        return cls(name, study.raters_name)

    def recipe(self, recipe: Recipe) -> str:
        """A phrase that can follow "Use"."""
        first, *others = names = [self.name(member.source) for member in recipe.members]
        if recipe.blend == "cascade":
            phrase = f"{first} and {others[0]}, then {self.last_asked(recipe)} where they disagree"
        elif others:
            panel = listed(names) if len(names) <= 3 else f"{first} and {len(others)} others"
            phrase = f"{_BLENDS.get(recipe.blend, 'a weighted mix')} of {panel}"
        else:
            phrase = self._member(recipe.members[0])
        if recipe.map:
            phrase += f", with scores {self.with_raters(_MAPS[recipe.map.kind])}"
        return phrase

    def steps(self, recipe: Recipe) -> pd.DataFrame:
        """A row for each thing that the recipe does, with the numbers that it has learnt."""
        rows = [
            ("Ask", self._member(member), _learnt(recipe, place))
            for place, member in enumerate(recipe.members)
        ]
        if ridge := recipe.ridge:
            rows.append(("Combine", "Add up the weighted parts", f"plus {ridge.intercept:.3g}"))
        elif recipe.blend == "cascade":
            last = self.last_asked(recipe)
            rule = f"Take the first two if they agree, and ask {last} only if not"
            rows.append(("Combine", rule, ""))
        elif len(recipe.members) > 1:
            rows.append(("Combine", f"Take {_BLENDS[recipe.blend]}, on {recipe.scale}", ""))
        if curve := recipe.map:
            knots = zip(curve.scores, curve.values, strict=True)
            numbers = _numbers([f"{score:.3g} \u2192 {value:.3g}" for score, value in knots])
            rule = f"Scores are {self.with_raters(_MAPS[curve.kind])}, on {recipe.scale}"
            rows.append(("Convert", rule, numbers))
        table = pd.DataFrame(rows, columns=["Step", "What it does", "Numbers"])
        return table if table["Numbers"].any() else table.drop(columns="Numbers")

    def last_asked(self, cascade: Recipe) -> str:
        return "people" if cascade.sends_to_people else self.name(cascade.members[2].source)

    def with_raters(self, text: str) -> str:
        """Fill in {gold}, as "people", and {golds}, as "people's"."""
        ending = "'" if self.gold.endswith("s") else "'s"
        return text.format(gold=self.gold, golds=self.gold + ending)

    def _member(self, member: Member) -> str:
        """A judge and how it is read."""
        parts = [self.name(member.source), _readout(member)]
        if contrast := member.contrast:
            strength = numeral(contrast.strength)
            parts.append(f"contrasted with {self.name(contrast.assistant)} at strength {strength}")
        if member.surface:
            parts.append("corrected for length and Markdown")
        if member.calibration:
            parts.append(f"calibrated {self.with_raters(_TARGETS[member.calibration.target])}")
        return ", ".join(filter(None, parts))


def _readout(member: Member) -> str:
    if member.basis == "runs":
        if member.runs == 1:
            return "asked once each way round" if member.source.in_both_orders else "asked once"
        if member.readout == "given" and not (member.runs or member.calibration):
            return ""
        way = "majority" if member.readout == "vote" or member.source.nominal else "average"
        return f"by the {way} of {f'{member.runs} runs' if member.runs else 'its answers'}"
    draws = counted(member.runs or DEFAULT_DRAWS, "draw")
    words = {
        "greedy": "by its likeliest score",
        "draw": "by one draw",
        "vote": f"by the majority of {draws}",
        "mean": f"by the average of {draws}",
        "expected": "by its probability-weighted score",
        "levels": "by a formula fitted to its probabilities",
    }[member.readout]
    if member.temperature != 1 and member.readout != "levels":
        words += f" at temperature {numeral(member.temperature)}"
    return f"{words} with top-p {numeral(member.top_p)}" if member.top_p < 1 else words


def _learnt(recipe: Recipe, place: int) -> str:
    """The numbers that were fitted for one member."""
    member = recipe.members[place]
    if member.calibration:
        by_level = zip(member.source.levels.names, member.calibration.weights, strict=False)
        return _numbers([f"{level} \u00d7 {weight:.3g}" for level, weight in by_level])
    if bias := member.surface:
        return f"{bias.length:z.3g} for twice the words, {bias.markdown:z.3g} for Markdown"
    if recipe.ridge:
        weights = recipe.ridge.weights[place]
        return f"weight {weights[0]:.3g}" if len(weights) == 1 else f"{len(weights)} weights"
    return ""


def _numbers(parts: list[str]) -> str:
    if len(parts) > _MOST_NUMBERS:
        parts = [*parts[:3], f"{len(parts) - 6} more", *parts[-3:]]
    return ", ".join(parts)
