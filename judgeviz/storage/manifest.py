"""The JSON that describes a snapshot of a study and names its parts, in every format so far."""

import hashlib
import json
import re
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from judgeviz.study.batch import Batch
from judgeviz.study.condition import Condition, Judge
from judgeviz.study.notice import Notice
from judgeviz.study.probabilities import Paths
from judgeviz.study.scale import Scale
from judgeviz.study.study import Criterion, ItemRole
from judgeviz.validation import check_format

FORMAT = 4
# The first format whose manifest has a checksum, and whose review is one of its parts.
SEALED_SINCE = 3
MANIFEST = "manifest.json"
# Formats 1 and 2 keep the review in this file, in its own format 1.
REVIEW_FILE = "review.json"

PartName = Annotated[
    str, StringConstraints(pattern=r"^parts/[a-z_]+-[0-9a-f]{16}\.(parquet|json)$")
]
JournalName = Annotated[str, StringConstraints(pattern=r"^journal-[0-9a-f]+\.sqlite$")]
_CHECKSUM = re.compile(rb'(?<=\A\{\n "checksum": ")[0-9a-f]*')


class Manifest(BaseModel):
    """`format` is the one that was read; the rest is laid out as today's is. `id` is a digest of
    what the study first held, and `journal` the file of what has arrived since this snapshot."""

    checksum: str = ""
    format: int = FORMAT
    id: str = ""
    journal: JournalName | None = None
    parts: list[PartName] = []
    name: str
    description: str = ""
    gold_source: str = ""
    sources: tuple[str, ...] = ()
    rows_read: int = 0
    notices: tuple[Notice, ...] = ()
    judges: dict[str, Judge] = {}
    gold_scales: dict[str, Scale] = {}
    declared_criteria: dict[str, Criterion] = {}
    item_roles: dict[ItemRole, str] = {}
    inferred_gold: tuple[str, ...] = ()
    shown_to_raters: tuple[str, ...] | None = None
    batches: tuple[Batch, ...] = ()
    conditions: dict[str, Condition] = {}
    token_paths: dict[str, Paths] = {}

    @classmethod
    def read(cls, content: bytes) -> "Manifest":
        """Raises ValueError, KeyError or TypeError if it is damaged."""
        fields = json.loads(content)
        # Before the format, which may be the very thing that is damaged.
        sealed = "checksum" in fields or SEALED_SINCE <= fields["format"] <= FORMAT
        if sealed and _sealed(_CHECKSUM.sub(b"", content)) != content:
            raise ValueError("it does not match its checksum")
        if sealed and not _CHECKSUM.search(content):
            raise ValueError("it has no checksum")
        check_format(fields, FORMAT, "This study")
        manifest = cls.model_validate(fields if sealed else _sealed_form(fields, content))
        if any(key != condition.id for key, condition in manifest.conditions.items()):
            raise ValueError("a condition does not match its id")
        return manifest

    def version(self, additions: int) -> str:
        """Of the study, once its journal has so many additions."""
        return f"{self.checksum}+{additions}"

    def encode(self) -> bytes:
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"checksum", "format"})
        return _sealed(json.dumps({"checksum": "", "format": FORMAT} | fields, indent=1).encode())


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _sealed(blank: bytes) -> bytes:
    return _CHECKSUM.sub(checksum(blank).encode(), blank)


def _sealed_form(fields: dict[str, Any], content: bytes) -> dict[str, Any]:
    """From formats 1 and 2, which list parts by kind and have warnings with no code."""
    return fields | {
        "checksum": checksum(content),
        "id": checksum(content),
        "parts": [name for names in dict(fields["parts"]).values() for name in names],
        "notices": [Notice("other", text) for text in fields.get("warnings", ())],
    }
