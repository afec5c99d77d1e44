"""A mean from a few gold labels and many judge scores: PPI++ (Angelopoulos et al., 2023)."""

import numpy as np
import scipy

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.resampling import CONFIDENCE, Estimate

_UNSEEN, _FEW, _MANY = 2, 20, 50


def powered_mean(
    scores: Floats,
    gold: Floats,
    groups: Ints | None = None,
    trust: float | None = None,
    step: float = 0.0,
) -> tuple[Estimate, float]:
    """The mean of gold over all items, and the weight that the judge was given.

    `gold` is NaN where an item has none. With a `trust` of 0, it is the mean of the labels alone.
    Labels that show hardly any error of one `step` do not prove that there is none, so the interval
    then allows for some that were not seen.
    """
    labelled = ~np.isnan(gold)
    truth, seen, others = gold[labelled], scores[labelled], scores[~labelled]
    if len(truth) < 2:
        return Estimate(), 0.0
    if trust is None:
        spread = (1 + len(truth) / len(others)) * scores.var(ddof=1) if len(others) else 0
        covariance = np.mean((truth - truth.mean()) * (seen - seen.mean()))
        trust = float(np.clip(covariance / spread, 0, 1)) if spread > 1e-20 else 0.0
    # Each item's pull on the estimate. Those of a group add up before they are squared.
    pull, value = np.zeros(len(scores)), 0.0
    for items, terms in ((labelled, truth - trust * seen), (~labelled, trust * others)):
        if len(terms):
            value += float(terms.mean())
            pull[items] = (terms - terms.mean()) / len(terms)
    reach, count = scipy.special.ndtri((1 + CONFIDENCE) / 2), len(truth)
    unseen = (
        _UNSEEN * (step / count) ** 2 * ((pull[labelled] ** 2).sum() < _FEW * (step / count) ** 2)
    )
    if step and count < _MANY:
        reach = scipy.special.stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(
            count / (count - 1)
        )
    # Within one group the pulls cancel, so its items are all that there is to go by.
    if groups is not None and (count := len(np.unique(groups[labelled]))) > 1:
        pull = np.bincount(groups, pull).astype(float)
        reach = scipy.special.stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(
            count / (count - 1)
        )
    margin = float(reach * np.sqrt((pull**2).sum() + unseen))
    return Estimate(value, value - margin, value + margin), trust
