"""The part of a score that follows a text's surface, as harmless changes reveal it.

With score = f(quality) + g(surface) + error, a harmless change moves only the surface. Paired
differences therefore give g free of quality, however closely length and quality go together.
"""

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats

_SURE = r"(?i)\b(?:sure|certain|certainly|no doubt|definitely|absolutely|confident)\b"
_MARKDOWN = r"(?m)\*\*|`|^\s*(?:[-*]|#+|\d+\.) "
# Shrinks a weight that few changes bear on, and leaves the others as they are.
_RIDGE = 1e-3


def surface_features(texts: pd.Series) -> pd.DataFrame:
    words = texts.str.count(r"\S+").clip(lower=1)
    return pd.DataFrame(
        {
            "log_words": np.log2(words),
            "words": words,
            "markdown": texts.str.contains(_MARKDOWN),
            "wide_spacing": texts.str.contains("  ", regex=False),
            "no_capitals": texts == texts.str.lower(),
            "sure": texts.str.contains(_SURE),
        }
    ).astype(float)


def fit_surface(feature_changes: Floats, score_changes: Floats) -> Floats:
    """The weight of each feature in g. There is no intercept, as no change has no effect."""
    size = np.sqrt((feature_changes**2).mean(axis=0))
    scaled = feature_changes / np.where(size > 0, size, 1)
    penalty = _RIDGE * len(scaled) * np.eye(scaled.shape[1])
    weights = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ score_changes)
    return weights / np.where(size > 0, size, 1)
