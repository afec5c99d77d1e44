"""The items that a run or a check is given, as a study."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pydantic_core import to_json

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.additions import is_known
from judgeviz.ingest.columns import Column
from judgeviz.ingest.formats.frames import frame_table
from judgeviz.ingest.read import File, part_of, read_files, read_tables, study_from_items
from judgeviz.ingest.tables import read_table
from judgeviz.judges.function.judge import as_builtin
from judgeviz.judges.spec import RunSpec
from judgeviz.storage.store import is_saved_study
from judgeviz.study.combine import clashing, extended
from judgeviz.study.mapping import Mapping
from judgeviz.study.study import Study
from judgeviz.study.tables import GOLD_KEYS

Items: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Study

_SURELY_PEOPLE = {"gold", "human"}
_NOTE = {"note", "notes"}
_OF_RATERS = {"gold", "human", "rater", "raters", "annotator", "label"}
_ROWS_READ = 2000


def items_study(items: Items, mapping: Mapping, gold: Sequence[File] = ()) -> Study:
    if isinstance(items, Study) or (
        isinstance(items, str | os.PathLike) and is_saved_study(Path(items))
    ):
        return read_files([items], gold, mapping if gold else Mapping()).study
    if isinstance(items, pd.DataFrame):
        table, as_json = frame_table(_as_json(items), "items"), _json_columns(items)
    elif isinstance(items, str | os.PathLike):
        table, as_json = read_table(Path(items), part_of(mapping)), ()
    else:
        raise InputError(f"A {type(items).__name__} is not a table. Give a path or a DataFrame.")
    study = study_from_items(table, mapping, read_tables([], gold, mapping)[1])
    first, *later = study.batches
    return study.described(batches=(replace(first, json_columns=as_json), *later))


def read_items(spec: RunSpec, items: Items) -> Study:
    study = items_study(items, Mapping.of(columns=spec.columns, gold_scale=spec.gold_scale))
    return replace(
        study,
        name=spec.name or study.name,
        description=spec.description or study.description,
        gold_source=spec.gold_source or study.gold_source,
    )


def with_items(stored: Study, items: Study) -> Study:
    """The study with whatever only the items have. Gold that it took from the same file before may
    have been corrected since, and stays as it is now."""
    if items.batches and is_known(stored, items):
        # A scale that is stated anew must still be the study's.
        anew = {
            key: scale
            for key, scale in items.gold_scales.items()
            if key not in stored.gold_scales
            or (key not in items.inferred_gold and scale != stored.gold_scales[key])
        }
        gold = items.gold[items.gold["criterion"].isin(anew)]
        items = replace(items, gold=gold, gold_scales=anew)
    try:
        return extended(stored, items)
    except InputError as why:
        others = clashing(stored.gold, items.gold, GOLD_KEYS)
        if others.empty or not items.gold_scales.items() <= stored.gold_scales.items():
            raise
        raise InputError(
            f'Item "{others["item"].iloc[0]}" has another label in the study than among these '
            "items. To correct the study's labels, add the new ones to it first with judgeviz add."
        ) from why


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


def hidden_columns(study: Study, spec: RunSpec) -> list[str]:
    """Those that could give a label away, and that no judge gets unless its prompt names them."""
    notes = [name for name in note_columns(study, spec) if _OF_RATERS & {*names.words_of(name)}]
    hidden = {*rating_columns(study), *notes, *spec.hidden} - {*_read_by(spec)}
    return [name for name in study.items if name in hidden]


def rating_columns(study: Study) -> list[str]:
    """Columns of people's ratings that were not read as gold, such as another criterion's."""
    return [name for name in study.items if _holds_ratings(study, name)]


@lru_cache(maxsize=1024)
def may_be_gold(title: str) -> bool:
    """By its name alone."""
    column = Column(title, [])
    return column.by_people or column.is_reference or column.name in names.LABEL


def _holds_ratings(study: Study, title: str) -> bool:
    said = names.words_of(title)
    # A "gold answer" is for the judge to read.
    if not Column(title, []).by_people or names.RESPONSE.intersection(said):
        return False
    column = Column(title, study.items[title].dropna().head(_ROWS_READ).tolist())
    if column.kind == "numbers" and _SURELY_PEOPLE.intersection(said):
        return True
    on_golds_scale = any(map(column.is_on, study.gold_scales.values()))
    is_a_rating = on_golds_scale or said[-1] in names.SCORE
    leads = "gold" in said or said[0] in (names.PEOPLE if is_a_rating else _SURELY_PEOPLE)
    return leads and (column.kind == "labels" or on_golds_scale)


def note_columns(study: Study, spec: RunSpec) -> list[str]:
    """Raters' notes. One that the prompt names, or that is an item's only text, is not theirs."""
    read = _read_by(spec)
    others = [c for c in study.items if c not in (*read, *study.item_roles.values(), "group")]
    notes = [
        column
        for column in others
        if _NOTE & (words := {*names.words_of(column)}) and words <= _NOTE | _OF_RATERS
    ]
    return notes if read or {*study.items} - {*notes, "group"} else []


def _read_by(spec: RunSpec) -> list[str]:
    return [spec.fields.get(name, name) for name in spec.task.fields]


def function_items(
    study: Study, ids: pd.Index, spec: RunSpec, json_columns: Sequence[str] = ()
) -> list[dict[str, object]]:
    """These items as a function gets them. An empty cell is "", or None in a column of JSON."""
    table = item_table(study)
    # A study keeps no column that is empty throughout, and the function may still read it.
    empty = dict.fromkeys(
        title
        for batch in study.batches
        for title, role in batch.columns.items()
        if batch.kind == "items" and not (role or title in (*batch.item_columns, *table, "item"))
    )
    shown = table.reindex(columns=[*table, *empty]).astype("str")
    shown = shown.drop(columns=hidden_columns(study, spec))
    items, decoded = shown.loc[ids].reset_index().fillna(""), [*study.json_columns, *json_columns]
    records: list[dict[str, object]] = items.to_dict("records")
    for name in items.columns.intersection(decoded):
        for record in records:
            with suppress(ValueError):
                record[name] = json.loads(str(record[name] or "null"))
    return records


def as_json_text(cell: object) -> str:
    """How a study holds a list, a chat or another object, and so how a model is shown it."""
    return to_json(cell, fallback=as_builtin).decode()


def _json_columns(frame: pd.DataFrame) -> tuple[str, ...]:
    cells = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    return tuple(
        str(name)
        for name, column in cells.items()
        if column.dtype.kind in "biuf" or _holds_objects(column)
    )


def _as_json(frame: pd.DataFrame) -> pd.DataFrame:
    def written(column: pd.Series) -> pd.Series:
        if column.dtype.kind != "b" and not _holds_objects(column):
            return column
        return column.map(as_json_text, na_action="ignore")

    return frame.apply(written) if len(frame) else frame


def _holds_objects(column: pd.Series) -> bool:
    return column.dtype == object and not all(isinstance(cell, str) for cell in column.dropna())
