"""An audit laid out for a terminal: the verdict, the leader's scorecard and the ranking."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.padding import Padding
from rich.table import Table

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.errors.slices import metrics_by
from judgeviz.analysis.scorecard.lines import Mark
from judgeviz.analysis.scorecard.rows import RankingTable
from judgeviz.analysis.scorecard.verdict_sentences import Step, Verdict
from judgeviz.cli.output import plain, table_console
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import FIRST_LABELS

_STYLES = {Mark.PASS: "green", Mark.FAIL: "bold red", Mark.UNCLEAR: "yellow", Mark.UNCHECKED: "dim"}
_COMMANDS = {
    Step.LABEL: "For a sheet, run: judgeviz sample {study} --items {items} --out sheet.xlsx",
    Step.TUNE: "judgeviz tune looks for a fix that holds on unseen items.",
    Step.READ_ERRORS: "judgeviz serve lists them on its Errors page.",
}


def print_audit(
    audit: Audit,
    files: Sequence[Path | str],
    reading: str = "",
    by: str | None = None,
    full: bool = False,
) -> None:
    """`files` are what was audited, with their options. `full` adds every judge's scorecard."""
    console, study = table_console(110), audit.study
    held = f"{study.responses.count():,} items and {len(study.decisions):,} decisions."
    source = f" Gold is {study.gold_source}." if study.gold_source else ""
    console.print(plain(f"{study.name}: {reading or held}{source}"), soft_wrap=True)
    for verdict in audit.verdicts:
        table, leader = RankingTable(audit, verdict), audit.of(verdict.recommendation.leader)
        criterion = f"{verdict.criterion}: " if verdict.criterion else ""
        console.print(plain(f"\n{criterion}{verdict.headline}", "bold"))
        if verdict.detail:
            console.print(plain(verdict.detail))
        console.print(_scorecard(leader))
        console.print(_ranking(table))
        if verdict.basis:
            console.print(plain(verdict.basis, "dim"))
        for row in table.rows if full else ():
            if row.audited is not leader:
                console.print(_scorecard(row.audited))
        if by is not None:
            console.print(_slices(audit, table, by))
        console.print(plain(_next(verdict, files)), soft_wrap=True)
    if warnings := audit.warnings:
        console.print(plain("\nAbout the data", "bold"))
    for warning in warnings:
        console.print(Padding(plain(warning), (0, 0, 0, 2), expand=False))
    if len(audit.judges) > len(audit.verdicts) and not full:
        console.print(plain("\n--all prints every judge's scorecard.", "dim"))


def _next(verdict: Verdict, files: Sequence[Path | str]) -> str:
    more = verdict.recommendation.more_labels
    items = more.to_get if more else FIRST_LABELS
    command = _COMMANDS.get(verdict.next_step, "")
    command = command.format(study=shlex.join(map(str, files)), items=items)
    return f"Next: {verdict.advice} {command}".strip()


def _name(audited: ConditionAudit) -> str:
    return audited.study.labels.within_criterion(audited.condition)


def _table() -> Table:
    return Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _scorecard(audited: ConditionAudit) -> Table:
    table = _table()
    for title in ("Line", "Answer", plain(_name(audited))):
        table.add_column(title, overflow="fold")
    for name, line in audited.scorecard.items():
        figures = (f"{METRICS[n].title} {METRICS[n].text(f)}." for n, f in line.figures.items())
        advice = line.advice if line.status == Mark.FAIL else ""
        said = " ".join(filter(None, (line.message, advice, *figures)))
        table.add_row(name, plain(line.status, _STYLES[line.status]), plain(said))
    return table


def _ranking(ranked: RankingTable) -> Table:
    ranking, metric, heading = ranked.ranking, ranked.metric, ranked.heading
    names, table = ranked.columns(ranked.rows), _table()
    table.add_column("#" if heading else "", justify="right")
    table.add_column("Judge", overflow="fold")
    for title in [f"{heading} (95%)"] if heading else []:
        table.add_column(title, justify="right", overflow="fold")
    for name in names:
        table.add_column(METRICS[name].title, justify="right", overflow="fold")
    table.add_column("Fails", overflow="fold")
    if ranking.ceiling.defined:
        ceiling = metric.with_interval(ranking.ceiling)
        table.add_row("", "One rater against the others", ceiling, style="dim")
    for row in ranked.rows:
        audited = row.audited
        first = [f"{metric.with_interval(row.estimate, '-')} {row.note}".strip()] if heading else []
        figures = (METRICS[name].text(audited.metrics[name], "-") for name in names)
        failed = [name for name, line in audited.scorecard.items() if line.status == Mark.FAIL]
        table.add_row(row.place, plain(_name(audited)), *first, *figures, " ".join(failed))
    if ranking.floor is not None:
        table.add_row("", "The best constant answer", metric.number(ranking.floor), style="dim")
    return table


def _slices(audit: Audit, ranked: RankingTable, by: str) -> Table:
    metric, table = ranked.metric, _table()
    others = [METRICS[name] for name in ranked.columns(ranked.rows) if name != metric.name]
    for name in ("Judge", by):
        table.add_column(plain(name), overflow="fold")
    for title in ("Items", "With gold", f"{metric.title} (95%)", *(m.title for m in others)):
        table.add_column(title, justify="right", overflow="fold")
    names = [each.name for each in (metric, *others)]
    for audited in (row.audited for row in ranked.rows):
        for at, row in enumerate(metrics_by(audit.study, audited.condition, by, names, audit.seed)):
            table.add_row(
                plain("" if at else _name(audited)),
                plain(row["slice"]),
                f"{row['items']:,}",
                f"{row['matched']:,}",
                metric.with_interval(row[metric.name], "-"),
                *(other.text(row[other.name], "-") for other in others),
            )
    return table
