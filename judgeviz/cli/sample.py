"""`judgeviz sample`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli import options
from judgeviz.cli.output import check_destination, print_note, print_warnings
from judgeviz.errors import InputError
from judgeviz.labelling.ratings import blind_sheet
from judgeviz.labelling.task import rating_task
from judgeviz.numerals import counted
from judgeviz.report.spreadsheet import spreadsheet, workbook
from judgeviz.storage.files import write_whole
from judgeviz.study.same_items import is_numbered_by_row

_WRITERS = {".csv": spreadsheet, ".xlsx": workbook}


@options.with_input
def sample_command(
    given: options.Input,
    files: options.Files,
    items: Annotated[int, typer.Option(metavar="N", help="How many items to label.")],
    out: Annotated[Path, typer.Option(metavar="SHEET.csv|.xlsx", help="The sheet to write.")],
    raters: Annotated[int, typer.Option(metavar="N", help="A column for each.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Draws another sample.")] = 0,
) -> None:
    check_destination(out, [*files, *given.gold_files])
    if out.suffix.lower() not in _WRITERS:
        raise InputError("Name a sheet that ends in .csv or .xlsx.")
    if out.exists():
        raise InputError(f"{out} exists, and may hold ratings. Name another file.")
    study = given.read(files)
    sheet, tasks = (
        blind_sheet(study, items, raters, seed),
        [rating_task(study, c) for c in study.criteria],
    )
    if is_numbered_by_row(study) and not any(task.responses for task in tasks):
        raise InputError(
            "These scores have neither ids nor the judged texts, so a sheet could not be matched "
            "to them. Add a column of either."
        )
    write_whole(out, _WRITERS[out.suffix.lower()](sheet))
    if not any(task.responses for task in tasks):
        print_warnings(["The scores come without the judged texts, so the sheet has only ids."])
    scales = " or ".join(dict.fromkeys(str(task.scale) for task in tasks))
    print_note(
        f"{out} has {counted(sheet['item'].nunique(), 'item')}. Rate them on {scales}, and "
        "give it as --gold."
    )
