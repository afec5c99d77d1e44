"""Excel and OpenDocument sheets."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import pandas as pd
import python_calamine

from judgeviz.errors import InputError
from judgeviz.ingest.formats.packing import Archive, is_zip
from judgeviz.ingest.formats.rows import rows_table
from judgeviz.ingest.formats.table import Part, Table
from judgeviz.ingest.names import is_known_name
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.numerals import mostly_numeric
from judgeviz.study.scale import numeral

_NOTES = re.compile(r"(?i)\s*(?:read ?me|notes?|about|info|legend|instructions?|key|summary)\b")
_ROWS_SEEN, _LONGEST_TITLE = 50, 30


def workbook_table(content: bytes, name: str, part: Part) -> Table:
    """A workbook with one table needs no choice, and ignores one that is meant for another."""
    with _opened(content, name) as book:
        titles = [part.sheet] if part.sheet in book.sheet_names else book.sheet_names
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
        sheets = [sheet for sheet in sheets if sheet.height]
        tables = [sheet for sheet in sheets if len(sheets) == 1 or _holds_a_table(sheet)] or sheets
        tables = [sheet for sheet in tables if not _NOTES.match(sheet.name)] or tables
        if len(tables) > 1:
            titles = [sheet.name for sheet in tables]
            choices = [Choice(f'"{title}"', {"sheet": title}) for title in titles]
            raise UnsureError(
                f"{name} has tables on the sheets {quoted(titles, 20)}. Which is to be read?",
                choices,
            )
        table = rows_table(name, _rows(tables[0]) if tables else [], header_row=part.header_row)
        note = f'the table is on the sheet "{tables[0].name}", and the others were not read.'
        filled = tuple(dict.fromkeys(sheet.name for sheet in (*tables, *sheets)))
        notes = (*table.notes, note) if len(sheets) > 1 else table.notes
        return replace(table, notes=notes, sheets=filled)


def _holds_a_table(sheet: python_calamine.CalamineSheet) -> bool:
    """Notes are a column of sentences, or names with a value each."""
    rows = [row for row in islice(_rows(sheet), _ROWS_SEEN) if any(row)]
    columns = [pd.Series(cells[1:], dtype="str") for cells in zip(*rows, strict=True)]
    titles = [cell for row in rows[:3] for cell in row if len(cell) < _LONGEST_TITLE]
    return len(rows) > 1 and (
        sum(map(is_known_name, titles)) > 1 or any(map(mostly_numeric, columns))
    )


def _rows(sheet: python_calamine.CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows():
        yield [numeral(cell) if isinstance(cell, float) else str(cell) for cell in row]


@contextmanager
def _opened(content: bytes, name: str) -> Iterator[python_calamine.CalamineWorkbook]:
    if is_zip(content):
        Archive(content, name)  # Refuses one that is damaged, or too large once unpacked.
    try:
        yield python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (python_calamine.CalamineError, OSError) as why:
        raise InputError(f"{name} is not a workbook that can be read: {why}.") from why
