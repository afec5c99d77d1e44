"""Results as tidy tables: an estimate named x takes the columns x, x_low and x_high."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from judgeviz.stats.resampling import Estimate

Row = dict[str, Any]


def tidy(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(map(_flat, rows))


def estimate_in(row: pd.Series, name: str) -> Estimate:
    return Estimate(*(float(row[name + end]) for end in ("", "_low", "_high")))


def estimate_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if f"{name}_low" in table]


def _flat(row: Mapping[str, Any]) -> Row:
    flat: Row = {}
    for name, cell in row.items():
        if isinstance(cell, Estimate):
            flat |= {name: cell.value, f"{name}_low": cell.low, f"{name}_high": cell.high}
        else:
            flat[name] = cell
    return flat
