"""Dealing items into folds, by what they hold and not by their names or places."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from judgeviz.arrays import Floats, Ints


def hashed_by_item(size: int, item: Ints, *columns: Floats | Ints) -> NDArray[np.uint64]:
    """One hash for each of so many items, of all its rows, whatever their order."""
    rows, total = pd.DataFrame(np.column_stack(columns).round(6) + 0.0), np.zeros(size, np.uint64)
    np.add.at(total, item, pd.util.hash_pandas_object(rows, index=False).to_numpy())
    return total


def in_order_of_content(unit: Ints, content: NDArray[np.uint64]) -> Ints:
    """New numbers for the entries' units, which follow the hashes of what they hold. So renaming
    or reordering them moves no fold."""
    of_unit = np.zeros(unit.max() + 1, dtype=np.uint64)
    np.add.at(of_unit, unit, content)
    return of_unit.argsort(kind="stable").argsort()[unit]


def deal_folds(units: Ints, count: int, seed: int) -> Ints:
    """A fold for each entry. Entries of one unit share theirs."""
    distinct, unit = np.unique(units, return_inverse=True)
    return (np.random.default_rng([seed, len(distinct)]).permutation(len(distinct)) % count)[unit]
