"""Judges' samples as they are ranked, by the audit and by the tuner alike."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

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


def with_equal_calls(
    pairing: Pairing[Key], whole: Mapping[Key, Sample], metric: Metric
) -> tuple[Pairing[Key], dict[Key, Sample]]:
    """Before `as_ranked`. A call that gave no score is a run too. Otherwise a judge's further runs
    would be retries that the others never had."""
    samples = {key: whole[key] for key in pairing.given}
    if not (needs_equal_runs(metric) and any(sample.calls for sample in samples.values())):
        return pairing, samples
    asked = replace(pairing, given={key: s.calls or s.scores for key, s in samples.items()})
    for key, calls in asked.scores.items():
        if samples[key].calls and len(calls) < len(asked.all_runs[key]):
            failed = np.isnan(calls.value)
            cut = replace(samples[key], scores=calls.keep(~failed), unscored=calls.item[failed])
            samples[key] = cut.counting_unscored()
    items = np.all([pairing.items, *(s.items("matched") for s in samples.values())], axis=0)
    return replace(pairing, given={k: s.scores for k, s in samples.items()}, items=items), samples


def needs_equal_runs(metric: Metric) -> bool:
    """Every decision counts on its own in accuracy, so more runs do not lift it."""
    return metric is not METRICS["accuracy"]


def two_as_ranked(first: Sample, second: Sample, metric: Metric) -> list[Sample]:
    """Two samples from `counting_unscored`, as a ranking would set them side by side."""
    whole = dict(enumerate((first, second)))
    items = whole[0].items("matched") & whole[1].items("matched")
    pairing = Pairing({side: sample.scores for side, sample in whole.items()}, items, [])
    return list(as_ranked(pairing, whole, metric).values())
