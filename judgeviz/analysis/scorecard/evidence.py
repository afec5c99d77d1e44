"""All that can be measured of one condition. Nothing is measured until it is asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.analysis.errors.effects import Effect
from judgeviz.analysis.errors.score_effects import effects_on
from judgeviz.analysis.errors.slices import WeakSlice, weak_slices
from judgeviz.analysis.scorecard.favourites import Favourites, above_gold
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Thresholds
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.metrics.table import METRICS
from judgeviz.results import cached, per_study
from judgeviz.stats import shape
from judgeviz.stats.enough import Shortfall
from judgeviz.stats.resampling import Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.held_out import fair_gold
from judgeviz.study.kinds import Kind, kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study


@dataclass(frozen=True)
class AgainstGold:
    """What findings say about gold beside the metrics.

    `shift` and `use` are bias and utilization, less what a faithful copy of gold would show.
    `error_over_constant` is the MAE less that of always answering `best_constant`.
    """

    matched: int
    varies: bool
    judge_levels: float
    gold_levels: float
    favourites: Favourites
    best_constant: float
    error_over_constant: Estimate
    shift: Estimate
    use: Estimate
    tvd_by_chance: float
    floor: dict[str, float]


@dataclass(frozen=True, repr=False)
class Evidence:
    study: Study
    condition: Condition
    seed: int = 0
    thresholds: Thresholds = THRESHOLDS

    @property
    def label(self) -> str:
        return self.study.labels.full(self.condition)

    @property
    def kind(self) -> Kind:
        return kind_of(self.condition.scale)

    @property
    def scores(self) -> Ratings:
        return self.study.scores(self.condition)

    @property
    def ratings(self) -> Gold | None:
        return fair_gold(self.study, self.condition)

    @property
    def gold_is_averaged(self) -> bool:
        return self.ratings is not None and self.ratings.averaged

    @property
    def sample(self) -> Sample:
        return Sample.of(self.study, self.condition, self.seed)

    @property
    def metrics(self) -> Mapping[str, Estimate]:
        """Every metric, on all of the condition's scored decisions."""
        return _Estimates(self, _measured(self.study, self.condition, self.seed))

    def shortfall(self, name: str) -> Shortfall | None:
        """Why that metric has a figure and no interval, if it is so."""
        bare = self.metrics[name].defined and not self.metrics[name].has_interval
        return METRICS[name].withheld(self.sample) if bare else None

    @property
    def items(self) -> int:
        """How many items it was asked about."""
        return self.sample.count("judged")

    @property
    def scored_items(self) -> int:
        return self.sample.count("scored")

    @property
    def runs(self) -> int:
        """The most runs that any item has. A pair's two orders are one run."""
        return self.study.most_runs(self.condition)

    @property
    def unscored(self) -> int:
        return len(self.study.unscored(self.condition))

    @cached_property
    def reasons(self) -> dict[str, int]:
        """The unscored decisions by reason, the commonest first."""
        if not self.unscored:
            return {}
        counts = self.study.decisions_of(self.condition)["reason"].value_counts()
        return {str(reason): int(count) for reason, count in counts[counts > 0].items()}

    @property
    def histogram(self) -> dict[str, int]:
        scale = self.condition.scale
        counts = np.bincount(scale.bin(self.scores.value), minlength=scale.size)
        return dict(zip(scale.names, counts.tolist(), strict=True))

    @property
    def between_levels(self) -> int:
        return int(self.condition.scale.between_levels(self.scores.value).sum())

    @cached_property
    def gold(self) -> AgainstGold | None:
        """None unless some of its scored items have gold."""
        return _gold_evidence(self.study, self.condition, self.seed)

    @property
    def effects(self) -> list[Effect]:
        plain = self.study.design.is_plain(self.condition)
        return effects_on(self.study, self.condition, self.seed) if plain else []

    @property
    def weak_slices(self) -> list[WeakSlice] | None:
        plain = self.study.design.is_plain(self.condition)
        return weak_slices(self.study, self.condition) if plain else None


class _Estimates(Mapping[str, Estimate]):
    def __init__(self, evidence: Evidence, measured: dict[str, Estimate]) -> None:
        self._evidence, self._measured = evidence, measured

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._measured:
            self._measured[name] = METRICS[name].estimate(self._evidence.sample)
        return self._measured[name]

    def __iter__(self) -> Iterator[str]:
        return iter(METRICS)

    def __len__(self) -> int:
        return len(METRICS)

    def __repr__(self) -> str:
        return repr(dict(self))


@per_study
def _measured(study: Study, condition: Condition, seed: int) -> dict[str, Estimate]:
    """The condition's metrics that have been asked for so far."""
    return {}


@per_study
def _gold_evidence(study: Study, condition: Condition, seed: int) -> AgainstGold | None:
    sample = Evidence(study, condition, seed).sample.inputs("matched")
    return _against_gold(sample) if len(sample.matched.items) else None


@cached
def _against_gold(sample: Sample) -> AgainstGold:
    matched = sample.matched
    resampler, ordered = sample.resampling(matched.covered), matched.scores.scale.ordered
    counts, gold_counts = matched.counts(resampler)
    mae = METRICS["mae"]
    uses = METRICS["utilization"].estimate(sample), _unsplit_utilization(matched, resampler)
    floors = (metric for metric in METRICS.values() if metric.constant and metric.applies(sample))
    return AgainstGold(
        matched=resampler.items,
        varies=matched.gold_varies,
        judge_levels=float(shape.effective_levels(counts[0])),
        gold_levels=float(shape.effective_levels(gold_counts[0])),
        favourites=above_gold(matched, resampler),
        best_constant=float(np.median(matched.truth)),
        error_over_constant=mae.gap(mae.draws(sample), mae.floor(sample), resampler),
        shift=_shift(matched, resampler) if ordered else Estimate(),
        use=max(uses, key=lambda estimate: estimate.value),
        tvd_by_chance=float(np.nanmean(shape.tvd_by_chance(counts, gold_counts))),
        floor={metric.name: float(metric.floor(sample)[0]) for metric in floors},
    )


def _unsplit_utilization(matched: Matched, resampler: Resampler) -> Estimate:
    """Splitting a level between bins spreads one side, and can make a faithful copy look narrow."""
    grid = matched.grid
    sides = (matched.scores, grid.judge), (matched.gold.ties_shared, grid.gold)
    if all(side.code_count == grid.size for _, side in sides):
        return Estimate()
    counts = (
        resampler.counts(ratings.item, side.bins(ratings.value), grid.size)
        for ratings, side in sides
    )
    return METRICS["utilization"].from_draws(shape.utilization(*counts), resampler)


def _shift(matched: Matched, resampler: Resampler) -> Estimate:
    """The bias, less what converting gold to the judge's scale explains."""
    items, gold = matched.items, matched.gold.ties_shared
    copies = (replace(gold, value=copy) for copy in matched.gold_copies)
    gaps = [(matched.scores.means - copy.means)[items] for copy in copies]
    return resampler.estimate(resampler.mean(items, min(gaps, key=lambda gap: abs(gap.mean()))))
