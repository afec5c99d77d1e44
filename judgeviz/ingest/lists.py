"""Cells that hold lists: as several runs or raters, or as an item for each member."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.ingest.formats.records import cell_text
from judgeviz.ingest.formats.table import Table, categories, required
from judgeviz.structured import structured

_BARE_SEPARATOR = re.compile(r"\s*[,;|]\s*")

_ROWS_SAMPLED, _COLUMNS_SAMPLED = 20, 50


def spread_lists(entries: pd.DataFrame, read: str, coder: str) -> pd.DataFrame:
    """An entry for each member of the lists in the column `read`, each with a `coder` of its own.
    Beside a list of scores, a list of as many answers is spread with it."""
    codes = entries[read].cat.codes.to_numpy()
    members, sizes, is_list = list_members(entries[read].cat.categories, bare=read == "text")
    if not is_list.any():
        return entries
    counts = sizes[codes]
    limits.check_decisions(int(counts.sum()))
    owner = np.repeat(np.arange(len(entries)), counts)
    seat = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
    spread = entries.iloc[owner].reset_index(drop=True)
    spread[read] = members[(sizes.cumsum() - sizes)[codes[owner]] + seat]
    for text in {"answer", "reasoning"}.intersection(spread) - {read}:
        spread[text] = _beside(spread[text], counts[owner], seat)
    spread[coder] = _seated(spread[coder], seat)
    spread["within"] = categories(pd.Series(np.where(is_list, "list", ""), dtype="str"))[
        codes[owner]
    ]
    return spread


def list_members(texts: pd.Index, bare: bool) -> tuple[pd.Categorical, Ints, np.ndarray]:
    """All the texts' members end to end, how many each has, and which are lists at all."""
    sizes, is_list = np.ones(len(texts), dtype=np.int64), np.zeros(len(texts), dtype=bool)
    bracketed = np.flatnonzero(texts.str.startswith("[") & texts.str.endswith("]"))
    if not len(bracketed):
        return pd.Categorical([]), sizes, is_list
    listed = [[text] for text in texts.tolist()]
    for at in bracketed:
        if (found := _parsed(listed[at][0], bare)) is not None:
            listed[at], sizes[at], is_list[at] = found or [""], len(found) or 1, True
    flat = pd.Series([member for members in listed for member in members], dtype="str").str.strip()
    return categories(flat), sizes, is_list


def _parsed(text: str, bare: bool) -> list[str] | None:
    """As JSON or Python writes a list, or if `bare`, as NumPy or a person does. A judge's own
    brackets, as in `[[7]]`, are no list."""
    inside = text[1:-1].strip()
    if bare and not re.search(r"""["'\[]""", inside):
        members = _BARE_SEPARATOR.split(inside)
        if len(members) == 1 and not re.search(r"[a-z] [a-z]", inside):
            members = inside.split()
        return ["" if member in ("None", "null") else member for member in members]
    if re.fullmatch(r"(?:'[^']*'\s+)+'[^']*'", inside):
        return re.findall(r"'([^']*)'", inside)
    members = structured(text)
    if isinstance(members, list) and not any(isinstance(member, list) for member in members):
        return [cell_text(member) for member in members]
    return None


def _beside(answers: pd.Series, counts: Ints, seat: Ints) -> pd.Categorical:
    texts, codes = answers.cat.categories, answers.cat.codes.to_numpy()
    members, sizes, is_list = list_members(texts, bare=False)
    paired = is_list[codes] & (sizes[codes] == counts)
    choices = categories(pd.concat([pd.Series(texts), pd.Series(members, dtype="str")]))
    return choices[np.where(paired, len(texts) + (sizes.cumsum() - sizes)[codes] + seat, codes)]


def _seated(coders: pd.Series, seat: Ints) -> pd.Categorical:
    names = coders.cat.categories
    codes, pairs = pd.factorize(seat * len(names) + coders.cat.codes.to_numpy())
    seated = [f"{names[pair % len(names)]} {pair // len(names) + 1}".strip() for pair in pairs]
    return categories(pd.Series(seated, dtype="str"))[codes]


def longest_list(table: Table, columns: Iterable[str]) -> int:
    """Among the first rows and columns, and 0 where no cell is a list."""
    start = table.cells[:_ROWS_SAMPLED][list(columns)[:_COLUMNS_SAMPLED]]
    _, sizes, is_list = list_members(pd.Index(start.to_numpy().ravel(), dtype="str"), bare=True)
    return int(sizes[is_list].max(initial=0))


def members_as_items(table: Table, ids: Sequence[str]) -> Table:
    """A row for each member, whose `item` is its row's id and its place in the lists. Without
    `ids`, the row's number serves."""
    lists = {
        name: list_members(pd.Index(column), bare=True) for name, column in table.cells.items()
    }
    sizes = pd.DataFrame(
        {name: parsed[1] for name, parsed in lists.items() if parsed[2].all()}, table.cells.index
    )
    if sizes.columns.empty:
        return table
    counts = sizes.iloc[:, 0]
    if (uneven := sizes.ne(counts, axis=0)).to_numpy().any():
        row, column = uneven.stack().idxmax()
        raise InputError(
            f"{table.place(row, column)}: this list has {sizes[column][row]:,} members and the "
            f"row's first has {counts[row]:,}, so they cannot be the same items. Make them alike."
        )
    limits.check_decisions(int(counts.sum()))
    owner = np.repeat(np.arange(len(counts)), counts)
    cells = pd.DataFrame(
        {
            name: pd.array(lists[name][0], dtype="str") if name in sizes else column.array[owner]
            for name, column in table.cells.items()
        }
    )
    item = (cells.groupby(owner).cumcount() + 1).astype("str")
    for part in [required(table, column, "item") for column in reversed(ids)] or [counts.index]:
        item = pd.Series(np.asarray(part)[owner], dtype="str") + "/" + item
    cells = pd.concat([item.rename("item"), cells.drop(columns="item", errors="ignore")], axis=1)
    note = "each member of a list is read as a row, and rows are counted so."
    return replace(
        table, cells=cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), notes=(*table.notes, note)
    )
