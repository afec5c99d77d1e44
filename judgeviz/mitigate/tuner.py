"""`tune`: for each criterion, check what was asked for, search, and present the result."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate import sentences
from judgeviz.mitigate.before_after import recipe_metrics
from judgeviz.mitigate.candidates import NO_LIMIT
from judgeviz.mitigate.pool import gather_pool
from judgeviz.mitigate.price import Prices, PriceSearch
from judgeviz.mitigate.recipe import Source, recipe_as_dict
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.search import Recommendation, Search
from judgeviz.numerals import some_of
from judgeviz.stats.enough import FIRST_LABELS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study
from judgeviz.study.versions import in_use
from judgeviz.tables import as_html, as_text, tidy

LEAST_LABELS = 20
HOW_TO_LABEL = f"Label {FIRST_LABELS} items at random, on the Label page or with judgeviz sample."


def tune(
    study: Study,
    *,
    metric: str | None = None,
    baseline: str | None = None,
    budget: int | None = None,
    prices: Mapping[str, float] | None = None,
    cheapest: str | None = None,
    seed: int = 0,
    warn: Callable[[str], None] = warnings.warn,
) -> "list[Tuning]":
    """For each criterion, the recipe that does best on unseen items, and what it gains.

    Parameters
    ----------
    study
        Scores, with gold for a random sample of 20 items or more.
    metric
        What to aim at, such as "mae" or "false_pass". By default, what ranks the conditions.
    baseline
        The id of the condition to beat, which stands for the same one on the other criteria too.
        By default, the best as given.
    budget
        The most model calls for one item.
    prices
        Each judge's price for one call, and that of "people". By default, the study's prices.
    cheapest
        A target such as "accuracy>=0.94". The recipe is then the cheapest that meets it.
    seed
        Moves the folds and the intervals.
    warn
        Is told of each criterion that cannot be tuned. If none can, `InputError` is raised.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> gold = [1, 2, 3, 4] * 10
    >>> generous = pd.DataFrame({"score": [level + 1 for level in gold], "gold": gold})
    >>> study = judgeviz.read_study(generous, scale="1-5", gold_scale="1-5")
    >>> (tuning,) = judgeviz.tune(study, metric="mae")
    >>> tuning.gain.value, tuning.reliable
    (1.0, True)
    """
    scored = [condition for condition in study.design.plain if len(study.scores(condition))]
    if not scored:
        raise InputError("There are no scores to tune.")
    named = next((condition for condition in scored if condition.id == baseline), None)
    if baseline is not None and named is None:
        ids = some_of(condition.id for condition in scored)
        raise InputError(f'The baseline "{baseline}" is not the id of a scored condition: {ids}')
    criteria = list(dict.fromkeys(condition.criterion for condition in scored))
    tunings, refusals = [], {}
    for done, criterion in enumerate(criteria):
        conditions = [condition for condition in scored if condition.criterion == criterion]
        same = (c for c in conditions if named and c == replace(named, criterion=criterion))
        to_beat = next(same, None)
        if named and not to_beat:
            warn(f'The baseline has no scores for "{criterion}", so the best judge stands in.')
        try:
            with progress.part(done, len(criteria)):
                tunings.append(
                    tune_conditions(
                        study, conditions, metric, to_beat, budget, scored, seed, prices, cheapest
                    )
                )
        except InputError as why:
            refusals[criterion] = str(why)
    if not tunings:
        raise InputError(" ".join(dict.fromkeys(refusals.values())))
    for criterion, reason in refusals.items():
        warn(f'"{criterion}" was not tuned. {reason}')
    return tunings


def tune_conditions(
    study: Study,
    conditions: Sequence[Condition],
    metric: str | None = None,
    baseline: Condition | None = None,
    budget: int | None = None,
    among: Sequence[Condition] = (),
    seed: int = 0,
    prices: Mapping[str, float] | None = None,
    cheapest: str | None = None,
) -> "Tuning":
    """Tune one criterion. Conditions of other criteria `among` those given may join a panel."""
    priced, target = Prices(study, prices or {}), _target(cheapest) if cheapest else None
    if target and (baseline or budget or metric not in (None, target.metric)):
        raise InputError(
            "The target of cheapest names its metric, and takes no baseline or budget."
        )
    current = in_use(study, conditions)
    replaced = [c for c in conditions if c not in current and c != baseline]
    conditions = [c for c in conditions if c not in replaced]
    if not any(can_tune(study, c) for c in conditions) and any(
        can_tune(study, c) for c in replaced
    ):
        raise InputError(
            f"Only {study.labels.full(replaced[0])} has enough labels, and a later version has "
            f"replaced it. {HOW_TO_LABEL} Or name it as the baseline, to tune it anyway."
        )
    rated = _with_gold(study, conditions)
    goal = _goal(target.metric if target else metric, rated)
    search: Search | PriceSearch
    if target:
        search = price_search(rated, goal, priced, target, seed)
    else:
        if baseline and baseline not in rated:
            raise InputError(
                f"The baseline, {study.labels.full(baseline)}, has scored fewer than "
                f"{LEAST_LABELS} items that have gold. Choose another."
            )
        least = max(study.scores(condition).questions_an_item for condition in rated)
        if budget is not None and budget < least:
            reason = " These pairs are asked in both orders." if least > 1 else ""
            raise InputError(f"The budget of model calls must be at least {least}.{reason}")
        others = [c for c in among if c.criterion != rated[0].criterion]
        pool = gather_pool(study, rated, others, baseline, seed)
        named = Source.of(baseline) if baseline else None
        search = Search(pool, goal, named, budget or NO_LIMIT, seed)
    tuning = Tuning(search, priced, target, conditions)
    _ = tuning.outcome  # The search runs now, while the caller shows its progress.
    return tuning


def price_search(
    conditions: Sequence[Condition],
    metric: Metric,
    prices: Prices,
    target: Requirement | None = None,
    seed: int = 0,
) -> PriceSearch:
    """Over those of the conditions that have both gold and a price."""
    rated = _with_gold(prices.study, in_use(prices.study, conditions))
    priced = [c for c in rated if not math.isnan(prices.of_call(Source.of(c)))]
    if not priced:
        raise InputError("No judge has a price. Give the price of each, or add a cost column.")
    pool = gather_pool(prices.study, priced, seed=seed, counting_unscored=True)
    return PriceSearch(pool, metric, prices, target, seed)


def can_tune(study: Study, condition: Condition) -> bool:
    gold = usable_gold(study, condition, LEAST_LABELS)
    return gold is not None and gold.random


def _with_gold(study: Study, conditions: Sequence[Condition]) -> list[Condition]:
    rated = [c for c in conditions if usable_gold(study, c, LEAST_LABELS) is not None]
    if not rated:
        raise InputError(
            f"The tuner needs people's labels (gold) for at least {LEAST_LABELS} scored items: "
            f"without them, it cannot tell a good judge from a bad one. {HOW_TO_LABEL}"
        )
    if not can_tune(study, rated[0]):
        raise InputError(
            "The labelled items are no random sample, so a fix that suits them may not suit the "
            f"rest. {HOW_TO_LABEL}"
        )
    return rated


def _goal(name: str | None, conditions: Sequence[Condition]) -> Metric:
    scales = [condition.scale for condition in conditions]
    name = name or ranking_metric(*scales).name
    if name not in goals():
        raise InputError(f'The tuner cannot aim at "{name}". Choose from: {", ".join(goals())}.')
    for scale in scales:
        if not METRICS[name].suits(scale):
            kind = kind_of(scale)
            hint = " Give a pass mark to read them as pass/fail." if kind == "graded" else ""
            raise InputError(f'"{name}" means nothing for {kind} scores.{hint}')
    return METRICS[name]


def _target(text: str) -> Requirement:
    target = Requirement.parse(text)
    if METRICS[target.metric].better != {">": 1, "<": -1}.get(target.test[0]):
        raise InputError(
            f"The target \"{text}\" would let a worse judge pass. Write it as 'accuracy>=0.94' or "
            "'mae<=0.5'."
        )
    return target


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Recommendation):
    """The recipe that the tuner chose for one criterion, and how it does on unseen items.

    `recipe` is what `apply_recipe` takes, and `gain` is its improvement in the metric. The gain is
    `reliable` if the recipe clearly beats both the baseline and the best constant answer.
    """

    conditions: Sequence[Condition] = ()

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    def table(self) -> pd.DataFrame:
        """The main metrics of the baseline and of the recipe, as text."""
        return sentences.change_table(self.outcome, self.shown, "Baseline", "Tuned")

    @property
    def shown(self) -> list[str]:
        return list(dict.fromkeys([self.metric, *self.outcome.shown]))

    @property
    def criterion(self) -> str | None:
        return self.recipe.criterion

    @property
    def baseline(self) -> dict[str, Estimate]:
        """Every metric of the condition to beat."""
        return {name: self.outcome.of_scored_items.change(name).before for name in recipe_metrics()}

    @property
    def tuned(self) -> dict[str, Estimate]:
        """Every metric of the recipe."""
        return {name: self.outcome.of_scored_items.change(name).after for name in recipe_metrics()}

    @cached_property
    def gain_by_labels(self) -> pd.DataFrame:
        """The gain when the search is given fewer gold labels. It repeats the search for each."""
        return tidy({"labels": n, "gain": g} for n, g in self.gains_with_fewer_labels().items())

    @cached_property
    def words(self) -> RecipeWords:
        return RecipeWords.of(self.prices.study, self.criterion)

    @property
    def advice(self) -> tuple[str, str]:
        return sentences.tuner_advice(self.words, self)

    @property
    def message(self) -> str:
        """What to use, and what that gains."""
        return " ".join(self.advice)

    @property
    def basis(self) -> str:
        return sentences.table_basis(self.words, self)

    @property
    def warnings(self) -> list[str]:
        return list(sentences.search_warnings(self.words, self, self.conditions))

    def to_dict(self) -> dict[str, Any]:
        outcome, other = self.outcome, self.other_goal
        return {
            "criterion": self.criterion,
            "metric": self.metric,
            "baseline": {name: estimate.to_dict() for name, estimate in self.baseline.items()},
            "tuned": {name: estimate.to_dict() for name, estimate in self.tuned.items()},
            "gain": self.gain.to_dict(),
            "at_chance": outcome.at_chance,
            "recipe": recipe_as_dict(self.recipe),
            "baseline_recipe": recipe_as_dict(outcome.before.saved),
            "reliable": self.reliable,
            "floor": Estimate(outcome.floor(self.metric)).to_dict()["value"],
            "gain_over_floor": outcome.gain_over_floor(self.metric).to_dict(),
            "scale": str(outcome.after.scale),
            "items": outcome.after.answers.count(),
            "calls": self.calls,
            "cost": self.cost,
            "sent_on": self.sent_on,
            "meets": self.meets,
            "message": self.message,
            "other_goal": other and {"metric": other.metric, "gain": other.gain.to_dict()},
            "basis": self.basis,
            "warnings": self.warnings,
        }
