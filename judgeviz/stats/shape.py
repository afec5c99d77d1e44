"""How scores spread over a scale. Counts run along the last axis."""

from dataclasses import replace

import numpy as np
import scipy

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampler, ratio, standardised


def shares(counts: Floats) -> Floats:
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def effective_levels(counts: Floats) -> Floats:
    """How many equally used levels would have this entropy."""
    return np.exp(scipy.special.entr(shares(counts)).sum(axis=-1))


def utilization(counts: Floats, gold_counts: Floats) -> Floats:
    """The judge's effective levels as a share of gold's (Gao et al., arXiv 2609.38827)."""
    return effective_levels(counts) / effective_levels(gold_counts)


def tvd(counts: Floats, gold_counts: Floats) -> Floats:
    """Total variation distance: the share of scores that would have to move to match gold."""
    return np.abs(shares(counts) - shares(gold_counts)).sum(axis=-1) / 2


def tvd_by_chance(counts: Floats, gold_counts: Floats) -> Floats:
    """What sampling alone would give in each resample, from draws x level counts."""
    gaps = shares(counts) - shares(gold_counts)
    return np.abs(gaps[1:] - gaps[0]).sum(axis=-1) / 2


def tvd_estimate(counts: Floats, gold_counts: Floats, resampler: Resampler) -> Estimate:
    """Resamples are never at zero, so the interval reaches it where chance explains the tvd."""
    draws = tvd(counts, gold_counts)
    estimate = resampler.estimate(draws, (0, 1), bias_corrected=True)
    if not estimate.has_interval:
        return estimate
    # The correction is for luck that adds to a distance, and goes too far at the upper end.
    estimate = replace(estimate, high=max(estimate.high, resampler.estimate(draws, (0, 1)).high))
    by_chance = np.nanquantile(tvd_by_chance(counts, gold_counts), (1 + CONFIDENCE) / 2)
    return replace(estimate, low=0.0) if estimate.low <= estimate.value <= by_chance else estimate


def top_share(counts: Floats) -> Floats:
    return shares(counts).max(axis=-1)


def top_share_estimate(counts: Floats, resampler: Resampler) -> Estimate:
    """The largest of several like shares is too large. So the lower end allows for the luckiest
    of the levels that could be the true top, and the upper end is the top level's own."""
    if not counts[0].any():
        return Estimate()
    share = shares(counts)
    top, luck = share[0].argmax(), share - share[0]
    contenders = share[0, top] - share[0] <= 3 * np.nanstd(luck - luck[:, [top]], axis=0)
    of_top = resampler.estimate(share[:, top], (0, 1))
    allowing = resampler.estimate(of_top.value - luck[:, contenders].max(axis=-1), (0, 1))
    return replace(of_top, low=min(of_top.low, allowing.low))


def kurtosis(item: Ints, values: Floats, resampler: Resampler) -> Draws:
    """Excess kurtosis, m4 / m2^2 - 3 (Sato et al., arXiv 2601.16444)."""
    z = standardised(values)
    squares = z * z
    count, *sums = resampler.sums(item, z, squares, squares * z, squares * squares)
    mean, second, third, fourth = (ratio(total, count) for total in sums)
    m2 = second - mean**2
    m4 = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
    return ratio(m4, m2**2, least=1e-18) - 3


def share_of_pairs_tied(values: Floats) -> float:
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float((counts * (counts - 1)).sum() / max(len(values) * (len(values) - 1), 1))
