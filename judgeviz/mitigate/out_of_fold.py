"""Scores for items whose gold the recipe never saw, and a fix beside what it replaces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from cachetools import LRUCache

from judgeviz.arrays import Bools
from judgeviz.metrics.metric import Metric, Pooling
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.fitting import TrainingFold, fit, for_use
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.scoring import Answers, converted, decisions_of, scores_of
from judgeviz.results import memo
from judgeviz.stats.resampling import (
    RESAMPLES,
    Draws,
    Estimate,
    Resampling,
    deal_folds,
)
from judgeviz.study.kinds import SHAPED, Kind, kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

FOLDS = 5
_REPEATS = 3

Part = tuple[Recipe, Bools]

_WITH_GOLD: dict[Kind, tuple[str, ...]] = {
    "graded": ("kurtosis", "utilization", "self_alpha", "spearman", "pearson", "mae"),
    "pass/fail": ("balanced_accuracy", "false_pass", "false_fail", "self_alpha"),
    "pairwise": ("accuracy", "kappa", "self_alpha"),
    "nominal": ("utilization", "self_alpha", "balanced_accuracy"),
}
_WITHOUT_GOLD = ("kurtosis", "top_share", "effective_levels", "self_alpha")


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each part is a recipe and the items that it scores. `final` is the one fitted to all gold,
    and `scale` holds the units of error.

    Two folds' recipes put scores in different places, and a correlation over the raw mixture
    would measure that. So each recipe ranks all the items, and an item keeps its own fold's rank.
    """

    parts: Sequence[Part]
    final: Recipe
    answers: Answers
    gold: Ratings | None
    scale: Scale

    @classmethod
    def of_plan(
        cls, plan: Recipe, answers: Answers, gold: Ratings | None, scale: Scale, seed: int = 0
    ) -> "OutOfFold":
        everyone = np.ones(answers.size, dtype=bool)
        final = fit(plan, answers, TrainingFold.of(gold, everyone))
        if gold is None or not plan.needs_gold:
            return cls([(final, everyone)], final, answers, gold, scale)
        parts = [(final, ~gold.covered)] if not gold.covered.all() else []
        trainings = answers.remember(
            ("trainings", gold, seed),
            lambda: [
                TrainingFold.of(gold, ~held) for held in held_out(answers, gold.covered, seed)
            ],
        )
        parts += [(fit(plan, answers, training), ~training.items) for training in trainings]
        return cls(parts, final, answers, gold, scale)

    @classmethod
    def of_best(
        cls, plans: Sequence[Recipe], answers: Answers, gold: Ratings, metric: Metric, seed: int = 0
    ) -> "OutOfFold":
        """Of plans that need no fitting, each fold takes the best on the others. All items have
        gold."""
        decisions = {plan: decisions_of(plan, answers) for plan in plans}

        def best(items: Bools) -> Recipe:
            def merit(plan: Recipe) -> float:
                sample = Sample(decisions[plan].on(items), gold, Resampling(resamples=0))
                return round(float(np.nan_to_num(metric.draws(sample)[0], nan=-np.inf)), 9)

            return max(plans, key=merit)

        parts = [(best(~held), held) for held in held_out(answers, gold.covered, seed)]
        return cls(parts, best(gold.covered), answers, gold, plans[0].levels)

    @cached_property
    def saved(self) -> Recipe:
        """The final recipe, as it goes to a file."""
        return for_use(self.final, self.answers, self.gold)

    def held_out_table(self) -> pd.DataFrame:
        """Each item's score from a recipe that never saw its gold."""
        scores = self.decisions
        return pd.DataFrame(
            {"item": self.answers.ids, "score": scores.means, "scale": str(scores.scale)}
        )

    @cached_property
    def decisions(self) -> Ratings:
        """On the recipes' own scale, if they share one."""
        scales = {scores.scale for scores in self._decisions}
        scale = scales.pop() if len(scales) == 1 else self.scale
        pieces = [
            rescaled(scores, scale).on(held)
            for scores, (_, held) in zip(self._decisions, self.parts, strict=True)
        ]
        columns = zip(*((piece.item, piece.coder, piece.value) for piece in pieces), strict=True)
        item, coder, value = map(np.concatenate, columns)
        return Ratings(scale, self.answers.size, item, coder, value)

    @cached_property
    def repeats(self) -> Ratings:
        """The final recipe applied afresh, as far as the stored answers allow."""
        if self.final.as_given:
            return decisions_of(self.final, self.answers)
        turns = range(_REPEATS if self.final.varies else 1)
        scores = np.array([scores_of(self.final, self.answers, turn) for turn in turns])
        scores = scores if self.final.varies else scores.repeat(2, axis=0)
        turn, item = np.nonzero(~np.isnan(scores))
        return Ratings(self.final.levels, self.answers.size, item, turn, scores[turn, item])

    @cached_property
    def mixed(self) -> bool:
        return len({recipe for recipe, _ in self.parts}) > 1

    def sample(self, metric: Metric, resampling: Resampling) -> Sample:
        scores = self._repeats if metric.over == "repeated" else self._scores
        on_one_scale = metric.over == "matched" and not (metric.of_shape or _pooling(metric))
        scores = self._rescaled if metric.in_units or on_one_scale else scores
        return Sample(scores, self._gold, resampling)

    def estimate(self, metric: Metric, resampling: Resampling) -> Estimate:
        sample = self.sample(metric, resampling)
        if not (self.mixed and _pooling(metric)):
            return metric.estimate(sample)
        items = sample.items(metric.over)
        return metric.from_draws(self.draws(metric, resampling, items), resampling(items))

    def draws(
        self, metric: Metric, resampling: Resampling, items: Bools, beside_mixed: bool = False
    ) -> Draws:
        """Over resamples of `items`. Beside mixed recipes even one recipe's are pooled, so that the
        two pair exactly."""
        sample, pooling = self.sample(metric, resampling), _pooling(metric)
        if not (pooling and (self.mixed or beside_mixed) and metric.applies(sample)):
            return metric.draws(sample, items)
        assert self.gold is not None
        if not self.decisions.covered[self.gold.covered].all():  # A cascade sent some to people.
            return metric.draws(sample, items)
        rated = np.flatnonzero(self.gold.covered)
        placed = np.empty(len(rated))
        for scores, (_, held) in zip(self._decisions, self.parts, strict=True):
            placed[held[rated]] = pooling.placed(scores.means[rated])[held[rated]]
        if pooling.counts_ties:  # One score's ranks differ a little between folds.
            group = np.unique(self.decisions.means[rated], return_inverse=True)[1]
            placed = (np.bincount(group, placed) / np.bincount(group))[group]
        truth = pooling.placed(self.gold.means[rated])
        return pooling.statistic(self.answers.chosen[rated], placed, truth, resampling(items))

    @cached_property
    def _scores(self) -> Ratings:
        return self.answers.widened(self.decisions)

    @cached_property
    def _rescaled(self) -> Ratings:
        return rescaled(self._scores, self.scale)

    @cached_property
    def _repeats(self) -> Ratings:
        return self.answers.widened(self.repeats)

    @cached_property
    def _gold(self) -> Ratings | None:
        return self.gold and self.answers.widened(self.gold)

    @cached_property
    def _decisions(self) -> list[Ratings]:
        return [decisions_of(recipe, self.answers) for recipe, _ in self.parts]


def held_out(answers: Answers, labelled: Bools, seed: int) -> list[Bools]:
    """The labelled items of each fold."""
    units = answers.units[labelled]
    fold = np.full(answers.size, -1)
    fold[labelled] = deal_folds(
        units if len(np.unique(units)) > 2 else np.arange(len(units)), FOLDS, seed
    )
    return [fold == number for number in range(fold.max() + 1)]


def rescaled(ratings: Ratings, scale: Scale) -> Ratings:
    if ratings.scale == scale:
        return ratings
    return replace(ratings, scale=scale, value=converted(ratings.value, ratings.scale, scale))


def _pooling(metric: Metric) -> Pooling | None:
    return metric.goal.pooling if metric.goal else None


@dataclass(frozen=True)
class Change:
    before: Estimate
    after: Estimate
    difference: Estimate


@dataclass(frozen=True, eq=False)
class BeforeAfter:
    """With no resamples it gives the figures alone, which is quick enough to follow a slider."""

    before: OutOfFold
    after: OutOfFold
    seed: int = 0
    resamples: int = RESAMPLES

    @property
    def shown(self) -> tuple[str, ...]:
        """The metrics that say most about a fix on this scale."""
        kind = kind_of(self.after.scale)
        if self.after.gold is None:
            return _WITHOUT_GOLD if kind in SHAPED else ("pass_rate", "top_share", "self_alpha")
        return _WITH_GOLD[kind]

    def change(self, name: str) -> Change:
        return self._changes(name, lambda: self._change(METRICS[name]))

    def gain(self, name: str) -> Estimate:
        """The difference, positive when better."""
        difference = self.change(name).difference
        if METRICS[name].better >= 0:
            return difference
        return Estimate(0.0 - difference.value, 0.0 - difference.high, 0.0 - difference.low)

    def floor(self, name: str) -> float:
        """What the best constant answer gets."""
        metric = METRICS[name]
        return float(metric.floor(self.after.sample(metric, self._resampling))[0])

    def gain_over_floor(self, name: str) -> Estimate:
        metric, resampling = METRICS[name], self._resampling
        sample = self.after.sample(metric, resampling)
        items = sample.items(metric.over)
        lead = self.after.draws(metric, resampling, items) - metric.floor(sample)
        return resampling(items).estimate(metric.better * lead)

    def table(self, names: Sequence[str], before: str, after: str) -> pd.DataFrame:
        """As text, without the metrics that are undefined on both sides."""
        rows = []
        for name in names:
            metric, change = METRICS[name], self.change(name)
            if change.before.defined or change.after.defined:
                floor = (
                    metric.text(Estimate(self.floor(name)))
                    if metric.goal and metric.constant
                    else ""
                )
                rows.append(
                    [metric.title, *map(metric.with_interval, vars(change).values()), floor]
                )
        return pd.DataFrame(rows, columns=["Metric", before, after, "Difference", "Best constant"])

    def without_intervals(self) -> "BeforeAfter":
        return replace(self, resamples=0)

    def _change(self, metric: Metric) -> Change:
        sides, resampling = (self.before, self.after), self._resampling
        items = np.any([side.sample(metric, resampling).items(metric.over) for side in sides], 0)
        mixed = self.before.mixed or self.after.mixed
        old, new = (side.draws(metric, resampling, items, mixed) for side in sides)
        # Scores that do not vary put nothing in order, so a fix may still gain on them.
        if _pooling(metric) and np.isfinite([old[0], new[0]]).any():
            old, new = np.nan_to_num(old), np.nan_to_num(new)
        before, after = (side.estimate(metric, resampling) for side in sides)
        return Change(before, after, metric.gap(new, old, resampling(items)))

    @cached_property
    def _changes(self) -> Callable[[str, Callable[[], Change]], Change]:
        return memo(LRUCache(len(METRICS)))

    @cached_property
    def _resampling(self) -> Resampling:
        return Resampling(self.after.answers.study.groups, self.seed, self.resamples)
