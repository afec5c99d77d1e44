"""What the readers of exports share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.formats.records import Record, records_table
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.study.scale import Scale

JUDGE_FAILED = "the judge failed to give a score"
_ROLES = ("judge", "criterion", "run", "score", "answer", "reasoning", "order")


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
    names, any others in `roles`, a `failure` if the tool could not score it, and `by_person` if
    it is gold."""
    failures, people = dict[int, str](), dict[str, None]()

    def scored() -> Iterator[Record]:
        number = 0
        for number, row in enumerate(rows, 1):
            if failure := row.pop("failure", None):
                failures[number] = failure
            if row.pop("by_person", False):
                people[row["judge"]] = None
            yield {key: _unnested(value) for key, value in row.items()}
        if not number:
            raise InputError(f"{name} was read as {reading.partition(':')[0]}, and has no scores.")

    cells = records_table(name, scored()).cells
    cells = cells.loc[:, (cells != "").any() | cells.columns.isin(("score", "answer"))]
    named = {role: [role] for role in _ROLES} | dict(roles)
    present = {role: [c for c in columns if c in cells] for role, columns in named.items()}
    scales = _unused_scales(cells) | dict(scales or {})
    export = Export(tool, present, scales, list(people), failures, repeats=repeats)
    return Table(name, cells, notes=(f"read as {reading}",), export=export)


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
