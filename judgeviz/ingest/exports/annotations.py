"""Tools that list annotations, by people or by judges, each with the name of what it rates.

A tool's reader yields a row for each. People's are gold, whether the file is given as scores or
as gold.
"""

from collections.abc import Callable, Iterable
from typing import Any

from judgeviz.ingest.exports.common import Reader, are_remarks, export_table
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table

_ROLES = {"item": ["item"], "response": ["output"], "prompt": ["input"], "group": ["group"]}


def annotation_reader(
    tool: str, wrote: Callable[[Record], bool], rows_of: Callable[[list[Record]], Iterable[Record]]
) -> Reader:
    def read(records: Iterable[Record], name: str) -> Table:
        rows = [row for row in rows_of(list(records)) if not isinstance(row["score"], list | dict)]
        # A scorer that failed does not always say which model it would have called.
        judges = {
            row["criterion"]: row["judge"]
            for row in rows
            if row.get("judge") and not row.get("by_person")
        }
        rows = [
            row | {"judge": row.get("judge") or judges.get(row["criterion"], tool)} for row in rows
        ]
        reading = f"an export of {tool}: each name that was rated is a criterion."
        return export_table(name, tool, reading, _without_remarks(rows), _ROLES, repeats="runs")

    return Reader(tool, wrote, read)


def rating(item: Any, rater: Any, criterion: str, score: Any) -> Record:
    return {
        "item": item,
        "judge": f"rater {rater}".strip() if not str(rater).startswith("rater") else rater,
        "criterion": criterion,
        "score": score,
        "by_person": True,
    }


def _without_remarks(rows: list[Record]) -> list[Record]:
    """A question may also ask for free text, or how sure the rater is."""
    texts: dict[str, list[str]] = {}
    for row in rows:
        if isinstance(row["score"], str):
            texts.setdefault(row["criterion"], []).append(row["score"])
    remarks = {name for name, said in texts.items() if are_remarks(said)}
    return [row for row in rows if row["criterion"] not in remarks | {"confidence"}]
