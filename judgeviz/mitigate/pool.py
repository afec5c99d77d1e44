"""What a search may draw on: the conditions, and the labelled items that all of them have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools
from judgeviz.metrics.ranked import as_ranked
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.answers import Answers, items_with_probabilities
from judgeviz.mitigate.assistants import smaller_relatives
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import (
    Member,
    Recipe,
    Source,
)
from judgeviz.mitigate.scoring import calls_by_item
from judgeviz.results import digest
from judgeviz.stats.enough import share_once
from judgeviz.study.condition import Condition
from judgeviz.study.held_out import held_out, unseen_items, was_chosen
from judgeviz.study.pairing import NEARLY_ALL, by_content, pairings
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

MOST_ITEMS = 10_000
# A condition's probabilities are used if over this share of its scored items have them.
_WITH_PROBABILITIES = 0.8


@dataclass(frozen=True, eq=False)
class Pool:
    """The conditions that a search may use, on labelled items that all of them have.

    Errors are in the units of `scale`. `neighbours` judge other criteria of the same items.
    `labelled` counts the items before any sampling, and `incomplete` those that only some
    conditions scored. Those that are `skipping` were left out, for being behind once their
    unscored items count as guesses.
    """

    answers: Answers
    gold: Ratings
    scale: Scale
    sources: list[Source]
    neighbours: list[Source]
    with_probabilities: set[Source]
    assistants: dict[Source, Source]
    labelled: int
    incomplete: int
    skipping: set[Source]

    @property
    def criterion(self) -> str | None:
        return self.sources[0].criterion

    @cached_property
    def digest(self) -> bytes:
        """Covers everything that a search can read, so that its choice can be cached."""
        answers = self.answers
        read = [
            (
                answers.runs(source),
                calls_by_item(Member(source), answers),
                source in self.with_probabilities and answers.probabilities(source),
                answers.surface(source),
            )
            for source in (*self.sources, *self.neighbours)
        ]
        items = answers.ids.to_numpy(object), answers.groups, answers.fingerprints
        return digest(
            self.sources, self.neighbours, self.assistants, read, items, self.gold, self.scale
        )

    def scored(self, plan: Recipe, seed: int = 0) -> OutOfFold:
        return OutOfFold.of_plan(plan, self.answers, self.gold, self.scale, seed)


def gather_pool(
    study: Study,
    conditions: Sequence[Condition],
    neighbours: Sequence[Condition] = (),
    baseline: Condition | None = None,
    seed: int = 0,
    counting_unscored: bool = False,
) -> Pool:
    """With `counting_unscored`, items that a judge left unscored stay in, as they do in a ranking.
    Otherwise a judge could meet any target by skipping the hard items."""
    gold = study.gold_for(conditions[0].criterion)
    assert gold is not None
    behind = set() if counting_unscored else _behind_by_skipping(study, conditions, baseline)
    conditions = [condition for condition in conditions if condition not in behind]
    usable = {c: _usable_items(study, c) for c in (*conditions, *neighbours)}
    eligible = {c: usable[c][0] & gold.covered & unseen_items(study, c) for c in conditions}
    if counting_unscored:
        samples = {c: Sample.of(study, c).counting_unscored() for c in conditions}
        eligible = {c: sample.items("matched") for c, sample in samples.items()}
    kept, shared = _side_by_side(study, eligible, baseline)
    scores = {condition: study.scores(condition) for condition in kept}
    answers = Answers(study, np.flatnonzero(shared), compared=scores)
    if answers.size > MOST_ITEMS:
        in_order = answers.chosen[answers.fingerprints.argsort(kind="stable")]
        sample = np.random.default_rng(seed).choice(in_order, MOST_ITEMS, replace=False)
        answers = Answers(study, sample, compared=scores)
    beside = [c for c in neighbours if c.scale.ordered and usable[c][0][shared].all()]
    beside.sort(key=lambda c: (by_content(study.scores(c)), c.id))
    with_probabilities = [c for c in (*kept, *beside) if usable[c][1]]
    relatives = {c: smaller_relatives(study, c, with_probabilities) for c in with_probabilities}
    scored_by_some = np.any([given.covered for given in scores.values()], axis=0)
    return Pool(
        answers=answers,
        gold=answers.narrowed(gold),
        scale=kept[0].scale if baseline or len({c.scale for c in kept}) == 1 else gold.scale,
        sources=[Source.of(condition) for condition in kept],
        neighbours=[Source.of(condition) for condition in beside],
        with_probabilities={Source.of(condition) for condition in with_probabilities},
        assistants={Source.of(c): Source.of(kin[0]) for c, kin in relatives.items() if kin},
        labelled=study.responses.count(shared),
        incomplete=study.responses.count(scored_by_some & gold.covered & ~shared),
        skipping={Source.of(condition) for condition in behind},
    )


def _behind_by_skipping(
    study: Study, conditions: Sequence[Condition], baseline: Condition | None
) -> set[Condition]:
    """Those that leave many items unscored, and trail one that does not once those count as
    guesses. A search runs on the items that all have scored, and so would flatter them."""
    samples = {c: Sample.of(study, c).counting_unscored() for c in conditions}
    if not any(sample.at_chance for sample in samples.values()):
        return set()
    kept, shared = _side_by_side(
        study, {c: s.items("matched") for c, s in samples.items()}, baseline
    )
    metric = ranking_metric(*(condition.scale for condition in kept))
    pairing = pairings(
        {c: samples[c].scores for c in kept}, study.responses.repeats, dict.fromkeys(kept, shared)
    )[0]
    ranked = as_ranked(pairing, samples, metric)
    kept, values = list(ranked), (metric.estimate(sample).value for sample in ranked.values())
    figures = dict(zip(kept, np.nan_to_num(list(values), nan=-np.inf), strict=True))
    best = max((figures[c] for c in kept if not samples[c].at_chance), default=-np.inf)
    return {c for c in kept if samples[c].at_chance and figures[c] < best and c != baseline}


def _side_by_side(
    study: Study, eligible: dict[Condition, Bools], baseline: Condition | None
) -> tuple[list[Condition], Bools]:
    """The baseline or the fullest condition, the others that have its items, and those items.

    A version that `improve` chose is fair only on the held-out items. If it has nearly all of
    those, it is worth leaving the other half for.
    """
    held = max(study.responses.count(items & held_out(study)) for items in eligible.values())

    def precedence(c: Condition) -> tuple[object, ...]:
        size = study.responses.count(eligible[c])
        leads = was_chosen(study, c) and size >= NEARLY_ALL * held
        return c != baseline, not leads, -size, by_content(study.scores(c)), c.id

    first, *others = sorted(eligible, key=precedence)
    # A search can do with one condition, so the first is paired with itself, under None, before any
    # other is let in. A thin one is then left out even where it is the only other.
    entrants: dict[Condition | None, Condition] = {None: first} | {c: c for c in (first, *others)}
    paired = pairings(
        {key: study.scores(c) for key, c in entrants.items()},
        study.responses.repeats,
        {key: eligible[c] & eligible[first] for key, c in entrants.items()},
    )
    pairing = next(pairing for pairing in paired if None in pairing.given)
    return [condition for condition in pairing.given if condition], pairing.items


def _usable_items(study: Study, condition: Condition) -> tuple[Bools, bool]:
    """The items on which a condition can be used, and whether its probabilities can be too."""
    scored = study.scores(condition).covered
    both = scored & items_with_probabilities(study, condition)
    share = share_once(study.responses.repeats, both, scored)
    return (both, True) if share > _WITH_PROBABILITIES else (scored, False)
