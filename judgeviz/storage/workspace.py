"""The folder of saved studies."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import platformdirs

from judgeviz.errors import InputError
from judgeviz.results import digest, per_study
from judgeviz.storage.files import file_stem, move
from judgeviz.storage.snapshot import Snapshot
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.trash import Trash, Trashed
from judgeviz.study.study import Study

WORKSPACE_VARIABLE = "JUDGEVIZ_WORKSPACE"
# A study's folder that lies elsewhere, and counts as one of the workspace's while this is set.
OUTSIDE_VARIABLE = "JUDGEVIZ_OUTSIDE_STUDY"


class Workspace:
    """A study is known by its key, the name of its folder."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get(WORKSPACE_VARIABLE) or platformdirs.user_data_dir("judgeviz")
        self.folder = Path(folder or default).resolve()
        self._studies = self.folder / "studies"
        self.trash = Trash(self._studies)
        outside = [Path(path) for path in [os.environ.get(OUTSIDE_VARIABLE)] if path]
        self.outside = {f"{file_stem(p.name)} {digest(str(p)).hex()[:6]}": p for p in outside}

    def names(self) -> dict[str, str]:
        """Each study's name by its key."""
        folders = {key: StudyFolder(path) for key, path in self._paths().items()}
        return {key: folder.name for key, folder in folders.items() if folder.exists}

    def study(self, key: str) -> StudyFolder:
        folder = StudyFolder(self.outside.get(key, self._studies / key))
        if Path(key).name != key or key == ".." or not folder.exists:
            raise InputError(f'The workspace has no study "{key}".')
        return folder

    def key_of(self, path: Path) -> str | None:
        """None unless the path is one of this workspace's studies."""
        return next((key for key in self.names() if self.study(key).path == path.resolve()), None)

    def save(self, study: Study) -> str:
        """Store the study under a new key, never over another."""
        self._studies.mkdir(parents=True, exist_ok=True)
        for path in self._places_for(file_stem(study.name)):
            with suppress(FileExistsError):
                path.mkdir()
                break
        StudyFolder(path).save(study)
        return path.name

    def save_once(self, study: Study) -> str:
        """The key of the study that began as this one, which is saved if there is none."""
        return next(iter(self.copies_of(study)), None) or self.save(study)

    def copies_of(self, study: Study) -> list[str]:
        """The keys of the studies that began as this one."""
        keys = []
        for key in (key for key, name in self.names().items() if name == study.name):
            with suppress(InputError):
                if self.study(key).manifest().id == _first_id(study):
                    keys.append(key)
        return keys

    def delete(self, key: str) -> None:
        if key in self.outside:
            raise InputError("This study is outside the workspace, so delete its folder yourself.")
        self.trash.take(self.study(key).path)

    def restore(self, trashed: Trashed) -> str:
        """Under its old key, unless another study has taken that."""
        path = next(path for path in self._places_for(trashed.name) if not path.exists())
        move(self._still_trashed(trashed), path)
        return path.name

    def erase(self, trashed: Trashed) -> None:
        doomed = trashed.path.with_name(f".{trashed.path.name}")  # Never listed when half gone.
        move(self._still_trashed(trashed), doomed)
        shutil.rmtree(doomed)

    def _paths(self) -> dict[str, Path]:
        return {path.name: path for path in sorted(self._studies.glob("*"))} | self.outside

    def _still_trashed(self, trashed: Trashed) -> Path:
        if not trashed.path.exists():
            raise InputError("Someone has just restored or erased this study.")
        return trashed.path

    def _places_for(self, stem: str) -> Iterator[Path]:
        return (self._studies / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))


@per_study
def _first_id(study: Study) -> str:
    return Snapshot.of(study).manifest.id
