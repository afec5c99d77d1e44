"""What a fix gains, in words: the verdict on one fix, the tuner's advice, and their table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.one_fix import FixOutcome, judge_fix
from judgeviz.mitigate.price import PriceSearch
from judgeviz.mitigate.recipe import Source
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.search import Recommendation
from judgeviz.numerals import counted, listed, money, percent, some_of
from judgeviz.stats.enough import FIRST_LABELS, Lack
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of

_IMPROVEMENTS = {
    "mae": "Its scores are closer to {golds}",
    "rmse": "Its scores are closer to {golds}",
    "spearman": "It orders the items more like {gold}",
    "kendall": "It orders the items more like {gold}",
    "false_pass": "It passes fewer bad answers",
    "false_fail": "It fails fewer good answers",
}
_FIX_OUTCOMES = {
    FixOutcome.NO_FIX: (
        "Choose a fix.",
        "Change a control to see the judge before and after, or let the tuner try them all.",
    ),
    FixOutcome.NO_GOLD: (
        "Without labels, nobody can tell whether this helps.",
        f"Scores can look better and still be wrong. Label {FIRST_LABELS} items on the Label page.",
    ),
    FixOutcome.PICKED_GOLD: (
        "These labels cannot tell whether this helps.",
        f"The labelled items are no random sample. Label {FIRST_LABELS} at random on the Label "
        "page.",
    ),
    FixOutcome.BETTER: ("This makes the judge better.", ""),
    FixOutcome.WORSE: ("This makes the judge worse.", ""),
    FixOutcome.TRADE: ("This makes the judge better in one way and worse in another.", ""),
    FixOutcome.NO_BETTER_THAN_CONSTANT: (
        "This is no better than always giving the same answer.",
        "",
    ),
    FixOutcome.ONLY_LOOKS_BETTER: (
        "This only makes the histogram look better.",
        "The judge agrees with {gold} no better than before.",
    ),
    FixOutcome.UNCLEAR: (
        "This makes no clear difference.",
        "Try another control, or let the tuner try them all.",
    ),
}


def fix_verdict(words: RecipeWords, result: BeforeAfter) -> tuple[str, str]:
    """Whether one fix helps, and the evidence."""
    verdict = judge_fix(result)
    headline, note = _FIX_OUTCOMES[verdict.outcome]
    said = [words.with_raters(note)]
    if moved := [_moved(result, name) for name in (*verdict.gains, *verdict.losses)]:
        if verdict.outcome is FixOutcome.BETTER:
            said.append(_improvement(words, verdict.gains[0]))
        said.append(f"On {_labelled_items(result)}, {listed(moved)}.")
    said += [_against_constant(result, name) for name in verdict.gains]
    if verdict.outcome is FixOutcome.WORSE and verdict.looks_better:
        said.append("Only its histogram looks better.")
    if verdict.outcome is FixOutcome.BETTER and verdict.narrower:
        said.append(f"It now uses less of the scale: {_moved(result, 'utilization')}.")
    return headline, " ".join(filter(None, said))


def tuner_advice(words: RecipeWords, advice: Recommendation) -> tuple[str, str]:
    """What the tuner says to use, and the evidence."""
    if advice.target:
        return _cheapest(words, advice, advice.target)
    result, metric, other = advice.outcome, METRICS[advice.metric], advice.other_goal
    recipe, items = words.recipe(advice.recipe), _labelled_items(result)
    baseline = words.recipe(result.before.final)
    moved = f"{_moved(result, metric.name)}, a gain of {metric.with_interval(advice.gain)}"
    if result.unchanged:
        headline = f"No fix improves on {baseline}."
        figure = metric.with_interval(result.change(metric.name).after)
        said = [f"Its {metric.in_a_sentence} is {figure} on {items}."]
    elif advice.reliable:
        headline = f"Use {recipe}."
        said = [_improvement(words, metric.name), f"On {items}, {moved}."]
    else:
        beaten = "always giving the same answer" if advice.gain.sign > 0 else baseline
        headline = f"No fix is clearly better than {beaten}."
        said = [f"The tuner's best try is {recipe}. On {items}, {moved}."]
    if advice.traded and not result.unchanged:
        said.append(f"In exchange, {_moved(result, advice.traded)}.")
    said.append(_against_constant(result, advice.floor_metric))
    if advice.cost is not None:
        said.append(f"It costs {money(advice.cost)} an item.")
    if other:
        goal = METRICS[other.metric].in_a_sentence
        said.append(f"If you aim at {goal} instead, {_moved(other.outcome, other.metric)}.")
        said.append(_against_constant(other.outcome, other.metric))
        if not advice.reliable:
            headline = f"No fix clearly improves {metric.in_a_sentence}, but one improves {goal}."
    return headline, " ".join(filter(None, said))


def _cheapest(words: RecipeWords, advice: Recommendation, target: Requirement) -> tuple[str, str]:
    result, metric, recipe = advice.outcome, METRICS[advice.metric], advice.recipe
    change, items = result.change(metric.name), _labelled_items(result)
    bound = f"{target.bound * 100:g}%" if metric.percent else f"{target.bound:g}"
    wanted = f"{metric.in_a_sentence} of {bound}"
    # With a digit more than usual, so that a near miss does not read as a hit.
    reached = f"{change.after.value:.1%}" if metric.percent else f"{change.after.value:.3f}"
    if not change.after.defined:
        return f"Nothing is shown to reach {wanted}.", f"It cannot be measured on {items}."
    if change.after.has_interval:
        reached += f" ({metric.interval(change.after)})"
    items = f"the items that it keeps{_counting(result)}" if recipe.sends_to_people else items
    said = [f"It gets {reached} on {items}, and costs {money(advice.cost)} an item."]
    if recipe.blend == "cascade":
        said.append(
            f"It sends {percent(advice.sent_on)} of the items on to {words.last_asked(recipe)}."
        )
    if not result.unchanged:
        cost = advice.prices.mean_cost(result.before.final, result.before.answers)
        said.append(
            f"The best single judge, {words.name(result.before.final.members[0].source)}, gets "
            f"{metric.text(change.before)} and costs {money(cost)}."
        )
    chosen, cheapest = words.recipe(recipe), advice.cheapest_reaching
    if not (cheapest or advice.meets):
        said.insert(0, f"The best candidate is {chosen}.")
        return f"Nothing is shown to reach {wanted}.", " ".join(said)
    if all(replace(target, end=end).is_shown_by(change.after) for end in ("low", "high")):
        headline = f"The cheapest way to reach {wanted} is {chosen}."
        said.append("The whole interval meets the target.")
    elif advice.meets:
        headline = f"The cheapest way that may reach {wanted} is {chosen}."
        if change.after.is_idle():
            said.append("These few items show no error, but they do not rule one out.")
        else:
            said.append("The whole interval does not meet the target, so it could fall short.")
    else:
        headline = f"The best candidate for {wanted} is {chosen}, but it may well fall short."
    if cheapest and cheapest.cost < (advice.cost or 0) - 1e-12:
        said.append("A cheaper option measured enough too, but so narrowly that it may be luck.")
    return headline, " ".join(said)


def table_basis(words: RecipeWords, advice: Recommendation) -> str:
    """What the table's columns stand for."""
    before = advice.outcome.before
    baseline, member = words.recipe(before.final), before.final.members[0]
    if member.basis == "runs" and member.runs is None:
        runs = before.answers.runs(member.source).usual_runs
        baseline += f", with all {runs} of its runs" if runs > 1 else ""
    return " ".join([f"The Baseline column is for {baseline}.", *luck_notes(advice.outcome)])


def search_warnings(
    words: RecipeWords, advice: Recommendation, conditions: Sequence[Condition]
) -> Iterator[str]:
    """What the search left out or could not do, of the `conditions` that it was asked about."""
    pool = advice.search.pool
    absent = [source for source in map(Source.of, conditions) if source not in pool.sources]
    unpriced = [s for s in absent if advice.target and math.isnan(advice.prices.of_call(s))]
    if unpriced:
        names = some_of(map(words.name, unpriced))
        yield f"These have no price, so they were left out: {names}."
    if skipping := [source for source in absent if source in pool.skipping]:
        yield (
            "These leave many items unscored, and are behind once that is counted, so they were "
            f"left out: {some_of(map(words.name, skipping))}."
        )
    if thin := [words.name(source) for source in absent if source not in (*unpriced, *skipping)]:
        yield f"These scored too few labelled items, so they were left out: {some_of(thin)}."
    if isinstance(advice.search, PriceSearch) and advice.search.at_chance:
        names = some_of(map(words.name, advice.search.at_chance))
        yield f"These leave many items unscored, and each of those counts as a guess: {names}."
    if pool.incomplete:
        items = counted(pool.incomplete, "labelled item")
        yield f"The search leaves out {items} that some judge did not score."
    if pool.labelled > pool.answers.count():
        yield f"The search uses a sample of {pool.answers.count():,} of {pool.labelled:,} items."
    lack = advice.outcome.withheld(advice.metric)
    if lack and lack.lack is Lack.ITEMS:
        yield f"It takes {lack.needed} labelled items to show that a gain in this metric is real."
    if lack and lack.lack is Lack.GROUPS:
        yield (
            f"It takes {lack.needed} groups of items to show that a gain is real. If the items "
            "are unrelated, do not read that column as their group."
        )
    if lack and lack.lack is Lack.MINORITY:
        yield (
            f"It takes {lack.needed} labelled items with another verdict than the commonest one to "
            "show that a gain in this metric is real."
        )
    if lack and lack.lack is Lack.GOLD_LEVELS:
        yield f"It takes labels on {lack.needed} levels to show that a gain in this metric is real."


def change_table(
    result: BeforeAfter, names: Sequence[str], before: str, after: str
) -> pd.DataFrame:
    """Each metric with its interval. Where there is no fix, there is one column of figures.

    Where items with no score count as guesses, the first metric is also given so, in a last row.
    """
    rows, constant = [], "Always the same answer"
    shown = [(name, result.of_scored_items, "") for name in names]
    shown += [(names[0], result, ", unscored at chance")] if result.at_chance else []
    for name, figures, counting in shown:
        metric, change = METRICS[name], figures.change(name)
        if change.before.defined or change.after.defined:
            floor = metric.number(figures.floor(name)) if metric.constant else ""
            cells = map(metric.with_interval, vars(change).values())
            rows.append([metric.title + counting, *cells, floor])
    table = pd.DataFrame(rows, columns=["Metric", before, after, "Difference", constant])
    return table.drop(columns=[after, "Difference"]) if result.unchanged else table


def table_title(result: BeforeAfter, names: Sequence[str]) -> str:
    """What the figures of a `change_table` stand on."""
    after, items = result.after, counted(result.after.answers.count(), "item")
    if after.gold is not None and not after.gold.covered.all():
        items += f", {after.answers.count(after.gold.covered):,} of them labelled"
    said = f"On {items}, with 95% intervals in brackets."
    rated = after.answers.count(after.gold.covered) if after.gold else 0
    if (unscored := rated - result.of_scored_items.labelled) > 0:
        said += f" Agreement leaves out {counted(unscored, 'labelled item')} with no score."
    if after.mixed:
        said += " Each item is held out: its label was not used to fit the recipe that scores it."
    if any(METRICS[name].in_units for name in names):
        said += f" Distances are in points on {after.scale}."
    return said


def luck_notes(result: BeforeAfter) -> Iterator[str]:
    """Why a figure that is stated for a recipe is worse than the one that was measured."""
    for name in result.capped:
        metric, uncapped = METRICS[name], replace(result, capped={}, resamples=0)
        measured, stated = (metric.text(side.change(name).after) for side in (uncapped, result))
        if measured != stated:
            yield (
                f"This recipe measured {metric.in_a_sentence} of {measured}, but the best of many "
                f"tries is partly lucky. The stated {stated} is what choosing in this way "
                "gets on items that had no part in the choice."
            )
            if kind_of(result.after.scale) != "graded":
                return  # The other figures of verdicts follow from the same scores.


def held_out_guide(result: BeforeAfter, names: Sequence[str]) -> str:
    """How to get the figures again from the held-out scores."""
    said = ["To check the recipe's figures, use the file of held-out scores."]
    for name in names:
        metric, start = METRICS[name], "search_" if name in result.capped else ""
        if metric.goal and metric.goal.pooling:
            kind = "Kendall" if metric.goal.pooling.counts_ties else "plain"
            columns = f"{start}{name}_score and {name}_gold"
            said.append(f"{metric.title} is the {kind} correlation of its columns {columns}.")
        elif start:
            said.append(f"{metric.title} comes from its column search_score.")
    return " ".join(said)


def calls_taken(advice: Recommendation) -> str:
    return f"It takes {advice.calls:.3g} model {'call' if advice.calls == 1 else 'calls'} an item."


def _improvement(words: RecipeWords, name: str) -> str:
    return words.with_raters(_IMPROVEMENTS.get(name, "It agrees with {gold} better")) + "."


def _labelled_items(result: BeforeAfter) -> str:
    noun = "held-out item" if result.after.mixed or result.capped else "labelled item"
    return counted(result.labelled, noun) + _counting(result)


def _counting(result: BeforeAfter) -> str:
    return ", counting those with no score as guesses" if result.at_chance else ""


def _moved(result: BeforeAfter, name: str) -> str:
    metric, change = METRICS[name], result.change(name)
    before, after = metric.text(change.before), metric.text(change.after)
    return f"{metric.in_a_sentence} goes from {before} to {after}"


def _against_constant(result: BeforeAfter, name: str) -> str:
    """Where a constant answer beats the baseline, only the gain over that is the judge's doing."""
    metric, floor = METRICS[name], result.floor(name)
    if math.isnan(floor):
        return ""
    said = (
        f"Always giving the same answer would get {metric.in_a_sentence} of {metric.number(floor)}"
    )
    lead = result.gain_over_floor(name)
    if lead.value < result.gain(name).value and not result.unchanged:
        return f"{said}, so the gain over that is only {metric.with_interval(lead)}."
    return f"{said}."
