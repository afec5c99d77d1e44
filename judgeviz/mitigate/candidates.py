"""The plans that a search tries, such as "a panel of the best three".

Which judge is best is itself learnt from gold, so each fold ranks them again on its own items.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.arrays import Floats
from judgeviz.metrics.metric import Goal, Metric
from judgeviz.metrics.sample import GoldTarget
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.fitting import TrainingFold
from judgeviz.mitigate.pool import Pool
from judgeviz.mitigate.recipe import (
    MOST_DRAWS,
    Blend,
    Calibration,
    Contrast,
    Member,
    Readout,
    Recipe,
    Source,
    Surface,
    Target,
    plain_blend,
)
from judgeviz.mitigate.scoring import (
    converted,
    features_of,
    most_calls,
)
from judgeviz.study.condition import without_sampling
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale

NO_LIMIT = 10**9
_TEMPERATURES = (2.0, 4.0, 8.0)
STRENGTHS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
_TARGETS: tuple[Target, ...] = ("uniform", "gold", "beta")
# The sizes of panel that are tried, for each way to blend one.
_AVERAGED, _WEIGHTED, _READ_BY_LEVEL = (2, 3, 5, 10), (3, 8, 40), (2, 4)
_MOST_NEIGHBOURS = 12


@dataclass(frozen=True)
class Candidate:
    """`name` is the same in every fold. Of two that do as well, the lower `complexity` wins."""

    name: str
    complexity: float
    plan: Recipe


class Candidates:
    """The plans that suit a pool and a metric, within a budget of calls for each item."""

    def __init__(self, pool: Pool, metric: Metric, budget: int) -> None:
        assert metric.goal is not None
        self.pool, self.budget, self.goal = pool, budget, metric.goal
        by_rank = bool(metric.goal.pooling and metric.goal.pooling.by_rank)
        self._ridge: Blend = "rank_ridge" if by_rank else "ridge"
        self._readings = self._readings_of(pool.sources)
        self._neighbours = self._readings_of(pool.neighbours) if pool.scale.ordered else []
        # Sources are compared before any map, which only a correlation is fair to.
        closeness = METRICS["spearman" if by_rank else "pearson"] if pool.scale.ordered else metric
        assert closeness.goal is not None
        self._closeness = closeness.goal

    def plain(self, source: Source, calls: int) -> Member:
        """A condition's stored runs, as many as `calls` pays for."""
        answers = self.pool.answers
        scores, member = answers.runs(source), Member(source)
        if most_calls(member, answers) > calls:
            member = Member(source, runs=min(max(calls // scores.questions_an_item, 1), MOST_DRAWS))
        several = scores.counts.max(initial=0) > 1
        return replace(member, readout=self.goal.readout) if several else member

    def for_training(self, training: TrainingFold) -> Iterator[Candidate]:
        for candidate in self._at_any_cost(training):
            calls = sum(most_calls(member, self.pool.answers) for member in candidate.plan.members)
            if calls <= self.budget and not candidate.plan.learns_a_side:
                yield candidate

    def _at_any_cost(self, training: TrainingFold) -> Iterator[Candidate]:
        ranked = self._ranked(self._readings, training)
        best = ranked[0].source
        yield from self._from_runs(best)
        if with_probabilities := [member for member in ranked if member.basis == "probabilities"]:
            yield from self._from_probabilities(with_probabilities[0])
        if kind_of(best.levels) == "graded" and np.isfinite(self.pool.answers.surface(best)).all():
            yield Candidate("corrected", 3, Recipe.alone(replace(ranked[0], surface=Surface())))
        yield from self._panels(ranked, self._ranked(self._neighbours, training))

    @cached_property
    def _placed(self) -> dict[Member, Floats]:
        answers, scale = self.pool.answers, self.pool.scale
        return {
            member: placed(
                self._closeness, features_of(member, answers)[:, 0], member.source.levels, scale
            )
            for member in (*self._readings, *self._neighbours)
        }

    @property
    def _average(self) -> Blend:
        return plain_blend(self.pool.scale)

    def _readings_of(self, sources: list[Source]) -> list[Member]:
        """The ways to read each source that need no gold. Sources are ranked by these."""
        readings = {}
        for source in sources:
            if (
                source not in self.pool.with_probabilities
                or self.pool.answers.passes(source) > self.budget
            ):
                readings[source, 0.0] = self.plain(source, self.budget)
                continue
            readout: Readout = "greedy" if source.nominal else "expected"
            for temperature in (1.0,) if source.nominal else (1.0, 4.0):
                member = Member(source, "probabilities", readout, temperature=temperature)
                readings.setdefault((_question(source), temperature), member)
        return list(readings.values())

    def _ranked(self, readings: list[Member], training: TrainingFold) -> list[Member]:
        """Each source's best reading, the closest to the training fold's gold first."""
        gold = GoldTarget(training.labels, training.labelled, self.pool.scale)

        def closeness(member: Member) -> float:
            scores = self._placed[member][training.labelled]
            return round(float(self._closeness.terms(scores, gold).mean()), 9)

        best: dict[Source, Member] = {}
        for member in sorted(readings, key=closeness, reverse=True):
            best.setdefault(member.source, member)
        return list(best.values())

    def _from_runs(self, source: Source) -> Iterator[Candidate]:
        member = self.plain(source, self.budget)
        yield Candidate("runs", 0.1, Recipe.alone(member))
        if (member.runs or self.pool.answers.runs(source).runs.max()) > 1 and not source.nominal:
            yield Candidate("vote", 0.5, Recipe.alone(replace(member, readout="vote")))
            for target in _TARGETS[:2]:
                weighted = replace(member, readout="mean", calibration=Calibration(target))
                yield Candidate(f"runs to {target}", 3, Recipe.alone(weighted))

    def _from_probabilities(self, reading: Member) -> Iterator[Candidate]:
        member = replace(reading, temperature=1.0)
        greedy = replace(member, readout="greedy")
        yield Candidate("greedy", 0.2, Recipe.alone(greedy))
        counted = self.goal.readout != "given"
        for target in _TARGETS[: 2 if member.source.nominal else 3]:
            calibrated = replace(greedy if counted else member, calibration=Calibration(target))
            yield Candidate(f"calibrated to {target}", 3, Recipe.alone(calibrated))
        if assistant := self.pool.assistants.get(member.source):
            for strength in STRENGTHS:
                contrasted = replace(reading, contrast=Contrast(assistant, strength))
                yield Candidate(f"contrast {strength}", 4, Recipe.alone(contrasted))
        if member.source.nominal:
            return
        yield Candidate("expected", 1, Recipe.alone(member))
        for temperature in _TEMPERATURES:
            yield Candidate(
                f"expected {temperature}", 2, Recipe.alone(replace(member, temperature=temperature))
            )
        yield Candidate("ridge", 5, self._panel([_by_level(member)], self._ridge))

    def _panels(self, ranked: list[Member], neighbours: list[Member]) -> Iterator[Candidate]:
        def affordable(sizes: tuple[int, ...]) -> list[int]:
            return sorted({min(size, len(ranked), self.budget) for size in sizes} - {1})

        for size in affordable(_AVERAGED):
            yield Candidate(f"panel {size}", 4 + size, self._panel(ranked[:size], self._average))
        if not self.pool.scale.ordered:
            return
        for size in affordable(_WEIGHTED):
            yield Candidate(f"weighted {size}", 6 + size, self._panel(ranked[:size], self._ridge))
        for size in affordable(_READ_BY_LEVEL):
            if any(member.basis == "probabilities" for member in ranked[:size]):
                members = [_by_level(member) for member in ranked[:size]]
                yield Candidate(f"levels {size}", 8 + size, self._panel(members, self._ridge))
        leaders = ranked[: min(_WEIGHTED[1], max(self.budget // 2, 1))]
        if others := neighbours[: min(_MOST_NEIGHBOURS, self.budget - len(leaders))]:
            members = [_by_level(leaders[0]), *leaders[1:], *others]
            yield Candidate("neighbours", 12 + len(members), self._panel(members, self._ridge))

    def _panel(self, members: list[Member], blend: Blend) -> Recipe:
        share = self.budget // len(members)
        within_budget = [self.plain(m.source, share) if m.basis == "runs" else m for m in members]
        return Recipe(self.pool.criterion, str(self.pool.scale), tuple(within_budget), blend)


def _by_level(member: Member) -> Member:
    if member.basis == "runs":
        return member
    return replace(member, readout="levels", temperature=1.0)


def _question(source: Source) -> Source:
    """Conditions that differ only in how they sample have the same probabilities."""
    return replace(source, temperature=None, settings=without_sampling(source.settings))


def placed(goal: Goal, scores: Floats, scale: Scale, onto: Scale) -> Floats:
    """Scores in a form that can be pooled with those of another fold's recipe."""
    return goal.pooling.placed(scores) if goal.pooling else converted(scores, scale, onto)
