"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.rows import SAMPLE_ROWS, rows_table
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.names import is_known_name
from judgeviz.ingest.numbers import mostly_numeric

_SAMPLE_BYTES = 8_000

csv.field_size_limit(limits.FILE_BYTES)


def delimited_table(utf8: bytes, name: str) -> Table:
    delimiter = _delimiter(utf8[:_SAMPLE_BYTES].decode(errors="ignore"), name)
    # Where every line has all its tabs, quotes protect nothing, and a stray one is plain text.
    if delimiter == "\t" and b'"' in utf8 and len({n.count("\t") for n in _lines(utf8)} - {0}) == 1:
        return rows_table(name, (list(map(_unquoted, n.split("\t"))) for n in _lines(utf8)))
    lines, taken = _lines(utf8), list[str]()
    sample = list(islice(_rows(_noted(lines, taken), delimiter, name), SAMPLE_ROWS))
    start = sum(len(line.encode()) for line in taken)
    if (rest := _plain_rows(utf8, start, delimiter, len(sample[-1]) if sample else 0)) is not None:
        return rows_table(name, sample, rest)
    return rows_table(name, chain(sample, _rows(lines, delimiter, name, len(sample))))


def _delimiter(start: str, name: str) -> str:
    candidates = ",;\t|" if re.search(r"(?i)\.csv(\.gz|\.zip)?$", name) else ",;\t| "
    title, *cells = start.strip().splitlines() or [""]
    if "," not in title and mostly_numeric(pd.Series(cells, dtype="str")) and is_known_name(title):
        candidates = ";"  # One column, whose commas are decimal marks.
    dialect = clevercsv.Sniffer().sniff(start, delimiters=list(candidates))
    return (dialect and dialect.delimiter) or candidates[0]


def _lines(utf8: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")


def _noted(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line


def _rows(lines: Iterable[str], delimiter: str, name: str, row: int = 0) -> Iterator[list[str]]:
    try:
        for record in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            row += 1
            yield record
    except csv.Error as why:
        raise InputError(
            f"{name}, row {row + 1}: a quotation mark is not closed where its cell ends. Put the "
            'whole cell in quotes, and write a quote inside it twice ("").'
        ) from why


def _plain_rows(utf8: bytes, start: int, delimiter: str, width: int) -> pa.Table | None:
    """Arrow reads ten times as fast, and alike where rows are even and quotes wrap whole cells."""
    rest = pa.py_buffer(utf8)[start:]
    if not rest.size or delimiter == " " or not 0 < width <= limits.COLUMNS:
        return None
    quoted = utf8.find(b'"', start) >= 0
    if quoted and not _quotes_wrap_cells(rest, delimiter):
        return None
    names = [str(place) for place in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(rest),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None


def _quotes_wrap_cells(text: pa.Buffer, delimiter: str) -> bool:
    ends = pa.array([0, text.size], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, text])
    cell = rf'(?:"(?:[^"]|"")*"|[^"{delimiter}\r\n]*)'
    return pc.match_substring_regex(whole, rf"\A(?:{cell}[{delimiter}\r\n])*{cell}\z")[0].as_py()


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    wrapped = (
        len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    )
    return cell[1:-1].replace('""', '"') if wrapped else cell
