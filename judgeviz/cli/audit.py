"""`judgeviz audit`, and an audit laid out for a terminal."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from judgeviz.analysis.audit import Audit, audit
from judgeviz.analysis.errors.slices import metrics_by
from judgeviz.analysis.scorecard.checklist import RankedRow, faults, ranked_rows, table_metrics
from judgeviz.analysis.scorecard.findings import KINDS, Thresholds
from judgeviz.analysis.scorecard.gate import failures
from judgeviz.analysis.scorecard.verdict import Verdict
from judgeviz.cli import options
from judgeviz.cli.output import check_destination, plain, print_note, progress_bar, table_console
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.storage.files import write_whole
from judgeviz.study.slices import slices_by

_EXAMPLES = 3
_COMMANDS = {
    "label": "judgeviz sample writes a sheet.",
    "fix": "judgeviz tune runs it.",
    "errors": "judgeviz serve has them on its Errors page.",
    "data": "",
}


@options.with_input
def audit_command(
    given: options.Input,
    files: options.Files,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="'self_alpha>=0.8'", help="Exit 1 unless every condition meets it."),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=NUMBER", help="Move where a finding begins. Repeatable."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also give the metrics for each slice.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", dir_okay=False, help="Also write a report, as one HTML file."),
    ] = None,
    item_text: Annotated[
        bool, typer.Option("--item-text", help="Let the report quote items.")
    ] = False,
    answers: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT.csv", help="Also write how each answer was read, doubtful first."
        ),
    ] = None,
) -> None:
    requirements = [Requirement.parse(text) for text in require or []]
    thresholds = _thresholds(threshold or [])
    _check_report_path(html, item_text)
    if answers:
        check_destination(answers, [*files, *given.gold_files])
    reading = given.reading(files)
    study = reading.study
    slices_by(study, by)
    if answers:
        if not reading.answered:
            raise InputError(
                "--answers is for scores that are read from a judge's text, and none is."
            )
        write_whole(answers, spreadsheet(reading.answers()))
    with progress_bar():
        result = audit(study, seed=seed, thresholds=thresholds)
    gate = {required.text: list(failures(required, result)) for required in requirements}
    if html:
        from judgeviz.report.document import html_report  # Plotly is slow to import.

        report = html_report(result, study.review, item_text=item_text, gate=gate)
        write_whole(html, report.encode())
    if as_json:
        print(
            json.dumps(
                {"reading": reading.sentence or None} | result.to_dict(by),
                allow_nan=False,
                indent=1,
            )
        )
    else:
        print_audit(result, reading.sentence, by)
    unmet = [failure for failed in gate.values() for failure in failed]
    for failure in unmet:
        print_note(failure)
    raise typer.Exit(1 if unmet else 0)


def _check_report_path(html: Path | None, item_text: bool) -> None:
    if html is None:
        if item_text:
            raise InputError("--item-text is for the report. Add --html OUT.")
    elif not html.parent.is_dir():
        raise InputError(f"--html: there is no folder {html.parent}.")
    # As in `audit --html a.csv b.csv`, where OUT was forgotten.
    elif html.exists() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would write over {html}. Choose a name that ends in .html.")


def _thresholds(settings: list[str]) -> Thresholds:
    kinds = {name: type(default) for name, default in vars(Thresholds()).items()}
    chosen: dict[str, Any] = {}
    for setting in settings:
        kind, _, number = (part.strip() for part in setting.partition("="))
        try:
            chosen[kind] = kinds[kind](number)
        except (KeyError, ValueError):
            chosen[kind] = math.nan
        if not math.isfinite(chosen[kind]):
            raise InputError(
                f'--threshold "{setting}" is not KIND=NUMBER. The kinds are {", ".join(kinds)}.'
            )
    return Thresholds(**chosen)


def print_audit(audit: Audit, reading: str = "", by: str | None = None) -> None:
    console = table_console(120)
    study, unscored = audit.study, sum(found.unscored for found in audit.conditions)
    source = f" Gold is {study.gold_source}." if study.gold_source else ""
    held = f"{len(study.items):,} items, {len(study.decisions):,} decisions, {unscored:,} unscored."
    console.print(plain(f"{study.name}: {reading or held}{source}"), soft_wrap=True)
    for verdict in audit.verdicts:
        rows = ranked_rows(audit, verdict)
        console.print()
        criterion = f"{verdict.criterion}: " if verdict.criterion else ""
        console.print(plain(criterion + verdict.headline, "bold"))
        console.print(plain(f"{verdict.detail} {verdict.basis}"))
        step = verdict.next_step
        console.print(plain(f"Next: {step.reason} {_COMMANDS[step.page]}".strip()))
        console.print(_table(rows, verdict))
        _print_findings(rows, console)
        if by is not None:
            console.print(_slice_table(audit, rows, verdict, by))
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
            f"{ranked.with_interval(row.estimate)} {row.apart}".strip(),
            *(METRICS[name].text(row.found.metrics[name]) for name in others),
        )
    if ranking.floor is not None:
        table.add_row("", "Floor: a constant answer", ranked.number(ranking.floor), style="dim")
    return table


def _slice_table(audit: Audit, rows: list[RankedRow], verdict: Verdict, by: str) -> Table:
    ranked = METRICS[verdict.ranking.metric]
    others = [METRICS[name] for name in table_metrics(rows, ranked.name)]
    table = Table("Condition", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(plain(by), overflow="fold")
    for title in (
        "Items",
        "With gold",
        f"{ranked.title} (95%)",
        *(metric.title for metric in others),
    ):
        table.add_column(title, justify="right", overflow="fold")
    table.columns[0].overflow, names = "fold", [metric.name for metric in (ranked, *others)]
    for found in (row.found for row in rows):
        for at, row in enumerate(metrics_by(audit.study, found.condition, by, names, audit.seed)):
            table.add_row(
                plain(found.label * (at == 0)),
                plain(row["slice"]),
                f"{row['items']:,}",
                f"{row['matched']:,}",
                ranked.with_interval(row[ranked.name]),
                *(metric.text(row[metric.name]) for metric in others),
            )
    return table


def _print_findings(rows: list[RankedRow], console: Console) -> None:
    gathered = faults([row.found for row in rows])
    for fault in gathered:
        if not (fault.found or fault.possible):
            continue
        possible = f", possibly {len(fault.possible)} more" if fault.possible else ""
        count = fault.tally + possible
        console.print(plain(f"{KINDS[fault.kind]} ({fault.kind}): {count}", "bold"))
        for finding in [*fault.found, *fault.possible][:_EXAMPLES]:
            doubt = "Possibly: " if finding.status == "possible" else ""
            console.print(_indented(doubt + finding.message))
    if unchecked := [
        fault.in_a_sentence
        + f" (on {len(fault.unchecked)} of {fault.total})" * (len(fault.unchecked) < fault.total)
        for fault in gathered
        if fault.unchecked
    ]:
        console.print(
            plain(f"Not checked: {'; '.join(unchecked)}. --json says what each needs.", "dim")
        )


def _indented(text: str) -> Padding:
    return Padding(plain(text), (0, 0, 0, 2), expand=False)
