"""A judge file: the models, prompts and recipe that together score new items.

It names servers and functions, and holds no address, key or code. The operator's config, or the
caller, says what those names stand for.
"""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from judgeviz.errors import InputError
from judgeviz.improving.good_scores import GoodScores, as_graded
from judgeviz.judges.items import function_items, note_columns
from judgeviz.judges.naming import judge_of
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.tasks import Task, task_of
from judgeviz.mitigate.recipe import MOST_BYTES, Recipe, Source, recipes_as_json, recipes_in
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.pass_mark import PASS_FAIL, mark_on, passes
from judgeviz.study.responses import response_column
from judgeviz.study.study import Study
from judgeviz.validation import validated

FORMAT = 1


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SavedPrompt(_Strict):
    """How to get the answers for one of the recipe's sources. `fields` has the column for each of
    the task's fields, and `response` is the one that is judged. A function gets its `json_columns`
    as numbers or lists. It was `shown` some columns, and not the `hidden` ones, such as gold."""

    judge: JudgeSpec
    task: Task
    fields: dict[str, str] = {}
    response: str | None = None
    json_columns: list[str] = []
    shown: list[str] = []
    hidden: list[str] = []
    reads_probabilities: bool = False


class Measured(_Strict):
    """The judge's metrics on so many `items` that played no part in making it."""

    items: int
    metrics: dict[str, dict[str, float | None]]
    summary: str = ""

    @classmethod
    def of(cls, items: int, metrics: Mapping[str, Estimate], summary: str) -> "Measured":
        defined = {name: figure.to_dict() for name, figure in metrics.items() if figure.defined}
        return cls(items=items, metrics=defined, summary=summary)


class PassMark(_Strict):
    """This grade and the better ones are labelled "pass"."""

    score: float
    lower_is_better: bool = False

    @classmethod
    def of(cls, good: GoodScores, study: Study, condition: Condition) -> "PassMark | None":
        """None if the judge was measured by its grades, or gives a verdict itself."""
        if good.pass_at is None or kind_of(condition.scale) != "graded":
            return None
        lower = good.is_lower_better(study, condition.criterion)
        return cls(score=mark_on(good.pass_at, condition.scale, {lower}), lower_is_better=lower)

    def cut(self, score: float, recipe: Recipe) -> tuple[float, str]:
        """The grade that is held to the mark, and its label. An audit of that grade agrees."""
        grades = as_graded(np.array([score]), recipe, recipe.levels)
        passed = passes(grades, recipe.levels, self.score, self.lower_is_better)
        return float(grades[0]), PASS_FAIL.name_of(passed[0])


class JudgeFile(_Strict):
    """`prompts` has an entry for each source of the recipe, in the same order. `recipe_file` is as
    a recipe's own file, with its own format number."""

    format: int = Field(default=FORMAT, ge=1)
    prompts: list[SavedPrompt] = Field(min_length=1)
    recipe_file: dict[str, Any]
    pass_mark: PassMark | None = None
    measured: Measured

    @classmethod
    def of(
        cls,
        study: Study,
        recipe: Recipe,
        measured: Measured,
        pass_mark: PassMark | None = None,
    ) -> "JudgeFile":
        """For a recipe whose judges were all run by judgeviz, which so knows their prompts."""
        conditions = {Source.of(condition): condition for condition in study.design.conditions}
        prompts = [_saved(study, conditions[source]) for source in recipe.sources]
        recipe_file = json.loads(recipes_as_json([recipe]))
        return cls(prompts=prompts, recipe_file=recipe_file, pass_mark=pass_mark, measured=measured)

    @cached_property
    def recipe(self) -> Recipe:
        return recipes_in(json.dumps(self.recipe_file).encode(), "The judge's recipe")[0]

    def as_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def can_be_saved(study: Study, recipe: Recipe) -> bool:
    """Whether the study knows the model and the prompt behind each of the recipe's sources."""
    known = {Source.of(c) for c in study.design.conditions if c.provenance.model and task_of(c)}
    return known.issuperset(recipe.sources)


def quotes_items(text: str) -> bool:
    """Whether a judge file has worked examples. One that cannot be read may have."""
    try:
        return any(prompt.task.examples for prompt in JudgeFile.model_validate_json(text).prompts)
    except ValueError:
        return True


def read_judge_file(path: Path) -> JudgeFile:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is over the limit of {MOST_BYTES:,} bytes for a judge.")
        values = json.loads(path.read_bytes())
    except OSError as why:
        raise InputError(f"{path} cannot be read: {why.strerror}.") from why
    except (json.JSONDecodeError, UnicodeError, RecursionError) as why:
        raise InputError(f"{path.name} is not a judge file, which is JSON: {why}.") from why
    if not isinstance(values, dict) or "recipes" in values or "format" not in values:
        raise InputError(f"{path.name} is not a judge file. Save one with judgeviz improve --out.")
    saved = validated(JudgeFile, values, FORMAT, path.name)
    if len(saved.prompts) != len(saved.recipe.sources):
        raise InputError(f"{path.name} needs one prompt for each judge in its recipe.")
    return saved


def _saved(study: Study, condition: Condition) -> SavedPrompt:
    made, task = condition.provenance, task_of(condition)
    if not (task and made.model):
        raise InputError(f"The scores of {condition.judge} came without their model and prompt.")
    judge = judge_of(study, condition)
    shown, hidden = (
        _columns_of_a_function(study, judge, task, made.fields) if judge.function else ([], [])
    )
    return SavedPrompt(
        judge=judge,
        task=task,
        fields=made.fields,
        response=response_column(study, condition),
        json_columns=study.json_columns if judge.function else [],
        shown=shown,
        hidden=hidden,
        reads_probabilities=study.probabilities_of(condition) is not None,
    )


def _columns_of_a_function(
    study: Study, judge: JudgeSpec, task: Task, fields: dict[str, str]
) -> tuple[list[str], list[str]]:
    """The columns that it is given, and those of the study's files that it is not."""
    spec = RunSpec.of({"judges": [judge], "task": task, "fields": fields})
    (record,) = function_items(study, study.items.index[:1], spec)
    notes = note_columns(study, spec)
    shown = [name for name in record if name not in notes]
    return shown, sorted({title for title, _ in study.columns_read} - {*shown})
