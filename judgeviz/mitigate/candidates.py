"""What a search may draw on, and the plans that it tries, such as "a panel of the best three".

Which judge is best is itself learnt from gold, so each fold fills the plans from its own items.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools, Floats
from judgeviz.metrics.metric import Goal, Metric
from judgeviz.metrics.sample import MOST_UNSCORED, GoldTarget, judged_items
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.fitting import TrainingFold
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
)
from judgeviz.mitigate.scoring import (
    Answers,
    calls_of,
    converted,
    features_of,
    items_with_probabilities,
)
from judgeviz.results import digest
from judgeviz.study.condition import SAMPLING, Condition, Judge
from judgeviz.study.families import family_of, size_in_name, twins
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

MOST_ITEMS = 10_000
_LEAST_SHARED = 0.8

_TEMPERATURES = (2.0, 4.0, 8.0)
STRENGTHS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
_TARGETS: tuple[Target, ...] = ("uniform", "gold", "beta")
_AVERAGED, _WEIGHTED, _READ_BY_LEVEL = (2, 3, 5, 10), (3, 8, 40), (2, 4)
_MOST_NEIGHBOURS = 12


@dataclass(frozen=True, eq=False)
class Pool:
    """`scale` holds the units of every error. `neighbours` judge other criteria of these items."""

    criterion: str | None
    answers: Answers
    gold: Ratings
    scale: Scale
    sources: list[Source]
    neighbours: list[Source]
    with_probabilities: set[Source]
    assistants: dict[Source, Source]
    left_out: list[Condition]
    labelled: int
    incomplete: int
    guessed: list[Condition]

    @cached_property
    def digest(self) -> bytes:
        """Of all that a search can read."""
        answers, read = self.answers, [*self.sources, *self.neighbours]
        scores = [
            (
                answers.runs(s),
                s in self.with_probabilities and answers.probabilities(s),
                answers.surface(s),
            )
            for s in read
        ]
        items = answers.ids.to_numpy(object), answers.units
        return digest(
            self.sources, self.neighbours, self.assistants, scores, items, self.gold, self.scale
        )


def gather_pool(
    study: Study,
    conditions: Sequence[Condition],
    neighbours: Sequence[Condition],
    baseline: Condition | None,
    seed: int,
    guess: bool = False,
) -> Pool:
    """With `guess`, unscored items count as in a ranking. On the scored ones alone, a judge that
    skips the hard items would meet any bar."""
    criterion = conditions[0].criterion
    gold = study.gold_for(criterion)
    assert gold is not None
    covered = {c: _covered(study, c) for c in (*conditions, *neighbours)}
    filled = {c: with_guesses(study, c, guess) for c in conditions}
    guessed = {c: scores for c, scores in filled.items() if len(scores) > len(study.scores(c))}
    covered |= {c: (scores.covered, False) for c, scores in guessed.items()}
    ordered = sorted(
        conditions, key=lambda c: (c != baseline, -(covered[c][0] & gold.covered).sum(), c.id)
    )
    shared = covered[ordered[0]][0] & gold.covered
    least, kept = _LEAST_SHARED * shared.sum(), []
    for condition in ordered:
        if (shared & covered[condition][0]).sum() >= least:
            shared = shared & covered[condition][0]
            kept.append(condition)
    answers = Answers(study, np.flatnonzero(shared), compared=guessed)
    if answers.size > MOST_ITEMS:
        sample = np.random.default_rng(seed).choice(answers.chosen, MOST_ITEMS, replace=False)
        answers = Answers(study, sample, compared=guessed)
    beside = [c for c in neighbours if c.scale.ordered and covered[c][0][shared].all()]
    beside.sort(key=lambda condition: condition.id)
    weighed = [c for c in (*kept, *beside) if covered[c][1]]
    scales = {condition.scale for condition in kept}
    return Pool(
        criterion,
        answers,
        answers.narrowed(gold),
        kept[0].scale if baseline or len(scales) == 1 else gold.scale,
        [Source.of(condition) for condition in kept],
        [Source.of(condition) for condition in beside],
        {Source.of(condition) for condition in weighed},
        {
            Source.of(condition): Source.of(found[0])
            for condition in weighed
            if (found := smaller_relatives(study, condition, weighed))
        },
        [condition for condition in ordered if condition not in kept],
        int(shared.sum()),
        int(
            (np.any([study.scores(c).covered for c in kept], axis=0) & gold.covered & ~shared).sum()
        ),
        [condition for condition in kept if condition in guessed],
    )


def assistants_for(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    """Other judges' probabilities for the same question, the smaller models of the family first
    and in the same order on every range."""
    others = [
        other
        for other in {condition.prompt_id: condition for condition in among}.values()
        if (other.scale, other.criterion) == (main.scale, main.criterion)
        and other.judge != main.judge
        and replace(other, judge=main.judge).prompt_id == main.prompt_id
        and study.probabilities_of(other) is not None
    ]

    def unlikeness(other: Condition) -> tuple[bool, bool, bool, float, str]:
        mine, theirs = (study.judges.get(c.judge, Judge()).tuning for c in (main, other))
        related, trained = _is_smaller_kin(study, other, main), bool(other.provenance.training)
        return not related, trained, mine != theirs, _size(study, other), other.judge

    return sorted(others, key=unlikeness)


def smaller_relatives(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    return [c for c in assistants_for(study, main, among) if _is_smaller_kin(study, c, main)]


def with_guesses(study: Study, condition: Condition, in_a_contest: bool) -> Ratings:
    """A judge must not gain by skipping hard items. Where it leaves many without a score, each gets
    a guess: its median grade, or any verdict."""
    scores, scale = study.scores(condition), condition.scale
    if not (in_a_contest and len(scores)):
        return scores
    judged = judged_items(study, condition)
    skipped = np.flatnonzero(judged & ~scores.covered)
    if len(skipped) <= MOST_UNSCORED * judged.sum():
        return scores
    runs = scores.usual_runs
    guess = np.full(len(skipped), np.median(scores.means[scores.covered]))
    if kind_of(scale) != "graded":
        levels = scale.levels if kind_of(scale) == "nominal" else scale.levels[[0, -1]]
        guess = levels[
            (steady_numbers(study.items.index[skipped], 1)[:, 0] * len(levels)).astype(int)
        ]
    return replace(
        scores,
        item=np.r_[scores.item, skipped.repeat(runs)],
        coder=np.r_[scores.coder, np.tile(np.arange(runs), len(skipped))],
        value=np.r_[scores.value, guess.repeat(runs)],
        order=None,
    )


def _covered(study: Study, condition: Condition) -> tuple[Bools, bool]:
    """Its items, and whether enough of them have probabilities for those to be used."""
    scored = study.scores(condition).covered
    both = scored & items_with_probabilities(study, condition)
    return (both, True) if both.sum() > _LEAST_SHARED * scored.sum() else (scored, False)


def _is_smaller_kin(study: Study, other: Condition, main: Condition) -> bool:
    """Where a size is not known, any relative but its twin may be the smaller."""
    sizes = _size(study, other), _size(study, main)
    related = family_of(study, other.judge) == family_of(study, main.judge)
    twinned = any({other.judge, main.judge} == {*pair} for pair in twins(study))
    return related and not twinned and (sizes[0] < sizes[1] or np.inf in sizes)


def _size(study: Study, condition: Condition) -> float:
    stated = study.judges.get(condition.judge, Judge()).parameters
    return stated or size_in_name(condition.judge) or np.inf


@dataclass(frozen=True)
class Candidate:
    """`name` is the same in every fold. Of two that do as well, the lower `complexity` wins."""

    name: str
    complexity: float
    plan: Recipe


class Candidates:
    def __init__(self, pool: Pool, metric: Metric, budget: int | None) -> None:
        assert metric.goal is not None
        self.pool, self.budget, self._goal = pool, budget or 10**9, metric.goal
        by_rank = bool(metric.goal.pooling and metric.goal.pooling.by_rank)
        self._ridge: Blend = "rank_ridge" if by_rank else "ridge"
        self._readings = self._readings_of(pool.sources)
        self._neighbours = self._readings_of(pool.neighbours) if pool.scale.ordered else []
        # Sources are compared before any map, which only a correlation is fair to.
        closeness = METRICS["spearman" if by_rank else "pearson"] if pool.scale.ordered else metric
        assert closeness.goal is not None
        self._closeness = closeness.goal

    def plain(self, source: Source, calls: int) -> Member:
        """A condition's own runs, as many as `calls` pays for."""
        member = Member(source)
        given = calls_of(member, self.pool.answers)
        readout = self._goal.readout if given > 1 else "given"
        runs = min(calls, MOST_DRAWS) if given > calls else None
        return replace(member, readout=readout, runs=runs)

    def for_training(self, training: TrainingFold) -> Iterator[Candidate]:
        for candidate in self._unpriced(training):
            calls = sum(calls_of(member, self.pool.answers) for member in candidate.plan.members)
            if calls <= self.budget:
                yield candidate

    def _unpriced(self, training: TrainingFold) -> Iterator[Candidate]:
        ranked = self._ranked(self._readings, training)
        best = ranked[0].source
        yield from self._from_runs(best)
        if weighed := [member for member in ranked if member.basis == "probabilities"]:
            yield from self._from_probabilities(weighed[0])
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
        if calls_of(member, self.pool.answers) > 1 and not source.nominal:
            yield Candidate("vote", 0.5, Recipe.alone(replace(member, readout="vote")))
            for target in _TARGETS[:2]:
                weighted = replace(member, readout="mean", calibration=Calibration(target))
                yield Candidate(f"runs to {target}", 3, Recipe.alone(weighted))

    def _from_probabilities(self, reading: Member) -> Iterator[Candidate]:
        member = replace(reading, temperature=1.0)
        greedy = replace(member, readout="greedy")
        yield Candidate("greedy", 0.2, Recipe.alone(greedy))
        counted = self._goal.readout != "given"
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
        leaders = ranked[: min(_WEIGHTED[1], max(self.budget // 2, 1))]
        if others := neighbours[: min(_MOST_NEIGHBOURS, self.budget - len(leaders))]:
            members = [_by_level(leaders[0]), *leaders[1:], *others]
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
    settings = {key: value for key, value in source.settings.items() if key not in SAMPLING}
    return replace(source, temperature=None, settings=settings)


def placed(goal: Goal, scores: Floats, scale: Scale, onto: Scale) -> Floats:
    """Scores in a form that can be pooled with those of another fold's recipe."""
    return goal.pooling.placed(scores) if goal.pooling else converted(scores, scale, onto)
