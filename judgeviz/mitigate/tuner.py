"""The outer loop: repeat the whole search without each fold, and measure it on that fold."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.diagnose.guides import rank_without_gold
from judgeviz.analysis.draws import usable_gold
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.describe import Namer
from judgeviz.mitigate.goals import GOALS
from judgeviz.mitigate.pool import gather_pool
from judgeviz.mitigate.recipe import MOST_DRAWS, Member, Recipe, Source
from judgeviz.mitigate.search import Search
from judgeviz.mitigate.trial import Trial
from judgeviz.mitigate.tuning import Tuning
from judgeviz.mitigate.unseen import Unseen, held_out
from judgeviz.stats.folds import deal_folds
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

LEAST_LABELS = 20
_LABEL_COUNTS = (20, 50, 100, 200, 500, 1000, 2000, 5000)


def tune(
    study: Study,
    *,
    metric: str = "spearman",
    baseline: str | None = None,
    budget: int | None = None,
    seed: int = 0,
) -> list[Tuning]:
    """For each criterion, the recipe that does best on unseen items, and what it gains.

    `baseline` is a condition's id. It stands for the same condition on the other criteria too.
    `budget` is model calls an item.
    """
    auditor = Auditor(study, seed)
    scored = [condition for condition in auditor.plain if len(study.scores(condition))]
    if not scored:
        raise InputError("There are no scores to tune.")
    chosen = next((condition for condition in scored if condition.id == baseline), None)
    if baseline is not None and chosen is None:
        ids = ", ".join(condition.id for condition in scored[:8]) + ", ..." * (len(scored) > 8)
        raise InputError(f'The baseline "{baseline}" is not the id of a scored condition: {ids}')
    criteria, tunings = list(dict.fromkeys(condition.criterion for condition in scored)), []
    for done, criterion in enumerate(criteria):
        own = [condition for condition in scored if condition.criterion == criterion]
        twin = chosen and replace(chosen, criterion=criterion)
        start = next((condition for condition in own if condition == twin), None)
        with progress.part(done, len(criteria)):
            tuning = tune_conditions(auditor, own, metric, start, budget, scored)
        if chosen and not start:
            tuning.warnings.append("The baseline has no scores here, so the best as given is used.")
        tunings.append(tuning)
    return tunings


def tune_conditions(
    auditor: Auditor,
    conditions: Sequence[Condition],
    metric: str = "spearman",
    baseline: Condition | None = None,
    budget: int | None = None,
    among: Sequence[Condition] = (),
) -> Tuning:
    """Tune one criterion. Conditions of other criteria `among` those given may join a panel."""
    if metric not in GOALS:
        raise InputError(f'The tuner cannot aim at "{metric}". Choose from: {", ".join(GOALS)}.')
    if budget is not None and budget < 1:
        raise InputError("The budget must be at least 1 model call an item.")
    study, criterion = auditor.study, conditions[0].criterion
    name = namer(auditor, criterion)
    rated = [c for c in conditions if usable_gold(study, c, LEAST_LABELS) is not None]
    if not rated:
        return _by_shape(auditor, conditions, metric, baseline, budget)
    if baseline and baseline not in rated:
        raise InputError(
            f"The baseline {auditor.labels.full(baseline)} has fewer than {LEAST_LABELS} items "
            "with gold that it can be compared with."
        )
    neighbours = [condition for condition in among if condition.criterion != criterion]
    pool = gather_pool(study, rated, neighbours, baseline, auditor.seed)
    warnings = []
    if not pool.scale.ordered and metric != "balanced_accuracy":
        warnings.append(f"These labels have no order, so balanced accuracy stands in for {metric}.")
        metric = "balanced_accuracy"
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
    search = Search(pool, metric, Source.of(baseline) if baseline else None, budget, auditor.seed)
    trial = _nested(search)
    return Tuning(metric, trial, name, warnings, partial(_gain_by_labels, search, trial))


def namer(auditor: Auditor, criterion: str | None) -> Namer:
    """Sources by the names that the pages give their conditions."""
    labels, found = auditor.labels, {Source.of(c): c for c in auditor.study.conditions}
    return lambda source: (
        labels.within_criterion if source.criterion == criterion else labels.full
    )(found[source])


def _nested(search: Search) -> Trial:
    pool = search.pool
    everyone = np.ones(pool.answers.size, dtype=bool)
    folds = held_out(pool.answers, everyone, search.seed)
    *by_fold, final = _search_each(search, [*(~held for held in folds), everyone])

    def unseen(side: int) -> Unseen:
        parts = [(found[side], held) for found, held in zip(by_fold, folds, strict=True)]
        return Unseen(parts, final[side], pool.answers, pool.gold, pool.scale)

    return Trial(unseen(0), unseen(1), search.seed)


def _search_each(search: Search, lessons: Sequence[Bools]) -> list[tuple[Recipe, Recipe]]:
    """The baseline and the best recipe, from the gold of each set of items."""
    found = []
    for done, items in enumerate(lessons):
        progress.report("Searching", done / len(lessons))
        baseline = search.baseline(items)
        found.append((baseline, search.best(items, baseline)))
    return found


def _gain_by_labels(search: Search, whole: Trial) -> pd.DataFrame:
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
        gains[count] = Trial(whole.before, fewer, search.seed).gain(search.goal)
    gains[most] = whole.gain(search.goal)
    return pd.DataFrame(
        {"labels": count, "gain": own.value, "gain_low": own.low, "gain_high": own.high}
        for count, own in gains.items()
    )


def _by_shape(
    auditor: Auditor,
    conditions: Sequence[Condition],
    metric: str,
    baseline: Condition | None,
    budget: int | None,
) -> Tuning:
    study, best = auditor.study, rank_without_gold(auditor, conditions)[0].condition
    shared = study.scores(best).covered & study.scores(baseline or best).covered
    if not shared.any():
        raise InputError("The baseline shares no item with the condition that is best by shape.")
    answers = Answers(study, np.flatnonzero(shared))

    def as_given(condition: Condition, calls: int | None) -> Unseen:
        over = calls is not None and study.scores(condition).counts.max() > calls
        member = Member(Source.of(condition), runs=min(calls or 1, MOST_DRAWS) if over else None)
        return Unseen.of_plan(Recipe.alone(member), answers, None, condition.scale)

    trial = Trial(as_given(baseline or best, None), as_given(best, budget), auditor.seed)
    tuning = Tuning(metric, trial, namer(auditor, best.criterion))
    if study.gold_for(best.criterion) is not None:
        tuning.warnings.append(f"Tuning to gold needs {LEAST_LABELS} scored items that have it.")
    return tuning
