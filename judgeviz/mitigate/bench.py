"""Try one plan against a condition as given, on the items that both can score."""

import numpy as np

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.draws import usable_gold
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.pool import weighed_items
from judgeviz.mitigate.recipe import Basis, Member, Recipe, Source
from judgeviz.mitigate.trial import Trial
from judgeviz.mitigate.unseen import FOLDS, Unseen
from judgeviz.study.condition import Condition


def try_plan(auditor: Auditor, condition: Condition, plan: Recipe) -> Trial:
    """What does not change with a slider is kept, so that the next step is quick."""
    needed = frozenset([(Source.of(condition), "runs"), *plan.sources.items()])
    before = auditor.remember(
        ("as given", condition, needed), lambda: _as_given(auditor, condition, needed)
    )
    if plan.needs_gold and (before.gold is None or before.gold.covered.sum() < FOLDS):
        raise InputError("This fix is fitted to gold, and too few of these items have any.")
    after = Unseen.of_plan(plan, before.answers, before.gold, before.scale, auditor.seed)
    return Trial(before, after, auditor.seed)


def _as_given(
    auditor: Auditor, condition: Condition, needed: frozenset[tuple[Source, Basis]]
) -> Unseen:
    study = auditor.study
    found = {Source.of(own): own for own in study.conditions}

    def covered(source: Source, basis: Basis) -> Bools:
        own = found[source]
        return study.scores(own).covered if basis == "runs" else weighed_items(study, own)

    shared = np.all([covered(*need) for need in needed], axis=0)
    if shared.sum() < 2:
        raise InputError("Fewer than two items have every score that this fix needs.")
    answers, gold = Answers(study, np.flatnonzero(shared)), usable_gold(study, condition)
    gold = answers.narrowed(gold) if gold and gold.covered[shared].sum() > 1 else None
    plan = Recipe.alone(Member(Source.of(condition)))
    return Unseen.of_plan(plan, answers, gold, condition.scale)
