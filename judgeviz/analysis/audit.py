"""A study's metrics, findings and verdicts."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from judgeviz import progress
from judgeviz.analysis.errors.slices import metrics_by
from judgeviz.analysis.errors.summary import outcome
from judgeviz.analysis.scorecard.checks import find_faults
from judgeviz.analysis.scorecard.evidence import Evidence, gather
from judgeviz.analysis.scorecard.findings import ONCE_A_JUDGE, THRESHOLDS, Finding, Thresholds
from judgeviz.analysis.scorecard.ranking import GoldSummary, Ranking, rank, summarise_gold
from judgeviz.analysis.scorecard.verdict import Verdict, give_verdict
from judgeviz.metrics.table import METRICS, ranking_metric, shown_metrics
from judgeviz.numerals import counted, listed
from judgeviz.results import per_study
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.kinds import kind_of
from judgeviz.study.notice import Notice
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text, tidy

_FEW_GROUPS = 20
_SECONDS_UNREPORTED = 0.2
_ROWS_PRINTED = 10


@dataclass(frozen=True, repr=False)
class ConditionAudit(Evidence):
    """A condition's evidence, and the outcome of every check that did not pass."""

    checks: list[Finding]

    def __repr__(self) -> str:
        kinds = ", ".join(finding.kind for finding in self.findings) or "no findings"
        return f"ConditionAudit({self.label!r}, {self.items:,} items, {kinds})"

    @property
    def findings(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "found"]

    @property
    def possible(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "possible"]

    @property
    def unchecked(self) -> list[Finding]:
        return [check for check in self.checks if check.status == "unchecked"]


@dataclass(frozen=True, repr=False)
class Audit:
    """Each condition's metrics and findings, and a verdict for each criterion."""

    study: Study
    conditions: list[ConditionAudit]
    verdicts: list[Verdict]
    gold: dict[str | None, GoldSummary]
    seed: int
    thresholds: Thresholds

    @property
    def warnings(self) -> list[str]:
        said = [notice.message for notice in notices_on(self.study)]
        withheld: dict[str, dict[str, None]] = {}
        for found in self.conditions:
            shown = {
                ranking_metric(found.condition.scale).name,
                *shown_metrics(found.condition.scale),
            }
            for name in (name for name in found.withheld if name in shown):
                withheld.setdefault(found.withheld[name], {})[METRICS[name].in_a_sentence] = None
        return said + [
            f"A condition has no interval for {listed(list(names))} where {why}."
            for why, names in withheld.items()
        ]

    @property
    def best_first(self) -> list[Condition]:
        ranked = [rank.condition for verdict in self.verdicts for rank in verdict.ranking.ranks]
        return list(dict.fromkeys([*ranked, *(found.condition for found in self.conditions)]))

    def __repr__(self) -> str:
        return as_text(*self._summary())

    def _repr_html_(self) -> str:
        return as_html(*self._summary())

    def by(self, column: str) -> pd.DataFrame:
        """A row for each ranked condition and slice of an item column, with every metric."""
        return tidy(
            {"id": c.id, "label": self.study.labels.full(c)} | row
            for c in filter(self.study.design.is_plain, self.best_first)
            for row in metrics_by(self.study, c, column, list(METRICS), self.seed)
        )

    def to_dict(self, by: str | None = None) -> dict[str, Any]:
        """What `judgeviz audit --json` prints. `by` adds each condition's slices of that column."""
        study = self.study
        scored = int(study.decisions["score"].count())
        return {
            "rows": {
                "read": study.rows_read,
                "scored": scored,
                "unscored": len(study.decisions) - scored,
                "gold": int(study.gold["score"].count()),
            },
            "warnings": self.warnings,
            "conditions": [
                _condition(found) | self._errors(found, by) for found in self.conditions
            ],
            "verdicts": [_verdict(verdict) for verdict in self.verdicts],
            "gold": [
                {
                    "criterion": criterion,
                    "scale": str(gold.scale),
                    "source": study.gold_source or None,
                    "items": gold.items,
                    "raters": gold.raters,
                    "metrics": _estimates(gold.metrics),
                    "ceiling": _estimates(gold.ceiling),
                }
                for criterion, gold in self.gold.items()
            ],
        }

    def to_frame(self) -> pd.DataFrame:
        """A row a condition, with each metric and its `_low` and `_high`."""
        named = ("id", "judge", "variant", "criterion", "scale", "temperature", "items", "runs")
        return tidy(
            {name: row[name] for name in named}
            | found.metrics
            | {"findings": " ".join(finding.kind for finding in found.findings)}
            for row, found in zip(map(_condition, self.conditions), self.conditions, strict=True)
        )

    def _errors(self, found: ConditionAudit, by: str | None) -> dict[str, Any]:
        errors: dict[str, Any] = {
            "effects": [
                {"feature": e.feature, "system": e.of or None, "own": e.own, "basis": e.basis}
                | e.estimate.to_dict()
                | {"outcome": outcome(found, self.thresholds, e)}
                for e in found.effects
            ],
            "weak_slices": [
                vars(weak) | {"excess": weak.excess.to_dict()} for weak in found.weak_slices or []
            ],
        }
        if by is not None:
            errors["slices"] = [
                {
                    "column": by,
                    "value": row["slice"],
                    "items": row["items"],
                    "matched": row["matched"],
                }
                | {"metrics": {name: row[name].to_dict() for name in METRICS}}
                for row in metrics_by(self.study, found.condition, by, list(METRICS), self.seed)
            ]
        return errors

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        lines = [f"Audit of {self.study.name}: {len(self.conditions):,} conditions."]
        findings, rows = {found.condition: found.findings for found in self.conditions}, []
        for verdict in self.verdicts:
            lines.append(": ".join(filter(None, (verdict.criterion, verdict.headline))))
            metric = METRICS[verdict.ranking.metric]
            rows += [
                {
                    "Condition": self.study.labels.full(ranked.condition),
                    metric.title: metric.with_interval(ranked.estimate),
                    "Findings": " ".join(found.kind for found in findings[ranked.condition]),
                }
                for ranked in verdict.ranking.ranks[: max(_ROWS_PRINTED // len(self.verdicts), 1)]
            ]
        if len(rows) < len(self.conditions):
            lines.append("These are the leaders; to_frame() has every condition and metric.")
        return lines, pd.DataFrame(rows).fillna("")


def audit(
    study: Study,
    *,
    seed: int = 0,
    thresholds: Thresholds | None = None,
    conditions: Sequence[Condition] | None = None,
) -> Audit:
    """Measure every condition against gold, list its faults and say which to use.

    Parameters
    ----------
    study
        From `read_study` or `run`.
    seed
        Moves the intervals.
    thresholds
        Where each finding begins.
    conditions
        Some of `study.conditions`, to audit and rank only those.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> gold = [1, 2, 3, 4, 5] * 8
    >>> table = pd.DataFrame({"score": [max(level, 4) for level in gold], "gold": gold})
    >>> (found,) = judgeviz.audit(judgeviz.read_study(table, scale="1-5")).conditions
    >>> found.metrics["top_share"].value, [finding.kind for finding in found.findings]
    (0.8, ['spike', 'compressed', 'shifted'])
    """
    chosen, thresholds = (
        study.design.conditions if conditions is None else conditions,
        thresholds or THRESHOLDS,
    )
    audited, began = [], time.monotonic()
    for done, condition in enumerate(chosen):
        if time.monotonic() - began > _SECONDS_UNREPORTED:
            step = f"Measuring condition {done + 1:,} of {len(chosen):,}"
            progress.report(step, done / len(chosen))
        audited.append(audit_condition(study, condition, seed, thresholds))
    criteria: dict[str | None, list[Condition]] = {}
    for condition in filter(study.design.is_plain, chosen):
        criteria.setdefault(condition.criterion, []).append(condition)
    verdicts = [_judge(study, tuple(ranked), seed, thresholds) for ranked in criteria.values()]
    gold = {name: found for name in criteria if (found := summarise_gold(study, name, seed))}
    return Audit(study, _once_a_judge(audited), verdicts, gold, seed, thresholds)


@per_study
def audit_condition(
    study: Study, condition: Condition, seed: int = 0, thresholds: Thresholds = THRESHOLDS
) -> ConditionAudit:
    evidence = gather(study, condition, seed, thresholds.too_few)
    checks = find_faults(evidence, thresholds) if study.design.is_plain(condition) else []
    return ConditionAudit(**vars(evidence), checks=checks)


def _once_a_judge(audited: list[ConditionAudit]) -> list[ConditionAudit]:
    """A finding about the judge stays with the condition that shows it most clearly."""
    cases = [(f.condition, c) for f in audited for c in f.checks if c.kind in ONCE_A_JUDGE]
    cases.reverse()  # Of two ranges that show it alike, the first keeps it.
    cases.sort(
        key=lambda case: (case[1].status == "found", case[1].status == "possible", case[1].severity)
    )
    clearest = {(c.judge, c.criterion, check.kind): check for c, check in cases}

    def kept(condition: Condition, check: Finding) -> bool:
        return clearest.get((condition.judge, condition.criterion, check.kind), check) is check

    return [replace(f, checks=[c for c in f.checks if kept(f.condition, c)]) for f in audited]


def unreliable(audited: Iterable[ConditionAudit], thresholds: Thresholds = THRESHOLDS) -> set[str]:
    """Those whose self alpha is clearly too low, however few the items."""
    return {a.condition.id for a in audited if a.metrics["self_alpha"].high < thresholds.unreliable}


def rank_without_gold(
    study: Study, audited: Sequence[ConditionAudit], seed: int, thresholds: Thresholds = THRESHOLDS
) -> Ranking:
    conditions, barred = [found.condition for found in audited], unreliable(audited, thresholds)
    return rank(study, conditions, barred, seed, thresholds.too_few, use_gold=False)[0]


@per_study
def notices_on(study: Study) -> list[Notice]:
    """Those from reading it, and what its decisions and groups call for."""
    notices = list(study.notices)
    if study.groups is not None and (groups := study.groups.max(initial=0) + 1) < _FEW_GROUPS:
        rough = (
            f"Intervals resample whole groups, and with only {groups} they are rough. If the "
            "column is a slice and its items are independent, do not map it as group."
        )
        notices.append(Notice("few_groups", rough))
    for criterion in study.criteria:
        if (gold := study.gold_for(criterion)) and (aside := gold.left_aside):
            said = (
                f"The gold of {counted(aside, 'item')} counts in no "
                f"figure{f' of {criterion}' * bool(criterion)}, "
                "since they are unlike the rest. The figures are from the random sample."
            )
            notices.append(Notice("gold", said))
    for note, count in study.decisions["note"].value_counts().items():
        if count:
            notices.append(Notice("decision_note", f"For {count:,} decisions, {note}."))
    sampled = {(c.judge, why) for c in study.conditions if (why := c.provenance.sampled_because)}
    for judge, why in sorted(sampled):
        said = f"{judge} was sampled and has no stored probabilities, because {why}."
        notices.append(Notice("sampled", said, judge))
    for judge in sorted({c.judge for c in study.conditions if c.provenance.own_temperature}):
        said = f"{judge} takes no temperature but its own, which is recorded as 1."
        notices.append(Notice("sampled", said, judge))
    return notices


@per_study
def _judge(
    study: Study, conditions: tuple[Condition, ...], seed: int, thresholds: Thresholds
) -> Verdict:
    audited = [audit_condition(study, condition, seed, thresholds) for condition in conditions]
    ranking, apart = rank(
        study, conditions, unreliable(audited, thresholds), seed, thresholds.too_few
    )
    first = next(found for found in audited if found.condition == ranking.ranks[0].condition)
    return give_verdict(study, ranking, apart, first, first.checks, thresholds)


def _condition(found: ConditionAudit) -> dict[str, Any]:
    condition, gold = found.condition, found.gold
    return {
        "id": condition.id,
        "judge": condition.judge,
        "variant": condition.variant,
        "criterion": condition.criterion,
        "scale": str(condition.scale),
        "kind": kind_of(condition.scale),
        "scale_inferred": condition.scale_inferred,
        "nominal": not condition.scale.ordered,
        "temperature": condition.temperature,
        "settings": dict(condition.settings),
        "experiment": experiment_of(condition),
        "items": found.items,
        "matched": gold.matched if gold else 0,
        "unmatched": gold.without_gold if gold else found.scored_items,
        "runs": found.runs,
        "unscored": found.unscored,
        "unscored_reasons": found.reasons,
        "histogram": found.histogram,
        "between_levels": found.between_levels,
        "metrics": _estimates(found.metrics),
        "withheld": found.withheld,
        "floor": gold.floor if gold else {},
        "tvd_by_chance": gold.tvd_by_chance if gold else None,
        "findings": _messages(found.findings),
        "possible": _messages(found.possible),
        "unchecked": [{"kind": check.kind, "needs": check.evidence} for check in found.unchecked],
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    ranking = verdict.ranking
    return {
        "criterion": verdict.criterion,
        "best": verdict.best,
        "tied": verdict.tied,
        "message": verdict.message,
        "metric": ranking.metric,
        "items": ranking.items,
        "runs": ranking.runs,
        "floor": ranking.floor,
        "ceiling": ranking.ceiling.to_dict(),
        "more_labels": vars(verdict.more_labels) if verdict.more_labels else None,
        "one_run": ranking.one_run.to_dict(),
        "ranking": _ranks(ranking),
        "apart": [{"items": other.items, "ranking": _ranks(other)} for other in verdict.apart],
    }


def _ranks(ranking: Ranking) -> list[dict[str, Any]]:
    return [{"id": rank.condition.id} | rank.estimate.to_dict() for rank in ranking.ranks]


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}


def _messages(findings: list[Finding]) -> list[dict[str, str]]:
    return [{"kind": finding.kind, "message": finding.message} for finding in findings]
