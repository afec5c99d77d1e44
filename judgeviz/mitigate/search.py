"""The inner loop: from some labelled items to one fitted recipe, and to the baseline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from judgeviz.arrays import Bools, Floats
from judgeviz.metrics.metric import MapKind, Metric
from judgeviz.metrics.sample import GoldTarget, Sample
from judgeviz.mitigate.candidates import Candidate, Candidates, Pool, placed
from judgeviz.mitigate.fitting import TrainingFold, fit, fit_map
from judgeviz.mitigate.formulas import mapped
from judgeviz.mitigate.out_of_fold import held_out, rescaled
from judgeviz.mitigate.recipe import Map, Recipe, Source
from judgeviz.mitigate.scoring import blended, decisions_of
from judgeviz.results import cached, digest
from judgeviz.stats.resampling import Resampling
from judgeviz.study.scale import Scale

# A simpler recipe wins unless the best leads it by this many standard errors of their difference.
_LEAD = 0.5
_MAP_COMPLEXITY = 1.5
_MAPPED = 3  # How many of the leading plans are tried with every map.

Choice = tuple[str, MapKind | None]


class Search:
    def __init__(
        self, pool: Pool, metric: Metric, baseline: Source | None, budget: int | None, seed: int
    ) -> None:
        assert metric.goal is not None
        self.pool, self.metric, self.seed, self._goal = pool, metric, seed, metric.goal
        self.digest = digest(pool, metric.name, baseline, budget, seed)
        self._candidates = Candidates(pool, metric, budget)
        self._maps = metric.goal.maps if pool.scale.ordered else ()
        # The user's own baseline stands as it is, whatever it costs.
        calls = 10**9 if baseline else self._candidates.budget
        sources = [baseline] if baseline else pool.sources
        members = [self._candidates.plain(source, calls) for source in sources]
        self._given = [Recipe.alone(replace(member, readout="given")) for member in members]

    def recipes(self, items: Bools) -> tuple[Recipe, Recipe]:
        """The baseline and the best recipe. Gold outside `items` is never read."""
        training, given = TrainingFold.of(self.pool.gold, items), self._best_given(items)
        candidate, map_place = self._best_candidate(items, given)
        plan = self._offered(training, given)[candidate].plan
        kind = None if map_place is None else self._maps[map_place]
        return self._given[given], fit(self._with_map(plan, kind), self.pool.answers, training)

    def with_map_of(self, final: Recipe, recipe: Recipe, items: Bools) -> Recipe:
        """A fold's recipe, with a map to gold if and only if the final one has one. The error that
        stands beside a recipe is then never a mixture of mapped and unmapped scores. A search
        that aims at error has already chosen each fold's map for it."""
        if not self._goal.pooling or bool(recipe.map) == bool(final.map):
            return recipe
        plan = self._with_map(replace(recipe, map=None), final.map.kind if final.map else None)
        return fit(plan, self.pool.answers, TrainingFold.of(self.pool.gold, items))

    @cached
    def _best_given(self, items: Bools) -> int:
        """Which condition does best on these items, as given."""
        if len(self._given) == 1:
            return 0
        gold, metric = self.pool.gold.on(items), self.metric

        def merit(place: int) -> float:
            decisions = decisions_of(self._given[place], self.pool.answers).on(items)
            if not self._goal.pooling:
                decisions = rescaled(decisions, self.pool.scale)
            value = metric.draws(Sample(decisions, gold, Resampling(resamples=0)))[0]
            return round(float(np.nan_to_num(metric.better * value, nan=-1e300)), 9)

        return max(range(len(self._given)), key=merit)

    @cached
    def _best_candidate(self, items: Bools, given: int) -> tuple[int, int | None]:
        """Its place among those on offer, and that of its map."""
        pool, goal, training = self.pool, self._goal, TrainingFold.of(self.pool.gold, items)
        gold = GoldTarget(training.labels, training.labelled, pool.scale)
        offered = {candidate.name: candidate for candidate in self._offered(training, given)}
        folds = list(self._inner_folds(training, given))
        terms: dict[Choice, Floats] = {}

        def measure(names: Iterable[str], kinds: Sequence[MapKind | None]) -> None:
            for name, kind in product(names, kinds):
                pooled = np.zeros(len(training.labelled))
                for held, inner, fitted in folds:
                    scores, scale = self._scores(fitted[name], kind, inner)
                    pooled[held] = placed(goal, scores[training.labelled], scale, pool.scale)[held]
                terms[name, kind] = goal.terms(pooled, gold)

        # A correlation can tell good plans before any map. An error needs one to be fair to them.
        first = [None, *self._maps[: not goal.pooling]]
        measure([name for name in offered if all(name in fitted for *_, fitted in folds)], first)
        leading = dict.fromkeys(name for name, _ in sorted(terms, key=lambda c: -terms[c].mean()))
        simplest = _simplest_of_the_best(terms, offered)[0]
        measure(dict.fromkeys([*list(leading)[:_MAPPED], simplest]), self._maps[len(first) - 1 :])
        name, kind = _simplest_of_the_best(terms, offered)
        return list(offered).index(name), None if kind is None else self._maps.index(kind)

    def _offered(self, training: TrainingFold, given: int) -> list[Candidate]:
        candidates = self._candidates
        stay = candidates.plain(self._given[given].members[0].source, candidates.budget)
        return [Candidate("baseline", 0, Recipe.alone(stay)), *candidates.for_training(training)]

    def _inner_folds(
        self, training: TrainingFold, given: int
    ) -> Iterator[tuple[Bools, TrainingFold, dict[str, Recipe]]]:
        """Which training items are held out, the rest, and every plan fitted to the rest."""
        answers = self.pool.answers
        for held in held_out(answers, training.items, self.seed):
            inner = TrainingFold.of(training.gold, training.items & ~held)
            candidates = self._offered(inner, given)
            fitted = {
                candidate.name: fit(candidate.plan, answers, inner) for candidate in candidates
            }
            yield held[training.labelled], inner, fitted

    def _scores(
        self, recipe: Recipe, kind: MapKind | None, training: TrainingFold
    ) -> tuple[Floats, Scale]:
        recipe = self._with_map(recipe, kind)
        scores = blended(recipe, self.pool.answers)
        if kind:
            scores = mapped(fit_map(kind, scores, recipe, training), scores)
        return scores, recipe.levels

    def _with_map(self, plan: Recipe, kind: MapKind | None) -> Recipe:
        return plan if kind is None else replace(plan, scale=str(self.pool.scale), map=Map(kind))


def _simplest_of_the_best(terms: dict[Choice, Floats], offered: dict[str, Candidate]) -> Choice:
    merit = {choice: round(float(by_item.mean()), 9) for choice, by_item in terms.items()}
    best = max(merit, key=merit.__getitem__)

    def as_good(choice: Choice) -> bool:
        error = (terms[best] - terms[choice]).std() / np.sqrt(len(terms[best]))
        return bool(merit[best] - merit[choice] <= _LEAD * error + 1e-9)

    def complexity(choice: Choice) -> tuple[float, float]:
        return offered[choice[0]].complexity + _MAP_COMPLEXITY * bool(choice[1]), -merit[choice]

    return min(filter(as_good, terms), key=complexity)
