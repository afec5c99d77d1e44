"""`judgeviz mean`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from judgeviz.analysis.means import corrected_mean
from judgeviz.analysis.readable import readable
from judgeviz.cli import options
from judgeviz.cli.output import print_table, print_warnings, records


def mean_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")],
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="A mean for each slice.")] = None,
    gold: options.Gold = None,
    scale: options.ScaleText = None,
    gold_scale: options.GoldScale = None,
    sheet: options.Sheet = None,
    humans: options.Humans = None,
    mapped: options.Map = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Estimate mean gold where only a random sample of the items has it."""
    study = options.read_input(files, gold, scale, gold_scale, False, sheet, humans, mapped)
    means = corrected_mean(study, by=by)
    print_warnings(study.warnings)
    if as_json:
        print(json.dumps({"means": records(means)}, indent=1))
    else:
        print_table("Means on gold's scale", readable(means.drop(columns="id")))
