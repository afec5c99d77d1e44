"""A condition against gold, on the items that both cover."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.analysis.measure import Resample, alpha_level
from judgeviz.arrays import Floats, Ints
from judgeviz.stats import agreement, correlation, shape
from judgeviz.stats.alpha import BOUNDS, alpha
from judgeviz.stats.resampling import Draws, Estimate, Resampler, mean_of_defined
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, Grid, comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study


@dataclass(frozen=True)
class GoldEvidence:
    """What findings and pages say about gold beside the metrics. `top_share_excess`, `shift` and
    `use` are top share, bias and utilization, less what a faithful copy of gold would show."""

    matched: int
    without_gold: int
    not_judged: int
    varies: bool
    judge_levels: float
    gold_levels: float
    gold_top_share: float
    top_share_excess: Estimate
    shift: Estimate
    use: Estimate
    tvd_by_chance: float
    floor: dict[str, float]


class Matched:
    """A judge's scores and gold's, cut down to the items that have both."""

    def __init__(self, scores: Ratings, gold: Ratings) -> None:
        self.covered = scores.covered & gold.covered
        self.items = np.flatnonzero(self.covered)
        self.without_gold = int(scores.covered.sum()) - len(self.items)
        self.not_judged = int(gold.covered.sum()) - len(self.items)
        self.scores, self.gold = scores.on(self.covered), gold.on(self.covered)
        self.grid = Grid(scores.scale, gold.scale)

    @classmethod
    def of(cls, study: Study, condition: Condition) -> "Matched | None":
        gold = study.gold_for(condition.criterion)
        if gold is None or not comparable(condition.scale, gold.scale):
            return None
        matched = cls(study.scores(condition), gold)
        return matched if len(matched.items) else None

    @cached_property
    def votes(self) -> tuple[Ints, Ints]:
        """The runs' vote and the raters' on the common grid, for each matched item."""
        given, truth = (
            agreement.vote(own.item, side.bins(own.value), own.study_size, own.scale.ordered)
            for own, side in ((self.scores, self.grid.judge), (self.gold, self.grid.gold))
        )
        return given[self.items], truth[self.items]

    def spearman(self, resampler: Resampler) -> Draws:
        means = self.scores.means[self.items], self.gold.means[self.items]
        return correlation.spearman(self.items, *means, resampler)

    def balanced_accuracy(self, resampler: Resampler) -> Draws:
        return agreement.balanced_accuracy(self.items, *self.votes, self.grid.size, resampler)

    def pairs(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each run and rater: the items that both scored, and their bins."""
        raters = self.gold.by_coder()
        for run in self.scores.by_coder():
            given = np.full(len(self.covered), -1)
            given[run.item] = self.grid.judge.bins(run.value)
            for rater in raters:
                both = given[rater.item] >= 0
                items = rater.item[both]
                if len(items) > 1:
                    yield items, given[items], self.grid.gold.bins(rater.value[both])


def compare(matched: Matched, resample: Resample) -> tuple[dict[str, Estimate], GoldEvidence]:
    resampler, grid = resample(matched.covered), matched.grid
    counts = grid_counts(matched.scores, grid.judge, resampler)
    gold_counts = grid_counts(matched.gold, grid.gold, resampler)
    metrics = {
        "utilization": resampler.estimate(
            shape.utilization(counts, gold_counts), (0, np.inf), bias_corrected=True
        ),
        "tvd": shape.tvd_estimate(counts, gold_counts, resampler),
        "balanced_accuracy": resampler.estimate(matched.balanced_accuracy(resampler), (0, 1)),
        **_pair_metrics(matched, resampler),
    }
    floor = {"balanced_accuracy": 1 / len(np.unique(matched.votes[1]))}
    if grid.judge_scale.ordered:
        truth = grid.in_judge_units(matched.gold.means[matched.items])
        metrics |= _mean_metrics(matched, truth, resampler)
        floor |= {"mae": float(np.abs(truth - np.median(truth)).mean()), "rmse": float(truth.std())}
    top, gold_top = _top_shares(matched, resampler)
    return metrics, GoldEvidence(
        matched=len(matched.items),
        without_gold=matched.without_gold,
        not_judged=matched.not_judged,
        varies=bool(np.ptp(matched.gold.value) > 0),
        judge_levels=float(shape.effective_levels(counts[0])),
        gold_levels=float(shape.effective_levels(gold_counts[0])),
        gold_top_share=float(gold_top[0]),
        top_share_excess=resampler.estimate(top - gold_top),
        shift=_shift(matched, resampler) if grid.judge_scale.ordered else Estimate(),
        use=max(
            metrics["utilization"], _unsplit_utilization(matched, resampler), key=lambda e: e.value
        ),
        tvd_by_chance=float(np.nanmean(shape.tvd_by_chance(counts, gold_counts))),
        floor=floor,
    )


def grid_counts(ratings: Ratings, side: Binning, resampler: Resampler) -> Floats:
    return side.spread(resampler.counts(ratings.item, side.codes(ratings.value), side.code_count))


def _mean_metrics(matched: Matched, truth: Floats, resampler: Resampler) -> dict[str, Estimate]:
    items = matched.items
    given, gold = matched.scores.means[items], matched.gold.means[items]
    error = given - truth
    return {
        "bias": resampler.estimate(resampler.mean(items, error)),
        "mae": resampler.estimate(resampler.mean(items, np.abs(error))),
        "rmse": resampler.estimate(np.sqrt(resampler.mean(items, error**2))),
        "pearson": resampler.estimate(correlation.pearson(items, given, gold, resampler), BOUNDS),
        "spearman": resampler.estimate(matched.spearman(resampler), BOUNDS),
        "kendall": resampler.estimate(correlation.kendall(items, given, gold, resampler), BOUNDS),
    }


def _unsplit_utilization(matched: Matched, resampler: Resampler) -> Estimate:
    """Splitting a level between bins spreads one side, and can make a faithful copy look narrow."""
    grid = matched.grid
    sides = (matched.scores, grid.judge), (matched.gold, grid.gold)
    if all(side.code_count == grid.size for _, side in sides):
        return Estimate()
    counts = (resampler.counts(own.item, side.bins(own.value), grid.size) for own, side in sides)
    return resampler.estimate(shape.utilization(*counts), (0, np.inf), bias_corrected=True)


def _shift(matched: Matched, resampler: Resampler) -> Estimate:
    """The bias, less what converting gold to the judge's scale explains: the smallest distance
    from gold's copies by position, by nearest level and from end to end."""
    grid, gold, items = matched.grid, matched.gold, matched.items
    scale, copies = grid.judge_scale, [grid.in_judge_units(gold.value)]
    if scale != gold.scale and not grid.by_value:
        copies.append(scale.low + (gold.value - gold.scale.low) / gold.scale.width * scale.width)
        copies += [] if scale.continuous else [scale.levels[scale.bin(copies[0])]]
    gaps = [(matched.scores.means - replace(gold, value=copy).means)[items] for copy in copies]
    return resampler.estimate(resampler.mean(items, min(gaps, key=lambda gap: abs(gap.mean()))))


def _pair_metrics(matched: Matched, resampler: Resampler) -> dict[str, Estimate]:
    scale, gold_scale = matched.grid.judge_scale, matched.grid.gold_scale
    level = alpha_level(gold_scale if scale.continuous else scale)
    varies = np.ptp(matched.scores.value) > 0
    kappas, alphas = [], []
    for items, given, truth in matched.pairs():
        if scale.ordered:
            kappas.append(agreement.quadratic_kappa(items, given, truth, resampler))
        if varies:
            both = np.concatenate([given, truth]).astype(float)
            alphas.append(alpha(np.tile(items, 2), both, level, resampler))
    return {
        name: resampler.estimate(mean_of_defined(draws, resampler.undefined()), BOUNDS)
        for name, draws in (("qwk", kappas), ("gold_alpha", alphas))
    }


def _top_shares(matched: Matched, resampler: Resampler) -> list[Draws]:
    """Gold's is that of its faithful copy on the judge's scale, so that a coarse scale alone
    never reads as a spike."""
    scale, gold = matched.grid.judge_scale, matched.gold
    copied = matched.grid.in_judge_units(gold.value)
    return [
        resampler.of_counts(shape.top_share, item, scale.bin(values), scale.size)
        for item, values in ((matched.scores.item, matched.scores.value), (gold.item, copied))
    ]
