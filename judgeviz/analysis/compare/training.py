"""Adapters beside the model that they adapt, on items that none of them was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample, common_gold, resampling_of
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.pairing import pair
from judgeviz.study.study import Study
from judgeviz.tables import Row

UNTRAINED, PLAIN, REGULARISED = "untrained", "plain loss", "regularised loss"


@dataclass(frozen=True)
class Trained:
    """One model and its adapters on one range, with their scores on so many common `items`."""

    conditions: list[Condition]
    items: int
    samples: list[Sample]
    metrics: list[Metric]

    def about(self, condition: Condition) -> Row:
        """The cells that say which model, range and criterion a row is about."""
        made = condition.provenance.training or self.conditions[-1].provenance.training
        assert made is not None
        scale = str(condition.scale)
        return {
            "model": made.base_judge,
            "range": scale,
            "trained_on_range": scale == made.scale,
        } | ({"criterion": condition.criterion} if condition.criterion else {})


def training_rows(study: Study) -> Iterator[Row]:
    """The metrics of each adapter, and of the model that it adapts."""
    for trained in _trained(study):
        for condition, sample in zip(trained.conditions, trained.samples, strict=True):
            yield (
                {"judge": condition.judge, "training": _training_of(condition)}
                | trained.about(condition)
                | {"items": trained.items, "metric": ranking_metric(condition.scale).name}
                | {metric.name: metric.estimate(sample) for metric in trained.metrics}
            )


def training_differences(study: Study) -> Iterator[Row]:
    """What training changed, and what the regularisers added to the plain loss."""
    for trained in _trained(study):
        measured = zip(trained.conditions, trained.samples, strict=True)
        for (old, before), (new, after) in combinations(measured, 2):
            yield (
                {"judge": new.judge, "against": old.judge}
                | trained.about(new)
                | {
                    f"{metric.name}_difference": metric.difference(after, before)
                    for metric in trained.metrics
                }
            )


def _training_of(condition: Condition) -> str:
    made = condition.provenance.training
    return UNTRAINED if made is None else REGULARISED if made.regularised else PLAIN


def _trained(study: Study) -> Iterator[Trained]:
    adapted: dict[Condition, list[Condition]] = {}
    for condition in study.design.plain:
        if made := condition.provenance.training:
            adapted.setdefault(replace(condition, judge=made.base_judge), []).append(condition)
    for base, adapters in adapted.items():
        if (gold := common_gold(study, adapters)) is None:
            continue
        adapters.sort(key=lambda condition: _training_of(condition) == REGULARISED)
        conditions = [c for c in study.design.plain if c == base] + adapters
        paired = pair(
            {c: study.scores(c).on(gold.covered) for c in conditions}, study.responses.repeats
        )
        if paired.size < 2:
            continue
        error = ["mae"] if kind_of(base.scale) == "graded" else []
        names = ["utilization", ranking_metric(base.scale).name, *error]
        samples = [
            Sample(ratings, gold, resampling_of(study)) for ratings in paired.scores.values()
        ]
        yield Trained(list(paired.scores), paired.size, samples, [METRICS[name] for name in names])
