"""The inner loop: from some labelled items to one fitted recipe, and to the baseline."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from judgeviz.analysis.draws import metric_draws
from judgeviz.arrays import Bools, Floats
from judgeviz.mitigate.candidates import Candidate, Candidates
from judgeviz.mitigate.fitting import Lesson, fit, fit_map
from judgeviz.mitigate.goals import CORRELATIONS, GOALS, LOWER_IS_BETTER, Yardstick
from judgeviz.mitigate.maps import mapped
from judgeviz.mitigate.pool import Pool
from judgeviz.mitigate.recipe import Map, MapKind, Recipe, Source
from judgeviz.mitigate.scoring import blended, decisions_of
from judgeviz.mitigate.unseen import FOLDS, rescaled
from judgeviz.stats.folds import deal_folds
from judgeviz.stats.resampling import Resampler

# A simpler recipe wins unless the best leads it by this many standard errors of their difference.
_LEAD = 0.5
_MAP_COMPLEXITY = 1.5

Choice = tuple[str, MapKind | None]


class Search:
    def __init__(
        self, pool: Pool, goal: str, baseline: Source | None, budget: int | None, seed: int
    ) -> None:
        self.pool, self.goal, self.seed = pool, goal, seed
        self._candidates = Candidates(pool, goal, budget)
        self._maps = GOALS[goal] if pool.scale.ordered else ()
        # The user's own baseline stands as it is, whatever it costs.
        calls = 10**9 if baseline else self._candidates.budget
        sources = [baseline] if baseline else pool.sources
        members = [self._candidates.plain(source, calls) for source in sources]
        self._given = [Recipe.alone(replace(own, readout="given")) for own in members]

    def baseline(self, items: Bools) -> Recipe:
        """The condition that does best on these items, as given."""
        if len(self._given) == 1:
            return self._given[0]
        gold, point = self.pool.gold.on(items), Resampler(items, resamples=0)
        sign = -1 if self.goal in LOWER_IS_BETTER else 1

        def merit(recipe: Recipe) -> float:
            decisions = decisions_of(recipe, self.pool.answers).on(items)
            if self.goal not in CORRELATIONS:
                decisions = rescaled(decisions, self.pool.scale)
            value = metric_draws(self.goal, decisions, gold, point)[0]
            return round(float(np.nan_to_num(sign * value, nan=-1e300)), 9)

        return max(self._given, key=merit)

    def best(self, items: Bools, baseline: Recipe) -> Recipe:
        """Gold outside `items` is never read."""
        pool, lesson = self.pool, Lesson.of(self.pool.gold, items)
        yardstick = Yardstick(self.goal, lesson.labels, lesson.labelled, pool.scale)
        stay = self._candidates.plain(baseline.members[0].source, self._candidates.budget)
        unchanged = Candidate("baseline", 0, Recipe.alone(stay))
        fold = deal_folds(pool.answers.units[lesson.labelled], FOLDS, self.seed)
        unseen: dict[Choice, Floats] = defaultdict(lambda: np.full(len(fold), np.nan))
        for held in (fold == number for number in np.unique(fold)):
            taught = items.copy()
            taught[lesson.labelled[held]] = False
            if not taught.any():
                continue
            inner = Lesson.of(lesson.gold, taught)
            for candidate in (unchanged, *self._candidates.for_lesson(inner)):
                for kind, placed in self._tried(candidate.plan, inner, yardstick).items():
                    unseen[candidate.name, kind][held] = placed[held]
        offered = {own.name: own for own in (unchanged, *self._candidates.for_lesson(lesson))}
        terms = {
            choice: yardstick.terms(placed)
            for choice, placed in unseen.items()
            if choice[0] in offered and not np.isnan(placed).any()
        }
        name, kind = _simplest_of_the_best(terms, offered) if terms else (unchanged.name, None)
        return fit(self._with_map(offered[name].plan, kind), pool.answers, lesson)

    def _tried(
        self, plan: Recipe, lesson: Lesson, yardstick: Yardstick
    ) -> dict[MapKind | None, Floats]:
        """The plan's scores with no map, and with each."""
        answers = self.pool.answers
        recipe = fit(plan, answers, lesson)
        tried: dict[MapKind | None, Floats] = {
            None: yardstick.placed(blended(recipe, answers), recipe.levels)
        }
        if self._maps:
            recipe = self._with_map(recipe, self._maps[0])
            blend = blended(recipe, answers)
            for kind in self._maps:
                scores = mapped(fit_map(kind, blend, recipe, lesson), blend)
                tried[kind] = yardstick.placed(scores, recipe.levels)
        return tried

    def _with_map(self, plan: Recipe, kind: MapKind | None) -> Recipe:
        return plan if kind is None else replace(plan, scale=str(self.pool.scale), map=Map(kind))


def _simplest_of_the_best(terms: dict[Choice, Floats], offered: dict[str, Candidate]) -> Choice:
    merit = {choice: round(float(own.mean()), 9) for choice, own in terms.items()}
    best = max(merit, key=merit.__getitem__)

    def as_good(choice: Choice) -> bool:
        error = (terms[best] - terms[choice]).std() / np.sqrt(len(terms[best]))
        return bool(merit[best] - merit[choice] <= _LEAD * error + 1e-9)

    def complexity(choice: Choice) -> tuple[float, float]:
        return offered[choice[0]].complexity + _MAP_COMPLEXITY * bool(choice[1]), -merit[choice]

    return min(filter(as_good, terms), key=complexity)
