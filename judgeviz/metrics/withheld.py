"""Where resampling gives an interval that is too narrow, so that none is given. The limits come
from `benchmarks/coverage.py`."""

import numpy as np

from judgeviz.metrics.sample import Over, Sample
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings

_FEWEST_GROUPS, _RARE, _ITEMS_A_LEVEL, _FOR_TAILS = 5, 10, 10, 100
# These have an interval of their own for rare events, which counts items.
_SHARES = ("accuracy", "false_pass", "false_fail", "precision", "pass_rate", "consistency")
_SAFE = (*_SHARES, "unanimous", "unscored_share", "balanced_accuracy", "top_share")
_OF_SPREAD = ("effective_levels", "level_use", "utilization", "tvd", "soft_utilization")


def why_withheld(name: str, over: Over, sample: Sample) -> str:
    """It follows "because"."""
    items, groups = sample.items(over), sample.resampling.groups
    if groups is not None and len(np.unique(groups[items])) < min(_FEWEST_GROUPS, items.sum()):
        return f"its items are in fewer than {_FEWEST_GROUPS} groups"
    if name == "balanced_accuracy" and sample.matched.chance_accuracy == 1:
        return "gold has only one level"
    if name in _SAFE:
        return ""
    sides = [sample.matched.scores, sample.matched.gold] if over == "matched" else [sample.scores]
    sides = [sample.raters or sample.gold or sample.scores] if over == "rated_twice" else sides
    if kind_of(sides[0].scale) != "graded" and any(_is_rare(side.on(items)) for side in sides):
        return f"all but fewer than {_RARE} items have the same verdict"
    if name == "effective_levels" and items.sum() < _ITEMS_A_LEVEL * (
        sample.scores.answers[1] - _RARE
    ):
        return "too many of its levels are rare for so few items"
    return ""


def _is_rare(ratings: Ratings) -> bool:
    level = ratings.scale.bin(ratings.means[ratings.covered])
    return len(level) - np.bincount(level, minlength=1).max() < _RARE
