"""Files in, a study out."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest import cautions, exports
from judgeviz.ingest.build import Reading, build_reading
from judgeviz.ingest.file_names import FILE, named_by_files
from judgeviz.ingest.later_gold import add_gold
from judgeviz.ingest.listed_items import MEMBER, members_as_items
from judgeviz.ingest.names import plain_name
from judgeviz.ingest.roles import (
    GOLD_FILE_ROLES,
    Chosen,
    Roles,
    find_column,
    gold_roles,
    item_roles,
    listed_columns,
    score_roles,
)
from judgeviz.ingest.series import Declared
from judgeviz.ingest.source import NAMING_ROLES, Source, check_size
from judgeviz.ingest.tables import Foresight, Table, frame_table, read_table
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.study import Study

File: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Columns = Mapping[str, str | Sequence[str]]


def read_study(
    *files: File,
    gold: File | None = None,
    scale: str | None = None,
    gold_scale: str | None = None,
    nominal: bool = False,
    humans: Sequence[str | int] = (),
    columns: Columns | None = None,
    sheet: str | None = None,
) -> Study:
    """Read tables of scores (paths or DataFrames), exports or saved studies as one study.

    `columns` maps roles to columns where the guess is wrong, and `humans` lists the values of the
    judge column that are people. In `columns`, "@file" stands for each file's name, and
    "@member" for each member of the cells' lists.
    """
    if not files:
        raise InputError("Give at least one file of scores.")
    paths = [Path(file) for file in files if not isinstance(file, pd.DataFrame)]
    studies = [store.load_study(path) for path in dict.fromkeys(paths) if is_saved_study(path)]
    unsaved = [f for f in files if isinstance(f, pd.DataFrame) or not is_saved_study(Path(f))]
    if not unsaved:
        if scale or nominal or humans or (gold is None and (gold_scale or columns)):
            raise InputError(
                "A saved study has its own scales and columns. Leave those options out."
            )
        study = combine_studies(studies)
        if gold is None:
            return study
        (ratings,) = _tables([], gold, sheet, None)
        return add_gold(study, ratings, _listed(columns), gold_scale).study

    chosen = _listed(columns)
    each_file = next((role for role, names in chosen.items() if names == [FILE]), None)
    chosen |= {each_file: []} if each_file else {}
    people = [humans] if isinstance(humans, str) and humans else [str(human) for human in humans]
    declared = Declared(scale, gold_scale, nominal, people, each_file)
    by_member = MEMBER in chosen.get("item", [])
    rows_by = [column for column in chosen.pop("item") if column != MEMBER] if by_member else []
    tables = _tables(unsaved, gold, sheet, partial(_foresee, chosen, declared))
    if by_member:
        tables = [members_as_items(table, rows_by) for table in tables]
    gold_table = None if gold is None else tables.pop()
    for_scores, for_gold = _divide(chosen, tables[0], gold_table) if gold_table else (chosen, {})
    reading = read_tables(tables, for_scores, gold_table, for_gold, declared)
    return combine_studies([*studies, reading.study])


def read_tables(
    tables: Sequence[Table],
    chosen: Chosen,
    gold: Table | None,
    for_gold: Chosen,
    declared: Declared,
) -> Reading:
    if gold is not None:
        chosen = _named_as_gold_names_items(tables, chosen, gold)
    if declared.each_file:
        chosen = {**chosen, declared.each_file: []}
    named = named_by_files([table.stem for table in tables], declared.each_file)
    scores = [
        Source.of(table, score_roles(table, chosen), own, declared.humans)
        for table, own in zip(tables, named, strict=True)
    ]
    notes = list(cautions.about_roles(scores, chosen))
    rated = None
    if gold is not None:
        rated = Source.of(gold, gold_roles_beside(gold, for_gold, scores[0].roles))
        _check_gold_file(rated, scores[0])
        notes += cautions.about_roles([rated], for_gold)
    name = tables[0].stem + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")
    return build_reading(name, scores, rated, declared, notes)


def study_from_items(table: Table, columns: Columns | None, gold_scale: str | None) -> Study:
    """Items to judge, with their gold if the table has any."""
    chosen = _listed(columns)
    source = Source.of(table, item_roles(table, chosen))
    if (again := source.item.duplicated()).any():
        raise InputError(
            f"{table.place(again.idxmax(), source.roles['item'][0])}: the id "
            f'"{source.item[again.idxmax()]}" is used twice. Each item needs one row.'
        )
    notes = list(cautions.about_roles([source], chosen))
    return build_reading(table.stem, [], source, Declared(gold_scale=gold_scale), notes).study


def gold_roles_beside(gold: Table, chosen: Chosen, beside: Roles) -> Roles:
    """A gold file's roles. It names its items as the scores do, where it can."""
    alike = beside["item"] and all(find_column(gold, column) for column in beside["item"])
    return gold_roles(gold, {"item": beside["item"], **chosen} if alike else chosen)


def is_saved_study(path: Path) -> bool:
    return path.is_dir() or path.suffix == store.SUFFIX


def _foresee(chosen: Chosen, declared: Declared, start: Table, rows: int) -> None:
    """Only certain roles count, since the rest of the file may overturn a guess."""
    own = {r: chosen[r] for r in chosen if all(find_column(start, c) for c in chosen[r])}
    roles = score_roles(start, own)
    guessed = (r for r in NAMING_ROLES if r not in own and [*map(plain_name, roles[r])] != [r])
    check_size(start, roles | {role: [] for role in guessed}, rows, declared.humans)


def _tables(
    scores: list[File], gold: File | None, sheet: str | None, foresee: Foresight | None
) -> list[Table]:
    """Files are known by their names, or by their paths where two have the same."""
    files = scores if gold is None else [*scores, gold]
    names = [Path(file).name for file in files if not isinstance(file, pd.DataFrame)]

    def table(file: File, place: int) -> Table:
        if isinstance(file, pd.DataFrame):
            own = frame_table(file, f"table {place}" if place > 1 else "table")
            return exports.from_table(own) or own
        name = str(file) if names.count(Path(file).name) > 1 else None
        with progress.part(place - 1, 3 * len(files)):  # Reading is about a third of the work.
            return read_table(Path(file), sheet, name, foresee if place <= len(scores) else None)

    return [table(file, place) for place, file in enumerate(files, 1)]


def _named_as_gold_names_items(tables: Sequence[Table], chosen: Chosen, gold: Table) -> Chosen:
    """An export's ids have parts, such as the model. Gold may leave out one that never changes."""
    parts = [table.export.roles["item"] if table.export else None for table in tables]
    if not parts[0] or any(own != parts[0] for own in (*parts, chosen.get("item", parts[0]))):
        return chosen
    changing = [
        part
        for part in parts[0]
        if find_column(gold, part) or len({v for t in tables for v in t.coded(part).unique()}) > 1
    ]
    group = tables[0].export.roles.get("group", []) if tables[0].export else []
    return {"group": group, **chosen, "item": changing or parts[0]}


def _listed(columns: Columns | None) -> dict[str, list[str]]:
    return {
        role: [names] if isinstance(names, str) else list(names)
        for role, names in (columns or {}).items()
    }


def _divide(chosen: Chosen, scores: Table, gold: Table) -> tuple[Chosen, Chosen]:
    """A mapping holds for each file that has its columns, and `gold` for the gold file alone."""

    def has(table: Table, role: str) -> bool:
        return all(find_column(table, name) for name in chosen[role])

    for_gold = {
        r: chosen[r] for r in chosen if r == "gold" or (r in GOLD_FILE_ROLES and has(gold, r))
    }
    for_scores = {r: chosen[r] for r in chosen if r not in for_gold or has(scores, r)}
    return for_scores | {"gold": []}, for_gold


def _check_gold_file(gold: Source, scores: Source) -> None:
    table = gold.table
    if not gold.roles["gold"]:
        raise InputError(
            f"{table.name} has no column of ratings. Map one of these as gold: "
            f"{listed_columns(table)}."
        )
    by_row = not gold.roles["item"], not scores.roles["item"]
    if any(by_row) and not (all(by_row) and gold.item.nunique() == scores.item.nunique()):
        raise InputError(
            f"{table.name if by_row[0] else scores.table.name} has no item column, so scores and "
            "gold cannot be matched. Map a column as item in both files."
        )
