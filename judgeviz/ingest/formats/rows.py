"""Rows as people lay them out: under a title, with a header or none, above a row of totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table, text_cells, titled
from judgeviz.ingest.names import is_known_name, names_a_score
from judgeviz.numerals import any_numeric, to_numbers
from judgeviz.study.customary import meaning

SAMPLE_ROWS = 200
_ROWS_AT_ONCE, _TITLE_ROWS = 500, 10
_MARKDOWN_RULE = re.compile(r"[\s:]*---[\s:-]*")

_LABEL = re.compile(
    r"(?i)(?:grand |overall )?(?:totals?|sum|mean|average|avg|median|overall|count|min|max|sd"
    r"|st(?:d|andard)\.? ?(?:dev(?:iation)?)?):?"
)
_MOST_ROWS, _MOST_COLUMNS = 8, 20
_ROUNDING = 0.051


def rows_table(
    name: str,
    rows: Iterable[list[str]],
    rest: pa.Table | None = None,
    header_row: int | None = None,
) -> Table:
    """`rest` is the rows after these, if they are in columns already, named 0, 1 and so on."""
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not any(map(_extent, sample)):
        raise InputError(f"{name} is empty.")
    limits.check_columns(name, max(map(_extent, sample)))
    if header_row is not None and not 0 <= header_row <= len(sample):
        raise InputError(f"{name}: the header can be in row 1 to {len(sample)}, or 0 for none.")
    start = _first_row(sample) if header_row is None else max(header_row - 1, 0)
    first = [cell.strip() for cell in sample[start]]
    has_header = any(map(is_known_name, first)) or not any_numeric(first)
    has_header = has_header if header_row is None else header_row > 0
    if has_header and start:
        first = _under(sample[start - 1], first)
    above = sum(map(bool, map(_extent, sample[:start])))
    skipped = (f"the header is row {start + 1}, and the rows above it were skipped.",)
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
    table = _with_header(name, first, cells, filled.any())
    return replace(table, notes=skipped + table.notes) if above else table


def numbered_table(name: str, cells: pd.DataFrame) -> Table:
    cells = cells.set_axis([f"column {place}" for place in range(1, cells.shape[1] + 1)], axis=1)
    return Table(name, cells, False, ("there is no header, so columns are numbered.",))


def _first_row(sample: list[list[str]]) -> int:
    """Past any title: the first row that is as wide as most, or one near it that names more roles.
    The header is above it when the rows have a cell too many, and below when a title has commas."""
    usual = Counter(filter(None, map(_extent, reversed(sample)))).most_common(1)[0][0]
    wide = next(index for index, row in enumerate(sample) if _extent(row) >= usual)
    above = (index for index in range(wide) if _filled(sample[index]) > 1)
    worded = takewhile(
        lambda row: _filled(row) < 2 or not any_numeric(row) or row is sample[wide],
        sample[wide : wide + _TITLE_ROWS],
    )
    below = (
        index
        for index, row in enumerate(worded, wide)
        if _extent(row) >= usual and not any_numeric(row)
    )
    return max([wide, *above, *below], key=lambda index: sum(map(_is_a_title, sample[index])))


def _is_a_title(cell: str) -> bool:
    """A row may well say "correct", and still be a row."""
    return is_known_name(cell) or (
        cell.strip().isidentifier() and names_a_score(cell) and not meaning(cell)
    )


def _under(above: list[str], header: list[str]) -> list[str]:
    """Titles that come again take the heading that spans them, as in "GPT clarity"."""
    titles = [title for title in header if title]
    if len(set(titles)) == len(titles) or _filled(above) < 2:
        return header
    spans = (
        pd.Series([*above, *[""] * len(header)]).str.strip().replace("", None).ffill().fillna("")
    )
    return [
        f"{span} {title}".strip() if title else ""
        for span, title in zip(spans, header, strict=False)
    ]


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
    cells = titled(titles, cells.reindex(columns=kept, fill_value=""))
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
    """Last rows that are labelled unlike the ids above, and whose figures sum those rows up. In
    another language all figures must agree, and in English one, since "mean" could be an item."""
    labels, count = cells.iloc[:, 0], 0
    numbered = labels[: min(len(cells) // 2 + 1, SAMPLE_ROWS)].str.contains(r"\d").all()
    while count < min(_MOST_ROWS, len(cells) - 2):
        label = labels.iloc[-1 - count]
        is_known = _LABEL.fullmatch(label)
        if not (is_known or (numbered and not re.search(r"\d", label))):
            break
        # One that comes again is a judge or a criterion. Below ids, each of those may have a mean.
        if (labels == label).sum() > (_MOST_ROWS if is_known and numbered else 1):
            break
        count += 1
    if not count:
        return cells.index[:0]
    agrees, states, fractions = np.zeros((3, count), dtype=int)
    for _, column in cells.iloc[:, 1:_MOST_COLUMNS].items():
        above, stated = np.split(to_numbers(column), [-count])
        if len(above := above[np.isfinite(above)]) > 1:
            figures = [above.sum(), above.mean(), np.median(above), above.std(), above.std(ddof=1)]
            agrees += (np.abs(stated[:, None] - figures) < _ROUNDING).any(axis=1)
            states += np.isfinite(stated)
            fractions += stated % 1 > 0
    known = labels[-count:].map(_LABEL.fullmatch).notna().to_numpy()
    foreign = (agrees == states) & ((fractions > 0) | (states > 2))
    return cells.index[-count:][
        np.logical_or.accumulate(np.where(known, (agrees > 0) | numbered, foreign))
    ]
