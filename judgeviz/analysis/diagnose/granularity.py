"""How many of K levels a judge uses, as K grows (Gao et al., arXiv 2609.38827)."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from judgeviz.analysis.draws import metric_draws, metric_estimate, usable_gold
from judgeviz.analysis.measure import Resample, measure_alone
from judgeviz.analysis.tidy import Row
from judgeviz.stats import shape
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.grid import is_short
from judgeviz.study.study import Study

_LEAST_SIZES = 3


def swept(study: Study, conditions: Sequence[Condition]) -> list[Condition]:
    """Each judge's sweep or, without one, its own short scales if they have enough sizes."""
    found = []
    for asked in dict.fromkeys((c.judge, c.criterion) for c in conditions):
        own = [c for c in study.conditions if (c.judge, c.criterion) == asked]
        plain = [c for c in own if c in conditions and c.scale.ordered and is_short(c.scale)]
        chosen = [c for c in own if experiment_of(c) == "sweep"] or plain
        if len({condition.scale.size for condition in chosen}) >= _LEAST_SIZES:
            found += sorted(chosen, key=lambda condition: condition.scale.size)
    return found


def sweep_figures(study: Study, condition: Condition, resample: Resample) -> Row:
    """Gold is cut into equally filled levels, as far as its ties allow. Without gold, decision
    utilization is over all K levels."""
    scores, gold = study.scores(condition), usable_gold(study, condition)
    size = condition.scale.size
    scores = scores if gold is None else scores.on(gold.covered)
    resampler, items = resample(scores.covered), np.flatnonzero(scores.covered)
    use = metric_draws("level_use", scores, None, resampler)
    if gold is not None:
        level = ((rankdata(gold.means[items]) - 0.5) * size // len(items)).astype(np.int64)
        use *= size / shape.effective_levels(np.bincount(level).astype(float))
    spearman = metric_draws("spearman", scores, gold, resampler)
    return {
        "levels": size,
        "decision_utilization": resampler.estimate(use, (0, np.inf), bias_corrected=True),
        "soft_utilization": measure_alone(study, condition, resample).get(
            "soft_utilization", Estimate()
        ),
        "spearman": metric_estimate("spearman", spearman, resampler),
    }
