"""Scores for items whose gold the recipe never saw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.metric import Metric, Pooling
from judgeviz.metrics.readouts import one_each
from judgeviz.metrics.sample import Sample
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.fitting import TrainingFold, fit, for_use
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.scoring import converted, decisions_of, scores_of, sent_on
from judgeviz.stats.folds import deal_folds, in_order_of_content
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

FOLDS = 5
# A fold inside a fold still needs a group to learn from.
_FEWEST_TO_DEAL = 3
_REPEATS = 3


def held_out(answers: Answers, gold: Ratings, seed: int) -> list[Bools]:
    """The items of each fold. Only those that have gold are in one."""
    fold = np.full(answers.size, -1)
    fold[gold.covered] = deal_folds(fold_units(answers, gold), FOLDS, seed)
    return [fold == number for number in range(fold.max() + 1)]


def fold_units(answers: Answers, gold: Ratings) -> Ints:
    """A number for each item with gold, which it shares with the rest of its group."""
    items = np.flatnonzero(gold.covered)
    unit = pd.factorize(answers.groups[items])[0]
    if unit.max() + 1 < _FEWEST_TO_DEAL:
        unit = np.arange(len(items))
    content = answers.fingerprints + answers.hashed(gold.item, gold.scale.position(gold.value))
    return in_order_of_content(unit, content[items])


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each of `parts` is a recipe and the items that it scores, whose gold it never saw.

    `final` is the recipe that was made from all the gold. Errors are in the units of `scale`.
    Many items with no score count as guesses, unless the figures are to be `of_scored_items`.
    """

    parts: Sequence[tuple[Recipe, Bools]]
    final: Recipe
    answers: Answers
    gold: Ratings | None
    scale: Scale
    of_scored_items: bool = False
    # For scores that were recoded from another side's: whether its unscored items are guesses.
    at_chance: bool | None = None

    @classmethod
    def of_plan(
        cls, plan: Recipe, answers: Answers, gold: Ratings | None, scale: Scale, seed: int = 0
    ) -> "OutOfFold":
        """One plan, fitted anew for each fold if it learns from gold."""
        everyone = np.ones(answers.size, dtype=bool)
        final = fit(plan, answers, TrainingFold.of(gold, everyone))
        if gold is None or not plan.needs_gold:
            return cls([(final, everyone)], final, answers, gold, scale)
        trainings = answers.remember(
            ("trainings", gold, seed),
            lambda: [TrainingFold.of(gold, ~held) for held in held_out(answers, gold, seed)],
        )
        parts = [(fit(plan, answers, training), ~training.items) for training in trainings]
        if not gold.covered.all():
            parts.append((final, ~gold.covered))
        return cls(parts, final, answers, gold, scale)

    @classmethod
    def of_choice(
        cls,
        choose: Callable[[Bools], Recipe],
        answers: Answers,
        gold: Ratings,
        scale: Scale,
        seed: int = 0,
    ) -> "OutOfFold":
        """A whole search, repeated for each fold. `choose` is given the items that it may see."""
        folds, parts = held_out(answers, gold, seed), []
        for done, held in enumerate(folds):
            progress.report("Searching", done / len(folds))
            parts.append((choose(~held), held))
        return cls(parts, choose(gold.covered), answers, gold, scale)

    @classmethod
    def of_best(
        cls, plans: Sequence[Recipe], answers: Answers, gold: Ratings, metric: Metric, seed: int = 0
    ) -> "OutOfFold":
        """The best of some plans that need no fitting, chosen anew for each fold."""
        scale = plans[0].levels
        scored = [cls.of_plan(plan, answers, gold, scale) for plan in plans]

        def best(items: Bools) -> Recipe:
            return max(scored, key=lambda plan: plan.merit(metric, items)).final

        return cls.of_choice(best, answers, gold, scale, seed)

    @cached_property
    def saved(self) -> Recipe:
        """The final recipe, as it goes to a file."""
        return for_use(self.final, self.answers, self.gold)

    @cached_property
    def decisions(self) -> Ratings:
        """Each item's held-out score, on the recipes' scale if they share one."""
        if not self.mixed:
            return self._by_part[0]
        scales = {scores.scale for scores in self._by_part}
        scale = scales.pop() if len(scales) == 1 else self.scale
        pieces = [
            _rescaled(scores, scale).on(held)
            for scores, (_, held) in zip(self._by_part, self.parts, strict=True)
        ]
        columns = zip(*((piece.item, piece.coder, piece.value) for piece in pieces), strict=True)
        item, coder, value = map(np.concatenate, columns)
        return Ratings(scale, self.answers.size, item, coder, value)

    @cached_property
    def mixed(self) -> bool:
        """Whether the folds' recipes differ."""
        return len({recipe for recipe, _ in self.parts}) > 1

    def sample(self, metric: Metric, resampling: Resampling) -> Sample:
        """What a metric is measured on, among the study's items, so it resamples as in an audit."""
        answers, scores = self.answers, self._scores_for(metric)
        gold = self.gold and answers.widened(self.gold)
        sample = Sample(answers.widened(scores), gold, resampling, self.skipped)
        return sample if self.of_scored_items else self._counting_unscored(sample)

    @property
    def skipped(self) -> Ints:
        """The study's items that it failed to score."""
        return self.answers.chosen[self._unscored]

    def without_gold_on(self, items: Ints) -> "OutOfFold":
        """With these of the study's items left out of its figures against gold."""
        lost = np.isin(self.answers.chosen, items)
        if self.gold is None or not self.gold.covered[lost].any():
            return self
        return replace(self, gold=self.gold.on(~lost))

    def merit(self, metric: Metric, items: Bools) -> float:
        """The metric on some items, signed so that higher is better. Undefined is the worst."""
        sample = self.sample_on(metric, items, Resampling(resamples=0))
        value = metric.better * metric.draws(sample)[0]
        return -math.inf if math.isnan(value) else round(float(value), 9)

    def sample_on(self, metric: Metric, items: Bools, resampling: Resampling) -> Sample:
        """As `sample`, on some of the items of `answers`, which `resampling` is over too."""
        scores, unscored = self._scores_for(metric).on(items), self._unscored[items[self._unscored]]
        return self._counting_unscored(Sample(scores, self.gold, resampling, unscored))

    def estimate(self, metric: Metric, resampling: Resampling) -> Estimate:
        sample = self.sample(metric, resampling)
        if not (self.mixed and metric.pooling and metric.applies(sample)):
            return metric.estimate(sample)
        items = sample.items(metric.over)
        estimate = metric.from_draws(self.draws(metric, resampling, items), resampling(items))
        return estimate.without_interval() if metric.withheld(sample) else estimate

    def draws(
        self, metric: Metric, resampling: Resampling, items: Bools, beside_mixed: bool = False
    ) -> Draws:
        """Over resamples of `items`. With `beside_mixed`, they pair with a mixed result's draws."""
        sample, pooling = self.sample(metric, resampling), metric.pooling
        if (self.mixed or beside_mixed) and metric.applies(sample) and self._can_pool(metric):
            assert pooling is not None
            rated, scores, gold = self._pooled(pooling)
            return pooling.statistic(self.answers.chosen[rated], scores, gold, resampling(items))
        return metric.draws(sample, items)

    def table(self, metrics: Sequence[Metric]) -> pd.DataFrame:
        """What the metrics are computed from: a row for each grade, or for each verdict."""
        assert self.gold is not None
        scores, grid = self._in_units, Grid(self.scale, self.gold.scale)
        if kind_of(self.scale) == "graded":
            scores = one_each(scores.means, self.scale)
            given, gold = scores.value, pd.Series(grid.in_judge_units(self.gold.means))
        else:
            verdicts, votes = grid.judge_verdicts, self.gold.votes(grid.gold_verdicts)
            names = np.array(("a", "tie", "b") if verdicts.by_side else verdicts.names())
            given = names[verdicts.bins(scores.value)]
            gold = pd.Series(names[votes.level]).groupby(votes.item).agg(" or ".join)
        table = pd.DataFrame({"item": self.answers.ids}).assign(gold=gold)
        for metric in metrics:
            if (pooling := metric.pooling) and self._can_pool(metric):
                rated, *placed = self._pooled(pooling)
                columns = [f"{metric.name}_score", f"{metric.name}_gold"]
                table.loc[rated, columns] = np.column_stack(placed)
        table = table.join(pd.Series(given, scores.item, name="score"))
        return table.set_index(["item", table.groupby("item").cumcount()])

    def _can_pool(self, metric: Metric) -> bool:
        scored = self.gold is not None and self.decisions.covered[self.gold.covered].all()
        return bool(scored and metric.pooling)

    def _pooled(self, pooling: Pooling) -> tuple[Ints, Floats, Floats]:
        """The items with gold, and the two columns that a correlation is taken between.

        Two folds' recipes put scores in different places, and a correlation over the raw mixture
        would measure that. So each recipe ranks all the items, and an item keeps its fold's rank.
        """
        assert self.gold is not None
        rated = np.flatnonzero(self.gold.covered)
        placed = np.empty(len(rated))
        for scores, (_, held) in zip(self._by_part, self.parts, strict=True):
            placed[held[rated]] = pooling.placed(scores.means[rated])[held[rated]]
        if pooling.counts_ties:  # One score's ranks differ a little between folds.
            group = np.unique(self.decisions.means[rated], return_inverse=True)[1]
            placed = (np.bincount(group, placed) / np.bincount(group))[group]
        return rated, placed, pooling.placed(self.gold.means[rated])

    def _scores_for(self, metric: Metric) -> Ratings:
        if metric.over == "repeated":
            return self._repeats
        against_gold = metric.over == "matched" and not (metric.of_shape or metric.pooling)
        return self._in_units if metric.in_units or against_gold else self.decisions

    @cached_property
    def _by_part(self) -> list[Ratings]:
        return [decisions_of(recipe, self.answers) for recipe, _ in self.parts]

    @cached_property
    def _in_units(self) -> Ratings:
        return _rescaled(self.decisions, self.scale)

    def _counting_unscored(self, sample: Sample) -> Sample:
        """These items may be only the labelled ones, and a judge's share is of all its items."""
        if self.at_chance is not None:
            return replace(sample, at_chance=self.at_chance)
        if len(sample.unscored) and self._has_a_judge_at_chance:
            return replace(sample, at_chance=True)
        return sample.counting_unscored() if self._loses_items else sample

    @cached_property
    def _loses_items(self) -> bool:
        """Whether its unscored items can be other than one judge's own."""
        first, *others = (self.answers.conditions[m.source] for m in self.final.members)
        return bool(others) or bool(self.answers.study.scores(first).covered[self.skipped].any())

    @cached_property
    def _has_a_judge_at_chance(self) -> bool:
        study, known = self.answers.study, self.answers.conditions
        judges = (known[member.source] for member in self.final.members)
        return any(Sample.of(study, judge).counting_unscored().at_chance for judge in judges)

    @cached_property
    def _unscored(self) -> Ints:
        """The item of each missing decision, except where a cascade leaves it to people."""
        unscored = ~self.decisions.covered
        usual = self.decisions.usual_runs * self.decisions.questions_an_item
        for recipe, held in self.parts:
            if recipe.sends_to_people:
                unscored &= ~(held & sent_on(recipe, self.answers))
        return np.flatnonzero(unscored).repeat(max(usual, 1))

    @cached_property
    def _repeats(self) -> Ratings:
        """The final recipe applied afresh a few times, as far as the stored answers allow."""
        if self.final.as_given:
            return decisions_of(self.final, self.answers)
        turns = range(_REPEATS if self.final.varies else 1)
        scores = np.array([scores_of(self.final, self.answers, turn) for turn in turns])
        scores = scores if self.final.varies else scores.repeat(2, axis=0)
        turn, item = np.nonzero(~np.isnan(scores))
        return Ratings(self.final.levels, self.answers.size, item, turn, scores[turn, item])


def _rescaled(ratings: Ratings, scale: Scale) -> Ratings:
    if ratings.scale == scale:
        return ratings
    return replace(ratings, scale=scale, value=converted(ratings.value, ratings.scale, scale))
