"""The INPUT options, which every command that reads scores shares."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli.progress import progress_bar
from judgeviz.errors import InputError
from judgeviz.ingest.read import read_study
from judgeviz.study.study import Study

_PANEL = "Input"

Gold = Annotated[
    Path | None, typer.Option("--gold", help="A file of gold ratings.", rich_help_panel=_PANEL)
]
ScaleText = Annotated[
    str | None,
    typer.Option(
        "--scale",
        metavar="SCALE",
        help="1-5, 1-5:0.5 (a step), 0..1 (continuous) or low,mid,high.",
        rich_help_panel=_PANEL,
    ),
]
GoldScale = Annotated[
    str | None,
    typer.Option("--gold-scale", metavar="SCALE", help="Gold's scale.", rich_help_panel=_PANEL),
]
Nominal = Annotated[
    bool, typer.Option("--nominal", help="The levels have no order.", rich_help_panel=_PANEL)
]
Sheet = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="A workbook's sheet.", rich_help_panel=_PANEL),
]
Humans = Annotated[
    str | None,
    typer.Option(
        "--humans",
        metavar="1,2",
        help="Values of the judge column that are people.",
        rich_help_panel=_PANEL,
    ),
]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="ROLE=COLUMN[,COLUMN...]",
        help="Give columns a role. ROLE= alone turns a guess off. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds intervals and folds.")]


def read_input(
    files: list[Path],
    gold: Path | None,
    scale: str | None,
    gold_scale: str | None,
    nominal: bool,
    sheet: str | None,
    humans: str | None,
    mapped: list[str] | None,
) -> Study:
    columns: dict[str, list[str]] = {}
    for mapping in mapped or []:
        role, equals, names = mapping.partition("=")
        if not equals:
            raise InputError(f'--map "{mapping}" is not ROLE=COLUMN, as in --map score=rating.')
        columns.setdefault(role.strip().lower(), []).extend(_commas(names))
    with progress_bar():
        return read_study(
            *files,
            gold=gold,
            scale=scale,
            gold_scale=gold_scale,
            nominal=nominal,
            humans=_commas(humans or ""),
            columns=columns,
            sheet=sheet,
        )


def _commas(text: str) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    names = next(csv.reader([text], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]
