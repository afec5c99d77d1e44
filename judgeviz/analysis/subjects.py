"""Which conditions each of the five studies can be made for."""

from collections.abc import Callable, Sequence
from typing import Literal

from judgeviz.analysis.audit import audit
from judgeviz.analysis.comparison import Comparison
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.ranges.remedies import assistants_on
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.analysis.ranges.sweep import sweeps
from judgeviz.analysis.reliability.agreement import has_runs
from judgeviz.study.condition import Condition
from judgeviz.study.families import twin_of
from judgeviz.study.study import Study

Topic = Literal["alignment", "range", "utilization", "self-agreement", "noise"]
NEEDS: dict[Topic, str] = {
    "alignment": (
        "This needs level probabilities, two temperatures, or a base model and its tuned twin."
    ),
    "range": "This needs one judge on two ranges or more, with all else equal.",
    "utilization": "This needs one judge on scales of three sizes or more, with all else equal.",
    "self-agreement": "This needs two runs or more of the same items.",
    "noise": "This needs the same items under rising noise, or with harmless changes.",
}


def subjects(diagnosis: Diagnosis, topic: Topic) -> dict[str, Condition]:
    """By name. Those with the most to show come first, and among them the best ranked."""
    study, seed, thresholds = diagnosis.study, diagnosis.seed, diagnosis.thresholds
    ranked = audit(
        study, seed=seed, thresholds=thresholds, conditions=diagnosis.conditions
    ).best_first
    if topic == "range":
        found = across_ranges(study, ranked)
        found.sort(key=lambda comparison: not assistants_on(study, list(comparison.scores)))
        return _one_of_each(found)
    if topic == "utilization":
        judges = list(dict.fromkeys(condition.judge for condition in ranked))
        found = sweeps(study, ranked)
        found.sort(key=lambda c: (-len(c.scores), judges.index(next(iter(c.scores)).judge)))
        return _one_of_each(found)
    parts = {condition: _PARTS[topic](study, condition) for condition in ranked}
    fullest = sorted(filter(parts.__getitem__, ranked), key=lambda condition: -parts[condition])
    return {study.labels.within_criterion(condition): condition for condition in fullest}


def _one_of_each(comparisons: Sequence[Comparison]) -> dict[str, Condition]:
    """A condition that is in no fuller comparison stands for each."""
    found, seen = {}, set[Condition]()
    for comparison in comparisons:
        found[comparison.label] = min(comparison.scores, key=seen.__contains__)
        seen |= {*comparison.scores}
    return found


def _alignment_parts(study: Study, condition: Condition) -> int:
    heats = {c.temperature for c in study.design.alike(condition, "temperature")} - {None}
    tempered = len(heats) > 1 or study.probabilities_of(condition) is not None
    if not condition.scale.ordered or condition.scale.size < 3:
        return 0
    return tempered + 2 * bool(twin_of(study, condition))


def _run_parts(study: Study, condition: Condition) -> int:
    runs, warm = study.scores(condition).counts.max(initial=0), condition.temperature != 0
    if warm and study.probabilities_of(condition) is not None:
        return 3
    return has_runs(study, condition) * (1 + warm * (1 + int(runs > 2)))


_PARTS: dict[str, Callable[[Study, Condition], int]] = {
    "alignment": _alignment_parts,
    "self-agreement": _run_parts,
    "noise": lambda study, condition: bool(study.design.probes(condition, "noise")),
}
