"""DataFrames and Parquet, whose columns have types of their own."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.formats.records import Record, records_table
from judgeviz.ingest.formats.rows import numbered_table
from judgeviz.ingest.formats.table import LONG_ROWS, Foresight, Table, text_cells, titled

_ROWS_AT_ONCE, _BATCHES_AT_THE_START = 1024, 100
_UNNAMED_INDEX = "__index_level_0__"
_BAD_METADATA = json.JSONDecodeError, KeyError, TypeError

# Reads nested records as a tool's export, if they are one, before their lists become rows.
AsExport = Callable[[Iterable[Record], str], Table | None]


def frame_table(frame: pd.DataFrame, name: str, as_export: AsExport | None = None) -> Table:
    """Rows are numbered as in the CSV that it would save as. A named index is a column."""
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    limits.check_decisions(len(frame))
    limits.check_columns(name, frame.shape[1])
    has_header = not isinstance(frame.columns, pd.RangeIndex) or any(frame.index.names)
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    frame = titled([_title(column) for column in frame.columns], frame)
    if any(_holds_collections(cells) for _, cells in frame.items()):
        records = frame.to_dict("records")
        if as_export and (export := as_export(records, name)):
            return export
        cells = records_table(name, records).cells
    else:
        cells = text_cells([pa.table({title: _text(column) for title, column in frame.items()})])
    cells = cells.set_axis(pd.RangeIndex(2, len(cells) + 2))
    filled = (cells != "").any(axis=1)
    if not filled.any():
        raise InputError(f"{name} is empty.")
    # In a lone column of scores the row is the item, so an empty one is unscored, not a spacer.
    cells = cells if filled.all() or cells.shape[1] == 1 else cells[filled]
    return Table(name, cells) if has_header else numbered_table(name, cells)


def parquet_table(
    content: bytes, name: str, foresee: Foresight | None, as_export: AsExport
) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        limits.check_decisions(file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_file_size(f"{name}, unpacked,", sum(g.total_byte_size for g in groups))
        batches = _batches(file, name)
        start = list(islice(batches, _BATCHES_AT_THE_START))
        if foresee and file.metadata.num_rows > LONG_ROWS:
            foresee(_arrow_table(start, file.schema_arrow, name, as_export), file.metadata.num_rows)
        return _arrow_table([*start, *batches], file.schema_arrow, name, as_export)
    except (pa.ArrowException, OSError, UnicodeError, OverflowError, *_BAD_METADATA) as why:
        cause = str(why).partition("\n")[0]
        raise InputError(f"{name} is not a Parquet file that can be read: {cause}") from why


def _arrow_table(
    batches: list[pa.RecordBatch], schema: pa.Schema, name: str, as_export: AsExport
) -> Table:
    table = pa.Table.from_batches(batches, schema)
    if _UNNAMED_INDEX in table.column_names:
        table = table.drop_columns(_UNNAMED_INDEX)
    table = _with_counted_index(table)
    if any(pa.types.is_nested(kind) for kind in table.schema.types):
        return as_export(_records(table), name) or records_table(name, _records(table))
    texts = [pc.cast(_without_nan(cells), pa.large_string()) for cells in table.columns]
    return frame_table(pa.table(texts, table.column_names).to_pandas(), name)


def _records(table: pa.Table) -> Iterator[Record]:
    return (row for batch in table.to_batches() for row in batch.to_pylist(maps_as_pydicts="lossy"))


def _with_counted_index(table: pa.Table) -> pa.Table:
    """pandas stores an index of evenly spaced numbers as its start and step, not as a column."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            ids = index["start"] + index["step"] * np.arange(table.num_rows)
            table = table.add_column(0, str(index["name"]), pa.array(ids))
    return table


def _batches(file: pq.ParquetFile, name: str) -> Iterator[pa.RecordBatch]:
    """Text that repeats is stored once, so its full size shows only as it is read."""
    size = 0
    for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
        size += batch.nbytes - 6 * batch.num_rows * batch.num_columns  # About what CSV would take.
        limits.check_file_size(f"{name}, unpacked,", size, so_far=True)
        yield batch


def _without_nan(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_nan(cells), None, cells) if pa.types.is_floating(cells.type) else cells


def _title(column: object) -> str:
    parts = column if isinstance(column, tuple) else (column,)
    return ".".join(filter(None, map(str, parts))) or "column"


def _holds_collections(cells: pd.Series) -> bool:
    kinds = set(map(type, cells)) if cells.dtype == object else set()
    return any(issubclass(kind, list | tuple | dict | set | np.ndarray) for kind in kinds)


def _text(cells: pd.Series) -> pa.Array:
    if cells.dtype == "str":
        return pa.array(cells, pa.large_string())
    codes, distinct = pd.factorize(cells)
    texts = pa.array([*np.asarray(distinct.astype("str")), ""], pa.large_string())
    return texts.take(codes % len(texts))
