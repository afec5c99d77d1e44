"""An audit arranged for reading: ranked rows, and findings gathered by kind."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.findings import KINDS, Finding
from judgeviz.analysis.verdict import Verdict
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate

_COLUMNS = ("kurtosis", "utilization", "level_use", "top_share", "bias", "mae", "self_alpha")


@dataclass(frozen=True)
class RankedRow:
    """`place` is None for a condition that could not be ranked with the others. If it was ranked
    apart, its estimate is from so many `fewer_items`."""

    found: ConditionAudit
    place: int | None
    estimate: Estimate
    tied: bool
    fewer_items: int | None = None

    @property
    def apart(self) -> str:
        return f"on {counted(self.fewer_items, 'item')}" if self.fewer_items else ""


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
        return [
            KINDS[fault.kind].lower()
            for fault in self.faults
            if not (fault.found or fault.possible or fault.kind == "too_few")
            and len(fault.unchecked) < self.total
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
    rest = dict.fromkeys(verdict.ranking.left_out)
    for ranking in verdict.apart:
        for rank in (rank for rank in ranking.ranks if rank.condition in rest):
            rows.append(
                RankedRow(by_id[rank.condition.id], None, rank.estimate, False, ranking.items)
            )
            del rest[rank.condition]
    return rows + [RankedRow(by_id[c.id], None, Estimate(), False) for c in rest]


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
