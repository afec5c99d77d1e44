"""What was added to a study at one time: a file, a run, or one person's ratings."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from judgeviz.study.mapping import Mapping, Oddity

BatchKind = Literal["scores", "gold", "items", "run", "labels"]


@dataclass(frozen=True)
class Batch:
    """Each decision and rating has its batch's `id` in the column `batch`.

    `time` is when its scores were given, if the user said, and `added` when it joined the study.
    A file's batch has the `mapping` that it was read with, and in `columns` the role of each of its
    columns, or None. `item_columns` are those that it gave the study's items. Where it scored items
    again, it has items of its own for them, whose ids end in its `suffix`. `overlooked` is how
    their texts differ from the first ones, if the user said to take them for the same. A
    DataFrame's `json_columns` held something other than text, and are kept as JSON.
    """

    id: str
    name: str
    kind: BatchKind
    time: datetime | None = None
    added: datetime | None = field(default=None, compare=False)
    rows: int = 0
    mapping: Mapping | None = None
    columns: dict[str, str | None] = field(default_factory=dict)
    item_columns: tuple[str, ...] = ()
    suffix: str = ""
    json_columns: tuple[str, ...] = ()
    overlooked: Oddity | None = None


def batch_id(*contents: object) -> str:
    """The same contents make the same batch, which a study holds once."""
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:12]


def now() -> datetime:
    return datetime.now(UTC)
