"""CSV, TSV and other delimited text: the separator is chosen, and then Arrow reads."""

import io
import re
from collections import Counter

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
from judgeviz.study.same_text import FORMULA_START

# Of two that fit as well, the earlier is the likelier: a comma may also be a decimal mark.
SEPARATORS = "\t;|, "
# Any prose has spaces, so they must fit nearly every line.
_SURELY_SPACES = 0.75
_LEAST_AGREEMENT, _TITLE_LINES = 0.25, 10
_SAMPLE_BYTES, _BLOCK_BYTES = 100_000, 2**22
_QUOTED = '"[^"]*(?:""[^"]*)*"'
# Under any separator. The last may be cut off by the end of the sample.
_QUOTED_CELL = re.compile(
    rf'(?<![^{SEPARATORS}\r\n])"(?:[^"]++|"")*+(?:"(?![^{SEPARATORS}\r\n])|\Z)'
)


def delimited_table(utf8: bytes, name: str, separator: str, header_row: int | None = None) -> Table:
    if len(separator) != 1 or separator not in SEPARATORS:
        raise InputError("The separator can be a comma, a semicolon, a tab, a bar or a space.")
    # Where every line has all its tabs, quotes protect nothing, and a stray one is plain text.
    plain = separator == "\t" and b'"' in utf8 and _has_even_tabs(utf8)
    quoted = b'"' in utf8 and not plain
    padded = separator == " " and re.search(rb"(?:^|[ \r\n]) ", utf8)
    if padded or (quoted and not _is_tidy(utf8, separator)):
        utf8 = _tidied(utf8, separator, name)
    rows = _rows(utf8, separator, quoted, name)
    if plain:
        rows = pa.table([_unquoted(cells) for cells in rows.columns], rows.column_names)
    if b"'" in utf8:
        rows = pa.table([_unguarded(cells) for cells in rows.columns], rows.column_names)
    # Each at its own width, which is how a row with a cell too many is told from the header.
    start = ([c for c in row.values() if c is not None] for row in rows[:SAMPLE_ROWS].to_pylist())
    return rows_table(name, start, rows[SAMPLE_ROWS:], header_row)


def separator_of(utf8: bytes, name: str) -> str:
    """The one under which the header and the rows agree best on their number of cells."""
    start = _QUOTED_CELL.sub("text", utf8[:_SAMPLE_BYTES].decode(errors="ignore"))
    lines = [line.strip(" ") for line in re.split("[\r\n]", start) if line.strip()][:SAMPLE_ROWS]
    if not lines:
        return ","
    if _is_one_column(lines):  # Among numbers, a comma is then a decimal mark.
        return ";" if mostly_numeric(pd.Series(lines[1:], dtype="str")) else ","
    agreement = {separator: _agreement(lines, separator) for separator in SEPARATORS}
    if agreement[" "] < _SURELY_SPACES or re.search(r"(?i)\.csv(\.gz|\.zip)?$", name):
        del agreement[" "]
    best = max(agreement, key=agreement.__getitem__)
    return best if agreement[best] > _LEAST_AGREEMENT else ","


def _is_one_column(lines: list[str]) -> bool:
    """The first line is a column's name, and not a title above a header."""
    first, *rest = (re.split("[\t;|,]", line) for line in lines[:_TITLE_LINES])
    headers = (cells for cells in rest if len(cells) > 1 and any(map(is_known_name, cells)))
    return len(first) == 1 and is_known_name(first[0]) and not any(headers)


def _agreement(lines: list[str], separator: str) -> float:
    """The share of lines that have the usual number of cells, if that is more than one."""
    widths = [len(line.split(None if separator == " " else separator)) for line in lines]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    return usual[0][1] / len(lines) if usual else 0


def _rows(utf8: bytes, separator: str, quoted: bool, name: str) -> pa.Table:
    """Every row, in columns named 0, 1 and so on. Arrow takes one width at a time, so the rows of
    any other, such as a title, are read apart and put back in their places."""
    start = utf8[:_SAMPLE_BYTES].decode(errors="ignore").encode()
    widths = Counter(row.actual_columns for row in _of_width(start, 1, separator, quoted)[1])
    usual = next((width for width, _ in widths.most_common() if width <= limits.COLUMNS), 1)
    if usual * len(utf8) > limits.CELLS:  # Arrow gives an empty line a cell in every column.
        limits.check_columns(name, usual, utf8.count(b"\n\n") + utf8.count(b"\n\r"))
    rows, others = _of_width(utf8, usual, separator, quoted)
    if not others:
        return rows
    by_width: dict[int, dict[int, str]] = {}
    for row in others:
        padded = row.actual_columns > limits.COLUMNS  # To a spreadsheet's full width.
        text = row.text.rstrip(separator) if padded else row.text
        by_width.setdefault(row.actual_columns - len(row.text) + len(text), {})[row.number - 1] = (
            text
        )
    count = len(rows) + len(others)
    limits.check_columns(name, max(usual, *by_width), count)
    pieces = [
        _of_width("\n".join([*texts.values(), ""]).encode(), width, separator, quoted)[0]
        for width, texts in by_width.items()
    ]
    places = np.concatenate([list(texts) for texts in by_width.values()])
    order = np.argsort(np.r_[np.delete(np.arange(count), places), places], kind="stable")
    return pa.concat_tables([rows, *pieces], promote_options="default").take(order)


def _of_width(
    utf8: bytes, width: int, separator: str, quoted: bool, block: int = _BLOCK_BYTES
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
                delimiter=separator,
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
    return _of_width(utf8, width, separator, quoted, len(utf8) + 1)


def _has_even_tabs(utf8: bytes) -> bool:
    lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    return len({line.count("\t") for line in lines} - {0}) == 1


def _is_tidy(utf8: bytes, separator: str) -> bool:
    """Whether each quoted cell begins and ends at its quotes. Arrow would take an open quote to
    the end of the file in silence."""
    ends = pa.array([0, len(utf8)], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(utf8)])
    cell = f"(?:{_QUOTED}| *{_bare(separator)})"
    return pc.match_substring_regex(whole, rf"\A(?:{cell}[{separator}\r\n])*{cell}\z")[0].as_py()


def _tidied(utf8: bytes, separator: str, name: str) -> bytes:
    """Without the spaces before each cell."""
    cells = re.compile(
        rf" *+((?:{_QUOTED}|{_bare(separator)})(?:{re.escape(separator)}|(\r\n?|\n)|\Z))".encode()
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


def _bare(separator: str) -> str:
    return rf'(?:[^" {separator}\r\n][^{separator}\r\n]*)?'


def _unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the apostrophe that keeps a spreadsheet from running `-aB3x` as a formula."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, rf"^'('*{FORMULA_START})", r"\1")


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(cells, f"^{_QUOTED}$"), inside, cells)
