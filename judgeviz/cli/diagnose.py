"""`judgeviz diagnose`."""

import json
from typing import Annotated

import typer

from judgeviz.analysis.diagnosis import TABLES, diagnose
from judgeviz.cli import options
from judgeviz.cli.output import print_table, print_warnings, records
from judgeviz.errors import InputError
from judgeviz.tables import readable


@options.with_input
def diagnose_command(
    given: options.Input,
    files: options.Files,
    tables: Annotated[
        list[str], typer.Option("--table", metavar="NAME", help=f"Repeatable: {', '.join(TABLES)}.")
    ],
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Slices `alignment`.")] = None,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    if unknown := [name for name in tables if name not in TABLES]:
        raise InputError(f'"{unknown[0]}" is not a table. They are: {", ".join(TABLES)}.')
    study = given.read(files)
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
