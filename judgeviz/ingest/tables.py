"""A file as a table of text cells. Its kind is told from its content."""

import io
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from judgeviz import limits, progress
from judgeviz.errors import InputError
from judgeviz.ingest import exports
from judgeviz.ingest.formats import packing
from judgeviz.ingest.formats.delimited import delimited_table, separator_of
from judgeviz.ingest.formats.documents import documents, is_json, json_table
from judgeviz.ingest.formats.frames import parquet_table
from judgeviz.ingest.formats.packing import count_rows
from judgeviz.ingest.formats.pages import ONE_PAGE, is_one_page
from judgeviz.ingest.formats.table import LONG_ROWS, Foresight, Part, Table
from judgeviz.ingest.formats.text import decoded, encoding_of, unfenced
from judgeviz.ingest.formats.workbooks import workbook_table

_WHOLE = Part()
_START_BYTES = 2**21
_OLD_EXCEL, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1"


def read_table(
    path: Path,
    part: Part = _WHOLE,
    name: str | None = None,
    foresee: Foresight | None = None,
) -> Table:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    limits.check_file_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        content = _content(file, name or path.name, foresee)
    return _table(content, name or path.name, part, foresee)


def parse_table(content: bytes, name: str, part: Part = _WHOLE) -> Table:
    limits.check_file_size(name, len(content))
    return _table(_content(io.BytesIO(content), name, None), name, part, None)


def _content(file: IO[bytes], name: str, foresee: Foresight | None) -> bytes:
    progress.report(f"Reading {name}", 0)
    packed = packing.is_gzip(file.read(2))
    file.seek(0)
    if not packed:
        return _surveyed(file, name, foresee)
    with packing.gunzipped(file, name) as stream:
        return _surveyed(stream, name, foresee)


def _surveyed(stream: IO[bytes], name: str, foresee: Foresight | None) -> bytes:
    rows = count_rows(stream, name)
    if foresee and rows > LONG_ROWS:
        stream.seek(0)
        try:
            start = _text_table(stream.read(_START_BYTES).rpartition(b"\n")[0], name, _WHOLE)
        except InputError:
            pass  # It was cut inside a cell. The whole file will tell.
        else:
            foresee(start, rows)
    stream.seek(0)
    return stream.read()


def _table(content: bytes, name: str, part: Part, foresee: Foresight | None) -> Table:
    if content.startswith(_PARQUET):
        table = parquet_table(content, name, foresee, exports.from_records)
    elif content.startswith(_OLD_EXCEL):
        table = workbook_table(content, name, part)
    elif packing.is_zip(content):
        table = _zipped_table(content, name, part, foresee)
    else:
        table = _text_table(content, name, part)
    return table if table.export else exports.from_table(table) or table


def _zipped_table(content: bytes, name: str, part: Part, foresee: Foresight | None) -> Table:
    archive = packing.Archive(content, name)
    if {"[Content_Types].xml", "content.xml"} & set(archive.names):
        return workbook_table(content, name, part)
    if export := exports.from_archive(archive):
        return export
    if len(archive.names) != 1 or packing.is_zip(inner := archive.read(archive.names[0])):
        raise InputError(f"{name} is a zip of something other than one table. Unpack it first.")
    return _table(_surveyed(io.BytesIO(inner), name, foresee), name, part, foresee)


def _text_table(content: bytes, name: str, part: Part) -> Table:
    encoding = part.encoding or encoding_of(content, name)
    text = unfenced(decoded(content, name, encoding), name)
    if is_json(text):
        return replace(_json_table(text, name, part), encoding=encoding)
    unchanged = content.isascii() and len(text) == len(content)  # Saves a copy of the file.
    utf8 = content if unchanged else text.encode()
    separator = part.separator or separator_of(utf8, name)
    table = delimited_table(utf8, name, separator, part.header_row)
    return replace(table, encoding=encoding, separator=separator)


def _json_table(text: str, name: str, part: Part) -> Table:
    values = documents(text, name)
    start = list(islice(values, 2))
    values = chain(start, values)
    table = exports.from_json(start[0], values, name) or json_table(values, name, part.sheet)
    if len(start) == 1 and is_one_page(start[0]):
        return replace(table, notes=(*table.notes, ONE_PAGE))
    return table
