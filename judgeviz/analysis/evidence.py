"""All that is measured of one condition, before any judgement on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.comparison import GoldEvidence, compare
from judgeviz.analysis.matched import Matched
from judgeviz.analysis.measure import Resample, measure_alone
from judgeviz.analysis.metrics import METRICS
from judgeviz.analysis.probes import ProbeEvidence
from judgeviz.analysis.ranges import RangeShift, largest_range_shift
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study


@dataclass(frozen=True)
class Evidence:
    condition: Condition
    label: str
    items: int
    scored_items: int
    runs: int
    repeated_items: int
    unscored: int
    reasons: dict[str, int]
    histogram: dict[str, int]
    favourite: str
    constant: bool
    metrics: dict[str, Estimate]
    gold: GoldEvidence | None
    range_shift: RangeShift | None
    probes: ProbeEvidence


def gather(
    study: Study,
    condition: Condition,
    label: str,
    other_ranges: Sequence[Condition],
    resample: Resample,
    human_alpha: Estimate,
    least_items: int,
    probes: ProbeEvidence,
) -> Evidence:
    scores, rows, scale = study.scores(condition), study.decisions_of(condition), condition.scale
    metrics = dict.fromkeys(METRICS, Estimate()) | measure_alone(study, condition, resample)
    metrics["human_alpha"] = human_alpha
    gold = None
    if matched := Matched.of(study, condition):
        against_gold, gold = compare(matched, resample)
        metrics |= against_gold
    per_item = np.bincount(rows["item"].array.codes)
    reasons = rows["reason"].value_counts()
    counts = np.bincount(scale.bin(scores.value), minlength=scale.size)
    return Evidence(
        condition=condition,
        label=label,
        items=int(np.count_nonzero(per_item)),
        scored_items=int(scores.covered.sum()),
        runs=int(per_item.max(initial=0)),
        repeated_items=int((scores.counts > 1).sum()),
        unscored=len(rows) - len(scores),
        reasons={str(reason): int(count) for reason, count in reasons[reasons > 0].items()},
        histogram=dict(zip(scale.names, counts.tolist(), strict=True)),
        favourite=_favourite(scores) if len(scores) else "",
        constant=bool(len(scores) and np.ptp(scores.value) == 0),
        metrics=metrics,
        gold=gold,
        range_shift=largest_range_shift(study, condition, other_ranges, resample, least_items),
        probes=probes,
    )


def _favourite(scores: Ratings) -> str:
    scale, values = scores.scale, scores.value
    if np.ptp(values) == 0:
        return scale.name_of(values[0])
    answers, counts = np.unique(scale.as_given(values), return_counts=True)
    commonest = answers[[counts.argmax()]]
    return scale.names[scale.bin(commonest)[0]] if scale.continuous else scale.name_of(commonest[0])
