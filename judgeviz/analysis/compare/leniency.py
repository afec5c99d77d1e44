"""How much higher a judge scores other responses of equal quality."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from judgeviz.analysis.compare.levels import item_levels, rating_levels
from judgeviz.analysis.compare.sides import (
    Sides,
)
from judgeviz.stats.equal_quality import Quality, fit_at_equal_quality, fit_within
from judgeviz.stats.resampling import Estimate
from judgeviz.study.ratings import Ratings


@dataclass(frozen=True)
class Regressions:
    """New less old: the `rise` in scores at equal gold, and the `gold_rise` at equal scores.

    `spanning_both` is the rise in scores, with an interval that holds what either fit implies.
    """

    rise: Estimate
    gold_rise: Estimate
    spanning_both: Estimate
    instrumented: bool

    @classmethod
    def of(
        cls,
        scores: tuple[Ratings, Ratings],
        golds: tuple[Ratings, Ratings],
        label: float | None,
        sides: Sides,
    ) -> Self:
        old, new = (np.flatnonzero(gold.covered) for gold in golds)
        place, is_new = np.r_[old, new], np.repeat([0, 1], [len(old), len(new)])
        score = np.r_[item_levels(scores[0], label)[old], item_levels(scores[1], label)[new]]
        quality = Quality.of(
            np.concatenate([gold.item for gold in golds]),
            np.concatenate([gold.coder for gold in golds]),
            np.concatenate([rating_levels(gold, label) for gold in golds]),
            place,
        )
        resampler = sides.new.resampling(golds[0].covered | golds[1].covered)
        no_features = np.empty((len(place), 0))
        forward = fit_at_equal_quality(place, score, quality, no_features, is_new, resampler)
        backward = fit_within(place, quality.mean, score[:, None], is_new, resampler)
        implied = -backward.strata[1] / backward.slopes[0].clip(1e-9)
        rise, gold_rise, other = (
            replace(resampler.estimate(draws, (-1, 1)), items=sides.labelled)
            for draws in (forward.strata[1], backward.strata[1], implied)
        )
        # Where the fits differ on the size, the smaller is all that the data show.
        least = float(np.median([rise.value, 0, other.value]))
        both = Estimate(
            least, min(rise.low, other.low, least), max(rise.high, other.high, least), rise.items
        )
        return cls(rise, gold_rise, both, forward.instrumented)
