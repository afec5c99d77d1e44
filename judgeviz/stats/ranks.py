"""Mid-ranks, for statistics that recompute them in each resample."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats, Ints


def rank_codes(values: Floats | Ints) -> tuple[Ints, int]:
    """Each value's place among the distinct values, and how many of those there are.

    `scipy.stats.rankdata(values, "dense")` sorts, and took 5 times as long on a million scores.
    """
    if (
        values.dtype.kind == "i"
        and len(values)
        and 0 <= values.min() <= values.max() < len(values) + 500
    ):
        places = np.cumsum(np.bincount(values) > 0)  # Counting is quicker than hashing.
        return np.take(places - 1, values.astype(np.int64, copy=False)), int(places[-1])
    codes, distinct = pd.factorize(values, sort=True)
    return codes.astype(np.int64), len(distinct)


def centred_midranks(counts: Floats) -> Floats:
    """The mid-rank of each distinct value less the mean rank, along the last axis."""
    return np.cumsum(counts, axis=-1) - (counts + counts.sum(axis=-1, keepdims=True)) / 2


def effect_through_ranks(codes: Ints, gradient: Floats) -> Floats:
    """One more copy of a value lifts the ranks above it by 1 and its ties by a half. This is what
    that does to a statistic with the given gradient in each entry's rank."""
    by_value = np.bincount(codes, gradient)
    return (by_value.sum() - np.cumsum(by_value) + by_value / 2)[codes]
