"""What has arrived since a study's snapshot, in one SQLite file.

SQLite makes an append whole or absent, and notices little damage. So each entry has a checksum, and
the count is kept apart from the entries. It is not in WAL mode: there a flipped bit in the log
passes for a torn write, and entries that were acknowledged vanish with no error.
"""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel

from judgeviz.storage.damage import Damage
from judgeviz.storage.manifest import checksum
from judgeviz.study.review import Review

Kind = Literal["addition", "review"]

_SECONDS_TO_WAIT = 120
_SCHEMA = """
CREATE TABLE entries (number INTEGER PRIMARY KEY, kind TEXT, checksum TEXT, content BLOB);
CREATE TABLE head (entries INTEGER, additions INTEGER, checksum TEXT);
"""
# SQLite's errors that are the machine's doing. Any other means that the file is damaged.
_OF_THE_MACHINE = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_BUSY: errno.EBUSY,
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_IOERR: errno.EIO,
}


class Journal:
    """`source` is the folder that holds it, or its bytes. Damage raises ValueError."""

    def __init__(self, name: str, source: Path | bytes) -> None:
        self.name, self._source = name, source

    def create(self) -> None:
        with self._open("rwc") as database:
            database.executescript(f"BEGIN; {_SCHEMA}")
            database.execute("INSERT INTO head VALUES (0, 0, ?)", [self._checksum(0, 0)])
            database.execute("COMMIT")

    def append(self, kind: Kind, content: bytes) -> int:
        """How many entries there now are. They are on disk when this returns."""
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            entries, additions = self._head(database)
            head = entries + 1, additions + (kind == "addition")
            entry = head[0], kind, self._checksum(head[0], kind, checksum(content)), content
            database.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", entry)
            database.execute("DELETE FROM head")
            database.execute("INSERT INTO head VALUES (?, ?, ?)", [*head, self._checksum(*head)])
            database.execute("COMMIT")
        return head[0]

    def additions(self) -> int:
        with self._open() as database:
            return self._head(database)[1]

    def read(self, damage: Damage, only: Kind | None = None) -> list[tuple[str, bytes]]:
        """Each whole entry's kind and content, in order."""
        whole: list[tuple[str, bytes]] = []
        with damage.of(self.name), self._open() as database:
            database.execute("BEGIN")
            query = "SELECT number, kind, checksum, content FROM entries"
            rows = database.execute(
                f"{query} WHERE kind = ?" if only else query, [only] if only else []
            )
            numbers = []
            for number, kind, stated, content in rows:
                numbers.append(number)
                with damage.of(f"entry {number} of {self.name}"):
                    if stated != self._checksum(number, kind, checksum(content)):
                        raise ValueError("it does not match its checksum")
                    whole.append((kind, content))
            entries, additions = self._head(database)
            expected = {None: entries, "addition": additions, "review": entries - additions}[only]
            if len(numbers) != expected or numbers != sorted(set(numbers)):
                raise ValueError(f"it should have {expected:,} entries, in order")
        return whole

    def _head(self, database: sqlite3.Connection) -> tuple[int, int]:
        rows = database.execute("SELECT entries, additions, checksum FROM head").fetchall()
        if len(rows) != 1 or rows[0][2] != self._checksum(*rows[0][:2]):
            raise ValueError("its count of entries does not match its checksum")
        return rows[0][0], rows[0][1]

    def _checksum(self, *fields: object) -> str:
        return checksum(repr((self.name, *fields)).encode())

    @contextmanager
    def _open(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        source, address = self._source, ":memory:"
        if isinstance(source, Path):
            address = f"{sqlite_uri((source / self.name).absolute())}?mode={mode}"
        try:
            connection = sqlite3.connect(address, _SECONDS_TO_WAIT, uri=True, isolation_level=None)
            with closing(connection) as database:
                if isinstance(source, bytes):
                    database.deserialize(source or b"\0")
                # A commit ends when its rollback file is deleted, so that must reach the disk too.
                database.execute("PRAGMA synchronous = EXTRA")
                # A study may come from anyone, and a view in place of a table could run for ever.
                database.set_authorizer(_no_views)
                yield database
        except sqlite3.Error as why:
            raise plain_error(why, self.name) from why


def plain_error(why: sqlite3.Error, name: str) -> OSError | ValueError:
    """OSError where the machine failed, as with a full disk, and ValueError for a damaged file."""
    code = _OF_THE_MACHINE.get(getattr(why, "sqlite_errorcode", 0) & 0xFF)
    return OSError(code, f"{name}: {why}") if code else ValueError(str(why))


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so that of a Windows share stays in the path."""
    return "file:///" + quote(
        path.as_posix().removeprefix("/"), safe="/:", errors="surrogateescape"
    )


def _no_views(action: int, *context: str | None) -> int:
    """The last of the context names the view or trigger that is asking, if one is."""
    return sqlite3.SQLITE_DENY if context[-1] else sqlite3.SQLITE_OK


class ReviewChange(BaseModel):
    """Only the pins that changed are stored, since a figure may be large."""

    changed: Review
    order: list[str]

    @classmethod
    def between(cls, before: Review, after: Review) -> "ReviewChange":
        pins = tuple(pin for pin in after.pins if pin not in before.pins)
        return cls(
            changed=after.model_copy(update={"pins": pins}), order=[p.id for p in after.pins]
        )

    def applied(self, before: Review) -> Review:
        pins = {pin.id: pin for pin in (*before.pins, *self.changed.pins)}
        kept = tuple(pins[key] for key in self.order if key in pins)
        return self.changed.model_copy(update={"pins": kept})
