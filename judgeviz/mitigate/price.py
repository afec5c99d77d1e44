"""What a recipe costs, and the cheapest judge, vote, panel or cascade that meets a target."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from judgeviz.arrays import Bools, Floats
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.metric import Metric
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.pool import Pool
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.mitigate.scoring import calls_by_item, sent_on
from judgeviz.stats.multiple_tests import z_needed
from judgeviz.study.kinds import kind_of
from judgeviz.study.prices import PEOPLE, call_prices
from judgeviz.study.study import Study

_SHORTLIST = 7


@dataclass(frozen=True, eq=False)
class Prices:
    """The price of one call. Those `stated` by judge come before those that the study holds."""

    study: Study
    stated: Mapping[str, float]

    def __post_init__(self) -> None:
        judges = dict.fromkeys(condition.judge for condition in self.study.conditions)
        for name, price in self.stated.items():
            if name not in (*judges, PEOPLE):
                raise InputError(
                    f'There is no judge "{name}" to price. The judges are: {", ".join(judges)}.'
                )
            if not (math.isfinite(price) and price >= 0):
                raise InputError(f'The price of "{name}" must be a number from 0 up.')

    @cached_property
    def _held(self) -> dict[Source, float]:
        return {Source.of(c): price for c, price in call_prices(self.study).items()}

    @property
    def of_people(self) -> float:
        return self.stated.get(PEOPLE, self.study.review.prices.get(PEOPLE, math.nan))

    def of_call(self, source: Source) -> float:
        """NaN if it has no price."""
        return self.stated.get(source.judge, self._held.get(source, math.nan))

    def of_items(self, recipe: Recipe, answers: Answers) -> Floats:
        return _spent(recipe, answers, self.of_call, self.of_people)

    def mean_cost(self, recipe: Recipe, answers: Answers) -> float | None:
        cost = float(self.of_items(recipe, answers).mean())
        return None if math.isnan(cost) else cost


def mean_calls(recipe: Recipe, answers: Answers) -> float:
    calls = float(_spent(recipe, answers, lambda _: 1.0, 0.0).mean())
    return int(calls) if calls.is_integer() else calls


def _spent(
    recipe: Recipe, answers: Answers, of_call: Callable[[Source], float], of_people: float
) -> Floats:
    """On each item. A cascade pays its last judge only for the items that it sends on."""

    def spent_by(member: Member) -> Floats:
        calls = calls_by_item(replace(member, contrast=None), answers)
        spent = calls.astype(float) * of_call(member.source)
        if contrast := member.contrast:
            spent += answers.passes(contrast.assistant) * of_call(contrast.assistant)
        return spent

    spent = [spent_by(member) for member in recipe.members]
    if recipe.blend != "cascade":
        return np.sum(spent, axis=0)
    last = of_people if recipe.sends_to_people else spent[2]
    return np.sum([*spent[:2], np.where(sent_on(recipe, answers), last, 0.0)], axis=0)


@dataclass(frozen=True)
class PricedPlan:
    """`merit` is the metric, signed so that higher is better, and `cost` the mean for an item."""

    plan: Recipe
    cost: float
    merit: float


class PriceSearch:
    """Chooses among plans that need no fitting, each with one run of its judges or all of them."""

    def __init__(
        self,
        pool: Pool,
        metric: Metric,
        prices: Prices,
        target: Requirement | None = None,
        seed: int = 0,
    ) -> None:
        self.pool, self.metric, self.prices = pool, metric, prices
        self.target, self.seed = target, seed
        self._singles = [Recipe.alone(Member(source, runs=1)) for source in pool.sources]
        self._scored = cache(pool.scored)
        self._costs = cache(lambda plan: prices.of_items(plan, pool.answers))

    @cached_property
    def at_chance(self) -> list[Source]:
        """The judges whose single runs are measured with unscored items as guesses."""
        items, resampling = self.pool.gold.covered, self.pool.answers.resampling(self.seed)
        return [
            plan.members[0].source
            for plan in self._singles
            if self._scored(plan).sample_on(self.metric, items, resampling).has_guesses
        ]

    def baseline(self, items: Bools) -> Recipe:
        """The best single judge on these items, whatever it costs."""
        return max(self._singles, key=lambda plan: self._priced(plan, items).merit)

    def options(self, items: Bools) -> list[PricedPlan]:
        """Every plan, measured on these items, the cheapest first."""
        singles = [self._priced(plan, items) for plan in self._singles]
        others = [self._priced(plan, items) for plan in self._combined(_shortlist(singles))]
        return sorted([*singles, *others], key=lambda option: (option.cost, -option.merit))

    def choose(self, items: Bools) -> Recipe:
        """The cheapest plan that clears the target on these items, or else the best."""
        for option in self.reaching(items):
            if self._clears(option.plan, items):
                return option.plan
        return max(self.options(items), key=lambda option: option.merit).plan

    def reaching(self, items: Bools) -> list[PricedPlan]:
        """The plans whose figure on these items is as good as the bound, the cheapest first."""
        assert self.target is not None
        target, better = self.target, self.metric.better
        return [option for option in self.options(items) if target.met_by(option.merit * better)]

    def _clears(self, plan: Recipe, items: Bools) -> bool:
        """Of the dozens of ways to combine judges, the cheapest that just meets a target was
        usually lucky. So a combination must clear it by a standard error."""
        assert self.target is not None
        resampling = self.pool.answers.resampling(self.seed)
        sample = self._scored(plan).sample_on(self.metric, items, resampling)
        estimate = self.metric.estimate(sample)
        figure = getattr(estimate, self.target.end)
        if plan not in self._singles:
            figure -= self.metric.better * (estimate.high - estimate.low) / 2 / z_needed(1)
        return self.target.is_shown_by(estimate) and self.target.met_by(figure)

    def _combined(self, members: list[Member]) -> Iterator[Recipe]:
        pool, graded = self.pool, kind_of(self.pool.scale) == "graded"
        for member in members:
            # Two verdicts cannot outvote each other.
            if pool.answers.runs(member.source).usual_runs >= (2 if graded else 3):
                yield Recipe.alone(replace(member, runs=None, readout="mean" if graded else "vote"))
        cascade = Recipe(pool.criterion, str(pool.scale), (), "cascade")
        for three in combinations(members, 3):
            yield replace(cascade, members=three, blend="mean" if graded else "vote")
            yield replace(cascade, members=three)
        if not (graded or math.isnan(self.prices.of_people)):
            yield from (replace(cascade, members=two) for two in combinations(members, 2))

    def _priced(self, plan: Recipe, items: Bools) -> PricedPlan:
        cost = round(float(self._costs(plan)[items].mean()), 15)
        return PricedPlan(plan, cost, self._scored(plan).merit(self.metric, items))


def _shortlist(singles: list[PricedPlan]) -> list[Member]:
    """The judges that fewest others beat on both price and quality, the cheapest first."""

    def times_beaten(one: PricedPlan) -> int:
        return sum(other.cost <= one.cost and other.merit > one.merit for other in singles)

    # Two prompts of one judge share its faults and seldom disagree, so only its best is taken.
    worst_first = sorted(singles, key=lambda one: one.merit)
    best_of_judge = {one.plan.members[0].source.judge: one for one in worst_first}
    entrants = best_of_judge.values() if len(best_of_judge) > 2 else singles
    listed = sorted(entrants, key=times_beaten)[:_SHORTLIST]
    return [one.plan.members[0] for one in sorted(listed, key=lambda one: one.cost)]
