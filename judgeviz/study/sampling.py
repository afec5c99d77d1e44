"""Chance that follows an item's id, the order of labelling, and whether gold is a fair sample."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints, totals
from judgeviz.stats.enough import first_of_each
from judgeviz.stats.multiple_tests import bonferroni, p_of_z
from judgeviz.study.ratings import Ratings

_LEVEL, _STANDARDISED = 0.01, 0.25
_FEWEST, _LEAST_WITHOUT = 5, 0.05
# A few items at the start of the order may be skipped, or still be with a rater.
_NEARLY_ALL = 0.9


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


def random_start(order: Ints, rated: Bools) -> Bools:
    """The rated items of the longest start of the order that is nearly all rated."""
    so_far = np.cumsum(rated[order])
    ends = np.flatnonzero(rated[order] & (so_far >= _NEARLY_ALL * np.arange(1, len(order) + 1)))
    return rated & np.isin(np.arange(len(rated)), order[: ends.max(initial=-1) + 1])


def unlike_the_rest(
    rated: Bools,
    judges: Sequence[Ratings],
    groups: Ints | None,
    responses: Ints | None,
    criteria: int,
) -> bool:
    """Whether the rated items differ from the rest in the judges' mean score or their disagreement.

    Both are tested on each of the study's `criteria`, and the level holds over all of those tests.
    Items with one number in `responses` are one item, with the scores that it got first.
    """
    if responses is not None:
        _, first, one = np.unique(responses, return_index=True, return_inverse=True)
        rated, groups = np.bincount(one, rated) > 0, None if groups is None else groups[first]
        judges = [
            scores.on(first_of_each(responses, scores.covered)).moved(one, len(first))
            for scores in judges
        ]
    judges = [scores for scores in judges if len(scores)]
    if rated.all() or not judges:
        return False
    # A rerun on the labelled items alone says nothing of the others.
    most = max(scores.covered.sum() for scores in judges)
    judges = [scores for scores in judges if 2 * scores.covered.sum() > most]
    size = len(rated)
    count, total, squares = np.zeros((3, size))
    for scores in judges:
        place = scores.scale.position(scores.value)
        place = place - place.mean()
        count += scores.counts
        total += totals(scores.item, place, size)
        squares += totals(scores.item, place**2, size)
    count[count == 0] = np.nan
    spread = np.sqrt((squares / count - (total / count) ** 2).clip(0)).round(6)
    p_values = (_p_alike(values, rated, groups) for values in (total / count, spread))
    return any(bonferroni(p, 2 * criteria, _LEVEL) for p in p_values)


def _p_alike(values: Floats, rated: Bools, groups: Ints | None) -> float:
    """The p of the gap between rated items and the rest, or 1 if it is too small to matter."""
    known = np.flatnonzero(~np.isnan(values))
    centred, has = values[known] - values[known].mean(), rated[known]
    labelled, rest = int(has.sum()), int((~has).sum())
    if min(labelled, rest) < _FEWEST or rest < _LEAST_WITHOUT * len(has) or np.ptp(centred) < 1e-9:
        return 1.0
    pull = centred * np.where(has, 1 / labelled, -1 / rest)
    variance = centred.var() * (1 / labelled + 1 / rest)
    if groups is not None:
        variance = max(variance, float((totals(groups[known], pull) ** 2).sum()))
    gap = abs(pull.sum())
    return p_of_z(gap / math.sqrt(variance)) if gap > _STANDARDISED * centred.std() else 1.0
