"""Rising maps from a score to gold. Tied scores are pooled, so row order never matters."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import rankdata

from judgeviz.arrays import Floats, Ints
from judgeviz.mitigate.recipe import Map, MapKind

LINES: tuple[MapKind, ...] = ("isotonic", "clip")  # The other kinds rise in steps.
_QUANTILE_STEPS, _FITTED_STEPS, _MEDIAN_VALUES = 200, 24, 60
_TIED_SHARES = np.linspace(0, 0.9, 19)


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
    """The rising curve of least squared error."""
    distinct, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(group, gold) / counts, weights=counts)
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


def balanced_map(scores: Floats, level: Ints, values: Floats) -> Map:
    """The rising steps of best balanced accuracy. `values` holds each level's score."""
    starts, group = _pooled(scores, _FITTED_STEPS)
    hits = np.zeros((len(starts), len(values)))
    np.add.at(hits, (group, level), 1 / np.bincount(level)[level])
    return _steps("balanced", starts, values[_cheapest_rising(-hits)])


def clip_map(scores: Floats, gold: Floats) -> Map:
    """Tie the scores at either end where that raises Spearman's correlation, as it does when
    most of gold sits on its best or worst level."""
    distinct, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    size, below = len(scores), np.r_[0, counts.cumsum()]
    rank = below[:-1] + (counts + 1) / 2 - (size + 1) / 2
    truth = np.bincount(group, rankdata(gold) - (size + 1) / 2)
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
