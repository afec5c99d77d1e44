"""How high ratings lie: as a share of the scale or, with no order, as the share of one label."""

from dataclasses import replace

import numpy as np

from judgeviz.arrays import Floats
from judgeviz.study.ratings import Ratings


def label_that_moved_most(old: Ratings, new: Ratings) -> float | None:
    """None on an ordered scale, where the mean says how the scores moved."""
    if new.scale.ordered or not (len(old) and len(new)):
        return None
    before, after = (
        np.bincount(side.scale.bin(side.value), minlength=new.scale.size) / len(side)
        for side in (old, new)
    )
    # Rounded, so that of two labels that swap shares it is always the one that rose.
    moves = (after - before).round(9)
    return float(new.scale.levels[np.lexsort((moves, np.abs(moves)))[-1]])


def rating_levels(ratings: Ratings, label: float | None) -> Floats:
    """Each rating as a share of the scale or, given a label, as whether it is that label."""
    if label is None:
        return ratings.verdicts.scale.share(ratings.verdicts.value)
    return (ratings.value == label).astype(float)


def item_levels(ratings: Ratings, label: float | None = None) -> Floats:
    """Each item's mean rating, as `rating_levels` has it. A pair's verdicts count by their side."""
    return replace(ratings, value=rating_levels(ratings, label)).means
