"""Fixes to a judge's probabilities: calibration to a target, and contrast with a smaller model."""

from functools import reduce

import numpy as np
import scipy

from judgeviz.arrays import Floats
from judgeviz.mitigate.recipe import Target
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
    return side.histogram(gold.value) / len(gold)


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
