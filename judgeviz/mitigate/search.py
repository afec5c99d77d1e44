"""The search for the best recipe, and what may be claimed for the one that it finds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Bools, Floats
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.metric import MapKind, Metric
from judgeviz.metrics.sample import GoldTarget
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.candidates import NO_LIMIT, Candidate, Candidates, placed
from judgeviz.mitigate.fitting import TrainingFold, fit, fit_map
from judgeviz.mitigate.formulas import mapped
from judgeviz.mitigate.out_of_fold import OutOfFold, fold_units, held_out
from judgeviz.mitigate.pool import Pool
from judgeviz.mitigate.price import PricedPlan, Prices, PriceSearch, mean_calls
from judgeviz.mitigate.recipe import Map, Recipe, Source
from judgeviz.mitigate.scoring import blended, sent_on
from judgeviz.results import cached, digest
from judgeviz.stats.folds import deal_folds
from judgeviz.stats.multiple_tests import bonferroni, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import kind_of

# A simpler recipe wins unless the best leads it by this many standard errors of their difference.
_LEAD = 0.5
_MAP_COMPLEXITY = 1.5
_MAPPED = 3  # How many of the leading plans are tried with every map.
_LABEL_COUNTS = (20, 50, 100, 200, 500, 1000, 2000, 5000)

# A candidate's name, and the map that follows it.
Choice = tuple[str, MapKind | None]


@dataclass(frozen=True, eq=False)
class Search:
    """Chooses a recipe by cross-validation within the items that it is given."""

    pool: Pool
    metric: Metric
    named_baseline: Source | None = None
    budget: int = NO_LIMIT
    seed: int = 0

    @cached_property
    def digest(self) -> bytes:
        return digest(self.pool, self.metric.name, self.named_baseline, self.budget, self.seed)

    def baseline(self, items: Bools) -> Recipe:
        """The condition to beat: the one that the user named, or the best on these items."""
        return self._as_given[self._best_as_given(items)]

    def choose(self, items: Bools) -> Recipe:
        """The best recipe, fitted to these items. The gold of the others is never read."""
        training, baseline = TrainingFold.of(self.pool.gold, items), self.baseline(items)
        candidate, map_place = self._best_candidate(items)
        plan = self._offered(training, baseline)[candidate].plan
        kind = None if map_place is None else self._candidates.goal.maps[map_place]
        return fit(self._with_map(plan, kind), self.pool.answers, training)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self.pool, self.metric, self.budget)

    @cached_property
    def _as_given(self) -> list[Recipe]:
        """A baseline that the user named stands as it is, whatever it costs."""
        calls = NO_LIMIT if self.named_baseline else self.budget
        sources = [self.named_baseline] if self.named_baseline else self.pool.sources
        members = (self._candidates.plain(source, calls) for source in sources)
        return [Recipe.alone(replace(member, readout="given")) for member in members]

    @cached
    def _best_as_given(self, items: Bools) -> int:
        merits = [self.pool.scored(plan).merit(self.metric, items) for plan in self._as_given]
        return merits.index(max(merits))

    @cached
    def _best_candidate(self, items: Bools) -> tuple[int, int | None]:
        """The winner's place among the candidates, and its map's place among the goal's maps."""
        pool, goal = self.pool, self._candidates.goal
        training = TrainingFold.of(pool.gold, items)
        can_map = pool.scale.ordered and all(source.can_learn for source in pool.sources)
        baseline, maps = self.baseline(items), goal.maps if can_map else ()
        gold = GoldTarget(training.labels, training.labelled, pool.scale)
        offered = {candidate.name: candidate for candidate in self._offered(training, baseline)}
        folds = list(self._inner_folds(training, baseline))
        terms: dict[Choice, Floats] = {}

        def measure(names: Iterable[str], kinds: Sequence[MapKind | None]) -> None:
            for name, kind in product(names, kinds):
                pooled = np.zeros(len(training.labelled))
                for held, inner, fitted in folds:
                    recipe = self._with_map(fitted[name], kind)
                    scores = _with_guesses(blended(recipe, pool.answers), recipe)
                    if kind:
                        scores = mapped(fit_map(kind, scores, recipe, inner), scores)
                    scores = placed(goal, scores[training.labelled], recipe.levels, pool.scale)
                    pooled[held] = scores[held]
                terms[name, kind] = goal.terms(pooled, gold)

        # A correlation can tell good plans before any map. An error needs one to be fair to them.
        at_once, later = ((), maps) if goal.pooling else (maps[:1], maps[1:])
        in_every_fold = [name for name in offered if all(name in fitted for *_, fitted in folds)]
        measure(in_every_fold, [None, *at_once])
        leading = dict.fromkeys(name for name, _ in sorted(terms, key=lambda c: -terms[c].mean()))
        labelled = pool.answers.count(training.labels.covered)
        simplest, _ = _simplest_of_the_best(terms, labelled, offered)
        measure(dict.fromkeys([*list(leading)[:_MAPPED], simplest]), later)
        name, kind = _simplest_of_the_best(terms, labelled, offered)
        return list(offered).index(name), None if kind is None else maps.index(kind)

    def _offered(self, training: TrainingFold, baseline: Recipe) -> list[Candidate]:
        kept = self._candidates.plain(baseline.members[0].source, self.budget)
        no_fix = Candidate("baseline", 0, Recipe.alone(kept))
        return [no_fix, *self._candidates.for_training(training)]

    def _inner_folds(
        self, training: TrainingFold, baseline: Recipe
    ) -> Iterator[tuple[Bools, TrainingFold, dict[str, Recipe]]]:
        """Which training items are held out, the rest, and every candidate fitted to the rest."""
        answers = self.pool.answers
        for held in held_out(answers, training.labels, self.seed):
            inner = TrainingFold.of(training.gold, training.items & ~held)
            fitted = {c.name: fit(c.plan, answers, inner) for c in self._offered(inner, baseline)}
            yield held[training.labelled], inner, fitted

    def _with_map(self, plan: Recipe, kind: MapKind | None) -> Recipe:
        return plan if kind is None else replace(plan, scale=str(self.pool.scale), map=Map(kind))


def _with_guesses(scores: Floats, recipe: Recipe) -> Floats:
    """Under a budget, an item's few calls may all have failed. It then gets the scale's middle."""
    return np.nan_to_num(scores, nan=(recipe.levels.low + recipe.levels.high) / 2)


def _simplest_of_the_best(
    terms: dict[Choice, Floats], items: int, offered: dict[str, Candidate]
) -> Choice:
    merit = {choice: round(float(by_item.mean()), 9) for choice, by_item in terms.items()}
    best = max(merit, key=merit.__getitem__)

    def as_good(choice: Choice) -> bool:
        error = (terms[best] - terms[choice]).std() / np.sqrt(items)
        return bool(merit[best] - merit[choice] <= _LEAD * error + 1e-9)

    def complexity(choice: Choice) -> tuple[float, float]:
        name, kind = choice
        return offered[name].complexity + (_MAP_COMPLEXITY if kind else 0), -merit[choice]

    return min(filter(as_good, terms), key=complexity)


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """The recipe that a search chose from all the gold, with that recipe's figures.

    The best of many recipes was partly lucky. So the whole search is also repeated without each
    fold and scored on it, and where that does worse, it is the quality that is claimed. Nothing is
    chosen after that.
    """

    search: Search | PriceSearch
    prices: Prices
    target: Requirement | None = None

    @property
    def metric(self) -> str:
        """The name of the metric that it aimed at."""
        return self.search.metric.name

    @cached_property
    def outcome(self) -> BeforeAfter:
        pool, seed, everyone = self.search.pool, self.search.seed, self.search.pool.gold.covered
        baseline, recipe = self.search.baseline(everyone), self._nested.final
        outcome = BeforeAfter(pool.scored(baseline), pool.scored(recipe, seed), seed)
        if outcome.unchanged and not self.target:
            return outcome  # Nothing is claimed for it.
        shortfall = BeforeAfter(outcome.after, self._nested, resamples=0).gain
        claimed = (self.metric, self.floor_metric)
        capped = [name for name in claimed if shortfall(name).value < -1e-9]
        if capped and kind_of(pool.scale) != "graded":
            # The figures of verdicts all count the same rights and wrongs, and share their luck.
            capped += [name for name in outcome.shown if METRICS[name].over == "matched"]
        return replace(outcome, capped=dict.fromkeys(capped, self._nested))

    @property
    def recipe(self) -> Recipe:
        """The recipe to save, which `apply_recipe` takes."""
        return self.outcome.after.saved

    @property
    def gain(self) -> Estimate:
        """How much the recipe improves the metric on the baseline's, positive when better."""
        return self.outcome.gain(self.metric)

    @property
    def traded(self) -> str | None:
        """The error rate that rises when the one that was aimed at falls."""
        goal = self.search.metric.goal
        return goal.traded if goal else None

    @property
    def floor_metric(self) -> str:
        """What is held against a constant answer. One that fails everything has no false passes."""
        return "balanced_accuracy" if self.traded else self.metric

    @cached_property
    def reliable(self) -> bool:
        """Whether the recipe clearly beats both the baseline and the best constant answer."""
        return self.gain.sign > 0 and self.outcome.gain_over_floor(self.floor_metric).sign > 0

    @property
    def meets(self) -> bool | None:
        """Whether the recipe meets the bound that `cheapest` asked for."""
        reached = self.outcome.change(self.metric).after
        return self.target.is_shown_by(reached) if self.target else None

    @cached_property
    def cheapest_reaching(self) -> PricedPlan | None:
        """The cheapest plan that reached the target on all the labels, if only by luck."""
        assert isinstance(self.search, PriceSearch)
        return next(iter(self.search.reaching(self.search.pool.gold.covered)), None)

    @property
    def calls(self) -> float:
        """The mean number of model calls for an item."""
        return mean_calls(self.recipe, self.search.pool.answers)

    @property
    def cost(self) -> float | None:
        """The mean price of an item, if every judge in the recipe has a price."""
        return self.prices.mean_cost(self.recipe, self.search.pool.answers)

    @property
    def sent_on(self) -> float:
        """The share of items that a cascade sends on."""
        return float(sent_on(self.recipe, self.search.pool.answers).mean())

    @cached_property
    def other_goal(self) -> "Recommendation | None":
        """Order and error need different fixes. This is the search for whichever was not aimed at,
        if it clearly gains something that this recipe does not."""
        search = self.search
        if not isinstance(search, Search) or kind_of(search.pool.scale) != "graded":
            return None
        goal = METRICS["spearman" if search.metric.in_units else "mae"]
        other = Recommendation(replace(search, metric=goal), self.prices)
        lead = replace(other.outcome, before=self.outcome.after).gain(goal.name)
        # It is the second aim to be tried, and so has a second chance to be lucky.
        is_clear = other.reliable and bonferroni(p_value(other.gain), 2)
        return other if is_clear and lead.sign > 0 else None

    def gains_with_fewer_labels(self) -> dict[int, Estimate]:
        """The gain by the number of gold labels that the search is given, over one baseline."""
        search, folds = self.search, [held for _, held in self._nested.parts]
        units = fold_units(search.pool.answers, search.pool.gold)
        order = deal_folds(units, len(units), search.seed + 1).argsort(kind="stable")
        responses = search.pool.answers.resampling(search.seed).responses
        numbers = np.arange(len(units)) if responses is None else responses
        most = search.pool.answers.count() * (len(folds) - 1) // len(folds)
        counts, gains = [count for count in _LABEL_COUNTS if count < 0.8 * most], {}
        for done, count in enumerate(counts):
            progress.report("Searching with fewer labels", done / len(counts))
            seen = (
                np.isin(numbers, pd.unique(numbers[order[~held[order]]])[:count]) for held in folds
            )
            parts = list(zip(map(search.choose, seen), folds, strict=True))
            fewer = replace(self._nested, parts=parts)
            gains[count] = BeforeAfter(self.outcome.before, fewer, search.seed).gain(self.metric)
        return gains | {most: self.gain}

    @cached_property
    def _nested(self) -> OutOfFold:
        search, pool = self.search, self.search.pool
        return OutOfFold.of_choice(search.choose, pool.answers, pool.gold, pool.scale, search.seed)
