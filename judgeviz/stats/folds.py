"""Seeded folds of whole items, or of whole groups."""

import numpy as np

from judgeviz.arrays import Ints


def deal_folds(units: Ints, count: int, seed: int) -> Ints:
    """A fold for each entry. Entries of one unit share theirs."""
    distinct, unit = np.unique(units, return_inverse=True)
    return (np.random.default_rng([seed, len(distinct)]).permutation(len(distinct)) % count)[unit]
