"""Means from a few gold labels and many judge scores: PPI++ (Angelopoulos et al., 2023).

A design has a row for each item. A 1 in a slice's column gives that slice's mean, and a pair's
1 and -1 give strengths whose differences are margins of winning.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.resampling import CONFIDENCE, Estimate, ratio

_UNSEEN, _FEW, _MANY = 2, 20, 50
# How many labels the pooled variance weighs, against a slice's own.
_POOLED_WEIGHT = 10


@dataclass(frozen=True, eq=False)
class Means:
    """`reach` is each one's interval in standard errors, and `trust` the judge's weight. For
    pairs, `leverage` tells how few labels a weighted sum rests on, each of variance `pooled`."""

    values: Floats
    covariance: Floats
    reach: Floats
    labels: Floats
    trust: float
    leverage: Floats | None = None
    pooled: float = 0.0

    def of(self, weights: Floats, offset: float = 0.0) -> Estimate:
        """A weighted sum of the means."""
        used = weights != 0
        if not used.any() or (self.labels[used] < 2).any():
            return Estimate() if used.any() else Estimate(offset, offset, offset)
        value = float(weights @ self.values) + offset
        variance = max(float(weights @ self.covariance @ weights), 0.0)
        if self.leverage is not None:
            # Two systems that met in few labelled pairs, all won by one, show no spread at all.
            one_in = float(weights @ self.leverage @ weights)
            variance = max(variance, self.pooled * one_in, _UNSEEN * one_in**2)
        margin = float(self.reach[used].max()) * variance**0.5
        return Estimate(value, value - margin, value + margin)


def slices_design(code: Ints, size: int) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array(
        (np.ones(len(code)), (np.arange(len(code)), code)), (len(code), size)
    )


def powered_means(
    design: "scipy.sparse.csr_array",
    scores: Floats,
    gold: Floats,
    groups: Ints | None = None,
    trust: float | None = None,
    step: float = 0.0,
) -> Means:
    """Of gold over all items, with one weight for the judge. `gold` is NaN where an item has none,
    and a `trust` of 0 gives the labels' own means.

    Labels that show hardly any error of one `step` do not prove that there is none, so the interval
    then allows for some that were not seen.
    """
    labelled, member = ~np.isnan(gold), abs(design)
    labels, others = member.T @ labelled.astype(float), member.T @ (~labelled).astype(float)
    # The judge adds nothing to a slice whose items all have gold.
    helped = member @ (others == 0).astype(float) == 0
    if trust is None:
        trust = _trust(design, scores * helped, gold, labelled & helped, labels, others)
    scores = trust * scores * helped
    unit = np.arange(len(gold))
    # Within one group the pulls cancel, so its items are all that there is to go by.
    if clustered := groups is not None and len(np.unique(groups[labelled])) > 1:
        group = np.unique(np.asarray(groups), return_inverse=True)[1]
        spans = _labelled_units(member, labelled, group) > 1
        unit = np.where(member @ spans.astype(float) > 0, group, group.max() + 1 + unit)
    by_unit = slices_design(unit, int(unit.max(initial=0)) + 1).T.tocsr()
    fits = [_fit(design, gold - scores, labelled), _fit(design, scores, ~labelled)]
    pulls = [by_unit @ design.multiply(residual[:, None]).tocsr() for _, residual, _ in fits]
    covariance = sum(
        left[2] @ (a.T @ b).toarray() @ right[2]
        for left, a in zip(fits, pulls, strict=True)
        for right, b in zip(fits, pulls, strict=True)
    )
    squares, count = member.T @ fits[0][1] ** 2, labels.clip(1)
    pooled = squares.sum() / max(labels.sum(), 1)
    shrunk = (squares + _POOLED_WEIGHT * pooled) / (labels + _POOLED_WEIGHT)
    unseen = _UNSEEN * step**2 * (squares < _FEW * step**2) / count
    covariance = covariance + np.diag(np.maximum(shrunk - squares / count, unseen) / count)
    units = _labelled_units(member, labelled, unit).clip(2)
    few = scipy.special.stdtrit(units - 1, (1 + CONFIDENCE) / 2) * np.sqrt(units / (units - 1))
    normal = scipy.special.ndtri((1 + CONFIDENCE) / 2)
    reach = np.where(clustered | (bool(step) & (units < _MANY)), few, normal)
    leverage = fits[0][2] if step and _is_pairs(design) else None
    return Means(fits[0][0] + fits[1][0], covariance, reach, labels, trust, leverage, pooled)


def _is_pairs(design: "scipy.sparse.csr_array") -> bool:
    return bool(design.nnz > design.shape[0])


def _labelled_units(member: "scipy.sparse.csr_array", labelled: Bools, unit: Ints) -> Ints:
    """In how many units each slice has a label."""
    by_unit = slices_design(unit, int(unit.max(initial=0)) + 1).T.tocsr()
    return ((by_unit @ member.multiply(labelled[:, None]).tocsr()) > 0).sum(axis=0)


def _fit(
    design: "scipy.sparse.csr_array", values: Floats, rows: Bools
) -> tuple[Floats, Floats, Floats]:
    """Least squares on some rows: the coefficients, every row's residual or 0, and the inverse."""
    part = design[np.flatnonzero(rows)]
    inverse = np.linalg.pinv((part.T @ part).toarray(), hermitian=True, rcond=1e-10)
    coefficients = inverse @ (part.T @ values[rows])
    return coefficients, np.where(rows, values - design @ coefficients, 0.0), inverse


def _trust(
    design: "scipy.sparse.csr_array",
    scores: Floats,
    gold: Floats,
    rows: Bools,
    labels: Floats,
    others: Floats,
) -> float:
    every, member = np.ones(len(gold), dtype=bool), abs(design)
    ranks = (
        np.linalg.matrix_rank(_fit(design, scores, some)[2])
        for some in (~np.isnan(gold), np.isnan(gold))
    )
    if not rows.any() or (_is_pairs(design) and len(set(ranks)) > 1):
        return 0.0
    joint = member.T @ (_fit(design, gold, rows)[1] * _fit(design, scores, rows)[1])
    variance = ratio(member.T @ _fit(design, scores, every)[1] ** 2, labels + others - 1)
    spread = np.nansum(labels * (1 + ratio(labels, others)) * variance)
    return float(np.clip(joint.sum() / spread, 0, 1)) if spread > 1e-20 else 0.0
