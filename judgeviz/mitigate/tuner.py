"""The tuner's outer loop, which measures the whole search on each fold, and what it found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.analysis.audit import audit_condition, rank_without_gold
from judgeviz.analysis.requirements import Requirement
from judgeviz.analysis.tables import as_html, as_text
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.candidates import gather_pool
from judgeviz.mitigate.describe import Namer, in_words
from judgeviz.mitigate.out_of_fold import BeforeAfter, OutOfFold, held_out
from judgeviz.mitigate.price import Bill, Prices, PriceSearch
from judgeviz.mitigate.recipe import MOST_DRAWS, Member, Recipe, Source
from judgeviz.mitigate.recipe_file import recipe_as_dict
from judgeviz.mitigate.scoring import calls_of
from judgeviz.mitigate.search import Search
from judgeviz.stats.resampling import Estimate, deal_folds
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.study import Study

LEAST_LABELS = 20
_LABEL_COUNTS = (20, 50, 100, 200, 500, 1000, 2000, 5000)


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
            return f"Nothing is shown to reach {wanted}.", f"{said} Its choice is {recipe}."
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


def tune(
    study: Study,
    *,
    metric: str | None = None,
    baseline: str | None = None,
    budget: int | None = None,
    prices: Mapping[str, float] | None = None,
    cheapest: str | None = None,
    seed: int = 0,
) -> list[Tuning]:
    """For each criterion, the recipe that does best on unseen items, and what it gains.

    Parameters
    ----------
    study
        With gold for 20 items or more. With less, it can recommend only by shape.
    metric
        What to aim at, such as "mae" or "false_pass". By default, what ranks the conditions.
    baseline
        The id of the condition to beat, which stands for the same one on the other criteria too.
        By default, the best as given.
    budget
        The most model calls an item.
    prices
        Each judge's price for one call, and that of "people". By default, the study's costs.
    cheapest
        A bar such as "accuracy>=0.94". The recipe is then the cheapest that meets it.
    seed
        Moves the folds and the intervals.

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
    chosen = next((condition for condition in scored if condition.id == baseline), None)
    if baseline is not None and chosen is None:
        ids = ", ".join(condition.id for condition in scored[:8]) + ", ..." * (len(scored) > 8)
        raise InputError(f'The baseline "{baseline}" is not the id of a scored condition: {ids}')
    criteria, tunings = list(dict.fromkeys(condition.criterion for condition in scored)), []
    for done, criterion in enumerate(criteria):
        of_criterion = [condition for condition in scored if condition.criterion == criterion]
        twin = chosen and replace(chosen, criterion=criterion)
        start = next((condition for condition in of_criterion if condition == twin), None)
        with progress.part(done, len(criteria)):
            tuning = tune_conditions(
                study, of_criterion, metric, start, budget, scored, seed, prices, cheapest
            )
        if chosen and not start:
            tuning.warnings.append("The baseline has no scores here, so the best as given is used.")
        tunings.append(tuning)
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
) -> Tuning:
    """Tune one criterion. Conditions of other criteria `among` those given may join a panel."""
    priced, bar = Prices(study, prices or {}), _bar(cheapest) if cheapest else None
    if bar and (baseline or budget or metric not in (None, bar.metric)):
        raise InputError("A bar names its own metric, and takes no baseline or budget.")
    metric = bar.metric if bar else metric
    metric = metric or ranking_metric(*(condition.scale for condition in conditions)).name
    if metric not in goals():
        raise InputError(f'The tuner cannot aim at "{metric}". Choose from: {", ".join(goals())}.')
    if budget is not None and budget < 1:
        raise InputError("The budget must be at least 1 model call an item.")
    criterion = conditions[0].criterion
    name = namer(study, criterion)
    rated = [c for c in conditions if usable_gold(study, c, LEAST_LABELS) is not None]
    if rated and not study.gold_is_random(criterion):
        raise InputError(
            f"The items with gold{f' for {criterion}' * bool(criterion)} are no random "
            "sample, so a fix fitted to them would not hold "
            "on the rest. Label 30 or more at random, on the Label page or with judgeviz sample."
        )
    if bar and not rated:
        raise InputError(f"A bar needs gold for {LEAST_LABELS} of the scored items.")
    if not rated:
        return _by_shape(study, conditions, metric, baseline, budget, seed)
    if baseline and baseline not in rated:
        raise InputError(
            f"The baseline {study.labels.full(baseline)} has fewer than {LEAST_LABELS} items "
            "with gold that it can be compared with."
        )
    neighbours = [condition for condition in among if condition.criterion != criterion]
    pool = gather_pool(study, rated, neighbours, baseline, seed)
    warnings = []
    if not (bar or pool.scale.ordered) and METRICS[metric].needs_order:
        warnings.append(f"These labels have no order, so balanced accuracy stands in for {metric}.")
        metric = "balanced_accuracy"
    if not METRICS[metric].suits(pool.scale):
        raise InputError(
            f'"{metric}" means nothing for {kind_of(pool.scale)} scores. To read grades as '
            "pass/fail, give a pass mark."
        )
    if left_out := pool.left_out + [c for c in conditions if c not in rated]:
        names = ", ".join(name(Source.of(c)) for c in left_out[:5]) + ", ..." * (len(left_out) > 5)
        warnings.append(f"Left out, for scoring too few of the items that have gold: {names}")
    if pool.incomplete:
        warnings.append(
            f"The search leaves out {pool.incomplete:,} of the items that have gold: some "
            "condition has no score or no probabilities there."
        )
    if pool.answers.too_few_groups:
        warnings.append(
            "No gain is reliable with fewer than three groups. If the items are independent, do "
            "not map that column as group."
        )
    if pool.labelled > pool.answers.size:
        warnings.append(f"It used a sample of {pool.answers.size:,} of {pool.labelled:,} items.")

    if bar:
        by_price = PriceSearch(pool, METRICS[metric], priced, seed)
        if free := dict.fromkeys(s.judge for s in pool.sources if np.isnan(priced.of_call(s))):
            warnings.append(f"Left out, for having no price: {', '.join(free)}")
        outcome = by_price.nested(bar)
        return Tuning(
            metric,
            outcome,
            name,
            warnings,
            bill=replace(Bill.of(outcome, pool, priced), bar=bar, search=by_price),
        )

    def search_for(goal: str) -> Search:
        return Search(pool, METRICS[goal], Source.of(baseline) if baseline else None, budget, seed)

    outcome = _nested(search := search_for(metric))
    learning = partial(_gain_by_labels, search, outcome)
    bill = Bill.of(outcome, pool, priced)
    return Tuning(
        metric, outcome, name, warnings, learning, lambda goal: _nested(search_for(goal)), bill
    )


def _bar(text: str) -> Requirement:
    bar = Requirement.parse(text)
    if METRICS[bar.metric].better != {">": 1, "<": -1}.get(bar.test[0]):
        raise InputError(
            f"The bar \"{text}\" does not ask for better. Write it as 'accuracy>=0.94' or "
            "'mae<=0.5'."
        )
    return bar


def namer(study: Study, criterion: str | None) -> Namer:
    """Sources by the names that the pages give their conditions."""
    labels, found = study.labels, {Source.of(c): c for c in study.design.conditions}
    return lambda source: (
        labels.within_criterion if source.criterion == criterion else labels.full
    )(found[source])


def _nested(search: Search) -> BeforeAfter:
    pool = search.pool
    everyone = np.ones(pool.answers.size, dtype=bool)
    folds = held_out(pool.answers, everyone, search.seed)
    *by_fold, final = _search_each(search, [*(~held for held in folds), everyone])
    by_fold = [
        (given, search.with_map_of(final[1], best, ~held))
        for (given, best), held in zip(by_fold, folds, strict=True)
    ]

    def out_of_fold(side: int) -> OutOfFold:
        parts = [(found[side], held) for found, held in zip(by_fold, folds, strict=True)]
        return OutOfFold(parts, final[side], pool.answers, pool.gold, pool.scale)

    return BeforeAfter(out_of_fold(0), out_of_fold(1), search.seed)


def _search_each(search: Search, trainings: Sequence[Bools]) -> list[tuple[Recipe, Recipe]]:
    """The baseline and the best recipe, from the gold of each set of items."""
    found = []
    for done, items in enumerate(trainings):
        progress.report("Searching", done / len(trainings))
        found.append(search.recipes(items))
    return found


def _gain_by_labels(search: Search, whole: BeforeAfter) -> pd.DataFrame:
    """Each search is measured against the same baseline, that of the whole study."""
    units, folds = search.pool.answers.units, [held for _, held in whole.after.parts]
    most = len(units) * (len(folds) - 1) // len(folds)
    shuffled = np.random.default_rng(search.seed).permutation(len(units))
    order = shuffled[
        deal_folds(units, len(units), search.seed + 1)[shuffled].argsort(kind="stable")
    ]

    def first(count: int, items: Bools) -> Bools:
        return np.isin(np.arange(len(items)), order[items[order]][:count])

    gains = {}
    counts = [count for count in _LABEL_COUNTS if count < 0.8 * most]
    for done, count in enumerate(counts):
        with progress.part(done, len(counts)):
            found = _search_each(search, [first(count, ~held) for held in folds])
        parts = [(best, held) for (_, best), held in zip(found, folds, strict=True)]
        fewer = replace(whole.after, parts=parts)
        gains[count] = BeforeAfter(whole.before, fewer, search.seed).gain(search.metric.name)
    gains[most] = whole.gain(search.metric.name)
    return pd.DataFrame(
        {"labels": count, "gain": gain.value, "gain_low": gain.low, "gain_high": gain.high}
        for count, gain in gains.items()
    )


def _by_shape(
    study: Study,
    conditions: Sequence[Condition],
    metric: str,
    baseline: Condition | None,
    budget: int | None,
    seed: int,
) -> Tuning:
    audited = [audit_condition(study, condition, seed) for condition in conditions]
    ranking = rank_without_gold(study, audited, seed)
    best = baseline if baseline and not ranking.in_order else ranking.ranks[0].condition
    shared = study.scores(best).covered & study.scores(baseline or best).covered
    if not shared.any():
        raise InputError("The baseline shares no item with the condition that is best by shape.")
    answers = Answers(study, np.flatnonzero(shared))

    def as_given(condition: Condition, calls: int | None) -> OutOfFold:
        over = calls is not None and study.scores(condition).counts.max() > calls
        member = Member(Source.of(condition), runs=min(calls or 1, MOST_DRAWS) if over else None)
        return OutOfFold.of_plan(Recipe.alone(member), answers, None, condition.scale)

    outcome = BeforeAfter(as_given(baseline or best, None), as_given(best, budget), seed)
    tuning = Tuning(metric, outcome, namer(study, best.criterion))
    if study.gold_for(best.criterion) is not None:
        tuning.warnings.append(f"Tuning to gold needs {LEAST_LABELS} scored items that have it.")
    return tuning


def _reported() -> list[str]:
    """A recipe has scores, and no probabilities or unscored decisions of its own."""
    return [
        name
        for name, m in METRICS.items()
        if m.over not in ("judged", "with_probabilities", "both_orders")
    ]
