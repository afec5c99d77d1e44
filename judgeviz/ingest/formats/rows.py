"""Rows as people lay them out: under a title, with a header or none, above a row of totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table, text_cells, titled
from judgeviz.ingest.names import is_known_name, names_a_score
from judgeviz.numerals import any_numeric, to_numbers

SAMPLE_ROWS = 200
_ROWS_AT_ONCE, _TITLE_ROWS = 500, 10
_MARKDOWN_RULE = re.compile(r"[\s:]*---[\s:-]*")

_LABEL = re.compile(r"(?i)(?:grand |overall )?(?:totals?|sum|mean|average|avg|median):?")
_MOST_ROWS, _MOST_COLUMNS = 4, 20
_ROUNDING = 0.051


def rows_table(name: str, rows: Iterable[list[str]], rest: pa.Table | None = None) -> Table:
    """`rest` is the rows after these, if they are in columns already, named 0, 1 and so on."""
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not any(map(_extent, sample)):
        raise InputError(f"{name} is empty.")
    limits.check_columns(name, max(map(_extent, sample)))
    start = _first_row(sample)
    first = [cell.strip() for cell in sample[start]]
    has_header = any(map(is_known_name, first)) or not any_numeric(first)
    start += has_header
    start += any(_MARKDOWN_RULE.fullmatch("".join(row)) for row in sample[start : start + 1])

    pieces = [*_columns(name, chain(sample[start:], rows)), *([] if rest is None else [rest])]
    cells = text_cells(pieces).rename(columns=int) if pieces else pd.DataFrame()
    cells.index += start + 1
    filled = cells != ""
    cells = _where(cells, filled.any(axis=1))
    if cells.empty:
        raise InputError(f"{name} has a header and no rows.")
    if not has_header:
        return numbered_table(name, cells.loc[:, filled.any()])
    return _with_header(name, first, cells, filled.any())


def numbered_table(name: str, cells: pd.DataFrame) -> Table:
    cells = cells.set_axis([f"column {place}" for place in range(1, cells.shape[1] + 1)], axis=1)
    return Table(name, cells, False, ("there is no header, so columns are numbered.",))


def _first_row(sample: list[list[str]]) -> int:
    """Past any title: the first row that is as wide as most, or one near it that names more roles.
    The header is above it when the rows have a cell too many, and below when a title has commas."""
    usual = Counter(filter(None, map(_extent, reversed(sample)))).most_common(1)[0][0]
    wide = next(index for index, row in enumerate(sample) if _extent(row) >= usual)
    above = (index for index in range(wide) if _filled(sample[index]) > 1)
    below = (
        index
        for index, row in enumerate(sample[wide : wide + _TITLE_ROWS], wide)
        if _extent(row) >= usual and any(map(names_a_score, row)) and not any_numeric(row)
    )
    return max([wide, *above, *below], key=lambda index: sum(map(is_known_name, sample[index])))


def _with_header(name: str, header: list[str], cells: pd.DataFrame, filled: pd.Series) -> Table:
    for place in cells.columns[len(header) :]:
        if filled[place]:
            row = cells.index[cells[place] != ""][0]
            raise InputError(
                f'{name}, row {row}: "{cells[place][row][:40]}" is beyond the last of the '
                f"header's {len(header)} columns. Put cells that hold a comma in quotes."
            )
    kept = [place for place, title in enumerate(header) if title or filled.get(place, False)]
    titles = [header[place] or f"column {place + 1}" for place in kept]
    cells = titled(name, titles, cells.reindex(columns=kept, fill_value=""))
    again = cells[cells.columns[0]] == titles[0]
    if again.any():
        again[again] = (cells[again] == titles).all(axis=1)
    if again.all():
        raise InputError(f"{name} has a header and no rows.")
    notes = [f"the header comes again on row {again.idxmax()}; such rows were skipped."]
    cells, notes = _where(cells, ~again), notes if again.any() else []
    for row in summary_rows(cells):
        notes.append(f'row {row}, "{cells[titles[0]][row]}", sums up those above and was skipped.')
        cells = cells.drop(index=row)
    return Table(name, cells, True, tuple(notes))


def _columns(name: str, rows: Iterator[list[str]]) -> Iterator[pa.Table]:
    """In small chunks: many live lists of cells keep the garbage collector busier than parsing."""
    count = width = 0
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        count += len(chunk)
        limits.check_decisions(count)
        if max(map(len, chunk)) > limits.COLUMNS:  # A spreadsheet may pad rows to its full width.
            chunk = [row[: _extent(row)] for row in chunk]
        width = max(width, *map(len, chunk))
        limits.check_columns(name, width, count)
        columns = list(zip_longest(*chunk, fillvalue="")) or [("",) * len(chunk)]
        yield pa.table({str(at): pa.array(c, pa.large_string()) for at, c in enumerate(columns)})


def _where(cells: pd.DataFrame, kept: pd.Series) -> pd.DataFrame:
    return cells if kept.all() else cells[kept]


def _extent(row: list[str]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def summary_rows(cells: pd.DataFrame) -> pd.Index:
    """Last rows that are labelled so and whose figures agree, since "mean" could be an item."""
    count = 0
    while count < min(_MOST_ROWS, len(cells) - 2) and _LABEL.fullmatch(cells.iat[-1 - count, 0]):
        count += 1
    if not count:
        return cells.index[:0]
    agreeing = np.zeros(count, dtype=bool)
    for _, column in cells.iloc[:, 1:_MOST_COLUMNS].items():
        above, stated = np.split(to_numbers(column), [-count])
        if len(above := above[np.isfinite(above)]):
            figures = [above.sum(), above.mean(), np.median(above)]
            agreeing |= (np.abs(stated[:, None] - figures) < _ROUNDING).any(axis=1)
    return cells.index[-count:][agreeing]
