"""Means and win rates from a few gold labels and many judge scores.

The labels give an estimate that is right but rough. The judge tells how the labelled items differ
from the rest, and gets the weight that makes the intervals narrowest. This is prediction-powered
inference (PPI++, Angelopoulos et al., 2023).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.bradley_terry import fit_bradley_terry, linked
from judgeviz.stats.enough import count_in_and_out, count_once
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import CONFIDENCE, Estimate, ratio

# Labels that show under `_FEW_ERRORS` errors are taken to have missed `_UNSEEN_ERRORS` more.
_UNSEEN_ERRORS, _FEW_ERRORS = 2, 20
# From this many labels on, the normal distribution stands in for Student's t.
_MANY_LABELS = 50
# How many labels the pooled variance weighs, against a slice's own.
_POOLED_WEIGHT = 10


@dataclass(frozen=True, eq=False)
class Means:
    """`critical` is each one's interval in standard errors, and `judge_weight` is from 0 to 1.

    For win rates, `leverage` tells how few labels a weighted sum rests on. Each of those has the
    variance `pooled`.
    """

    values: Floats
    covariance: Floats
    critical: Floats
    labels: Floats
    judge_weight: float
    leverage: Floats | None = None
    pooled: float = 0.0

    def of(self, weights: Floats, offset: float = 0.0) -> Estimate:
        """Estimate a weighted sum of the means."""
        used = weights != 0
        if not used.any() or (self.labels[used] < 2).any():
            return Estimate() if used.any() else Estimate(offset, offset, offset)
        value = float(weights @ self.values + offset)
        variance = max(float(weights @ self.covariance @ weights), 0.0)
        if self.leverage is not None:
            # Two systems that met in few labelled pairs, all won by one, show no spread at all.
            one_in = float(weights @ self.leverage @ weights)
            variance = max(variance, self.pooled * one_in, _UNSEEN_ERRORS * one_in**2)
        margin = float(self.critical[used].max()) * variance**0.5
        return Estimate(value, value - margin, value + margin, int(self.labels[used].sum()))


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each row moves the `values` by `sensitivity` @ its row of the design x its residual."""

    values: Floats
    residuals: Floats
    sensitivity: Floats

    def times(self, weight: float) -> "_Fit":
        return _Fit(weight * self.values, weight * self.residuals, self.sensitivity)


def slices_design(code: Ints, size: int) -> "scipy.sparse.csr_array":
    """A row for each item, with a 1 in the column of its slice."""
    return scipy.sparse.csr_array(
        (np.ones(len(code)), (np.arange(len(code)), code)), (len(code), size)
    )


def powered_means(
    design: "scipy.sparse.csr_array",
    scores: Floats,
    gold: Floats,
    groups: Ints | None = None,
    judge_weight: float | None = None,
    step: float = 0.0,
    responses: Ints | None = None,
) -> Means:
    """Estimate mean gold over all the items of each slice of a `slices_design`.

    `gold` is NaN where an item has none. A `judge_weight` of 0 gives the labels' own means. Labels
    that show hardly any error of one `step` do not prove that there is none, so the interval then
    allows for some that were not seen. Rows with one number in `responses` share one label.
    """
    labelled = ~np.isnan(gold)
    labels, others = design.T @ labelled.astype(float), design.T @ (~labelled).astype(float)
    # The judge adds nothing to a slice whose items all have gold.
    helped = design @ (others > 0).astype(float) > 0
    if judge_weight is None:
        judge_weight = _best_weight(design, scores * helped, gold, labelled & helped, others)
    scores = judge_weight * scores * helped
    fits = [_slice_means(design, gold - scores, labelled), _slice_means(design, scores, ~labelled)]
    units = _Units.of(design, labelled, groups, responses)
    rows, labels = labels, count_by_column(design, labelled, responses)
    squares, count = design.T @ fits[0].residuals ** 2 * labels / rows.clip(1), labels.clip(1)
    pooled = squares.sum() / max(labels.sum(), 1)
    shrunk = (squares + _POOLED_WEIGHT * pooled) / (labels + _POOLED_WEIGHT)
    unseen = _UNSEEN_ERRORS * step**2 * (squares < _FEW_ERRORS * step**2) / count
    allowance = np.diag(np.maximum(shrunk - squares / count, unseen) / count)
    return Means(
        fits[0].values + fits[1].values,
        units.covariance(fits, fits) + allowance,
        units.critical(small_sample=bool(step)),
        labels,
        judge_weight,
    )


def powered_win_rates(
    design: "scipy.sparse.csr_array",
    scores: Floats,
    gold: Floats,
    groups: Ints | None = None,
    judge_weight: float | None = None,
    step: float = 0.0,
    responses: Ints | None = None,
) -> Means | None:
    """Estimate each system's Bradley-Terry win rate by gold, as `powered_means` does a mean.

    Scores and gold are the first system's share of each pair. There is no estimate unless the
    labelled pairs link every system.
    """
    labelled, every = ~np.isnan(gold), np.ones(len(gold), dtype=bool)
    if not linked(rated := design[np.flatnonzero(labelled)]):
        return None
    units, by_gold = (
        _Units.of(design, labelled, groups, responses),
        _win_rates(design, gold, labelled),
    )
    fits, residuals = [by_gold], by_gold.residuals
    if judge_weight != 0 and not labelled.all():
        # By the judge, how far the labelled pairs are from all of them.
        gap = [_win_rates(design, scores, every), _win_rates(design, scores, labelled).times(-1)]
        if judge_weight is None:
            joint, spread = (np.trace(units.covariance(side, gap)) for side in (fits, gap))
            judge_weight = float(np.clip(-joint / spread, 0, 1)) if spread > 1e-20 else 0.0
        fits += [fit.times(judge_weight) for fit in gap]
        residuals = residuals + fits[-1].residuals
    # Each strength that is fitted takes up one label's worth of error.
    labels = count_once(responses, labelled)
    freedom, repeats = max(labels - rated.shape[1] + 1, 1), rated.shape[0] / labels
    return Means(
        np.sum([fit.values for fit in fits], axis=0),
        units.covariance(fits, fits) * labels / freedom,
        units.critical(small_sample=bool(step)),
        count_by_column(design, labelled, responses),
        judge_weight or 0.0,
        repeats * by_gold.sensitivity @ (rated.T @ rated).toarray() @ by_gold.sensitivity.T,
        float(residuals @ residuals / repeats / freedom),
    )


@dataclass(frozen=True, eq=False)
class _Units:
    """What is independent: the groups, or else the items. `labelled` counts them by column."""

    design: "scipy.sparse.csr_array"
    members: "scipy.sparse.csr_array"
    labelled: Ints
    are_groups: bool

    @classmethod
    def of(
        cls,
        design: "scipy.sparse.csr_array",
        labelled: Bools,
        groups: Ints | None,
        responses: Ints | None,
    ) -> "_Units":
        def units_from(unit: Ints, are_groups: bool) -> "_Units":
            members = slices_design(unit, int(unit.max(initial=0)) + 1).T.tocsr()
            labels = members @ abs(design).multiply(labelled[:, None]).tocsr()
            return cls(design, members, (labels > 0).sum(axis=0), are_groups)

        item = np.arange(len(labelled)) if responses is None else rank_codes(responses)[0]
        if groups is None or len(np.unique(groups[labelled])) < 2:
            return units_from(item, False)
        group = np.unique(groups, return_inverse=True)[1]
        # Residuals cancel within a slice's only group, so its items are all that there is to go by.
        spans = abs(design) @ (units_from(group, True).labelled > 1).astype(float) > 0
        return units_from(np.where(spans, group, group.max() + 1 + item), True)

    def covariance(self, fits: Sequence[_Fit], others: Sequence[_Fit]) -> Floats:
        """Of the sum of some fits' values with the sum of the others'."""
        left, right = (
            [
                (fit.sensitivity, self.members @ self.design.multiply(fit.residuals[:, None]))
                for fit in side
            ]
            for side in (fits, others)
        )
        return np.sum([s @ (a.T @ b).toarray() @ t.T for s, a in left for t, b in right], axis=0)

    def critical(self, small_sample: bool) -> Floats:
        count, share = self.labelled.clip(2), (1 + CONFIDENCE) / 2
        student = scipy.special.stdtrit(count - 1, share) * np.sqrt(count / (count - 1))
        few = self.are_groups | (small_sample & (count < _MANY_LABELS))
        return np.where(few, student, scipy.special.ndtri(share))


def count_by_column(
    design: "scipy.sparse.csr_array", rows: Bools, responses: Ints | None
) -> Floats:
    """For each column, how many responses it has among the rows."""
    row, column = design[np.flatnonzero(rows)].nonzero()
    of_entry = None if responses is None else responses[rows][row]
    return count_in_and_out(of_entry, column, design.shape[1])[0].astype(float)


def _slice_means(design: "scipy.sparse.csr_array", values: Floats, rows: Bools) -> _Fit:
    each = np.nan_to_num(ratio(np.ones(design.shape[1]), design.T @ rows.astype(float)))
    means = each * (design.T @ np.where(rows, values, 0.0))
    return _Fit(means, np.where(rows, values - design @ means, 0.0), np.diag(each))


def _win_rates(design: "scipy.sparse.csr_array", wins: Floats, rows: Bools) -> _Fit:
    model = fit_bradley_terry(design[np.flatnonzero(rows)], wins[rows])
    residuals = wins - scipy.special.expit(design @ model.strengths)
    return _Fit(model.win_rates, np.where(rows, residuals, 0.0), model.sensitivity)


def _best_weight(
    design: "scipy.sparse.csr_array", scores: Floats, gold: Floats, rows: Bools, others: Floats
) -> float:
    """One slope of gold on the judge's scores for all the slices, less for few `others`."""
    labels, every = design.T @ (~np.isnan(gold)).astype(float), np.ones(len(gold), dtype=bool)
    joint = (
        _slice_means(design, gold, rows).residuals @ _slice_means(design, scores, rows).residuals
    )
    squares = design.T @ _slice_means(design, scores, every).residuals ** 2
    spread = np.nansum(labels * (1 + ratio(labels, others)) * ratio(squares, labels + others - 1))
    return float(np.clip(joint / spread, 0, 1)) if spread > 1e-20 else 0.0
