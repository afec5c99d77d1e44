"""An item column as a few slices to choose among."""

import numpy as np
import pandas as pd

from judgeviz.ingest.numbers import to_numbers

MOST_SLICES = 200
_MOST_NUMBERS = 20
_BANDS = 4
BLANK = "(empty)"


def slices(column: pd.Series) -> pd.Series | None:
    """Each item's slice, in a natural order: its value, or its quarter among many numbers.
    None for free text, which is searched instead."""
    distinct = pd.Index(column.dropna().unique())
    numbers = to_numbers(distinct)
    if len(distinct) > _MOST_NUMBERS and not np.isnan(numbers).any():
        values = pd.Series(to_numbers(column.fillna("")), index=column.index)
        bands = pd.qcut(values, _BANDS, duplicates="drop")
        ends = values.groupby(bands, observed=True).agg(["min", "max"])
        names = {band: f"{low:g} to {high:g}" for band, (low, high) in ends.iterrows()}
        column, order = bands.map(names).astype(object), list(dict.fromkeys(names.values()))
    elif len(distinct) > MOST_SLICES or (len(distinct) and distinct.str.len().max() > 80):
        return None
    else:
        order = list(distinct[np.lexsort((distinct.to_numpy(str), numbers))])
    if column.isna().any():
        column, order = column.fillna(BLANK), list(dict.fromkeys([*order, BLANK]))
    return pd.Series(pd.Categorical(column, order), index=column.index)
