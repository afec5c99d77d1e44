"""`judgeviz diagnose`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from judgeviz.analysis.diagnose.diagnosis import TABLES, diagnose
from judgeviz.analysis.readable import readable
from judgeviz.cli import options
from judgeviz.cli.output import print_table, print_warnings, records
from judgeviz.errors import InputError


def diagnose_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")],
    tables: Annotated[
        list[str], typer.Option("--table", metavar="NAME", help=f"Repeatable: {', '.join(TABLES)}.")
    ],
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Slices `alignment`.")] = None,
    gold: options.Gold = None,
    scale: options.ScaleText = None,
    gold_scale: options.GoldScale = None,
    nominal: options.Nominal = False,
    sheet: options.Sheet = None,
    humans: options.Humans = None,
    mapped: options.Map = None,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Print tables of the Ranges, Reliability and Noise pages."""
    if unknown := [name for name in tables if name not in TABLES]:
        raise InputError(f'"{unknown[0]}" is not a table. They are: {", ".join(TABLES)}.')
    study = options.read_input(files, gold, scale, gold_scale, nominal, sheet, humans, mapped)
    diagnosis = diagnose(study, seed=seed)
    found = {
        name: diagnosis.alignment(by) if name == "alignment" else getattr(diagnosis, name)()
        for name in tables
    }
    print_warnings(study.warnings)
    if as_json:
        rows = {name: records(table) for name, table in found.items()}
        print(json.dumps(rows, indent=1))
        return
    for name, table in found.items():
        print_table(TABLES[name], readable(table))
