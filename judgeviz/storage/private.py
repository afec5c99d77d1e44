"""One browser's uploads and unsaved studies, on disk until they are saved, discarded or old."""

import hashlib
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from judgeviz.storage.files import read_whole, write_whole

_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class PrivateFiles:
    """Files by kind and name. The folder's name is a digest, so it gives away no cookie."""

    folder: Path

    @classmethod
    def of(cls, workspace: Path, owner: str) -> "PrivateFiles":
        return cls(workspace / ".unsaved" / hashlib.sha256(owner.encode()).hexdigest())

    def write(self, kind: str, name: str, content: bytes) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path(kind, name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.path(kind, name), content)
        self.folder.touch()
        for folder in self.folder.parent.iterdir():
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)

    def read(self, kind: str) -> list[bytes]:
        """All of one kind, the oldest first."""
        paths = sorted((self.folder / kind).glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
        return [read_whole(path) for path in paths]

    def remove(self, kind: str, name: str) -> None:
        self.path(kind, name).unlink(missing_ok=True)

    def path(self, kind: str, name: str) -> Path:
        return self.folder / kind / hashlib.sha256(name.encode()).hexdigest()[:32]
