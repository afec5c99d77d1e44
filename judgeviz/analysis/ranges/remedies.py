"""The papers' remedies side by side. Whatever is chosen with gold is measured out of fold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from judgeviz.analysis.comparison import Comparison, compare, like_with_like
from judgeviz.arrays import Bools
from judgeviz.metrics.readouts import Accuracy, windows
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.candidates import STRENGTHS, smaller_relatives
from judgeviz.mitigate.out_of_fold import FOLDS, BeforeAfter, OutOfFold
from judgeviz.mitigate.recipe import Calibration, Contrast, Member, Recipe, Source
from judgeviz.mitigate.scoring import (
    DEFAULT_DRAWS,
    Answers,
    items_with_probabilities,
    sampling_temperature,
)
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study
from judgeviz.tables import Row

_TEMPERATURES = (0.2, 0.4, 0.7, 1.0, 1.5, 2.0)
_LEAST_LABELS = 2 * FOLDS
_SPEARMAN = METRICS["spearman"]


def remedy_rows(
    study: Study, judged: Sequence[Condition], seed: int
) -> Iterator[tuple[Condition, Row]]:
    """Temperature, calibration and range, for one condition or twins (Sato et al., arXiv
    2601.16444). Every score is the mean of as many runs, and `choice` is the one on all gold."""
    weighed = all(items_with_probabilities(study, condition).any() for condition in judged)

    def others(condition: Condition, factor: Factor) -> list[Condition]:
        alike = (c for c in study.design.alike(condition, factor) if c.scale.ordered)
        return [
            c for c in alike if not weighed or (factor == "scale" and study.probabilities_of(c))
        ]

    every = [
        *judged,
        *(c for one in judged for f in ("scale", "temperature") for c in others(one, f)),
    ]
    scores = {
        c: study.scores(c).on(items_with_probabilities(study, c)) if weighed else study.scores(c)
        for c in every
    }
    compared = next(
        (
            c
            for c in compare(study, scores, "judge", "scale", "temperature")
            if {*judged} <= {*c.scores}
        ),
        like_with_like(study, {c: scores[c] for c in judged}, "judge"),
    )
    if not (judged[0].scale.ordered and (rated := _rated(study, compared, compared.items))):
        return
    answers, gold = rated

    def member(condition: Condition) -> Member:
        heat = sampling_temperature(condition)
        source = Source.of(condition)
        return (
            Member(source, "probabilities", "mean", DEFAULT_DRAWS, heat)
            if weighed
            else Member(source)
        )

    held = replace(compared, varies=("judge",), scores={c: compared.scores[c] for c in judged})
    said = held.on(answers.items).held(f"the mean of {DEFAULT_DRAWS} draws" * weighed)
    for condition in judged:
        given = member(condition)
        ranges, heats = (
            [
                member(c)
                for c in others(condition, factor)
                if c in compared.scores and c != condition
            ]
            for factor in ("scale", "temperature")
        )
        heats = [replace(given, temperature=heat) for heat in _TEMPERATURES] if weighed else heats
        before = OutOfFold.of_plan(Recipe.alone(given), answers, gold, condition.scale)
        tried = {"As given": before}
        if heats:
            tried["Temperature"] = _best([given, *heats], answers, gold, seed)
        if weighed or answers.runs(given.source).counts.max() > 1:
            plan = Recipe.alone(replace(given, readout="mean", calibration=Calibration("gold")))
            tried["Calibration"] = OutOfFold.of_plan(plan, answers, gold, condition.scale, seed)
        if ranges:
            tried["Range"] = _best([given, *ranges], answers, gold, seed)
        for remedy, after in tried.items() if len(tried) > 1 else ():
            chosen, change = (
                after.final.members[0],
                BeforeAfter(before, after, seed).change("spearman"),
            )
            heat = chosen.temperature if weighed else chosen.source.temperature
            choice = {"Temperature": numeral(heat or 0), "Range": chosen.source.scale}.get(remedy)
            figures = {"spearman": change.after, "gain": change.difference}
            yield condition, {"remedy": remedy, "choice": choice} | figures | {"held": said}


def contrast_rows(
    study: Study, ranges: Comparison, resampling: Resampling
) -> Iterator[tuple[Condition, Row]]:
    """Greedy on each range, and less a smaller model of the family, the same one on every range
    (Fujinuma, arXiv 2510.18196). Without probabilities, one run stands in for greedy."""
    first = next(iter(ranges.scores))
    weighed = np.all(
        [ranges.items, *(items_with_probabilities(study, c) for c in ranges.scores)], axis=0
    )
    if not _rated(study, ranges, weighed):
        accuracy = Accuracy(_SPEARMAN, ranges.items, usable_gold(study, first), resampling)
        for condition, scores in ranges.scores.items():
            figure = accuracy.estimate(accuracy.draws(windows(scores, 1)))
            row = {
                "readout": "one run",
                "spearman": figure,
                "held": ranges.held("one run at a time"),
            }
            yield condition, row
        return
    assistants = assistants_on(study, list(ranges.scores))
    helped = np.all(
        [weighed, *(items_with_probabilities(study, c) for c in assistants.values())], axis=0
    )
    if not (rated := _rated(study, ranges, helped)):
        rated, assistants = _rated(study, ranges, weighed), {}
    assert rated is not None
    (answers, gold), seed = rated, resampling.seed
    held = ranges.on(answers.items).held("greedy")
    for condition in ranges.scores:
        greedy = Member(Source.of(condition), "probabilities", "greedy")
        before = OutOfFold.of_plan(Recipe.alone(greedy), answers, gold, condition.scale)
        row = {"readout": "greedy", "spearman": before.estimate(_SPEARMAN, resampling)}
        if assistant := assistants.get(condition):
            less = (replace(greedy, contrast=Contrast(Source.of(assistant), s)) for s in STRENGTHS)
            after = _best([greedy, *less], answers, gold, seed)
            change, chosen = (
                BeforeAfter(before, after, seed).change("spearman"),
                after.final.members[0],
            )
            row |= {"contrastive": change.after, "gain": change.difference}
            row["assistant"] = assistant.judge
            row["strength"] = chosen.contrast.strength if chosen.contrast else 0.0
        yield condition, row | {"held": held}


def assistants_on(study: Study, ranges: Sequence[Condition]) -> dict[Condition, Condition]:
    """The smaller relative that has the most of these ranges, on each that it has."""
    kin = {
        condition: smaller_relatives(study, condition, study.design.plain) for condition in ranges
    }
    counts = Counter(other.judge for others in kin.values() for other in others)
    judge = max(counts, key=counts.__getitem__, default=None)
    return {c: other for c, others in kin.items() for other in others if other.judge == judge}


def _rated(study: Study, compared: Comparison, items: Bools) -> tuple[Answers, Ratings] | None:
    gold = usable_gold(study, next(iter(compared.scores)))
    if gold is None or (items & gold.covered).sum() < _LEAST_LABELS:
        return None
    answers = Answers(study, np.flatnonzero(items & gold.covered), compared=compared.scores)
    return answers, answers.narrowed(gold)


def _best(members: Sequence[Member], answers: Answers, gold: Ratings, seed: int) -> OutOfFold:
    plans = list(dict.fromkeys(map(Recipe.alone, members)))
    return OutOfFold.of_best(plans, answers, gold, _SPEARMAN, seed)
