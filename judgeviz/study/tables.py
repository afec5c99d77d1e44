"""How a study's tables of decisions and ratings are held, with their text as categories."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.study.batch import Batch, BatchKind

# What makes two entries the same decision, or the same rating. The latest of them stands.
DECISION_KEYS, GOLD_KEYS = ["condition", "item", "run"], ["criterion", "item", "rater"]
DECISION_COLUMNS = (*DECISION_KEYS, "score", "reason", "answer", "note", "shown")
GOLD_COLUMNS = (*GOLD_KEYS, "score")
# Columns that a table has only where they are known, so that a plain study pays nothing for them.
OPTIONAL_COLUMNS = {
    "attempts": "Int64",
    "input_tokens": "Int64",
    "output_tokens": "Int64",
    "cost": "float64",
    "skipped": "boolean",
    "settlement": "boolean",  # The rating stands in for all others of its item.
    "averaged": "boolean",  # Its column was named as a mean of raters.
    "corrects": "boolean",  # It came in a file, in place of another rating by the same rater.
}
_NO_TEXT = pd.CategoricalDtype(pd.Index([], "str"))


def flagged(table: pd.DataFrame, fact: str) -> Bools:
    """Where one of the optional columns of yes and no says yes."""
    if fact not in table:
        return np.zeros(len(table), dtype=bool)
    return table[fact].astype("boolean").to_numpy(bool, na_value=False)


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables of decisions or ratings end to end. Their text stays categories, which is quicker."""
    filled = [table for table in tables if len(table)] or [tables[0]]
    if len(filled) == 1:
        return filled[0]
    texts = {name for table in filled for name in table if table[name].dtype == "category"}
    rest = pd.concat(
        [table.drop(columns=[*texts], errors="ignore") for table in filled], ignore_index=True
    )
    joined = {
        name: union_categoricals([_as_text(table, name) for table in filled]) for name in texts
    }
    return rest.assign(**joined)[[*dict.fromkeys(name for table in filled for name in table)]]


def has_keys_of(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> Bools:
    return pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys]))


def in_batches(table: pd.DataFrame, batches: Sequence[Batch], kind: BatchKind) -> Bools:
    """The rows that came in a batch of this kind."""
    ids = [batch.id for batch in batches if batch.kind == kind]
    return table.reindex(columns=["batch"])["batch"].isin(ids).to_numpy()


def is_in(ids: Any, others: Any) -> Bools:
    """As `isin`, for columns or indexes of text. pandas goes through `others` one at a time."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        return np.append(is_in(ids.array.categories, others), False)[ids.array.codes]
    if isinstance(others.dtype, pd.CategoricalDtype):
        others = categories_in_use(others.array)
    sought, known = (pa.array(pd.array(texts, "str"), pa.large_string()) for texts in (ids, others))
    return np.asarray(pc.is_in(sought, known))


def natural_order(names: pd.Index) -> pd.Index:
    """Shorter names first, which puts 2 before 10 and does not depend on the order of rows."""
    ordered = names.sort_values()
    return ordered[np.argsort(ordered.str.len(), kind="stable")]


def categories_in_use(column: pd.Categorical) -> pd.Index:
    used = np.zeros(len(column.categories) + 1, dtype=bool)  # The last is for a missing cell.
    used[column.codes] = True
    return column.categories[used[:-1]]


def typed_table(
    table: pd.DataFrame, columns: tuple[str, ...], known: Mapping[str, pd.CategoricalDtype]
) -> pd.DataFrame:
    """These columns and then the table's others, with text as categories."""
    typed = {}
    for name in dict.fromkeys([*columns, *table]):
        if name == "score":
            typed[name] = table[name].to_numpy(float) if name in table else np.zeros(len(table))
        elif name == "time":
            typed[name] = pd.to_datetime(table[name], utc=True).dt.as_unit("us").array
        elif name not in columns and (
            name in OPTIONAL_COLUMNS or table[name].dtype.kind in "biufM"
        ):
            typed[name] = table[name].astype(OPTIONAL_COLUMNS.get(name, table[name].dtype)).array
        else:
            typed[name] = _categories(table, name, known.get(name))
    return pd.DataFrame(typed)


def _as_text(table: pd.DataFrame, name: str) -> pd.Categorical:
    if name not in table:
        return pd.Categorical.from_codes(np.full(len(table), -1, np.int8), dtype=_NO_TEXT)
    column = pd.Categorical(table[name])
    if column.categories.dtype == "str":
        return column
    return column.rename_categories(column.categories.astype("str"))


def _categories(
    table: pd.DataFrame, name: str, known: pd.CategoricalDtype | None
) -> pd.Categorical:
    if not len(table):
        return pd.Categorical.from_codes(np.zeros(0, np.int8), dtype=known or _NO_TEXT)
    column = _as_text(table, name)
    if known is None:
        return (
            column.set_categories(natural_order(categories_in_use(column)))
            if name in table
            else column
        )
    if pd.isna(column := column.set_categories(known.categories)).any():
        raise InputError(f"A score belongs to no {name} of the study.")
    return column


def superseded(entries: pd.DataFrame, turn: Ints, keys: Sequence[str]) -> Bools:
    """The entries for whose keys there is one of a later turn. The first turn is 0."""
    replaced = np.zeros(len(entries), dtype=bool)
    if turn.any():
        # Only an item that a later turn has can have had an entry replaced.
        items = entries["item"].cat.codes.to_numpy()
        near = np.flatnonzero(np.isin(items, items[turn > 0]))
        alike = [entries[key].cat.codes.to_numpy()[near] for key in keys]
        replaced[near] = turn[near] < pd.Series(turn[near]).groupby(alike).transform("max")
    return replaced
