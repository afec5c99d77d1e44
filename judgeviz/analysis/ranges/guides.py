"""Kurtosis as a guide to choosing a judge without gold (Sato et al., arXiv 2601.16444).

A die does well by this guide, so it is no ranking of quality. Where there is gold, `guide_checks`
measures how well it would have done.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from judgeviz.analysis.reliability.agreement import Unreliable
from judgeviz.analysis.scorecard.findings import Thresholds
from judgeviz.arrays import Floats
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Draws, Estimate, Resampling, ratio
from judgeviz.study.condition import Condition
from judgeviz.study.grid import bins_to_compare
from judgeviz.study.pairing import pair
from judgeviz.study.study import Study

# Each guide, and 1 if it would pick the highest figure or -1 if the lowest.
_GUIDES = {"kurtosis": -1, "level_use": 1, "self_alpha": 1}
# Any two points lie on a line.
_FEWEST_CONDITIONS = 3


@dataclass(frozen=True)
class KurtosisPlace:
    """A condition's `place` among those of its criterion, with the lowest kurtosis first."""

    condition: Condition
    place: int
    kurtosis: Estimate
    level_use: Estimate
    self_alpha: Estimate
    unreliable: Unreliable
    spearman: Estimate


@dataclass(frozen=True)
class GuideCheck:
    """How a `guide` correlates, over so many `conditions`, with their Spearman against gold."""

    criterion: str | None
    guide: str
    conditions: int
    guide_pearson: Estimate
    guide_spearman: Estimate
    its_pick_reaches: float
    the_best_reaches: float


def kurtosis_places(
    study: Study, conditions: Sequence[Condition], resampling: Resampling, limits: Thresholds
) -> Iterator[KurtosisPlace]:
    for samples in _samples_by_criterion(study, conditions, resampling):
        kurtosis = {c: METRICS["kurtosis"].estimate(sample) for c, sample in samples.items()}
        values = np.nan_to_num([estimate.value for estimate in kurtosis.values()], nan=np.inf)
        places = dict(zip(samples, scipy.stats.rankdata(values, "min").tolist(), strict=True))
        for condition in sorted(places, key=places.__getitem__):
            sample = samples[condition]
            alpha = METRICS["self_alpha"].estimate(sample)
            yield KurtosisPlace(
                condition,
                int(places[condition]),
                kurtosis[condition],
                level_use=METRICS["level_use"].estimate(sample),
                self_alpha=alpha,
                unreliable=Unreliable.of(alpha, limits),
                spearman=METRICS["spearman"].estimate(sample),
            )


def guide_checks(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[GuideCheck]:
    """Items are resampled and conditions are not, so an interval is about these conditions only."""
    for samples in _samples_by_criterion(study, conditions, resampling):
        paired = _on_common_labels(samples, resampling)
        if len(paired) < _FEWEST_CONDITIONS:
            continue
        rated = [samples[condition] for condition in paired]
        items = np.any([sample.scores.covered for sample in rated], axis=0)
        resampler = resampling(items)
        spearmans = np.array([METRICS["spearman"].draws(one, items) for one in paired.values()])
        for guide, direction in _GUIDES.items():
            draws = np.array([METRICS[guide].draws(sample, items) for sample in rated])
            known = np.isfinite(draws[:, 0])
            if known.sum() < _FEWEST_CONDITIONS:
                continue
            x, y = draws[known].round(12), spearmans[known].round(12)
            ranks = (scipy.stats.rankdata(side, axis=0) for side in (x, y))
            picked = direction * x[:, 0] == (direction * x[:, 0]).max()
            fits = [resampler.estimate(_correlation(*sides), (-1, 1)) for sides in ((x, y), ranks)]
            if any(map(METRICS["spearman"].withheld, paired.values())):
                fits = [fit.without_interval() for fit in fits]
            yield GuideCheck(
                next(iter(samples)).criterion,
                guide,
                conditions=len(x),
                guide_pearson=fits[0],
                guide_spearman=fits[1],
                its_pick_reaches=y[picked, 0].mean(),
                the_best_reaches=y[:, 0].max(),
            )


def _on_common_labels(
    samples: dict[Condition, Sample], resampling: Resampling
) -> dict[Condition, Sample]:
    """Those that have a Spearman with gold on the same items, with as many runs each."""
    matched = {c: s.matched.scores for c, s in samples.items() if s.items("matched").any()}
    paired = pair(matched, resampling.responses).scores if matched else {}
    alike = {c: replace(samples[c], scores=scores) for c, scores in paired.items()}
    return {
        c: sample for c, sample in alike.items() if METRICS["spearman"].estimate(sample).defined
    }


def _samples_by_criterion(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[dict[Condition, Sample]]:
    """A criterion's samples share one grid, so that their use of levels can be compared."""
    for criterion in dict.fromkeys(condition.criterion for condition in conditions):
        alike = [c for c in conditions if c.criterion == criterion]
        bins = bins_to_compare(*(c.scale for c in alike))
        yield {c: replace(Sample.of(study, c, resampling.seed), bins=bins) for c in alike}


def _correlation(x: Floats, y: Floats) -> Draws:
    """Pearson's, over the rows, for each column of draws."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return ratio((x * y).sum(axis=0), np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)), 1e-12)
