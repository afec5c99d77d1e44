"""`judgeviz audit`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.findings import Thresholds
from judgeviz.cli import options
from judgeviz.cli.audit_text import print_audit
from judgeviz.cli.output import print_note
from judgeviz.cli.progress import progress_bar
from judgeviz.cli.requirements import Requirement
from judgeviz.errors import InputError
from judgeviz.report.document import html_report
from judgeviz.study.store import review_of, write_whole


def audit_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")],
    gold: options.Gold = None,
    scale: options.ScaleText = None,
    gold_scale: options.GoldScale = None,
    nominal: options.Nominal = False,
    sheet: options.Sheet = None,
    humans: options.Humans = None,
    mapped: options.Map = None,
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
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", dir_okay=False, help="Also write a report, as one HTML file."),
    ] = None,
    item_text: Annotated[
        bool, typer.Option("--item-text", help="Let the report quote items.")
    ] = False,
) -> None:
    """Measure judges against gold, list their faults and say which to use."""
    requirements = [Requirement.parse(text) for text in require or []]
    thresholds = _thresholds(threshold or [])
    _check_report_path(html, item_text)
    study = options.read_input(files, gold, scale, gold_scale, nominal, sheet, humans, mapped)
    auditor = Auditor(study, seed, thresholds)
    with progress_bar():
        result = auditor.audit(study.conditions)
    gate = {required.text: list(required.failures(result)) for required in requirements}
    if html:
        report = html_report(auditor, review_of(study), item_text=item_text, gate=gate)
        write_whole(html, report.encode())
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False, indent=1))
    else:
        print_audit(result)
    failures = [failure for own in gate.values() for failure in own]
    for failure in failures:
        print_note(failure)
    raise typer.Exit(1 if failures else 0)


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
