"""A blind sheet for people to fill in. `ingest/sheet.py` reads it back."""

import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.labelling.shown import shown_columns
from judgeviz.labelling.task import RatingTask, items_to_rate, rating_tasks, with_repeats
from judgeviz.numerals import listed
from judgeviz.structured import plain_text
from judgeviz.study.customary import as_written, has_numbered_ends, spells_sides
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.sheet_ids import INSTRUCTION, READ_BACK, RESPONSE_TITLES, sheet_ids
from judgeviz.study.study import Study
from judgeviz.study.tables import is_in

_MOST_RATERS = 100
# Excel's limits, in characters.
_LONGEST_CELL, _LONGEST_LIST = 32_767, 255
_WIDEST_COLUMN = 70


@dataclass(frozen=True)
class BlindSheet:
    """A row for each item and criterion, with the row's scale in `scales`."""

    table: pd.DataFrame
    scales: list[Scale]
    gold_columns: list[str]


def blind_sheet(
    study: Study, items: int, raters: int = 1, seed: int = 0, among: pd.Index | None = None
) -> BlindSheet:
    """The next items in the labelling order that lack gold, with an empty cell for each rater."""
    if items < 1 or not 1 <= raters <= _MOST_RATERS:
        raise InputError(f"A sheet needs at least 1 item, and 1 to {_MOST_RATERS} raters.")
    if doubt := shown_columns(study).doubt:
        raise InputError(f"{doubt} Choose what raters see: give --show for each column.")
    if (lacking := unlabelled(study, seed, among).head(items)).empty:
        raise InputError("Every judged item has gold already.")
    places, criteria = np.nonzero(lacking.to_numpy())  # An item's rows come together.
    tasks = [lacking.columns[at] for at in criteria]
    table = _blind_items(study, lacking.index).iloc[places].reset_index(drop=True)
    if any(task.key for task in tasks):
        table["criterion"] = [task.key for task in tasks]
    table[INSTRUCTION] = [f"{_what_to_write(task)} {task.rubric}".strip() for task in tasks]
    gold_columns = ["gold"] if raters == 1 else [f"gold_{n}" for n in range(1, raters + 1)]
    table[gold_columns] = ""
    if any(stated := [_stated(task.scale) for task in tasks]):
        table["scale"] = stated
    return BlindSheet(table, [task.scale for task in tasks], gold_columns)


def unlabelled(study: Study, seed: int = 0, among: pd.Index | None = None) -> pd.DataFrame:
    """Item x task, whether gold is lacking, for the items that lack any, in the labelling order."""
    tasks = rating_tasks(study)
    ids, lacking = items_to_rate(study, tasks, seed)
    for at, task in enumerate(tasks):
        lacking[:, at] &= ~is_in(ids, study.labelled(task.criterion))
    kept = lacking.any(axis=1) & (True if among is None else ids.isin(with_repeats(study, among)))
    return pd.DataFrame(lacking[kept], ids[kept], tasks)


def _what_to_write(task: RatingTask) -> str:
    scale = task.scale
    if task.is_pair:
        names = list(scale.names)
        if has_numbered_ends(scale):
            said = zip(map(as_written, names), task.preferences(RESPONSE_TITLES[2]), strict=True)
            names = [f"{number} ({meant.replace('Tie', 'a tie')})" for number, meant in said]
        elif not spells_sides(scale):
            first, second = RESPONSE_TITLES[2]
            sides = (first, "a tie", second)
            names = [f"{name} for {side}" for name, side in zip(names, sides, strict=True)]
        return f"Which response is {task.sought}? Write {listed(names, 'or')}."
    if kind_of(scale) != "graded":
        return f"Write {listed(scale.names, 'or')}."
    best = scale.name_of(scale.low if task.lower_is_better else scale.high)
    levels = f"a number from {numeral(scale.low)} to {numeral(scale.high)}"
    return f"Write {listed(scale.labels, 'or') or levels}, where {best} is best."


def workbook(sheet: BlindSheet) -> bytes:
    """Texts stay text, and each cell to fill in offers its scale's levels in a drop-down."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    book, file, table = Workbook(), io.BytesIO(), sheet.table
    page, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    for row, texts in enumerate([table.columns, *table.itertuples(index=False)], 1):
        for column, text in enumerate(texts, 1):
            if len(text) > _LONGEST_CELL:
                raise InputError(
                    f"A text is over a workbook's {_LONGEST_CELL:,} characters a cell. Write CSV."
                )
            cell = page.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(" ", text) or None)
            cell.data_type, cell.alignment = "s" if text else "n", wrapped
            width = page.column_dimensions[cell.column_letter]
            width.width = max(width.width, min(len(text) + 2, _WIDEST_COLUMN))
    for scale in dict.fromkeys(sheet.scales):
        levels = ",".join(map(as_written, scale.names)).replace('"', '""')
        if scale.continuous or len(levels) > _LONGEST_LIST:
            continue
        # A drop-down stays put when rows are sorted, so it offers and never refuses.
        drop_down = DataValidation(type="list", formula1=f'"{levels}"', allow_blank=True)
        page.add_data_validation(drop_down)
        for row in (row for row, other in enumerate(sheet.scales, 2) if other == scale):
            for title in sheet.gold_columns:
                cell = page.cell(row, table.columns.get_loc(title) + 1)
                cell.number_format = "@" if scale.labels else "General"
                drop_down.add(cell)
    page.freeze_panes = "A2"
    book.save(file)
    return file.getvalue()


def _blind_items(study: Study, ids: pd.Index) -> pd.DataFrame:
    """Opaque ids and plain texts, under titles that name no system."""
    shown, at = shown_columns(study), study.items.index.get_indexer(ids)
    cells = study.items.iloc[at].fillna("")
    swapped = np.array([shown.is_swapped(item, rater="") for item in ids])
    columns = {"item": np.where(swapped, sheet_ids(study, True)[at], sheet_ids(study)[at])}
    titles = RESPONSE_TITLES.get(len(shown.responses), shown.responses)
    for name in shown.context:
        is_taken = re.fullmatch(READ_BACK, name) or name in (*titles, INSTRUCTION)
        columns[f"{name} (text)" if is_taken else name] = cells[name].map(plain_text).to_numpy()
    for title, name, other in zip(titles, shown.responses, shown.responses[::-1], strict=True):
        responses = cells[name].mask(swapped, cells[other])
        columns[title] = responses.map(lambda cell: plain_text(cell, is_response=True)).to_numpy()
    return pd.DataFrame(columns)


def _stated(scale: Scale) -> str:
    """Without it, low ratings on 1-10 would be read back as if they were on 1-5. It is written
    with "to", since a spreadsheet takes 1-10 for a date."""
    if scale.labels or not scale.ordered:
        return ""
    return re.sub(r"(?<=\d)-", " to ", str(scale), count=1)
