"""Scores for items whose gold the recipe never saw, pooled over folds, and their metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.analysis.draws import metric_draws
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.fitting import Lesson, fit
from judgeviz.mitigate.goals import standard_ranks
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.scoring import converted, decisions_of, scores_of
from judgeviz.stats import correlation
from judgeviz.stats.folds import deal_folds
from judgeviz.stats.resampling import Draws, Resampler, standardised
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

FOLDS = 5
_REPEATS = 3

Part = tuple[Recipe, Bools]


@dataclass(frozen=True, eq=False)
class Unseen:
    """Each part is a recipe and the items that it scores. `final` is the one fitted to all gold.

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
        for held in held_out(answers, gold.covered, seed):
            parts.append((fit(plan, answers, Lesson.of(gold, ~held)), held))
        return cls(parts, final, answers, gold, scale)

    @cached_property
    def decisions(self) -> Ratings:
        pieces = [
            rescaled(own, self.scale).on(held)
            for own, (_, held) in zip(self._decisions, self.parts, strict=True)
        ]
        joined = (
            np.concatenate([vars(p)[name] for p in pieces]) for name in ("item", "coder", "value")
        )
        return Ratings(self.scale, self.answers.size, *joined)

    @cached_property
    def repeats(self) -> Ratings:
        """The final recipe applied afresh, as far as the stored answers allow."""
        if self.final.as_given:
            return decisions_of(self.final, self.answers)
        scores = np.array([scores_of(self.final, self.answers, turn) for turn in range(_REPEATS)])
        turn, item = np.nonzero(~np.isnan(scores))
        return Ratings(self.final.levels, self.answers.size, item, turn, scores[turn, item])

    def draws(self, name: str, resampler: Resampler) -> Draws:
        if name == "self_alpha":
            return metric_draws(name, self.repeats, None, resampler)
        if name == "human_alpha" and self.gold is not None:
            return metric_draws("self_alpha", self.gold, None, resampler)
        if name == "unanimous":
            repeats = self.repeats
            distance = np.abs(repeats.value - repeats.means[repeats.item]).round(9)
            items = np.flatnonzero(repeats.counts > 1)
            agree = np.bincount(repeats.item, distance, repeats.study_size)[items] == 0
            return resampler.mean(items, agree.astype(float))
        gold, pooled = self.gold, name in ("spearman", "pearson", "kendall")
        if gold is None or not (pooled and self.scale.ordered and gold.covered.any()):
            return metric_draws(name, self.decisions, gold, resampler)
        items = np.flatnonzero(gold.covered)
        place = standardised if name == "pearson" else standard_ranks
        placed = np.empty(len(items))
        for own, (_, held) in zip(self._decisions, self.parts, strict=True):
            placed[held[items]] = place(own.means[items])[held[items]]
        if name == "kendall":
            return correlation.kendall(
                items, self._tied(placed, items), gold.means[items], resampler
            )
        return correlation.pearson(items, placed, place(gold.means[items]), resampler)

    @cached_property
    def _decisions(self) -> list[Ratings]:
        return [decisions_of(recipe, self.answers) for recipe, _ in self.parts]

    def _tied(self, ranks: Floats, items: Ints) -> Floats:
        """Kendall's tau counts ties, and one score's ranks differ a little between folds."""
        group = np.unique(self.decisions.means[items], return_inverse=True)[1]
        return (
            (np.bincount(group, ranks) / np.bincount(group))[group]
            if len(self.parts) > 1
            else ranks
        )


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
