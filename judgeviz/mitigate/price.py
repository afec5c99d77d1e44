"""What a recipe costs, and the cheapest judge, vote, panel or cascade that meets a bar."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.mitigate.candidates import Pool
from judgeviz.mitigate.out_of_fold import BeforeAfter, OutOfFold, held_out, rescaled
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.mitigate.scoring import calls_by_item, calls_of, decisions_of, sent_on
from judgeviz.mitigate.sentences import Namer, in_words
from judgeviz.stats.resampling import Resampling
from judgeviz.study.experiments import BOTH, PAIR_ORDER
from judgeviz.study.kinds import kind_of
from judgeviz.study.prices import call_prices
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

PEOPLE = "people"
_SHORTLIST = 7
# The cheapest that just meets a bar was usually lucky, so it must clear it by this many errors.
_MARGINS = (0.5, 1.0, 2.0)


@dataclass(frozen=True, eq=False)
class Prices:
    """`stated` is by judge, for one call, and comes before what was recorded."""

    study: Study
    stated: Mapping[str, float]

    def __post_init__(self) -> None:
        judges = dict.fromkeys(condition.judge for condition in self.study.conditions)
        for name, price in self.stated.items():
            if name not in (*judges, PEOPLE):
                raise InputError(
                    f'There is no judge "{name}" to price. There are: {", ".join(judges)}.'
                )
            if not (math.isfinite(price) and price >= 0):
                raise InputError(f'The price of "{name}" must be a number from 0 up.')

    @cached_property
    def _recorded(self) -> dict[Source, float]:
        return {Source.of(c): price for c, price in call_prices(self.study).items()}

    def of_call(self, source: Source) -> float:
        return self.stated.get(source.judge, self._recorded.get(source, math.nan))

    def of_items(self, recipe: Recipe, pool: Pool) -> Floats:
        """NaN where a judge has no price."""
        answers = pool.answers

        def price(member: Member) -> Floats:
            own = calls_by_item(replace(member, contrast=None), answers) * self.of_call(
                member.source
            )
            return own + (self.of_call(member.contrast.assistant) if member.contrast else 0)

        prices = [price(member) for member in recipe.members]
        if recipe.blend != "cascade":
            return np.sum(prices, axis=0)
        last = prices[2] if prices[2:] else self.stated.get(PEOPLE, math.nan)
        return sum(prices[:2]) + sent_on(recipe, answers) * last

    def out_of_fold(self, side: OutOfFold, pool: Pool) -> float:
        return float(
            sum(self.of_items(recipe, pool)[held].sum() for recipe, held in side.parts)
            / pool.answers.size
        )


class PriceSearch:
    """None of its plans is fitted, so each fold only chooses among them."""

    def __init__(self, pool: Pool, metric: Metric, prices: Prices, seed: int = 0) -> None:
        self.pool, self.metric, self.prices, self.seed = pool, metric, prices, seed
        sources = [source for source in pool.sources if math.isfinite(prices.of_call(source))]
        if not sources:
            raise InputError("No judge has a price. Give each one's, or a cost column.")
        # A pairwise judge is both its orders together.
        self._singles = [
            Member(s, runs=2 if s.settings.get(PAIR_ORDER) == BOTH else 1) for s in sources
        ]
        self._everyone = np.ones(pool.answers.size, dtype=bool)
        self._made: dict[Recipe, tuple[Ratings, Floats]] = {}
        self._qualities: dict[tuple[Recipe, bytes], float] = {}

    def options(self, name: Namer) -> pd.DataFrame:
        """On all the items, with those that nothing cheaper beats marked as the `frontier`."""
        rows = (
            pd.DataFrame(
                {
                    "label": in_words(plan, name),
                    "way": _way(plan),
                    "cost": self._cost(plan, self._everyone),
                }
                | {self.metric.name: self._quality(plan, self._everyone) * self.metric.better}
                for plan in self._plans(self._everyone)
            )
            .replace([np.inf, -np.inf], np.nan)
            .dropna()
        )
        merit = (rows[self.metric.name] * self.metric.better)[
            rows["cost"].sort_values(kind="stable").index
        ]
        return rows.assign(frontier=merit > merit.cummax().shift(fill_value=-np.inf))

    def nested(self, bar: Requirement) -> BeforeAfter:
        """The best single call against the cheapest plan that meets the bar, each chosen unseen."""
        for margin in _MARGINS:
            outcome = self._nested(bar, margin)
            if bar.met_by(getattr(outcome.change(self.metric.name).after, bar.end)):
                break
        return outcome

    def _nested(self, bar: Requirement, margin: float) -> BeforeAfter:
        pool, folds = self.pool, held_out(self.pool.answers, self._everyone, self.seed)
        *by_fold, final = (
            self._choose(items, bar, margin)
            for items in (*(~held for held in folds), self._everyone)
        )
        before, after = (
            OutOfFold(
                [(found[side], held) for found, held in zip(by_fold, folds, strict=True)],
                final[side],
                pool.answers,
                pool.gold,
                pool.scale,
            )
            for side in (0, 1)
        )
        return BeforeAfter(before, after, self.seed)

    def _choose(self, items: Bools, bar: Requirement, margin: float) -> tuple[Recipe, Recipe]:
        quality = {plan: self._quality(plan, items) for plan in self._plans(items)}
        best = max(map(Recipe.alone, self._singles), key=quality.__getitem__)
        sample = Sample(
            self._decisions(best)[0].on(items), self.pool.gold, Resampling(seed=self.seed)
        )
        error = float(np.nan_to_num(np.nanstd(self.metric.draws(sample))))
        needed = bar.bound * self.metric.better + error * (margin + 2 * (bar.end != "value"))
        enough = [plan for plan in quality if quality[plan] >= needed]
        enough = enough or [
            plan for plan in quality if quality[plan] >= max(quality.values()) - _MARGINS[0] * error
        ]
        return best, min(enough, key=lambda plan: (self._cost(plan, items), -quality[plan]))

    def _plans(self, items: Bools) -> Iterator[Recipe]:
        pool = self.pool
        alone = {member: Recipe.alone(member) for member in self._singles}
        yield from alone.values()
        graded, seats = kind_of(pool.scale) == "graded", self._shortlist(alone, items)
        for member in seats:
            pooled = replace(member, runs=None, readout="mean" if graded else "vote")
            if calls_of(pooled, pool.answers) > max(member.runs or 1, 2 - graded):
                yield Recipe.alone(pooled)
        together = Recipe(pool.criterion, str(pool.scale), (), "cascade")
        for three in combinations(seats, 3):
            yield replace(together, members=three, blend="mean" if graded else "vote")
            yield replace(together, members=three)
        if PEOPLE in self.prices.stated and not graded:
            yield from (replace(together, members=two) for two in combinations(seats, 2))

    def _shortlist(self, alone: Mapping[Member, Recipe], items: Bools) -> list[Member]:
        """Those that fewest others beat on both price and quality, the cheapest first."""
        facts = {
            m: (self._cost(plan, items), self._quality(plan, items)) for m, plan in alone.items()
        }
        beaten = {
            member: sum(cheaper <= cost and better > quality for cheaper, better in facts.values())
            for member, (cost, quality) in facts.items()
        }
        # Two prompts of one judge share its faults, and so seldom disagree.
        of_judge = {m.source.judge: m for m in sorted(alone, key=lambda m: facts[m][1])}
        seats = of_judge.values() if len(of_judge) > 2 else alone
        return sorted(sorted(seats, key=beaten.__getitem__)[:_SHORTLIST], key=lambda m: facts[m][0])

    def _decisions(self, plan: Recipe) -> tuple[Ratings, Floats]:
        if plan not in self._made:
            scores = rescaled(decisions_of(plan, self.pool.answers), self.pool.scale)
            self._made[plan] = scores, self.prices.of_items(plan, self.pool)
        return self._made[plan]

    def _quality(self, plan: Recipe, items: Bools) -> float:
        """Higher is better."""
        key = plan, items.tobytes()
        if key not in self._qualities:
            self._qualities[key] = self._measured(plan, items)
        return self._qualities[key]

    def _measured(self, plan: Recipe, items: Bools) -> float:
        sample = Sample(self._decisions(plan)[0].on(items), self.pool.gold, Resampling(resamples=0))
        return float(
            np.nan_to_num(
                self.metric.better * self.metric.draws(sample)[0], nan=-np.inf, neginf=-np.inf
            )
        )

    def _cost(self, plan: Recipe, items: Bools) -> float:
        return float(self._decisions(plan)[1][items].mean())


def _way(plan: Recipe) -> str:
    if plan.blend == "cascade":
        return "Cascade"
    return "Panel" if plan.members[1:] else "One judge" if plan.as_given else "Its runs together"


@dataclass(frozen=True, eq=False)
class Bill:
    """Mean prices an item on the unseen items, and the share that a cascade `sent_on`."""

    cost: float
    baseline_cost: float
    sent_on: float
    bar: Requirement | None = None
    search: PriceSearch | None = None

    @classmethod
    def of(cls, outcome: BeforeAfter, pool: Pool, prices: Prices) -> "Bill":
        sent = [sent_on(recipe, pool.answers)[held] for recipe, held in outcome.after.parts]
        after, before = (prices.out_of_fold(side, pool) for side in (outcome.after, outcome.before))
        return cls(after, before, float(np.concatenate(sent).mean()))
