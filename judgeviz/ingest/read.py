"""Files in, a study out."""

import os
from collections import abc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest import direction, exports
from judgeviz.ingest.additions import check_gold_scale, joined
from judgeviz.ingest.build import build_reading, name_after
from judgeviz.ingest.checks import check_zeros, checked
from judgeviz.ingest.corrections import check_fits_a_study, corrected
from judgeviz.ingest.file_groups import file_groups
from judgeviz.ingest.formats.frames import frame_table
from judgeviz.ingest.formats.table import Part, Table
from judgeviz.ingest.gold_file import read_gold
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.mapping_file import read_mapping
from judgeviz.ingest.propose.assign import item_roles
from judgeviz.ingest.propose.files import (
    chosen_for_scores,
    foresee,
    gold_among,
    is_sheet,
    propose_gold,
    propose_scores,
)
from judgeviz.ingest.questions import MOST_CHOICES, Choice, UnsureError
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.sheet import read_sheet
from judgeviz.ingest.strengths import check_strengths
from judgeviz.ingest.tables import read_table
from judgeviz.storage.store import is_saved_study, store_at
from judgeviz.study.batches import as_one_batch, refreshed
from judgeviz.study.combine import combine_studies
from judgeviz.study.mapping import (
    Columns,
    Dates,
    Mapping,
    Oddity,
    Repeats,
)
from judgeviz.study.matching import check_gold_matches
from judgeviz.study.pass_mark import passing_at
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.study.tables import is_in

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
    scales: abc.Mapping[str, str] | None = None,
    gold_criterion: str | None = None,
    repeats: Repeats | None = None,
    answer_pattern: str | None = None,
    salvage: bool = False,
    pass_at: str | float | None = None,
    mapping: str | os.PathLike[str] | None = None,
    lower_is_better: str | Sequence[str] = (),
    higher_is_better: str | Sequence[str] = (),
    reversed_gold: str | Sequence[str] = (),
    rater: str | None = None,
    dates: Dates | None = None,
    accept: Sequence[Oddity] = (),
) -> Study:
    """Read tables of scores, other tools' exports or saved studies as one study.

    Where the files can be read in several ways, `UnsureError` lists the keywords for each.

    Parameters
    ----------
    *files
        Paths, DataFrames or studies.
    gold
        A table of reference ratings. It joins any gold that the files have.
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
        A workbook's sheet or a JSON file's list, and the row that holds the columns' names. The
        sheet "@all" is all of a workbook's tables as one, with a column "sheet".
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
        Read grades as pass/fail: this score and the better ones pass.
    mapping
        A TOML file, as `judgeviz mapping` prints it. The other keywords count before its keys.
    lower_is_better, higher_is_better
        The criteria, or "all", whose low or high scores are the good ones.
    reversed_gold
        The criteria, or "all", whose gold counts from the other end than their scores do.
    rater
        Who gave the ratings in `gold`, where it does not say. "@file" stands for its name.
    dates
        Whether a date such as 03/04/2025 is "day-first" or "month-first".
    accept
        Results that look like a misreading and are right, as `UnsureError` names them.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> table = pd.DataFrame({"id": ["a", "b"], "stars": [4, 2], "gold": [5, 2]})
    >>> judgeviz.read_study(table, scale="1-5", columns={"score": "stars"})
    Study('table', 2 items, 1 conditions)
    """
    said = mapping_of(
        mapping,
        scale=scale,
        gold_scale=gold_scale,
        nominal=nominal,
        humans=humans,
        columns=columns,
        sheet=sheet,
        header_row=header_row,
        scales=scales,
        gold_criterion=gold_criterion,
        repeats=repeats,
        answer_pattern=answer_pattern,
        lower_is_better=lower_is_better,
        higher_is_better=higher_is_better,
        reversed_gold=reversed_gold,
        rater=rater,
        dates=dates,
        accept=accept,
    )
    return read_files(files, [] if gold is None else [gold], said, salvage, pass_at).study


def mapping_of(file: str | os.PathLike[str] | None, **keywords: object) -> Mapping:
    """The mapping in a TOML file, if there is one, under the keywords that were given."""
    given = {key: value for key, value in keywords.items() if value is not None}
    return (read_mapping(Path(file)) if file else Mapping()).changed(**Mapping.of(**given).said)


def read_files(
    files: Sequence[File | Table],
    gold: Sequence[File | Table],
    mapping: Mapping,
    salvage: bool = False,
    pass_at: str | float | None = None,
) -> Reading:
    """The one way from files to a study, for the library, the command line and the pages."""
    if not files:
        raise InputError("Give at least one file of scores.")
    paths = dict.fromkeys(Path(file) for file in files if isinstance(file, str | os.PathLike))
    studies = [file for file in files if isinstance(file, Study)]
    studies += [store_at(path).read(salvage) for path in paths if is_saved_study(path)]
    scores, ratings = read_tables([file for file in files if not is_study(file)], gold, mapping)
    study = combine_studies(studies) if studies else None
    sources = propose_scores(scores, next(iter(ratings), None), mapping) if scores else []
    reading = with_tables(study, sources, ratings, mapping)
    if study and scores:
        name = f"{study.name} + {scores[0].stem}"
        reading = replace(reading, study=reading.study.described(name=name))
    if pass_at is None:
        return reading
    return replace(reading, study=passing_at(reading.study, pass_at), as_graded=reading.study)


def with_tables(
    study: Study | None, sources: Sequence[MappedTable], gold: Sequence[Table], mapping: Mapping
) -> Reading:
    """The study with these scores and this gold, and with what the mapping says of it."""
    if study is None:
        reading = read_batches(sources, gold, mapping, None)
        check_strengths(reading.study)
        check_zeros(reading.study)
    elif not sources:
        check_fits_a_study(mapping, with_gold_file=bool(gold))
        for criterion in study.gold_scales if gold else ():
            check_gold_scale(study, criterion, mapping)
        reading = _with_gold(Reading(corrected(study, mapping)), gold, mapping)
    else:
        study = direction.with_directions(as_one_batch(study), mapping)
        reading = read_batches(sources, gold, mapping, study)
        brings_gold = len(reading.study.gold) > 0
        reading = replace(reading, study=refreshed(joined(study, reading.study, mapping)))
        if brings_gold and (new := ~is_in(reading.study.items.index, study.items.index)).any():
            checked(reading.study.only(new), mapping)  # The rest would hide that it was misread.
    direction.check_names(reading.study, mapping)
    if sources:
        direction.check_kinds(reading.study)
    if (shown := mapping.shown_to_raters) is not None:
        columns = tuple(str(reading.study.item_column(title).name) for title in shown)
        reading = replace(reading, study=reading.study.described(shown_to_raters=columns))
    return replace(reading, study=checked(reading.study, mapping)) if sources or gold else reading


def read_batches(
    sources: Sequence[MappedTable], gold: Sequence[Table], mapping: Mapping, study: Study | None
) -> Reading:
    """Files of scores and their gold, as one study of their own. It takes the scales of `study`."""
    first, *later = file_groups(sources, mapping)
    reading = _read_scores(first, mapping, study)
    for group in later:
        more = _read_scores(group, mapping, reading.study)
        reading = reading.followed_by(more, joined(reading.study, more.study, mapping))
    reading = replace(reading, study=reading.study.described(name=name_after(sources)))
    # In a study, these scores' scales are inferred together with its own.
    return _with_gold(
        reading if study else replace(reading, study=refreshed(reading.study)), gold, mapping
    )


def _read_scores(sources: Sequence[MappedTable], mapping: Mapping, study: Study | None) -> Reading:
    reading = build_reading(sources, mapping, study)
    if study is None:
        check_gold_matches(reading.study, reading.study)
    piece = direction.with_gold_as_judged(reading.study, mapping, study)
    return replace(reading, study=direction.with_directions_settled(piece, sources, mapping, study))


def _with_gold(reading: Reading, tables: Sequence[Table], mapping: Mapping) -> Reading:
    for table in tables:
        study = as_one_batch(reading.study)
        if is_a_sheet := is_sheet(table):
            more = read_sheet(table, study, mapping)
        else:
            more = read_gold(propose_gold(table, study, mapping), study, mapping)
        piece = direction.with_gold_as_judged(more.study, mapping, study, is_a_sheet)
        reading = reading.followed_by(more, refreshed(joined(study, piece, mapping)))
    return reading


def is_study(file: File | Table) -> bool:
    if isinstance(file, str | os.PathLike):
        return is_saved_study(Path(file))
    return isinstance(file, Study)


def ways_to_read(
    read: Callable[[Mapping], Reading], mapping: Mapping, unsure: UnsureError, branches: int = 0
) -> Iterator[tuple[list[Choice], Reading]]:
    """Each choice that works, with the answers to any questions that it leads to.

    The first `branches` of those are answered both ways, and later ones by their first choice,
    or by their last if that fails.
    """

    def ways(chain: list[Choice], tried: Mapping) -> Iterator[tuple[list[Choice], Reading]]:
        try:
            yield chain, read(tried)
        except UnsureError as further:
            first, *others = further.choices
            worked = False
            for answer in [first, *others[-1:]] if len(chain) < _MOST_QUESTIONS else ():
                if not worked or len(chain) <= branches:
                    for way in ways([*chain, answer], tried.changed(**answer.options)):
                        worked = True
                        yield way
        except InputError:
            return

    for choice in unsure.choices[:MOST_CHOICES]:
        yield from ways([choice], mapping.changed(**choice.options))


def study_from_items(table: Table, mapping: Mapping, gold: Sequence[Table] = ()) -> Study:
    """Items to judge, with their gold if the table has any or `gold` has it."""
    source = MappedTable.of(
        table, item_roles(table, chosen_for_scores(table, next(iter(gold), None), mapping))
    )
    if (again := source.item.duplicated()).any():
        raise InputError(
            f"{table.place(again.idxmax(), source.roles['item'][0])}: the id "
            f'"{source.item[again.idxmax()]}" is used twice. Each item needs one row.'
        )
    study = build_reading([source], mapping).study
    study = refreshed(direction.with_gold_as_judged(study, mapping, None))
    study = study.described(batches=tuple(replace(batch, kind="items") for batch in study.batches))
    return _with_gold(Reading(study), gold, mapping).study


def read_tables(
    scores: Sequence[File | Table], gold: Sequence[File | Table], mapping: Mapping
) -> tuple[list[Table], list[Table]]:
    """Files are known by their names, or by their paths where two have the same."""
    files = [*scores, *gold]
    names = [Path(file).name for file in files if isinstance(file, str | os.PathLike)]

    def table(file: File | Table, place: int) -> Table:
        if isinstance(file, Table):
            return file
        if isinstance(file, pd.DataFrame):
            cells = frame_table(
                file, f"table {place}" if place > 1 else "table", exports.from_records
            )
            return cells if cells.export else exports.from_table(cells) or cells
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"A {type(file).__name__} is not a table. Give a path or a DataFrame.")
        name = str(file) if names.count(Path(file).name) > 1 else None
        with progress.part(place - 1, 3 * len(files)):  # Reading is about a third of the work.
            if place > len(scores):
                return read_table(Path(file), Part(mapping.sheet), name)
            return read_table(Path(file), part_of(mapping), name, partial(foresee, mapping))

    tables = [table(file, place) for place, file in enumerate(files, 1)]
    rated = [*gold_among(tables[: len(scores)], mapping), *tables[len(scores) :]]
    return [table for table in tables[: len(scores)] if table not in rated], rated


def part_of(mapping: Mapping) -> Part:
    return Part(mapping.sheet, mapping.header_row, mapping.encoding, mapping.separator)
