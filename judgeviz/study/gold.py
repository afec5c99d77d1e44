"""One criterion's reference ratings, their settlements, and whether they are a fair sample."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.study.kinds import TIE, kind_of, side_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


@dataclass(frozen=True, eq=False)
class Gold(Ratings):
    """The ratings that judges are held to, with raters as coders.

    A settlement stands in for its item's ratings. `averaged` gold is the mean of raters who are not
    given. Gold that is not `random` was picked, and speaks only for its own items. `left_aside`
    counts picked items that are in no figure, because a random sample has followed them.
    """

    averaged: bool = False
    random: bool = True
    left_aside: int = 0
    unsettled: Ratings | None = None

    @classmethod
    def of(cls, ratings: Ratings, settlements: Ratings, said_to_be_averaged: bool) -> "Gold":
        """An item has at most one of the `settlements`."""
        kept = ratings.on(~settlements.covered)
        gold = cls(
            ratings.scale,
            ratings.study_size,
            np.r_[kept.item, settlements.item],
            np.r_[kept.coder, settlements.coder + ratings.coder.max(initial=-1) + 1],
            np.r_[kept.value, settlements.value],
            unsettled=ratings if len(settlements) else None,
        )
        # Most, so that one more rating does not change how every other item is read.
        one_each = 2 * (gold.counts == 1).sum() > gold.covered.sum()
        # Two such values for one item are two raters who give decimals.
        one_each &= np.bincount(gold.item, gold.scale.between_halves(gold.value), 1).max() < 2
        averaged = one_each and (said_to_be_averaged or gold.scale.looks_averaged(gold.value))
        return replace(gold, averaged=bool(averaged))

    @property
    def raters(self) -> Ratings:
        """The same items as people rated them before any settlement, to see how well they agree."""
        return self if self.unsettled is None else self.unsettled.on(self.covered)

    @property
    def with_disputes(self) -> Ratings:
        """With the raters' own ratings wherever they differ, settled or not.

        Those show how noisy the raters are. Settlements are noisy too, and by an unknown amount.
        """
        if self.unsettled is None:
            return self
        disputed = self.raters.spread > 0
        parts = self.raters.on(disputed), self.on(~disputed)
        columns = ([getattr(part, name) for part in parts] for name in ("item", "coder", "value"))
        return Ratings(self.scale, self.study_size, *map(np.concatenate, columns))

    @property
    def tied(self) -> Bools:
        """The items on which the raters split evenly between verdicts. Grades have a mean."""
        return (self.verdicts.votes().leaders > 1) & (kind_of(self.scale) != "graded")

    @property
    def right_answers(self) -> Floats:
        """To teach a judge: each item's mean grade, or the raters' verdict. NaN where they tied."""
        if kind_of(self.scale) == "graded":
            return self.means
        verdicts = self.verdicts
        leading = verdicts.votes().mean(verdicts.scale.levels)[self.item]
        agreeing = self.keep(verdicts.scale.levels[verdicts.scale.bin(verdicts.value)] == leading)
        levels = self.scale.levels[self.scale.bin(np.nan_to_num(agreeing.means))]
        return np.where(self.covered & ~self.tied, levels, np.nan)

    def answerable_on(self, scale: Scale) -> Self:
        """Without the pairs that people call a tie, if a judge on this scale has to pick a side."""
        if {kind_of(scale), kind_of(self.scale)} != {"pairwise"} or scale.size % 2:
            return self
        return self.on(side_of(np.nan_to_num(self.right_answers), self.scale) != TIE)

    def moved(self, place: Ints, study_size: int) -> Self:
        unsettled = None if self.unsettled is None else self.unsettled.moved(place, study_size)
        return replace(super().moved(place, study_size), unsettled=unsettled)

    @property
    def ties_shared(self) -> Ratings:
        """Halfway between the only two levels, the raters tied. Every rating is then given twice,
        by two stand-in raters, who each take one side of a tie."""
        scale, value = self.scale, self.value
        if scale.size != 2 or not (tied := np.isclose(value, scale.low + scale.width / 2)).any():
            return self
        item, coder = np.tile(self.item, 2), np.r_[self.coder, self.coder + self.coder.max() + 1]
        value = np.r_[np.where(tied, scale.high, value), np.where(tied, scale.low, value)]
        return Ratings(scale, self.study_size, item, coder, value)

    @property
    def single_answers(self) -> Ratings:
        """With ties shared, and averages `as_rated`."""
        given = self.ties_shared
        value = self.as_rated(given.value)
        return Ratings(self.scale, self.study_size, given.item, given.coder, value)

    def as_rated(self, values: Floats) -> Floats:
        """These of its values as ratings. An average counts as the level that it is nearest to."""
        if not self.averaged or self.scale.continuous:
            return values
        levels, bins = self.scale.levels, self.scale.bin(np.nan_to_num(values))
        return np.where(np.isnan(values), np.nan, levels[bins])
