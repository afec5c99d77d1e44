"""The plans that a search tries, such as "the best judge's expected score" or "a panel of three".

Which judge is best is itself learnt from gold, so each fold fills the plans from its own items.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.mitigate.fitting import Lesson
from judgeviz.mitigate.goals import BY_RANK, Yardstick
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
    Target,
)
from judgeviz.mitigate.scoring import calls_of, features_of
from judgeviz.study.condition import SAMPLING

_TEMPERATURES = (2.0, 4.0, 8.0)
_STRENGTHS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
_TARGETS: tuple[Target, ...] = ("uniform", "gold", "beta")
_AVERAGED, _WEIGHTED, _READ_BY_LEVEL = (2, 3, 5, 10), (3, 8, 40), (2, 4)
_MOST_NEIGHBOURS = 12
_PLAIN_READOUT: dict[str, Readout] = {"balanced_accuracy": "vote", "qwk": "mean"}


@dataclass(frozen=True)
class Candidate:
    """`name` is the same in every fold. Of two that do as well, the lower `complexity` wins."""

    name: str
    complexity: float
    plan: Recipe


class Candidates:
    def __init__(self, pool: Pool, goal: str, budget: int | None) -> None:
        self.pool, self.goal, self.budget = pool, goal, budget or 10**9
        self._ridge: Blend = "rank_ridge" if goal in BY_RANK else "ridge"
        self._readings = self._readings_of(pool.sources)
        self._neighbours = self._readings_of(pool.neighbours) if pool.scale.ordered else []
        everyone, measure = np.arange(pool.answers.size), "pearson"
        if goal in BY_RANK or not pool.scale.ordered:
            measure = "spearman" if pool.scale.ordered else goal
        self._measure = measure
        placer = Yardstick(measure, pool.gold, everyone, pool.scale)
        self._placed = {
            member: placer.placed(features_of(member, pool.answers)[:, 0], member.source.levels)
            for member in (*self._readings, *self._neighbours)
        }

    def plain(self, source: Source, calls: int) -> Member:
        """A condition's own runs, as many as `calls` pays for."""
        member = Member(source)
        given = calls_of(member, self.pool.answers)
        readout = _PLAIN_READOUT.get(self.goal, "given") if given > 1 else "given"
        runs = min(calls, MOST_DRAWS) if given > calls else None
        return replace(member, readout=readout, runs=runs)

    def for_lesson(self, lesson: Lesson) -> Iterator[Candidate]:
        for candidate in self._unpriced(lesson):
            calls = sum(calls_of(member, self.pool.answers) for member in candidate.plan.members)
            if calls <= self.budget:
                yield candidate

    def _unpriced(self, lesson: Lesson) -> Iterator[Candidate]:
        ranked = self._ranked(self._readings, lesson)
        best = ranked[0].source
        yield from self._from_runs(best)
        if weighed := [member for member in ranked if member.basis == "probabilities"]:
            yield from self._from_probabilities(weighed[0])
        yield from self._panels(ranked, self._ranked(self._neighbours, lesson))

    @property
    def _average(self) -> Blend:
        return "mean" if self.pool.scale.ordered else "vote"

    def _readings_of(self, sources: list[Source]) -> list[Member]:
        """The most that each source tells without gold, by which sources are compared."""
        readings = {}
        for source in sources:
            weighed = source in self.pool.with_probabilities
            if not weighed or self.pool.answers.passes(source) > self.budget:
                readings[source, 0.0] = self.plain(source, self.budget)
                continue
            readout: Readout = "greedy" if source.nominal else "expected"
            for heat in (1.0,) if source.nominal else (1.0, 4.0):
                member = Member(source, "probabilities", readout, temperature=heat)
                readings.setdefault((_question(source), heat), member)
        return list(readings.values())

    def _ranked(self, readings: list[Member], lesson: Lesson) -> list[Member]:
        """Each source's best reading, the closest to the lesson's gold first."""
        yardstick = Yardstick(self._measure, lesson.labels, lesson.labelled, self.pool.scale)

        def closeness(member: Member) -> float:
            placed = self._placed[member][lesson.labelled]
            return round(float(yardstick.terms(placed).mean()), 9)

        best: dict[Source, Member] = {}
        for member in sorted(readings, key=closeness, reverse=True):
            best.setdefault(member.source, member)
        return list(best.values())

    def _from_runs(self, source: Source) -> Iterator[Candidate]:
        member = self.plain(source, self.budget)
        yield Candidate("runs", 0.1, Recipe.alone(member))
        if calls_of(member, self.pool.answers) > 1 and not source.nominal:
            yield Candidate("vote", 0.5, Recipe.alone(replace(member, readout="vote")))
            for target in _TARGETS[:2]:
                weighted = replace(member, readout="mean", calibration=Calibration(target))
                yield Candidate(f"runs to {target}", 3, Recipe.alone(weighted))

    def _from_probabilities(self, reading: Member) -> Iterator[Candidate]:
        member = replace(reading, temperature=1.0)
        greedy = replace(member, readout="greedy")
        yield Candidate("greedy", 0.2, Recipe.alone(greedy))
        counted = self.goal in _PLAIN_READOUT
        for target in _TARGETS[: 2 if member.source.nominal else 3]:
            calibrated = replace(greedy if counted else member, calibration=Calibration(target))
            yield Candidate(f"calibrated to {target}", 3, Recipe.alone(calibrated))
        if assistant := self.pool.assistants.get(member.source):
            for strength in _STRENGTHS:
                contrasted = replace(reading, contrast=Contrast(assistant, strength))
                yield Candidate(f"contrast {strength}", 4, Recipe.alone(contrasted))
        if member.source.nominal:
            return
        yield Candidate("expected", 1, Recipe.alone(member))
        for heat in _TEMPERATURES:
            yield Candidate(f"expected {heat}", 2, Recipe.alone(replace(member, temperature=heat)))
        yield Candidate("ridge", 5, self._panel([_by_level(member)], self._ridge))

    def _panels(self, ranked: list[Member], neighbours: list[Member]) -> Iterator[Candidate]:
        def seats(sizes: tuple[int, ...]) -> list[int]:
            return sorted({min(size, len(ranked), self.budget) for size in sizes} - {1})

        for size in seats(_AVERAGED):
            yield Candidate(f"panel {size}", 4 + size, self._panel(ranked[:size], self._average))
        if not self.pool.scale.ordered:
            return
        for size in seats(_WEIGHTED):
            yield Candidate(f"weighted {size}", 6 + size, self._panel(ranked[:size], self._ridge))
        for size in seats(_READ_BY_LEVEL):
            if any(member.basis == "probabilities" for member in ranked[:size]):
                members = [_by_level(member) for member in ranked[:size]]
                yield Candidate(f"levels {size}", 8 + size, self._panel(members, self._ridge))
        own = ranked[: min(_WEIGHTED[1], max(self.budget // 2, 1))]
        if others := neighbours[: min(_MOST_NEIGHBOURS, self.budget - len(own))]:
            members = [_by_level(own[0]), *own[1:], *others]
            yield Candidate("neighbours", 12 + len(members), self._panel(members, self._ridge))

    def _panel(self, members: list[Member], blend: Blend) -> Recipe:
        share = self.budget // len(members)
        seated = [self.plain(m.source, share) if m.basis == "runs" else m for m in members]
        return Recipe(self.pool.criterion, str(self.pool.scale), tuple(seated), blend)


def _by_level(member: Member) -> Member:
    if member.basis == "runs":
        return member
    return replace(member, readout="levels", temperature=1.0)


def _question(source: Source) -> Source:
    """Conditions that differ only in how they sample have the same probabilities."""
    settings = {key: own for key, own in source.settings.items() if key not in SAMPLING}
    return replace(source, temperature=None, settings=settings)
