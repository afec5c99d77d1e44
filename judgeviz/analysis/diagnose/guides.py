"""Guides to choosing a judge without gold, and how well they foretell agreement with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.draws import metric_draws, usable_gold
from judgeviz.analysis.matched import grid_counts
from judgeviz.analysis.ranking import Rank, Ranker
from judgeviz.analysis.tidy import Row
from judgeviz.arrays import Floats
from judgeviz.stats import shape
from judgeviz.stats.resampling import Draws, ratio
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, grid_size

_LEAST_CONDITIONS = 3


def rank_without_gold(auditor: Auditor, conditions: Sequence[Condition]) -> list[Rank]:
    blind = replace(auditor.study, gold=pd.DataFrame())
    ranker = Ranker(blind, auditor.resample, auditor.thresholds.too_few)
    return ranker.rank(conditions, auditor.unreliable(conditions)).ranks


def guide_rows(auditor: Auditor, conditions: Sequence[Condition]) -> Iterator[Row]:
    """Each guide's correlation with Spearman, over conditions. The items are resampled for all
    conditions at once, so the intervals speak for these conditions and no others."""
    study = auditor.study
    rated = [c for c in conditions if auditor.condition(c).metrics["spearman"].defined]
    if len(rated) < _LEAST_CONDITIONS:
        return
    resampler = auditor.resample(np.any([study.scores(c).covered for c in rated], axis=0))

    def measured(name: str) -> Floats:
        return np.array(
            [metric_draws(name, study.scores(c), usable_gold(study, c), resampler) for c in rated]
        )

    accuracy, bins = measured("spearman"), grid_size(*(c.scale for c in rated))
    counts = (grid_counts(study.scores(c), Binning(c.scale, bins), resampler) for c in rated)
    use = np.array([shape.effective_levels(own) / bins for own in counts])
    unreliable = auditor.unreliable(rated)
    barred = np.array([[condition.id in unreliable] for condition in rated])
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
            "spearman": resampler.estimate(_across(rankdata(x, axis=0), rankdata(y, axis=0))),
            "its_pick_reaches": y[pick, 0],
            "the_best_reaches": y[:, 0].max(),
        }


def _across(x: Floats, y: Floats) -> Draws:
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return ratio((x * y).sum(axis=0), np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)))
