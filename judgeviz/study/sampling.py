"""Chance that follows an item's id, and the order of labelling."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats, Ints


def steady_numbers(ids: pd.Index, runs: int, seed: int = 0) -> Floats:
    """Uniform numbers, item x run, that depend on the item's id alone (by SplitMix64)."""
    state = pd.util.hash_array(
        ids.to_numpy(object), hash_key=f"{seed:016d}"[-16:], categorize=False
    )
    z = state[:, None] + np.arange(1, runs + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


def labelling_order(items: pd.DataFrame, system: str, seed: int = 0) -> Ints:
    """Random, and the same whenever it is asked for, so any start of it is a fair sample. Systems
    keep their shares, and a prompt that they share has its responses together."""

    def chance(names: pd.Series) -> Floats:
        key = f"{seed:016d}"[-16:]
        return pd.util.hash_array(names.to_numpy(object), hash_key=key, categorize=False) / 2.0**64

    ids = items.index.to_series()
    of_item = chance(ids)
    if system not in items:
        return np.argsort(of_item, kind="stable")
    if "group" in items and not items[["group", system]].dropna().duplicated().any():
        return np.lexsort((of_item, chance(items["group"].fillna(ids))))
    alike = pd.Series(of_item).groupby(items[system].fillna("").to_numpy())
    place = (alike.rank() - 1 + chance("+" + ids)) / alike.transform("size")
    return np.argsort(place.to_numpy(), kind="stable")
