"""Which conditions each of the five published studies can be repeated on."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.ranges.remedies import assistants_on
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.analysis.ranges.sweep import prompt_of, sweeps
from judgeviz.analysis.reliability.agreement import has_runs
from judgeviz.analysis.reliability.temperature import has_temperatures
from judgeviz.study.condition import Condition
from judgeviz.study.families import twin_of
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

Topic = Literal["alignment", "range", "utilization", "self-agreement", "noise"]


def subjects(diagnosis: Diagnosis, topic: Topic) -> dict[str, Condition]:
    """By name. Those with the most to show come first, and among them the best ranked."""
    study, ranked = diagnosis.study, best_first(diagnosis)
    evidence = _EVIDENCE[topic](study, ranked)
    fullest = sorted((c for c in ranked if evidence[c]), key=lambda c: -evidence[c])
    return {study.labels.within_criterion(condition): condition for condition in fullest}


def best_first(diagnosis: Diagnosis) -> list[Condition]:
    audit = Audit(diagnosis.study, diagnosis.conditions, diagnosis.seed, diagnosis.thresholds)
    return audit.best_first


def _for_alignment(study: Study, conditions: Sequence[Condition]) -> Counter[Condition]:
    """A twin shows more than other temperatures do."""
    graded = [c for c in conditions if kind_of(c.scale) == "graded"]
    tempered = Counter(c for c in graded if has_temperatures(study, c))
    return tempered + Counter({c: 2 for c in graded if twin_of(study, c)})


def _for_ranges(study: Study, conditions: Sequence[Condition]) -> Counter[Condition]:
    """With a smaller model of its family, a judge can also show contrastive decoding."""
    evidence = Counter[Condition]()
    for ranges in across_ranges(study, conditions):
        shown = 2 if assistants_on(study, list(ranges.scores)) else 1
        evidence |= Counter(dict.fromkeys(ranges.scores, shown))
    return evidence


def _for_utilization(study: Study, conditions: Sequence[Condition]) -> Counter[Condition]:
    """The more sizes of scale, the better."""
    sizes = Counter[tuple[str | None, ...]]()
    for sweep in sweeps(study, conditions):
        sizes |= Counter({prompt_of(sweep.first): len(sweep.scores)})
    return Counter({c: sizes[prompt_of(c)] for c in conditions})


def _for_runs(study: Study, conditions: Sequence[Condition]) -> Counter[Condition]:
    """A vote takes a temperature above 0, and three runs or the probabilities to simulate them."""
    evidence = Counter[Condition]()
    for c in conditions:
        can_vote = study.scores(c).runs.max(initial=0) > 2 or study.probabilities_of(c) is not None
        if c.temperature != 0 and can_vote:
            evidence[c] = 3
        elif has_runs(study, c):
            evidence[c] = 1 if c.temperature == 0 else 2
    return evidence


def _for_noise(study: Study, conditions: Sequence[Condition]) -> Counter[Condition]:
    return Counter(c for c in conditions if study.design.probes(c, "noise"))


# How much of each study the conditions can show. Zero is nothing.
_EVIDENCE = {
    "alignment": _for_alignment,
    "range": _for_ranges,
    "utilization": _for_utilization,
    "self-agreement": _for_runs,
    "noise": _for_noise,
}
