"""What an adapter's folder says of its training. It is written last, so it marks a whole one."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from judgeviz.errors import InputError, explain
from judgeviz.study.store import write_whole

_FILE = "training.json"


class Record(BaseModel):
    """`seen` has a digest of each training item's text; `lesson` is one of all that went in."""

    format: int = 1
    model: str
    revision: str | None
    base_judge: str
    scale: str
    regularised: bool
    settings: dict[str, float]
    losses: list[float]
    lesson: str
    seen: list[str]

    @classmethod
    def of(cls, folder: str | Path) -> "Record | None":
        path = Path(folder) / _FILE
        try:
            return cls.model_validate_json(path.read_bytes()) if os.path.isfile(path) else None
        except ValidationError as why:
            raise InputError(f"{path} is not a record of training: {explain(why)}.") from why

    def save(self, folder: Path) -> None:
        write_whole(folder / _FILE, self.model_dump_json(indent=1).encode())

    @property
    def provenance(self) -> dict[str, Any]:
        return self.model_dump(exclude={"format", "seen"}) | {"items": len(self.seen)}


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(values), default=str).encode()).hexdigest()[:16]
