"""How a file was mapped, kept for the next one with the same columns.

Names are stored as digests. A mapping so tells nothing of the upload that it came from, and can be
read only against a file that has the same names. Numeric scales are left out: two files with the
same columns often differ in theirs.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from judgeviz.ingest.formats.table import Table
from judgeviz.storage.files import write_whole
from judgeviz.study.mapping import Roles


class Remembered(BaseModel):
    """The roles that were corrected, the judges who are people, and the orders given to labels."""

    roles: dict[str, list[str]] = {}
    humans: list[str] = []
    orders: list[list[str]] = []

    @classmethod
    def of(
        cls,
        table: Table,
        chosen: Roles,
        humans: Iterable[str] = (),
        orders: Iterable[Iterable[str]] = (),
    ) -> "Remembered":
        roles = {
            r: _digests(titles) for r, titles in chosen.items() if set(titles) <= set(table.cells)
        }
        return cls(roles=roles, humans=_digests(humans), orders=list(map(_digests, orders)))

    def roles_in(self, table: Table) -> Roles:
        return {role: _named(columns, table.cells.columns) for role, columns in self.roles.items()}

    def humans_among(self, judges: Iterable[str]) -> list[str]:
        return _named(self.humans, judges)

    def order_of(self, labels: Sequence[str]) -> list[str]:
        """Only for the very same labels, since one more or fewer makes another scale."""
        alike = (order for order in self.orders if sorted(order) == sorted(_digests(labels)))
        return _named(next(alike, []), labels)


class EarlierMappings:
    """`kind` keeps a file of scores apart from a file of gold with the same columns."""

    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / "mappings"

    def recall(self, table: Table, kind: str) -> Remembered:
        with suppress(OSError, ValidationError):
            return Remembered.model_validate_json(self._path(table, kind).read_bytes())
        return Remembered()

    def keep(self, table: Table, kind: str, mapping: Remembered) -> None:
        # A workspace that cannot be written to must not keep a study from opening.
        with suppress(OSError):
            if mapping == Remembered():
                self._path(table, kind).unlink()
            else:
                self._folder.mkdir(parents=True, exist_ok=True)
                write_whole(self._path(table, kind), mapping.model_dump_json().encode())

    def _path(self, table: Table, kind: str) -> Path:
        shape = json.dumps([kind, *sorted(table.cells.columns)])
        return self._folder / f"{_digests([shape])[0]}.json"


def _digests(names: Iterable[str]) -> list[str]:
    return [hashlib.sha256(name.encode()).hexdigest()[:32] for name in names]


def _named(digests: Sequence[str], names: Iterable[str]) -> list[str]:
    names = list(names)
    by_digest = dict(zip(_digests(names), names, strict=True))
    return [by_digest[digest] for digest in digests if digest in by_digest]
