"""What a metric is measured on: a judge's scores, gold, and the items that have both."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.results import digest, per_study
from judgeviz.stats import agreement
from judgeviz.stats.coder_pairs import Coded
from judgeviz.stats.correlation import standard_ranks
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Resampler, Resampling, standardised
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, Grid, comparable
from judgeviz.study.kinds import kind_of, side_of
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# The items that a metric is over, and so resamples.
Over = Literal[
    "scored", "repeated", "judged", "with_probabilities", "matched", "rated_twice", "both_orders"
]


@dataclass(frozen=True, eq=False)
class Sample:
    """`unscored` has the item of each decision without a score, and `probability_items` that of
    each row of `probabilities`. `bins` puts level use on a grid other than the scale's own.
    `orders` are a pairwise judge's verdicts with a shown first, and with b. `raters` are gold's
    ratings before any settlement."""

    scores: Ratings
    gold: Ratings | None
    resampling: Resampling
    unscored: Ints | None = None
    probabilities: Probabilities | None = None
    probability_items: Ints | None = None
    bins: int | None = None
    orders: tuple[Ratings, ...] = ()
    raters: Ratings | None = None

    @classmethod
    def of(cls, study: Study, condition: Condition, seed: int = 0) -> "Sample":
        """All that the study has of a condition."""
        stored = study.probabilities_of(condition)
        return cls(
            study.scores(condition),
            study.gold_for(condition.criterion),
            Resampling(study.groups, seed),
            study.unscored(condition),
            stored,
            None if stored is None else study.items.index.get_indexer(pd.Index(stored.items)),
            raters=study.ratings_for(condition.criterion),
            orders=tuple(map(study.scores, study.design.orders.get(condition, ()))),
        )

    def on(self, items: Bools) -> "Sample":
        """A slice of it."""
        stored, owners = self.probabilities, self.probability_items
        if stored is not None and owners is not None:
            stored, owners = stored.keep(items[owners]), owners[items[owners]]
        return replace(
            self,
            scores=self.scores.on(items),
            gold=self.gold and self.gold.on(items),
            raters=self.raters and self.raters.on(items),
            unscored=None if self.unscored is None else self.unscored[items[self.unscored]],
            probabilities=stored,
            probability_items=owners,
            orders=tuple(scores.on(items) for scores in self.orders),
        )

    @cached_property
    def matched(self) -> "Matched":
        gold = self.gold
        if gold is None or not comparable(self.scores.scale, gold.scale):
            gold = self.scores.keep(np.zeros(len(self.scores), dtype=bool))
        return Matched(self.scores, gold)

    def items(self, over: Over) -> Bools:
        match over:
            case "scored":
                return self.scores.covered
            case "repeated":
                return self.scores.counts > 1
            case "matched":
                return self.matched.covered
            case "both_orders" if self.orders:
                return self.orders[0].covered & self.orders[1].covered
            case "rated_twice" if raters := self.raters or self.gold:
                return raters.counts > 1
            case "judged" if self.unscored is not None:
                return self.scores.covered | self._among(self.unscored)
            case "with_probabilities" if self.probability_items is not None:
                return self._among(self.probability_items)
        return np.zeros(self.scores.study_size, dtype=bool)

    def key(self, over: Over) -> bytes:
        """A digest of all that such a metric can depend on, so that new gold changes few."""
        if over not in self._keys:
            self._keys[over] = digest(*self._inputs(over))
        return self._keys[over]

    @cached_property
    def _keys(self) -> dict[Over, bytes]:
        return {}

    def _inputs(self, over: Over) -> tuple[object, ...]:
        match over:
            case "matched":
                return self.resampling, self.scores, self.gold
            case "rated_twice":
                return self.resampling, self.raters or self.gold
            case "both_orders":
                return self.resampling, self.orders
            case "with_probabilities":
                rows = self.probabilities, self.probability_items, self.scores.study_size
                return self.resampling, self.scores.scale, *rows
        return self.resampling, self.scores, self.bins, self.unscored if over == "judged" else None

    def _among(self, items: Ints) -> Bools:
        return np.bincount(items, minlength=self.scores.study_size) > 0


class GoldTarget:
    """The gold of some items, in the units of `scale`, as a search holds candidates against it."""

    def __init__(self, gold: Ratings, items: Ints, scale: Scale) -> None:
        self.gold, self.items, self.grid = gold, items, Grid(scale, gold.scale)

    @cached_property
    def means(self) -> Floats:
        return self.grid.in_judge_units(self.gold.means[self.items])

    @cached_property
    def standardised(self) -> Floats:
        return standardised(self.means)

    @cached_property
    def ranks(self) -> Floats:
        return standard_ranks(self.means)

    @cached_property
    def votes(self) -> Ints:
        return gold_vote(self.gold, self.grid)[self.items]

    @cached_property
    def level_moments(self) -> list[Floats]:
        """Each item's mean level on the grid, and its mean squared level."""
        gold, level = self.gold, self.grid.gold.bins(self.gold.value)
        sums = (np.bincount(gold.item, level**power, gold.study_size) for power in (1, 2))
        return [total[self.items] / gold.counts[self.items] for total in sums]


class Matched:
    """A judge's scores and gold's, cut down to the items that have both."""

    def __init__(self, scores: Ratings, gold: Ratings) -> None:
        self.covered = scores.covered & gold.covered
        self.items = np.flatnonzero(self.covered)
        self.without_gold = int(np.count_nonzero(scores.covered)) - len(self.items)
        self.not_judged = int(np.count_nonzero(gold.covered)) - len(self.items)
        self.scores = scores.on(self.covered) if self.without_gold else scores
        self.gold = gold.on(self.covered) if self.not_judged else gold
        self.grid = Grid(scores.scale, gold.scale)

    @cached_property
    def truth(self) -> Floats:
        """Each matched item's mean gold, in the judge's units."""
        return self.grid.in_judge_units(self.gold.means[self.items])

    @cached_property
    def gold_copies(self) -> list[Floats]:
        """Gold's ratings as a faithful judge might give them on its own scale: by position, from
        end to end, and by nearest level."""
        grid, gold = self.grid, self.gold
        scale, copies = grid.judge_scale, [grid.in_judge_units(gold.value)]
        if scale != gold.scale and not grid.by_value:
            copies.append(
                scale.low + (gold.value - gold.scale.low) / gold.scale.width * scale.width
            )
            copies += [] if scale.continuous else [scale.levels[scale.bin(copies[0])]]
        return copies

    @cached_property
    def errors(self) -> Floats:
        return self.scores.means[self.items] - self.truth

    @cached_property
    def votes(self) -> tuple[Ints, Ints]:
        """The runs' vote and the raters' on the common grid, for each matched item."""
        given, truth = _vote(self.scores, self.grid.judge), _vote(self.gold, self.grid.gold)
        return given[self.items], truth[self.items]

    @cached_property
    def verdicts(self) -> tuple[Ints, Ints, Ints]:
        """For each decision: its item, its verdict and the raters' vote."""
        item = self.scores.item
        return item, verdict_of(self.scores.value, self.grid), gold_vote(self.gold, self.grid)[item]

    @property
    def chance_accuracy(self) -> float:
        """The balanced accuracy of the best constant answer."""
        return 1 / int(np.count_nonzero(np.bincount(gold_vote(self.gold, self.grid)[self.items])))

    def counts(self, resampler: Resampler) -> tuple[Floats, Floats]:
        """The judge's and gold's, on the common grid."""
        return (
            grid_counts(self.scores, self.grid.judge, resampler),
            grid_counts(self.gold, self.grid.gold, resampler),
        )

    @cached_property
    def coded(self) -> tuple[Coded, Coded]:
        """The runs and the raters on the common grid."""
        return coded(self.scores, self.grid.judge), coded(self.gold, self.grid.gold)


def verdict_of(values: Floats, grid: Grid) -> Ints:
    """A judge's level on the grid. Pairs go by side, so that a tie is never counted as b."""
    if kind_of(grid.judge_scale) == "pairwise":
        return side_of(values, grid.judge_scale)
    return grid.judge.bins(values)


def gold_vote(gold: Ratings, grid: Grid) -> Ints:
    """The raters' vote on each of the study's items, coded as `verdict_of` codes a judge's."""
    return _vote(gold, None if kind_of(grid.judge_scale) == "pairwise" else grid.gold)


@per_study
def _vote(ratings: Ratings, side: Binning | None) -> Ints:
    level = side.bins(ratings.value) if side else side_of(ratings.value, ratings.scale)
    return agreement.vote(
        ratings.item, level, ratings.study_size, ratings.scale.ordered, ratings.coins
    )


def coded(ratings: Ratings, side: Binning) -> Coded:
    ratings = ratings.keep(ratings.by_regulars())
    return Coded(ratings.item, rank_codes(ratings.seats())[0], side.bins(ratings.value))


def grid_counts(ratings: Ratings, side: Binning, resampler: Resampler) -> Floats:
    return side.spread(resampler.counts(ratings.item, side.codes(ratings.value), side.code_count))


def usable_gold(study: Study, condition: Condition, least_items: int = 2) -> Ratings | None:
    gold = study.gold_for(condition.criterion)
    if gold is None or not comparable(condition.scale, gold.scale):
        return None
    return gold if (study.scores(condition).covered & gold.covered).sum() >= least_items else None


def on_equal_terms(*several: Ratings) -> list[Ratings]:
    """The same items with as many runs each, since averaging runs alone lifts a correlation."""
    fewest = reduce(np.minimum, (scores.counts for scores in several))
    kept = [scores.on(fewest > 0) for scores in several]
    # Turns take a sort, which scores with no run to lose can do without.
    return [
        scores.keep(scores.turn < fewest[scores.item]) if len(scores) > fewest.sum() else scores
        for scores in kept
    ]


def usual_runs(scores: Ratings) -> int:
    """How many runs most scored items have."""
    return int(np.bincount(scores.counts[scores.covered], minlength=1).argmax())


def judged_items(study: Study, condition: Condition) -> Bools:
    """Those that it was asked about, scored or not."""
    return study.decided(condition) > 0
