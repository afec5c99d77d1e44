"""From an item's runs or probabilities to its scores."""

import numpy as np
import pandas as pd

from judgeviz.analysis.sampling import draw
from judgeviz.arrays import Floats, Ints
from judgeviz.stats.agreement import vote
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


def drawn(chance: Floats, numbers: Floats, item: Ints, scale: Scale, study_size: int) -> Ratings:
    """A run for each column of `numbers`. `item` places each row among the study's items."""
    runs = numbers.shape[1]
    levels = scale.levels[draw(chance, numbers).ravel()]
    return Ratings(
        scale, study_size, item.repeat(runs), np.tile(np.arange(runs), len(item)), levels
    )


def one_each(values: Floats, scale: Scale) -> Ratings:
    """A score for each of the study's items that has one."""
    item = np.flatnonzero(~np.isnan(values))
    return Ratings(scale, len(values), item, np.zeros(len(item), dtype=np.int64), values[item])


def voted(scores: Ratings, coins: Floats | None = None) -> Ratings:
    """Each item's commonest answer. A tie goes to the one nearest the mean, then to a coin."""
    scale = scores.scale
    level = vote(
        scores.item, scale.bin(scores.value), scores.study_size, scale.ordered, coins=coins
    )
    return one_each(np.where(level < 0, np.nan, scale.levels[level]), scale)


def steady_numbers(ids: pd.Index, runs: int, seed: int = 0) -> Floats:
    """Uniform numbers, item x run, that depend on the item's id alone (by SplitMix64)."""
    state = pd.util.hash_array(
        ids.to_numpy(object), hash_key=f"{seed:016d}"[-16:], categorize=False
    )
    z = state[:, None] + np.arange(1, runs + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
