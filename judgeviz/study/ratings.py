"""Scores as flat arrays: a condition's decisions, or people's ratings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.study.scale import Scale

MOST_CODERS, _A_HANDFUL = 100, 10


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry a score. A coder is a run or a rater; `item` indexes the study's items.

    `coins` has a number for each of those, made from its id, which breaks its tied votes alike in
    any slice or order of rows. `averaged` gold is the mean of raters who are not given.
    """

    scale: Scale
    study_size: int
    item: Ints
    coder: Ints
    value: Floats
    coins: Floats | None = None
    averaged: bool = False

    def __len__(self) -> int:
        return len(self.value)

    @cached_property
    def counts(self) -> Ints:
        """How many scores each of the study's items has."""
        return np.bincount(self.item, minlength=self.study_size)

    @cached_property
    def covered(self) -> Bools:
        return self.counts > 0

    @property
    def constant(self) -> bool:
        return bool(len(self) and np.ptp(self.value) == 0)

    @cached_property
    def means(self) -> Floats:
        """Each item's mean score, NaN where it has none."""
        sums = np.bincount(self.item, self.value, minlength=self.study_size)
        means = np.divide(sums, self.counts, out=np.full(len(sums), np.nan), where=self.covered)
        # Means that are equal on paper must tie, whatever order they were summed in.
        return means.round(10)

    @cached_property
    def turn(self) -> Ints:
        """0 for an item's first score in coder order, 1 for its second, and so on."""
        order = np.lexsort((self.coder, self.item))
        turn = np.empty(len(order), dtype=np.int64)
        turn[order] = pd.Series(self.item[order]).groupby(self.item[order]).cumcount()
        return turn

    @cached_property
    def answers(self) -> tuple[Ints, int]:
        """Which of the distinct answers each score is, and how many of those there are."""
        codes, distinct = pd.factorize(self.scale.as_given(self.value), sort=True)
        return codes.astype(np.int64), len(distinct)

    def keep(self, entries: Bools) -> "Ratings":
        if entries.all():
            return self
        return self.take(entries)

    def take(self, entries: Bools | Ints) -> "Ratings":
        item, coder, value = self.item[entries], self.coder[entries], self.value[entries]
        return replace(self, item=item, coder=coder, value=value)

    def within(self, scale: Scale) -> "Ratings":
        """The same answers, on a scale that has their levels and perhaps more."""
        values = self.value
        if self.scale.labels and self.scale != scale:
            level = pd.Index(scale.labels).get_indexer(pd.Index(self.scale.labels))
            values = level[values.round().astype(int)].astype(float)
        return replace(self, scale=scale, value=values)

    def on(self, items: Bools) -> "Ratings":
        return self.keep(items[self.item])

    def seats(self) -> Ints:
        """Each entry's coder. A larger crowd than MOST_CODERS is seated by turn instead."""
        few = np.count_nonzero(np.bincount(self.coder)) <= MOST_CODERS
        return self.coder if few else self.turn % MOST_CODERS

    def by_regulars(self) -> Bools:
        """The entries of those who count in a mean over coders. One with a handful of scores would
        weigh as much as the rest."""
        seats = self.seats()
        counts = np.bincount(seats, minlength=1)
        return counts[seats] >= min(_A_HANDFUL, counts.max() / 5)

    def by_coder(self) -> list["Ratings"]:
        seats = self.seats()
        return [self.keep(seats == seat) for seat in np.sort(pd.unique(seats))]
