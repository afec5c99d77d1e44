"""Judges' samples as they are ranked, by the audit and by the tuner alike."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.study.pairing import Key, Pairing, equal_calls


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
    """Before `as_ranked`, where some calls failed: the same, cut by `equal_calls`."""
    samples = {key: whole[key] for key in pairing.given}
    # More runs do not lift accuracy, except by sparing a judge the guesses that a rival has.
    runs_matter = needs_equal_runs(metric) or any(s.at_chance for s in samples.values())
    if not (runs_matter and any(sample.calls for sample in samples.values())):
        return pairing, samples
    calls = {key: sample.calls or sample.scores for key, sample in samples.items()}
    cut = equal_calls(calls, pairing.items)
    if all(cut[key] is calls[key] for key in calls):
        return pairing, samples
    items = pairing.items.copy()
    for sample in samples.values():
        items[sample.uncounted] = True  # They are back in if they now count as guesses.
    samples = {key: sample.cut_to(cut[key]) for key, sample in samples.items()}
    items = np.all([items, *(s.items("matched") for s in samples.values())], axis=0)
    return replace(pairing, given={k: s.scores for k, s in samples.items()}, items=items), samples


def needs_equal_runs(metric: Metric) -> bool:
    """Every decision counts on its own in accuracy, so more runs do not lift it."""
    return metric is not METRICS["accuracy"]


def two_as_ranked(first: Sample, second: Sample, metric: Metric) -> list[Sample]:
    """Two samples from `counting_unscored`, as a ranking would set them side by side."""
    whole = dict(enumerate((first, second)))
    items = whole[0].items("matched") & whole[1].items("matched")
    pairing = Pairing({side: sample.scores for side, sample in whole.items()}, items, [])
    return list(as_ranked(*with_equal_calls(pairing, whole, metric), metric).values())
