"""What a reader should know about a study's data."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Code = Literal[
    "reading",  # How a file was laid out.
    "guessed_roles",
    "inferred_scale",  # Outdated by any change to the scores or gold.
    "names",
    "repeats",
    "unscored",
    "scale",
    "gold",
    "unmatched_gold",  # Outdated by any more gold.
    "corrected_gold",
    "copied_gold",
    "few_groups",
    "decision_note",
    "sampled",
    "damaged",
    "other",
]


@dataclass(frozen=True)
class Notice:
    """People read `message`. Code goes by `code`, and by `judge` where it concerns only one.

    It leaves the study with the last of the `batches` that it is about.
    """

    code: Code
    message: str
    judge: str | None = None
    batches: tuple[str, ...] = field(default=(), compare=False, repr=False)


def coded(code: Code, *messages: Iterable[str]) -> list[Notice]:
    return [Notice(code, message) for some in messages for message in some]


def once_each(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """A notice that comes again is about the batches of both."""
    batches: dict[Notice, dict[str, None]] = {}
    for notice in notices:
        batches.setdefault(notice, {}).update(dict.fromkeys(notice.batches))
    return tuple(replace(notice, batches=tuple(ids)) for notice, ids in batches.items())
