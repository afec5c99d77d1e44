"""What a reader should know about a study's data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Code = Literal[
    "reading",  # How a file was laid out, and which roles its columns took.
    "names",
    "repeats",
    "unscored",
    "scale",
    "gold",
    "unmatched_gold",  # Outdated by any more gold.
    "corrected_gold",
    "few_groups",
    "decision_note",
    "sampled",
    "damaged",
    "other",
]

AVERAGED_GOLD = "Gold looks like an average of raters."


@dataclass(frozen=True)
class Notice:
    """People read `message`. Code goes by `code`, and by `judge` where it concerns only one."""

    code: Code
    message: str
    judge: str | None = None


def coded(code: Code, *messages: Iterable[str]) -> list[Notice]:
    return [Notice(code, message) for some in messages for message in some]
