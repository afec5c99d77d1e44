"""Whether two texts are the same, or one is the other's beginning."""

import json
import re

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.structured import structured

# How a cell starts that a spreadsheet would run. An apostrophe before it keeps it text.
FORMULA_START = r"\s*[-=+@\t\r]"
_CHAT = r"""\[\s*\{|\{\s*["']messages"""


def comparable_text(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Two responses are the same one if these are equal. A chat's JSON is written in one way."""
    if texts.str.match(_CHAT, na=False).any():
        texts = texts.map(_as_standard_json, na_action="ignore").astype("str")
    if texts.str.startswith("'", na=False).any():
        texts = texts.str.replace(rf"^'+({FORMULA_START})", r"\1", regex=True)
    return evenly_spaced(texts)


def plainly_spelled(given: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Two names are the same one if these are equal."""
    return comparable_text(given).str.casefold()


def evenly_spaced(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Texts without the differences of line ending, spacing and width that nobody sees. Ids on
    sheets are made from these, so they must not change."""
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("[\u200b-\u200d\ufeff]", "", regex=True)
    return texts.str.replace(r"\s+", " ", regex=True).str.strip()


def _as_standard_json(cell: str) -> str:
    if not re.match(_CHAT, cell) or isinstance(value := structured(cell), str):
        return cell
    standard = json.loads(
        json.dumps(value, default=str, skipkeys=True),
        object_hook=lambda record: {k: v for k, v in sorted(record.items()) if v is not None},
    )
    written = json.dumps(standard, ensure_ascii=False)
    return written.encode(errors="replace").decode()


def is_cut_short(first: pd.Series, second: pd.Series) -> Bools:
    """Where one text is only the beginning of the other, as when a spreadsheet has cut a cell.

    Such a pair may be one response or two, so it is for the user to say.
    """
    pairs = zip(comparable_text(first).fillna(""), comparable_text(second).fillna(""), strict=True)
    cut = [a != b and bool(a and b) and (a.startswith(b) or b.startswith(a)) for a, b in pairs]
    return np.array(cut, dtype=bool)


def texts_differ(first: pd.Series, second: pd.Series) -> Bools:
    """Row by row, where both have a text and it is not the same one."""
    first, second = (comparable_text(texts.reset_index(drop=True)) for texts in (first, second))
    return (first.notna() & second.notna() & (first != second)).to_numpy()
