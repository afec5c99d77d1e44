"""Scores as flat arrays: a condition's decisions, or people's ratings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.votes import Votes
from judgeviz.study.grid import Binning, Grid
from judgeviz.study.kinds import kind_of, side_of
from judgeviz.study.scale import Scale

MOST_CODERS, _A_HANDFUL = 100, 10
_SIDES = Scale.parse("a,tie,b")


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry for each score. A coder is a run or a rater, and `item` indexes the study's items.

    Where pairs were asked both ways round, `order` is 0 for a shown first and 1 for b. The two
    orders are two questions, and never two runs of one.
    """

    scale: Scale
    study_size: int
    item: Ints
    coder: Ints
    value: Floats
    order: Ints | None = None

    @classmethod
    def of_orders(cls, ab: "Ratings", ba: "Ratings") -> "Ratings":
        """A pairwise judge's verdicts in both orders, as one judge's."""
        item, value = np.r_[ab.item, ba.item], np.r_[ab.value, ba.value]
        coder = np.r_[ab.coder, ba.coder + ab.coder.max(initial=-1) + 1]
        order = np.repeat([0, 1], [len(ab), len(ba)])
        return cls(ab.scale, ab.study_size, item, coder, value, order)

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
    def questions_an_item(self) -> int:
        return 1 if self.order is None else 2

    @cached_property
    def question(self) -> Ints:
        """A number for each entry that is equal where the very same thing was asked."""
        return self.item if self.order is None else 2 * self.item + self.order

    @cached_property
    def runs(self) -> Ints:
        """How often each of the study's items was scored in the same order."""
        if self.order is None:
            return self.counts
        return np.bincount(self.question, minlength=2 * self.study_size).reshape(-1, 2).max(axis=1)

    @property
    def spread(self) -> Floats:
        """How far apart each item's runs lie in one order, at most. A pair's count by side."""
        size, values = self.study_size * self.questions_an_item, self.verdicts.value
        low, high = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(low, self.question, values)
        np.maximum.at(high, self.question, values)
        return (high - low).reshape(self.study_size, -1).max(axis=1, initial=0)

    @property
    def usual_runs(self) -> int:
        """How many runs most scored items have."""
        return int(np.bincount(self.runs[self.covered], minlength=1).argmax())

    @property
    def constant(self) -> bool:
        return bool(len(self) and np.ptp(self.value) == 0)

    @cached_property
    def means(self) -> Floats:
        """Each item's mean score, NaN where it has none."""
        # Means that are equal on paper must tie, whatever order they were summed in.
        return self.unrounded_means.round(10)

    @property
    def unrounded_means(self) -> Floats:
        """For further arithmetic, in which errors from rounding would add up and break ties."""
        if self.order is not None:  # Each order weighs the same, however many runs it has.
            ab, ba = self.by_question().unrounded_means.reshape(-1, 2).T
            return np.where(np.isnan(ab), ba, np.where(np.isnan(ba), ab, (ab + ba) / 2))
        sums = np.bincount(self.item, self.value, minlength=self.study_size)
        return np.divide(sums, self.counts, out=np.full(len(sums), np.nan), where=self.covered)

    @property
    def weights(self) -> Floats | float:
        """How much of a decision each entry is."""
        return 1.0

    @property
    def by_side(self) -> "Ratings":
        """A pair's verdicts as a, tie or b, however strongly they are put."""
        sides = side_of(self.value, self.scale).astype(float)
        return Ratings(_SIDES, self.study_size, self.item, self.coder, sides, self.order)

    @property
    def verdicts(self) -> "Ratings":
        """`by_side` if these are a pair's verdicts, and otherwise as they are."""
        return self.by_side if kind_of(self.scale) == "pairwise" else self

    @property
    def with_disputes(self) -> "Ratings":
        """For a fit that allows for the raters' error. It differs only for settled gold."""
        return self

    def as_rated(self, values: Floats) -> Floats:
        """These of its values as single answers. They differ only for averaged gold."""
        return values

    @property
    def ties_shared(self) -> "Ratings":
        """For the share of each level. They differ only for gold halfway between two levels."""
        return self

    @property
    def single_answers(self) -> "Ratings":
        """For counting agreement. They differ only for gold that lies between levels."""
        return self

    def votes(self, binning: Binning | None = None) -> Votes:
        """Each item's commonest bin or, by default, its commonest level."""
        binning = binning or Binning(self.scale, self.scale.size)
        if binning not in self._votes:
            given = self.single_answers
            self._votes[binning] = Votes.count(
                given.item, binning.bins(given.value), self.study_size
            )
        return self._votes[binning]

    @cached_property
    def _votes(self) -> dict[Binning, Votes]:
        return {}

    @cached_property
    def turn(self) -> Ints:
        """0 for the first score of a question, in the order of coders, 1 for its second, etc."""
        order = np.lexsort((self.coder, self.question))
        turn = np.empty(len(order), dtype=np.int64)
        turn[order] = pd.Series(order).groupby(self.question[order]).cumcount()
        return turn

    @cached_property
    def answers(self) -> tuple[Ints, int]:
        """Which of the distinct answers each score is, and how many of those there are."""
        codes, distinct = pd.factorize(self.scale.as_given(self.as_rated(self.value)), sort=True)
        return codes.astype(np.int64), len(distinct)

    def keep(self, entries: Bools) -> Self:
        return self if entries.all() else self.take(entries)

    def take(self, entries: Bools | Ints) -> Self:
        item, coder, value = self.item[entries], self.coder[entries], self.value[entries]
        order = None if self.order is None else self.order[entries]
        return replace(self, item=item, coder=coder, value=value, order=order)

    def on(self, items: Bools) -> Self:
        return self.keep(items[self.item])

    def moved(self, place: Ints, study_size: int) -> Self:
        """The same scores among other items. `place` has each item's new index, or -1."""
        item = place[self.item]
        return replace(self, study_size=study_size, item=item).keep(item >= 0)

    def held_to(self, scale: Scale) -> Self:
        """Grades as passes and fails, where those are all that a judge on this scale may say."""
        if kind_of(scale) != "pass/fail" or kind_of(self.scale) != "graded":
            return self
        cut = Grid(scale, self.scale).gold.bins(self.as_rated(self.value))
        return replace(self, scale=scale, value=scale.levels[cut])

    def within(self, scale: Scale) -> Self:
        """The same answers, on a scale that has their levels and perhaps more."""
        values = self.value
        if self.scale.labels and self.scale != scale:
            level = pd.Index(scale.labels).get_indexer(pd.Index(self.scale.labels))
            values = level[values.round().astype(int)].astype(float)
        return replace(self, scale=scale, value=values)

    def capped_coders(self) -> Ints:
        """Each entry's coder. In a crowd of over MOST_CODERS, its turn on the item stands in."""
        few = np.count_nonzero(np.bincount(self.coder)) <= MOST_CODERS
        return self.coder if few else self.turn % MOST_CODERS

    def without_thin_coders(self) -> Self:
        """For a mean over coders, in which one with a few scores would weigh as much as any."""
        coders = self.capped_coders()
        counts = np.bincount(coders, minlength=1)
        return self.keep(counts[coders] >= min(_A_HANDFUL, counts.max() / 5))

    def by_question(self) -> "Ratings":
        """The same scores, with each question as an item of its own."""
        if self.order is None:
            return self
        return Ratings(self.scale, 2 * self.study_size, self.question, self.coder, self.value)

    def by_order(self) -> list[Self]:
        """The scores with a shown first and those with b, or nothing if it was asked one way."""
        return [] if self.order is None else [self.keep(self.order == side) for side in (0, 1)]
