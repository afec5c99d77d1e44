"""`judgeviz sample`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli import options
from judgeviz.cli.output import check_destination, print_note, print_warnings
from judgeviz.errors import InputError
from judgeviz.labelling.sheet import blind_sheet, workbook
from judgeviz.labelling.shown import shown_columns
from judgeviz.numerals import counted, listed
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.storage.files import write_whole
from judgeviz.storage.store import StudyFolder


@options.with_input
def sample_command(
    given: options.Input,
    files: options.Files,
    items: Annotated[int, typer.Option(metavar="N", help="How many items to label.")],
    out: Annotated[Path, typer.Option(metavar="SHEET.csv|.xlsx", help="The sheet to write.")],
    raters: Annotated[int, typer.Option(metavar="N", help="A column for each.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Draws another sample.")] = 0,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Show raters only these. Give it once for each."),
    ] = None,
) -> None:
    check_destination(out, [*files, *given.gold_files])
    if (suffix := out.suffix.lower()) not in (".csv", ".xlsx"):
        raise InputError("Name a sheet that ends in .csv or .xlsx.")
    if out.exists():
        raise InputError(f"{out} exists, and may hold ratings. Name another file.")
    study = given.read(files)
    if show:
        study = study.described(shown_to_raters=tuple(dict.fromkeys(show)))
    for name in study.shown_to_raters or ():
        study.item_column(name)
    sheet, shown = blind_sheet(study, items, raters, seed), shown_columns(study)
    write_whole(out, spreadsheet(sheet.table) if suffix == ".csv" else workbook(sheet))
    if shown.hidden and study.shown_to_raters is None:
        hidden = listed(shown.hidden)
        print_warnings([f"Raters do not see {hidden}. To choose, give --show for each column."])
    columns = listed([*shown.context, *shown.responses]) or "only their ids"
    if len(files) == 1 and StudyFolder(files[0]).exists:
        step = f"run: {shlex.join(['judgeviz', 'add', str(files[0]), str(out)])}"
    else:
        step = "give it as --gold, with the same scores."
    print_note(
        f"{out} has {counted(sheet.table['item'].nunique(), 'item')}, and shows {columns}. When "
        f"it is filled in, {step}"
    )
