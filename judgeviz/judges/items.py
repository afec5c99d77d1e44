"""The items that a run or a check is given, as a study."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pydantic_core import to_json

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.formats.frames import frame_table
from judgeviz.ingest.read import File, part_of, read_files, read_tables, study_from_items
from judgeviz.ingest.tables import read_table
from judgeviz.judges.function.judge import as_builtin
from judgeviz.judges.spec import RunSpec
from judgeviz.numerals import mostly_numeric
from judgeviz.storage.store import is_saved_study
from judgeviz.study.mapping import Mapping
from judgeviz.study.study import Study

Items: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Study

_BY_PEOPLE = {"gold", "human"}


def items_study(items: Items, mapping: Mapping, gold: Sequence[File] = ()) -> Study:
    if isinstance(items, Study) or (
        isinstance(items, str | os.PathLike) and is_saved_study(Path(items))
    ):
        return read_files([items], gold, mapping if gold else Mapping()).study
    if isinstance(items, pd.DataFrame):
        table = frame_table(_as_json(items), "items")
    elif isinstance(items, str | os.PathLike):
        table = read_table(Path(items), part_of(mapping))
    else:
        raise InputError(f"A {type(items).__name__} is not a table. Give a path or a DataFrame.")
    return study_from_items(table, mapping, read_tables([], gold, mapping)[1])


def read_items(spec: RunSpec, items: Items) -> Study:
    study = items_study(items, Mapping.of(columns=spec.columns, gold_scale=spec.gold_scale))
    return replace(
        study,
        name=spec.name or study.name,
        description=spec.description or study.description,
        gold_source=spec.gold_source or study.gold_source,
    )


def json_columns(items: Items) -> list[str]:
    """A DataFrame's columns that hold something else than text. A study keeps them as JSON."""
    if not isinstance(items, pd.DataFrame):
        return []
    cells = items.reset_index(allow_duplicates=True) if any(items.index.names) else items
    return [
        str(name)
        for name, column in cells.items()
        if column.dtype.kind in "biuf" or _holds_objects(column)
    ]


def item_table(study: Study) -> pd.DataFrame:
    """The items, with the id and the group under the names that their file gave them too."""
    held = {"item": study.items.index.to_series(), "group": study.items.get("group")}
    renamed = {
        title: held[role]
        for batch in study.batches
        for title, role in batch.columns.items()
        if role and held.get(role) is not None and title not in (*held, *study.items)
    }
    return study.items.assign(**renamed)


def rating_columns(study: Study) -> list[str]:
    """Columns of people's ratings that were not read as gold, such as another criterion's."""
    return [
        name
        for name, cells in study.items.items()
        if _BY_PEOPLE & (words := set(names.words_of(name)))
        and not words & names.RESPONSE  # A "gold answer" is for the judge to read.
        and mostly_numeric(cells.dropna())
    ]


def function_items(study: Study, ids: pd.Index, decoded: list[str]) -> list[dict[str, object]]:
    """These items as a function gets them. An empty cell is "", or None in a `decoded` column."""
    items = item_table(study).drop(columns=rating_columns(study)).loc[ids].reset_index().fillna("")
    records: list[dict[str, object]] = items.to_dict("records")
    for name in items.columns.intersection(decoded):
        for record in records:
            with suppress(ValueError):
                record[name] = json.loads(str(record[name] or "null"))
    return records


def _as_json(frame: pd.DataFrame) -> pd.DataFrame:
    def written(column: pd.Series) -> pd.Series:
        if column.dtype.kind != "b" and not _holds_objects(column):
            return column
        return column.map(
            lambda cell: to_json(cell, fallback=as_builtin).decode(), na_action="ignore"
        )

    return frame.apply(written) if len(frame) else frame


def _holds_objects(column: pd.Series) -> bool:
    return column.dtype == object and not all(isinstance(cell, str) for cell in column.dropna())
