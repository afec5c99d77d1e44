"""CSV, TSV and other delimited text: one sniff, and then Arrow."""

import io
import re
from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.rows import SAMPLE_ROWS, rows_table
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.names import is_known_name
from judgeviz.numerals import mostly_numeric

_SAMPLE_BYTES, _WIDTH_SAMPLE_BYTES, _BLOCK_BYTES = 8_000, 100_000, 2**22
_QUOTED = '"[^"]*(?:""[^"]*)*"'


def delimited_table(utf8: bytes, name: str, header_row: int | None = None) -> Table:
    delimiter = _delimiter(utf8[:_SAMPLE_BYTES].decode(errors="ignore"), name)
    # Where every line has all its tabs, quotes protect nothing, and a stray one is plain text.
    plain = delimiter == "\t" and b'"' in utf8 and _has_even_tabs(utf8)
    quoted = b'"' in utf8 and not plain
    padded = delimiter == " " and re.search(rb"(?:^|[ \r\n]) ", utf8)
    if padded or (quoted and not _is_tidy(utf8, delimiter)):
        utf8 = _tidied(utf8, delimiter, name)
    rows = _rows(utf8, delimiter, quoted, name)
    if plain:
        rows = pa.table([_unquoted(cells) for cells in rows.columns], rows.column_names)
    if b"'" in utf8:
        rows = pa.table([_unguarded(cells) for cells in rows.columns], rows.column_names)
    # Each at its own width, which is how a row with a cell too many is told from the header.
    start = ([c for c in row.values() if c is not None] for row in rows[:SAMPLE_ROWS].to_pylist())
    return rows_table(name, start, rows[SAMPLE_ROWS:], header_row)


@lru_cache(maxsize=1)  # A long file's start is read ahead of the rest.
def _delimiter(start: str, name: str) -> str:
    candidates = ",;\t|" if re.search(r"(?i)\.csv(\.gz|\.zip)?$", name) else ",;\t| "
    title, *cells = start.strip().splitlines() or [""]
    if "," not in title and mostly_numeric(pd.Series(cells, dtype="str")) and is_known_name(title):
        candidates = ";"  # One column, whose commas are decimal marks.
    if not any(other in start for other in candidates[1:]):
        return candidates[0]
    import clevercsv  # It takes a quarter of a second.

    dialect = clevercsv.Sniffer().sniff(start, delimiters=list(candidates))
    return (dialect and dialect.delimiter) or candidates[0]


def _rows(utf8: bytes, delimiter: str, quoted: bool, name: str) -> pa.Table:
    """Every row, in columns named 0, 1 and so on. Arrow takes one width at a time, so the rows of
    any other, such as a title, are read apart and put back in their places."""
    start = utf8[:_WIDTH_SAMPLE_BYTES].decode(errors="ignore").encode()
    widths = Counter(row.actual_columns for row in _of_width(start, 1, delimiter, quoted)[1])
    usual = next((width for width, _ in widths.most_common() if width <= limits.COLUMNS), 1)
    if usual * len(utf8) > limits.CELLS:  # Arrow gives an empty line a cell in every column.
        limits.check_columns(name, usual, utf8.count(b"\n\n") + utf8.count(b"\n\r"))
    rows, others = _of_width(utf8, usual, delimiter, quoted)
    if not others:
        return rows
    by_width: dict[int, dict[int, str]] = {}
    for row in others:
        padded = row.actual_columns > limits.COLUMNS  # To a spreadsheet's full width.
        text = row.text.rstrip(delimiter) if padded else row.text
        by_width.setdefault(row.actual_columns - len(row.text) + len(text), {})[row.number - 1] = (
            text
        )
    count = len(rows) + len(others)
    limits.check_columns(name, max(usual, *by_width), count)
    pieces = [
        _of_width("\n".join([*texts.values(), ""]).encode(), width, delimiter, quoted)[0]
        for width, texts in by_width.items()
    ]
    places = np.concatenate([list(texts) for texts in by_width.values()])
    order = np.argsort(np.r_[np.delete(np.arange(count), places), places], kind="stable")
    return pa.concat_tables([rows, *pieces], promote_options="default").take(order)


def _of_width(
    utf8: bytes, width: int, delimiter: str, quoted: bool, block: int = _BLOCK_BYTES
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    names, others = [str(place) for place in range(width)], []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(utf8 or b"\n"),
            # On several threads, Arrow does not number the rows that it sets aside.
            pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ), others
    except pa.ArrowInvalid:  # A row is longer than a block.
        if block > len(utf8):
            raise
    return _of_width(utf8, width, delimiter, quoted, len(utf8) + 1)


def _has_even_tabs(utf8: bytes) -> bool:
    lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    return len({line.count("\t") for line in lines} - {0}) == 1


def _is_tidy(utf8: bytes, delimiter: str) -> bool:
    """Whether each quoted cell begins and ends at its quotes. Arrow would take an open quote to
    the end of the file in silence."""
    ends = pa.array([0, len(utf8)], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(utf8)])
    cell = f"(?:{_QUOTED}| *{_bare(delimiter)})"
    return pc.match_substring_regex(whole, rf"\A(?:{cell}[{delimiter}\r\n])*{cell}\z")[0].as_py()


def _tidied(utf8: bytes, delimiter: str, name: str) -> bytes:
    """Without the spaces before each cell."""
    cells = re.compile(
        rf" *+((?:{_QUOTED}|{_bare(delimiter)})(?:{re.escape(delimiter)}|(\r\n?|\n)|\Z))".encode()
    )
    tidy, at, row = bytearray(), 0, 1
    while at < len(utf8):
        if not (cell := cells.match(utf8, at)):
            raise InputError(
                f"{name}, row {row}: a quotation mark is not closed where its cell ends. Put the "
                'whole cell in quotes, and write a quote inside it twice ("").'
            )
        tidy += cell[1]
        at, row = cell.end(), row + bool(cell[2])
    return bytes(tidy)


def _bare(delimiter: str) -> str:
    return rf'(?:[^" {delimiter}\r\n][^{delimiter}\r\n]*)?'


def _unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the apostrophe that keeps a spreadsheet from running `-aB3x` as a formula."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, r"^'('*\s*[-=+@\t\r])", r"\1")


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(cells, f"^{_QUOTED}$"), inside, cells)
