"""An audit as the JSON of the command line's contract."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgeviz.analysis.findings import Finding
from judgeviz.analysis.verdict import Verdict
from judgeviz.stats.resampling import Estimate
from judgeviz.study.experiments import experiment_of

if TYPE_CHECKING:
    from judgeviz.analysis.audit import Audit, ConditionAudit


def audit_to_dict(audit: "Audit") -> dict[str, Any]:
    study = audit.study
    scored = int(study.decisions["score"].count())
    return {
        "rows": {
            "read": study.rows_read,
            "scored": scored,
            "unscored": len(study.decisions) - scored,
            "gold": int(study.gold["score"].count()),
        },
        "warnings": audit.warnings,
        "conditions": [_condition(found) for found in audit.conditions],
        "verdicts": [_verdict(verdict) for verdict in audit.verdicts],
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
            for criterion, gold in audit.gold.items()
        ],
    }


def _condition(found: "ConditionAudit") -> dict[str, Any]:
    condition, gold = found.condition, found.gold
    return {
        "id": condition.id,
        "judge": condition.judge,
        "variant": condition.variant,
        "criterion": condition.criterion,
        "scale": str(condition.scale),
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
        "metrics": _estimates(found.metrics),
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
        "ranking": [{"id": rank.condition.id} | rank.estimate.to_dict() for rank in ranking.ranks],
    }


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}


def _messages(findings: list[Finding]) -> list[dict[str, str]]:
    return [{"kind": finding.kind, "message": finding.message} for finding in findings]
