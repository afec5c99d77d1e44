"""Correlations between two numbers an item. `item` places each pair for the resampler."""

import numpy as np
import scipy

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.ranks import centred_midranks, effect_through_ranks, rank_codes
from judgeviz.stats.resampling import Draws, Resampler, product, ratio, standardised

# With more distinct pairs of values than this, rank correlations are linearised.
MOST_CELLS = 1000
_NEARLY_LINEAR = 100
_KENDALL_BINS = 256


def pearson(item: Ints, x: Floats, y: Floats, resampler: Resampler) -> Draws:
    x, y = standardised(x), standardised(y)
    count, *sums = resampler.sums(item, x, y, x * x, y * y, x * y)
    mean_x, mean_y, xx, yy, xy = (ratio(total, count) for total in sums)
    spread_x, spread_y = (np.where(v > 1e-9, v, np.nan) for v in (xx - mean_x**2, yy - mean_y**2))
    return (xy - mean_x * mean_y) / np.sqrt(spread_x * spread_y)


def spearman(item: Ints, x: Floats, y: Floats, resampler: Resampler) -> Draws:
    cells = _Cells(x, y)
    if cells.constant:
        return resampler.undefined()
    if cells.size > MOST_CELLS or (resampler.first_order and len(item) >= _NEARLY_LINEAR):
        return _linearised_spearman(item, cells, resampler)

    def statistic(counts: Floats) -> Draws:
        counts_x, counts_y = cells.margins(counts)
        rank_x, rank_y = centred_midranks(counts_x), centred_midranks(counts_y)
        spread = _dot(counts_x, rank_x, rank_x) * _dot(counts_y, rank_y, rank_y)
        return ratio(_dot(counts, rank_x.T[cells.x].T, rank_y.T[cells.y].T), np.sqrt(spread))

    return resampler.of_counts(statistic, item, cells.of_item, cells.size)


def kendall(item: Ints, x: Floats, y: Floats, resampler: Resampler) -> Draws:
    """Tau-b."""
    cells = _Cells(x, y)
    if cells.constant:
        return resampler.undefined()
    if cells.size > MOST_CELLS:
        return _linearised_kendall(item, cells, resampler)
    concordance = _signs(cells.x) * _signs(cells.y)

    def statistic(counts: Floats) -> Draws:
        pairs = counts.sum(axis=-1) ** 2
        untied_x, untied_y = (pairs - _dot(margin, margin) for margin in cells.margins(counts))
        agreeing = _dot(product(concordance, counts.T).T, counts)
        return ratio(agreeing, np.sqrt(untied_x * untied_y))

    return resampler.of_counts(statistic, item, cells.of_item, cells.size)


class _Cells:
    """The distinct pairs of ranks. Items in one cell are interchangeable."""

    def __init__(self, x: Floats, y: Floats) -> None:
        (self.item_x, size_x), (self.item_y, size_y) = rank_codes(x), rank_codes(y)
        self.constant = min(size_x, size_y) < 2
        self.of_item, self.size = rank_codes(self.item_x * size_y + self.item_y)
        self.x, self.y = np.zeros((2, self.size), dtype=np.int64)
        self.x[self.of_item], self.y[self.of_item] = self.item_x, self.item_y

    def margins(self, counts: Floats) -> list[Floats]:
        ones, starts = np.ones(self.size), np.arange(self.size + 1)
        return [
            (scipy.sparse.csc_array((ones, of, starts)) @ counts.T).T for of in (self.x, self.y)
        ]


def _linearised_spearman(item: Ints, cells: _Cells, resampler: Resampler) -> Draws:
    rank_x, rank_y = _item_ranks(cells.item_x), _item_ranks(cells.item_y)
    u, v = rank_x / rank_x.std(), rank_y / rank_y.std()
    rho = float(np.mean(u * v))
    effect = (
        u * v
        - rho * (u * u + v * v) / 2
        + effect_through_ranks(cells.item_x, (v - rho * u) / rank_x.std())
        + effect_through_ranks(cells.item_y, (u - rho * v) / rank_y.std())
    )
    return resampler.linearised(rho, item, effect / len(item))


def _linearised_kendall(item: Ints, cells: _Cells, resampler: Resampler) -> Draws:
    """The estimate is exact. An item's concordance with the rest comes from a table of binned
    ranks, which is close enough for an interval and takes linear time."""
    count, codes = len(item), (cells.item_x, cells.item_y)
    tau = float(scipy.stats.kendalltau(*codes).statistic)
    bin_x, bin_y = (((_item_ranks(c) / count + 0.5) * _KENDALL_BINS).astype(int) for c in codes)
    table = np.bincount(bin_x * _KENDALL_BINS + bin_y, minlength=_KENDALL_BINS**2) / count
    # Twice a centred mid-rank is the share below less the share above.
    table = table.reshape(_KENDALL_BINS, _KENDALL_BINS)
    concordance = (4 * centred_midranks(centred_midranks(table).T).T)[bin_x, bin_y]
    untied_x, untied_y = (1 - np.bincount(c)[c] / count for c in codes)
    effect = 2 * concordance / np.sqrt(untied_x.mean() * untied_y.mean()) - tau * (
        untied_x / untied_x.mean() + untied_y / untied_y.mean()
    )
    return resampler.linearised(tau, item, effect / count)


def _item_ranks(codes: Ints) -> Floats:
    return centred_midranks(np.bincount(codes).astype(float))[codes]


def _signs(codes: Ints) -> Floats:
    return np.sign(codes[:, None] - codes).astype(float)


def _dot(*factors: Floats) -> Floats:
    return np.einsum(",".join(["dk"] * len(factors)) + "->d", *factors)


def standard_ranks(values: Floats) -> Floats:
    return standardised(scipy.stats.rankdata(values))
