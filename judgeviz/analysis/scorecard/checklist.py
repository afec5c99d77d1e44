"""An audit arranged for reading: ranked rows, and findings gathered by kind."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.findings import KINDS, ONCE_A_JUDGE, Finding, applies
from judgeviz.analysis.scorecard.verdict import Verdict
from judgeviz.metrics.table import shown_metrics, without_stand_ins
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate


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
    """Every condition's outcome for one kind of finding, worst first. `total` is how many
    could have it: judges, for a finding that is said once a judge."""

    kind: str
    total: int
    found: list[Finding]
    possible: list[Finding]
    unchecked: list[Finding]

    @property
    def in_a_sentence(self) -> str:
        return KINDS[self.kind][0].lower() + KINDS[self.kind][1:]

    @property
    def tally(self) -> str:
        total = counted(self.total, "judge") if self.kind in ONCE_A_JUDGE else self.total
        return f"{len(self.found)} of {total}"


class Checklist:
    """What was found on some conditions, what was not, and what could not be checked."""

    def __init__(self, conditions: Sequence[ConditionAudit]) -> None:
        self.faults, self.total = faults(conditions), len(conditions)

    @property
    def shown(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.found or fault.possible]

    @property
    def passed(self) -> list[str]:
        return [
            fault.in_a_sentence
            for fault in self.faults
            if not (fault.found or fault.possible or fault.kind in ("too_few", "gold_not_random"))
            and not fault.unchecked
        ]

    @property
    def unchecked(self) -> dict[tuple[int, str], list[str]]:
        """Kinds, by how many conditions lack what, and what that is."""
        kinds: dict[tuple[int, str], list[str]] = {}
        for fault in self.faults:
            if fault.unchecked:
                alike = len(fault.unchecked), fault.unchecked[0].evidence
                kinds.setdefault(alike, []).append(fault.in_a_sentence)
        return kinds


def ranked_rows(audit: Audit, verdict: Verdict) -> list[RankedRow]:
    by_id = {found.condition.id: found for found in audit.conditions}
    rows = [
        RankedRow(
            by_id[r.condition.id],
            place if r.estimate.defined and verdict.ranking.in_order else None,
            r.estimate,
            r.tied,
        )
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
    columns = dict.fromkeys(n for row in rows for n in shown_metrics(row.found.condition.scale))
    shown = [n for n in columns if any(row.found.metrics[n].defined for row in rows)]
    return [name for name in without_stand_ins(shown) if name != ranked_by]


def faults(conditions: Sequence[ConditionAudit]) -> list[Fault]:
    """Those that mean something for these conditions."""
    checks = sorted((c for found in conditions for c in found.checks), key=lambda c: -c.severity)
    gathered = []
    for kind in KINDS:
        liable = [found.condition for found in conditions if applies(kind, found.condition.scale)]
        outcomes = (
            [check for check in checks if check.kind == kind and check.status == status]
            for status in ("found", "possible", "unchecked")
        )
        if total := len({c.judge for c in liable} if kind in ONCE_A_JUDGE else liable):
            gathered.append(Fault(kind, total, *outcomes))
    return sorted(gathered, key=lambda fault: not fault.found)
