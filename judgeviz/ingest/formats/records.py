"""Records with nested keys as a table: `{"judge": {"name": ...}}` is the column `judge.name`."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table, text_cells, titled
from judgeviz.ingest.names import SYNONYMS, names_a_score

Record = dict[str, Any]

_RUNS, _RUN_KEYS = ("runs", "trials", "repeats", "votes"), set(SYNONYMS["run"])
# Their scores are a search engine's, of the pieces of one response, or of calls that were retried.
_NOT_JUDGEMENTS = re.compile(
    r"(?i)sources|contexts?|chunks|documents|docs|passages|retriev|hits|nodes|citations|(?<!re)search"
    r"|sentences|claim|statements|steps|attempt|history"
)
_OWN_SCORES = ("score", "verdict", "rating", "judge_score", "overall_score", "total_score")
_DEEPEST, _RECORDS_AT_ONCE = 8, 2000


def records_table(name: str, records: Iterable[Record]) -> Table:
    """Rows are numbered from 1. A record that lists several judgements is a row for each."""
    rows = (row for record in records for row in _rows(record))
    pieces, titles, count = [], set[str](), 0
    while chunk := list(islice(rows, _RECORDS_AT_ONCE)):
        present = dict.fromkeys(title for row in chunk for title in row)
        titles, count = titles | present.keys(), count + len(chunk)
        limits.check_columns(name, len(titles), count)
        limits.check_decisions(count)
        pieces.append(pa.table({_whole(title): _column(chunk, title) for title in present}))
    if not titles:
        raise InputError(f"{name} has no rows.")
    cells = text_cells(pieces)
    # An object that is null in some records is no column of its own.
    parents = cells.columns.intersection(
        [title.rpartition(".")[0] for title in titles if "." in title]
    )
    cells = cells.drop(columns=[title for title in parents if (cells[title] == "").all()])
    cells = titled([title if title.strip() else "column" for title in cells], cells)
    return Table(name, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)))


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return _whole(value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        return _whole(json.dumps(value, ensure_ascii=False, default=_plain, skipkeys=True))
    absent = value is None or value is pd.NA or value != value
    return "" if absent else str(value)


def holds_a_score(value: Any, depth: int = 0) -> bool:
    if isinstance(value, list):
        return depth > 0 and any(holds_a_score(member, depth) for member in value[:3])
    return isinstance(value, dict) and any(
        names_a_score(str(key)) or (depth < 3 and holds_a_score(member, depth + 1))
        for key, member in value.items()
    )


def has_own_score(record: Record) -> bool:
    return any(title in record for title in _OWN_SCORES)


def _rows(record: Record) -> Iterator[Record]:
    """A list of judgements in a record that has a score of its own is only that score's parts.
    Several lists that are alike are told apart by a column."""
    row = _flat(record)
    lists = {
        key: value
        for key, value in row.items()
        if isinstance(value, list) and value and all(map(holds_a_score, value))
        if not _NOT_JUDGEMENTS.search(key)
    }
    first = next(iter(lists.values()), None)
    if first is None or has_own_score(row):
        yield row
        return
    lists = {key: value for key, value in lists.items() if value[0].keys() == first[0].keys()}
    shared = {title: cell for title, cell in row.items() if title not in lists}
    for key, judgements in lists.items():
        named = shared | {"list": key} if len(lists) > 1 else shared
        for run, judgement in enumerate(judgements, 1):
            numbered = {"run": run} if key in _RUNS and not _RUN_KEYS & {*judgement} else {}
            for member in _rows(judgement):
                cells = {f"{key}.{t}" if t in shared else t: v for t, v in member.items()}
                yield numbered | named | cells


def _flat(record: Record, prefix: str = "", depth: int = 0) -> Record:
    """`pandas.json_normalize` took 6 times as long on 100,000 records, and makes floats of the
    integers in a column with gaps, which changes long ids."""
    row = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            row.update(_flat(value, f"{prefix}{key}.", depth + 1))
        else:
            row[f"{prefix}{key}"] = value
    return row


def _column(rows: list[Record], title: str) -> pa.Array:
    cells = [row.get(title) for row in rows]
    texts = [str(cell) if type(cell) is int else cell_text(cell) for cell in cells]
    return pa.array(texts, pa.large_string())


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _whole(text: str) -> str:
    """JSON can spell half of an emoji, as a reply that was cut off does, and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()
