"""Files that are written whole, whoever else is reading or writing them."""

import os
import re
import secrets
import unicodedata
from contextlib import suppress
from pathlib import Path

import tenacity

TEMPORARY = ".tmp"

# Windows refuses to replace a file that is open, and to open one that is being replaced.
_when_free = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_random_exponential(0.005, max=0.2),
    stop=tenacity.stop_after_delay(5),
    reraise=True,
)


def write_whole(path: Path, content: bytes) -> None:
    """Leave `path` as it was or with all of `content`."""
    temporary = path.with_name(f".{secrets.token_hex(8)}{TEMPORARY}")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _when_free(os.replace)(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    _sync(path.parent)


@_when_free
def read_whole(path: Path) -> bytes:
    return path.read_bytes()


@_when_free
def move(source: Path, target: Path) -> None:
    source.rename(target)


def _sync(folder: Path) -> None:
    """So that a new name outlasts a power cut. Windows and some network drives cannot do it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def file_stem(name: str) -> str:
    """A name that is safe in any file system and in a URL."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", plain)[:60].strip("-")
    reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem)  # Windows' device names.
    return f"{stem}-study".lstrip("-") if reserved else stem
