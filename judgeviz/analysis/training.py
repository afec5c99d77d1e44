"""Adapters beside the model that they adapt, on items that none of them was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.draws import (
    gap_estimate,
    metric_draws,
    metric_estimate,
    on_equal_terms,
    usable_gold,
)
from judgeviz.analysis.tidy import Row
from judgeviz.stats.resampling import Draws, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import TRAINED_ON_ITEM, TRAINING

UNTRAINED, PLAIN, REGULARISED = "untrained", "plain loss", "regularised loss"
_OF_NUMBERS = ("utilization", "spearman", "mae")
_OF_LABELS = ("utilization", "balanced_accuracy")


@dataclass(frozen=True)
class Trained:
    """One model and its adapters, on one range."""

    conditions: list[Condition]
    items: int
    resampler: Resampler
    draws: list[dict[str, Draws]]

    def about(self, condition: Condition) -> Row:
        made = condition.provenance.get(TRAINING) or self.conditions[-1].provenance[TRAINING]
        scale = str(condition.scale)
        return {
            "model": made["base_judge"],
            "range": scale,
            "trained_on_range": scale == made["scale"],
        } | ({"criterion": condition.criterion} if condition.criterion else {})


def training_rows(auditor: Auditor) -> Iterator[Row]:
    for trained in _trained(auditor):
        for condition, draws in zip(trained.conditions, trained.draws, strict=True):
            yield (
                {"judge": condition.judge, "training": _training_of(condition)}
                | trained.about(condition)
                | {"items": trained.items}
                | {name: metric_estimate(name, draws[name], trained.resampler) for name in draws}
            )


def training_differences(auditor: Auditor) -> Iterator[Row]:
    """What training changed, and what the regularisers added to the plain loss."""
    for trained in _trained(auditor):
        measured = zip(trained.conditions, trained.draws, strict=True)
        for (old, before), (new, after) in combinations(measured, 2):
            yield (
                {"judge": new.judge, "against": old.judge}
                | trained.about(new)
                | {
                    f"{name}_difference": gap_estimate(
                        name, after[name], before[name], trained.resampler
                    )
                    for name in after
                }
            )


def _training_of(condition: Condition) -> str:
    made = condition.provenance.get(TRAINING)
    return UNTRAINED if made is None else REGULARISED if made["regularised"] else PLAIN


def _trained(auditor: Auditor) -> list[Trained]:
    return auditor.remember("trained", lambda: list(_measure(auditor)))


def _measure(auditor: Auditor) -> Iterator[Trained]:
    study = auditor.study
    adapted: dict[Condition, list[Condition]] = {}
    for condition in auditor.plain:
        if made := condition.provenance.get(TRAINING):
            adapted.setdefault(replace(condition, judge=made["base_judge"]), []).append(condition)
    for base, adapters in adapted.items():
        if (gold := usable_gold(study, adapters[0])) is None:
            continue
        adapters.sort(key=lambda condition: condition.provenance[TRAINING]["regularised"])
        conditions = [own for own in auditor.plain if own == base] + adapters
        unseen = gold.covered.copy()
        for decisions in map(study.decisions_of, adapters):
            unseen[decisions["item"].cat.codes[decisions["note"] == TRAINED_ON_ITEM]] = False
        scores = on_equal_terms(*(study.scores(own).on(unseen) for own in conditions))
        if (items := scores[0].covered).sum() < 2:
            continue
        resampler = auditor.resample(items)
        names = _OF_NUMBERS if base.scale.ordered else _OF_LABELS
        draws = [
            {name: metric_draws(name, own, gold, resampler) for name in names} for own in scores
        ]
        yield Trained(conditions, int(items.sum()), resampler, draws)
