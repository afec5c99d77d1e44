"""How a score moves with features of the response, where true quality is equal.

Gold is quality plus a rater's error, so a plain fit on gold leaves some quality to any feature that
goes with it. One rater as the instrument for another comes to the same as taking the raters' error
out of gold's variance, and that form also uses the items that have one rating.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from judgeviz.arrays import Floats, Ints, totals
from judgeviz.stats.multiple_tests import z_needed
from judgeviz.stats.resampling import Draws, Resampler, ratio

LEAST_RATED_TWICE = 20
_LEAST_FOR_AN_OFFSET, _OFFSET_ROUNDS = 5, 10


@dataclass(frozen=True, eq=False)
class Quality:
    """For each item: mean gold, how many ratings that is of, and their variance (NaN for one)."""

    mean: Floats
    raters: Floats
    variance: Floats

    @classmethod
    def of(cls, item: Ints, rater: Ints, rating: Floats, items: Ints) -> "Quality":
        """A rater who is harsher throughout is not noisier, so each one's offset is taken out."""
        size = int(max(item.max(initial=0), items.max(initial=0))) + 1
        raters = np.bincount(item, minlength=size).astype(float)

        def means(values: Floats) -> Floats:
            return ratio(totals(item, values, size), raters)

        shared = (raters[item] > 1).astype(float)
        overlaps = totals(rater, shared)
        for _ in range(_OFFSET_ROUNDS if shared.any() else 0):
            above = totals(rater, rating - means(rating)[item])
            rating = rating - np.nan_to_num(ratio(above, overlaps, _LEAST_FOR_AN_OFFSET))[rater]
        mean = means(rating)
        variance = ratio(totals(item, (rating - mean[item]) ** 2, size), raters - 1)
        return cls(mean[items], raters[items], variance[items])


@dataclass(frozen=True, eq=False)
class Fit:
    """`slopes` is column x draw, and `strata` has each stratum against the rest. It is
    `instrumented` where the raters' error could be allowed for."""

    slopes: Floats
    strata: Floats
    instrumented: bool = False


def has_second_ratings(item: Ints, quality: Quality, r: Resampler) -> bool:
    """Whether enough items were rated twice to show how large the raters' error is."""
    return r.count(item[~np.isnan(quality.variance)]) >= LEAST_RATED_TWICE


def fit_at_equal_quality(
    item: Ints, score: Floats, quality: Quality, features: Floats, stratum: Ints, r: Resampler
) -> Fit:
    """The first slope is gold's, and the others are the features'."""
    twice, noise = ~np.isnan(quality.variance), None
    if has_second_ratings(item, quality, r):
        variances, share = quality.variance[twice], r.mean(item, 1 / quality.raters)
        error = float(variances.std() / np.sqrt(r.count(item[twice])) * share[0])
        noise = r.mean(item[twice], variances) * share, error
    return fit_within(item, score, np.c_[quality.mean, features], stratum, r, noise)


def fit_within(
    item: Ints,
    outcome: Floats,
    columns: Floats,
    stratum: Ints,
    resampler: Resampler,
    noise: tuple[Draws, float] | None = None,
) -> Fit:
    """Least squares with an intercept for each stratum.

    `noise` is the error variance of the first column, and its standard error. It is allowed for
    only where that column clearly varies by more than its noise.
    """
    terms = np.c_[outcome, columns].T
    terms, size = terms - terms.mean(axis=1, keepdims=True), len(terms)
    members = [stratum == code for code in range(stratum.max() + 1)]
    by_stratum = np.array([resampler.sums(item[member], *terms[:, member]) for member in members])
    counts, sums = by_stratum[:, 0], by_stratum[:, 1:]
    cells = list(combinations_with_replacement(range(size), 2))
    total, *products = resampler.sums(item, *(terms[a] * terms[b] for a, b in cells))
    scatter = -np.einsum("sad,sbd->dab", sums, sums / counts.clip(1)[:, None])
    for (a, b), product in zip(cells, products, strict=True):
        scatter[:, a, b] = scatter[:, b, a] = scatter[:, a, b] + product
    inputs, instrumented = scatter[:, 1:, 1:] + 1e-9 * np.eye(size - 1), False
    if noise is not None:
        repeats = total[0] / resampler.count(item)
        freedom = np.maximum(total - repeats * len(members), repeats)
        spread = 1 / np.linalg.inv(inputs[0])[0, 0] / freedom[0]
        error = np.hypot(spread * np.sqrt(2 * repeats / freedom[0]), noise[1])
        if instrumented := bool(spread - noise[0][0] > z_needed(1) * error):
            inputs[:, 0, 0] -= np.nan_to_num(noise[0]) * freedom
    slopes = np.linalg.solve(inputs, scatter[:, 1:, :1])[..., 0].T
    left = sums[:, 0] - (sums[:, 1:] * slopes).sum(axis=1)
    strata = ratio(left, counts) - ratio(left.sum(axis=0) - left, total - counts)
    return Fit(slopes, strata, instrumented)
