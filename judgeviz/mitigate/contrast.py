"""Contrastive decoding: a judge's log-probabilities, less a share of a smaller model's."""

import numpy as np
from scipy.special import log_softmax

from judgeviz.arrays import Floats

MISSING_LEVEL = float(np.log(1e-5))


def floored(logprobs: Floats) -> Floats:
    """On the scale. A level that a server left out is no likelier than any that it listed."""
    logprobs = log_softmax(logprobs, axis=1)
    listed = np.isfinite(logprobs)
    lowest = np.where(listed, logprobs, MISSING_LEVEL).min(axis=1, keepdims=True)
    return np.where(listed, logprobs, lowest)


def contrasted(main: Floats, assistant: Floats, strength: float) -> Floats:
    """`strength` is lambda / t: the assistant's temperature only rescales its weight."""
    return log_softmax(main - strength * floored(assistant), axis=1)
