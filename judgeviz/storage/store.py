"""The one owner of a stored study, which is a folder or one `.judgeviz` file.

A folder holds a snapshot, and a journal of what has arrived since. Writers take turns. A snapshot's
parts are written first and its manifest last, so a reader sees the study as it was before a write
or after it, whatever happens to the writer, and needs no lock.
"""

import gzip
import os
import re
import secrets
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.storage.contents import stored_excerpt, stored_review, stored_study, unpack_study
from judgeviz.storage.damage import Damage, DamagedStudyError
from judgeviz.storage.files import TEMPORARY, read_whole, write_whole
from judgeviz.storage.journal import Journal, Kind, ReviewChange
from judgeviz.storage.manifest import FORMAT, MANIFEST, REVIEW_FILE, Manifest, checksum
from judgeviz.storage.overwriting import reconciled, revised, successor
from judgeviz.storage.snapshot import Snapshot
from judgeviz.storage.trash import Trash
from judgeviz.study.batch import Batch
from judgeviz.study.review import Review
from judgeviz.study.study import Origin, Study

T = TypeVar("T")

SUFFIX = ".judgeviz"

_SPARE_MANIFEST = f"{MANIFEST}.gz"
_WRITING, _RUNNING = ".lock", ".running"
_OURS = re.compile(r"parts|\.lock|\.running|journal-[0-9a-f]+\.sqlite(-journal)?|\.[0-9a-f]+\.tmp")
_FEWEST_ENTRIES_TO_FOLD = 100
# Every redraw asks for the open study's version.
_manifest = lru_cache(maxsize=16)(Manifest.read)


class StudyBusyError(InputError):
    pass


def save_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Write a study, and lose nothing that is there.

    A study that was read from `path` is merged with whatever others have added since, or refused
    if the two disagree. Any other study at `path` first goes to the trash beside it.

    Parameters
    ----------
    study
        What to save.
    path
        A folder, or one file if the name ends in `.judgeviz`.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> study = judgeviz.read_study(pd.DataFrame({"item": ["a", "b"], "score": [2, 5]}))
    >>> judgeviz.save_study(study, "march.judgeviz")
    >>> len(judgeviz.read_study("march.judgeviz").decisions)
    2
    """
    if trashed := store_at(Path(path)).save(study):
        warnings.warn(f"The study that was at {path} is now at {trashed}.", stacklevel=2)


def store_at(path: Path) -> "StudyFolder | StudyFile":
    return StudyFile(path) if path.suffix == SUFFIX and not path.is_dir() else StudyFolder(path)


def is_saved_study(path: Path) -> bool:
    return path.is_dir() or path.suffix == SUFFIX


def pack_study(study: Study) -> bytes:
    return Snapshot.of(study).zipped()


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file() or (self.path / _SPARE_MANIFEST).is_file()

    @property
    def name(self) -> str:
        """The study's, or the folder's if that cannot be read."""
        try:
            stat = (self.path / MANIFEST).stat()
            return _name(self, (stat.st_ino, stat.st_mtime_ns, stat.st_size))
        except (InputError, OSError):
            return self.path.name

    def manifest(self) -> Manifest:
        if not self.exists:
            what = "is not a study" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {what}.")
        damage = Damage(self.path.name)
        with damage.of(MANIFEST):
            return _manifest(read_whole(self.path / MANIFEST))
        raise damage.error(salvageable=(self.path / _SPARE_MANIFEST).is_file())

    def version(self) -> str:
        """Changes with every write to the study, other than to its review."""

        def version(manifest: Manifest, damage: Damage) -> str:
            additions = 0
            if journal := self._journal(manifest):
                with damage.of(journal.name):
                    additions = journal.additions()
            return manifest.version(additions)

        return self._steadily(version)

    def read(self, salvage: bool = False) -> Study:
        """With `salvage`, whatever is damaged is left out, and a notice names it."""

        def study(manifest: Manifest, damage: Damage) -> Study:
            journal = self._journal(manifest)
            entries = journal.read(damage) if journal else []
            return stored_study(manifest, self._read, entries, damage, self.path)

        return self._steadily(study, salvage)

    def excerpt(self, ids: pd.Index) -> Study:
        """The study with only the items that have these ids. It is quick where it has none."""

        def study(manifest: Manifest, damage: Damage) -> Study:
            journal = self._journal(manifest)
            entries = journal.read(damage, only="addition") if journal else []
            return stored_excerpt(manifest, self._read, entries, damage, ids)

        return self._steadily(study)

    def review(self) -> Review:
        def review(manifest: Manifest, damage: Damage) -> Review:
            journal = self._journal(manifest)
            entries = journal.read(damage, only="review") if journal else []
            return stored_review(manifest, self._read, entries, damage)

        return self._steadily(review)

    def save(self, study: Study) -> Path | None:
        """As `save_study` does. Returns where a study that it replaced went."""
        with self._writing(create=True):
            if not self.exists:
                self._write(Snapshot.of(study))
                return None
            snapshot, replaces = reconciled(study, self)
            if not replaces:
                self._write(snapshot)
                return None
            with self.running():
                trashed = Trash(self.path.resolve().parent).keep_copy(self.path)
                self._write(snapshot)
            return trashed

    def update(self, change: Callable[[Study], Study]) -> None:
        """Add to the study as it is now, with no other write in between."""
        with self._writing():
            stored = self.read()
            if (changed := change(stored)) is not stored:
                self._write(successor(changed, stored))

    def update_or_create(self, change: Callable[[Study | None], Study]) -> None:
        """As `update`. Where there is no study yet, the change is given None."""
        first = None if self.exists else Snapshot.of(change(None))
        with self._writing(create=True):
            if first and not self.exists:
                self._write(first)
                return
        self.update(change)

    def revise(self, change: Callable[[Study], Study]) -> Path:
        """Make a change that loses something. Returns where the study, as it was, is kept."""
        with self._writing(), self.running():
            snapshot, trashed = revised(self, change)
            self._write(snapshot)
        return trashed

    @contextmanager
    def extending(self) -> Iterator[Callable[[Study], None]]:
        """Gives a way to journal an addition, with no other write since the block began."""
        with self._writing():
            self._modernise()
            yield lambda addition: self._append("addition", _as_entry(addition))

    def append(self, addition: Study, origin: Origin) -> None:
        """Journal decisions, probabilities or ratings for the study that was read as `origin`."""
        content = _as_entry(addition)
        with self._writing():
            manifest = self.manifest()
            if manifest.id != origin.id:
                raise InputError(f"{self.path.name} has been replaced by another study.")
            limits.check_conditions(
                len({*manifest.conditions, *(c.id for c in addition.conditions)})
            )
            self._append("addition", content)

    def change_review(self, change: Callable[[Review], Review]) -> None:
        """Make a change to the review as it is now, with no other change in between."""
        with self._writing():
            before = self.review()
            after = change(before)
            limits.check_review_size(len(after.model_dump_json().encode()))
            self._append("review", ReviewChange.between(before, after).model_dump_json().encode())

    def source_of(self, batch: Batch) -> Path:
        """Where an uploaded batch's file is kept, so that it can be read in another way."""
        return self.path / "sources" / checksum(batch.id.encode())

    def keep_source(self, batch: Batch, content: bytes) -> None:
        self.source_of(batch).parent.mkdir(exist_ok=True)
        write_whole(self.source_of(batch), content)

    def fold_journal(self) -> None:
        """Move what the journal holds into a new snapshot, which opens faster."""
        with self._writing():
            if self.version() != self.manifest().version(0):
                self._fold()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Be the only run on this study, so that no answer is paid for twice."""
        self._check_is_ours()
        try:
            turn = FileLock(self.path / _RUNNING).acquire(timeout=0)
        except Timeout as why:
            raise StudyBusyError(
                f"Another run is writing to {self.path.name}. Wait for it."
            ) from why
        with turn:
            yield

    def _read(self, name: str) -> bytes:
        return read_whole(self.path / name)

    def _journal(self, manifest: Manifest) -> Journal | None:
        return Journal(manifest.journal, self.path) if manifest.journal else None

    def _steadily(self, read: Callable[[Manifest, Damage], T], salvage: bool = False) -> T:
        """A part that has gone is damage, unless a writer has just replaced the snapshot."""
        while True:
            damage = Damage(self.path.name)
            manifest = self._any_manifest(damage) if salvage else self.manifest()
            result = read(manifest, damage)
            if not damage.faults:
                return result
            if self._any_manifest(Damage("")).checksum == manifest.checksum:
                if salvage:
                    return result
                raise damage.error(salvageable=True)

    def _any_manifest(self, damage: Damage) -> Manifest:
        try:
            return self.manifest()
        except DamagedStudyError:
            damage.add(MANIFEST, "its spare copy stands in")
        with damage.of(_SPARE_MANIFEST):
            return Manifest.read(gzip.decompress(self._read(_SPARE_MANIFEST)))
        raise damage.error(salvageable=False)

    def _check_is_ours(self) -> None:
        path = self.path
        foreign = path.is_dir() and not all(map(_OURS.fullmatch, os.listdir(path)))
        if (foreign or path.is_file()) and not self.exists:
            raise InputError(f"{path} exists and is not a study. Choose another folder.")

    @contextmanager
    def _writing(self, create: bool = False) -> Iterator[None]:
        self._check_is_ours()
        if not (create or self.exists):
            raise InputError(f"The study {self.path.name} has been deleted.")
        with FileLock(self.path / _WRITING):
            yield

    def _append(self, kind: Kind, content: bytes) -> None:
        self._modernise()
        manifest, damage = self.manifest(), Damage(self.path.name)
        journal, entries = Journal(str(manifest.journal), self.path), 0
        with damage.of(journal.name):
            entries = journal.append(kind, content)
        if damage.faults:
            raise damage.error(salvageable=True)
        if entries >= _FEWEST_ENTRIES_TO_FOLD:
            # In step with the snapshot's size, so that a long run's rewriting stays linear.
            snapshot = sum((self.path / name).stat().st_size for name in manifest.parts)
            if 4 * (self.path / journal.name).stat().st_size > snapshot:
                self._fold()

    def _modernise(self) -> None:
        """An earlier format, or a file that was unzipped, has no journal for today's entries."""
        if (manifest := self.manifest()).journal is None or manifest.format < FORMAT:
            self._fold()

    def _fold(self) -> None:
        stored = self.read()
        self._write(successor(stored, stored))

    def _write(self, snapshot: Snapshot) -> None:
        (self.path / "parts").mkdir(exist_ok=True)
        for name, content in snapshot.parts.items():
            if not (self.path / name).exists() or self._read(name) != content:
                write_whole(self.path / name, content)
        journal = Journal(f"journal-{secrets.token_hex(6)}.sqlite", self.path)
        journal.create()
        manifest = snapshot.manifest.model_copy(update={"journal": journal.name}).encode()
        write_whole(self.path / MANIFEST, manifest)
        write_whole(self.path / _SPARE_MANIFEST, gzip.compress(manifest, mtime=0))
        kept = {self.path / name for name in (*snapshot.parts, journal.name)}
        kept |= set(map(self.source_of, snapshot.manifest.batches))
        patterns = (
            "parts/*-*.parquet*",
            "parts/review-*.json",
            f"parts/.*{TEMPORARY}",
            f".*{TEMPORARY}",
            "journal-*.sqlite*",
            "sources/[0-9a-f]*",
        )
        for pattern in (*patterns, REVIEW_FILE):
            for path in set(self.path.glob(pattern)) - kept:
                with suppress(OSError):  # On Windows, a reader has it open. The next write tidies.
                    path.unlink()


@dataclass(frozen=True)
class StudyFile:
    """A snapshot as one zip file."""

    path: Path

    @property
    def exists(self) -> bool:
        return self.path.exists()

    def read(self, salvage: bool = False) -> Study:
        if not self.exists:
            raise InputError(f"{self.path} does not exist.")
        limits.check_file_size(self.path.name, self.path.stat().st_size)
        return unpack_study(read_whole(self.path), self.path.name, salvage, self.path)

    def save(self, study: Study) -> Path | None:
        with self._writing():
            exists, trash = self.path.exists(), Trash(self.path.resolve().parent)
            snapshot, replaces = reconciled(study, self) if exists else (Snapshot.of(study), False)
            trashed = trash.keep_copy(self.path) if replaces else None
            write_whole(self.path, snapshot.zipped())
        return trashed

    def update_or_create(self, change: Callable[[Study | None], Study]) -> None:
        with self._writing():
            stored = self.read() if self.exists else None
            if (changed := change(stored)) is not stored:
                snapshot = successor(changed, stored) if stored else Snapshot.of(changed)
                write_whole(self.path, snapshot.zipped())

    def revise(self, change: Callable[[Study], Study]) -> Path:
        """Make a change that loses something. Returns where the study, as it was, is kept."""
        with self._writing():
            snapshot, trashed = revised(self, change)
            write_whole(self.path, snapshot.zipped())
        return trashed

    def _writing(self) -> BaseFileLock:
        if not self.path.absolute().parent.is_dir():
            raise InputError(f"{self.path} cannot be written. Name a file in a folder that exists.")
        return FileLock(self.path.with_name(f".{self.path.name}{_WRITING}"))


def _as_entry(addition: Study) -> bytes:
    """An entry of the journal is whole or lost as one, so its judges need no parts of their own."""
    return Snapshot.of(addition, most_parts=1).zipped()


@lru_cache(maxsize=1024)
def _name(folder: StudyFolder, written: object) -> str:
    """Every redraw lists the studies, so a manifest is read again only when it has changed."""
    return folder.manifest().name
