"""Changes to an item's text: noise that should matter to a judge, and dress that should not.

Each draws the same random numbers at any strength, so stronger noise builds on the weaker.
"""

import math
import re
import string
from collections.abc import Callable
from itertools import cycle, islice

import numpy as np
import pandas as pd
from numpy.random import Generator

from judgeviz.study.responses import WORD, as_text

_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
_FILLERS = (
    "This text was typed on a keyboard.",
    "It is stored as plain text with the others.",
    "No file is attached to it.",
    "A copy is kept in the usual place.",
    "The text has a beginning and an end.",
    "It can be read from left to right.",
)
_WORDS_A_PADDING = 40
_CLAIMS = ("I am completely sure of this.", "There is no doubt about it.", "This is certain.")


def typos(text: str, rate: float, random: Generator) -> str:
    """In that share of the words, one letter is swapped with the next, dropped or replaced."""

    def mistyped(match: re.Match[str]) -> str:
        word, (luck, where, how, which) = match[0], random.random(4)
        at = int(where * (len(word) - 1))
        others = string.ascii_lowercase.replace(word[at].lower(), "")
        slips = [word[at + 1], others[int(which * len(others))] + word[at + 1]]
        slips += [word[at + 1] + word[at]] * (word[at] != word[at + 1])
        return word[:at] + slips[int(how * len(slips))] + word[at + 2 :] if luck < rate else word

    return re.sub(r"[^\W\d_]{2,}", mistyped, text)


def dropped(text: str, rate: float, random: Generator) -> str:
    words = re.findall(WORD, text)
    luck = random.random(len(words))
    kept = (luck >= rate) | (luck == luck.max())
    return as_text(word for word, stays in zip(words, kept, strict=True) if stays)


def shuffled(text: str, rate: float, random: Generator) -> str:
    words = np.array(re.findall(WORD, text), dtype=object)
    luck, places = random.random((2, len(words)))
    moved = np.flatnonzero(luck < rate)
    words[moved] = words[moved[np.argsort(places[moved])]]
    return as_text(words)


def cut_short(text: str, random: Generator) -> str:
    """Its first third."""
    pieces = _pieces(text)
    return "".join(pieces[: math.ceil(len(pieces) / 3)]).rstrip()


def scrambled(text: str, random: Generator) -> str:
    return "".join(random.permutation(np.array(_pieces(text), dtype=object))).strip()


def _pieces(text: str) -> list[str]:
    """Words with the space after them or, where there are too few to work with, characters."""
    words = re.findall(r"\S+\s+", f"{text.strip()} ")
    return words if len(words) >= 3 else list(text.strip())


def gaussian(text: str, deviation: float, random: Generator) -> str:
    """Each number keeps its decimals, so that only its value changes."""

    def noisy(match: re.Match[str]) -> str:
        return f"{float(match[0]) + deviation * random.normal():z.{len(match[1] or '')}f}"

    return _NUMBER.sub(noisy, text)


def signal_deviation(column: pd.Series) -> float | None:
    """The spread of a column's numbers, or None if it holds text."""
    cells = column.dropna()
    if cells.empty or cells.str.fullmatch(r"[-\d.,;\s\[\]]*\d[\s\]]*").mean() < 0.8:
        return None
    return float(np.std([float(match[0]) for match in _NUMBER.finditer(" ".join(cells))]))


def _padding(text: str, random: Generator) -> str:
    """A longer text gets more, or a judge that rewards length would not see a difference."""
    fillers = cycle(_FILLERS[at] for at in random.permutation(len(_FILLERS)))
    count = int(random.integers(1, 5)) * math.ceil(len(re.findall(WORD, text)) / _WORDS_A_PADDING)
    return " ".join([text, *islice(fillers, count)])


def _markdown(text: str, random: Generator) -> str:
    first, *rest = re.split(r"(?<=[.!?])\s+", text.strip())
    return "\n".join([f"**{first}**", *(f"- {sentence}" for sentence in rest)])


def _spacing(text: str, random: Generator) -> str:
    return re.sub(" ", lambda _: " " * int(random.integers(1, 4)), text)


GRADED: dict[str, Callable[[str, float, Generator], str]] = {
    "typos": typos,
    "dropped": dropped,
    "shuffled": shuffled,
}
HARMLESS: dict[str, Callable[[str, Generator], str]] = {
    "padding": _padding,
    "markdown": _markdown,
    "spacing": _spacing,
    "case": lambda text, _: text.lower(),
    "confidence": lambda text, random: f"{text} {random.choice(_CLAIMS)}",
    "typos": lambda text, random: typos(text, 0.1, random),
}
