"""The items of a study, with whatever other columns describe them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.roles import logprob_columns
from judgeviz.ingest.source import Source, canonical_ids
from judgeviz.study.combine import disagreements
from judgeviz.study.study import natural_order


def collect_items(sources: Sequence[Source]) -> tuple[pd.DataFrame, list[str]]:
    """Columns without a role describe the item if they agree on all of its rows."""
    ids = pd.Index(
        pd.concat([pd.Series(source.item.cat.categories) for source in sources]).unique()
    )
    ids, items, warnings = natural_order(ids), dict[str, pd.Series](), []
    for source in sources:
        varying, item = [], source.item.cat.codes.to_numpy()
        place = source.item.cat.categories.get_indexer(ids)
        for name, cells in _descriptions(source).items():
            filled = np.flatnonzero(cells != "")
            first = np.full(len(source.item.cat.categories) + 1, -1)  # The last is for no item.
            first[item[filled[::-1]]] = filled[::-1]
            clash = cells.array.take(filled) != cells.array.take(first[item[filled]])
            if clash.any() and name == "group":
                row = cells.index[filled[np.argmax(clash)]]
                raise InputError(
                    f"{source.table.place(row, source.roles['group'][0])}: item {source.item[row]} "
                    "is in more than one group. Correct it, or map no column as group."
                )
            if clash.any():
                varying.append(name)
            elif len(filled):
                values = pd.Series(cells.array.take(first[place], allow_fill=True), ids, "str")
                if name in items and disagreements(items[name], values).any():
                    name = f"{name} ({source.table.stem})"
                items[name] = items[name].fillna(values) if name in items else values
        if varying:
            warnings.append(
                f"{source.table.name}: these columns have no role and differ between the rows of "
                f"an item, so they were not kept: {', '.join(varying)}."
            )
    return pd.DataFrame(items, ids), warnings


def _descriptions(source: Source) -> dict[str, pd.Series]:
    table, roles = source.table, source.roles
    taken = {c for role, columns in roles.items() if role != "item" for c in columns}
    taken |= set(logprob_columns(table))
    if len(roles["item"]) == 1 and source.item.cat.categories.str.len().max() < 40:
        taken |= set(roles["item"])  # A longer id is the item's text, which a rerun needs.
    # `item` and `group` are the study's own names, whatever the file used them for.
    described = {
        f"{column} (column)" if column in ("item", "group") else column: table.cells[column]
        for column in table.cells.columns
        if column not in taken
    }
    if roles["group"]:
        described["group"] = pd.Series(
            canonical_ids(table.coded(roles["group"][0])), table.cells.index
        )
    return described
