"""The tuner's outer loop, which measures the whole search on each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.analysis.audit import audit_condition, rank_without_gold
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate.candidates import gather_pool
from judgeviz.mitigate.out_of_fold import BeforeAfter, OutOfFold, held_out
from judgeviz.mitigate.price import Bill, Prices, PriceSearch
from judgeviz.mitigate.recipe import MOST_DRAWS, Member, Recipe, Source
from judgeviz.mitigate.scoring import Answers
from judgeviz.mitigate.search import Search
from judgeviz.mitigate.sentences import Namer
from judgeviz.mitigate.tuning import Tuning
from judgeviz.stats.resampling import deal_folds
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

LEAST_LABELS = 20
_LABEL_COUNTS = (20, 50, 100, 200, 500, 1000, 2000, 5000)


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
    if rated and (gold := study.gold_for(criterion)) and not gold.random:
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
    pool = gather_pool(study, rated, neighbours, baseline, seed, guess=bool(bar))
    warnings = [
        f"{name(Source.of(c))} leaves many items unscored, and each counts as a guess."
        for c in pool.guessed
    ]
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
