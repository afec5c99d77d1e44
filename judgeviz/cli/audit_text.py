"""An audit, laid out for a terminal."""

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.digest import RankedRow, faults, ranked_rows, table_metrics
from judgeviz.analysis.findings import KINDS
from judgeviz.analysis.metrics import METRICS
from judgeviz.analysis.verdict import Verdict
from judgeviz.cli.output import plain, table_console

_EXAMPLES = 3


def print_audit(audit: Audit) -> None:
    console = table_console(120)
    study, unscored = audit.study, sum(found.unscored for found in audit.conditions)
    source = f" Gold is {study.gold_source}." if study.gold_source else ""
    console.print(
        plain(
            f"{study.name}: {len(study.items):,} items, {len(study.decisions):,} decisions, "
            f"{unscored:,} unscored.{source}"
        )
    )
    for verdict in audit.verdicts:
        rows = ranked_rows(audit, verdict)
        console.print()
        criterion = f"{verdict.criterion}: " if verdict.criterion else ""
        console.print(plain(criterion + verdict.headline, "bold"))
        console.print(plain(f"{verdict.detail} {verdict.basis}"))
        console.print(_table(rows, verdict))
        _print_findings(rows, console)
    if audit.warnings:
        console.print(plain("\nAbout the data", "bold"))
    for warning in audit.warnings:
        console.print(_indented(warning))


def _table(rows: list[RankedRow], verdict: Verdict) -> Table:
    ranking = verdict.ranking
    ranked, others = METRICS[ranking.metric], table_metrics(rows, ranking.metric)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right")
    table.add_column("Condition", overflow="fold")
    for title in (f"{ranked.title} (95%)", *(METRICS[name].title for name in others)):
        table.add_column(title, justify="right", overflow="fold")
    if ranking.ceiling.defined:
        table.add_row("", "Ceiling: one rater", ranked.with_interval(ranking.ceiling), style="dim")
    for row in rows:
        table.add_row(
            "=" if row.tied and row.place != 1 else str(row.place or "-"),
            plain(row.found.label),
            ranked.with_interval(row.estimate),
            *(METRICS[name].text(row.found.metrics[name]) for name in others),
        )
    if ranking.floor is not None:
        table.add_row("", "Floor: a constant answer", ranked.number(ranking.floor), style="dim")
    return table


def _print_findings(rows: list[RankedRow], console: Console) -> None:
    gathered = faults([row.found for row in rows])
    for fault in gathered:
        if not (fault.found or fault.possible):
            continue
        possible = f", possibly {len(fault.possible)} more" if fault.possible else ""
        count = f"{len(fault.found)} of {len(rows)}{possible}"
        console.print(plain(f"{KINDS[fault.kind]} ({fault.kind}): {count}", "bold"))
        for finding in [*fault.found, *fault.possible][:_EXAMPLES]:
            doubt = "Possibly: " if finding.status == "possible" else ""
            console.print(_indented(doubt + finding.message))
    for fault in gathered:
        if fault.unchecked:
            count, needs = f"{len(fault.unchecked)} of {len(rows)}", fault.unchecked[0].evidence
            console.print(plain(f"Not checked on {count}: {fault.kind} needs {needs}.", "dim"))


def _indented(text: str) -> Padding:
    return Padding(plain(text), (0, 0, 0, 2), expand=False)
