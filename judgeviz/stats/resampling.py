"""Seeded intervals from resampling whole items, or whole groups.

Every statistic here is a function of sums over items. A resample is a row of weights, so all
resampled sums are one matrix product, and a statistic that works along the last axis gives the
estimate (row 0) and its resamples (the other rows) in one call. Such a result is called `Draws`.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.results import cached
from judgeviz.stats.enough import ENOUGH_ITEMS, count_once, first_of_each, shortfall
from judgeviz.stats.ranks import rank_codes

Draws = Floats

_NO_WIDTH = 1e-6
RESAMPLES = 1000
CONFIDENCE = 0.95
# Beyond MOST_UNITS, items are dealt at random into BLOCKS, and whole blocks are resampled. The
# blocks are independent as the items were, and resampling stops growing with the study. The deal
# moves an interval's width by about 3%, which is what the choice of resamples does too.
MOST_UNITS, BLOCKS = 2000, 500
_CELLS_AT_ONCE, _FEW_ROWS, _FEW_CODES, _MOST_IN_SINGLE = 500_000, 4, 32, 2**20


@dataclass(frozen=True)
class Estimate:
    """A figure, its 95% interval, and how many items it stands on.

    NaN means undefined. On too few items a figure has a value and no interval.
    """

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    items: int = field(default=0, compare=False)

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def has_interval(self) -> bool:
        return self.low <= self.high

    @property
    def lacks_spread(self) -> bool:
        """Scores that are all alike give an interval of no width, which proves no certainty."""
        return self.high - self.low < _NO_WIDTH

    @property
    def sign(self) -> int:
        """1 or -1 where the whole interval is on that side of zero, and otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)

    def __repr__(self) -> str:
        if not self.has_interval:
            return f"Estimate({self.value:.4g})" if self.defined else "Estimate(undefined)"
        return f"Estimate({self.value:.4g}, {self.low:.4g} to {self.high:.4g})"

    def is_enough(self, fewest_items: int = ENOUGH_ITEMS) -> bool:
        """Whether it can prove something, or rule it out."""
        return self.has_interval and self.items >= fewest_items

    def is_idle(self, fewest_items: int = ENOUGH_ITEMS) -> bool:
        """Whether its interval has no width only because a few items happen to be alike."""
        return self.lacks_spread and self.items < fewest_items

    def scaled(self, factor: float, offset: float = 0.0) -> "Estimate":
        low, high = sorted(end * factor + offset for end in (self.low, self.high))
        return Estimate(self.value * factor + offset, low, high, self.items)

    def magnitude(self) -> "Estimate":
        """The figure turned to be positive. Its interval turns with it, and may still hold zero."""
        return self.scaled(-1) if self.value < 0 else self

    def without_interval(self) -> "Estimate":
        return Estimate(self.value, items=self.items)

    def as_gap_between(self, *sides: "Estimate") -> "Estimate":
        """A paired difference has an interval if either side has. One is enough, since a constant
        judge has no correlation."""
        return self if any(side.has_interval for side in sides) else self.without_interval()

    def to_dict(self) -> dict[str, float | None]:
        figures = {"value": self.value, "low": self.low, "high": self.high}
        return {name: None if math.isnan(number) else number for name, number in figures.items()}


@dataclass(frozen=True, eq=False)
class Resampling:
    """How a study's items are resampled: whole `groups` where it has them. With `first_order`, for
    one of many figures that are averaged, a slow statistic may be linearised.

    `responses` has a number for each item, which is equal where one response was judged again on a
    later day.
    """

    groups: Ints | None = None
    seed: int = 0
    resamples: int = RESAMPLES
    first_order: bool = False
    responses: Ints | None = None

    def __call__(self, chosen: Bools) -> "Resampler":
        return Resampler(
            chosen, self.groups, self.seed, self.resamples, self.first_order, self.responses
        )

    def once(self, chosen: Bools) -> Bools:
        return first_of_each(self.responses, chosen)

    def count(self, chosen: Bools) -> int:
        """How many items these count as."""
        return count_once(self.responses, chosen)


class Resampler:
    """Resamples of the `chosen` items. Two over the same items and seed draw alike, so the
    difference of their statistics is paired."""

    def __init__(
        self,
        chosen: Bools,
        groups: Ints | None = None,
        seed: int = 0,
        resamples: int = RESAMPLES,
        first_order: bool = False,
        responses: Ints | None = None,
    ) -> None:
        self.first_order, self._responses = first_order, responses
        count, groups = np.count_nonzero(chosen), responses if groups is None else groups
        unit, units = (np.arange(count), count) if groups is None else rank_codes(groups[chosen])
        self.items = int(count) if responses is None else self.count(np.flatnonzero(chosen))
        self.groups = int(units)
        self.units, self.size, self._unit = max(int(units), 1), len(chosen), unit
        if self.units > MOST_UNITS:
            blocks = _blocks(self.units, seed)
            self.units, self._unit = BLOCKS, blocks if groups is None else blocks[unit]
        if count < self.size:
            unit, self._unit = self._unit, np.full(self.size, -1)
            self._unit[chosen] = unit
        self._drawn = self.units, seed, resamples

    @property
    def _weights(self) -> Floats:
        return _weights(*self._drawn)

    def count(self, item: Ints) -> int:
        """How many distinct items these entries are on."""
        distinct = item if self._responses is None else self._responses[item]
        return int(np.count_nonzero(np.bincount(distinct)))

    def by_question(self, questions: int) -> "Resampler":
        """The same resamples, where each item has so many places in a row that stay together."""
        finer = copy.copy(self)
        finer.size, finer._unit = self.size * questions, self._unit.repeat(questions)
        finer._responses = None if self._responses is None else self._responses.repeat(questions)
        return finer

    def sums(self, item: Ints, *terms: Floats | Bools) -> Floats:
        """The number of entries, then the sum of each term: one row of Draws each."""
        unit = self._unit[item]
        by_unit = [np.bincount(unit, term, self.units) for term in (None, *terms)]
        if len(by_unit) > _FEW_ROWS:
            return product(np.array(by_unit, dtype=float), self._weights)
        return np.concatenate(
            [_resampled(row.astype(float).tobytes(), "d", self._drawn) for row in by_unit]
        )

    def mean(self, item: Ints, term: Floats | Bools, weight: Floats | None = None) -> Draws:
        if weight is None:
            count, total = self.sums(item, term)
        else:
            _, count, total = self.sums(item, weight, term * weight)
        return ratio(total, count)

    def counts(self, item: Ints, code: Ints, size: int, weight: Floats | None = None) -> Floats:
        """How often each code occurs: draws x size."""
        by_unit, weights = self._factors(item, code, size, weight)
        if isinstance(by_unit, np.ndarray) and size <= _FEW_CODES:
            return _resampled(by_unit.tobytes(), by_unit.dtype.char, self._drawn).copy().T
        return product(by_unit, weights).T

    def of_counts(
        self, statistic: Callable[[Floats], Draws], item: Ints, code: Ints, size: int
    ) -> Draws:
        """`statistic(counts(...))`, a few draws at a time so that many codes take little memory."""
        (by_unit, weights), step = self._factors(item, code, size), max(1, _CELLS_AT_ONCE // size)
        starts = range(0, weights.shape[1], step)
        return np.concatenate(
            [statistic(product(by_unit, weights[:, at : at + step]).T) for at in starts]
        )

    def mean_of_defined(self, several: list[Draws]) -> Draws:
        """The mean of those statistics that are defined, draw by draw."""
        defined = np.array([draws for draws in several if np.isfinite(draws[0])])
        if not len(defined):
            return self.undefined()
        return ratio(np.nansum(defined, axis=0), np.isfinite(defined).sum(axis=0))

    def linearised(self, value: float, item: Ints, effect: Floats) -> Draws:
        """Draws of a smooth statistic on many items, from each item's first-order effect on it."""
        return value + self.sums(item, effect - effect.mean())[1]

    def undefined(self) -> Draws:
        return np.full(self._drawn[2] + 1, np.nan)

    def estimate(
        self,
        draws: Draws,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        bias_corrected: bool = False,
    ) -> Estimate:
        """The percentile interval, widened for few units as t widens z, holding the estimate."""
        value, others = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
        if not math.isfinite(value):
            return Estimate()
        if shortfall(self.items, self.groups) or not len(others):
            return Estimate(float(np.clip(value, *bounds).round(12)) + 0.0, items=self.items)
        tail = _tail(self.units)
        # As `np.quantile`, which takes ten times as long on so few.
        last = len(others) - 1
        ends = np.interp([tail * last, (1 - tail) * last], np.arange(last + 1), np.sort(others))
        if bias_corrected:
            # Resamples sit one bias beyond the estimate, and the truth one bias short of it.
            ends -= 2 * (others.mean() - value)
        low, value, high = np.clip([ends[0], value, ends[1]], *bounds).round(12).tolist()
        return Estimate(value + 0.0, min(low, value), max(high, value), self.items)

    def _factors(
        self, item: Ints, code: Ints, size: int, weight: Floats | None = None
    ) -> "tuple[scipy.sparse.csr_array | Floats, Floats]":
        """Code x unit counts, and the weights in the layout that multiplies them fastest."""
        if size <= _FEW_CODES or (size <= 128 and size * self.units <= 4 * len(code)):
            cells = np.bincount(code * self.units + self._unit[item], weight, size * self.units)
            # Whole numbers this small are exact in single precision, which is twice as quick.
            exact = len(code) < _MOST_IN_SINGLE and (weight is None or not (cells % 1).any())
            weights = _single(*self._drawn) if exact else self._weights
            return cells.reshape(size, self.units).astype(weights.dtype), weights
        entries = np.ones(len(code)) if weight is None else weight, (code, self._unit[item])
        return scipy.sparse.csr_array(entries, shape=(size, self.units)), _unit_major(*self._drawn)


def product(left: "Floats | scipy.sparse.csr_array", right: Floats) -> Floats:
    """`left @ right`, on one thread. An audit takes hundreds of small products, and where cores are
    busy, threads wait for each other ten times as long as they work on one."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        return (left @ right).astype(float, copy=False)


@lru_cache(maxsize=48)
def _resampled(by_unit: bytes, precision: str, drawn: tuple[int, int, int]) -> Floats:
    """Metrics ask for the same totals again and again: how many items, or gold's levels."""
    weights = (_single if precision == "f" else _weights)(*drawn)
    return product(np.frombuffer(by_unit, precision).reshape(-1, drawn[0]), weights)


def ratio(above: Floats, below: Floats, least: float = 0.0) -> Floats:
    """NaN wherever `below` is not over `least`."""
    return above / np.where(below > least, below, np.nan)


def first_order_estimates(values: Floats, effects: Floats, units: Ints) -> list[Estimate]:
    """For many figures that cannot pass 1, from each unit's effect on each: figures x units. The
    interval is even about the logarithm of what a figure lacks of 1, as its resamples would be."""
    lack = 1 - values
    error = np.sqrt((effects**2).sum(axis=-1) * units / np.maximum(units - 1, 1))
    reach = np.exp(np.minimum(t_quantile(units) * error / np.maximum(lack, 1e-12), 50))
    ends = np.where(units > 1, [np.maximum(1 - lack * reach, -1), 1 - lack / reach], np.nan)
    return [Estimate(*figures) for figures in np.array([values, *ends]).round(12).T.tolist()]


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1, which keeps sums of powers exact; all 0 if they do not vary."""
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    centred = (values - values.mean()) / np.ptp(values)
    return centred / centred.std()


def _tail(units: int) -> float:
    return math.erfc(_t(units) * math.sqrt(units / (units - 1) / 2)) / 2


def t_quantile(units: Ints) -> Floats:
    """How many standard errors reach the end of an interval, for a mean of so many units."""
    return np.array([_t(count) for count in units.clip(2, MOST_UNITS).tolist()])


@cache
@cached  # A start whose results are all on disk then has no need to import SciPy's functions.
def _t(units: int) -> float:
    return float(scipy.special.stdtrit(units - 1, (1 + CONFIDENCE) / 2))


_thread_pools = cache(ThreadpoolController)


@lru_cache(maxsize=2)
def _blocks(units: int, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(units) % BLOCKS


@lru_cache(maxsize=8)
def _weights(units: int, seed: int, resamples: int) -> Floats:
    """Unit x draw: how often each unit is drawn. The first draw is the sample itself."""
    random = np.random.default_rng([seed, units])
    weights = np.ones((resamples + 1, units))
    for row in weights[1:]:
        row[:] = np.bincount(random.integers(units, size=units), minlength=units)
    return weights.T


@lru_cache(maxsize=4)
def _unit_major(units: int, seed: int, resamples: int) -> Floats:
    return np.ascontiguousarray(_weights(units, seed, resamples))


@lru_cache(maxsize=4)
def _single(units: int, seed: int, resamples: int) -> Floats:
    return np.ascontiguousarray(_weights(units, seed, resamples), np.float32)
