"""Guides to choosing a judge without gold, and how well they foretell agreement with it."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from judgeviz.analysis.audit import ConditionAudit, unreliable
from judgeviz.arrays import Floats
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Draws, Resampling, ratio
from judgeviz.study.grid import grid_size
from judgeviz.study.study import Study
from judgeviz.tables import Row

_LEAST_CONDITIONS = 3


def guide_rows(
    study: Study, audited: Sequence[ConditionAudit], resampling: Resampling
) -> Iterator[Row]:
    """Each guide's correlation with Spearman, over conditions. The items are resampled for all
    conditions at once, so the intervals speak for these conditions and no others."""
    rated = [found for found in audited if found.metrics["spearman"].defined]
    if len(rated) < _LEAST_CONDITIONS:
        return
    conditions = [found.condition for found in rated]
    items = np.any([study.scores(c).covered for c in conditions], axis=0)
    resampler, bins = resampling(items), grid_size(*(c.scale for c in conditions))
    samples = [
        Sample(study.scores(c), usable_gold(study, c), resampling, bins=bins) for c in conditions
    ]

    def measured(name: str) -> Floats:
        return np.array([METRICS[name].draws(sample, items) for sample in samples])

    accuracy, use = measured("spearman"), measured("level_use")
    barred = np.array([[bool(unreliable([found]))] for found in rated])
    guides = {
        "kurtosis": measured("kurtosis"),
        "level_use": use,
        "self_alpha": measured("self_alpha"),
        "gold_free_ranking": use - barred,
    }
    for guide, values in guides.items():
        known = np.isfinite(values[:, 0])
        if known.sum() < _LEAST_CONDITIONS:
            continue
        x, y = values[known], accuracy[known]
        pick = (np.argmin if guide == "kurtosis" else np.argmax)(x[:, 0])
        yield {
            "guide": guide,
            "conditions": int(known.sum()),
            "pearson": resampler.estimate(_across(x, y), (-1, 1)),
            "spearman": resampler.estimate(
                _across(scipy.stats.rankdata(x, axis=0), scipy.stats.rankdata(y, axis=0)), (-1, 1)
            ),
            "its_pick_reaches": y[pick, 0],
            "the_best_reaches": y[:, 0].max(),
        }


def _across(x: Floats, y: Floats) -> Draws:
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return ratio((x * y).sum(axis=0), np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)))
