"""A file as a table of text cells. Nothing is converted here, so `007` and `null` stay as typed."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import python_calamine

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.names import is_known_name
from judgeviz.ingest.numbers import looks_numeric, mostly_numeric
from judgeviz.study.scale import numeral

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS, _ROWS_AT_ONCE = 200, 20_000, 500

csv.field_size_limit(limits.FILE_BYTES)


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is indexed by row number, as a spreadsheet shows it."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    notes: tuple[str, ...] = ()

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name)[0]

    def place(self, row: object, column: str) -> str:
        return f'{self.name}, row {row}, column "{column}"'


def read_table(path: Path, sheet: str | None = None, name: str | None = None) -> Table:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    limits.check_file_size(path.name, path.stat().st_size)
    return parse_table(path.read_bytes(), name or path.name, sheet)


def parse_table(content: bytes, name: str, sheet: str | None = None) -> Table:
    limits.check_file_size(name, len(content))
    if is_workbook(name):
        return _table(name, _sheet_rows(content, name, sheet))
    return _table(name, _text_rows(content, name))


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """A DataFrame, read as the CSV that it would save as."""
    named_index = any(frame.index.names)
    return _table(name, csv.reader(io.StringIO(frame.to_csv(index=named_index), newline="")))


def is_workbook(name: str) -> bool:
    return name.lower().endswith(_WORKBOOKS)


def sheet_names(content: bytes, name: str) -> list[str]:
    return _workbook(content, name).sheet_names


def _text_rows(content: bytes, name: str) -> Iterator[list[str]]:
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    text = str(match).lstrip("\ufeff") if match is not None else "\0"
    if "\0" in text:
        raise InputError(f"{name} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    if text.lstrip().startswith(("{", "[{", "[\n")):
        raise InputError(f"{name} looks like JSON. Save it as a table with a row for each score.")
    if '"' not in text and text.count("\n") > limits.DECISIONS + _SAMPLE_ROWS:
        limits.check_study_size(text.count("\n") - 1, 0)

    candidates = ",;\t|" if name.lower().endswith(".csv") else ",;\t| "
    title, *cells = text[:_SAMPLE_CHARACTERS].strip().splitlines() or [""]
    if "," not in title and mostly_numeric(pd.Series(cells, dtype="str")) and is_known_name(title):
        candidates = ";"  # One column, whose commas are decimal marks.
    dialect = clevercsv.Sniffer().sniff(text[:_SAMPLE_CHARACTERS], delimiters=list(candidates))
    delimiter = (dialect and dialect.delimiter) or candidates[0]
    lines = io.StringIO(text, newline="")
    # Where every line has all its tabs, quotes protect nothing, and a stray one is plain text.
    if delimiter == "\t" and len({line.count("\t") for line in lines} - {0}) == 1:
        lines.seek(0)
        yield from ([_unquoted(cell) for cell in line.split("\t")] for line in lines)
        return
    lines.seek(0)
    row = 0
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for record in reader:
            row += 1
            yield record
    except csv.Error as why:
        raise InputError(
            f"{name}, row {row + 1}: a quotation mark is not closed where its cell ends. Put the "
            'whole cell in quotes, and write a quote inside it twice ("").'
        ) from why


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    wrapped = (
        len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    )
    return cell[1:-1].replace('""', '"') if wrapped else cell


def _workbook(content: bytes, name: str) -> python_calamine.CalamineWorkbook:
    limits.check_unpacked_size(name, content)
    try:
        return python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except python_calamine.CalamineError as why:
        raise InputError(f"{name} is not a workbook that can be read: {why}.") from why


def _sheet_rows(content: bytes, name: str, sheet: str | None) -> Iterator[list[str]]:
    book = _workbook(content, name)
    filled = [title for title in book.sheet_names if book.get_sheet_by_name(title).height]
    if len(filled) > 1 and sheet not in filled:
        raise InputError(f"{name} has the sheets {', '.join(filled)}. Choose one with --sheet.")
    for title in [sheet] if sheet in filled else filled:
        for row in book.get_sheet_by_name(str(title)).to_python(skip_empty_area=False):
            yield [numeral(cell) if isinstance(cell, float) else str(cell) for cell in row]


def _table(name: str, rows: Iterable[list[str]]) -> Table:
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not any(map(_extent, sample)):
        raise InputError(f"{name} is empty.")
    start = _first_row(sample)
    first = [" ".join(cell.split()) for cell in sample[start]]
    has_header = any(map(is_known_name, first)) or not any(map(looks_numeric, first))
    start += has_header

    cells = _columns(chain(sample[start:], rows))
    cells.index += start + 1
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        raise InputError(f"{name} has a header and no rows.")
    if not has_header:
        cells = cells.loc[:, (cells != "").any()]
        cells.columns = [f"column {place}" for place in range(1, cells.shape[1] + 1)]
        return Table(name, cells, False, ("there is no header, so columns are numbered.",))
    return _with_header(name, first, cells)


def _first_row(sample: list[list[str]]) -> int:
    """Past any title: the first row that is as wide as most, or one above it that names more
    roles, as a header does when the rows under it have a cell too many."""
    usual = Counter(filter(None, map(_extent, reversed(sample)))).most_common(1)[0][0]
    wide = next(index for index, row in enumerate(sample) if _extent(row) >= usual)
    candidates = [wide, *(index for index in range(wide) if _filled(sample[index]) > 1)]
    return max(candidates, key=lambda index: sum(map(is_known_name, sample[index])))


def _with_header(name: str, header: list[str], cells: pd.DataFrame) -> Table:
    filled = (cells != "").any()
    for place in cells.columns[len(header) :]:
        if filled[place]:
            row = cells.index[cells[place] != ""][0]
            raise InputError(
                f'{name}, row {row}: "{cells[place][row][:40]}" is beyond the last of the '
                f"header's {len(header)} columns. Put cells that hold a comma in quotes."
            )
    cells = cells.reindex(columns=range(len(header)), fill_value="")
    kept = [place for place, title in enumerate(header) if title or filled.get(place, False)]
    titles = [header[place] or f"column {place + 1}" for place in kept]
    for title, count in Counter(titles).items():
        if count > 1:
            raise InputError(f'{name} has {count} columns named "{title}". Rename them.')
    cells = cells[kept].set_axis(titles, axis=1)
    again = (cells == titles).all(axis=1)
    notes = (f"the header comes again on row {again.idxmax()}; such rows were skipped.",)
    return Table(name, cells[~again], True, notes if again.any() else ())


def _columns(rows: Iterator[list[str]]) -> pd.DataFrame:
    """In small chunks: many live lists of cells keep the garbage collector busier than parsing."""
    pieces, count = [pa.table({})], 0
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        count += len(chunk)
        limits.check_study_size(count, 0)
        columns = list(zip_longest(*chunk, fillvalue="")) or [("",) * len(chunk)]
        arrays = {str(at): pa.array(column, pa.large_string()) for at, column in enumerate(columns)}
        pieces.append(pa.table(arrays))
    cells = pa.concat_tables(pieces, promote_options="default").combine_chunks().to_pandas()
    return pd.DataFrame({int(at): column.fillna("").str.strip() for at, column in cells.items()})


def _extent(row: list[str]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
