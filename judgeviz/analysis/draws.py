"""Any metric's resamples, for any scores. Over one resampler, their differences are paired."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from judgeviz.analysis.comparison import Matched, grid_counts
from judgeviz.analysis.measure import alpha_level
from judgeviz.stats import agreement, correlation, shape
from judgeviz.stats.alpha import alpha
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Draws, Estimate, Resampler, mean_of_defined
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_CORRELATIONS = ("pearson", "spearman", "kendall")
_NEED_AN_ORDER = (*_CORRELATIONS, "kurtosis", "mean", "bias", "mae", "rmse", "qwk")
_ENTROPIES = ("effective_levels", "level_use", "utilization", "tvd")
_BOUNDS = {
    **dict.fromkeys((*_CORRELATIONS, "qwk", "self_alpha", "gold_alpha"), (-1, 1)),
    **dict.fromkeys(("top_share", "level_use", "tvd", "balanced_accuracy"), (0, 1)),
    "kurtosis": (-2, np.inf),
}


def metric_draws(name: str, scores: Ratings, gold: Ratings | None, resampler: Resampler) -> Draws:
    """Undefined where the metric needs gold, runs or an order that is not there."""
    scale = scores.scale
    if not len(scores) or (name in _NEED_AN_ORDER and not scale.ordered):
        return resampler.undefined()
    match name:
        case "kurtosis":
            return shape.kurtosis(scores.item, scores.value, resampler)
        case "mean":
            return resampler.mean(np.flatnonzero(scores.covered), scores.means[scores.covered])
        case "self_alpha":
            return alpha(scores.item, scores.value, alpha_level(scale), resampler)
        case "top_share" | "effective_levels":
            counts = resampler.counts(scores.item, *rank_codes(scale.as_given(scores.value)))
            return (shape.top_share if name == "top_share" else shape.effective_levels)(counts)
        case "level_use":
            counts = resampler.counts(scores.item, *rank_codes(scale.bin(scores.value)))
            return shape.effective_levels(counts) / scale.size
    if gold is None or not (scores.covered & gold.covered).any():
        return resampler.undefined()
    return _against_gold(name, Matched(scores, gold), resampler)


def metric_estimate(name: str, draws: Draws, resampler: Resampler) -> Estimate:
    return resampler.estimate(draws, _BOUNDS.get(name, (-np.inf, np.inf)), name in _ENTROPIES)


def gap_estimate(name: str, first: Draws, second: Draws, resampler: Resampler) -> Estimate:
    """The first less the second, which a metric's own bounds do not hold."""
    return resampler.estimate(first - second, bias_corrected=name in _ENTROPIES)


def accuracy_metric(scores: Ratings) -> str:
    """How scores are held against gold: by order where there are levels enough to have one."""
    return "spearman" if scores.scale.ordered and scores.scale.size > 2 else "balanced_accuracy"


def mean_accuracy(several: Sequence[Ratings], gold: Ratings | None, resampler: Resampler) -> Draws:
    """Each set of scores counts on its own, and one that does not vary has no correlation."""
    draws = [metric_draws(accuracy_metric(own), own, gold, resampler) for own in several]
    return resampler.undefined() if gold is None else np.nan_to_num(draws).mean(axis=0)


def usable_gold(study: Study, condition: Condition, least_items: int = 2) -> Ratings | None:
    gold = study.gold_for(condition.criterion)
    if gold is None or not comparable(condition.scale, gold.scale):
        return None
    return gold if (study.scores(condition).covered & gold.covered).sum() >= least_items else None


def on_equal_terms(*several: Ratings) -> list[Ratings]:
    """The same items with as many runs each, since averaging runs alone lifts a correlation."""
    fewest = reduce(np.minimum, (own.counts for own in several))
    return [own.keep(own.turn < fewest[own.item]) for own in several]


def _against_gold(name: str, matched: Matched, resampler: Resampler) -> Draws:
    grid, items = matched.grid, matched.items
    given, gold = matched.scores.means[items], matched.gold.means[items]
    match name:
        case "pearson" | "spearman" | "kendall":
            return getattr(correlation, name)(items, given, gold, resampler)
        case "bias" | "mae" | "rmse":
            error = given - grid.in_judge_units(gold)
            terms = {"bias": error, "mae": np.abs(error), "rmse": error**2}
            return resampler.mean(items, terms[name]) ** (0.5 if name == "rmse" else 1)
        case "utilization" | "tvd":
            sides = (matched.scores, grid.judge), (matched.gold, grid.gold)
            return getattr(shape, name)(*(grid_counts(*side, resampler) for side in sides))
        case "balanced_accuracy":
            return matched.balanced_accuracy(resampler)
        case "qwk":
            pairs = [agreement.quadratic_kappa(*pair, resampler) for pair in matched.pairs()]
        case "gold_alpha":
            scale = grid.gold_scale if grid.judge_scale.continuous else grid.judge_scale
            pairs = [
                alpha(np.tile(both, 2), np.r_[a, b].astype(float), alpha_level(scale), resampler)
                for both, a, b in matched.pairs()
                if np.ptp(matched.scores.value) > 0
            ]
        case _:
            raise KeyError(name)
    return mean_of_defined(pairs, resampler.undefined())
