"""A study as a folder, or as one zip file of that folder.

Parts are written whole and renamed, and the manifest that lists them goes last, so a reader sees
the study as it was before a write or after it, whatever happens to the writer.
"""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.study.manifest import Manifest
from judgeviz.study.parts import decode, encode
from judgeviz.study.study import Study

MANIFEST = "manifest.json"
SUFFIX = ".judgeviz"
_LOCK = ".lock"


def is_study(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open a study's folder or its `.judgeviz` file."""
    path = Path(path)
    if path.is_file():
        limits.check_file_size(path.name, path.stat().st_size)
        return unpack_study(path.read_bytes(), path.name)
    manifest = read_manifest(path)
    with _readable(path.name):
        try:
            return decode(manifest, lambda name: (path / name).read_bytes())
        except FileNotFoundError:
            if read_manifest(path) == manifest:
                raise
    return load_study(path)  # A writer replaced the parts meanwhile.


def save_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Write a study as a folder, or as one file if the name ends in `.judgeviz`."""
    path = Path(path)
    if path.suffix == SUFFIX:
        write_whole(path, pack_study(study))
        return
    with writing(path):
        replace_contents(study, path)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the folder's only writer."""
    own = {"parts", _LOCK, f"{MANIFEST}.tmp"}
    if folder.is_file() or (
        folder.exists() and not is_study(folder) and set(os.listdir(folder)) - own
    ):
        raise InputError(f"{folder} exists and is not a study. Choose another folder.")
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        yield


def replace_contents(study: Study, folder: Path) -> None:
    """Make the folder hold this study alone. Call it inside `writing`."""
    manifest, contents = encode(study)
    _commit(folder, manifest, contents)
    for part in (folder / "parts").iterdir():
        if f"parts/{part.name}" not in contents and ".parquet" in part.suffixes:
            part.unlink()


def append_results(results: Study, folder: Path) -> None:
    """Add decisions and probabilities on items that the stored study already has."""
    added, contents = encode(results)
    with writing(folder):
        manifest = read_manifest(folder)
        manifest.format = added.format
        manifest.judges = added.judges | manifest.judges
        manifest.conditions |= added.conditions
        manifest.token_paths |= added.token_paths
        limits.check_study_size(0, len(manifest.conditions))
        manifest.parts.decisions += added.parts.decisions
        manifest.parts.probabilities += added.parts.probabilities
        manifest.rows_read += len(results.decisions)
        wanted = [*added.parts.decisions, *added.parts.probabilities]
        _commit(folder, manifest, {name: contents[name] for name in wanted})


def merge_parts(folder: Path) -> None:
    """Rewrite the many small parts that a run leaves as one of each kind."""
    with writing(folder):
        replace_contents(load_study(folder), folder)


def pack_study(study: Study) -> bytes:
    manifest, contents = encode(study)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unpack_study(content: bytes, name: str) -> Study:
    with _readable(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_unpacked_size(name, content)
        return decode(Manifest.read(archive.read(MANIFEST)), archive.read)


def read_manifest(folder: Path) -> Manifest:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it has no {MANIFEST}.")
    with _readable(folder.name):
        return Manifest.read((folder / MANIFEST).read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    """Leave `path` as it was or with all of `content`."""
    temporary = path.with_name(f"{path.name}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _commit(folder: Path, manifest: Manifest, contents: dict[str, bytes]) -> None:
    for name, content in contents.items():
        write_whole(folder / name, content)
    write_whole(folder / MANIFEST, manifest.model_dump_json(indent=1).encode())


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile, pa.ArrowException) as why:
        cause = str(why).splitlines()[0]
        raise InputError(f"{name} is damaged, or is not a judgeviz study: {cause}") from why
