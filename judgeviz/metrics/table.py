"""Every metric: its formula, range, better direction, label and help.

An entry here is all that a new metric needs. JSON, `--require` and the report then have it. With
`shown_for`, so do the ranking, the terminal and Compare; and with a `goal`, the tuner.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from judgeviz.metrics import formulas
from judgeviz.metrics.metric import OF_A_SHARE, Goal, Metric, Minimum, Pooling
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.verdicts import VERDICT_METRICS, share_of
from judgeviz.stats import correlation, shape
from judgeviz.stats.alpha import BOUNDS
from judgeviz.stats.resampling import Estimate, Resampler, standardised
from judgeviz.study.gold import Gold
from judgeviz.study.kinds import EVERY_KIND, SHAPED, kind_of
from judgeviz.study.scale import Scale


def ranking_metric(*scales: Scale) -> Metric:
    """What ranks judges on these scales against gold."""
    kinds = set(map(kind_of, scales))
    if kinds == {"pairwise"}:
        return METRICS["accuracy"]
    by_level = kinds == {"pass/fail"} or not all(scale.ordered for scale in scales)
    return METRICS["balanced_accuracy" if by_level else "spearman"]


def shown_metrics(scale: Scale) -> tuple[str, ...]:
    """What a table of conditions shows beside the ranking, in the terms of the scale's kind."""
    return tuple(name for name, metric in METRICS.items() if kind_of(scale) in metric.shown_for)


def without_stand_ins(names: Iterable[str]) -> list[str]:
    """Leave out each metric that only stands in for another of these."""
    names = list(names)
    return [name for name in names if METRICS[name].stands_in_for not in names]


def goals() -> dict[str, Goal]:
    return {name: metric.goal for name, metric in METRICS.items() if metric.goal}


def _utilization(sample: Sample, resampler: Resampler) -> Estimate:
    """Averaging narrows gold, so that against it there is only an upper bound."""
    metric = METRICS["utilization"]
    estimate = metric.from_draws(metric.draws(sample), resampler)
    averaged = isinstance(sample.gold, Gold) and sample.gold.averaged
    return replace(estimate, low=0.0) if averaged and estimate.has_interval else estimate


def _falling(fine: float, worst: float) -> Callable[[float], float]:
    return lambda value: (fine - value) / (fine - worst)


_BY_RANK = Goal(
    lambda placed, gold: standardised(placed) * gold.ranks,
    ("clip", "quantile", "isotonic"),
    pooling=Pooling(correlation.standard_ranks, correlation.pearson, by_rank=True),
)
_CORRELATION: dict[str, Any] = {
    "over": "matched",
    "range": (-1, 1),
    "better": 1,
    "needs_order": True,
    "constant": formulas.zero,
}
_ERROR: dict[str, Any] = {"over": "matched", "needs_order": True, "in_units": True}

_TABLE = (
    Metric(
        "Kurtosis",
        "High when scores pile on one number. An even spread is near -1.2.",
        name="kurtosis",
        kinds=("graded",),
        formula=formulas.kurtosis,
        shown_for=("graded",),
        over="scored",
        range=(-2, inf),
        needs_order=True,
        of_shape=True,
        concern=lambda value: float(np.log1p(max(value, 0)) / np.log1p(10)),
    ),
    Metric(
        "Top share",
        "The share of scores that are the commonest one.",
        percent=True,
        name="top_share",
        formula=lambda sample, resampler: shape.top_share(
            formulas.answer_counts(sample, resampler)
        ),
        estimator=lambda sample, r: shape.top_share_estimate(formulas.answer_counts(sample, r), r),
        over="scored",
        range=(0, 1),
        of_shape=True,
        minimum=OF_A_SHARE,
        shown_for=SHAPED,
        stands_in_for="utilization",
    ),
    Metric(
        "Effective levels",
        "How many levels the judge uses, in effect.",
        name="effective_levels",
        formula=lambda sample, resampler: shape.effective_levels(
            formulas.answer_counts(sample, resampler)
        ),
        over="scored",
        range=lambda sample: (1, max(sample.scores.scale.size, sample.scores.answers[1])),
        minimum=Minimum(items=50, minority=20, items_a_level=10),
        of_shape=True,
        bias_corrected=True,
    ),
    Metric(
        "Utilization",
        "How much of the scale the judge uses, against the labels. 1 is as much as they do.",
        name="utilization",
        kinds=SHAPED,
        formula=lambda sample, resampler: shape.utilization(*sample.matched.counts(resampler)),
        estimator=_utilization,
        over="matched",
        range=(0, inf),
        of_shape=True,
        bias_corrected=True,
        concern=_falling(0.9, 0.2),
        shown_for=SHAPED,
    ),
    Metric(
        "TVD",
        "The share of scores that would have to move to match the labels' histogram.",
        name="tvd",
        formula=lambda sample, resampler: shape.tvd(*sample.matched.counts(resampler)),
        estimator=lambda sample, r: shape.tvd_estimate(*sample.matched.counts(r), r),
        over="matched",
        range=(0, 1),
        better=-1,
        of_shape=True,
        bias_corrected=True,
    ),
    Metric(
        "Bias",
        "How far above the labels the judge scores on average, on its own scale.",
        name="bias",
        formula=lambda s, resampler: resampler.mean(s.matched.items, s.matched.errors),
        shown_for=("graded",),
        **_ERROR,
    ),
    Metric(
        "MAE",
        "The average distance between the judge's score and the label. 0 is perfect.",
        name="mae",
        formula=formulas.mean_error(1, np.median),
        shown_for=("graded",),
        range=(0, inf),
        better=-1,
        constant=formulas.mean_error(1, np.median, of_judge=False),
        goal=Goal(lambda scores, gold: -np.abs(scores - gold.means), ("median", "isotonic")),
        **_ERROR,
    ),
    Metric(
        "RMSE",
        "The distance from the labels, with large misses weighing more. 0 is perfect.",
        name="rmse",
        formula=formulas.mean_error(2, np.mean),
        # Large misses weigh most in it, and a small sample lacks them.
        minimum=Minimum(items=50, groups=10),
        range=(0, inf),
        better=-1,
        constant=formulas.mean_error(2, np.mean, of_judge=False),
        goal=Goal(lambda scores, gold: -((scores - gold.means) ** 2), ("isotonic",)),
        **_ERROR,
    ),
    Metric(
        "Pearson",
        "How closely scores follow the labels along a line. 1 is perfect and 0 is chance.",
        name="pearson",
        formula=formulas.of_means(correlation.pearson),
        goal=Goal(
            lambda placed, gold: standardised(placed) * gold.standardised,
            ("isotonic",),
            pooling=Pooling(standardised, correlation.pearson, by_rank=False),
        ),
        **_CORRELATION,
    ),
    Metric(
        "Spearman",
        "How well the judge puts items in the labels' order. 1 is perfect and 0 is chance.",
        name="spearman",
        formula=formulas.of_means(correlation.spearman),
        goal=_BY_RANK,
        concern=_falling(0.8, 0),
        **_CORRELATION,
    ),
    Metric(
        "Kendall",
        "Pairs of items that the judge orders as the labels do, less those that it reverses.",
        name="kendall",
        formula=formulas.of_means(correlation.kendall),
        # It has no term for one item, and is sought through Spearman's, which it follows.
        goal=replace(
            _BY_RANK,
            pooling=Pooling(
                correlation.standard_ranks, correlation.kendall, True, counts_ties=True
            ),
        ),
        **_CORRELATION,
    ),
    Metric(
        "QWK",
        "Agreement of one run with one rater, with far misses weighing most.",
        name="qwk",
        formula=formulas.qwk,
        goal=Goal(formulas.qwk_terms, ("quantile", "isotonic"), "mean"),
        **_CORRELATION,
    ),
    *VERDICT_METRICS,
    Metric(
        "Self alpha",
        "How well runs agree (Krippendorff's alpha). 0.8 is reliable and 0 is chance.",
        name="self_alpha",
        formula=formulas.coder_alpha,
        minimum=Minimum(minority=20),
        shown_for=EVERY_KIND,
        over="repeated",
        range=BOUNDS,
        better=1,
        concern=_falling(0.85, 0),
    ),
    Metric(
        "Unanimous",
        "The share of items on which all runs agree.",
        name="unanimous",
        over="repeated",
        better=1,
        **share_of(formulas.all_agree),
    ),
    Metric(
        "Gold alpha",
        "How well one run agrees with one rater (alpha).",
        name="gold_alpha",
        formula=formulas.gold_alpha,
        over="matched",
        range=BOUNDS,
        better=1,
        concern=_falling(0.8, 0),
    ),
    Metric(
        "Human alpha",
        "How well the raters agree with each other (alpha).",
        name="human_alpha",
        formula=formulas.coder_alpha,
        over="rated_twice",
        range=BOUNDS,
    ),
    Metric(
        "Scale utilization",
        "How much of the scale on offer the judge uses. At 100%, every level is used equally.",
        percent=True,
        name="level_use",
        formula=formulas.level_use,
        shown_for=SHAPED,
        stands_in_for="utilization",
        over="scored",
        range=(0, 1),
        of_shape=True,
        bias_corrected=True,
        concern=_falling(0.7, 0.1),
    ),
    Metric(
        "Soft utilization",
        "How much of the scale the judge's probabilities use, before a score is drawn.",
        percent=True,
        name="soft_utilization",
        formula=formulas.soft_utilization,
        over="with_probabilities",
        range=(0, 1),
        bias_corrected=True,
    ),
    Metric(
        "Level mass",
        "The share of the model's probability that went to the levels.",
        percent=True,
        name="level_mass",
        formula=formulas.level_mass,
        over="with_probabilities",
        range=(0, 1),
    ),
    Metric(
        "Unscored",
        "The share of the judge's answers that hold no score.",
        name="unscored_share",
        over="judged",
        better=-1,
        **share_of(formulas.unscored),
    ),
    Metric(
        "Mean score",
        "The mean of the items' mean scores.",
        name="mean",
        formula=formulas.mean_score,
        shown_for=("graded",),
        stands_in_for="bias",
        over="scored",
        range=lambda sample: (sample.scores.scale.low, sample.scores.scale.high),
        needs_order=True,
        in_units=True,
    ),
)
METRICS = {metric.name: metric for metric in _TABLE}
