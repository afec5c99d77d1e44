"""How much of a scale is used as it gets finer (Gao et al., arXiv 2609.38827)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from judgeviz.analysis.comparison import Comparison
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats import shape
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.grid import is_short
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study
from judgeviz.tables import Row

_LEAST_SIZES = 3


def sweeps(study: Study, conditions: Sequence[Condition]) -> list[Comparison]:
    """Each prompt's sweep or, without one, its own short scales if they have enough sizes."""
    asked = set(map(_prompt, conditions))
    probes = [c for c in study.conditions if experiment_of(c) == "sweep" and _prompt(c) in asked]
    swept = set(map(_prompt, probes))
    plain = [c for c in conditions if _prompt(c) not in swept and is_short(c.scale)]
    found = map(_one_of_each_size, across_ranges(study, [*probes, *plain]))
    return [comparison for comparison in found if len(comparison.scores) >= _LEAST_SIZES]


def sweep_figures(study: Study, condition: Condition, scores: Ratings, seed: int) -> Row:
    """All are effective levels over the levels on offer. Gold's is the ceiling: it is cut into
    equally filled levels, as far as its ties allow."""
    sample, size = replace(Sample.of(study, condition, seed), scores=scores), condition.scale.size
    if sample.probabilities and sample.probability_items is not None:
        kept = scores.covered[sample.probability_items]
        stored, items = sample.probabilities.keep(kept), sample.probability_items[kept]
        sample = replace(sample, probabilities=stored, probability_items=items)
    ceiling, rated = np.nan, sample.matched.items
    if len(rated) >= FEWEST_ITEMS:
        rank = scipy.stats.rankdata(sample.matched.gold.means[rated])
        level = ((rank - 0.5) * size // len(rated)).astype(np.int64)
        ceiling = float(shape.effective_levels(np.bincount(level).astype(float))) / size
    return {
        "levels": size,
        "decision_utilization": METRICS["level_use"].estimate(sample),
        "soft_utilization": METRICS["soft_utilization"].estimate(sample),
        "gold_utilization": ceiling,
        "spearman": METRICS["spearman"].estimate(sample),
    }


def _prompt(condition: Condition) -> tuple[str | None, ...]:
    return condition.judge, condition.criterion, condition.variant


def _one_of_each_size(comparison: Comparison) -> Comparison:
    """1-5 stands for 0-4 and 2-6, which vary the start and not the size."""
    kept = {c.scale.size: c for c in sorted(comparison.scores, key=lambda c: -abs(c.scale.low - 1))}
    return replace(
        comparison, scores={kept[size]: comparison.scores[kept[size]] for size in sorted(kept)}
    )
