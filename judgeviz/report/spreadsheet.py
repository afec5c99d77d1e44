"""Tables as files that a spreadsheet opens safely."""

import io
import re

import pandas as pd

from judgeviz.errors import InputError

_LONGEST_CELL = 32_767
# Text that looks guarded already gets another apostrophe, since reading takes one off.
_FORMULA = re.compile(r"\s*[-=+@\t\r](?!\d+(\.\d+)?$)|'+\s*[-=+@\t\r]")


def spreadsheet(frame: pd.DataFrame) -> bytes:
    """Text that would run as a formula gets the leading apostrophe that keeps it text."""
    inert = frame.map(_inert).rename(columns=_inert)
    return inert.to_csv(index=False).encode("utf-8-sig")


def workbook(frame: pd.DataFrame) -> bytes:
    """Every cell is text, so that an id such as 007 comes back as it was."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment

    book, file = Workbook(), io.BytesIO()
    sheet, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    for row, texts in enumerate([frame.columns, *frame.itertuples(index=False)], 1):
        for column, text in enumerate(texts, 1):
            if len(text) > _LONGEST_CELL:
                raise InputError(
                    f"A text is over a workbook's {_LONGEST_CELL:,} characters a cell. Write CSV."
                )
            cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(" ", text) or None)
            cell.data_type, cell.alignment = "s" if text else "n", wrapped
            width = sheet.column_dimensions[cell.column_letter]
            width.width = max(width.width, min(len(text) + 2, 70))
    sheet.freeze_panes = "A2"
    book.save(file)
    return file.getvalue()


def runs_as_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def _inert(cell: object) -> object:
    return f"'{cell}" if runs_as_formula(cell) else cell
