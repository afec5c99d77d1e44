"""A stored study read back: its snapshot, and then what its journal adds.

A part is never used unless it matches the checksum in its name.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgeviz import limits
from judgeviz.storage.damage import Damage
from judgeviz.storage.journal import Journal, ReviewChange
from judgeviz.storage.manifest import (
    FORMAT,
    MANIFEST,
    REVIEW_FILE,
    SEALED_SINCE,
    Manifest,
    checksum,
)
from judgeviz.storage.migration import migrated
from judgeviz.storage.snapshot import DESCRIPTIVE, LISTS, MAPPINGS, PLACE
from judgeviz.study.batches import refreshed
from judgeviz.study.condition import distinct_conditions
from judgeviz.study.corrections import moved_to
from judgeviz.study.matching import with_gold_matched
from judgeviz.study.notice import once_each
from judgeviz.study.probabilities import STOP_POWERS, Probabilities
from judgeviz.study.review import Review
from judgeviz.study.scale import Scale
from judgeviz.study.study import Origin, Study
from judgeviz.study.tables import DECISION_KEYS, GOLD_KEYS, is_in, natural_order, superseded
from judgeviz.validation import check_format

Read = Callable[[str], bytes]
Entries = Sequence[tuple[str, bytes]]

_KINDS = ("items", "decisions", "gold", "earlier_decisions", "earlier_gold", "probabilities")


def stored_study(
    manifest: Manifest, read: Read, entries: Entries, damage: Damage, path: Path | None
) -> Study:
    """All of it that is whole. `path` is where it can be saved back."""
    layers = _layers(manifest, read, entries, damage)
    review = stored_review(manifest, read, entries, damage)
    with damage.of("its tables"):
        study = _assemble(layers, review, damage)
        if manifest.format < FORMAT:
            study = migrated(study)
        elif _is_stale(layers[1:]):
            study = refreshed(study)
        elif any(layer.manifest.gold_scales for layer in layers[1:]):
            study = study.described(notices=with_gold_matched(study))
        if path is None:
            return study
        version = manifest.version(len(layers) - 1)
        return study.described(origins=(Origin(path.resolve(), manifest.id, version, study.size),))
    raise damage.error(salvageable=False)


def stored_excerpt(
    manifest: Manifest, read: Read, entries: Entries, damage: Damage, ids: pd.Index
) -> Study:
    """All that describes a study, with the rows of only the items that have these ids."""
    layers = _layers(manifest, read, entries, damage, pa.array(ids, pa.large_string()))
    with damage.of("its tables"):
        return _assemble(layers, Review(), damage)
    raise damage.error(salvageable=False)


def stored_review(manifest: Manifest, read: Read, entries: Entries, damage: Damage) -> Review:
    review = Review()
    for name in (name for name in manifest.parts if name.endswith(".json")):
        with damage.of(name):
            review = _review(_checked(name, read))
    if manifest.format < SEALED_SINCE:
        with damage.of(REVIEW_FILE), suppress(FileNotFoundError):
            content = read(REVIEW_FILE)
            check_format(json.loads(content), 1, "The study's review")
            review = _review(content)
    for content in (content for kind, content in entries if kind == "review"):
        with damage.of(str(manifest.journal)):
            review = ReviewChange.model_validate_json(content).applied(review)
    return review


def unpack_study(
    content: bytes, name: str, salvage: bool = False, path: Path | None = None
) -> Study:
    """From a `.judgeviz` file's bytes. One that was zipped from a folder has a journal too."""
    damage, manifest, entries = Damage(name), None, []
    with damage.of(MANIFEST):
        read = _members(content, name)
        manifest = Manifest.read(read(MANIFEST))
    if manifest is None:
        raise damage.error(salvageable=False)
    if manifest.journal:
        with damage.of(manifest.journal):
            entries = Journal(manifest.journal, read(manifest.journal)).read(damage)
    study = stored_study(manifest, read, entries, damage, path)
    if damage.faults and not salvage:
        raise damage.error(salvageable=True)
    return study


def _members(content: bytes, name: str) -> Read:
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_file_size(f"{name}, unpacked,", sum(m.file_size for m in archive.infolist()))

    def read(member: str) -> bytes:
        if member not in archive.namelist():
            # A damaged index could hide the review of an earlier format, which no manifest lists.
            for other in archive.namelist():
                archive.open(other).close()
            if any(entry.comment or len(entry.extra) > 64 for entry in archive.infolist()):
                raise ValueError("the zip's index is damaged")
            raise FileNotFoundError(member)
        try:
            return archive.read(member)
        except OSError as why:  # How a decompressor or a seek refuses damage.
            raise ValueError(str(why)) from why

    return read


@dataclass(frozen=True)
class _Layer:
    """The tables of one snapshot or addition that were found whole, by kind."""

    manifest: Manifest
    tables: dict[str, list[pa.Table]]

    @classmethod
    def read(
        cls,
        manifest: Manifest,
        read: Read,
        damage: Damage,
        kinds: Sequence[str] = _KINDS,
        columns: list[str] | None = None,
    ) -> "_Layer":
        tables: dict[str, list[pa.Table]] = {}
        for name in manifest.parts:
            if (kind := name.removeprefix("parts/").partition("-")[0]) in kinds:
                with damage.of(name):
                    part = pq.ParquetFile(pa.BufferReader(_checked(name, read)))
                    alike = tables.setdefault(kind, [])
                    limits.check_decisions(part.metadata.num_rows + sum(map(len, alike)))
                    alike.append(part.read(columns))
        return cls(manifest, tables)

    @classmethod
    def excerpt(cls, manifest: Manifest, read: Read, damage: Damage, ids: pa.Array) -> "_Layer":
        """Where it has none of these items, no table but that of its items is read."""
        layer = cls.read(manifest, read, damage, ["items"] if len(ids) else [], ["item"])._only(ids)
        if not any(map(len, layer.tables.get("items", []))):
            return cls(manifest, {})
        return cls.read(manifest, read, damage)._only(ids)

    def with_gold_on(self, scales: Mapping[str, Scale]) -> "_Layer":
        """A label is stored as its place on its layer's scale. An inferred scale may since have
        gained a level, and a later rating is stored on that one."""
        own = self.manifest.gold_scales
        if not (changed := [name for name in own if own[name] != scales[name]]):
            return self

        def moved(table: pa.Table) -> pa.Table:
            scores, criteria = table["score"].to_numpy().copy(), table["criterion"].to_pandas()
            for name in changed:
                rated = (criteria == name).to_numpy()
                scores[rated] = moved_to(scores[rated], own[name], scales[name])
            return table.set_column(table.column_names.index("score"), "score", pa.array(scores))

        gold = self.tables.keys() & {"gold", "earlier_gold"}
        return _Layer(self.manifest, self.tables | {k: [*map(moved, self.tables[k])] for k in gold})

    def _only(self, ids: pa.Array) -> "_Layer":
        tables = {
            kind: [table.filter(pc.is_in(table["item"], ids)) for table in alike]
            for kind, alike in self.tables.items()
        }
        return _Layer(self.manifest, tables)


def _layers(
    manifest: Manifest, read: Read, entries: Entries, damage: Damage, ids: pa.Array | None = None
) -> list[_Layer]:
    def layer(manifest: Manifest, read: Read) -> _Layer:
        if ids is None:
            return _Layer.read(manifest, read, damage)
        return _Layer.excerpt(manifest, read, damage, ids)

    layers = [layer(manifest, read)]
    for content in (content for kind, content in entries if kind == "addition"):
        with damage.of(str(manifest.journal)):
            added = _members(content, damage.study)
            layers.append(layer(Manifest.read(added(MANIFEST)), added))
    return layers


def _is_stale(additions: Sequence[_Layer]) -> bool:
    """Only a file of scores can outdate an inferred scale. A run or a rating declares its own."""
    return any(batch.kind == "scores" for layer in additions for batch in layer.manifest.batches)


def _assemble(layers: Sequence[_Layer], review: Review, damage: Damage) -> Study:
    """A snapshot and the additions after it as one study. The latest entry for a key stands."""
    manifests = [layer.manifest for layer in layers]
    listed = [condition for manifest in manifests for condition in manifest.conditions.values()]
    conditions = {condition.id: condition for condition in distinct_conditions(listed)}
    described: dict[str, Any] = {name: getattr(manifests[0], name) for name in DESCRIPTIVE}
    described["rows_read"] = sum(manifest.rows_read for manifest in manifests)
    sources, notices, batches = ([x for m in manifests for x in getattr(m, key)] for key in LISTS)
    described["sources"], described["notices"] = tuple(dict.fromkeys(sources)), once_each(notices)
    described["batches"] = tuple({batch.id: batch for batch in batches}.values())
    described["inferred_gold"] = frozenset(name for m in manifests for name in m.inferred_gold)
    for name in MAPPINGS:
        described[name] = dict(pair for m in manifests for pair in getattr(m, name).items())
    layers = [layer.with_gold_on(described["gold_scales"]) for layer in layers]
    items, tables = _items(layers), {}
    for kind, keys in (("decisions", DECISION_KEYS), ("gold", GOLD_KEYS)):
        tables[kind], tables[f"earlier_{kind}"] = _latest(layers, kind, keys)
    probabilities = _probabilities(layers)
    if damage.faults:
        ids = [table["item"].astype("str") for table in tables.values() if len(table)]
        ids += [stored.items for stored in probabilities.values()]
        every = pd.Index(np.concatenate([items.index, *ids]), dtype="str").unique()
        items = items.reindex(natural_order(every)) if len(every) > len(items) else items
        left = {key for t in tables.values() if "condition" in t for key in t["condition"].unique()}
        conditions = {key: condition for key, condition in conditions.items() if key in left}
        described["notices"] = (damage.notice(), *described["notices"])
    return Study(
        items=items,
        conditions=tuple(conditions.values()),
        probabilities=probabilities,
        review=review,
        **described | tables,
    )


def _checked(name: str, read: Read) -> bytes:
    content = read(name)
    if f"-{checksum(content)}." not in name:
        raise ValueError("it does not match its checksum")
    return content


def _review(content: bytes) -> Review:
    limits.check_review_size(len(content))
    return Review.model_validate_json(content)


def _frame(tables: list[pa.Table]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame()
    return pa.concat_tables(tables, promote_options="permissive").to_pandas()


def _items(layers: Sequence[_Layer]) -> pd.DataFrame:
    first, later = (
        _frame([table for layer in some for table in layer.tables.get("items", [])])
        for some in (layers[:1], layers[1:])
    )
    items = first.set_index("item") if "item" in first else pd.DataFrame(index=pd.Index([], "str"))
    if later.empty:
        return items
    later = later.groupby("item").last()
    if not is_in(later.index, items.index).all():
        items = items.reindex(natural_order(items.index.union(later.index)))
    for name, values in later.reindex(items.index).items():
        items[name] = values.fillna(items[name]) if name in items else values
    return items


def _latest(
    layers: Sequence[_Layer], kind: str, keys: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The entries that stand, and those that a later layer or an earlier write replaced."""
    parts = [(at, table) for at, layer in enumerate(layers) for table in layer.tables.get(kind, [])]
    entries = _frame([table for _, table in parts])
    earlier = _frame([t for layer in layers for t in layer.tables.get(f"earlier_{kind}", [])])
    layer = np.repeat([at for at, _ in parts], [len(table) for _, table in parts])
    if PLACE in entries:
        order = np.lexsort((entries.pop(PLACE).to_numpy(), layer))
        entries = entries.take(order).reset_index(drop=True)
    if (replaced := superseded(entries, layer, keys)).any():
        return entries[~replaced], pd.concat([earlier, entries[replaced]], ignore_index=True)
    return entries, earlier


def _probabilities(layers: Sequence[_Layer]) -> dict[str, Probabilities]:
    paths = dict(pair for layer in layers for pair in layer.manifest.token_paths.items())
    rows = _frame(
        [
            table.append_column("layer", pa.repeat(at, len(table)))
            for at, layer in enumerate(layers)
            for table in layer.tables.get("probabilities", [])
        ]
    )
    if rows.empty:
        return {}
    if len(layers) > 1:
        rows = rows[rows["layer"] == rows.groupby(["key", "item"])["layer"].transform("max")]
    by_key = {}
    for key, stored in rows.groupby("key", sort=False):
        stops = None
        if all(map(len, stored["stop_entropy"])):
            stops = np.stack(stored["stop_entropy"]).reshape(len(stored), -1, len(STOP_POWERS))
        logprobs = np.stack(stored["logprobs"]).astype(float)
        by_key[key] = Probabilities(
            stored["item"].to_numpy(object), logprobs, paths.get(key), stops
        )
    return by_key
