"""What a metric is measured on: a judge's scores, gold, and the items that have both."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from cachetools import LRUCache

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.results import memo, per_study
from judgeviz.stats.coder_pairs import Coded
from judgeviz.stats.correlation import standard_ranks
from judgeviz.stats.enough import share_once
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Resampler, Resampling, standardised
from judgeviz.stats.votes import Crosstab, Votes
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.grid import Binning, Grid, comparable
from judgeviz.study.held_out import fair_gold, unseen_by_all
from judgeviz.study.kinds import A, B, kind_of
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# The items that a metric is over, and so resamples.
Over = Literal[
    "scored", "repeated", "judged", "with_probabilities", "matched", "rated_twice", "both_orders"
]
# With more of its items unscored than this, a judge could gain by skipping the hard ones.
MOST_UNSCORED = 0.05
# A sample holds several numbers for each decision, so a study keeps only its latest ones.
_DECISIONS_KEPT, _FEWEST_KEPT = 200_000, 4
_NO_ITEMS = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Sample:
    """A condition's scores with all that a metric may need beside them.

    `unscored` has the item of each decision without a score, and `probability_items` that of each
    row of `probabilities`. `bins` puts level use on a grid other than the scale's own. A metric is
    over the scored decisions, unless `at_chance` also counts the items that have no score.
    """

    scores: Ratings
    gold: Ratings | None
    resampling: Resampling
    unscored: Ints = field(default_factory=lambda: _NO_ITEMS)
    probabilities: Probabilities | None = None
    probability_items: Ints | None = None
    bins: int | None = None
    at_chance: bool = False

    @classmethod
    def of(cls, study: Study, condition: Condition, seed: int = 0) -> "Sample":
        """All that the study has of a condition. One that a search chose has gold only on the
        held-out items."""

        def gathered() -> Sample:
            stored = study.probabilities_of(condition)
            return cls(
                study.scores(condition),
                fair_gold(study, condition),
                resampling_of(study, seed),
                study.unscored(condition),
                stored,
                None if stored is None else study.items.index.get_indexer(pd.Index(stored.items)),
            )

        return _recent_samples(study)((condition, seed), gathered)

    def on(self, items: Bools) -> "Sample":
        """A slice of it."""
        stored, owners = self.probabilities, self.probability_items
        if stored is not None and owners is not None:
            stored, owners = stored.keep(items[owners]), owners[items[owners]]
        return replace(
            self,
            scores=self.scores.on(items),
            gold=self.gold and self.gold.on(items),
            unscored=self.unscored[items[self.unscored]],
            probabilities=stored,
            probability_items=owners,
        )

    def counting_unscored(self) -> "Sample":
        """For a ranking or a gate. If many items have no score, those now count at chance."""
        judged = self.items("judged")
        skipped = share_once(self.resampling.responses, ~self.scores.covered, judged)
        return replace(self, at_chance=True) if skipped > MOST_UNSCORED else self

    @property
    def uncounted(self) -> Ints:
        """The items that have no score, and so are in none of its figures against gold."""
        return _NO_ITEMS if self.at_chance else self.unscored[~self.scores.covered[self.unscored]]

    @property
    def has_guesses(self) -> bool:
        """Whether a labelled item counts at chance in its figures."""
        return len(self.matched.guessed) > 0

    @cached_property
    def matched(self) -> "Matched":
        if (inputs := self.inputs("matched")) is not self:
            return inputs.matched
        gold = self.gold
        if gold is None or not comparable(self.scores.scale, gold.scale):
            gold = self.scores.take(_NO_ITEMS)
        return Matched(self.scores, gold, self.unscored)

    @property
    def raters(self) -> Ratings | None:
        return self.gold.raters if isinstance(self.gold, Gold) else self.gold

    @property
    def peers(self) -> Ratings | None:
        """The raters, answering the judge's question: pass or fail, if that is all it may say."""
        return self.raters and self.raters.held_to(self.scores.scale)

    def items(self, over: Over) -> Bools:
        match over:
            case "scored":
                return self.scores.covered
            case "repeated":
                return self.scores.runs > 1
            case "judged":
                return self.scores.covered | self._among(self.unscored)
            case "matched":
                return self.matched.covered | self._among(self.matched.guessed)
            case "both_orders" if orders := self.scores.by_order():
                return orders[0].covered & orders[1].covered
            case "rated_twice" if self.raters:
                return self.raters.counts > 1
            case "with_probabilities" if self.probability_items is not None:
                return self._among(self.probability_items)
        return np.zeros(self.scores.study_size, dtype=bool)

    def count(self, over: Over) -> int:
        """How many items a metric stands on. A response that was judged again is one."""
        return self.resampling.count(self.items(over))

    def inputs(self, over: Over) -> "Sample":
        """This sample without what such a metric has no use for, so that new gold changes few.

        A metric is both measured on this and cached by it, so no input can be missed from its key.
        """
        if over not in self._inputs:
            self._inputs[over] = self._narrowed(over)
        return self._inputs[over] or self

    @cached_property
    def _inputs(self) -> dict[Over, "Sample | None"]:
        return {}

    def _narrowed(self, over: Over) -> "Sample | None":
        bare = Sample(self.scores, None, self.resampling)
        match over:
            case "matched" if self.at_chance:
                narrowed = replace(bare, gold=self.gold, unscored=self.unscored, at_chance=True)
            case "matched":
                narrowed = replace(bare, gold=self.gold)
            case "rated_twice" if self.raters:
                narrowed = Sample(self.raters, self.raters, self.resampling)
            case "judged" | "with_probabilities":
                narrowed = replace(self, gold=None)
            case _:
                narrowed = replace(bare, bins=self.bins)
        # None stands for the sample itself, which would otherwise keep itself alive.
        narrowed._inputs[over] = None
        return narrowed

    def _among(self, items: Ints) -> Bools:
        return np.bincount(items, minlength=self.scores.study_size) > 0


@per_study
def _recent_samples(study: Study) -> Callable[[Hashable, Callable[[], Sample]], Sample]:
    def size(sample: Sample) -> int:
        return min(len(sample.scores) + sample.scores.study_size, _DECISIONS_KEPT // _FEWEST_KEPT)

    return memo(LRUCache(_DECISIONS_KEPT, size))


class Matched:
    """A judge's scores and gold's, cut down to the items that have both.

    Of the `unscored` decisions, those on items with gold and no score are `guessed`. An item gets
    no more guesses than the most scores that any item has, so retries cannot outweigh scores.
    """

    def __init__(self, scores: Ratings, gold: Ratings, unscored: Ints = _NO_ITEMS) -> None:
        self.covered = scores.covered & gold.covered
        self.items = np.flatnonzero(self.covered)
        self.without_gold = int(np.count_nonzero(scores.covered)) - len(self.items)
        not_judged = np.count_nonzero(gold.covered) - len(self.items)
        self.scores = scores.on(self.covered) if self.without_gold else scores
        self.gold = gold.on(self.covered) if not_judged else gold
        self.grid, self.all_gold = Grid(scores.scale, gold.scale), gold
        guessed = unscored[gold.covered[unscored] & ~scores.covered[unscored]]
        item, tries = np.unique(guessed, return_counts=True)
        self.guessed = item.repeat(tries.clip(max=scores.counts.max(initial=1)))

    @cached_property
    def truth(self) -> Floats:
        """Each matched item's mean gold, in the judge's units."""
        return self.grid.in_judge_units(self.gold.means[self.items])

    @cached_property
    def gold_copies(self) -> list[Floats]:
        return self.grid.faithful_copies(self.gold.ties_shared.value)

    @cached_property
    def errors(self) -> Floats:
        """Each matched item's mean score less its mean gold, in the judge's units."""
        return self.scores.means[self.items] - self.truth

    @property
    def gold_votes(self) -> Votes:
        """The raters' vote, coded as the judge's verdicts are."""
        return self.all_gold.votes(self.grid.gold_verdicts)

    @cached_property
    def decisions(self) -> Crosstab:
        """Each decision against the raters' vote."""
        return self.against_gold(self.grid.judge_verdicts.bins(self.scores.value))

    def against_gold(self, verdicts: Ints) -> Crosstab:
        """As `decisions`, had the judge given these in place of its own."""
        entries = self.gold_votes.crosstab(self.scores.item, verdicts, self.scores.weights)
        return self._with_guesses(entries, self.guessed)

    @cached_property
    def votes(self) -> Crosstab:
        """The runs' vote against the raters' vote, on the common grid."""
        runs, raters = self.scores.votes(self.grid.judge), self.all_gold.votes(self.grid.gold)
        entries = raters.crosstab(runs.item, runs.level, runs.share)
        return self._with_guesses(entries, np.unique(self.guessed))

    @property
    def verdicts(self) -> Crosstab:
        """What balanced accuracy counts. Two orders cannot outvote each other, so pairs count each
        decision."""
        return self.decisions if kind_of(self.scores.scale) == "pairwise" else self.votes

    @property
    def gold_levels(self) -> int:
        """How many levels the raters' votes use."""
        return int(np.count_nonzero(np.bincount(self.verdicts.truth)))

    @property
    def gold_varies(self) -> bool:
        """A verdict is held to the raters' vote, so a rating that was outvoted does not count."""
        is_graded = kind_of(self.scores.scale) == "graded"
        return not self.gold.constant if is_graded else self.gold_levels > 1

    def counts(self, resampler: Resampler) -> tuple[Floats, Floats]:
        """The judge's and gold's, on the common grid."""
        shared = self.gold.ties_shared
        return (
            grid_counts(self.scores, self.grid.judge, resampler),
            grid_counts(shared, self.grid.gold, resampler) / (1 + (shared is not self.gold)),
        )

    @cached_property
    def coded(self) -> tuple[Coded, Coded]:
        """The runs and the raters on the common grid or, for pairs, by side."""
        grid = self.grid
        return coded(self.scores, grid.judge_verdicts), coded(self.gold, grid.gold_verdicts)

    def _with_guesses(self, entries: Crosstab, item: Ints) -> Crosstab:
        """A guess is an equal share of every answer."""
        if not len(item):
            return entries
        pairwise = kind_of(self.scores.scale) == "pairwise"
        answers = np.array([A, B]) if pairwise else np.arange(self.grid.size)
        guesses = item.repeat(len(answers)), np.tile(answers, len(item)), 1 / len(answers)
        return entries + self.gold_votes.crosstab(*guesses)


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
    def vote_shares(self) -> Floats:
        """Item x verdict: the share of the raters' vote."""
        verdicts = self.grid.gold_verdicts
        votes, shares = self.gold.votes(verdicts), np.zeros((self.gold.study_size, verdicts.size))
        shares[votes.item, votes.level] = votes.share
        return shares[self.items]

    @cached_property
    def level_moments(self) -> list[Floats]:
        """Each item's mean level on the grid, and its mean squared level."""
        gold = self.gold.single_answers
        level = self.grid.gold.bins(gold.value)
        sums = (np.bincount(gold.item, level**power, gold.study_size) for power in (1, 2))
        return [total[self.items] / gold.counts[self.items] for total in sums]


def coded(ratings: Ratings, side: Binning) -> Coded:
    ratings = ratings.without_thin_coders().single_answers
    return Coded(ratings.item, rank_codes(ratings.capped_coders())[0], side.bins(ratings.value))


def grid_counts(ratings: Ratings, side: Binning, resampler: Resampler) -> Floats:
    return side.spread(resampler.counts(ratings.item, side.codes(ratings.value), side.code_count))


def usable_gold(study: Study, condition: Condition, least_items: int = 2) -> Gold | None:
    """The condition's gold, if it can be set against at least so many of its scored items."""
    gold = fair_gold(study, condition)
    if gold is None or not comparable(condition.scale, gold.scale):
        return None
    rated = study.responses.count(study.scores(condition).covered & gold.covered)
    return gold if rated >= least_items else None


def common_gold(study: Study, conditions: Sequence[Condition]) -> Gold | None:
    """One gold for conditions that are set side by side, on the items that are fair to them all."""
    gold = usable_gold(study, conditions[0], least_items=0)
    unseen = unseen_by_all(study, conditions)
    return gold.on(unseen) if gold and gold.covered[unseen].any() else None


@per_study
def resampling_of(study: Study, seed: int = 0) -> Resampling:
    """Whole groups together, and a response that was judged again as one item."""
    return Resampling(study.groups, seed, responses=study.responses.repeats)


def judged_items(study: Study, condition: Condition) -> Bools:
    """Those that it was asked about, scored or not."""
    return study.decided(condition) > 0
