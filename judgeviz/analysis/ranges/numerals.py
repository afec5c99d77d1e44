"""A judge's taste for each numeral, and whether its family shares it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from judgeviz.analysis.distributions import distribution_of
from judgeviz.study.condition import Condition
from judgeviz.study.grid import is_short
from judgeviz.study.ratings import Ratings
from judgeviz.tables import Row


def numeral_rows(condition: Condition, scores: Ratings, gold: Ratings | None) -> Iterator[Row]:
    """`excess` is a level's share above gold's, or without gold above an even spread."""
    shown, scale = distribution_of(condition, scores, gold), condition.scale
    levels = shown.binning.scale.levels
    expected = (
        np.full(len(levels), 1 / len(levels)) if shown.gold_shares is None else shown.gold_shares
    )
    for level, share, usual in zip(levels, shown.shares, expected, strict=True):
        yield {
            "numeral": np.nan if scale.labels or scale.continuous else level,
            "position": scale.position(level),
            "short": is_short(scale),
            "share": share,
            "excess": share - usual,
        }


def favourite_numerals(numerals: pd.DataFrame) -> pd.DataFrame:
    """The mean excess for a numeral, over a comparison's ranges that offer it. Long scales speak
    only for the numerals that no short one offers."""
    numerals = numerals.dropna(subset="numeral")
    keys = ["comparison", "judge", "family", "criterion", "held", "numeral"]
    offered = numerals.groupby(keys, dropna=False)["short"].transform("any")
    kept = numerals[numerals["short"] | ~offered]
    table = kept.groupby(keys, sort=False, as_index=False, dropna=False)[["excess", "short"]].mean()
    return table.astype({"short": bool})


def family_likeness(favourites: pd.DataFrame) -> pd.DataFrame:
    """The mean correlation of the excesses of two judges that were asked alike, within a family
    and between families."""
    pairs = []
    for _, short in favourites[favourites["short"]].groupby("held"):
        excesses = short.pivot_table(index="numeral", columns="judge", values="excess")
        alike = excesses.corr(min_periods=3)
        family = dict(zip(short["judge"], short["family"], strict=True))
        pairs += [
            ("within a family" if family[a] == family[b] else "between families", alike[a][b])
            for a, b in combinations(family, 2)
        ]
    table = pd.DataFrame(pairs, columns=["judges", "correlation"]).dropna()
    return table.groupby("judges", as_index=False)["correlation"].agg(
        correlation="mean", pairs="size"
    )
