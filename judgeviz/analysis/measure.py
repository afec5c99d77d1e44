"""One condition's metrics on its own: shape, self-agreement and what went unscored."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.stats import agreement, shape
from judgeviz.stats.alpha import BOUNDS, Level, alpha
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

Resample = Callable[[Bools], Resampler]


def measure_alone(study: Study, condition: Condition, resample: Resample) -> dict[str, Estimate]:
    scores, rows = study.scores(condition), study.decisions_of(condition)
    item = rows["item"].array.codes.astype(np.int64)
    judged = np.bincount(item, minlength=len(study.items)) > 0
    unscored = rows["score"].isna().to_numpy(float)
    return {
        **shape_metrics(scores, resample),
        "self_alpha": coder_alpha(scores, resample),
        "unanimous": agreement.unanimous(scores.item, scores.value, resample(scores.counts > 1)),
        "unscored_share": agreement.share(item, unscored, resample(judged)),
        **_probability_metrics(study, condition, resample),
    }


def shape_metrics(scores: Ratings, resample: Resample) -> dict[str, Estimate]:
    scale, resampler = scores.scale, resample(scores.covered)
    given = rank_codes(scale.as_given(scores.value)), rank_codes(scale.bin(scores.value))
    answers, levels = (resampler.counts(scores.item, codes, max(size, 1)) for codes, size in given)
    kurtosis = shape.kurtosis(scores.item, scores.value, resampler)
    most = max(scale.size, answers.shape[1])
    use = shape.effective_levels(levels) / scale.size
    return {
        "kurtosis": resampler.estimate(kurtosis, (-2, np.inf)) if scale.ordered else Estimate(),
        "top_share": shape.top_share_estimate(answers, resampler),
        "effective_levels": resampler.estimate(
            shape.effective_levels(answers), (1, most), bias_corrected=True
        ),
        "level_use": resampler.estimate(use, (0, 1), bias_corrected=True),
    }


def coder_alpha(ratings: Ratings, resample: Resample) -> Estimate:
    """Alpha among a condition's runs, or among gold's raters."""
    resampler = resample(ratings.counts > 1)
    draws = alpha(ratings.item, ratings.value, alpha_level(ratings.scale), resampler)
    return resampler.estimate(draws, BOUNDS)


def alpha_level(scale: Scale) -> Level:
    if not scale.ordered:
        return "nominal"
    return "interval" if scale.continuous else "ordinal"


def _probability_metrics(
    study: Study, condition: Condition, resample: Resample
) -> dict[str, Estimate]:
    stored = study.probabilities_of(condition)
    if stored is None or not len(stored.items):
        return {}
    item = study.items.index.get_indexer(pd.Index(stored.items))
    resampler = resample(np.bincount(item, minlength=len(study.items)) > 0)
    totals = resampler.sums(item, *stored.on_scale.T)[1:].T
    soft = shape.effective_levels(totals) / condition.scale.size
    return {
        "level_mass": resampler.estimate(resampler.mean(item, stored.mass), (0, 1)),
        "soft_utilization": resampler.estimate(soft, (0, 1), bias_corrected=True),
    }
