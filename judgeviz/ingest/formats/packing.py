"""Gzip and zip, and a pass over a file that holds none of it, so that limits cost nothing."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from judgeviz import limits
from judgeviz.errors import InputError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:  # Inspect's logs are zipped with Zstandard.
    from backports.zstd import ZstdError, zipfile

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"

_BYTES_AT_ONCE = 2**22
_TITLE_ROWS = 200


def is_gzip(content: bytes) -> bool:
    return content.startswith(_GZIP)


def is_zip(content: bytes) -> bool:
    return content.startswith(_ZIP)


@contextmanager
def gunzipped(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    with _unpacking(name), gzip.open(file) as stream:
        yield stream  # type: ignore[misc]


class Archive:
    """A zip that unpacks within the limit. `names` leaves out folders, and what macOS adds."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        with _unpacking(name):
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        size = sum(member.file_size for member in self._zip.infolist())
        limits.check_file_size(f"{name}, unpacked,", size)
        self.names = [
            member
            for member in dict.fromkeys(self._zip.namelist())
            if not member.endswith(("/", ".DS_Store")) and not member.startswith("__MACOSX/")
        ]

    def read(self, member: str) -> bytes:
        """No more than the size that the archive states, which is the one that was checked."""
        entry = self._zip.getinfo(member)
        with _unpacking(self.name):
            return self._zip.open(entry).read(entry.file_size)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        ZstdError,
        zlib.error,
        zipfile.BadZipFile,
    ) as why:
        raise InputError(f"{name} is damaged or cut short, and does not unpack: {why}.") from why


def count_rows(stream: IO[bytes], name: str) -> int:
    """About how many: lines that end outside quotes, or JSON objects that no other holds.

    Counting with Arrow's streaming reader took 18 times as long on 5 million rows.
    """
    rows, depth, count = 0, 0, None
    for chunk in _chunks(stream, name):
        if count is None:
            is_json = re.match(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"', chunk)
            count = _objects if is_json else _nothing if b"\0" in chunk[:2000] else _lines
        in_chunk, depth = count(chunk, depth)
        rows += in_chunk
        limits.check_rows(name, rows - _TITLE_ROWS)
    return rows


def _chunks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_BYTES_AT_ONCE):
        size += len(chunk)
        limits.check_file_size(f"{name}, unpacked,", size, so_far=True)
        yield chunk


def _lines(chunk: bytes, quotes: int) -> tuple[int, int]:
    text = np.frombuffer(chunk, np.uint8)
    if not quotes and b'"' not in chunk:
        return int(np.count_nonzero(text == ord("\n"))), 0
    is_quote = text[(text == ord("\n")) | (text == ord('"'))] == ord('"')
    inside = np.logical_xor.accumulate(np.append(bool(quotes), is_quote))
    return int(np.count_nonzero(~inside[1:] & ~is_quote)), int(inside[-1])


def _objects(chunk: bytes, depth: int) -> tuple[int, int]:
    text = np.frombuffer(chunk, np.uint8)
    steps = np.where(text[(text == ord("{")) | (text == ord("}"))] == ord("{"), 1, -1)
    return int(np.count_nonzero(depth + steps.cumsum() == 0)), depth + int(steps.sum())


def _nothing(chunk: bytes, depth: int) -> tuple[int, int]:
    """In a binary file or UTF-16, any byte may be a part of something else."""
    return 0, 0
