"""A study as a folder, or as one zip file of that folder.

Parts are written whole and renamed, and the manifest that lists them goes last, so a reader sees
the study as it was before a write or after it, whatever happens to the writer. The review is a file
beside the manifest with a lock of its own, so a rerun neither touches it nor holds it up.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import lru_cache, reduce
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.study.manifest import Manifest
from judgeviz.study.parts import decode, encode
from judgeviz.study.review import Review
from judgeviz.study.study import Study

MANIFEST = "manifest.json"
REVIEW = "review.json"
SUFFIX = ".judgeviz"
_LOCK, _REVIEW_LOCK = ".lock", ".review.lock"
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,  # How zipfile refuses a method or a password.
    ValueError,
    KeyError,
    TypeError,
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
)


@dataclass(frozen=True, eq=False, repr=False)
class ReviewedStudy(Study):
    """A study with its review's file. That is carried unread, so a review from a later judgeviz
    never keeps the scores from opening."""

    review: bytes = b""


def is_study(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open a study's folder or its `.judgeviz` file."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        limits.check_file_size(path.name, path.stat().st_size)
        return unpack_study(path.read_bytes(), path.name)
    return _with_review(load_contents(path), _stored_review(path))


def load_contents(folder: Path) -> Study:
    """What the manifest lists: the study without its review."""
    manifest = read_manifest(folder)
    with _readable(folder.name):
        try:
            return decode(manifest, lambda name: (folder / name).read_bytes())
        except FileNotFoundError:
            if read_manifest(folder) == manifest:
                raise
    return load_contents(folder)  # A writer replaced the parts meanwhile.


def save_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Write a study as a folder, or as one file if the name ends in `.judgeviz`."""
    path = Path(path)
    if path.suffix == SUFFIX:
        write_whole(path, pack_study(study))
        return
    with writing(path):
        replace_contents(study, path)
    add_review(study, path)


def study_of(source: Study | Path) -> Study:
    """With its review."""
    return load_study(source) if isinstance(source, Path) else source


def review_of(source: Study | Path) -> Review:
    """The review in a study's folder now, or the one that a study was read with."""
    return Review.read(_stored_review(source))


def with_reviews_of(sources: Sequence[Study], study: Study) -> Study:
    """The study, with every pin and conclusion of the sources."""
    stored = list(filter(None, map(_stored_review, sources)))
    if len(stored) > 1:
        stored = [reduce(Review.joined, map(Review.read, stored)).encode()]
    return _with_review(study, b"".join(stored))


def change_review(folder: Path, change: Callable[[Review], Review]) -> None:
    """Make a change to the review as it is now, with no other change in between."""
    if not is_study(folder):
        raise InputError("This study has been deleted.")
    with FileLock(folder / _REVIEW_LOCK):
        write_whole(folder / REVIEW, change(review_of(folder)).encode())


def add_review(source: Study | Path, folder: Path) -> None:
    """Bring a review into a study's folder, beside any pins that are there."""
    if content := _stored_review(source):
        with FileLock(folder / _REVIEW_LOCK):
            if (folder / REVIEW).exists():
                content = review_of(folder).joined(Review.read(content)).encode()
            write_whole(folder / REVIEW, content)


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
        limits.check_conditions(len(manifest.conditions))
        manifest.parts.decisions += added.parts.decisions
        manifest.parts.probabilities += added.parts.probabilities
        manifest.rows_read += len(results.decisions)
        wanted = [*added.parts.decisions, *added.parts.probabilities]
        _commit(folder, manifest, {name: contents[name] for name in wanted})


def merge_parts(folder: Path) -> None:
    """Rewrite the many small parts that a run leaves as one of each kind."""
    with writing(folder):
        replace_contents(load_contents(folder), folder)


def pack_study(study: Study) -> bytes:
    manifest, contents = encode(study)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for name, content in contents.items():
            archive.writestr(name, content)
        if review := _stored_review(study):
            archive.writestr(REVIEW, review, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack_study(content: bytes, name: str) -> Study:
    with _readable(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_unpacked_size(name, content)
        study = decode(Manifest.read(archive.read(MANIFEST)), archive.read)
        return _with_review(study, archive.read(REVIEW) if REVIEW in archive.namelist() else b"")


def read_manifest(folder: Path) -> Manifest:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it has no {MANIFEST}.")
    with _readable(folder.name):
        return Manifest.read((folder / MANIFEST).read_bytes())


def name_of(folder: Path) -> str:
    """Every redraw lists the studies, so a manifest is read again only when it has changed."""
    changed = (folder / MANIFEST).stat() if is_study(folder) else None
    return _name(folder, changed and (changed.st_ino, changed.st_mtime_ns, changed.st_size))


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


@lru_cache(maxsize=1024)
def _name(folder: Path, version: object) -> str:
    return read_manifest(folder).name


def _stored_review(source: Study | Path) -> bytes:
    if isinstance(source, Study):
        return source.review if isinstance(source, ReviewedStudy) else b""
    return (source / REVIEW).read_bytes() if (source / REVIEW).exists() else b""


def _with_review(study: Study, review: bytes) -> Study:
    if not review:
        return study
    return ReviewedStudy(**{f.name: getattr(study, f.name) for f in fields(Study)}, review=review)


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
    except _DAMAGE as why:
        cause = str(why).partition("\n")[0] or "it ends too soon"
        raise InputError(f"{name} is damaged, or is not a judgeviz study: {cause}") from why
