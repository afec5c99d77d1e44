"""How scores spread over a scale. Counts run along the last axis."""

import numpy as np
from scipy.special import entr

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.resampling import Draws, Resampler, ratio, standardised


def shares(counts: Floats) -> Floats:
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def effective_levels(counts: Floats) -> Floats:
    """How many equally used levels would have this entropy."""
    return np.exp(entr(shares(counts)).sum(axis=-1))


def utilization(counts: Floats, gold_counts: Floats) -> Floats:
    """The judge's effective levels as a share of gold's (Gao et al., arXiv 2609.38827)."""
    return effective_levels(counts) / effective_levels(gold_counts)


def tvd(counts: Floats, gold_counts: Floats) -> Floats:
    """Total variation distance: the share of scores that would have to move to match gold."""
    return np.abs(shares(counts) - shares(gold_counts)).sum(axis=-1) / 2


def tvd_by_chance(counts: Floats, gold_counts: Floats) -> float:
    """The tvd that sampling alone would give, from draws x level counts."""
    gaps = shares(counts) - shares(gold_counts)
    return float(np.nanmean(np.abs(gaps[1:] - gaps[0]).sum(axis=-1)) / 2)


def top_share(counts: Floats) -> Floats:
    return shares(counts).max(axis=-1)


def kurtosis(item: Ints, values: Floats, resampler: Resampler) -> Draws:
    """Excess kurtosis, m4 / m2^2 - 3 (Sato et al., arXiv 2601.16444)."""
    z = standardised(values)
    squares = z * z
    count, *sums = resampler.sums(item, z, squares, squares * z, squares * squares)
    mean, second, third, fourth = (ratio(total, count) for total in sums)
    m2 = second - mean**2
    m4 = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
    return ratio(m4, m2**2, least=1e-18) - 3
