"""Scoring new items with a judge file. This imports torch only for a local model."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Floats, Ints
from judgeviz.errors import InputError
from judgeviz.improving.examples import with_notes_on_gold
from judgeviz.improving.judge_file import JudgeFile, SavedPrompt, read_judge_file
from judgeviz.judges.backend import ERRORS, Answer, Unscored
from judgeviz.judges.connect import open_backend
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.items import Items, function_items, items_study
from judgeviz.judges.naming import MODEL_SETTINGS
from judgeviz.judges.one_call import ask, read_levels
from judgeviz.judges.prompts import Form
from judgeviz.judges.reading import scores_in
from judgeviz.judges.spec import GivenJudge, JudgeSpec, RunSpec, judge_named
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.mitigate.scoring import Answers, scores_of, sent_on
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import PAIR_ORDER
from judgeviz.study.kinds import TIE, kind_of, side_of
from judgeviz.study.mapping import Mapping as ColumnMapping
from judgeviz.study.probabilities import Probabilities, draw, item_seed, tempered, uniforms
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import surface
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

Item = Mapping[str, Any]

SENT_TO_PEOPLE = "sent on to people"
_NOT_ASKED = "it was not asked, as the judge had failed on item after item"
_OUTAGE, _QUEUED_A_WORKER = 10, 8
_SETTINGS = (*MODEL_SETTINGS, "max_new_tokens")
_ONE_ID = np.array(["item"], dtype=object)


@dataclass(frozen=True)
class Judgement:
    """One item's `score` on the judge's scale, or None and the `reason` that it has none.

    `label` is the score's name, on a scale of words. `answer` is what the model last wrote.
    """

    score: float | None
    label: str | None = None
    reason: str | None = None
    answer: str | None = None


def load_judge(
    path: str | os.PathLike[str], function: GivenJudge | Mapping[str, GivenJudge] | None = None
) -> "LoadedJudge":
    """The judge in a judge file, ready to be called on an item.

    Parameters
    ----------
    path
        A file that `improve` wrote.
    function
        For a judge that is a function, since the file holds no code: the function, or
        "file.py:function". Where the file has several, a dict by their names.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> def by_length(item):
    ...     return min(len(item["response"].split()), 5)
    >>> responses = [f"{'very ' * (n % 5)}good{n}" for n in range(100)]
    >>> items = pd.DataFrame({"response": responses, "gold": [n % 5 + 1 for n in range(100)]})
    >>> _ = judgeviz.improve(by_length, items, out="judge.json")
    >>> judge = judgeviz.load_judge("judge.json", by_length)
    >>> judge({"response": "It is so."}).score
    3.0
    """
    return LoadedJudge(read_judge_file(Path(path)), function)


class LoadedJudge:
    """Call it with a dict of an item's columns to get a `Judgement`. `scale` is that of its scores,
    and `prompt` is its prompt as plain text."""

    def __init__(
        self, saved: JudgeFile, function: GivenJudge | Mapping[str, GivenJudge] | None = None
    ) -> None:
        recipe, connect = saved.recipe, cache(open_backend)
        functions = _functions(saved, function)
        self._recipe, self.scale = recipe, recipe.levels
        self._askers = {
            source: _Asker(prompt, source, _runs(recipe, source), functions, connect)
            for source, prompt in zip(recipe.sources, saved.prompts, strict=True)
        }
        self._json_columns = [name for prompt in saved.prompts for name in prompt.json_columns]
        self.prompt = "\n\n".join(asker.forms[0].prompt_text for asker in self._askers.values())

    def __repr__(self) -> str:
        return f"LoadedJudge({', '.join(s.judge for s in self._askers)} on {self.scale})"

    def __call__(self, item: Item) -> Judgement:
        item, recipe = dict(item), self._recipe
        # A cascade's last judge is asked only if the first two disagree.
        first = recipe.members[:2] if recipe.blend == "cascade" else recipe.members
        sources = replace(recipe, members=first).sources
        replies = {source: self._askers[source].ask(item) for source in sources}
        if sent_on(recipe, _OneItem(replies))[0]:
            if recipe.sends_to_people:
                return Judgement(None, reason=SENT_TO_PEOPLE)
            replies |= {s: self._askers[s].ask(item) for s in recipe.sources if s not in replies}
        score = float(scores_of(recipe, _OneItem(replies))[0])
        last = [*replies.values()][-1]
        if np.isnan(score):
            failed = next((reply for reply in replies.values() if reply.reason), last)
            return Judgement(None, None, failed.reason or "it has no response", failed.answer)
        return Judgement(score, _label(score, self.scale), None, last.answer)

    def score(self, items: Items) -> pd.DataFrame:
        """Score many items at once. Each row has the fields of a `Judgement`.

        For a DataFrame the rows have its order and its index. For a table's path or a study, they
        have an `item` column with the id.
        """
        if isinstance(items, pd.DataFrame):
            return self._table(items.to_dict("records")).set_axis(items.index)
        study = items_study(items, ColumnMapping())
        study = with_notes_on_gold(study, next(iter(self._askers.values())).spec)
        table = self._table(function_items(study, study.items.index, self._json_columns))
        table.insert(0, "item", study.items.index)
        return table

    def _table(self, items: list[dict[str, object]]) -> pd.DataFrame:
        rows = []
        for judgement in self._judged(items):
            rows.append(astuple(judgement))
            progress.report("Scoring", len(rows) / len(items))
        table = pd.DataFrame(rows, columns=list(Judgement.__annotations__)).astype({"score": float})
        return table if self.scale.labels else table.drop(columns="label")

    def _judged(self, items: list[dict[str, object]]) -> Iterator[Judgement]:
        """In order. After an outage the rest are not asked, and what was paid for is kept."""
        workers = min(asker.concurrency for asker in self._askers.values())
        waiting, failures = iter(items), 0
        with ThreadPoolExecutor(workers) as pool:
            size = 1  # The first call also learns what a server takes.
            while failures < _OUTAGE and (batch := list(islice(waiting, size))):
                for judgement in pool.map(self, batch):
                    failures = failures + 1 if judgement.reason in ERRORS else 0
                    yield judgement
                size = workers if failures else workers * _QUEUED_A_WORKER
        yield from (Judgement(None, reason=_NOT_ASKED) for _ in waiting)


@dataclass
class _Replies:
    """What one source made of one item. `scores` has a list of runs for each order, and
    `probabilities` a row for each."""

    scores: list[list[float]] = field(default_factory=list)
    probabilities: list[Probabilities] = field(default_factory=list)
    response: str | None = None
    reason: str | None = None
    answer: str | None = None


class _Asker:
    """Puts an item to one of a recipe's sources, as the run that measured it did. An item with the
    same id gets the same seeds, and so from a steady model the same score."""

    def __init__(
        self,
        saved: SavedPrompt,
        source: Source,
        runs: int,
        functions: Mapping[str, JudgeFunction],
        connect: Callable[[JudgeSpec], Any],
    ) -> None:
        task, judge = saved.task, saved.judge
        if judge.function:
            judge = judge.model_copy(update={"function": functions[judge.function.name]})
            _check_accepts(functions[judge.model], saved, source)
        settings = {k: v for k, v in source.settings.items() if k in _SETTINGS}
        keys = {"judges": [judge], "task": task, "fields": saved.fields}
        self.spec = spec = RunSpec.of(keys | settings, "The judge file")
        self._saved, self._runs, self._connect = saved, runs, connect
        orders = ["ab", "ba"] if source.in_both_orders else [source.settings.get(PAIR_ORDER)]
        self.forms = [
            Form(task, source.levels, spec.levels, spec.range_first, swapped=order == "ba")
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

    def ask(self, item: Item) -> _Replies:
        name = str(item.get("item", item.get("id", item)))
        replies = _Replies(response=item.get(self._saved.response or ""))
        item = {**item, **self._fields(item)}
        add = self._add_draws if self._saved.reads_probabilities else self._add_answers
        for form, condition in zip(self.forms, self._conditions, strict=True):
            replies.scores.append([])
            add(replies, item, name, form, condition)
        return replies

    def _add_answers(
        self, replies: _Replies, item: Item, name: str, form: Form, condition: Condition
    ) -> None:
        for run in range(self._runs):
            seed = item_seed(self.spec.seed, condition.id, f"{name}/{run}")
            answer = ask(self._backend, self.spec, form, item, condition.temperature, seed)
            parsed = scores_in(answer, form)[self._criterion or ""]
            replies.answer = answer.text if isinstance(answer, Answer) else answer.answer
            replies.reason = replies.reason or parsed.reason
            if parsed.score is not None:
                replies.scores[-1].append(parsed.score)

    def _add_draws(
        self, replies: _Replies, item: Item, name: str, form: Form, condition: Condition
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


class _OneItem(Answers):
    """One item's replies, in the form that recipes read. Building a study for it would take longer
    than many models do."""

    def __init__(self, replies: Mapping[Source, _Replies]) -> None:
        super().__init__(_study_of_one(), np.zeros(1, dtype=np.int64))
        self._replies = defaultdict(_Replies, replies)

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


def _functions(
    saved: JudgeFile, given: GivenJudge | Mapping[str, GivenJudge] | None
) -> dict[str, JudgeFunction]:
    """The code for each function that the file names: the caller's, or else the operator's."""
    named = {f.name: f for prompt in saved.prompts if (f := prompt.judge.function)}
    if given is not None and not isinstance(given, Mapping):
        if len(named) != 1:
            raise InputError(
                f"This judge file names {len(named)} functions, so one cannot stand for them. "
                "Give a dict of them by name, or none for a model."
            )
        given = dict.fromkeys(named, given)
    for name, function in named.items():
        if code := (given or {}).get(name):
            if not (supplied := judge_named(code).function):
                raise InputError(f'"{code}" is not a function. Write it as in my_eval.py:judge.')
            named[name] = supplied
        elif not function.is_listed:
            raise InputError(
                f'This judge is the function "{name}", and a judge file holds no code. Give the '
                f"function too: --function my_eval.py:{name}, or function={name} in Python."
            )
    return named


def _check_accepts(function: JudgeFunction, saved: SavedPrompt, source: Source) -> None:
    """Without them it would not be the judge that was measured."""
    task = saved.task
    needed = {
        "instructions": task.instructions or task.examples,
        "scale": source.levels != Scale.parse(task.scale, task.nominal) and not task.criteria,
        "temperature": source.temperature is not None,
    }
    for option in (name for name, used in needed.items() if used and name not in function.accepts):
        raise InputError(
            f'The judge file sets "{option}", and the function {function.name} has no such '
            "parameter. Give the function that the file was made with."
        )


def _label(score: float, scale: Scale) -> str | None:
    if not scale.labels:
        return None
    if kind_of(scale) == "pairwise" and side_of(np.array(score), scale) == TIE:
        return "tie"
    return scale.labels[scale.bin(np.array([score]))[0]]
