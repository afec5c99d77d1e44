"""A blind sheet that has come back, with its ids and the sides of its pairs put right."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.gold_file import read_gold_of
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.propose.files import propose_gold
from judgeviz.ingest.reading import Reading
from judgeviz.numerals import to_numbers
from judgeviz.study import customary
from judgeviz.study.corrections import on_scale
from judgeviz.study.mapping import Mapping
from judgeviz.study.scale import Scale
from judgeviz.study.sheet_ids import INSTRUCTION, READ_BACK, RESPONSE_TITLES, sheet_ids
from judgeviz.study.study import Study

_SIDES = {"first": "a", "left": "a", "1": "a", "second": "b", "right": "b", "2": "b"}


def read_sheet(table: Table, study: Study, mapping: Mapping) -> Reading:
    """Every filled cell is read as a rating or refused by its row."""
    source = propose_gold(_without_texts(table, study), study, mapping)
    given = table.cells["item"]
    as_written, swapped = (
        given.map(pd.Series(study.items.index, sheet_ids(study, side))) for side in (False, True)
    )
    if as_written.isna().all() and swapped.isna().all():
        raise InputError(
            f"{table.name} was not made from these scores: none of its items is among them. Give "
            "it with the same files and options as `judgeviz sample` had."
        )
    asked = {study.gold_key(criterion) for criterion in study.criteria}
    if len(asked) > 1 and not source.roles["criterion"]:
        raise InputError(
            f'{table.name} has lost its "criterion" column, which says what each row rates. Copy '
            "it back from the sheet as it was sent."
        )
    ratings = {
        column: _ratings(source, column, swapped.notna(), study, mapping)
        for column in source.roles["gold"]
    }
    filled = replace(source.table, cells=source.table.cells.assign(**ratings))
    ids = as_written.fillna(swapped).fillna(given).astype("str")
    return read_gold_of(replace(source, table=filled), ids, study, mapping)


def _without_texts(table: Table, study: Study) -> Table:
    """The sheet's copies were rewritten for reading, and the study has the originals."""
    shown = {*study.items, *(title for some in RESPONSE_TITLES.values() for title in some)}
    texts = [
        title
        for title in table.cells
        if title.removesuffix(" (text)") in {*shown, INSTRUCTION}
        and not re.fullmatch(READ_BACK, title)
    ]
    return replace(table, cells=table.cells.drop(columns=texts))


def _ratings(
    source: MappedTable, column: str, swapped: pd.Series, study: Study, mapping: Mapping
) -> pd.Series:
    """A column's ratings as their scale spells them, and about each pair in its own order."""
    cells = source.table.cells[column]
    ratings = cells.mask(cells.map(customary.gives_no_verdict), "")
    asked = pd.DataFrame({role: source.role(role) for role in ("criterion", "scale")}, cells.index)
    for (criterion, stated), rows in asked[cells != ""].groupby(list(asked), observed=True):
        scale = mapping.parsed(mapping.gold_scale or stated)
        if scale is None and not (scale := study.rating_scale(criterion or None)).labels:
            continue  # The judges' grades were read as pass and fail when the sheet was made.
        words = pd.Index([_respelled(cell, scale, criterion) for cell in cells[rows.index]], "str")
        levels = pd.Series(on_scale(words, to_numbers(words), scale), rows.index)
        if (unread := levels.isna() & (ratings[rows.index] != "")).any():
            raise InputError(
                f'{source.table.place(unread.idxmax(), column)}: "{cells[unread.idxmax()]}" is not '
                f"on the scale {scale}. Correct it, or empty the cell to skip the item."
            )
        levels = levels.dropna()
        levels[:] = np.where(swapped[levels.index], scale.mirrored(levels.to_numpy()), levels)
        ratings[levels.index] = [scale.name_of(level) for level in levels]
    return ratings


def _respelled(cell: str, scale: Scale, criterion: str) -> str:
    """People write "first" for a, and "yes" for a pass. Of a fault, "yes" could mean either."""
    if customary.spells_sides(scale):
        is_a_level = customary.has_numbered_ends(scale)
        return cell if is_a_level else _SIDES.get(cell.lower(), cell)
    answer = customary.level_of(cell, Scale.of_labels(["no", "yes"]))
    fail_and_pass = [customary.level_of(word, scale) for word in ("fail", "pass")]
    if None in fail_and_pass:
        return cell
    if customary.names_a_fault(criterion):
        return "" if cell.casefold() in customary.BOOLEANS else cell
    return cell if answer is None else ("fail", "pass")[answer]
