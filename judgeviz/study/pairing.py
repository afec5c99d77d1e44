"""Scores set side by side: on the same items, with as many runs each.

Averaging runs alone lifts a correlation, and some items are easier than others, so every ranking
and difference starts here. Whatever has too few of the items is left out, and never shrinks the
rest.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Generic, Self, TypeVar

import numpy as np

from judgeviz.arrays import Bools, Ints
from judgeviz.stats.enough import ENOUGH_ITEMS, count_once
from judgeviz.study.ratings import Ratings

Key = TypeVar("Key", bound=Hashable)

# A newcomer to a set must leave the others this share of their common items.
NEARLY_ALL = 0.75


@dataclass(frozen=True, eq=False)
class Pairing(Generic[Key]):
    """`given` are the scores that share `items`, and `left_out` names those that could not.

    The runs of those that are `exempt` are not cut, and do not cut the others'. `responses` is as
    in `Responses.repeats`, so that judging a few items every day does not make them many.
    """

    given: Mapping[Key, Ratings]
    items: Bools
    left_out: list[Key]
    exempt: Collection[Key] = ()
    responses: Ints | None = None

    @cached_property
    def size(self) -> int:
        return count_once(self.responses, self.items)

    @cached_property
    def all_runs(self) -> dict[Key, Ratings]:
        """On the common items, for a figure that more runs do not lift."""
        return {key: scores.on(self.items) for key, scores in self.given.items()}

    @cached_property
    def scores(self) -> dict[Key, Ratings]:
        """On the common items, each of which counts as many runs as its fewest."""
        equal = {key: scores for key, scores in self.all_runs.items() if key not in self.exempt}
        unlimited = np.full(len(self.items), np.iinfo(np.int64).max)
        runs = (np.where(scores.covered, scores.runs, unlimited) for scores in equal.values())
        fewest = reduce(np.minimum, runs, unlimited)
        # Turns take a sort, which scores with no run to lose can do without.
        return self.all_runs | {
            key: scores.keep(scores.turn < fewest[scores.item])
            for key, scores in equal.items()
            if (scores.runs > fewest).any()
        }

    @property
    def runs(self) -> int:
        """How many runs most of the common items count."""
        return max(scores.usual_runs for scores in self.scores.values())

    @property
    def runs_were_cut(self) -> bool:
        return any(len(self.scores[key]) < len(scores) for key, scores in self.all_runs.items())

    def on(self, items: Bools) -> Self:
        return replace(self, items=self.items & items)


def pair(
    scores: Mapping[Key, Ratings], responses: Ints | None, needs: Key | None = None
) -> Pairing[Key]:
    """Set as many of the scores side by side as can be, without letting a thin one shrink the rest.

    The one that it `needs` is among them. Where no two can be paired, the result has no items.
    """
    order = sorted(scores, key=lambda key: by_content(scores[key]))
    sets = pairings(scores, responses, {key: scores[key].covered for key in order})
    sets = [each for each in sets if len(each.given) > 1 or len(scores) == 1]
    sets = [each for each in sets if needs is None or needs in each.given]
    if not sets:
        return Pairing(scores, np.zeros_like(next(iter(scores.values())).covered), [])
    large = (each for each in sets if is_substantial(each.size, sets[0].size))
    return max(large, key=lambda pairing: len(pairing.given), default=sets[0])


def by_content(scores: Ratings) -> tuple[int, float, float]:
    """A key to sort by wherever the first of equals wins, so that no name or file decides.

    The fullest scores come first, and of those the most varied.
    """
    positions = scores.scale.position(scores.value) if len(scores) else np.zeros(1)
    return -len(scores), -round(float(positions.var()), 9), round(float(positions.mean()), 9)


def pairings(
    scores: Mapping[Key, Ratings],
    responses: Ints | None,
    eligible: Mapping[Key, Bools] | None = None,
) -> list[Pairing[Key]]:
    """Every set of scores that share their items, the main one first.

    A small rerun thus leaves the others their items, and meets them in a later set on its own.
    `eligible` has the items on which each may be compared, by default those that it scored.
    """
    eligible = eligible or {key: given.covered for key, given in scores.items()}
    count = partial(count_once, responses)
    counts = {key: count(items) for key, items in eligible.items()}
    sets = [each for each in _sets(eligible, counts, count) if len(each[0]) > 1]
    sets.sort(key=lambda shared: -count(shared[1]))
    fullest = max(counts, key=counts.__getitem__)
    if not sets or not is_substantial(count(sets[0][1]), counts[fullest]):
        sets.insert(0, ({fullest}, eligible[fullest]))
    return [
        Pairing(
            {key: given for key, given in scores.items() if key in members},
            items,
            [key for key in scores if key not in members],
            responses=responses,
        )
        for members, items in sets
    ]


def common_items(first: Bools, second: Bools) -> Bools | None:
    """The items that two sides both have, or None if those are too few to stand for either."""
    both = first & second
    size, fewer = int(np.count_nonzero(both)), int(min(first.sum(), second.sum()))
    return both if size and is_substantial(size, fewer) else None


def with_equal_runs(*sides: Ratings) -> list[Ratings]:
    """Cut sides that share no items to the fewest runs that any of them usually has."""
    runs = max(min(scores.usual_runs for scores in sides), 1)
    return [scores.keep(scores.turn < runs) for scores in sides]


def evenly_repeated(scores: Ratings) -> Ratings:
    """The same number of runs for every item, so that votes of any size stand on the same items.

    That is as many as half of the repeated items have, and the items with fewer are left out.
    """
    repeated = scores.runs[scores.runs > 1]
    runs = np.quantile(repeated, 0.5, method="higher") if len(repeated) else 2
    return scores.keep((scores.runs[scores.item] >= runs) & (scores.turn < runs))


def _sets(
    eligible: Mapping[Key, Bools], counts: dict[Key, int], count: Callable[[Bools], int]
) -> Iterator[tuple[set[Key], Bools]]:
    """The fullest that is in no set yet starts one, with whichever shares most of its items."""
    placed: set[Key] = set()
    for first in sorted(filter(counts.__getitem__, eligible), key=lambda key: -counts[key]):
        if first in placed:
            continue
        members, common = {first}, eligible[first]
        shared = {key: count(common & items) for key, items in eligible.items()}
        del shared[first]
        start = size = 0
        for key in sorted(shared, key=lambda key: -shared[key]):
            both = common & eligible[key]
            left = count(both)
            # Many that each lack a few items must still leave some of those that it started with.
            whole = start or min(counts[first], counts[key])
            if left and left >= NEARLY_ALL * size and is_substantial(left, whole):
                members, common, size, start = members | {key}, both, left, start or left
        placed |= members
        yield members, common


def is_substantial(part: int, whole: int) -> bool:
    """Whether so many of a side's items are enough to stand for it."""
    return part >= min(ENOUGH_ITEMS, whole / 2)
