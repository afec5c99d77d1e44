"""The versions of a judge's prompt that a study holds, whether a person or the search made them."""

import difflib
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.split import in_random_order
from judgeviz.judges.prompts import Form
from judgeviz.judges.tasks import Task, task_of
from judgeviz.metrics.item_errors import item_errors, worst_first
from judgeviz.metrics.sample import Matched
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.grid import comparable
from judgeviz.study.held_out import out_of_sight
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_ITEMS = 400


def one_call(condition: Condition, scale: Scale | None = None) -> Recipe:
    """The condition's first run as it was given, put on `scale`. Versions are compared so, since
    averaging runs would lift a figure whatever the prompt."""
    recipe = Recipe.alone(Member(Source.of(condition), runs=1))
    return replace(recipe, scale=str(scale)) if scale else recipe


def with_one_call(study: Study, condition: Condition) -> Study:
    """The study with only those of the condition's decisions that `one_call` reads."""
    kept = np.ones(len(study.decisions), dtype=bool)
    for order in study.design.orders.get(condition, [condition]):
        kept[study.rows_of(order)] = study.calls(order).turn == 0
    return study if kept.all() else study.described(decisions=study.decisions[kept])


def versions_of(study: Study, condition: Condition) -> list[Condition]:
    """The other prompts that this question was put with, the latest first."""
    return [
        other
        for other in reversed(study.design.plain)
        if other.provenance.task
        and other.variant != condition.variant
        and (other.criterion, pair_order(other)) == (condition.criterion, pair_order(condition))
        and comparable(other.scale, condition.scale)
        and (other.judge == condition.judge or not condition.provenance.model)
    ]


def version_name(study: Study, task: Task, wanted: str = "") -> str:
    """A prompt that the study has keeps its name, so that it is not paid for again."""
    for stored in filter(None, map(task_of, study.conditions)):
        if stored.wording == task.wording:
            return stored.name
    if any(condition.variant == wanted for condition in study.conditions):
        raise InputError(f'"{wanted}" is the name of another prompt. Give this one a new name.')
    return wanted or unused_name(study)


def unused_name(study: Study) -> str:
    taken = {condition.variant for condition in study.conditions}
    return next(name for number in count(2) if (name := f"version {number}") not in taken)


def items_to_try(study: Study, old: Condition) -> pd.Index:
    """The labelled items on which a version that was written by hand is run."""
    gold = study.gold_for(old.criterion)
    assert gold is not None
    judged = np.any([study.decided(c) > 0 for c in (old, *versions_of(study, old))], axis=0)
    return in_random_order(study.items.index[study.responses.once(gold.covered & judged)])[
        :_MOST_ITEMS
    ]


def to_work_on(study: Study, condition: Condition, good: GoodScores) -> tuple[Ints, Ints]:
    """Of the labelled items that are not held out: the ones that the condition gets wrong, and
    all of them. Both lists begin with the largest error."""
    matched = _open_to_view(study, condition, good)
    items = worst_first(matched, matched.items)
    return items[item_errors(matched).wrong[items]], items


def prompt_of(condition: Condition) -> str:
    """Empty for scores that came without their prompt."""
    task = task_of(condition)
    return Form(task, condition.scale).prompt_text if task else ""


def prompt_diff(old: Condition, new: Condition) -> str:
    """Lines that begin with - have gone, and those with + are new. Empty if none differs."""
    before, after = prompt_of(old), prompt_of(new)
    lines = [] if before == after else difflib.ndiff(before.splitlines(), after.splitlines())
    return "\n".join(line for line in lines if line[0] != "?")


def _open_to_view(study: Study, condition: Condition, good: GoodScores) -> Matched:
    """The first run, with any pass mark applied, as in the verdict on a version."""
    scale = condition.scale
    hidden, gold = out_of_sight(study), study.gold_for(condition.criterion)
    assert gold is not None
    study = with_one_call(study, condition)
    if good.recodes(scale):
        answers = Answers(study, np.flatnonzero(study.scores(condition).covered))
        side = OutOfFold.of_plan(one_call(condition), answers, answers.narrowed(gold), scale)
        study = good.study_of(study, {condition: side})
        (condition,) = study.conditions
        gold = study.gold_for(condition.criterion)
        assert gold is not None
    return Matched(study.scores(condition).on(~hidden), gold)
