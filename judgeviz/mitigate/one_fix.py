"""One fix tried against a condition as given, and whether it helps, harms or only prettifies."""

import threading
from dataclasses import replace

import cachetools
import numpy as np
from cachetools import TTLCache

from judgeviz.analysis.comparison import like_with_like
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.out_of_fold import FOLDS, BeforeAfter, OutOfFold
from judgeviz.mitigate.recipe import MOST_DRAWS, Basis, Member, Readout, Recipe, Source
from judgeviz.mitigate.scoring import Answers, items_with_probabilities, sampling_temperature
from judgeviz.mitigate.sentences import reading
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_DECISIVE = ("spearman", "mae", "balanced_accuracy")


def try_plan(study: Study, condition: Condition, plan: Recipe, seed: int = 0) -> BeforeAfter:
    """Against the condition under the same readout, unless the readout is all that changes. What
    does not change with a slider is kept, so that the next step is quick."""
    baseline = _without_fixes(study, condition, plan)
    needed = frozenset([*baseline.sources.items(), *plan.sources.items()])
    answers, gold = _shared_answers(study, condition, needed, plan.members[0].source)
    if plan.needs_gold and (gold is None or gold.covered.sum() < FOLDS):
        raise InputError("This fix is fitted to gold, and too few of these items have any.")

    def measured(recipe: Recipe) -> OutOfFold:
        return OutOfFold.of_plan(recipe, answers, gold, condition.scale, seed)

    before = answers.remember(("baseline", baseline, seed), lambda: measured(baseline))
    return BeforeAfter(before, measured(plan), seed)


def drawing(study: Study, member: Member, condition: Condition) -> Member:
    """The scores as given, drawn anew from the probabilities, where a fix can act on them."""
    if member.readout != "given" or study.probabilities_of(condition) is None:
        return member
    runs = min(study.scores(condition).usual_runs, MOST_DRAWS) or 1
    readout: Readout = "mean" if condition.scale.ordered else "vote"
    return Member(member.source, "probabilities", readout, runs, sampling_temperature(condition))


def held_equal(outcome: BeforeAfter) -> str:
    before, after = (side.final.members[0] for side in (outcome.before, outcome.after))
    if (before.basis, before.readout) != (after.basis, after.readout):
        return "Before is the condition as given."
    return f"Before is the same condition and items, {reading(before, str)}."


def _without_fixes(study: Study, condition: Condition, plan: Recipe) -> Recipe:
    first, source = plan.members[0], Source.of(condition)
    tempered = first.basis == "probabilities" and first.readout != "levels"
    heat = sampling_temperature(condition) if tempered else 1.0
    same = Recipe.alone(Member(source, first.basis, first.readout, first.runs, heat))
    same = replace(same, blend="ridge") if first.readout == "levels" else same
    lacking = first.basis == "probabilities" and study.probabilities_of(condition) is None
    return Recipe.alone(Member(source)) if same == plan or lacking else same


@cachetools.cached(TTLCache(4, ttl=600), lock=threading.Lock())
def _shared_answers(
    study: Study, condition: Condition, needed: frozenset[tuple[Source, Basis]], first: Source
) -> tuple[Answers, Ratings | None]:
    found = {Source.of(c): c for c in study.design.conditions}

    def covered(source: Source, basis: Basis) -> Bools:
        asked = found[source]
        return (
            study.scores(asked).covered
            if basis == "runs"
            else items_with_probabilities(study, asked)
        )

    shared = np.all([covered(*need) for need in needed], axis=0)
    if shared.sum() < 2:
        raise InputError("Fewer than two items have every score that this fix needs.")
    ranged = found[first] in study.design.alike(condition, "scale")
    compared = like_with_like(study, [condition, found[first]], "scale").scores if ranged else None
    answers, gold = (
        Answers(study, np.flatnonzero(shared), compared=compared),
        usable_gold(study, condition),
    )
    return answers, answers.narrowed(gold) if gold and gold.covered[shared].sum() > 1 else None


def judge_fix(outcome: BeforeAfter) -> tuple[str, str]:
    """The answer, and its evidence. Only a change whose interval excludes 0 counts."""
    if outcome.after.final == outcome.before.final:
        return "Choose a fix.", "Each control redraws the judge, and the tuner searches them all."
    if outcome.after.gold is None:
        return "Without gold, a better shape is no proof of a better judge.", ""
    names = [name for name in outcome.shown if name in _DECISIVE]
    gains = " and ".join(_moved(outcome, name) for name in names if outcome.gain(name).low > 0)
    losses = " and ".join(_moved(outcome, name) for name in names if outcome.gain(name).high < 0)
    use = outcome.change("utilization")
    closer = abs(use.after.value - 1) < abs(use.before.value - 1)
    reshaped = use.difference.low > 0 or use.difference.high < 0
    prettier = (closer and reshaped) or outcome.gain("tvd").low > 0
    if gains and losses:
        return "This is a trade.", f"{gains}, but {losses}."
    if losses:
        looks = " The histogram looks more like gold's all the same." * prettier
        return "This makes the judge worse.", f"{losses}.{looks}"
    improved = [name for name in names if outcome.gain(name).low > 0]
    matched = [name for name in improved if not outcome.gain_over_floor(name).low > 0]
    floor = "".join(
        f" A constant's {METRICS[name].title} is {METRICS[name].number(outcome.floor(name))}."
        for name in matched
    )
    if improved and matched == improved:
        return "This is no better than one constant answer.", f"{gains}.{floor}"
    if improved:
        narrower = use.difference.high < 0 and not closer
        cost = f" The cost is a narrower scale. {_moved(outcome, 'utilization')}." * narrower
        return "This makes the judge better.", f"{gains}.{floor}{cost}"
    if prettier:
        evidence = "Its shape is closer to gold's, and the judge agrees with gold no better."
        return "This only prettifies the histogram.", evidence
    return "This makes no clear difference.", "Try another control, or let the tuner search them."


def _moved(outcome: BeforeAfter, name: str) -> str:
    metric, change = METRICS[name], outcome.change(name)
    way = "rises" if change.difference.value > 0 else "falls"
    return f"{metric.title} {way} from {metric.text(change.before)} to {metric.text(change.after)}"
