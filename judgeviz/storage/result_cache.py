"""Results on disk, by digest. It holds only what can be computed again, so any fault is a miss."""

import sqlite3
import threading
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from judgeviz import results
from judgeviz.resources import cache_folder

_MOST_BYTES = 256_000_000
_WRITES_BETWEEN_TRIMS = 1000


def keep_results_on_disk() -> None:
    results.keep_on(_opened(cache_folder() / "results.sqlite"))


class ResultCache:
    def __init__(self, path: Path) -> None:
        self._path, self._turn, self._writes = path, threading.Lock(), 0
        self._database: sqlite3.Connection | None = None

    def get(self, key: bytes) -> bytes | None:
        rows = self._run("SELECT value, checksum FROM results WHERE key = ?", key)
        whole = (value for value, crc in rows if type(value) is bytes and crc == _crc(key, value))
        return next(whole, None)

    def put(self, key: bytes, value: bytes) -> None:
        self._run("REPLACE INTO results VALUES (?, ?, ?)", key, value, _crc(key, value))
        self._writes += 1
        if self._writes % _WRITES_BETWEEN_TRIMS == 1:
            self._run(
                # The older half goes.
                "DELETE FROM results"
                " WHERE rowid < (SELECT (min(rowid) + max(rowid)) / 2 FROM results)"
                " AND (SELECT (page_count - freelist_count) * page_size"
                " FROM pragma_page_count, pragma_freelist_count, pragma_page_size) > ?",
                _MOST_BYTES,
            )

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._turn:
            try:
                self._database = self._database or self._connect()
                return self._database.execute(query, values).fetchall()
            except (sqlite3.Error, OSError, UnicodeError) as why:
                if getattr(why, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                    self._database = None
                    with suppress(OSError):
                        self._path.unlink()
                return []

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, 0.1, isolation_level=None, check_same_thread=False)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS results (key BLOB UNIQUE, value BLOB, checksum INTEGER);"
        )
        return database


def _crc(key: bytes, value: bytes) -> int:
    return zlib.crc32(key + value)


_opened = cache(ResultCache)
