"""Studies that were deleted or written over. Each is whole, and opens like any other."""

import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from judgeviz.storage.files import move, read_whole, write_whole

_STAMP = "%Y%m%d-%H%M%S-%f"
_ENTRY = re.compile(r"(\d{8}-\d{6}-\d{6})-(.+)")


@dataclass(frozen=True)
class Trashed:
    """`name` is the one that its folder or file had."""

    path: Path
    name: str
    time: datetime


class Trash:
    """It lies in the folder `beside`, so that a move never leaves the study's drive."""

    def __init__(self, beside: Path) -> None:
        self.folder = beside / ".judgeviz-trash"

    def entries(self) -> list[Trashed]:
        """Newest first."""
        return [
            Trashed(path, named[2], datetime.strptime(named[1], _STAMP).replace(tzinfo=UTC))
            for path in sorted(self.folder.glob("*"), reverse=True)
            if (named := _ENTRY.fullmatch(path.name))
        ]

    def take(self, study: Path) -> Path:
        target = self._place_for(study)
        move(study, target)
        return target

    def keep_copy(self, study: Path) -> Path:
        """For a study that is about to be written over, and must stay readable until then."""
        target = self._place_for(study)
        unfinished = target.with_name(f".{target.name}")
        if study.is_dir():
            shutil.copytree(
                study, unfinished, ignore=shutil.ignore_patterns(".*"), copy_function=_copy
            )
        else:
            _copy(study, unfinished)
        move(unfinished, target)
        return target

    def _place_for(self, study: Path) -> Path:
        self.folder.mkdir(exist_ok=True)
        return self.folder / f"{datetime.now(UTC):{_STAMP}}-{study.resolve().name}"


def _copy(source: str | Path, target: str | Path) -> None:
    write_whole(Path(target), read_whole(Path(source)))
