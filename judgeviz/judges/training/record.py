"""What an adapter's folder says of its training. It is written last, so it marks a whole one."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from judgeviz.storage.files import read_whole, write_whole
from judgeviz.study.condition import Training
from judgeviz.study.same_text import comparable_text
from judgeviz.validation import validated_json

FORMAT = 1
_FILE = "training.json"


class TrainingRecord(BaseModel):
    """`seen` has a digest of each training item's text; `lesson` is one of all that went in."""

    format: int = FORMAT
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
    def of(cls, folder: str | Path) -> "TrainingRecord | None":
        path = Path(folder) / _FILE
        if not os.path.isfile(path):
            return None
        return validated_json(cls, read_whole(path), FORMAT, str(path))

    def save(self, folder: Path) -> None:
        write_whole(folder / _FILE, self.model_dump_json(indent=1).encode())

    @property
    def provenance(self) -> Training:
        return Training(**self.model_dump(exclude={"format", "seen"}), items=len(self.seen))


def text_digest(fields: Iterable[object]) -> str:
    """Alike for items whose texts differ only in ways that nobody sees."""
    return digest(comparable_text(pd.Index(list(fields), dtype="str")))


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(values), default=str).encode()).hexdigest()[:16]
