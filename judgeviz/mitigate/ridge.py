"""Ridge regression from log-probabilities, or from a panel's scores, to gold."""

import numpy as np
from scipy.special import softmax

from judgeviz.arrays import Floats
from judgeviz.mitigate.contrast import floored
from judgeviz.mitigate.recipe import Member

MOST_LEVELS = 10
_LEAST_LOGPROB = -30.0
_TEMPERATURES = (1.0, 4.0)
_PENALTIES = np.logspace(-3.5, 1.5, 16)  # For each item, on standardised features.


def feature_count(member: Member) -> int:
    if member.readout != "levels":
        return 1
    return (min(member.source.levels.size, MOST_LEVELS) + 1) * (len(_TEMPERATURES) + 1)


def level_features(logprobs: Floats) -> Floats:
    """Three blocks: the centred log-probabilities, and the probabilities at temperatures 1 and 4.
    Each ends in its sum weighted by level, so that little gold already finds an expected score.
    A long scale is first pooled into ten runs of levels."""
    size = logprobs.shape[1]
    if size > MOST_LEVELS:
        starts = np.ceil(np.arange(MOST_LEVELS) * size / MOST_LEVELS).astype(int)
        logprobs = np.logaddexp.reduceat(logprobs, starts, axis=1)
    logs = np.maximum(floored(logprobs), _LEAST_LOGPROB)
    blocks = [logs - logs.mean(axis=1, keepdims=True)]
    blocks += [softmax(logs / temperature, axis=1) for temperature in _TEMPERATURES]
    level = np.linspace(-1, 1, logs.shape[1])
    return np.hstack([np.c_[block, (block * level).sum(axis=1)] for block in blocks])


def fit_ridge(features: Floats, target: Floats) -> tuple[float, Floats]:
    """The intercept and weights, at the penalty of least leave-one-out error."""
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
