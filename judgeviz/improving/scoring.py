"""Scoring new items with a judge file. This imports torch only for a local model."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.improving.asking import Asker, Item, OneItem
from judgeviz.improving.judge_file import JudgeFile, read_judge_file
from judgeviz.judges.backend import ERRORS, is_outage
from judgeviz.judges.connect import open_backend
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.items import Items, function_items, items_study, may_be_gold, note_columns
from judgeviz.judges.spec import GivenJudge, judge_named
from judgeviz.mitigate.scoring import scores_of, sent_on
from judgeviz.study.kinds import labels_of
from judgeviz.study.mapping import Mapping as ColumnMapping
from judgeviz.study.mapping import Roles
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

SENT_TO_PEOPLE = "sent on to people"
_NOT_ASKED = "it was not asked, as the judge had failed on item after item"
# The judge file says which columns held labels. A new guess could take one that the judge reads.
NO_GOLD: Roles = {"gold": []}
_PLACE = "place in the frame"
_QUEUED_A_WORKER = 8


@dataclass(frozen=True)
class Judgement:
    """One item's `score` on the judge's scale, or None and the `reason` that it has none.

    `label` is the score's name on a scale of words, or "pass" or "fail" where the judge has a pass
    mark. `answer` is what the model last wrote.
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
        self._recipe, self.scale, self._mark = recipe, recipe.levels, saved.pass_mark
        self._askers = {
            source: Asker(prompt, source, recipe, functions, connect)
            for source, prompt in zip(recipe.sources, saved.prompts, strict=True)
        }
        self._json_columns = [name for prompt in saved.prompts for name in prompt.json_columns]
        self._hidden = {name for prompt in saved.prompts for name in prompt.hidden}
        self._shown = {name for prompt in saved.prompts for name in prompt.shown}
        # A study names the parts of a nested column, which a caller gives whole.
        self._shown |= {name.split(".")[0] for name in self._shown}
        self.prompt = "\n\n".join(asker.forms[0].prompt_text for asker in self._askers.values())

    def __repr__(self) -> str:
        return f"LoadedJudge({', '.join(s.judge for s in self._askers)} on {self.scale})"

    def __call__(self, item: Item) -> Judgement:
        item, recipe = self._without_labels(item), self._recipe
        # A cascade's last judge is asked only if the first two disagree.
        first = recipe.members[:2] if recipe.blend == "cascade" else recipe.members
        sources = replace(recipe, members=first).sources
        replies = {source: self._askers[source].ask(item) for source in sources}
        if sent_on(recipe, OneItem(replies))[0]:
            if recipe.sends_to_people:
                return Judgement(None, reason=SENT_TO_PEOPLE)
            replies |= {s: self._askers[s].ask(item) for s in recipe.sources if s not in replies}
        score = float(scores_of(recipe, OneItem(replies))[0])
        last = [*replies.values()][-1]
        if np.isnan(score):
            failed = next((reply for reply in replies.values() if reply.reason), last)
            return Judgement(None, None, failed.reason or "it has no response", failed.answer)
        if self._mark:
            return Judgement(*self._mark.cut(score, recipe), None, last.answer)
        return Judgement(score, _label(score, self.scale), None, last.answer)

    def score(self, items: Items) -> pd.DataFrame:
        """Score many items at once. Each row has the fields of a `Judgement`.

        For a DataFrame the rows have its order and its index. For a table's path or a study, they
        have an `item` column with the id.
        """
        if isinstance(items, pd.DataFrame):
            return self._table(self._in_order(items) if len(items) else []).set_axis(items.index)
        study = items_study(items, ColumnMapping(columns=NO_GOLD))
        table = self._table(self._items(study))
        table.insert(0, "item", study.items.index)
        return table

    def _without_labels(self, item: Item, within: str = "") -> dict[str, object]:
        """The item without the columns that were withheld when the judge was measured. A new
        column is left out too, if its name says that it holds gold."""
        kept: dict[str, object] = {}
        for name, cell in item.items():
            path = f"{within}{name}"
            is_new = self._shown and not within and name not in self._shown
            if path in self._hidden or (is_new and may_be_gold(path)):
                continue
            has_parts = isinstance(cell, dict) and any(f"{path}." in one for one in self._hidden)
            kept[name] = self._without_labels(cell, f"{path}.") if has_parts else cell
        return kept

    def _items(self, study: Study) -> list[dict[str, object]]:
        """As the run that measured the judge gave them to it."""
        spec = next(iter(self._askers.values())).spec
        notes = [name for name in note_columns(study, spec) if name not in self._shown]
        spec = spec.model_copy(update={"hidden": [*spec.hidden, *notes]})
        return function_items(study, study.items.index, spec, self._json_columns)

    def _in_order(self, frame: pd.DataFrame) -> list[dict[str, object]]:
        """In the frame's order, where a study has them by id."""
        numbered = frame.assign(**{_PLACE: [f"row {n}" for n in range(len(frame))]})
        try:
            study = items_study(numbered, ColumnMapping(columns=NO_GOLD | {"other": [_PLACE]}))
        except InputError:  # Scoring does not need ids that differ.
            study = items_study(numbered, ColumnMapping(columns=NO_GOLD | {"item": []}))
        by_place = {item.pop(_PLACE): item for item in self._items(study)}
        for item in (item for item in by_place.values() if "item (column)" in item):
            item["item"] = item.pop("item (column)")
        return [by_place[place] for place in numbered[_PLACE]]

    def _table(self, items: list[dict[str, object]]) -> pd.DataFrame:
        rows = []
        for judgement in self._judged(items):
            rows.append(astuple(judgement))
            progress.report("Scoring", len(rows) / len(items))
        table = pd.DataFrame(rows, columns=list(Judgement.__annotations__)).astype({"score": float})
        return table if self.scale.labels or self._mark else table.drop(columns="label")

    def _judged(self, items: list[dict[str, object]]) -> Iterator[Judgement]:
        """In order. After an outage the rest are not asked, and what was paid for is kept."""
        workers = min(asker.concurrency for asker in self._askers.values())
        waiting, failures, recovered_from = iter(items), 0, 0
        with ThreadPoolExecutor(workers) as pool:
            size = 1  # The first call also learns what a server takes.
            while not is_outage(failures, recovered_from) and (
                batch := list(islice(waiting, size))
            ):
                for judgement in pool.map(self, batch):
                    if judgement.reason in ERRORS:
                        failures += 1
                    else:
                        failures, recovered_from = 0, recovered_from + failures
                    yield judgement
                size = workers if failures else workers * _QUEUED_A_WORKER
        yield from (Judgement(None, reason=_NOT_ASKED) for _ in waiting)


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


def _label(score: float, scale: Scale) -> str | None:
    return labels_of(np.array([score]), scale)[0] if scale.labels else None
