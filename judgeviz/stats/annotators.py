"""Raw and chance agreement, and the alternative annotator test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from judgeviz.arrays import Floats, Ints
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Draws, Resampler, ratio

LEAST_ITEMS_A_RATER = 30


@dataclass(frozen=True)
class AnnotatorTest:
    """`beaten` counts the raters whom the judge could replace. `advantage` is how often it is at
    least as close to the others as the rater who was left out."""

    raters: int
    beaten: int
    advantage: float

    @property
    def passes(self) -> bool:
        return 2 * self.beaten >= self.raters


def raw_and_chance(item: Ints, values: Floats, resampler: Resampler) -> tuple[Draws, Draws]:
    """How often two values of one item are equal, and how often any two values are."""
    sizes = np.bincount(item)[item]
    item, values, sizes = item[sizes > 1], values[sizes > 1], sizes[sizes > 1]
    if not len(item):
        return resampler.undefined(), resampler.undefined()
    raw = resampler.mean(item, (_equals_on_item(item, values) - 1) / (sizes - 1))

    def by_luck(counts: Floats) -> Draws:
        return ratio((counts**2).sum(axis=-1), counts.sum(axis=-1) ** 2)

    return raw, resampler.of_counts(by_luck, item, *rank_codes(values))


def alternative_annotator_test(
    item: Ints, rater: Ints, rating: Floats, judged: Floats, ordered: bool, epsilon: float
) -> AnnotatorTest | None:
    """Calderon et al., arXiv 2501.10970. `judged` is the judge's score beside each rating, and
    every item has two ratings or more. None if no rater has items enough."""
    if ordered:
        # Mean squared distances from the others differ only through the others' mean.
        others = (np.bincount(item, rating)[item] - rating) / (np.bincount(item)[item] - 1)
        lead = (np.abs(rating - others) - np.abs(judged - others)).round(9)
    else:
        with_judge = np.bincount(item, rating == judged)[item] - (rating == judged)
        lead = with_judge - (_equals_on_item(item, rating) - 1)
    wins = pd.DataFrame({"judge": lead >= 0, "gap": -np.sign(lead)}).groupby(rater)
    own = wins.agg(
        n=("gap", "size"), mean=("gap", "mean"), sd=("gap", "std"), won=("judge", "mean")
    )
    own = own[own["n"] >= LEAST_ITEMS_A_RATER]
    if own.empty:
        return None
    t = (own["mean"] - epsilon) / np.maximum(own["sd"] / np.sqrt(own["n"]), 1e-12)
    adjusted = stats.false_discovery_control(stats.t.cdf(t, own["n"] - 1), method="by")
    return AnnotatorTest(len(own), int(np.sum(adjusted <= 0.05)), float(own["won"].mean()))


def _equals_on_item(item: Ints, values: Floats) -> Ints:
    """For each value, how many of its item's values equal it, itself among them."""
    codes, size = rank_codes(values)
    cell = pd.factorize(item * size + codes)[0]
    return np.bincount(cell)[cell]
