"""The items of a study, with whatever other columns describe them."""

from collections.abc import Sequence

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.entries import Source, canonical_ids
from judgeviz.ingest.roles import logprob_columns
from judgeviz.study.study import natural_order


def collect_items(sources: Sequence[Source]) -> tuple[pd.DataFrame, list[str]]:
    """Columns without a role describe the item if they agree on all of its rows."""
    ids = pd.Index(pd.concat([source.item.drop_duplicates() for source in sources]).unique())
    items, warnings = pd.DataFrame(index=natural_order(ids)), []
    for source in sources:
        varying = []
        for name, cells in _descriptions(source).items():
            pairs = pd.DataFrame({"item": source.item, "value": cells})[cells != ""]
            pairs = pairs.drop_duplicates()
            clash = pairs["item"].duplicated()
            if clash.any() and name == "group":
                row = clash.idxmax()
                raise InputError(
                    f"{source.table.place(row, str(cells.name))}: item {pairs['item'][row]} is in "
                    "more than one group. Correct it, or map no column as group."
                )
            if clash.any():
                varying.append(name)
            elif len(pairs):
                values = pairs.set_index("item")["value"].reindex(items.index)
                if name in items and (items[name].fillna(values) != values)[values.notna()].any():
                    name = f"{name} ({source.table.stem})"
                items[name] = items[name].fillna(values) if name in items else values
        if varying:
            warnings.append(
                f"{source.table.name}: these columns have no role and differ between the rows of "
                f"an item, so they were not kept: {', '.join(varying)}."
            )
    return items, warnings


def _descriptions(source: Source) -> dict[str, pd.Series]:
    table, roles = source.table, source.roles
    taken = {c for role, columns in roles.items() if role != "item" for c in columns}
    taken |= set(logprob_columns(table))
    if len(roles["item"]) == 1 and table.cells[roles["item"][0]].str.len().max() < 40:
        taken |= set(roles["item"])  # A longer id is the item's text, which a rerun needs.
    # `item` and `group` are the study's own names, whatever the file used them for.
    described = {
        f"{column} (column)" if column in ("item", "group") else column: table.cells[column]
        for column in table.cells.columns
        if column not in taken
    }
    if roles["group"]:
        described["group"] = canonical_ids(table.cells[roles["group"][0]])
    return described
