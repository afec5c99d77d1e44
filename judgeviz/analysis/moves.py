"""How each item's score moved between two paired conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.analysis.head_to_head import HeadToHead
from judgeviz.analysis.matched import Matched
from judgeviz.arrays import Floats, Ints
from judgeviz.study.grid import comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


@dataclass(frozen=True, eq=False)
class Moves:
    """`items` are those that moved, furthest first, and `by` is A less B in A's units. Labels
    with no order move by 1 or not at all. In `matched`, B stands where gold would."""

    contest: HeadToHead
    matched: Matched
    items: Ints
    by: Floats

    @property
    def changed_level(self) -> int:
        """Items whose runs vote for another level of the common grid."""
        return int(np.not_equal(*self.matched.votes).sum())

    def table(self, rows: slice = slice(None)) -> pd.DataFrame:
        items, matched = self.items[rows], self.matched
        described = self.contest.a.study.items.iloc[items]
        own = {"item": described.index}
        for title, scores, votes in zip(
            "AB", (matched.scores, matched.gold), matched.votes, strict=True
        ):
            voted = votes[np.searchsorted(matched.items, items)]
            scale = scores.scale
            own[title] = _names(
                scale, scores.means[items] if scale.ordered else scale.levels[voted]
            )
        if matched.scores.scale.ordered:
            own["A less B, on A's scale"] = self.by[rows].round(2)
        if gold := self.contest.pairing.a.gold:
            own["gold"] = _gold(gold, items)
        described = described.dropna(axis=1, how="all").reset_index(drop=True)
        return pd.concat([pd.DataFrame(own), described], axis=1)


def moves(contest: HeadToHead) -> Moves | None:
    """None without common items, or on scales that cannot be laid side by side."""
    a, b = contest.pairing.a.scores, contest.pairing.b.scores
    if not (contest.pairing.paired and comparable(a.scale, b.scale)):
        return None
    matched = Matched(a, b)
    if a.scale.ordered:
        by = (a.means - matched.grid.in_judge_units(b.means))[matched.items].round(9)
    else:
        by = np.not_equal(*matched.votes).astype(float)
    order = np.argsort(-np.abs(by), kind="stable")[: np.count_nonzero(by)]
    return Moves(contest, matched, matched.items[order], by[order])


def _gold(gold: Ratings, items: Ints) -> list[str]:
    if gold.scale.ordered:
        return _names(gold.scale, gold.means[items])
    shown = gold.keep(np.isin(gold.item, items))
    ratings = pd.Series(_names(gold.scale, shown.value), dtype="str").groupby(shown.item)
    return ratings.agg(", ".join).reindex(items).fillna("").tolist()


def _names(scale: Scale, values: Floats) -> list[str]:
    return ["" if np.isnan(value) else scale.name_of(round(value, 2)) for value in values]
