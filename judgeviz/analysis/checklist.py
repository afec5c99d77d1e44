"""An audit arranged for reading: ranked rows, and findings gathered by kind."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.findings import KINDS, Finding
from judgeviz.analysis.verdict import Verdict
from judgeviz.stats.resampling import Estimate

_COLUMNS = ("kurtosis", "utilization", "level_use", "top_share", "bias", "mae", "self_alpha")


@dataclass(frozen=True)
class RankedRow:
    """`place` is None for a condition that could not be ranked."""

    found: ConditionAudit
    place: int | None
    estimate: Estimate
    tied: bool


@dataclass(frozen=True)
class Fault:
    """Every condition's outcome for one kind of finding, worst first."""

    kind: str
    found: list[Finding]
    possible: list[Finding]
    unchecked: list[Finding]


class Checklist:
    """What was found on some conditions, what was not, and what could not be checked."""

    def __init__(self, conditions: Sequence[ConditionAudit]) -> None:
        self.faults, self.total = faults(conditions), len(conditions)

    @property
    def passed(self) -> list[str]:
        too_few = sum(len(fault.found) for fault in self.faults if fault.kind == "too_few")
        return [
            KINDS[fault.kind].lower()
            for fault in self.faults
            if not (fault.found or fault.possible or fault.kind == "too_few")
            and len(fault.unchecked) + too_few < self.total
        ]

    @property
    def unchecked(self) -> dict[tuple[int, str], list[str]]:
        """Kinds, by how many conditions lack what, and what that is."""
        kinds: dict[tuple[int, str], list[str]] = {}
        for fault in self.faults:
            if fault.unchecked:
                alike = len(fault.unchecked), fault.unchecked[0].evidence
                kinds.setdefault(alike, []).append(KINDS[fault.kind].lower())
        return kinds


def ranked_rows(audit: Audit, verdict: Verdict) -> list[RankedRow]:
    by_id = {found.condition.id: found for found in audit.conditions}
    rows = [
        RankedRow(by_id[r.condition.id], place if r.estimate.defined else None, r.estimate, r.tied)
        for place, r in enumerate(verdict.ranking.ranks, 1)
    ]
    return rows + [
        RankedRow(by_id[c.id], None, Estimate(), False) for c in verdict.ranking.left_out
    ]


def table_metrics(rows: Sequence[RankedRow], ranked_by: str) -> list[str]:
    """The metrics worth a column beside the ranking: those that the study can give."""
    shown = [n for n in _COLUMNS if any(row.found.metrics[n].defined for row in rows)]
    replaced = ("level_use", "top_share") if "utilization" in shown else ()
    return [name for name in shown if name != ranked_by and name not in replaced]


def faults(conditions: Sequence[ConditionAudit]) -> list[Fault]:
    checks = sorted((c for found in conditions for c in found.checks), key=lambda c: -c.severity)
    gathered = [
        Fault(
            kind,
            *(
                [check for check in checks if check.kind == kind and check.status == status]
                for status in ("found", "possible", "unchecked")
            ),
        )
        for kind in KINDS
    ]
    return sorted(gathered, key=lambda fault: not fault.found)
