"""The arithmetic of each fix: calibration, contrast, maps to gold and ridge regression."""

from functools import reduce

import numpy as np
import scipy

from judgeviz.arrays import Floats, Ints
from judgeviz.mitigate.recipe import RIDGE_LEVELS, RIDGE_TEMPERATURES, Map, MapKind, Target
from judgeviz.study.grid import Grid
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

MISSING_LEVEL = float(np.log(1e-5))


def target_shares(target: Target, scale: Scale, gold: Ratings | None) -> Floats:
    """q(y) on the judge's levels. The Beta is fitted by its mean and variance."""
    if target == "uniform" or gold is None:
        return np.full(scale.size, 1 / scale.size)
    side = Grid(scale, gold.scale).gold_on_judge_levels
    position = np.clip(side.scale.position(gold.value), 0, 1)
    mean, variance = position.mean(), position.var()
    if target == "beta" and 1e-12 < variance < mean * (1 - mean) - 1e-12:
        total = mean * (1 - mean) / variance - 1
        edges = np.linspace(0, 1, scale.size + 1)
        return np.diff(scipy.special.betainc(mean * total, (1 - mean) * total, edges)).clip(0)
    ratings = gold.ties_shared.value
    return side.histogram(ratings) / len(ratings)


def calibrated(chance: Floats, weights: Floats) -> Floats:
    """An item whose every level has weight 0 keeps its own probabilities."""
    weighted = chance * weights
    total = row_sums(weighted)[:, None]
    return np.divide(weighted, total, out=chance.copy(), where=total > 0)


def row_sums(rows: Floats) -> Floats:
    """A column at a time, which is several times quicker than `sum` along a few levels."""
    return reduce(np.add, rows.T)


def weighted_means(scores: Ratings, weights: Floats) -> Floats:
    """Calibration where only draws are known: each counts by its level's weight."""
    weight = weights[scores.scale.bin(scores.value)]
    total, moment = (
        np.bincount(scores.item, term, scores.study_size)
        for term in (weight, weight * scores.value)
    )
    return np.divide(moment, total, out=scores.means.copy(), where=total > 0)


def floored(logprobs: Floats) -> Floats:
    """On the scale. A level that a server left out is no likelier than any that it listed."""
    logprobs = scipy.special.log_softmax(logprobs, axis=1)
    listed = np.isfinite(logprobs)
    lowest = np.where(listed, logprobs, MISSING_LEVEL).min(axis=1, keepdims=True)
    return np.where(listed, logprobs, lowest)


def contrasted(main: Floats, assistant: Floats, strength: float) -> Floats:
    """`strength` is lambda / t: the assistant's temperature only rescales its weight."""
    return scipy.special.log_softmax(main - strength * floored(assistant), axis=1)


LINES: tuple[MapKind, ...] = ("isotonic", "clip")  # The other kinds rise in steps.
_QUANTILE_STEPS, _FITTED_STEPS, _MEDIAN_VALUES = 200, 24, 60
_TIED_SHARES = np.linspace(0, 0.9, 19)

_LEAST_LOGPROB = -30.0
_PENALTIES = np.logspace(-3.5, 1.5, 16)  # For each item, on standardised features.


def mapped(curve: Map, scores: Floats) -> Floats:
    """Flat beyond the ends. A step holds from its score up to the next."""
    if curve.kind in LINES:
        values = np.interp(scores, curve.scores, curve.values)
    else:
        step = np.searchsorted(curve.scores, scores, side="right") - 1
        values = np.array(curve.values)[step.clip(0)]
    return np.where(np.isnan(scores), np.nan, values)


def quantile_map(scores: Floats, ratings: Floats) -> Map:
    """Each score becomes the gold rating at its own mid-rank."""
    starts, group = _pooled(scores, _QUANTILE_STEPS)
    counts = np.bincount(group)
    middle = (counts.cumsum() - counts / 2) / len(scores)
    return _steps("quantile", starts, np.sort(ratings)[(middle * len(ratings)).astype(int)])


def isotonic_map(scores: Floats, gold: Floats) -> Map:
    """The rising curve of least squared error. SciPy fits it; scikit-learn's `IsotonicRegression`,
    which would also pool the ties, took 4 to 6 times as long on 160 to 1,600 items."""
    distinct, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    fit = scipy.optimize.isotonic_regression(np.bincount(group, gold) / counts, weights=counts)
    ends = np.unique(np.r_[fit.blocks[:-1], fit.blocks[1:] - 1])
    return Map("isotonic", tuple(distinct[ends].tolist()), tuple(fit.x[ends].tolist()))


def median_map(scores: Floats, gold: Floats) -> Map:
    """The rising steps of least absolute error."""
    starts, group = _pooled(scores, _FITTED_STEPS)
    values = np.unique(gold)
    if len(values) > _MEDIAN_VALUES:
        values = np.unique(np.quantile(gold, np.linspace(0, 1, _MEDIAN_VALUES), method="nearest"))
    cost = np.stack([np.bincount(group, np.abs(gold - value)) for value in values], axis=1)
    return _steps("median", starts, values[_cheapest_rising(cost.astype(float))])


def balanced_map(
    scores: Floats,
    level: Ints,
    values: Floats,
    weights: Floats | float = 1.0,
    share: Floats | None = None,
) -> Map:
    """The rising steps of best balanced accuracy. `values` holds each level's score, and `weights`
    how much its recall counts. Where raters tie, each entry is a `share` of its item."""
    share = np.ones(len(level)) if share is None else share
    starts, group = _pooled(scores, _FITTED_STEPS)
    hits = np.zeros((len(starts), len(values)))
    np.add.at(hits, (group, level), share / np.bincount(level, share)[level])
    return _steps("balanced", starts, values[_cheapest_rising(-hits * weights)])


def clip_map(scores: Floats, gold: Floats) -> Map:
    """Tie the scores at either end where that raises Spearman's correlation, as it does when
    most of gold sits on its best or worst level."""
    distinct, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    size, below = len(scores), np.r_[0, counts.cumsum()]
    rank = below[:-1] + (counts + 1) / 2 - (size + 1) / 2
    truth = np.bincount(group, scipy.stats.rankdata(gold) - (size + 1) / 2)
    truths, products, squares = (
        np.r_[0, term.cumsum()] for term in (truth, rank * truth, rank**2 * counts)
    )
    low = np.searchsorted(below[1:], _TIED_SHARES * size)[:, None]
    high = np.searchsorted(below[1:], (1 - _TIED_SHARES) * size)[None, :]
    bottom, top = below[low + 1], size - below[high]
    bottom_rank, top_rank = (bottom - size) / 2, (size - top) / 2
    product = bottom_rank * truths[low + 1] + top_rank * (truths[-1] - truths[high])
    product = product + products[high] - products[low + 1]
    square = bottom * bottom_rank**2 + top * top_rank**2 + squares[high] - squares[low + 1]
    fit = np.where(low < high, product / np.sqrt(square.clip(1e-9)), -np.inf)
    first, last = np.unravel_index(fit.round(9).argmax(), fit.shape)
    ends = tuple(np.unique(distinct[[low[first, 0], high[0, last]]]).tolist())
    return Map("clip", ends, ends)


def _pooled(scores: Floats, most: int) -> tuple[Floats, Ints]:
    """At most `most` groups of neighbouring scores: where each starts, and each score's group."""
    distinct, counts = np.unique(scores, return_counts=True)
    first = np.arange(len(distinct))
    if len(distinct) > most:
        middle = (counts.cumsum() - counts / 2) / len(scores)
        first = np.unique((middle * most).astype(int), return_index=True)[1]
    starts = np.r_[distinct[0], (distinct[first[1:] - 1] + distinct[first[1:]]) / 2]
    return starts, np.searchsorted(distinct[first], scores, side="right") - 1


def _steps(kind: MapKind, starts: Floats, values: Floats) -> Map:
    rises = np.r_[True, np.diff(values) != 0]
    return Map(kind, tuple(starts[rises].tolist()), tuple(values[rises].tolist()))


def _cheapest_rising(cost: Floats) -> Ints:
    """A column for each row, never falling, of least total cost."""
    best = cost.round(9)
    for row in range(1, len(best)):
        best[row] += np.minimum.accumulate(best[row - 1])
    path, limit = np.empty(len(best), dtype=np.int64), best.shape[1]
    for row in reversed(range(len(best))):
        path[row] = best[row, :limit].argmin()
        limit = path[row] + 1
    return path


def level_features(logprobs: Floats) -> Floats:
    """Three blocks: the centred log-probabilities, and the probabilities at temperatures 1 and 4.
    Each ends in its sum weighted by level, so that little gold already finds an expected score.
    A long scale is first pooled into ten runs of levels."""
    size = logprobs.shape[1]
    if size > RIDGE_LEVELS:
        starts = np.ceil(np.arange(RIDGE_LEVELS) * size / RIDGE_LEVELS).astype(int)
        logprobs = np.logaddexp.reduceat(logprobs, starts, axis=1)
    logs = np.maximum(floored(logprobs), _LEAST_LOGPROB)
    blocks = [logs - logs.mean(axis=1, keepdims=True)]
    blocks += [
        scipy.special.softmax(logs / temperature, axis=1) for temperature in RIDGE_TEMPERATURES
    ]
    level = np.linspace(-1, 1, logs.shape[1])
    return np.hstack([np.c_[block, (block * level).sum(axis=1)] for block in blocks])


def fit_ridge(features: Floats, target: Floats) -> tuple[float, Floats]:
    """The intercept and weights, at the penalty of least leave-one-out error.

    scikit-learn's `RidgeCV` took 6 to 10 times as long on 160 to 1,600 items, and one search fits
    thousands.
    """
    size, centre, spread = len(target), features.mean(axis=0), features.std(axis=0)
    # A level that the judge hardly ever weighs must not be blown up to a full-sized feature.
    spread = np.maximum(spread, 0.01)
    inputs, centred = (features - centre) / spread, target - target.mean()
    power, axes = np.linalg.eigh(inputs.T @ inputs)
    rotated = inputs @ axes
    inverse = 1 / (power[:, None] + _PENALTIES * size)
    weights = (rotated.T @ centred)[:, None] * inverse
    leverage = rotated**2 @ inverse + 1 / size
    left_out = (centred[:, None] - rotated @ weights) / (1 - leverage).clip(1e-9)
    best = axes @ weights[:, (left_out**2).sum(axis=0).argmin()] / spread
    return float(target.mean() - centre @ best), best
