"""A study as a manifest and parts.

A folder's snapshot, a `.judgeviz` file and each addition in a journal are all in this one form.
A part is named by its checksum.
"""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from judgeviz.storage.manifest import MANIFEST, Manifest, checksum
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.review import Review
from judgeviz.study.study import Study
from judgeviz.study.tables import categories_in_use

DESCRIPTIVE = ("name", "description", "gold_source", "shown_to_raters")
LISTS = ("sources", "notices", "batches")
MAPPINGS = ("judges", "gold_scales", "declared_criteria", "item_roles")
_TABLES = ("decisions", "gold", "earlier_decisions", "earlier_gold")
# Judges are dealt into parts, so that a damaged part costs only some of them.
_MOST_PARTS = 32
PLACE = "(place)"


@dataclass(frozen=True)
class Snapshot:
    manifest: Manifest
    parts: dict[str, bytes]

    @classmethod
    def of(cls, study: Study, most_parts: int = _MOST_PARTS) -> "Snapshot":
        parts = {}
        for kind, table in _tables(study, most_parts):
            buffer = io.BytesIO()
            pq.write_table(table, buffer, compression="zstd", **_encodings(table))
            parts[f"parts/{kind}-{checksum(buffer.getvalue())}.parquet"] = buffer.getvalue()
        manifest = Manifest(
            **{name: getattr(study, name) for name in DESCRIPTIVE + LISTS + MAPPINGS},
            rows_read=study.rows_read,
            inferred_gold=tuple(sorted(study.inferred_gold)),
            conditions={condition.id: condition for condition in study.conditions},
            token_paths={key: p.paths for key, p in study.probabilities.items() if p.paths},
            parts=list(parts),
        )
        undated = tuple(replace(batch, added=None) for batch in study.batches)
        manifest.id = checksum(manifest.model_copy(update={"batches": undated}).encode())
        if study.review != Review():
            review = study.review.model_dump_json().encode()
            parts[f"parts/review-{checksum(review)}.json"] = review
            manifest.parts = list(parts)
        return cls(manifest, parts)

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(MANIFEST, self.manifest.encode(), zipfile.ZIP_DEFLATED)
            for name, content in self.parts.items():
                method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
                archive.writestr(name, content, method)
        return buffer.getvalue()


def _tables(study: Study, most_parts: int) -> Iterator[tuple[str, pa.Table]]:
    items = pa.Table.from_pandas(study.items.reset_index(), preserve_index=False)
    yield "items", items.replace_schema_metadata()
    for kind in _TABLES[1:]:
        if len(getattr(study, kind)):
            yield kind, _arrow(getattr(study, kind))
    judges = pd.factorize(pd.Index([c.judge for c in study.conditions]))[0] % most_parts
    decisions = study.decisions.assign(**{PLACE: np.arange(len(study.decisions))})
    for _, rows in decisions.groupby(judges[decisions["condition"].cat.codes]):
        yield "decisions", _arrow(rows)
    part_of = {
        key: part
        for condition, part in zip(study.conditions, judges, strict=True)
        for key in (condition.id, condition.prompt_id)
    }
    parts: dict[int, list[pa.Table]] = {}
    for key, stored in study.probabilities.items():
        if len(stored.items):
            parts.setdefault(part_of.get(key, 0), []).append(_probability_table(key, stored))
    yield from (("probabilities", pa.concat_tables(parts[part])) for part in sorted(parts))


def _arrow(frame: pd.DataFrame) -> pa.Table:
    text = pa.dictionary(pa.int32(), pa.large_string())
    return pa.table(
        {
            name: pa.array(cells.cat.set_categories(categories_in_use(cells.array)), text)
            if cells.dtype == "category"
            else pa.array(cells)
            for name, cells in frame.items()
        }
    )


def _encodings(table: pa.Table) -> dict[str, Any]:
    """Places mostly count up by one, and so take next to no room as differences."""
    if PLACE not in table.column_names:
        return {}
    others = [name for name in table.column_names if name != PLACE]
    return {"use_dictionary": others, "column_encoding": {PLACE: "DELTA_BINARY_PACKED"}}


def _probability_table(key: str, stored: Probabilities) -> pa.Table:
    rows, stops = len(stored.items), stored.stop_entropy
    columns = {"key": pa.repeat(key, rows), "item": pa.array(stored.items, pa.string())}
    arrays = {"logprobs": stored.logprobs, "stop_entropy": np.empty(0) if stops is None else stops}
    for name, values in arrays.items():
        offsets = np.arange(rows + 1) * (values.size // rows)
        columns[name] = pa.LargeListArray.from_arrays(offsets, values.ravel().astype(float))
    return pa.table(columns)
