"""The INPUT options, which every command that reads scores shares."""

import csv
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from judgeviz.cli.output import progress_bar
from judgeviz.errors import InputError
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.read import read_files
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
Salvage = Annotated[
    bool,
    typer.Option(
        "--salvage", help="Open what is whole of a damaged study.", rich_help_panel=_PANEL
    ),
]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds intervals and folds.")]


@dataclass(frozen=True)
class Input:
    """Each field is an option of every command that takes an `Input`."""

    gold: Gold = None
    scale: ScaleText = None
    gold_scale: GoldScale = None
    nominal: Nominal = False
    sheet: Sheet = None
    humans: Humans = None
    mapped: Map = None
    salvage: Salvage = False

    def read(self, files: list[Path]) -> Study:
        columns: dict[str, list[str]] = {}
        for mapping in self.mapped or []:
            role, equals, names = mapping.partition("=")
            if not equals:
                raise InputError(f'--map "{mapping}" is not ROLE=COLUMN, as in --map score=rating.')
            columns.setdefault(role.strip().lower(), []).extend(_commas(names))
        people = _commas(self.humans or "")
        options = ReadOptions(
            self.scale,
            self.gold_scale,
            self.nominal,
            people,
            sheet=self.sheet,
            salvage=self.salvage,
        )
        with progress_bar():
            return read_files(files, self.gold, options.with_columns(columns)).study


def with_input(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads options off a signature, so this spells `given: Input` out there."""
    signature = inspect.signature(command)
    shared = inspect.signature(Input).parameters

    @wraps(command)
    def spelled_out(**values: Any) -> None:
        command(given=Input(**{name: values.pop(name) for name in shared}), **values)

    kept = [parameter for name, parameter in signature.parameters.items() if name != "given"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*kept, *shared.values())]
    vars(spelled_out)["__signature__"] = signature.replace(parameters=parameters)
    spelled_out.__annotations__ = {p.name: p.annotation for p in parameters}
    return spelled_out


def _commas(text: str) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    names = next(csv.reader([text], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]
