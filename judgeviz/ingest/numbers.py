"""Numbers as people type them."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats

# What people and programs write where there is no score.
MISSING = frozenset(
    {
        "",
        "-",
        "--",
        "\u2013",
        "\u2014",
        "?",
        ".",
        "n/a",
        "n.a.",
        "#n/a",
        "na",
        "nan",
        "null",
        "error",
        "#value!",
        "#div/0!",
        "#ref!",
    }
)
_LARGEST = 1e15
_NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?"


def to_numbers(texts: pd.Index | pd.Series) -> Floats:
    """NaN for anything but a number that sums exactly. A decimal comma is a point."""
    plain = pd.Series(texts, dtype="str")
    if not plain.str.isascii().all():
        plain = plain.str.normalize("NFKC").str.replace("[\u2212\u2013]", "-", regex=True)
    plain = plain.str.strip("' ")
    numbers = plain.where(plain.str.fullmatch(_NUMBER)).str.replace(",", ".").astype(float)
    return np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)


def looks_numeric(text: str) -> bool:
    return not np.isnan(to_numbers(pd.Index([text]))[0])


def mostly_numeric(cells: pd.Series) -> bool:
    filled = cells[~cells.str.lower().isin(MISSING)]
    return bool(len(filled)) and np.isfinite(to_numbers(filled)).mean() >= 0.8
