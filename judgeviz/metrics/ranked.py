"""Judges' samples as they are ranked, by the audit and by the tuner alike."""

from collections.abc import Mapping
from dataclasses import replace

from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.study.pairing import Key, Pairing


def as_ranked(
    pairing: Pairing[Key], whole: Mapping[Key, Sample], metric: Metric
) -> dict[Key, Sample]:
    """Each sample on the common items, and with equal runs if the metric needs that."""
    paired = pairing.scores if needs_equal_runs(metric) else pairing.all_runs
    return {
        condition: whole[condition]
        if scores is whole[condition].scores and pairing.items.all()
        else replace(whole[condition].on(pairing.items), scores=scores)
        for condition, scores in paired.items()
    }


def needs_equal_runs(metric: Metric) -> bool:
    """Every decision counts on its own in accuracy, so more runs do not lift it."""
    return metric is not METRICS["accuracy"]


def two_as_ranked(first: Sample, second: Sample, metric: Metric) -> list[Sample]:
    """Two samples from `counting_unscored`, as a ranking would set them side by side."""
    whole = dict(enumerate((first, second)))
    items = whole[0].items("matched") & whole[1].items("matched")
    pairing = Pairing({side: sample.scores for side, sample in whole.items()}, items, [])
    return list(as_ranked(pairing, whole, metric).values())
