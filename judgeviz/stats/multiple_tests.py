"""Corrections for trying many things, of which some will look clear by luck."""

import math
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from judgeviz.arrays import Bools, Floats
from judgeviz.stats.resampling import CONFIDENCE, Estimate

LEVEL = 1 - CONFIDENCE


def p_value(estimate: Estimate, threshold: float = 0.0) -> float:
    """The two-sided p that a figure lies within the threshold of zero. NaN with no interval.

    A thousand draws cannot show a p under 0.001, which a correction may need. So the tail is taken
    to be normal, and as wide as the estimate's own draws are on the side that faces zero.
    """
    return p_of_z(z_of(estimate, threshold)) if estimate.has_interval else math.nan


def z_of(estimate: Estimate, threshold: float = 0.0) -> float:
    """How many standard errors a figure lies beyond the threshold, on either side of zero."""
    size = estimate.magnitude()
    error = max(size.value - size.low, 1e-12) / z_needed(1)
    return (size.value - threshold) / error


def p_of_z(z: float) -> float:
    """The two-sided p of a figure that lies `z` standard errors past its null value."""
    return min(math.erfc(z / math.sqrt(2)), 1.0)


def z_needed(tests: int) -> float:
    """How many standard errors one of so many tests must lie from its null value, to hold."""
    return NormalDist().inv_cdf(1 - LEVEL / 2 / tests)


def growth_to_be_clear(gap: Estimate, tests: int) -> float:
    """How many times as many items would make a gap of this size clear, as one of so many tests.
    An interval narrows as one over the root of their number."""
    size = z_of(gap)
    return (z_needed(tests) / size) ** 2 if size else math.inf


def bonferroni(p: float, tests: int, level: float = LEVEL) -> bool:
    """Whether one of so many tests holds. NaN never does."""
    return bool(p * tests <= level)


def holm(p_values: Floats) -> Bools:
    """Which tests hold after Holm's correction. NaN is no test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    passed = p_values[order] <= LEVEL / np.arange(len(order), 0, -1)
    return np.isin(np.arange(len(p_values)), order[np.logical_and.accumulate(passed)])


def clearly_past(estimates: Iterable[Estimate], threshold: float = 0.0) -> Bools:
    """Which estimates lie beyond the threshold, on either side of zero, by Holm's correction."""
    return holm(np.array([p_value(estimate, threshold) for estimate in estimates]))
