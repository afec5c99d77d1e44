"""`judgeviz systems`."""

import json
from typing import Annotated

import typer
from rich.console import Console

from judgeviz.analysis.notices import all_notes_on
from judgeviz.analysis.systems.ranking import rank_systems
from judgeviz.cli import options
from judgeviz.cli.output import plain, print_table, print_warnings


@options.with_input
def systems_command(
    given: options.Input,
    files: options.Files,
    judge: Annotated[
        str | None, typer.Option(metavar="ID", help="A condition's id, or a judge.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    study = given.read(files)
    boards = rank_systems(study, judge=judge)
    print_warnings(all_notes_on(study))
    if as_json:
        parts = [board.to_dict() for board in boards]
        joined = {key: [row for part in parts for row in part[key]] for key in parts[0]}
        print(json.dumps(joined, indent=1, allow_nan=False))
        return
    for board in boards:
        Console().print(plain(board.message, "bold"), soft_wrap=True)
        print_table(
            f"{board.measure.title}, by {study.labels.full(board.condition)}", board.table()
        )
