"""`judgeviz mean`."""

import json
from typing import Annotated

import typer

from judgeviz.analysis.notices import all_notes_on
from judgeviz.analysis.systems.means import corrected_mean
from judgeviz.cli import options
from judgeviz.cli.output import print_table, print_warnings, records
from judgeviz.tables import readable


@options.with_input
def mean_command(
    given: options.Input,
    files: options.Files,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="A mean for each slice.")] = None,
    as_json: options.AsJson = False,
) -> None:
    study = given.read(files)
    means = corrected_mean(study, by=by)
    print_warnings(all_notes_on(study))
    if as_json:
        print(json.dumps({"means": records(means)}, indent=1))
    else:
        print_table("Means on gold's scale", readable(means.drop(columns="id")))
