"""A study's tables as Parquet, and back."""

import hashlib
import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from judgeviz import limits
from judgeviz.study.condition import Condition
from judgeviz.study.manifest import Manifest, StoredCondition
from judgeviz.study.probabilities import STOP_POWERS, Probabilities
from judgeviz.study.study import Study

_DESCRIPTIVE = ("name", "description", "gold_source", "sources", "rows_read", "warnings")


def encode(study: Study) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest, and each part under a name made from its content."""
    manifest = Manifest(
        **{name: getattr(study, name) for name in _DESCRIPTIVE},
        judges=dict(study.judges),
        gold_scales=dict(study.gold_scales),
        conditions={
            condition.id: StoredCondition(
                **{field.name: getattr(condition, field.name) for field in fields(Condition)}
            )
            for condition in study.conditions
        },
        token_paths={key: p.paths for key, p in study.probabilities.items() if p.paths},
    )
    contents = {}
    for kind, table in _tables(study):
        buffer = io.BytesIO()
        pq.write_table(table.replace_schema_metadata(), buffer, compression="zstd")
        name = f"parts/{kind}-{hashlib.sha256(buffer.getvalue()).hexdigest()[:16]}.parquet"
        getattr(manifest.parts, kind).append(name)
        contents[name] = buffer.getvalue()
    return manifest, contents


def decode(manifest: Manifest, read: Callable[[str], bytes]) -> Study:
    def frame(names: list[str]) -> pd.DataFrame:
        tables = list(_open(names, read))
        if not tables:
            return pd.DataFrame()
        # Parts from format 1 lack `shown`.
        return pa.concat_tables(tables, promote_options="default").to_pandas()

    pieces: dict[str, list[Probabilities]] = {}
    for table in _open(manifest.parts.probabilities, read):
        for key, rows in table.to_pandas().groupby("key", sort=False):
            stops = np.stack(rows["stop_entropy"]).astype(float)
            pieces.setdefault(key, []).append(
                Probabilities(
                    rows["item"].to_numpy(object),
                    np.stack(rows["logprobs"]).astype(float),
                    manifest.token_paths.get(key),
                    stops.reshape(len(rows), -1, len(STOP_POWERS)) if stops.size else None,
                )
            )
    return Study(
        **{name: getattr(manifest, name) for name in _DESCRIPTIVE},
        items=frame(manifest.parts.items).set_index("item"),
        conditions=tuple(stored.restore() for stored in manifest.conditions.values()),
        decisions=frame(manifest.parts.decisions),
        gold=frame(manifest.parts.gold),
        gold_scales=manifest.gold_scales,
        probabilities={key: Probabilities.join(found) for key, found in pieces.items()},
        judges=manifest.judges,
    )


def _open(names: list[str], read: Callable[[str], bytes]) -> Iterator[pa.Table]:
    rows = 0
    for name in names:
        part = pq.ParquetFile(io.BytesIO(read(name)))
        rows += part.metadata.num_rows
        limits.check_decisions(rows)
        yield part.read()


def _tables(study: Study) -> Iterator[tuple[str, pa.Table]]:
    yield "items", pa.Table.from_pandas(study.items.reset_index(), preserve_index=False)
    for kind, frame in (("gold", study.gold), ("decisions", study.decisions)):
        if len(frame):
            text = pa.dictionary(pa.int32(), pa.large_string())
            schema = pa.schema((name, pa.float64() if name == "score" else text) for name in frame)
            yield kind, pa.Table.from_pandas(frame, schema, preserve_index=False)
    if tables := list(_probability_tables(study.probabilities)):
        yield "probabilities", pa.concat_tables(tables)


def _probability_tables(probabilities: Mapping[str, Probabilities]) -> Iterator[pa.Table]:
    for key, stored in probabilities.items():
        if rows := len(stored.items):
            stops = np.empty(0) if stored.stop_entropy is None else stored.stop_entropy
            columns = {"key": pa.repeat(key, rows), "item": pa.array(stored.items, pa.string())}
            for name, values in (("logprobs", stored.logprobs), ("stop_entropy", stops)):
                offsets = np.arange(rows + 1) * (values.size // rows)
                columns[name] = pa.LargeListArray.from_arrays(offsets, values.ravel())
            yield pa.table(columns)
