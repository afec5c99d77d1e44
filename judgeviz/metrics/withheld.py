"""Where resampling gives an interval that is too narrow, so that none is given. The limits come
from `benchmarks/coverage.py`."""

import numpy as np

from judgeviz.metrics.sample import Over, Sample
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings

_FEWEST_GROUPS, _RARE, _ITEMS_A_LEVEL, _FOR_TAILS = 5, 10, 10, 50
# These have an interval of their own for rare events, which counts items.
_SHARES = ("accuracy", "false_pass", "false_fail", "precision", "pass_rate", "consistency")
_SAFE = (*_SHARES, "unanimous", "unscored_share", "balanced_accuracy", "top_share")
# Rare levels and large misses, which a small sample lacks, weigh most in these.
_OF_TAILS = ("effective_levels", "rmse")


def why_withheld(name: str, over: Over, sample: Sample) -> str:
    """It follows "where"."""
    items, groups = sample.items(over), sample.resampling.groups
    count = int(np.count_nonzero(items))
    units = count if groups is None else int(np.count_nonzero(np.bincount(groups[items])))
    if units < min(fewest := _FEWEST_GROUPS * (2 if name == "rmse" else 1), count):
        return f"its items are in fewer than {fewest} groups"
    if name == "balanced_accuracy" and sample.matched.chance_accuracy == 1:
        return "gold has only one level"
    if name in _SAFE:
        return ""
    if count < _FEWEST_GROUPS:
        return f"it has fewer than {_FEWEST_GROUPS} items"
    if name in _OF_TAILS and count < _FOR_TAILS:
        return f"it has fewer than {_FOR_TAILS} items"
    if name == "effective_levels" and count < _ITEMS_A_LEVEL * (sample.scores.answers[1] - 10):
        return "too many of its levels are rare for so few items"
    sides = [sample.matched.scores, sample.matched.gold] if over == "matched" else [sample.scores]
    sides = [sample.raters or sample.gold or sample.scores] if over == "rated_twice" else sides
    rare = _RARE * (2 if name in ("self_alpha", "effective_levels") else 1)
    if kind_of(sides[0].scale) != "graded" and min(_minority(s.on(items)) for s in sides) < rare:
        return f"all but fewer than {rare} items have the same verdict"
    return ""


def _minority(ratings: Ratings) -> int:
    level = ratings.scale.bin(ratings.means[ratings.covered])
    return len(level) - int(np.bincount(level, minlength=1).max())
