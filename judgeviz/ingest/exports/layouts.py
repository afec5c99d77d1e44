"""Tools that export a table with a column for each metric, as layouts.toml declares them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from judgeviz.ingest.exports.common import LOWER_IS_BETTER, are_remarks
from judgeviz.ingest.formats.records import cell_text
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.ingest.names import PEOPLE, names_a_criterion, names_a_measure, words_of
from judgeviz.numerals import mostly_numeric, to_numbers
from judgeviz.structured import structured
from judgeviz.study.scale import Scale


@dataclass(frozen=True)
class Layout:
    """All strings are patterns for titles. A table is the tool's if it has each of `needs`.

    `score` matches the columns of scores, and its group is the criterion, which {} stands for in
    `reasoning` and `direction`. Where the tool names them freely, `by_values` lets only those that
    hold scores count. The cells of `nested` columns hold objects, and the criteria in `shares` run
    from 0 to 1. With `answers_anew`, a row that repeats an id is another response.
    """

    tool: str
    needs: list[str]
    score: str
    roles: Mapping[str, str] = field(default_factory=dict)
    reasoning: str = ""
    direction: str = ""
    shares: str = ""
    by_values: bool = False
    nested: str = ""
    answers_anew: bool = False


_DECLARED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_LAYOUTS = [Layout(**keys) for keys in _DECLARED["layout"]]


def read(table: Table) -> Table | None:
    for layout in _LAYOUTS:
        fits = all(_titles(table, pattern) for pattern in layout.needs)
        if fits and (export := _read(table, layout)):
            return export
    return None


def _read(table: Table, layout: Layout) -> Table | None:
    table = _unnested(table, layout.nested)
    roles = {
        role: titles[:1]
        for role, title in layout.roles.items()
        if (titles := _titles(table, title))
    }
    criteria = {
        title: re.fullmatch(layout.score, title)[1]  # type: ignore[index]
        for title in _titles(table, layout.score)
        if PEOPLE.isdisjoint(words_of(title))
    }
    if layout.by_values:
        criteria = {t: name for t, name in criteria.items() if _holds_scores(table.cells[t])}
    filled = {title: table.cells[title][table.cells[title] != ""] for title in criteria}
    remarks = [title for title, cells in filled.items() if are_remarks(cells[:1000].tolist())]
    criteria = {title: name for title, name in criteria.items() if title not in remarks}
    if not criteria:
        return None
    scored = [title for title in criteria if (table.cells[title] != "").any()]
    scales = {criteria[title]: Scale(0, 1, 0) for title in criteria if title not in scored}
    roles["criteria" if all(criteria.values()) else "score"] = list(criteria)
    if layout.reasoning:
        patterns = (layout.reasoning.format(re.escape(name)) for name in criteria.values())
        roles["reasoning"] = [title for pattern in patterns for title in _titles(table, pattern)]
    for title in roles.get("judge", []):  # A row whose judge failed does not name it.
        named = table.cells[title].replace("", None).ffill().bfill().fillna(layout.tool)
        table = replace(table, cells=table.cells.assign(**{title: named}))
    scales |= {
        name: Scale(0, 1, 0)
        for name in criteria.values()
        if layout.shares and re.fullmatch(layout.shares, name)
    }
    if layout.answers_anew and (ids := roles.get("item")):
        table, roles = _numbered_repeats(table, roles, ids)
    if layout.tool == "AlpacaEval":
        table, scales = _alpaca_eval(table)
    lower_is_better = {
        name: LOWER_IS_BETTER[direction]
        for name in criteria.values()
        for title in _titles(table, layout.direction.format(re.escape(name)))
        for direction in LOWER_IS_BETTER.keys() & set(table.cells[title])
    }
    export = Export(
        layout.tool,
        roles,
        scales,
        criteria=criteria,
        has_users_columns=True,
        lower_is_better=lower_is_better,
    )
    notes = [f"read as an export of {layout.tool}."]
    notes += [f'"{title}" holds remarks, so it is not read as scores.' for title in remarks]
    return replace(table, notes=(*table.notes, *notes), export=export)


def _titles(table: Table, pattern: str) -> list[str]:
    return [title for title in table.cells if pattern and re.fullmatch(pattern, title)]


def _holds_scores(cells: pd.Series) -> bool:
    title, start = str(cells.name), cells[:1000]
    if (cells == "").all():
        return names_a_criterion(title)
    return mostly_numeric(start) and not (names_a_measure(title) or (to_numbers(start) > 10).any())


def _unnested(table: Table, pattern: str) -> Table:
    cells = table.cells
    for title in _titles(table, pattern):
        objects = [
            each if isinstance(each := structured(cell), dict) else {} for cell in cells[title]
        ]
        inner = pd.json_normalize(objects).set_axis(cells.index).map(cell_text).astype("str")
        cells = cells.drop(columns=title).assign(**inner.add_prefix(f"{title}."))
    return replace(table, cells=cells)


def _numbered_repeats(
    table: Table, roles: dict[str, list[str]], ids: list[str]
) -> tuple[Table, dict[str, list[str]]]:
    """Each repetition runs the application again, so it is an item of its own."""
    turn = table.cells.groupby([*ids, *roles.get("system", [])]).cumcount() + 1
    if turn.max() == 1:
        return table, roles
    cells = table.cells.assign(repetition=turn.astype("str"))
    return replace(table, cells=cells), roles | {
        "item": [*ids, "repetition"],
        "group": ids,
        "run": [],
    }


def _alpaca_eval(table: Table) -> tuple[Table, dict[str, Scale]]:
    """1 prefers the first output and 2 the second. A draw is 1.5, or in older files 0."""
    numbers = to_numbers(table.cells["preference"])
    spelled = table.cells["preference"].mask(numbers == 0, "1.5").mask(numbers == -1, "error")
    weighted = (numbers * 2 % 1 > 0).any()
    cells = table.cells.assign(preference=spelled)
    return replace(table, cells=cells), {"": Scale(1, 2, 0 if weighted else 0.5)}
