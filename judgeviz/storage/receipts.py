"""Paid answers between their arrival and the study's next save.

A save takes far longer than a server may need for an answer, so each is first put down here, and
struck off once the study has it. After a kill, the next run takes its answers from here.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from judgeviz.storage.journal import plain_error
from judgeviz.storage.manifest import checksum

_FILE = "receipts.sqlite"


class Receipts(MutableMapping[str, str]):
    """For any thread. One that is damaged is as good as absent: it is only asked for again."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._turn = database, threading.Lock()
        # Enough to outlive the process. The study's own saves are what outlive the machine.
        self._execute("PRAGMA synchronous = OFF")
        self._execute("CREATE TABLE IF NOT EXISTS receipts (key PRIMARY KEY, reply, checksum)")
        rows = self._execute("SELECT key, reply, checksum FROM receipts")
        self._held = {key: reply for key, reply, stated in rows if stated == _checksum(key, reply)}

    def __getitem__(self, key: str) -> str:
        return self._held[key]

    def __setitem__(self, key: str, reply: str) -> None:
        with self._turn:
            self._held[key] = reply
            self._execute(
                "REPLACE INTO receipts VALUES (?, ?, ?)", key, reply, _checksum(key, reply)
            )

    def __delitem__(self, key: str) -> None:
        self.strike_off([key])

    def strike_off(self, keys: Sequence[str]) -> None:
        """In one write, which takes no longer than that of a single key."""
        with self._turn:
            for key in keys:
                self._held.pop(key, None)
            listed = "SELECT value FROM json_each(?)"
            self._execute(f"DELETE FROM receipts WHERE key IN ({listed})", json.dumps(keys))

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._held))

    def __len__(self) -> int:
        return len(self._held)

    def _execute(self, statement: str, *values: str) -> list[tuple[str, ...]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as why:
            raise plain_error(why, _FILE) from why


@contextmanager
def receipts_in(folder: Path) -> Iterator[Receipts]:
    """For the one run that a study has at a time. Nothing is left where nothing is owed."""
    path = folder / _FILE
    try:
        with closing(_connect(path)) as database:
            Receipts(database)
    except ValueError:  # Only damage. On a full disk the receipts are whole, and must stay.
        path.unlink()
    receipts = Receipts(database := _connect(path))
    try:
        yield receipts
    finally:
        if not receipts:
            database.close()
            path.unlink(missing_ok=True)


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, check_same_thread=False)


def _checksum(key: object, reply: object) -> str:
    return checksum(repr((key, reply)).encode())
