"""What the readers of exports share."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.formats.records import Record, records_table
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.numerals import counted, to_numbers
from judgeviz.study.customary import gives_no_verdict
from judgeviz.study.scale import Scale

JUDGE_FAILED = "the judge failed to give a score"
MOST_CHOICES, LONGEST_CHOICE = 12, 40
LOWER_IS_BETTER = {"minimize": True, "maximize": False}  # By Phoenix's `direction`.
_ROLES = ("judge", "criterion", "run", "score", "answer", "reasoning", "order", "time")


@dataclass(frozen=True)
class Reader:
    """`wrote` sees the first record of a JSON file, or a table's titles. `read` takes all the
    records, and the file's name."""

    tool: str
    wrote: Callable[[Record], bool]
    read: Callable[[Iterable[Record], str], Table]


def having(*keys: str) -> Callable[[Record], bool]:
    return lambda first: set(keys) <= first.keys()


def export_table(
    name: str,
    tool: str,
    reading: str,
    rows: Iterable[Record],
    roles: Mapping[str, Sequence[str]],
    scales: Mapping[str, Scale] | None = None,
    repeats: Literal["runs"] | None = None,
) -> Table:
    """`reading` tells the user how the export was taken. Each row has its roles under their own
    names, and any others in `roles`. It may also have these keys, which do not become columns:

    `failure`: why the tool could not score it. `by_person`: it is gold. `lower_is_better`: what
    the tool says of its criterion. `left_out`: what it is, such that it does not count.
    """
    failures, people, directions = dict[int, str](), dict[str, None](), dict[str, bool]()
    left_out = Counter[str]()

    def scored() -> Iterator[Record]:
        number = 0
        for row in rows:
            if why := row.pop("left_out", None):
                left_out[why] += 1
                continue
            number += 1
            if failure := row.pop("failure", None):
                failures[number] = failure
            if row.pop("by_person", False):
                people[row["judge"]] = None
            if (lower := row.pop("lower_is_better", None)) is not None:
                directions[row["criterion"]] = lower
            yield {key: _unnested(value) for key, value in row.items()}
        if not number:
            cause = "".join(f" Its ratings are {why}." for why in left_out)
            kind = reading.partition(":")[0]
            raise InputError(f"{name} was read as {kind}, and has no scores.{cause}")

    cells = records_table(name, scored()).cells
    cells = cells.loc[:, (cells != "").any() | cells.columns.isin(("score", "answer"))]
    named = {role: [role] for role in _ROLES} | dict(roles)
    present = {role: [c for c in columns if c in cells] for role, columns in named.items()}
    scales = _unused_scales(cells) | dict(scales or {})
    export = Export(
        tool, present, scales, list(people), failures, repeats=repeats, lower_is_better=directions
    )
    notes = [f"left out {counted(count, 'rating')}: {why}." for why, count in left_out.items()]
    return Table(name, cells, notes=(f"read as {reading}", *notes), export=export)


def stated_direction(outcomes: Iterable[tuple[Any, Any, bool | None]]) -> bool | None:
    """Whether lower is better, from each score, its threshold and whether it passed. None if they
    do not say, or contradict each other."""
    said = {
        passed == (score < threshold)
        for score, threshold, passed in outcomes
        if None not in (score, threshold, passed) and abs(score - threshold) > 0
    }
    return bool(said.pop()) if len(said) == 1 else None


def are_remarks(cells: Sequence[str]) -> bool:
    """Whether what a tool lists among its scores is free text: mostly sentences, or mostly
    texts that come only once."""
    texts = pd.Index(cells, dtype="str")
    words = [text for text in texts[np.isnan(to_numbers(texts))] if not gives_no_verdict(text)]

    def are_most(chosen: Collection[str]) -> bool:
        return 2 * len(chosen) > len(cells)

    sentences = [text for text in words if text.endswith(".") or len(text) > LONGEST_CHOICE]
    return are_most(sentences) or (len(set(words)) > MOST_CHOICES and are_most(set(words)))


def message_text(content: Any) -> str:
    """Chat content, which is text, a list of parts or a list of messages."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(message_text, content)))
    if isinstance(content, dict):
        return message_text(content.get("content") or content.get("text"))
    return "" if content is None else str(content)


def _unused_scales(cells: pd.DataFrame) -> dict[str, Scale]:
    """A criterion that failed throughout has no scale to infer, and must not stop the rest."""
    if not {"criterion", "score"} <= set(cells):
        return {}
    scored = (cells["score"] != "").groupby(cells["criterion"]).any()
    return dict.fromkeys(scored.index[~scored], Scale(0, 1, 0))


def _unnested(value: Any) -> Any:
    """A list of objects here describes the item, and must not become rows of its own."""
    if isinstance(value, dict):
        return {key: _unnested(member) for key, member in value.items()}
    return tuple(value) if isinstance(value, list) else value
