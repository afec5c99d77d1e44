"""`logprob_<level>` columns as probabilities."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.columns import logprob_columns
from judgeviz.ingest.formats.table import Table
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.corrections import on_scale
from judgeviz.study.customary import customary_scale
from judgeviz.study.scale import Scale

NO_LEVEL = "no level has a log-probability"
ABSENT = -9999  # How servers mark a token that they left out.
_MOST_IN_ALL = 1.05  # Servers round, so probabilities may add up to a little over 1.


def is_shifted(token: str, logprobs: Mapping[str, float]) -> bool:
    """Whether a token was given the alternatives of its neighbour, as servers at times do in JSON
    mode. `logprobs` has the token's own log-probability among theirs."""
    return logprobs[token] <= ABSENT or np.exp([*logprobs.values()]).sum() > _MOST_IN_ALL


def chances_of_words(logprobs: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """From a token and its alternatives, the probability of each word that they spell."""
    chances: dict[str, float] = {}
    for token, logprob in logprobs:
        if logprob is not None and logprob > ABSENT:
            chances[bare_token(token)] = chances.get(bare_token(token), 0) + math.exp(logprob)
    return chances


def offered_scale(table: Table, nominal: bool) -> Scale | None:
    """The scale that the columns spell out: numerals by size, customary labels in their own
    order, and other words from left to right."""
    levels = list(dict.fromkeys(logprob_columns(table).values()))
    if len(levels) < 2:
        return None
    numbers = to_numbers(pd.Index(levels))
    if np.isnan(numbers).any():
        customary = None if nominal else customary_scale(dict.fromkeys(levels, 1))
        is_whole = customary and set(customary.labels) == set(levels)
        return customary if is_whole else Scale.of_labels(levels, not nominal)
    if (numbers == numbers.round()).all():
        return Scale(numbers.min(), numbers.max(), ordered=not nominal)
    return Scale.of_labels([levels[at] for at in numbers.argsort()], not nominal)


def read_logprobs(table: Table, rows: pd.Series, scale: Scale) -> Floats:
    """Rows x levels. Columns for the same level add up, and those off the scale are left out."""
    logprobs = np.full((len(rows), scale.size), -np.inf)
    columns = logprob_columns(table)
    texts = pd.Index(columns.values(), dtype="str")
    for column, level in zip(columns, on_scale(texts, to_numbers(texts), scale), strict=True):
        for at in np.flatnonzero(np.isclose(scale.levels, level)):
            logprobs[:, at] = np.logaddexp(logprobs[:, at], _column(table, rows, column))
    over = np.exp(logprobs).sum(axis=1) > _MOST_IN_ALL
    if over.any():
        raise InputError(
            f"{table.name}, row {rows.iloc[over.argmax()]}: the levels' probabilities add up to "
            "more than 1. The logprob columns must hold natural logarithms of probabilities."
        )
    return logprobs


def _column(table: Table, rows: pd.Series, column: str) -> Floats:
    cells = table.cells[column].loc[rows]
    numbers = to_numbers(cells)
    absent = cells.str.lower().isin(MISSING | {"-inf", "-infinity"}).to_numpy()
    if (bad := ~absent & ~(numbers <= 1e-6)).any():
        raise InputError(
            f'{table.place(rows.iloc[bad.argmax()], column)}: "{cells.iloc[bad.argmax()]}" is not '
            "a log-probability, which is 0 or negative."
        )
    return np.where(absent | (numbers <= ABSENT), -np.inf, numbers)


def bare_token(token: str) -> str:
    """A token as the level that it spells, without spaces or a tokenizer's marks for them."""
    return token.strip(' \t\n"(.\u0120\u2581').casefold()


def tokens_in(span: tuple[int, int], tokens: Sequence[str]) -> slice:
    """Those that spell this stretch of the text that the tokens make up."""
    ends = list(accumulate(map(len, tokens)))
    first = bisect_right(ends, span[0])
    return slice(first, bisect_left(ends, span[1]) + 1 if span[0] < span[1] else first)
