"""Conditions ranked on equal terms: the same items, and as many runs each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from judgeviz.analysis.draws import on_equal_terms, usable_gold, usual_runs
from judgeviz.analysis.gold import against_the_rest, ranking_draws
from judgeviz.analysis.matched import Matched, grid_counts
from judgeviz.analysis.measure import Resample
from judgeviz.arrays import Bools
from judgeviz.stats import shape
from judgeviz.stats.alpha import BOUNDS
from judgeviz.stats.resampling import Draws, Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, grid_size
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_THIN = 0.75


@dataclass(frozen=True)
class Rank:
    """`tied` marks the first and all that the paired difference cannot tell from it."""

    condition: Condition
    estimate: Estimate
    tied: bool = False


@dataclass(frozen=True)
class Ranking:
    """Best first. `metric` is spearman, balanced_accuracy or, without gold, level_use.
    Each item counts as many runs as its fewest; `runs` is that number on most items.
    `thin` are the entrants that have far fewer items than the fullest, and so cut everyone's."""

    metric: str
    ranks: list[Rank]
    items: int
    runs: int
    runs_differ: bool
    left_out: list[Condition]
    thin: list[Condition]
    floor: float | None = None
    ceiling: Estimate = field(default_factory=Estimate)
    gap_to_ceiling: Estimate = field(default_factory=Estimate)

    @property
    def bins(self) -> int:
        return grid_size(*(rank.condition.scale for rank in self.ranks))

    @property
    def regridded(self) -> bool:
        """Whether level use is measured on other levels than some entrant's own."""
        sizes = {rank.condition.scale.size for rank in self.ranks}
        return self.metric == "level_use" and sizes != {self.bins}


class Ranker:
    """Remembers its draws, since most filters leave the common items as they were."""

    def __init__(self, study: Study, resample: Resample, least_items: int) -> None:
        self.study, self.resample, self.least_items = study, resample, least_items
        self._draws: dict[tuple[object, ...], Draws] = {}

    def rank(self, conditions: Sequence[Condition], unreliable: set[str]) -> Ranking:
        """Rank conditions of one criterion. Without gold, unreliable ones go last, since a coin
        flip uses a scale better than any judge."""
        with_gold = [c for c in conditions if usable_gold(self.study, c, least_items=1)]
        gold = self.study.gold_for(conditions[0].criterion) if with_gold else None
        entrants, common = self._common_items(with_gold or conditions, gold)
        given = [self.study.scores(condition).on(common) for condition in entrants]
        equal, resampler = on_equal_terms(*given), self.resample(common)
        scores = dict(zip(entrants, equal, strict=True))

        bins = grid_size(*(condition.scale for condition in entrants))
        terms = hashlib.sha256(equal[0].counts.tobytes()).digest(), bins if gold is None else None
        for condition, own in scores.items():
            if (condition.id, terms) not in self._draws:
                self._draws[condition.id, terms] = rank_draws(own, gold, bins, resampler)
        draws = {condition: self._draws[condition.id, terms] for condition in entrants}
        barred = unreliable if gold is None else set()
        ranks = _ranks(draws, barred, resampler, bias_corrected=gold is None)
        cut = any(len(own) > len(equal[0]) for own in given)
        left_out = [condition for condition in conditions if condition not in scores]
        thin = self._thin(entrants, gold)
        shared = ranks, int(common.sum()), usual_runs(equal[0]), cut, left_out, thin
        if gold is None:
            return Ranking("level_use", *shared)

        best, gold = scores[ranks[0].condition], gold.on(common)
        people = against_the_rest(best, gold, resampler)
        if gold.scale.ordered:
            return Ranking("spearman", *shared, 0.0, *people)
        chance = Matched(best, gold).chance_accuracy
        return Ranking("balanced_accuracy", *shared, chance, *people)

    def _thin(self, entrants: Sequence[Condition], gold: Ratings | None) -> list[Condition]:
        rated = True if gold is None else gold.covered
        counts = {c: np.count_nonzero(self.study.scores(c).covered & rated) for c in entrants}
        enough = _THIN * max(counts.values())
        return [c for c in entrants if counts[c] < enough]

    def _common_items(
        self, conditions: Sequence[Condition], gold: Ratings | None
    ) -> tuple[list[Condition], Bools]:
        """Fullest first, a condition joins unless it would leave too few items for the rest."""
        common = np.ones(len(self.study.items), dtype=bool) if gold is None else gold.covered
        covered = {c: self.study.scores(c).covered & common for c in conditions}
        fullest = sorted(conditions, key=lambda condition: -covered[condition].sum())
        most = int(covered[fullest[0]].sum())
        enough = self.least_items if most >= self.least_items else (most + 1) // 2
        joined = set()
        for condition in fullest:
            if (common & covered[condition]).sum() >= enough:
                common = common & covered[condition]
                joined.add(condition)
        return [condition for condition in conditions if condition in joined], common


def rank_draws(scores: Ratings, gold: Ratings | None, bins: int, resampler: Resampler) -> Draws:
    """What ranks a condition: its accuracy or, without gold, its use of `bins` levels."""
    if gold is not None:
        return ranking_draws(Matched(scores, gold), resampler)
    if not len(scores) or np.ptp(scores.value) == 0:
        return resampler.undefined()
    return (
        shape.effective_levels(grid_counts(scores, Binning(scores.scale, bins), resampler)) / bins
    )


def _ranks(
    draws: dict[Condition, Draws], barred: set[str], resampler: Resampler, bias_corrected: bool
) -> list[Rank]:
    def standing(condition: Condition) -> tuple[bool, bool, float]:
        value = draws[condition][0]
        return bool(np.isnan(value)), condition.id in barred, -round(np.nan_to_num(value), 12)

    order, ranks = sorted(draws, key=standing), []
    for condition in order:
        eligible = not any(standing(condition)[:2])
        lead = resampler.estimate(draws[order[0]] - draws[condition], bias_corrected=bias_corrected)
        estimate = resampler.estimate(draws[condition], BOUNDS, bias_corrected)
        ranks.append(Rank(condition, estimate, eligible and not lead.low > 0))
    return ranks
