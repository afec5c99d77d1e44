"""A judge's means, corrected by the gold that some of the items have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import auto

import numpy as np
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.codes import PlainEnum
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.ppi import Means, powered_means, slices_design
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


class Uncorrected(PlainEnum):
    """Why a corrected figure, or only its interval, is withheld."""

    NO_GOLD = auto()
    PICKED_GOLD = auto()
    UNLINKED_LABELS = auto()
    FEW_LABELS = auto()


@dataclass(frozen=True, eq=False)
class ItemScores:
    """The judge's score and gold for each of the study's items, both on `scale`, or NaN."""

    judge: Floats
    gold: Floats
    scale: Scale


@dataclass(frozen=True, eq=False)
class CorrectedMeans:
    """Means by the judge, by the labels alone and by both. `withheld` says why any is None."""

    scale: Scale
    judge: Means | None
    alone: Means | None = None
    both: Means | None = None
    withheld: Uncorrected | None = None

    def level(self, means: Means | None, weights: Floats, offset: float = 0.0) -> Estimate:
        """A weighted sum that is itself a mean, and so cannot leave the scale."""
        mean = weighted_sum(means, weights, offset)
        if weights.any() and mean.lacks_spread:
            mean = mean.without_interval()
        ends = np.clip([mean.value, mean.low, mean.high], self.scale.low, self.scale.high).tolist()
        return replace(mean, value=ends[0], low=ends[1], high=ends[2])


@dataclass(frozen=True)
class SliceMean:
    slice: str
    items: int
    unscored: int
    labels: int
    judge_mean: Estimate
    gold_mean: Estimate
    corrected_mean: Estimate
    judge_weight: float
    withheld: Uncorrected | None


def slice_means(study: Study, condition: Condition, parts: dict[str, Bools]) -> Iterator[SliceMean]:
    """Measure each of `parts`, which do not overlap."""
    scores = on_golds_scale(study, condition)
    code = np.full(len(study.items), -1)
    for at, part in enumerate(parts.values()):
        code[part & judged_items(study, condition)] = at
    items = np.flatnonzero(code >= 0)
    means = correct_means(study, condition, scores, items, slices_design(code[items], len(parts)))
    count = study.responses.count
    for at, (name, only) in enumerate(zip(parts, np.eye(len(parts)), strict=True)):
        labels = count(np.isfinite(scores.gold) & (code == at))
        yield SliceMean(
            name,
            count(code == at),
            count(np.isnan(scores.judge) & (code == at)),
            labels,
            means.level(means.judge, only),
            means.level(means.alone, only),
            means.level(means.both, only),
            means.both.judge_weight if means.both else 0.0,
            means.withheld or (Uncorrected.FEW_LABELS if labels < FEWEST_ITEMS else None),
        )


def on_golds_scale(study: Study, condition: Condition) -> ItemScores:
    """Each item's mean score and mean gold. With no gold, the scale is the judge's."""
    scores, gold = study.scores(condition).means, usable_gold(study, condition)
    if gold is None:
        return ItemScores(scores, np.full(len(scores), np.nan), condition.scale)
    if gold.scale.size == 2:
        # By position, the judge's ends would lie far outside two levels.
        scores = gold.scale.low + condition.scale.share(scores) * gold.scale.width
    else:
        scores = Grid(gold.scale, condition.scale).in_judge_units(scores)
    return ItemScores(scores, gold.means, gold.scale)


def correct_means(
    study: Study,
    condition: Condition,
    scores: ItemScores,
    items: Ints,
    design: "scipy.sparse.csr_array",
    estimator: Callable[..., Means | None] = powered_means,
) -> CorrectedMeans:
    """Estimate a mean for each column of `design`, which has a row for each of `items`."""
    groups = None if study.groups is None else study.groups[items]
    given, scale = scores.judge[items], scores.scale
    # An unscored item is still one of the items. Gold corrects its stand-in as it does any score.
    filled = np.nan_to_num(given, nan=float(np.nanmean(given)) if np.isfinite(given).any() else 0)
    responses = study.responses.repeats_of(items)

    def estimated(truth: Floats, weight: float | None, step: float = 0.0) -> Means | None:
        """`truth` has an entry for each of the study's items."""
        return estimator(design, filled, truth[items], groups, weight, step, responses)

    judge = estimated(scores.judge, 0)
    if (ratings := usable_gold(study, condition)) is None:
        return CorrectedMeans(scale, judge, withheld=Uncorrected.NO_GOLD)
    if not ratings.random:
        return CorrectedMeans(scale, judge, withheld=Uncorrected.PICKED_GOLD)
    step = scale.step or scale.width / 10
    alone, both = (estimated(scores.gold, weight, step) for weight in (0, None))
    return CorrectedMeans(scale, judge, alone, both, None if both else Uncorrected.UNLINKED_LABELS)


def weighted_sum(means: Means | None, weights: Floats, offset: float = 0.0) -> Estimate:
    """It has no interval if one of its means stands on too few items."""
    if means is None:
        return Estimate()
    total = means.of(weights, offset)
    return total.without_interval() if (means.labels[weights != 0] < FEWEST_ITEMS).any() else total
