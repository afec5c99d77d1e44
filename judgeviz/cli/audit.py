"""`judgeviz audit`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from judgeviz.analysis.audit import audit
from judgeviz.analysis.findings import Thresholds
from judgeviz.cli import options
from judgeviz.cli.audit_text import plain, print_audit
from judgeviz.cli.requirements import Requirement
from judgeviz.errors import InputError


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
) -> None:
    """Measure judges against gold, list their faults and say which to use."""
    requirements = [Requirement.parse(text) for text in require or []]
    thresholds = _thresholds(threshold or [])
    study = options.read_input(files, gold, scale, gold_scale, nominal, sheet, humans, mapped)
    result = audit(study, seed=seed, thresholds=thresholds)
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False, indent=1))
    else:
        console = Console()
        print_audit(result, console if console.is_terminal else Console(width=120))
    failures = [failure for required in requirements for failure in required.failures(result)]
    for failure in failures:
        Console(stderr=True).print(plain(failure), soft_wrap=True)
    raise typer.Exit(1 if failures else 0)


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
