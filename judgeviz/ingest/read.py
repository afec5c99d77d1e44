"""Files in, a study out."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest import cautions, exports
from judgeviz.ingest.build import build_reading
from judgeviz.ingest.formats.frames import frame_table
from judgeviz.ingest.formats.table import Part, Table, comparable_text
from judgeviz.ingest.gold_file import check_gold_file, with_their_own_gold
from judgeviz.ingest.later_gold import add_gold
from judgeviz.ingest.lists import members_as_items
from judgeviz.ingest.mapped_table import NAMING_ROLES, MappedTable, check_size
from judgeviz.ingest.names import named_by_files, plain_name
from judgeviz.ingest.options import Columns, ReadOptions, Repeats
from judgeviz.ingest.questions import MOST_CHOICES, Choice, UnsureError
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.roles.assign import (
    find_column,
    gold_roles,
    item_roles,
    score_roles,
)
from judgeviz.ingest.roles.catalogue import GOLD_FILE_ROLES, Chosen, Roles
from judgeviz.ingest.roles.draft import Known
from judgeviz.ingest.tables import read_table
from judgeviz.ingest.wide import systems_as_rows
from judgeviz.storage.store import is_saved_study, store_at
from judgeviz.study.combine import combine_studies
from judgeviz.study.pass_mark import passing_at
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_QUESTIONS = 5

File: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Study


def read_study(
    *files: File,
    gold: File | None = None,
    scale: str | Scale | None = None,
    gold_scale: str | Scale | None = None,
    nominal: bool = False,
    humans: Sequence[str | int] = (),
    columns: Columns | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    scales: Mapping[str, str] | None = None,
    gold_criterion: str | None = None,
    repeats: Repeats | None = None,
    answer_pattern: str | None = None,
    salvage: bool = False,
    pass_at: str | float | None = None,
) -> Study:
    """Read tables of scores, other tools' exports or saved studies as one study.

    Where the files can be read in several ways, `UnsureError` lists the keywords for each.

    Parameters
    ----------
    *files
        Paths, DataFrames or studies.
    gold
        A table of reference ratings. With saved studies alone, it joins the gold that they have.
    scale, gold_scale
        A `Scale`, or text such as "1-5", "0..1" or "low,mid,high". Inferred if left out.
    nominal
        The levels have no order.
    humans
        The values of the judge column that are people.
    columns
        A column, or several, for each role whose guess is wrong. "@file" stands for each file's
        name, and "@member" for each member of the cells' lists.
    sheet, header_row
        A workbook's sheet or a JSON file's list, and the row that holds the columns' names.
    scales
        A scale for each criterion or judge that has one of its own.
    gold_criterion
        The criterion that gold is for, or "all", where the files do not say.
    repeats
        Rows that score an item again are "runs", or other "items", or the "last" stands.
    answer_pattern
        A regular expression whose one group is the score in a judge's text.
    salvage
        Open what is whole of a damaged study. A notice names what was left out.
    pass_at
        Read grades as pass/fail: this score and those above it pass.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> table = pd.DataFrame({"id": ["a", "b"], "stars": [4, 2], "gold": [5, 2]})
    >>> judgeviz.read_study(table, scale="1-5", columns={"score": "stars"})
    Study('table', 2 items, 1 conditions)
    """
    people = [humans] if isinstance(humans, str) and humans else [str(human) for human in humans]
    options = ReadOptions(scale, gold_scale, nominal, people, sheet=sheet, salvage=salvage).changed(
        columns=columns,
        header_row=header_row,
        scales=scales or {},
        gold_criterion=gold_criterion,
        repeats=repeats,
        answer_pattern=answer_pattern,
        pass_at=pass_at,
    )
    return read_files(files, gold, options).study


def read_files(
    files: Sequence[File | Table],
    gold: File | Table | None,
    options: ReadOptions,
    more_gold: Sequence[File] = (),
) -> Reading:
    """The one way from files to a study, for the library, the command line and the pages."""
    reading = _read_as_given(files, gold, options)
    for file in more_gold:
        (ratings,) = _tables([], file, options)
        reading = replace(reading, study=add_gold(reading.study, ratings, options).study)
    if options.pass_at is None:
        return reading
    study = passing_at(reading.study, options.pass_at)
    said = f"{reading.sentence} {study.notices[-1].message}".strip()
    return replace(reading, study=study, sentence=said)


def _read_as_given(
    files: Sequence[File | Table], gold: File | Table | None, options: ReadOptions
) -> Reading:
    if not files:
        raise InputError("Give at least one file of scores.")
    paths = dict.fromkeys(Path(file) for file in files if isinstance(file, str | os.PathLike))
    studies = [file for file in files if isinstance(file, Study)]
    studies += [store_at(path).read(options.salvage) for path in paths if is_saved_study(path)]
    if unsaved := [file for file in files if not _is_study(file)]:
        reading = _read_scores(unsaved, gold, options)
        return replace(reading, study=combine_studies([*studies, reading.study]))
    for_gold = options.gold_scale or options.columns or options.scales or options.repeats
    for_scores = options.scale or options.nominal or options.humans or options.answer_pattern
    if for_scores or (for_gold and gold is None):
        raise InputError("A saved study has its own scales and columns. Leave those options out.")
    if gold is None:
        return Reading(combine_studies(studies))
    (ratings,) = _tables([], gold, options)
    return add_gold(combine_studies(studies), ratings, options)


def _is_study(file: File | Table) -> bool:
    if isinstance(file, str | os.PathLike):
        return is_saved_study(Path(file))
    return isinstance(file, Study)


def ways_to_read(
    read: Callable[[ReadOptions], Reading], options: ReadOptions, unsure: UnsureError
) -> Iterator[tuple[list[Choice], Reading]]:
    """Each choice that works. Where it leads to more questions, their first choices follow it."""
    for choice in unsure.choices[:MOST_CHOICES]:
        chain, tried = [choice], options.changed(**choice.options)
        while len(chain) <= _MOST_QUESTIONS:
            try:
                yield chain, read(tried)
            except UnsureError as further:
                chain.append(further.choices[0])
                tried = tried.changed(**further.choices[0].options)
                continue
            except InputError:
                pass
            break


def chosen_by_file(
    tables: Sequence[Table], gold: Table | None, options: ReadOptions
) -> tuple[Chosen, Chosen, Known]:
    """The user's roles for the scores and for gold, and what else they have said of the scores."""
    chosen, for_gold = options.chosen, dict(options.gold_columns)
    if gold is not None:
        chosen, shared = _divide(chosen, tables[0], gold)
        chosen, for_gold = _named_as_gold_names_items(tables, chosen, gold), {**shared, **for_gold}
    known = Known(gold, options.parsed(options.scale), options.humans, bool(options.answer_pattern))
    return chosen, for_gold, known


def with_members_as_items(table: Table, options: ReadOptions) -> Table:
    if (ids := options.by_member) is None:
        return table
    return members_as_items(table, item_roles(table, {"item": ids} if ids else {})["item"])


def _read_scores(
    files: list[File | Table], gold_file: File | Table | None, options: ReadOptions
) -> Reading:
    tables = [with_members_as_items(t, options) for t in _tables(files, gold_file, options)]
    gold = None if gold_file is None else tables.pop()
    chosen, for_gold, known = chosen_by_file(tables, gold, options)
    mapped = [_with_roles(table, chosen, known) for table in tables]
    each_file = options.each_file or ("system" if _differ_in_responses(mapped) else None)
    names = named_by_files([table.stem for table in tables], each_file)
    scores = [
        MappedTable.of(table, roles, named, options.humans)
        for (table, roles), named in zip(mapped, names, strict=True)
    ]
    _check_lengths(scores)
    notes, rated = list(cautions.about_roles(scores, chosen)), None
    if gold is not None:
        rated = MappedTable.of(gold, gold_roles(gold, for_gold, scores[0].roles))
        check_gold_file(rated, scores[0])
        notes += cautions.about_roles([rated], for_gold)
        scores, replaced = with_their_own_gold(scores, rated, chosen, known)
        notes += replaced
    name = tables[0].stem + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")
    return build_reading(name, scores, rated, options, notes)


def _with_roles(table: Table, chosen: Chosen, known: Known) -> tuple[Table, Roles]:
    roles = score_roles(table, chosen, known)
    if not roles["systems"]:
        return table, roles
    table, titles = systems_as_rows(table, roles["systems"])
    kept = {r: c for r, c in chosen.items() if all(title in table.cells for title in c)}
    ids = roles["item"] if roles["item"] and set(roles["item"]) <= set(table.cells) else ["row"]
    named = [
        title
        for title in ("model", "system")
        if title in table.cells and title not in roles["judge"]
    ]
    kept |= {"item": ids, "systems": [], "system": [*roles["system"], named[0]][-1:]}
    return table, score_roles(table, kept | {"criteria" if titles[1:] else "score": titles}, known)


def _differ_in_responses(mapped: Sequence[tuple[Table, Roles]]) -> bool:
    """To the same questions. Then each file is a system's, and not a judge's."""
    if len(mapped) < 2 or any(roles["system"] or not roles["response"] for _, roles in mapped):
        return False

    def overlap(*named: str) -> float:
        titles = [
            next((roles[role][0] for role in named if roles[role]), "") for _, roles in mapped[:2]
        ]
        if not all(titles):
            return 1
        first, second = (
            comparable_text(table.coded(title).cat.categories)
            for (table, _), title in zip(mapped, titles, strict=False)
        )
        return max(first.isin(second).mean(), second.isin(first).mean())

    return overlap("item", "prompt") > 0.5 > overlap("response")


def _check_lengths(scores: Sequence[MappedTable]) -> None:
    lengths = {
        len(source.item.cat.categories): source for source in scores if not source.roles["item"]
    }
    if len(lengths) > 1:
        (few, short), *_, (many, long) = sorted(lengths.items())
        raise InputError(
            f"{short.table.name} has {few:,} items and {long.table.name} {many:,}. With no item "
            "column their rows cannot be matched. Map a column as item, or write N/A where a "
            "score is missing."
        )


def study_from_items(table: Table, columns: Columns | None, gold_scale: str | None) -> Study:
    """Items to judge, with their gold if the table has any."""
    options = ReadOptions(gold_scale=gold_scale).changed(columns=columns)
    chosen = options.columns
    source = MappedTable.of(table, item_roles(table, chosen))
    if (again := source.item.duplicated()).any():
        raise InputError(
            f"{table.place(again.idxmax(), source.roles['item'][0])}: the id "
            f'"{source.item[again.idxmax()]}" is used twice. Each item needs one row.'
        )
    notes = list(cautions.about_roles([source], chosen))
    return build_reading(table.stem, [], source, options, notes).study


def _foresee(options: ReadOptions, start: Table, rows: int) -> None:
    """Only certain roles count, since the rest of the file may overturn a guess."""
    chosen = options.chosen
    present = {r: chosen[r] for r in chosen if all(find_column(start, c) for c in chosen[r])}
    roles = score_roles(start, present, Known(), asking=False)
    guessed = (r for r in NAMING_ROLES if r not in present and [*map(plain_name, roles[r])] != [r])
    check_size(start, roles | {role: [] for role in guessed}, rows, options.humans)


def _tables(
    scores: list[File | Table], gold: File | Table | None, options: ReadOptions
) -> list[Table]:
    """Files are known by their names, or by their paths where two have the same."""
    files = scores if gold is None else [*scores, gold]
    names = [Path(file).name for file in files if isinstance(file, str | os.PathLike)]

    def table(file: File | Table, place: int) -> Table:
        if isinstance(file, Table):
            return file
        if isinstance(file, pd.DataFrame):
            cells = frame_table(file, f"table {place}" if place > 1 else "table")
            return exports.from_table(cells) or cells
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"A {type(file).__name__} is not a table. Give a path or a DataFrame.")
        name = str(file) if names.count(Path(file).name) > 1 else None
        with progress.part(place - 1, 3 * len(files)):  # Reading is about a third of the work.
            if place > len(scores):
                return read_table(Path(file), Part(options.sheet), name)
            part = Part(options.sheet, options.header_row)
            return read_table(Path(file), part, name, partial(_foresee, options))

    return [table(file, place) for place, file in enumerate(files, 1)]


def _named_as_gold_names_items(tables: Sequence[Table], chosen: Chosen, gold: Table) -> Chosen:
    """An export's ids have parts, such as the model. Gold may leave out one that never changes."""
    parts = [table.export.roles.get("item") if table.export else None for table in tables]
    if not parts[0] or any(
        item_parts != parts[0] for item_parts in (*parts, chosen.get("item", parts[0]))
    ):
        return chosen
    changing = [
        part
        for part in parts[0]
        if find_column(gold, part) or len({v for t in tables for v in t.coded(part).unique()}) > 1
    ]
    group = tables[0].export.roles.get("group", []) if tables[0].export else []
    return {"group": group, **chosen, "item": changing or parts[0]}


def _divide(chosen: Chosen, scores: Table, gold: Table) -> tuple[Chosen, Chosen]:
    """A mapping holds for each file that has its columns, and `gold` for the gold file alone."""

    def has(table: Table, role: str) -> bool:
        return all(find_column(table, name) for name in chosen[role])

    for_gold = {
        r: chosen[r] for r in chosen if r == "gold" or (r in GOLD_FILE_ROLES and has(gold, r))
    }
    for_scores = {r: chosen[r] for r in chosen if r not in for_gold or has(scores, r)}
    return for_scores | {"gold": []}, for_gold
