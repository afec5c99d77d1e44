"""How much of a scale a judge uses as the scale gets finer (Gao et al., arXiv 2609.38827)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from judgeviz.analysis.comparison import Comparison, HeldEqual
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats import shape
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.grid import is_short
from judgeviz.study.study import Study

_FEWEST_SIZES = 3


@dataclass(frozen=True)
class SweepStep:
    """On a scale of so many `levels`, the share of them that is used in effect.

    It is given for the decisions, for the probabilities (`soft`) and, as a ceiling, for gold.
    """

    condition: Condition
    held: HeldEqual
    levels: int
    level_use: Estimate
    soft_utilization: Estimate
    best_level_use: float
    spearman: Estimate


def sweep_steps(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[SweepStep]:
    for sizes in sweeps(study, conditions):
        for condition, scores in sizes.scores.items():
            sample = Sample.of(study, condition, resampling.seed).on(sizes.items)
            sample = replace(sample, scores=scores)
            yield SweepStep(
                condition,
                sizes.held,
                condition.scale.size,
                level_use=METRICS["level_use"].estimate(sample),
                soft_utilization=METRICS["soft_utilization"].estimate(sample),
                best_level_use=_gold_ceiling(sample),
                spearman=METRICS["spearman"].estimate(sample),
            )


def sweeps(study: Study, conditions: Sequence[Condition]) -> list[Comparison]:
    """Each prompt's sweep experiment or, without one, its short scales if they differ in size."""
    prompts = set(map(prompt_of, conditions))
    probes = [
        c for c in study.conditions if experiment_of(c) == "sweep" and prompt_of(c) in prompts
    ]
    swept = set(map(prompt_of, probes))
    plain = [c for c in conditions if prompt_of(c) not in swept and is_short(c.scale)]
    comparisons = map(_one_of_each_size, across_ranges(study, [*probes, *plain]))
    return [sizes for sizes in comparisons if len(sizes.scores) >= _FEWEST_SIZES]


def prompt_of(condition: Condition) -> tuple[str | None, ...]:
    """What an experiment that changes the scale still shares with the condition it probes."""
    return condition.judge, condition.criterion, condition.variant


def _gold_ceiling(sample: Sample) -> float:
    """Gold's utilization once it is cut into equally filled levels, as far as its ties allow."""
    rated, size = sample.matched.items, sample.scores.scale.size
    if sample.count("matched") < FEWEST_ITEMS:
        return np.nan
    rank = scipy.stats.rankdata(sample.matched.gold.means[rated])
    level = ((rank - 0.5) * size // len(rated)).astype(np.int64)
    return float(shape.effective_levels(np.bincount(level).astype(float))) / size


def _one_of_each_size(ranges: Comparison) -> Comparison:
    """1-5 stands for 0-4 and 2-6, which vary the start and not the size."""
    kept = {c.scale.size: c for c in sorted(ranges.scores, key=lambda c: -abs(c.scale.low - 1))}
    return replace(ranges, scores={kept[size]: ranges.scores[kept[size]] for size in sorted(kept)})
