"""Numbers as people type them, and counts and lists as people read them."""

from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from judgeviz.arrays import Floats

# What people and programs write in place of an empty cell.
BLANK = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", ".", "n/a", "n.a.", "#n/a", "na", "nan", "null"}
)
# All that they write where there is no score.
MISSING = BLANK | {"error", "#value!", "#div/0!", "#ref!"}
_LARGEST = 1e15
_NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?"


def to_numbers(texts: pd.Index | pd.Series) -> Floats:
    """NaN for anything but a number that sums exactly. A decimal comma is a point."""
    plain = pa.array(pd.array(texts, dtype="str"), pa.large_string())
    if not pc.all(pc.string_is_ascii(plain), min_count=0).as_py():
        plain = pc.replace_substring_regex(pc.utf8_normalize(plain, "NFKC"), "[\u2212\u2013]", "-")
    plain = pc.utf8_trim(plain, "' ")
    plain = pc.if_else(pc.match_substring_regex(plain, f"^{_NUMBER}$"), plain, None)
    numbers = pc.cast(pc.replace_substring(plain, ",", "."), pa.float64())
    numbers = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)


def any_numeric(texts: list[str]) -> bool:
    return bool(np.isfinite(to_numbers(pd.Index(texts))).any())


def mostly_numeric(cells: pd.Series) -> bool:
    filled = cells[~cells.str.lower().isin(MISSING)]
    return bool(len(filled)) and np.isfinite(to_numbers(filled)).mean() >= 0.8


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def some_of(names: Iterable[str], most: int = 5) -> str:
    """As in "a, b and 3 more". One name over the `most` is no longer than "1 more", so it stays."""
    names = list(dict.fromkeys(names))
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return listed(names)


def capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def percent(share: float) -> str:
    """Rounding never makes a few into none, or nearly all into all."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:z.0%}"


def money(price: float | None) -> str:
    return np.format_float_positional(price or 0.0, 3, fractional=False, trim="-")


def day_name(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
