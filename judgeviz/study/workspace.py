"""The folder of saved studies."""

import os
import re
import shutil
import unicodedata
from contextlib import suppress
from itertools import count
from pathlib import Path

import platformdirs

from judgeviz.errors import InputError
from judgeviz.study import store
from judgeviz.study.study import Study

WORKSPACE_VARIABLE = "JUDGEVIZ_WORKSPACE"


class Workspace:
    """A study is known by its key, the name of its folder."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        default = os.environ.get(WORKSPACE_VARIABLE) or platformdirs.user_data_dir("judgeviz")
        self.folder = Path(folder or default).resolve()
        self._studies = self.folder / "studies"

    def names(self) -> dict[str, str]:
        """Each study's name by its key. One that cannot be read goes by its key."""
        names = {}
        for manifest in sorted(self._studies.glob(f"*/{store.MANIFEST}")):
            key = names[manifest.parent.name] = manifest.parent.name
            with suppress(InputError):
                names[key] = store.name_of(manifest.parent)
        return names

    def path(self, key: str) -> Path:
        if Path(key).name != key or key == ".." or not store.is_study(self._studies / key):
            raise InputError(f'The workspace has no study "{key}".')
        return self._studies / key

    def open(self, key: str) -> Study:
        return store.load_study(self.path(key))

    def save(self, study: Study) -> str:
        """Store the study under a new key, never over another."""
        self._studies.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            key = file_stem(study.name) + (f"-{number}" if number > 1 else "")
            with suppress(FileExistsError):
                (self._studies / key).mkdir()
                break
        store.save_study(study, self._studies / key)
        return key

    def delete(self, key: str) -> None:
        shutil.rmtree(self.path(key))


def file_stem(name: str) -> str:
    """A name that is safe in any file system and in a URL."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", plain)[:60].strip("-")
    reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem)  # Windows' device names.
    return f"{stem}-study".lstrip("-") if reserved else stem
