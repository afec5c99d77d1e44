"""A ranking as the rows of a table, for the Overview, the terminal and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.verdict_sentences import Verdict, ranking_heading
from judgeviz.metrics.table import METRICS, shown_metrics, without_stand_ins
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate


@dataclass(frozen=True)
class RankedRow:
    """`place` is "=" for one that ties with the first, and empty for one that is not ranked. A
    `note` says on how few items the `estimate` of such a one stands."""

    audited: ConditionAudit
    place: str
    estimate: Estimate
    tied: bool = False
    note: str = ""


class RankingTable:
    """The ranking's own figure comes first, under its `heading`, if there is gold to rank by."""

    def __init__(self, audit: Audit, verdict: Verdict) -> None:
        self.ranking, self.metric = verdict.ranking, METRICS[verdict.ranking.metric]
        self.heading = ranking_heading(self.ranking) if self.ranking.in_order else None
        self.rows = list(_rows(audit, verdict))

    def columns(self, rows: list[RankedRow]) -> list[str]:
        """The metrics beside it: each condition's own, as far as these rows have them."""
        scales = dict.fromkeys(row.audited.condition.scale for row in rows)
        names = dict.fromkeys(name for scale in scales for name in shown_metrics(scale))
        if self.heading:
            names.pop(self.metric.name, None)
        if self.ranking.like_for_like:
            names = {self.metric.name: None} | names
        known = (n for n in names if any(row.audited.metrics[n].defined for row in rows))
        return without_stand_ins(known)


def _rows(audit: Audit, verdict: Verdict) -> Iterator[RankedRow]:
    ranking, places = verdict.ranking, dict[float, int]()
    for at, rank in enumerate(ranking.ranks, 1):
        place = ""
        if ranking.in_order and rank.estimate.defined:
            place = "=" if rank.tied and at > 1 else str(places.setdefault(rank.estimate.value, at))
        yield RankedRow(audit.of(rank.condition), place, rank.estimate, rank.tied)
    for condition in ranking.left_out:
        audited = audit.of(condition)
        estimate = audited.metrics[ranking.metric] if not ranking.like_for_like else Estimate()
        note = f"on {counted(estimate.items, 'item')}" if estimate.defined else ""
        yield RankedRow(audited, "", estimate, note=note)
