"""What the tuner found, in figures and in words."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.out_of_fold import BeforeAfter
from judgeviz.mitigate.price import Bill
from judgeviz.mitigate.recipe import Recipe, recipe_as_dict
from judgeviz.mitigate.scoring import calls_of
from judgeviz.mitigate.sentences import Namer, in_words
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.tables import as_html, as_text


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """Figures are from the outer folds. `recipe` is the same search, run once more on all gold."""

    metric: str
    outcome: BeforeAfter
    name: Namer
    warnings: list[str] = field(default_factory=list)
    learning: Callable[[], pd.DataFrame] = pd.DataFrame
    aiming_at: Callable[[str], BeforeAfter] | None = None
    bill: Bill | None = None

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    def table(self) -> pd.DataFrame:
        """The metrics that say most, for the baseline and the recipe, as text."""
        return self.outcome.table(self.shown, "Baseline", "Tuned")

    @property
    def shown(self) -> list[str]:
        return list(dict.fromkeys([self.metric, *self.outcome.shown]))

    @property
    def criterion(self) -> str | None:
        return self.recipe.criterion

    @property
    def recipe(self) -> Recipe:
        return self.outcome.after.saved

    @property
    def baseline(self) -> dict[str, Estimate]:
        return {name: self.outcome.change(name).before for name in _reported()}

    @property
    def tuned(self) -> dict[str, Estimate]:
        return {name: self.outcome.change(name).after for name in _reported()}

    @property
    def gain(self) -> Estimate:
        return self.outcome.gain(self.metric)

    @cached_property
    def reliable(self) -> bool:
        """Whether the recipe clearly beats both the baseline and the best constant answer."""
        if self.outcome.after.answers.too_few_groups:
            return False
        against_floor = "balanced_accuracy" if self._traded else self.metric
        return self.gain.low > 0 and self.outcome.gain_over_floor(against_floor).low > 0

    @property
    def _traded(self) -> str | None:
        goal = METRICS[self.metric].goal
        return goal.traded if goal else None

    @property
    def calls(self) -> int:
        """Model calls an item."""
        return sum(calls_of(member, self.outcome.after.answers) for member in self.recipe.members)

    @cached_property
    def gain_by_labels(self) -> pd.DataFrame:
        """The gain when the search is given fewer gold labels. It repeats the search for each."""
        return self.learning()

    @cached_property
    def other_goal(self) -> "Tuning | None":
        """Order and error need different fixes. This is the search for the one that was not aimed
        at, if it gains what this recipe does not."""
        after = self.outcome.after
        if not self.aiming_at or kind_of(after.scale) != "graded" or after.answers.too_few_groups:
            return None
        goal = "spearman" if METRICS[self.metric].in_units else "mae"
        other = Tuning(goal, self.aiming_at(goal), self.name)
        lead = replace(other.outcome, before=after).gain(goal)
        return other if other.gain.low > 0 and lead.low > 0 else None

    @property
    def message(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> tuple[str, str]:
        """What to use, what that gains, and what another goal would."""
        if self.bill and self.bill.bar:
            return self._bar_in_words(self.bill, self.bill.bar)
        (headline, detail), other = self._outcome_in_words(), self.other_goal
        if self.cost is not None:
            detail += f" It costs {self.cost:.3g} an item."
        if other is None:
            return headline, detail
        metric, change = METRICS[other.metric], other.outcome.change(other.metric)
        detail += (
            f" Aiming at {metric.title} instead takes that from {metric.text(change.before)} to "
            f"{metric.text(change.after)}"
        )
        floor = metric.number(other.outcome.floor(other.metric))
        detail += "." if other.reliable else f", where one constant answer gets {floor}."
        if not self.reliable:
            headline = (
                f"No reliable gain in {METRICS[self.metric].title}, but {metric.title} can improve."
            )
        return headline, detail

    @property
    def cost(self) -> float | None:
        """The mean price an item, if every judge in the recipe has one."""
        return self.bill.cost if self.bill and np.isfinite(self.bill.cost) else None

    @property
    def meets(self) -> bool | None:
        """Whether it meets the bar of `cheapest` on unseen items."""
        bar = self.bill.bar if self.bill else None
        return bar.met_by(getattr(self.outcome.change(self.metric).after, bar.end)) if bar else None

    def _bar_in_words(self, bill: Bill, bar: Requirement) -> tuple[str, str]:
        metric, change = METRICS[self.metric], self.outcome.change(self.metric)
        recipe, wanted = (
            in_words(self.recipe, self.name),
            f"{metric.in_a_sentence} of {metric.number(bar.bound)}",
        )
        reached = (
            f"{change.after.value:.1%} ({metric.interval(change.after)})"
            if metric.percent
            else metric.with_interval(change.after)
        )
        people = any(
            r.blend == "cascade" and not r.members[2:] for r, _ in self.outcome.after.parts
        )
        said = (
            f"On unseen items the search gets {reached}{' on those that it keeps' * people}, at "
            f"{bill.cost:.3g} an item"
        )
        said += f", and sends {bill.sent_on:.0%} on." if bill.sent_on else "."
        said += (
            f" The best single judge gets {metric.text(change.before)} at {bill.baseline_cost:.3g}."
        )
        if not self.meets:
            said += f" Its choice is {recipe}."
            if kind_of(self.outcome.after.scale) == "graded":
                said += " It tries no map to gold, which the tuner can add at no price."
            return f"Nothing is shown to reach {wanted}.", said
        sure = bar.met_by(change.after.low) and bar.met_by(change.after.high)
        said += (
            " The whole interval meets the bar." if sure else " Part of the interval falls short."
        )
        return f"The cheapest that reaches {wanted} is {recipe}.", said

    def _outcome_in_words(self) -> tuple[str, str]:
        recipe, metric = in_words(self.recipe, self.name), METRICS[self.metric]
        if self.outcome.after.gold is None and kind_of(self.outcome.after.scale) not in SHAPED:
            return (
                "Without gold, no verdicts can be called better.",
                "Gold for 50 items would let the tuner measure.",
            )
        if self.outcome.after.gold is None:
            return f"By shape alone, use {recipe}.", (
                "That is weak evidence: a judge can spread its scores evenly and still be wrong. "
                "Gold for 50 items would let the tuner measure."
            )
        change = self.outcome.change(self.metric)
        moved = f"{metric.title} from {metric.text(change.before)} to {metric.text(change.after)}"
        gain = f"a gain of {metric.with_interval(self.gain)}"
        if self._traded:
            other, cost = METRICS[self._traded], self.outcome.change(self._traded)
            gain += (
                f". {other.title} goes from {other.text(cost.before)} to {other.text(cost.after)}"
            )
        if self.reliable:
            return f"Use {recipe}.", f"On unseen items that takes {moved}, {gain}."
        if self.gain.low > 0 and not (self.outcome.after.answers.too_few_groups or self._traded):
            floor = metric.number(self.outcome.floor(self.metric))
            return "No reliable gain over one constant answer.", (
                f"On unseen items the search takes {moved}, and the constant gets {floor}."
            )
        baseline = self.name(self.outcome.before.final.members[0].source)
        found = f"On unseen items the search takes {moved}, {gain}."
        return f"No reliable gain over {baseline}.", (
            found if self.gain.defined else f"{metric.title} is undefined on these items."
        )

    @property
    def basis(self) -> str:
        """The baseline's name, and where the folds' figures are not those of the final recipe."""
        before, after = self.outcome.before, self.outcome.after
        source, folds = before.final.members[0].source, len(after.parts)
        said = f"The baseline is {self.name(source)}, as given."
        if others := sum(recipe.members[0].source != source for recipe, _ in before.parts):
            said += f" In {others} of the {folds} folds another did best, and took its place."
        return said

    def to_dict(self) -> dict[str, Any]:
        after = self.outcome.after
        return {
            "criterion": self.criterion,
            "metric": self.metric,
            "baseline": {name: estimate.to_dict() for name, estimate in self.baseline.items()},
            "tuned": {name: estimate.to_dict() for name, estimate in self.tuned.items()},
            "gain": self.gain.to_dict(),
            "recipe": recipe_as_dict(self.recipe),
            "baseline_recipe": recipe_as_dict(self.outcome.before.final),
            "reliable": self.reliable,
            "floor": Estimate(self.outcome.floor(self.metric)).to_dict()["value"],
            "scale": str(after.scale),
            "items": after.answers.size,
            "calls": self.calls,
            "cost": self.cost,
            "sent_on": self.bill.sent_on if self.bill else None,
            "meets": self.meets,
            "message": self.message,
            "other_goal": self.other_goal
            and {"metric": self.other_goal.metric, "gain": self.other_goal.gain.to_dict()},
            "basis": self.basis,
            "warnings": self.warnings,
        }


def _reported() -> list[str]:
    """A recipe has scores, and no probabilities or unscored decisions of its own."""
    return [
        name
        for name, m in METRICS.items()
        if m.over not in ("judged", "with_probabilities", "both_orders")
    ]
