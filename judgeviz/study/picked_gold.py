"""Whether the labelled items are a fair sample, and which of them are if some were picked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints, totals
from judgeviz.stats.enough import ENOUGH_ITEMS, FEWEST_ITEMS, first_of_each
from judgeviz.stats.multiple_tests import bonferroni, p_of_z
from judgeviz.study.gold import Gold
from judgeviz.study.judged_again import Responses
from judgeviz.study.ratings import Ratings

_LEVEL, _STANDARDISED = 0.01, 0.25
_FEWEST, _LEAST_WITHOUT = 5, 0.05
# A few items at the start of the order may be skipped, or still be with a rater.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Population:
    """All the items, with the scores that one criterion's `judges` gave them. The study has so many
    `criteria`, and `order` puts some of its items in the order in which they are labelled."""

    judges: list[Ratings]
    groups: Ints | None
    responses: Responses
    criteria: int
    order: Callable[[Bools], Ints]

    def fair_part(self, gold: Gold, known_to_be_picked: bool) -> Gold:
        """All of the gold, unless its items were picked. Then it is the part that was labelled in
        random order or, if that is too small, all of it with a mark that it is not random."""
        was_picked = known_to_be_picked and not gold.covered.all()
        if not (was_picked or self._stand_out(gold.covered, self.judges)):
            return gold
        order = self.order(np.any([scores.covered for scores in self.judges], axis=0))
        fair = gold.covered & self.responses.with_repeats(random_start(order, gold.covered))
        sampled = self.responses.count(fair)
        # A slice has only its share of a random sample that was large enough.
        if sampled < (FEWEST_ITEMS if was_picked else ENOUGH_ITEMS):
            return replace(gold, random=False)
        return replace(gold.on(fair), left_aside=self.responses.count(gold.covered) - sampled)

    def shows_picking(self, rated: Bools, among: Bools) -> bool:
        """Whether these items alone show that the rated ones were picked."""
        return self._stand_out(rated & among, [scores.on(among) for scores in self.judges])

    def _stand_out(self, rated: Bools, judges: list[Ratings]) -> bool:
        return unlike_the_rest(rated, judges, self.groups, self.responses.repeats, self.criteria)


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
