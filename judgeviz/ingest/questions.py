"""Where a file can be read in more than one way, the user chooses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judgeviz.errors import InputError
from judgeviz.numerals import some_of

MOST_CHOICES = 12


@dataclass(frozen=True)
class Choice:
    """One reading in the user's words, and the keywords of `read_study` that ask for it."""

    words: str
    options: dict[str, Any]

    @classmethod
    def mapping(cls, words: str, **columns: Sequence[str]) -> "Choice":
        return cls(words, {"columns": {role: list(names) for role, names in columns.items()}})


class UnsureError(InputError):
    """The files do not settle how they are to be read. Each of `choices` does."""

    def __init__(self, question: str, choices: Sequence[Choice]) -> None:
        self.question, self.choices = question, list(choices)
        offered = (
            f"\n  {choice.words}: {', '.join(f'{k}={v!r}' for k, v in choice.options.items())}"
            for choice in self.choices[:MOST_CHOICES]
        )
        super().__init__(question + "".join(offered))


def quoted(names: Sequence[str], most: int = 4) -> str:
    """ "a", "b" and 3 more."""
    return some_of((f'"{name[:60]}"' for name in names), most)
