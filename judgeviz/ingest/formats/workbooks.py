"""Excel and OpenDocument sheets."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import python_calamine

from judgeviz.errors import InputError
from judgeviz.ingest.formats.packing import Archive, is_zip
from judgeviz.ingest.formats.rows import rows_table
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import numeral

_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_workbook(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def filled_sheets(content: bytes, name: str) -> list[str]:
    with _opened(content, name) as book:
        return [title for title in book.sheet_names if book.get_sheet_by_name(title).height]


def workbook_table(content: bytes, name: str, sheet: str | None) -> Table:
    """A workbook with one sheet needs no choice, and ignores one that is meant for another."""
    with _opened(content, name) as book:
        titles = [sheet] if sheet in book.sheet_names else book.sheet_names
        filled = [found for found in map(book.get_sheet_by_name, titles) if found.height]
        if len(filled) > 1:
            listed = ", ".join(found.name for found in filled)
            raise InputError(f"{name} has the sheets {listed}. Choose one with --sheet.")
        return rows_table(name, _rows(filled[0]) if filled else [])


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
