"""Tables as files that a spreadsheet opens safely."""

import re

import pandas as pd

from judgeviz.study.same_text import FORMULA_START

# Text that looks guarded already gets another apostrophe, since reading takes one off.
_FORMULA = re.compile(rf"{FORMULA_START}(?!\d+(\.\d+)?$)|'+{FORMULA_START}")


def spreadsheet(frame: pd.DataFrame) -> bytes:
    """Text that would run as a formula gets the leading apostrophe that keeps it text."""
    inert = frame.map(_inert).rename(columns=_inert)
    return inert.to_csv(index=False).encode("utf-8-sig")


def runs_as_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def _inert(cell: object) -> object:
    return f"'{cell}" if runs_as_formula(cell) else cell
