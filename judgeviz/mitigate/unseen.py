"""Scores for items whose gold the recipe never saw, pooled over folds, and their metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.analysis.draws import metric_draws
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.fitting import Lesson, fit
from judgeviz.mitigate.goals import CORRELATIONS, standard_ranks
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.scoring import converted, decisions_of, scores_of
from judgeviz.stats import correlation
from judgeviz.stats.folds import deal_folds
from judgeviz.stats.resampling import Draws, Resampler, standardised
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

FOLDS = 5
_REPEATS = 3
_OF_SHAPE = ("kurtosis", "top_share", "effective_levels", "utilization", "tvd")

Part = tuple[Recipe, Bools]


@dataclass(frozen=True, eq=False)
class Unseen:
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
    ) -> "Unseen":
        everyone = np.ones(answers.size, dtype=bool)
        final = fit(plan, answers, Lesson.of(gold, everyone))
        if gold is None or not plan.needs_gold:
            return cls([(final, everyone)], final, answers, gold, scale)
        parts = [(final, ~gold.covered)] if not gold.covered.all() else []
        lessons = answers.remember(
            ("lessons", gold, seed),
            lambda: [Lesson.of(gold, ~held) for held in held_out(answers, gold.covered, seed)],
        )
        parts += [(fit(plan, answers, lesson), ~lesson.items) for lesson in lessons]
        return cls(parts, final, answers, gold, scale)

    @cached_property
    def decisions(self) -> Ratings:
        """On the recipes' own scale, if they share one."""
        scales = {own.scale for own in self._decisions}
        scale = scales.pop() if len(scales) == 1 else self.scale
        pieces = [
            rescaled(own, scale).on(held)
            for own, (_, held) in zip(self._decisions, self.parts, strict=True)
        ]
        columns = zip(*((piece.item, piece.coder, piece.value) for piece in pieces), strict=True)
        return Ratings(scale, self.answers.size, *map(np.concatenate, columns))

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

    def draws(self, name: str, seed: int, resamples: int) -> Draws:
        if (key := (name, seed, resamples)) not in self._draws:
            self._draws[key] = self._measure(name, self.answers.resampler(seed, resamples))
        return self._draws[key]

    def _measure(self, name: str, resampler: Resampler) -> Draws:
        gold = self.gold
        if name in ("self_alpha", "unanimous"):
            return metric_draws(name, self.repeats, None, resampler)
        if name in _OF_SHAPE or gold is None:
            return metric_draws(name, self.decisions, gold, resampler)
        if name == "human_alpha":
            return metric_draws("self_alpha", gold, None, resampler)
        if name not in CORRELATIONS or not self.scale.ordered:
            return metric_draws(name, rescaled(self.decisions, self.scale), gold, resampler)
        items = np.flatnonzero(gold.covered)
        place = standardised if name == "pearson" else standard_ranks
        placed = np.empty(len(items))
        for own, (_, held) in zip(self._decisions, self.parts, strict=True):
            placed[held[items]] = place(own.means[items])[held[items]]
        truth = self.answers.remember((gold, place), lambda: place(gold.means[items]))
        if name == "kendall":
            return correlation.kendall(items, self._tied(placed, items), truth, resampler)
        return correlation.pearson(items, placed, truth, resampler)

    @cached_property
    def _draws(self) -> dict[tuple[str, int, int], Draws]:
        return {}

    @cached_property
    def _decisions(self) -> list[Ratings]:
        return [decisions_of(recipe, self.answers) for recipe, _ in self.parts]

    def _tied(self, ranks: Floats, items: Ints) -> Floats:
        """Kendall's tau counts ties, and one score's ranks differ a little between folds."""
        if len(self.parts) == 1:
            return ranks
        group = np.unique(self.decisions.means[items], return_inverse=True)[1]
        return (np.bincount(group, ranks) / np.bincount(group))[group]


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
