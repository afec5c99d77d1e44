"""Tables whose row is a batch of items: each cell lists a value for each, in one order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.lists import list_members
from judgeviz.ingest.roles import item_roles
from judgeviz.ingest.source import required

# In a mapping, this stands for each member of a row's lists: `--map item=@member`.
MEMBER = "@member"

_ROWS_SAMPLED, _COLUMNS_SAMPLED = 20, 50


def longest_list(table: Table, columns: Iterable[str]) -> int:
    """Among the first rows and columns, and 0 where no cell is a list."""
    start = table.cells[:_ROWS_SAMPLED][list(columns)[:_COLUMNS_SAMPLED]]
    _, sizes, is_list = list_members(pd.Index(start.to_numpy().ravel(), dtype="str"), bare=True)
    return int(sizes[is_list].max(initial=0))


def members_as_items(table: Table, rows_by: Sequence[str] = ()) -> Table:
    """A row for each member, whose `item` is its row's id and its place in the lists. Without
    `rows_by`, that id is guessed."""
    lists = {name: list_members(pd.Index(own), bare=True) for name, own in table.cells.items()}
    sizes = pd.DataFrame(
        {name: own[1] for name, own in lists.items() if own[2].all()}, table.cells.index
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
            name: pd.array(lists[name][0], dtype="str") if name in sizes else own.array[owner]
            for name, own in table.cells.items()
        }
    )
    item = (cells.groupby(owner).cumcount() + 1).astype("str")
    ids = item_roles(table, {"item": rows_by} if rows_by else {})["item"]
    for part in [required(table, column, "item") for column in reversed(ids)] or [counts.index]:
        item = pd.Series(np.asarray(part)[owner], dtype="str") + "/" + item
    cells = pd.concat([item.rename("item"), cells.drop(columns="item", errors="ignore")], axis=1)
    note = "each member of a list is read as a row, and rows are counted so."
    return replace(
        table, cells=cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), notes=(*table.notes, note)
    )
