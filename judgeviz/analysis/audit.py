"""A study's metrics, findings and verdicts."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import pandas as pd

from judgeviz import progress
from judgeviz.analysis.evidence import Evidence, gather
from judgeviz.analysis.findings import Finding, Thresholds, find_faults
from judgeviz.analysis.gold import GoldSummary, summarise_gold
from judgeviz.analysis.labels import Labels
from judgeviz.analysis.measure import Resample
from judgeviz.analysis.probes import gather_probes
from judgeviz.analysis.ranges import across_ranges
from judgeviz.analysis.ranking import Ranker
from judgeviz.analysis.serialise import audit_to_dict
from judgeviz.analysis.verdict import Verdict, give_verdict
from judgeviz.stats.resampling import Estimate, Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Experiment, experiment_of, plain_conditions, unprobed
from judgeviz.study.study import Study

T = TypeVar("T")

_FEW_GROUPS = 20
_MOST_REMEMBERED = 256


@dataclass(frozen=True)
class ConditionAudit(Evidence):
    """A condition's evidence, and the outcome of every check that did not pass."""

    checks: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "found"]

    @property
    def possible(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "possible"]

    @property
    def unchecked(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "unchecked"]


@dataclass(frozen=True)
class Audit:
    study: Study
    conditions: list[ConditionAudit]
    verdicts: list[Verdict]
    gold: dict[str | None, GoldSummary]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """What `judgeviz audit --json` prints."""
        return audit_to_dict(self)

    def to_frame(self) -> pd.DataFrame:
        """A row a condition, with each metric and its `_low` and `_high`."""
        rows = self.to_dict()["conditions"]
        named = ("id", "judge", "variant", "criterion", "scale", "temperature", "items", "runs")
        return pd.DataFrame(
            {name: row[name] for name in named}
            | {
                f"{name}_{end}".removesuffix("_value"): number
                for name, estimate in found.metrics.items()
                for end, number in vars(estimate).items()
            }
            | {"findings": " ".join(finding.kind for finding in found.findings)}
            for row, found in zip(rows, self.conditions, strict=True)
        )


def audit(study: Study, *, seed: int = 0, thresholds: Thresholds | None = None) -> Audit:
    """Measure every condition against gold, list its faults and say which to use."""
    return Auditor(study, seed, thresholds).audit(study.conditions)


class Auditor:
    """Audits any choice of a study's conditions, measuring each only once, however many threads
    ask for it."""

    def __init__(self, study: Study, seed: int = 0, thresholds: Thresholds | None = None) -> None:
        self.study, self.seed, self.thresholds = study, seed, thresholds or Thresholds()
        self.labels = Labels(study.conditions)
        # Not a method: the ranker would then hold the auditor, and keep it from being freed.
        self.resample: Resample = partial(Resampler, groups=study.groups, seed=seed)
        self._ranker = Ranker(study, self.resample, self.thresholds.too_few)
        self._conditions: dict[str, ConditionAudit] = {}
        self._gold: dict[str | None, GoldSummary | None] = {}
        self._ranges: dict[Condition, list[Condition]] = {}
        self._probes: dict[tuple[Condition, Experiment | None], list[Condition]] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._turns: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self.plain = plain_conditions(study.conditions)
        self._ranked = {condition.id for condition in self.plain}
        for condition in self.plain:
            self._ranges.setdefault(across_ranges(condition), []).append(condition)
        for condition in filter(experiment_of, study.conditions):
            key = unprobed(condition), experiment_of(condition)
            self._probes.setdefault(key, []).append(condition)

    def audit(self, conditions: Sequence[Condition]) -> Audit:
        unmeasured = [own for own in conditions if own.id not in self._conditions]
        for done, condition in enumerate(unmeasured):
            step = f"Measuring condition {done + 1:,} of {len(unmeasured):,}"
            progress.report(step, done / len(unmeasured))
            self.condition(condition)
        audited = [self.condition(condition) for condition in conditions]
        ranked = [condition for condition in conditions if condition.id in self._ranked]
        criteria = dict.fromkeys(condition.criterion for condition in ranked)
        verdicts = [self._verdict([c for c in ranked if c.criterion == own]) for own in criteria]
        gold = {criterion: found for criterion in criteria if (found := self.gold(criterion))}
        return Audit(self.study, audited, verdicts, gold, self.warnings())

    def condition(self, condition: Condition) -> ConditionAudit:
        with self._turn(condition):
            if condition.id not in self._conditions:
                self._conditions[condition.id] = self._measure(condition)
        return self._conditions[condition.id]

    def gold(self, criterion: str | None) -> GoldSummary | None:
        if criterion not in self._gold:
            ratings = self.study.gold_for(criterion)
            self._gold[criterion] = summarise_gold(ratings, self.resample) if ratings else None
        return self._gold[criterion]

    def probes(self, condition: Condition, experiment: Experiment) -> list[Condition]:
        """An experiment's arms on a condition. Only option orders can do without a plain one."""
        if experiment_of(condition) and (experiment != "order" or condition.id not in self._ranked):
            return []
        return self._probes.get((unprobed(condition), experiment), [])

    def unreliable(self, conditions: Sequence[Condition]) -> set[str]:
        audited = (self.condition(condition) for condition in conditions)
        return {a.condition.id for a in audited if any(f.kind == "unreliable" for f in a.findings)}

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """Any other result on this study, made once while it is among the latest."""
        with self._turn(key):
            if (found := self._remembered.get(key, self)) is self:
                found = self._remembered[key] = make()
                for oldest in list(self._remembered)[:-_MOST_REMEMBERED]:
                    self._remembered.pop(oldest, None)
        return found

    def warnings(self) -> list[str]:
        study, warnings = self.study, list(self.study.warnings)
        if study.groups is not None and (groups := study.groups.max(initial=0) + 1) < _FEW_GROUPS:
            warnings.append(
                f"Intervals resample whole groups, and with only {groups} they are rough. If the "
                "column is a slice and its items are independent, do not map it as group."
            )
        for note, count in study.decisions["note"].value_counts().items():
            if count:
                warnings.append(f"For {count:,} decisions, {note}.")
        sampled = {(c.judge, c.provenance.get("sampled_because")) for c in study.conditions}
        warnings += sorted(
            f"{judge} was sampled and has no stored probabilities, because {why}."
            for judge, why in sampled
            if why
        )
        return warnings

    def _turn(self, work: Hashable) -> RLock:
        return self._turns.setdefault(work, RLock())

    def _measure(self, condition: Condition) -> ConditionAudit:
        gold, least = self.gold(condition.criterion), self.thresholds.too_few
        evidence = gather(
            self.study,
            condition,
            self.labels.full(condition),
            self._ranges.get(across_ranges(condition), []),
            self.resample,
            gold.metrics["human_alpha"] if gold else Estimate(),
            least,
            gather_probes(self.study, condition, self.probes, self.resample, least),
        )
        checks = find_faults(evidence, self.thresholds) if condition.id in self._ranked else []
        return ConditionAudit(**vars(evidence), checks=checks)

    def _verdict(self, conditions: list[Condition]) -> Verdict:
        return self.remember(("verdict", *conditions), lambda: self._judge(conditions))

    def _judge(self, conditions: list[Condition]) -> Verdict:
        findings = {condition.id: self.condition(condition).findings for condition in conditions}
        unreliable = self.unreliable(conditions)
        ranking = self._ranker.rank(conditions, unreliable)
        thin = set(ranking.thin)
        full = [rank.condition for rank in ranking.ranks if rank.condition not in thin]
        wider = self._ranker.rank(full, unreliable) if thin else None
        return give_verdict(self.study, ranking, wider, self.labels, findings, self.thresholds)
