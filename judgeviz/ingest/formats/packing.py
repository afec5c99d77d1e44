"""Gzip and zip, unpacked only as far as the limit on a file."""

import gzip
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from judgeviz import limits
from judgeviz.errors import InputError

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_ZSTANDARD = 93  # Inspect's zip method, which zipfile reads only from Python 3.14.


def is_gzip(content: bytes) -> bool:
    return content.startswith(_GZIP)


def is_zip(content: bytes) -> bool:
    return content.startswith(_ZIP)


@contextmanager
def gunzipped(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    with _unpacking(name), gzip.open(file) as stream:
        yield stream  # type: ignore[misc]


class Archive:
    """`names` leaves out folders, and what macOS adds."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name, self._content = name, content
        with _unpacking(name):
            limits.check_unpacked_size(name, content)
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        self.names = [
            member
            for member in dict.fromkeys(self._zip.namelist())
            if not member.endswith(("/", ".DS_Store")) and not member.startswith("__MACOSX/")
        ]

    def read(self, member: str) -> bytes:
        """No more than the size that the archive states, which is the one that was checked."""
        entry = self._zip.getinfo(member)
        with _unpacking(self.name):
            if entry.compress_type != _ZSTANDARD:
                return self._zip.open(entry).read(entry.file_size)
            # The data follows a header of 30 bytes, which ends with the sizes of two more fields.
            fields = struct.unpack_from("<HH", self._content, entry.header_offset + 26)
            start = entry.header_offset + 30 + sum(fields)
            packed = pa.BufferReader(self._content[start : start + entry.compress_size])
            content = pa.CompressedInputStream(packed, "zstd").read(entry.file_size)
            if zlib.crc32(content) != entry.CRC:
                raise zipfile.BadZipFile(f"{member} does not match its checksum")
            return content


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
        struct.error,
        zlib.error,
        zipfile.BadZipFile,
    ) as why:
        raise InputError(f"{name} is damaged or cut short, and does not unpack: {why}.") from why
