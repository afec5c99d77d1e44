"""Any metric's resamples, for any scores. Over one resampler, their differences are paired."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from judgeviz.analysis.matched import CORRELATIONS, ERRORS, Matched
from judgeviz.analysis.measure import alpha_level
from judgeviz.stats import agreement, shape
from judgeviz.stats.alpha import alpha
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Draws, Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_NEED_AN_ORDER = (*CORRELATIONS, *ERRORS, "kurtosis", "mean", "qwk")
_ENTROPIES = ("effective_levels", "level_use", "utilization", "tvd")
_BOUNDS = {
    **dict.fromkeys((*CORRELATIONS, "qwk", "self_alpha", "gold_alpha"), (-1, 1)),
    **dict.fromkeys(("top_share", "level_use", "tvd", "balanced_accuracy"), (0, 1)),
    "kurtosis": (-2, np.inf),
    "utilization": (0, np.inf),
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
        case "unanimous":
            return resampler.mean(*agreement.all_agree(scores.item, scores.value, resampler.size))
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
    """Each set of scores counts on its own, by its items with gold. Scores that do not vary
    count as no correlation, and gold that does not vary counts for nothing."""
    weights = [0 if gold is None else _items_that_tell(own, gold) for own in several]
    if not any(weights):
        return resampler.undefined()
    draws = [metric_draws(accuracy_metric(own), own, gold, resampler) for own in several]
    return np.average(np.nan_to_num(draws), axis=0, weights=weights)


def usable_gold(study: Study, condition: Condition, least_items: int = 2) -> Ratings | None:
    gold = study.gold_for(condition.criterion)
    if gold is None or not comparable(condition.scale, gold.scale):
        return None
    return gold if (study.scores(condition).covered & gold.covered).sum() >= least_items else None


def on_equal_terms(*several: Ratings) -> list[Ratings]:
    """The same items with as many runs each, since averaging runs alone lifts a correlation."""
    fewest = reduce(np.minimum, (own.counts for own in several))
    kept = [own.on(fewest > 0) for own in several]
    # Turns take a sort, which scores with no run to lose can do without.
    return [
        own.keep(own.turn < fewest[own.item]) if len(own) > fewest.sum() else own for own in kept
    ]


def usual_runs(scores: Ratings) -> int:
    """How many runs most scored items have."""
    return int(np.bincount(scores.counts[scores.covered], minlength=1).argmax())


def _items_that_tell(scores: Ratings, gold: Ratings) -> int:
    truth = gold.means[scores.covered & gold.covered]
    no_order = accuracy_metric(scores) == "spearman" and (truth == truth[:1]).all()
    return 0 if no_order else len(truth)


def _against_gold(name: str, matched: Matched, resampler: Resampler) -> Draws:
    match name:
        case "pearson" | "spearman" | "kendall":
            return matched.correlation(name, resampler)
        case "bias" | "mae" | "rmse":
            return matched.error(name, resampler)
        case "utilization":
            return shape.utilization(*matched.counts(resampler))
        case "tvd":
            return shape.tvd(*matched.counts(resampler))
        case "balanced_accuracy":
            return matched.balanced_accuracy(resampler)
        case "qwk":
            return matched.qwk(resampler)
        case "gold_alpha":
            return matched.gold_alpha(resampler)
    raise KeyError(name)
