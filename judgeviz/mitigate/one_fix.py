"""One fix tried on one condition, and whether it helps, harms or only looks better."""

import threading
from dataclasses import dataclass, replace
from enum import auto
from itertools import compress

import cachetools
import numpy as np

from judgeviz.arrays import Bools
from judgeviz.codes import PlainEnum
from judgeviz.errors import InputError
from judgeviz.metrics.sample import common_gold, judged_items
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.answers import Answers, items_with_probabilities
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.out_of_fold import FOLDS, OutOfFold
from judgeviz.mitigate.recipe import MOST_DRAWS, Basis, Member, Readout, Recipe, Source
from judgeviz.mitigate.scoring import sampling_temperature
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.kinds import kind_of
from judgeviz.study.pairing import Pairing, is_substantial
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


def try_plan(study: Study, condition: Condition, plan: Recipe) -> BeforeAfter:
    """Measure a plan against the condition under the same readout, so that only the fix differs.

    Where the readout is itself the fix, it is measured against the condition as given.
    """
    if plan.learns_a_side:
        raise InputError(
            "These pairs were asked in both orders, so this fix could only learn how often the "
            "better response is called a. Try a vote, or combine judges by their average."
        )
    baseline = _without_fixes(study, condition, plan)
    needed = frozenset([*baseline.sources.items(), *plan.sources.items()])
    answers, gold = _shared_answers(study, condition, needed, plan.members[0].source)
    if plan.needs_gold and (gold is None or answers.count(gold.covered) < FOLDS):
        raise InputError("This fix learns from labelled items, and too few of these have a label.")

    def measured(recipe: Recipe) -> OutOfFold:
        return OutOfFold.of_plan(recipe, answers, gold, condition.scale)

    before = answers.remember(("baseline", baseline), lambda: measured(baseline))
    return BeforeAfter(before, measured(plan))


def read_as(
    condition: Condition, basis: Basis, readout: Readout, runs: int | None = None
) -> Member:
    """With no fix, so that any draws are made as the condition's own were."""
    member = Member(Source.of(condition), basis, readout, runs)
    if basis != "probabilities" or readout == "levels":
        return member
    return replace(member, temperature=sampling_temperature(condition), top_p=condition.top_p)


def redrawn(study: Study, member: Member, condition: Condition) -> Member:
    """The scores as given, drawn anew from the probabilities so that a fix can act on those."""
    if member.readout != "given" or study.probabilities_of(condition) is None:
        return member
    runs = min(study.scores(condition).usual_runs, MOST_DRAWS) or 1
    readout: Readout = "mean" if condition.scale.ordered else "vote"
    return read_as(condition, "probabilities", readout, runs)


def _without_fixes(study: Study, condition: Condition, plan: Recipe) -> Recipe:
    first, source = plan.members[0], Source.of(condition)
    same = Recipe.alone(read_as(condition, first.basis, first.readout, first.runs))
    same = replace(same, blend="ridge") if first.readout == "levels" else same
    lacking = first.basis == "probabilities" and study.probabilities_of(condition) is None
    return Recipe.alone(Member(source)) if same == plan or lacking else same


# Kept for a while, since a slider's next step needs the same answers.
@cachetools.cached(cachetools.TTLCache(4, ttl=600), lock=threading.Lock())
def _shared_answers(
    study: Study, condition: Condition, needed: frozenset[tuple[Source, Basis]], first: Source
) -> tuple[Answers, Ratings | None]:
    conditions = {Source.of(c): c for c in study.design.conditions}

    def covered(source: Source, basis: Basis) -> Bools:
        if basis == "runs":
            return study.scores(conditions[source]).covered
        return items_with_probabilities(study, conditions[source])

    shared = np.all([covered(*need) for need in needed], axis=0)
    asked = [
        condition,
        *sorted({conditions[s] for s, _ in needed} - {condition}, key=lambda c: c.id),
    ]
    whole = np.all([covered(*need) for need in needed if need[0] == Source.of(condition)], axis=0)
    has, own = study.responses.count(shared), study.responses.count(whole)
    if has < 2 or not is_substantial(has, own):
        raise InputError(
            f"Only {has:,} of this judge's {own:,} items have every score that "
            "this fix needs. Choose other judges, or run them on the same items."
        )
    # An item that another judge was asked about and failed on is one that the fix loses.
    shared = whole & np.all(
        [judged_items(study, conditions[s]) if b == "runs" else covered(s, b) for s, b in needed],
        axis=0,
    )
    # The condition and the range that replaces it count equal runs.
    ranges = Pairing({c: study.scores(c) for c in (condition, conditions[first])}, shared, [])
    answers = Answers(study, np.flatnonzero(shared), compared=ranges.scores)
    gold = common_gold(study, asked)
    is_rated = gold is not None and study.responses.count(gold.covered & shared) > 1
    return answers, answers.narrowed(gold) if gold and is_rated else None


class FixOutcome(PlainEnum):
    NO_FIX = auto()
    NO_GOLD = auto()
    PICKED_GOLD = auto()
    BETTER = auto()
    WORSE = auto()
    TRADE = auto()
    NO_BETTER_THAN_CONSTANT = auto()
    ONLY_LOOKS_BETTER = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class FixVerdict:
    """`gains` and `losses` name the metrics that clearly moved. A fix `looks_better` when its
    histogram is more like gold's, and is `narrower` when it gives up levels that gold uses."""

    outcome: FixOutcome
    gains: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()
    looks_better: bool = False
    narrower: bool = False


def aims(scale: Scale) -> list[str]:
    """The metrics that a change should improve. Grades count for their order and their error."""
    return ["spearman", "mae"] if kind_of(scale) == "graded" else [ranking_metric(scale).name]


def judge_fix(result: BeforeAfter) -> FixVerdict:
    gold, scale = result.after.gold, result.after.scale
    if result.unchanged:
        return FixVerdict(FixOutcome.NO_FIX)
    if gold is None:
        return FixVerdict(FixOutcome.NO_GOLD)
    if isinstance(gold, Gold) and not gold.random:
        return FixVerdict(FixOutcome.PICKED_GOLD)
    names = aims(scale)
    clear = list(compress(names, clearly_past(map(result.gain, names))))
    gains = tuple(name for name in clear if result.gain(name).value > 0)
    losses = tuple(name for name in clear if name not in gains)
    use = result.change("utilization")
    closer = abs(use.after.value - 1) < abs(use.before.value - 1)
    looks_better = (closer and use.difference.sign != 0) or result.gain("tvd").sign > 0
    if losses:
        outcome = FixOutcome.TRADE if gains else FixOutcome.WORSE
    elif any(result.gain_over_floor(name).sign > 0 for name in gains):
        outcome = FixOutcome.BETTER
    elif gains:
        outcome = FixOutcome.NO_BETTER_THAN_CONSTANT
    else:
        outcome = FixOutcome.ONLY_LOOKS_BETTER if looks_better else FixOutcome.UNCLEAR
    return FixVerdict(outcome, gains, losses, looks_better, use.difference.sign < 0 and not closer)
