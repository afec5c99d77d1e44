"""Rankings and scorecards as rows of a table, for the Overview, the terminal and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.lines import Line
from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.analysis.scorecard.verdict_sentences import Verdict, ranking_heading
from judgeviz.metrics.table import METRICS, shown_metrics, without_stand_ins
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import apart_from


@dataclass(frozen=True)
class RankedRow:
    """`place` is "=" for one that ties with the first, and empty for one that is not ranked. A
    `note` says why, or on how few items its `estimate` stands."""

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


class CriteriaTable:
    """One judge's scorecards on every criterion that it scored with the same settings."""

    def __init__(self, judge: ConditionAudit) -> None:
        def setup(condition: Condition) -> Condition:
            return apart_from(replace(condition, criterion=None), "scale")

        study = judge.study
        alike = [c for c in study.design.plain if setup(c) == setup(judge.condition)]
        alike.sort(key=lambda condition: condition.scale == judge.condition.scale)
        by_criterion = {condition.criterion: condition for condition in alike}
        self.rows = [
            replace(judge, condition=by_criterion[name])
            for name in study.criteria
            if name in by_criterion
        ]

    @staticmethod
    def questions(rows: Sequence[ConditionAudit]) -> dict[Line, str]:
        """The lines that any of these rows has."""
        return {
            line: row.scorecard[line].question
            for line in Line
            for row in rows
            if line in row.scorecard
        }


def _rows(audit: Audit, verdict: Verdict) -> Iterator[RankedRow]:
    ranking, places = verdict.ranking, dict[float, int]()
    for at, rank in enumerate(ranking.ranks, 1):
        audited = audit.of(rank.condition)
        if not (ranking.in_order and rank.estimate.defined):
            yield _unranked(audited, ranking)
            continue
        place = "=" if rank.tied and at > 1 else str(places.setdefault(rank.estimate.value, at))
        yield RankedRow(audited, place, rank.estimate, rank.tied)
    for condition in (*ranking.left_out, *ranking.replaced):
        yield _unranked(audit.of(condition), ranking)


def _unranked(audited: ConditionAudit, ranking: Ranking) -> RankedRow:
    """It shows its own figure, unless the column holds another."""
    estimate = Estimate() if ranking.like_for_like else audited.metrics[ranking.metric]
    note = f"on {counted(estimate.items, 'item')}" if estimate.defined else ""
    return RankedRow(
        audited, "", estimate, note="one score only" if audited.scores.constant else note
    )
