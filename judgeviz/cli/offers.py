"""A question about the input, with the complete command for each answer."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from judgeviz.errors import InputError


@dataclass(frozen=True)
class Offer:
    """`flags` hold every mapping, the user's own too, since an answer may change those."""

    words: str
    reading: str
    flags: list[str]


class InputQuestionError(InputError):
    def __init__(self, question: str, offers: Sequence[Offer]) -> None:
        super().__init__(question)
        self.offers = offers

    def with_commands(self, arguments: Sequence[str]) -> str:
        kept = [
            word
            for before, word in zip(["", *arguments], arguments, strict=False)
            if "--map" not in (before, word.partition("=")[0])
        ]
        end = kept.index("--") if "--" in kept else len(kept)
        offered = (
            f"\n\n{offer.words}. That reads as: {offer.reading}\n  "
            + shlex.join(["judgeviz", *kept[:end], *offer.flags, *kept[end:]])
            for offer in self.offers
        )
        question = str(self)
        if any("--map" in offer.flags for offer in self.offers):
            question += " If no answer fits, correct what `judgeviz mapping` prints."
        return question + "".join(offered)
