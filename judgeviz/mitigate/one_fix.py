"""One fix tried against a condition as given, and whether it helps, harms or only prettifies."""

import threading

import cachetools
import numpy as np
from cachetools import TTLCache

from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.answers import Answers, weighed_items
from judgeviz.mitigate.out_of_fold import FOLDS, BeforeAfter, OutOfFold
from judgeviz.mitigate.recipe import Basis, Member, Recipe, Source
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

_DECISIVE = ("spearman", "mae", "balanced_accuracy")


def try_plan(study: Study, condition: Condition, plan: Recipe, seed: int = 0) -> BeforeAfter:
    """What does not change with a slider is kept, so that the next step is quick."""
    needed = frozenset([(Source.of(condition), "runs"), *plan.sources.items()])
    before = _as_given(study, condition, needed)
    if plan.needs_gold and (before.gold is None or before.gold.covered.sum() < FOLDS):
        raise InputError("This fix is fitted to gold, and too few of these items have any.")
    after = OutOfFold.of_plan(plan, before.answers, before.gold, before.scale, seed)
    return BeforeAfter(before, after, seed)


@cachetools.cached(TTLCache(4, ttl=600), lock=threading.Lock())
def _as_given(
    study: Study, condition: Condition, needed: frozenset[tuple[Source, Basis]]
) -> OutOfFold:
    found = {Source.of(c): c for c in study.conditions}

    def covered(source: Source, basis: Basis) -> Bools:
        asked = found[source]
        return study.scores(asked).covered if basis == "runs" else weighed_items(study, asked)

    shared = np.all([covered(*need) for need in needed], axis=0)
    if shared.sum() < 2:
        raise InputError("Fewer than two items have every score that this fix needs.")
    answers, gold = Answers(study, np.flatnonzero(shared)), usable_gold(study, condition)
    gold = answers.narrowed(gold) if gold and gold.covered[shared].sum() > 1 else None
    plan = Recipe.alone(Member(Source.of(condition)))
    return OutOfFold.of_plan(plan, answers, gold, condition.scale)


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
