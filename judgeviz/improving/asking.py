"""One new item put to one of a judge file's prompts, and the replies as a recipe reads them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats, Ints
from judgeviz.errors import InputError
from judgeviz.improving.judge_file import SavedPrompt
from judgeviz.judges.backend import Answer, Unscored
from judgeviz.judges.function.judge import lacking_parameter
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.naming import settings_among
from judgeviz.judges.one_call import ask, read_levels
from judgeviz.judges.prompts import Form
from judgeviz.judges.reading import scores_in
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import PAIR_ORDER
from judgeviz.study.probabilities import Probabilities, call_seed, draw, tempered, uniforms
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import surface
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

Item = Mapping[str, Any]

_ONE_ID = np.array(["item"], dtype=object)


@dataclass
class Replies:
    """What one source made of one item. `scores` has a list of runs for each order, and
    `probabilities` a row for each."""

    scores: list[list[float]] = field(default_factory=list)
    probabilities: list[Probabilities] = field(default_factory=list)
    response: str | None = None
    reason: str | None = None
    answer: str | None = None


class Asker:
    """Puts an item to one of a recipe's sources, as the run that measured it did. An item with the
    same id gets the same seeds, and so from a steady model the same score."""

    def __init__(
        self,
        saved: SavedPrompt,
        source: Source,
        recipe: Recipe,
        functions: Mapping[str, JudgeFunction],
        connect: Callable[[JudgeSpec], Any],
    ) -> None:
        task, judge = saved.task, saved.judge
        if judge.function:
            judge = judge.model_copy(update={"function": functions[judge.function.name]})
            _check_accepts(functions[judge.model], saved, source)
        settings = settings_among(source.settings)
        keys = {"judges": [judge], "task": task, "fields": saved.fields, "hidden": saved.hidden}
        self.spec = spec = RunSpec.of(keys | settings, "The judge file")
        self._saved, self._runs, self._connect = saved, _runs(recipe, source), connect
        orders = ["ab", "ba"] if source.in_both_orders else [source.settings.get(PAIR_ORDER)]
        # A criterion with a scale of its own is one part of an answer on the task's scale.
        has_its_own = task.scale and task.criteria.get(source.criterion or "")
        scale = Scale.parse(task.scale, task.nominal) if has_its_own else source.levels
        self.forms = [
            Form(task, scale, spec.levels, spec.range_first, swapped=order == "ba")
            for order in orders
        ]
        self._conditions = [
            Condition(
                source.judge,
                source.levels,
                source.variant,
                source.criterion,
                source.temperature,
                source.settings | ({PAIR_ORDER: order} if order else {}),
            )
            for order in orders
        ]
        self._columns = {name: saved.fields.get(name, name) for name in task.fields}
        self._criterion = source.criterion if task.criteria else ""

    @cached_property
    def _backend(self) -> Any:
        return self._connect(self.spec.judges[0])

    @property
    def concurrency(self) -> int:
        (judge,) = self.spec.judges
        if judge.is_local:
            return 1
        return int((judge.function or self._backend.server).concurrency)

    def ask(self, item: Item) -> Replies:
        name = str(item.get("item", item.get("id", item)))
        replies = Replies(response=item.get(self._saved.response or ""))
        item = {**item, **self._fields(item)}
        add = self._add_draws if self._saved.reads_probabilities else self._add_answers
        for form, condition in zip(self.forms, self._conditions, strict=True):
            replies.scores.append([])
            add(replies, item, name, form, condition)
        return replies

    def _add_answers(
        self, replies: Replies, item: Item, name: str, form: Form, condition: Condition
    ) -> None:
        for run in range(self._runs):
            seed = call_seed(self.spec.seed, condition.id, name, run)
            answer = ask(self._backend, self.spec, form, item, condition.temperature, seed)
            parsed = scores_in(answer, form)[self._criterion or ""]
            # With a pair's responses swapped, "A" would seem to contradict the score.
            if not (form.swapped and replies.answer):
                replies.answer = answer.text if isinstance(answer, Answer) else answer.answer
            replies.reason = replies.reason or parsed.reason
            if parsed.score is not None:
                replies.scores[-1].append(parsed.score)

    def _add_draws(
        self, replies: Replies, item: Item, name: str, form: Form, condition: Condition
    ) -> None:
        read = read_levels(self._backend, self.spec, form, item)
        if isinstance(read, Unscored):
            replies.reason, replies.answer = read.reason, read.answer
            return
        stops = None if read.stop_entropy is None else read.stop_entropy[None]
        stored = Probabilities(_ONE_ID, read.logprobs[None], read.paths, stops)
        chance = tempered(stored, condition.temperature or 0, self.spec.top_p)
        numbers = uniforms(self.spec.seed, condition.prompt_id, [name], self._runs)
        replies.scores[-1] += list(condition.scale.levels[draw(chance, numbers)[0]])
        replies.probabilities.append(stored)

    def _fields(self, item: Item) -> dict[str, Any]:
        fields = {}
        for name, column in self._columns.items():
            if column not in item and name not in item:
                have = ", ".join(map(str, item)) or "none"
                raise InputError(f'The judge needs "{column}", and the item has: {have}.')
            fields[name] = item[column if column in item else name]
        return fields


class OneItem(Answers):
    """One item's replies, in the form that recipes read. Building a study for it would take longer
    than many models do."""

    def __init__(self, replies: Mapping[Source, Replies]) -> None:
        super().__init__(_study_of_one(), np.zeros(1, dtype=np.int64))
        self._replies = defaultdict(Replies, replies)

    def runs(self, source: Source) -> Ratings:
        orders = self._replies[source].scores or [[]]
        ratings = [
            Ratings(
                source.levels,
                1,
                np.zeros(len(runs), np.int64),
                np.arange(len(runs)),
                np.array(runs),
            )
            for runs in orders
        ]
        return Ratings.of_orders(*ratings) if len(ratings) == 2 else ratings[0]

    def probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        none = Probabilities(_ONE_ID[:0], np.zeros((0, source.levels.size)))
        stored = Probabilities.join(self._replies[source].probabilities or [none])
        return stored, np.zeros(len(stored.items), dtype=np.int64)

    def surface(self, source: Source) -> Floats:
        response = self._replies[source].response
        return surface(Study("item", pd.DataFrame({"response": [response]})), "response")


@cache
def _study_of_one() -> Study:
    return Study("item", pd.DataFrame(index=pd.Index(_ONE_ID)))


def _runs(recipe: Recipe, source: Source) -> int:
    def runs(member: Member) -> int:
        return member.runs or member.runs_seen or 1

    read = (m for m in recipe.members if m.source == source and m.basis == "runs")
    return max(map(runs, read), default=1)


def _check_accepts(function: JudgeFunction, saved: SavedPrompt, source: Source) -> None:
    """Without them it would not be the judge that was measured."""
    task = saved.task
    sets_scale = source.levels != Scale.parse(task.scale, task.nominal) and not task.criteria
    if option := lacking_parameter(function, task, sets_scale, source.temperature is not None):
        raise InputError(
            f'The judge file sets "{option}", and the function {function.name} has no such '
            "parameter. Give the function that the file was made with."
        )
