"""Rows that agree in several columns, found by sorting numbers and never text."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints


def combined(columns: pd.DataFrame) -> Ints:
    """One number for each combination of categories, or of whole numbers from 0."""
    key = np.zeros(len(columns), dtype=np.int64)
    for _, column in columns.items():
        codes = (column.cat.codes if column.dtype == "category" else column).to_numpy()
        if key.max(initial=0) >= 2**31:
            key = pd.factorize(key)[0]
        if most := int(codes.max(initial=0)):
            key *= most + 1
            key += codes
    return key


def first_of_each(key: Ints) -> Bools:
    if (size := key.max(initial=0) + 1) > len(key):
        return ~pd.Index(key).duplicated()
    first, rows = np.full(size, len(key)), np.arange(len(key))
    np.minimum.at(first, key, rows)
    return first[key] == rows


def turns(key: Ints) -> Ints:
    """0 for the first row with a key, 1 for the second, and so on."""
    if np.diff(np.sort(key)).all():
        return np.zeros(len(key), dtype=np.int64)
    return pd.Series(key).groupby(key).cumcount().to_numpy()
