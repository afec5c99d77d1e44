"""How far a judge is from gold on each item, and when that makes it wrong.

Lists of wrong items, doubtful gold, fixed and broken counts and weak slices all come from here. The
weighted mean of an item's error is the MAE over the scale's width, or 1 less the accuracy.
"""

from dataclasses import dataclass

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints, totals
from judgeviz.metrics.sample import Matched
from judgeviz.stats.resampling import ratio
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class ItemErrors:
    """An entry for each of the study's items. `signed` is NaN where it has no score or no gold.

    A grade's error is a share of the scale, and negative below gold. A verdict's is the share of
    its decisions that differ from the raters' vote. `weight` is how much the item counts in a mean.
    """

    signed: Floats
    weight: Floats
    wrong: Bools

    @property
    def size(self) -> Floats:
        return np.abs(self.signed)

    @property
    def right(self) -> Bools:
        return ~np.isnan(self.signed) & ~self.wrong


def item_errors(matched: Matched) -> ItemErrors:
    if kind_of(matched.scores.scale) == "graded":
        return _of_grades(matched)
    return _of_verdicts(matched)


def worst_first(matched: Matched, items: Ints) -> Ints:
    """The wrong ones of these items and then the rest, each with the furthest from gold first."""
    errors = item_errors(matched)
    # A verdict is as wrong as any other, but one on the other side is further than a tie.
    apart = np.zeros(len(errors.wrong))
    if matched.scores.scale.ordered:
        apart[matched.items] = np.abs(matched.errors).round(9)
    return items[np.lexsort((-apart[items], -errors.size[items], ~errors.wrong[items]))]


def fixed_and_broken(old: Matched, new: Matched) -> tuple[Bools, Bools]:
    """The items that were wrong and are now right, and those that went the other way."""
    before, after = item_errors(old), item_errors(new)
    return before.wrong & after.right, before.right & after.wrong


def disputed(old: Ratings, new: Ratings) -> Bools:
    """The items on which two sets of ratings disagree: grades that would be wrong against each
    other, or verdicts with no leading answer in common. A tie contradicts neither of its sides."""
    matched = Matched(new, old)
    if kind_of(new.scale) == "graded":
        return item_errors(matched).wrong & item_errors(Matched(old, new)).wrong
    votes = new.votes(matched.grid.judge_verdicts)
    return votes.have_no_leader_in(matched.gold_votes) & matched.covered


def misses(matched: Matched, item: Ints, given: Ints) -> Bools:
    """Whether each single verdict is wrong: none of the raters' leading ones."""
    return ~matched.gold_votes.lead(item, given)


def _of_grades(matched: Matched) -> ItemErrors:
    """A grade is wrong when it is over half a level of the common grid from gold."""
    scale, errors = matched.scores.scale, np.full(len(matched.covered), np.nan)
    errors[matched.items] = matched.errors
    half_a_level = (scale.width + scale.step) / matched.grid.size / 2
    wrong = np.abs(errors) > half_a_level + _ROUNDING
    return ItemErrors(errors / scale.width, matched.covered.astype(float), wrong)


def _of_verdicts(matched: Matched) -> ItemErrors:
    """A verdict is wrong when half of its decisions or more are none of the raters' leading ones.

    Where raters tie, each of their answers earns only a share, and yet none of them is wrong.
    """
    entries, decisions = matched.decisions, matched.scores.counts.astype(float)
    right = ratio(totals(entries.item, entries.weight * entries.right, len(decisions)), decisions)
    wrong = right * matched.gold_votes.leaders < 0.5 + _ROUNDING
    return ItemErrors(1 - right, decisions, wrong)
