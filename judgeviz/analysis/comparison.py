"""Like with like: vary one thing about a judge, and hold the rest equal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import auto
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from judgeviz.arrays import Bools, Ints
from judgeviz.codes import PlainEnum
from judgeviz.numerals import counted
from judgeviz.stats.enough import count_once
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor, apart_from, grouped
from judgeviz.study.pairing import Pairing, pair, pairings
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study


class ScoreSource(PlainEnum):
    """Where the compared scores come from. The last three are made from stored probabilities."""

    ALL_RUNS = auto()
    EACH_RUN = auto()
    FIRST_RUN = auto()
    GREEDY = auto()
    SIMULATED_RUNS = auto()
    SIMULATED_MEAN = auto()


@dataclass(frozen=True)
class HeldEqual:
    """What the sides of a comparison have in common, for the caption of its figures.

    `shared` is their condition without what was varied. `runs` is the fewest and the most that an
    item has. `left_out` had too few of the items to take part.
    """

    label: str
    shared: Condition
    varies: tuple[Factor, ...]
    items: int
    runs: tuple[int, int]
    source: ScoreSource
    left_out: Sequence[Condition]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Conditions that differ only in what it `varies`, on the same items with as many runs each.

    `label` tells it from the study's other comparisons.
    """

    varies: tuple[Factor, ...]
    scores: Mapping[Condition, Ratings]
    label: str
    left_out: Sequence[Condition] = ()
    source: ScoreSource = ScoreSource.ALL_RUNS
    responses: Ints | None = None

    @property
    def first(self) -> Condition:
        return next(iter(self.scores))

    @property
    def items(self) -> Bools:
        return self.scores[self.first].covered

    @cached_property
    def size(self) -> int:
        return count_once(self.responses, self.items)

    @cached_property
    def held(self) -> HeldEqual:
        runs = np.max([scores.runs[self.items] for scores in self.scores.values()], axis=0)
        span = (int(runs.min()), int(runs.max())) if self.size else (0, 0)
        shared = apart_from(self.first, *self.varies)
        return HeldEqual(
            self.label, shared, self.varies, self.size, span, self.source, self.left_out
        )

    def on(self, items: Bools) -> "Comparison":
        return replace(self, scores={c: scores.on(items) for c, scores in self.scores.items()})

    def scored_by(self, source: ScoreSource) -> "Comparison":
        return replace(self, source=source)


class ComparedResult(Protocol):
    """A result about one side of a comparison."""

    @property
    def condition(self) -> Condition: ...

    @property
    def held(self) -> HeldEqual: ...


Compared = TypeVar("Compared", bound=ComparedResult)


def compare(study: Study, scores: Mapping[Condition, Ratings], *varies: Factor) -> list[Comparison]:
    """One comparison, and another for each smaller set of items that only some conditions have."""
    comparisons: list[Comparison] = []
    for pairing in pairings(scores, study.responses.repeats) if scores else ():
        if len(pairing.given) < 2:
            continue
        comparison = _comparison(study, pairing, varies)
        label = comparison.label
        if comparisons:
            label += f" \u00b7 {counted(comparison.size, 'item')}"
        if taken := sum(other.label.startswith(label) for other in comparisons):
            label += f" ({taken + 1})"
        comparisons.append(replace(comparison, label=label))
    return comparisons


def like_with_like(
    study: Study, conditions: Sequence[Condition] | Mapping[Condition, Ratings], *varies: Factor
) -> Comparison:
    """The first condition, and the others that share its items. If none does, it has no items."""
    given = (
        conditions if isinstance(conditions, Mapping) else {c: study.scores(c) for c in conditions}
    )
    if len(grouped(list(given), *varies)) > 1:
        raise ValueError(f"The conditions differ in more than {', '.join(varies)}.")
    pairing = pair(given, study.responses.repeats, needs=next(iter(given)))
    return replace(_comparison(study, pairing, varies), left_out=pairing.left_out)


def around(results: Sequence[Compared], subject: Condition) -> list[Compared]:
    """The results of the fullest comparison that has the subject, or else its temperature."""

    def closeness(result: Compared) -> tuple[bool, bool]:
        return result.condition == subject, result.condition.temperature == subject.temperature

    closest = max(results, key=closeness, default=None)
    return [result for result in results if closest and result.held.label == closest.held.label]


def _comparison(
    study: Study, pairing: Pairing[Condition], varies: tuple[Factor, ...]
) -> Comparison:
    if "temperature" in varies and any(c.temperature != 0 for c in pairing.given):
        # One run is all that a greedy condition needs, so it does not cut the warm ones' runs.
        pairing = replace(pairing, exempt=[c for c in pairing.given if c.temperature == 0])
    label = study.labels.across(next(iter(pairing.given)), *varies)
    return Comparison(varies, pairing.scores, label, responses=pairing.responses)
