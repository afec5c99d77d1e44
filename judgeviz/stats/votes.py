"""Each item's commonest level. Where levels tie, each of them gets an equal share of the item.

No figure then depends on a coin, an id or the order of rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints, totals


@dataclass(frozen=True, eq=False)
class Crosstab:
    """A confusion table's entries: `weight` of an item was `given` a level, against `truth`."""

    item: Ints
    given: Ints
    truth: Ints
    weight: Floats

    @property
    def right(self) -> Bools:
        return self.given == self.truth

    def keep(self, entries: Bools) -> "Crosstab":
        return Crosstab(*(column[entries] for column in vars(self).values()))

    def __add__(self, other: "Crosstab") -> "Crosstab":
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Crosstab(*map(np.concatenate, columns))

    def table(self, size: int) -> Floats:
        """A row for each true level, and a column for each given one."""
        return totals(self.truth * size + self.given, self.weight, size**2).reshape(size, size)


@dataclass(frozen=True, eq=False)
class Votes:
    """An entry for each item and each level that leads on it, in the order of the items."""

    item: Ints
    level: Ints
    study_size: int

    @classmethod
    def count(cls, item: Ints, level: Ints, study_size: int) -> "Votes":
        size = int(level.max(initial=0)) + 1
        if size * study_size <= 8 * len(item):  # Counting is quicker than sorting.
            cast = np.bincount(level * study_size + item, minlength=size * study_size)
            cast = cast.reshape(size, study_size)
            cells = np.flatnonzero((cast == cast.max(axis=0).clip(1)).T)
        else:
            cells, cast = np.unique(item * size + level, return_counts=True)
            most = np.zeros(study_size, dtype=np.int64)
            np.maximum.at(most, cells // size, cast)
            cells = cells[cast == most[cells // size]]
        return cls(*np.divmod(cells, size), study_size)

    @cached_property
    def leaders(self) -> Ints:
        """How many levels lead on each of the study's items: 0 with no votes, over 1 in a tie."""
        return np.bincount(self.item, minlength=self.study_size)

    @cached_property
    def share(self) -> Floats:
        """Each entry's share of its item."""
        return 1 / self.leaders[self.item]

    def mean(self, values: Floats) -> Floats:
        """Each item's expected value, given one value for each level. NaN with no votes."""
        expected = totals(self.item, self.share * values[self.level], self.study_size)
        return np.where(self.leaders > 0, expected.round(10), np.nan)

    def lead(self, item: Ints, level: Ints) -> Bools:
        """Whether each of these answers is among the leading ones on its item."""
        return np.isin(level * self.study_size + item, self.level * self.study_size + self.item)

    def differ_from(self, other: "Votes") -> Bools:
        """The items on which other levels lead. The same tie on both sides is no difference."""
        size = int(max(self.level.max(initial=0), other.level.max(initial=0))) + 1
        apart = np.setxor1d(self.item * size + self.level, other.item * size + other.level)
        return np.bincount(apart // size, minlength=self.study_size) > 0

    def have_no_leader_in(self, other: "Votes") -> Bools:
        """The items on which none of the leading levels also leads among the other votes."""
        shared = self.item[other.lead(self.item, self.level)]
        return np.bincount(shared, minlength=self.study_size) == 0

    def crosstab(self, item: Ints, given: Ints, weight: Floats | float = 1.0) -> Crosstab:
        """Set answers against these votes. An answer on a tied item is split among its leaders."""
        leaders, first = self.leaders[item], (np.cumsum(self.leaders) - self.leaders)[item]
        weight = weight / leaders.clip(1)
        if (leaders == 1).all():
            return Crosstab(item, given, self.level[first], weight)
        answer = np.arange(len(item)).repeat(leaders)
        place = np.arange(len(answer)) + (first - np.cumsum(leaders) + leaders)[answer]
        return Crosstab(item[answer], given[answer], self.level[place], weight[answer])


def break_ties(item: Ints, level: Ints, turn: Ints, study_size: int, ordered: bool) -> Ints:
    """One level for each item, or -1 with no votes. Only a recipe, which must answer, needs this.

    A tie goes to the tied level nearest the item's mean, and then to the one that was cast first.
    """
    votes = Votes.count(item, level, study_size)
    winners = np.full(study_size, -1)
    winners[votes.item] = votes.level
    tied = np.flatnonzero(votes.leaders[item] > 1)
    tied = tied[votes.lead(item[tied], level[tied])]
    cast, total = np.bincount(item)[item[tied]], np.bincount(item, level)[item[tied]]
    distance = np.abs(level[tied] * cast - total) * ordered
    tied = tied[np.lexsort((turn[tied], distance))]
    items, best = np.unique(item[tied], return_index=True)
    winners[items] = level[tied[best]]
    return winners
