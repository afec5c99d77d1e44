"""Krippendorff's alpha, from sums over items and with no table of value pairs."""

from typing import Literal

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from judgeviz import limits
from judgeviz.arrays import Floats, Ints
from judgeviz.errors import InputError
from judgeviz.stats.ranks import centred_midranks, effect_through_ranks, rank_codes
from judgeviz.stats.resampling import RESAMPLES, Draws, Estimate, Resampler, ratio, standardised

Level = Literal["nominal", "ordinal", "interval", "ratio"]

BOUNDS = (-1.0, 1.0)
# With more distinct sets of values than this, ordinal alpha is linearised.
MOST_PATTERNS = 25_000


def krippendorff_alpha(
    table: ArrayLike, level: Level = "ordinal", *, seed: int = 0, resamples: int = RESAMPLES
) -> Estimate:
    """Krippendorff's alpha, with its 95% interval.

    Parameters
    ----------
    table
        A row an item and a column a coder, with NaN for a missing value.
    level
        "nominal", "ordinal", "interval" or "ratio".
    seed, resamples
        Of the interval.

    Examples
    --------
    >>> import judgeviz
    >>> round(judgeviz.krippendorff_alpha([[1, 1], [2, 3], [4, 4]], "interval").value, 3)
    0.912
    """
    needed = "Alpha needs a table of finite numbers: a row an item, a column a coder."
    try:
        values = np.asarray(table, dtype=float)
    except (TypeError, ValueError) as why:
        raise InputError(needed) from why
    if values.ndim != 2 or np.isinf(values).any():
        raise InputError(needed)
    present = ~np.isnan(values)
    counts = present.sum(axis=1)
    resampler = Resampler(counts > 1, seed=seed, resamples=resamples)
    item = np.repeat(np.arange(len(values)), counts)
    return resampler.estimate(alpha(item, values[present], level, resampler), BOUNDS)


def alpha(item: Ints, values: Floats, level: Level, resampler: Resampler) -> Draws:
    """Undefined where the values do not vary, or no item has two."""
    if level not in _BY_LEVEL:
        raise InputError(f'"{level}" is not a level of measurement: {", ".join(_BY_LEVEL)}.')
    sizes = np.bincount(item, minlength=resampler.size)
    if (sizes == 1).any():
        pairable = sizes[item] > 1
        item, values = item[pairable], values[pairable]
    if not len(values) or values.min() == values.max():
        return resampler.undefined()
    return _BY_LEVEL[level](_Units(item, values, sizes), resampler)


class _Units:
    """The items with two values or more. `unit` numbers them, for each value."""

    def __init__(self, item: Ints, values: Floats, sizes: Ints) -> None:
        self.item, self.values = item, values
        self.items = np.flatnonzero(sizes > 1)
        self.sizes = sizes[self.items].astype(float)
        self.unit = item if len(self.items) == len(sizes) else (np.cumsum(sizes > 1) - 1)[item]

    def total(self, per_value: Floats) -> Floats:
        return np.bincount(self.unit, per_value, len(self.items)).astype(float, copy=False)

    def value_counts(self, codes: Ints) -> "scipy.sparse.csr_array":
        return scipy.sparse.csr_array((np.ones(len(codes)), (self.unit, codes)))


def _interval(units: _Units, resampler: Resampler) -> Draws:
    z, m = standardised(units.values), units.sizes
    first, second = units.total(z), units.total(z * z)
    within = (m * second - first**2) / (m - 1)
    _, n, first, second, within = resampler.sums(units.items, m, first, second, within)
    return 1 - (n - 1) * ratio(within / np.maximum(n, 1) ** 2, _variance(n, first, second), 1e-9)


def _variance(n: Floats, first: Floats, second: Floats) -> Floats:
    return ratio(second, n) - ratio(first, n) ** 2


def _nominal(units: _Units, resampler: Resampler) -> Draws:
    (codes, size), m = rank_codes(units.values), units.sizes
    alike = units.value_counts(codes).power(2).sum(axis=1)
    _, n, observed = resampler.sums(units.items, m, (m * m - alike) / (m - 1))
    by_chance = resampler.of_counts(lambda n_c: (n_c**2).sum(axis=-1), units.item, codes, size)
    return 1 - (n - 1) * ratio(observed, n * n - by_chance)


def _ratio(units: _Units, resampler: Resampler) -> Draws:
    (codes, size), m = rank_codes(units.values), units.sizes
    distinct = np.unique(units.values)
    if size > limits.LEVELS or distinct[0] < 0:
        raise InputError(f"Ratio alpha needs at most {limits.LEVELS:,} values, none negative.")
    distance = np.nan_to_num(ratio(distinct[:, None] - distinct, distinct[:, None] + distinct)) ** 2
    counts = units.value_counts(codes)
    within = counts.multiply(counts @ distance).sum(axis=1) / (m - 1)
    _, n, observed = resampler.sums(units.items, m, within)
    n_c = resampler.counts(units.item, codes, size)
    return 1 - (n - 1) * ratio(observed, (n_c @ distance * n_c).sum(axis=-1))


def _ordinal(units: _Units, resampler: Resampler) -> Draws:
    """Interval alpha on mid-ranks, which each resample has its own of."""
    codes, size = rank_codes(units.values)
    pattern, example = _patterns(units, codes, size)
    if len(example) > MOST_PATTERNS:
        return _linearised_ordinal(units, codes, resampler)
    is_example = np.zeros(len(units.items), dtype=bool)
    is_example[example] = True
    kept = is_example[units.unit]
    entries = np.ones(np.count_nonzero(kept)), (pattern[units.unit[kept]], codes[kept])
    counts, m = scipy.sparse.csr_array(entries), units.sizes[example, None]
    paired = counts.multiply(m / (m - 1)).tocsr()

    def statistic(weights: Floats) -> Draws:
        n_c = weights @ counts
        ranks, n = centred_midranks(n_c), n_c.sum(axis=-1)
        first = counts @ ranks.T
        within = (weights @ paired * ranks**2).sum(axis=-1)
        within -= np.einsum("pd,pd,pd->d", weights.T, first, first / (m - 1))
        return 1 - (n - 1) * ratio(within, n * (n_c * ranks**2).sum(axis=-1))

    return resampler.of_counts(statistic, units.items, pattern, len(example))


def _patterns(units: _Units, codes: Ints, size: int) -> tuple[Ints, Ints]:
    """Each unit's set of values as a number, and one unit with each. A set is known by the sum
    of a random 64-bit key a value, which needs no sorting."""
    keys = np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)
    sums = np.zeros(len(units.items), dtype=np.uint64)
    np.add.at(sums, units.unit, keys[codes])
    pattern, distinct = pd.factorize(sums)
    example = np.zeros(len(distinct), dtype=np.int64)
    example[pattern] = np.arange(len(pattern))
    return pattern, example


def _linearised_ordinal(units: _Units, codes: Ints, resampler: Resampler) -> Draws:
    ranks, m = centred_midranks(np.bincount(codes).astype(float))[codes], units.sizes
    apart = ranks - (units.total(ranks) / m)[units.unit]
    weight = (m / (m - 1))[units.unit]
    spread = (ranks**2).sum()
    share = (weight * apart**2).sum() / spread
    through_ranks = effect_through_ranks(codes, 2 * (weight * apart - share * ranks))
    effect = -units.total(weight * apart**2 - share * ranks**2 + through_ranks) / spread
    return resampler.linearised(1 - share * (1 - 1 / len(ranks)), units.items, effect)


_BY_LEVEL = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval, "ratio": _ratio}
