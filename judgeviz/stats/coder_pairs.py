"""Kappa and alpha of one coder with another, averaged over every such pair of two sides.

Two coders' agreement depends only on how many items fall in each cell of their confusion table.
So one call takes all the resamples of a pair, or all the pairs of a coder.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.alpha import Level
from judgeviz.stats.ranks import centred_midranks, rank_codes
from judgeviz.stats.resampling import Draws, Resampler, ratio

# With more pairs than this, resamples use each item's first-order effect.
MOST_PAIRS = 100
_MOST_DENSE = 50_000


@dataclass(frozen=True)
class Coded:
    """One side's scores as levels from 0. `coder` numbers its coders, also from 0."""

    item: Ints
    coder: Ints
    level: Ints

    @cached_property
    def coders(self) -> int:
        return int(self.coder.max(initial=-1)) + 1


class Cells:
    """The cells of a confusion table that are in use, and each entry's among them."""

    def __init__(self, first: Ints, second: Ints) -> None:
        self.levels = int(max(first.max(), second.max())) + 1
        both = first * self.levels + second
        self.of_entry, self.size = rank_codes(both)
        example = np.zeros(self.size, dtype=np.int64)
        example[self.of_entry] = both
        self.first, self.second = np.divmod(example, self.levels)

    def margin(self, counts: Floats, sign: int = 1) -> Floats:
        """Each level's count from the first coder, plus or less that from the second."""
        if self.size * self.levels <= _MOST_DENSE:
            level = np.arange(self.levels)
            return counts @ (
                (self.first[:, None] == level) + 1.0 * sign * (self.second[:, None] == level)
            )
        places = np.r_[self.first, self.second], np.tile(np.arange(self.size), 2)
        return (scipy.sparse.csr_array((np.repeat([1, sign], self.size), places)) @ counts.T).T


@dataclass(frozen=True)
class Agreement:
    """`of` takes counts, a row a table and a column a cell. `gradient` is what one more item in
    each cell would add. Where the coders' order does not matter, half the cells will do."""

    of: Callable[[Cells, Floats], Floats]
    gradient: Callable[[Cells, Floats], Floats]
    symmetric: bool


def mean_agreement(
    agreement: Agreement, first: Coded, second: Coded, resampler: Resampler
) -> Draws:
    """Over the pairs for which it is defined."""
    if first.coders * second.coders > MOST_PAIRS:
        owned = np.array([second.coders])
        (value,), (effect,) = first_order(agreement, first, second, owned, resampler.size)
        items = np.unique(second.item)
        return resampler.linearised(value, items, effect[items])
    pairs = []
    for item, coder, cells in _tables(agreement, first, second, resampler.size):
        for theirs in (
            np.flatnonzero(coder == one) for one in np.flatnonzero(np.bincount(coder) > 1)
        ):
            pairs.append(
                resampler.of_counts(
                    lambda counts, cells=cells: agreement.of(cells, counts),  # type: ignore[misc]
                    item[theirs],
                    cells.of_entry[theirs],
                    cells.size,
                )
            )
    return resampler.mean_of_defined(pairs)


def first_order(
    agreement: Agreement, first: Coded, second: Coded, owned: Ints, study_size: int
) -> tuple[Floats, Floats]:
    """The mean agreement with each of several owners, and each item's first-order effect on it:
    owners x items. `owned` is how many of the second side's coders each has, in order."""
    owners, coders, owner = len(owned), int(owned.sum()), np.arange(len(owned)).repeat(owned)
    total, pairs, effects = np.zeros(owners), np.zeros(owners), np.zeros(owners * study_size)
    for item, coder, cells in _tables(agreement, first, second, study_size):
        place = coder * cells.size + cells.of_entry
        counts = np.bincount(place, minlength=coders * cells.size).reshape(coders, -1).astype(float)
        value = agreement.of(cells, counts)
        defined = np.isfinite(value) & (counts.sum(axis=1) > 1)
        gradient = np.where(defined[:, None], agreement.gradient(cells, counts), 0).ravel()
        total += np.bincount(owner, np.where(defined, value, 0), owners)
        pairs += np.bincount(owner, defined, owners)
        effects += np.bincount(owner[coder] * study_size + item, gradient[place], len(effects))
    return ratio(total, pairs), effects.reshape(owners, -1) / np.maximum(pairs, 1)[:, None]


def _tables(
    agreement: Agreement, first: Coded, second: Coded, study_size: int
) -> Iterator[tuple[Ints, Ints, Cells]]:
    """For each of the first side's coders, the second side's entries on its items."""
    for of_coder in (first.coder == coder for coder in range(first.coders)):
        given = np.full(study_size, -1)
        given[first.item[of_coder]] = first.level[of_coder]
        given, item, coder, level = given[second.item], second.item, second.coder, second.level
        if not (both := given >= 0).all():
            given, item, coder, level = given[both], item[both], coder[both], level[both]
        if agreement.symmetric:
            given, level = np.minimum(given, level), np.maximum(given, level)
        if len(item):
            yield item, coder, Cells(given, level)


def _kappa_sums(cells: Cells, counts: Floats) -> tuple[Floats, ...]:
    a, b = cells.first, cells.second
    terms = np.array([np.ones(cells.size), a, b, a * a + b * b, (a - b) ** 2])
    n, sum_a, sum_b, squares, apart = terms @ counts.T
    return n, sum_a, sum_b, apart, n * squares - 2 * sum_a * sum_b


def _kappa(cells: Cells, counts: Floats) -> Floats:
    n, _, _, apart, by_chance = _kappa_sums(cells, counts)
    return 1 - ratio(n * apart, by_chance)


def _kappa_gradient(cells: Cells, counts: Floats) -> Floats:
    n, sum_a, sum_b, apart, by_chance = (total[:, None] for total in _kappa_sums(cells, counts))
    a, b, mean_a, mean_b = cells.first, cells.second, ratio(sum_a, n), ratio(sum_b, n)
    to_chance = a * a + b * b - 2 * (a * mean_b + b * mean_a - mean_a * mean_b)
    return ratio(n * (ratio(n * apart, by_chance) * to_chance - (a - b) ** 2), by_chance)


# Cohen's kappa with quadratic weights: 1 less the squared distance over that of random pairs.
QUADRATIC_KAPPA = Agreement(_kappa, _kappa_gradient, symmetric=False)


def pair_alpha(level: Level) -> Agreement:
    """Krippendorff's alpha of two coders: 1 less the share of the values' spread that lies within
    items."""

    def parts(cells: Cells, counts: Floats) -> tuple[Floats, ...]:
        """Each level's count and place, each cell's distance, and the spread within and in all."""
        n_c = cells.margin(counts)
        n = n_c.sum(axis=-1, keepdims=True)
        if level == "nominal":
            places, gap = n_c, (cells.first != cells.second) * np.ones_like(counts)
            spread = ratio(n * n - (n_c**2).sum(axis=-1, keepdims=True), 2 * n)
        else:
            steps = np.arange(cells.levels, dtype=float)
            centred = steps - ratio(n_c @ steps, n[:, 0])[:, None]
            places = centred_midranks(n_c) if level == "ordinal" else centred
            gap = (places.T[cells.first] - places.T[cells.second]).T
            spread = (n_c * places**2).sum(axis=-1, keepdims=True)
        within = np.einsum("pc,pc,pc->p", counts, gap, gap)[:, None]
        return n_c, n, places, gap, ratio(within, spread, 1e-9), spread

    def of(cells: Cells, counts: Floats) -> Floats:
        _, n, _, _, share, _ = parts(cells, counts)
        return (1 - share * ratio(n - 1, n))[:, 0]

    def gradient(cells: Cells, counts: Floats) -> Floats:
        n_c, n, places, gap, share, spread = parts(cells, counts)
        if level == "nominal":
            by_level = -share * (1 - ratio(n_c + spread, n))
        else:
            by_level = -share * places**2
        if level == "ordinal":  # One more value moves the ranks of the rest.
            by_rank = 2 * (cells.margin(counts * gap, -1) - share * n_c * places)
            by_level -= centred_midranks(by_rank)
        added = gap**2 + by_level[:, cells.first] + by_level[:, cells.second]
        return -ratio(added * ratio(n - 1, n), spread, 1e-9)

    return Agreement(of, gradient, symmetric=True)
