"""What the tuner found for one criterion, in figures and in a sentence."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from judgeviz.analysis.metrics import METRICS
from judgeviz.mitigate.describe import Namer, in_words
from judgeviz.mitigate.goals import CORRELATIONS
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.recipe_file import recipe_as_dict
from judgeviz.mitigate.scoring import calls_of
from judgeviz.mitigate.trial import Trial
from judgeviz.stats.resampling import Estimate

REPORTED = (
    *("kurtosis", "top_share", "effective_levels", "utilization", "tvd", "bias", "mae", "rmse"),
    *("pearson", "spearman", "kendall", "qwk", "balanced_accuracy", "self_alpha", "unanimous"),
    *("gold_alpha", "human_alpha"),
)


@dataclass(frozen=True, eq=False)
class Tuning:
    """Figures are from the outer folds. `recipe` is the same search, run once more on all gold."""

    metric: str
    trial: Trial
    name: Namer
    warnings: list[str] = field(default_factory=list)
    learning: Callable[[], pd.DataFrame] = pd.DataFrame

    @property
    def criterion(self) -> str | None:
        return self.recipe.criterion

    @property
    def recipe(self) -> Recipe:
        return self.trial.after.final

    @property
    def baseline(self) -> dict[str, Estimate]:
        return {name: self.trial.change(name).before for name in REPORTED}

    @property
    def tuned(self) -> dict[str, Estimate]:
        return {name: self.trial.change(name).after for name in REPORTED}

    @property
    def gain(self) -> Estimate:
        return self.trial.gain(self.metric)

    @cached_property
    def reliable(self) -> bool:
        """Whether the recipe clearly beats both the baseline and the best constant answer."""
        if self.trial.after.answers.too_few_groups:
            return False
        return self.gain.low > 0 and self.trial.gain_over_floor(self.metric).low > 0

    @property
    def calls(self) -> int:
        """Model calls an item."""
        return sum(calls_of(member, self.trial.after.answers) for member in self.recipe.members)

    @cached_property
    def gain_by_labels(self) -> pd.DataFrame:
        """The gain when the search is given fewer gold labels. It repeats the search for each."""
        return self.learning()

    @property
    def message(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> tuple[str, str]:
        """What to use, and what that gains."""
        recipe, metric = in_words(self.recipe, self.name), METRICS[self.metric]
        if self.trial.after.gold is None:
            return f"By shape alone, use {recipe}.", (
                "That is weak evidence: a judge can spread its scores evenly and still be wrong. "
                "Gold for 50 items would let the tuner measure."
            )
        change = self.trial.change(self.metric)
        moved = f"{metric.title} from {metric.text(change.before)} to {metric.text(change.after)}"
        gain = f"a gain of {metric.with_interval(self.gain)}"
        if self.reliable:
            return f"Use {recipe}.", f"On unseen items that takes {moved}, {gain}."
        if self.gain.low > 0 and not self.trial.after.answers.too_few_groups:
            floor = metric.number(self.trial.floor(self.metric))
            return "No reliable gain over one constant answer.", (
                f"On unseen items the search takes {moved}, and the constant gets {floor}."
            )
        baseline = self.name(self.trial.before.final.members[0].source)
        found = f"On unseen items the search takes {moved}, {gain}."
        return f"No reliable gain over {baseline}.", (
            found if self.gain.defined else f"{metric.title} is undefined on these items."
        )

    @property
    def basis(self) -> str:
        """The baseline's name, and where the folds' figures are not those of the final recipe."""
        before, after = self.trial.before, self.trial.after
        source, folds = before.final.members[0].source, len(after.parts)
        said = f"The baseline is {self.name(source)}, as given."
        if others := sum(own.members[0].source != source for own, _ in before.parts):
            said += f" In {others} of the {folds} folds another did best, and took its place."
        if others := sum(bool(own.map) != bool(self.recipe.map) for own, _ in after.parts):
            said += (
                f" In {others} of the {folds} folds the search chose a recipe "
                f"{'without' if self.recipe.map else 'with'} a map to gold, so the figures of "
                "shape and error mix the two kinds."
            )
            said += " To cut the error, aim for MAE." * (self.metric in CORRELATIONS)
        return said

    def to_dict(self) -> dict[str, Any]:
        after = self.trial.after
        return {
            "criterion": self.criterion,
            "metric": self.metric,
            "baseline": {name: own.to_dict() for name, own in self.baseline.items()},
            "tuned": {name: own.to_dict() for name, own in self.tuned.items()},
            "gain": self.gain.to_dict(),
            "recipe": recipe_as_dict(self.recipe),
            "baseline_recipe": recipe_as_dict(self.trial.before.final),
            "reliable": self.reliable,
            "floor": Estimate(self.trial.floor(self.metric)).to_dict()["value"],
            "scale": str(after.scale),
            "items": after.answers.size,
            "calls": self.calls,
            "message": self.message,
            "basis": self.basis,
            "warnings": self.warnings,
        }
