"""The inner loop: from some labelled items to one fitted recipe, and to the baseline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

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
from judgeviz.mitigate.unseen import held_out, rescaled
from judgeviz.stats.resampling import Resampler
from judgeviz.study.scale import Scale

# A simpler recipe wins unless the best leads it by this many standard errors of their difference.
_LEAD = 0.5
_MAP_COMPLEXITY = 1.5
_MAPPED = 3  # How many of the leading plans are tried with every map.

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
        offered = {own.name: own for own in (unchanged, *self._candidates.for_lesson(lesson))}
        folds = list(self._inner_folds(lesson, unchanged))
        terms: dict[Choice, Floats] = {}

        def measure(names: Iterable[str], kinds: Sequence[MapKind | None]) -> None:
            for name, kind in product(names, kinds):
                placed = np.zeros(len(lesson.labelled))
                for held, inner, fitted in folds:
                    scores, scale = self._scores(fitted[name], kind, inner)
                    placed[held] = yardstick.placed(scores, scale)[held]
                terms[name, kind] = yardstick.terms(placed)

        # A correlation can tell good plans before any map. An error needs one to be fair to them.
        first = [None, *self._maps[: self.goal not in CORRELATIONS]]
        measure([name for name in offered if all(name in fitted for *_, fitted in folds)], first)
        leading = dict.fromkeys(name for name, _ in sorted(terms, key=lambda c: -terms[c].mean()))
        simplest = _simplest_of_the_best(terms, offered)[0]
        measure(dict.fromkeys([*list(leading)[:_MAPPED], simplest]), self._maps[len(first) - 1 :])
        name, kind = _simplest_of_the_best(terms, offered)
        return fit(self._with_map(offered[name].plan, kind), pool.answers, lesson)

    def _inner_folds(
        self, lesson: Lesson, unchanged: Candidate
    ) -> Iterator[tuple[Bools, Lesson, dict[str, Recipe]]]:
        """Which of the lesson's items are held out, the rest, and every plan fitted to the rest."""
        answers = self.pool.answers
        for held in held_out(answers, lesson.items, self.seed):
            inner = Lesson.of(lesson.gold, lesson.items & ~held)
            candidates = unchanged, *self._candidates.for_lesson(inner)
            fitted = {own.name: fit(own.plan, answers, inner) for own in candidates}
            yield held[lesson.labelled], inner, fitted

    def _scores(self, recipe: Recipe, kind: MapKind | None, lesson: Lesson) -> tuple[Floats, Scale]:
        recipe = self._with_map(recipe, kind)
        scores = blended(recipe, self.pool.answers)
        if kind:
            scores = mapped(fit_map(kind, scores, recipe, lesson), scores)
        return scores, recipe.levels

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
