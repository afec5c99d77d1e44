"""Entries' text as scores on a scale, each unscored one with its reason."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.answers import OUTSIDE, parse_answer
from judgeviz.ingest.entries import place
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.scale import Scale

EMPTY = "the cell is empty"
MARKED_MISSING = "the cell marks a missing score"
NOT_A_SCORE = "the cell is not a score on the scale"


@dataclass(frozen=True, eq=False)
class RawScores:
    """The entries of one condition, or of one criterion's gold. Each distinct text is read once."""

    entries: pd.DataFrame
    from_answers: bool = False
    gold: bool = False
    offered: tuple[float, ...] = ()

    @cached_property
    def first(self) -> pd.Series:
        return self.entries.iloc[0]

    def numbers(self) -> Floats:
        """What there is to infer a scale from: the scores, and any levels that were `offered`."""
        (codes, texts), offered = self._distinct, list(self.offered)
        if self.from_answers:
            parsed = [parse_answer(text, None) for text in texts.tolist()]
            numbers = np.array([found.score for found in parsed], dtype=float)
            tops = Counter(found.out_of for found in parsed if found.out_of)
            offered += [top for top, _ in tops.most_common(1)]
        else:
            numbers = self._numbers
        return np.append(numbers[codes][np.isfinite(numbers)[codes]], offered)

    def labels(self) -> list[str]:
        """The entries' words, if they are words more than numbers."""
        codes, texts = self._distinct
        if self.from_answers or (numeric := np.isfinite(self._numbers)).all():
            return []
        words = ~numeric & ~texts.str.lower().isin(MISSING)
        if words[codes].sum() <= 4 * numeric[codes].sum():
            return []
        return texts[words | numeric].tolist()

    def read(self, scale: Scale) -> tuple[Floats, pd.Categorical]:
        """Each entry's score, NaN without one, and the reason for that."""
        codes, texts = self._distinct
        if self.from_answers:
            parsed = [parse_answer(text, scale) for text in texts.tolist()]
            scores = np.array([found.score for found in parsed], dtype=float)
            reasons = pd.Categorical(pd.array([found.reason for found in parsed], dtype="str"))
        else:
            self._refuse_thousands(texts, scale)
            scores, reasons = _cell_scores(texts, self._numbers, scale)
        return scores[codes], reasons[codes]

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, pd.Index]:
        column = self.entries["answer" if self.from_answers else "text"].array
        codes, used = pd.factorize(column.codes)
        return codes.astype(np.int32), column.categories[used]

    @cached_property
    def _numbers(self) -> Floats:
        """80% is 80, except beside plain numbers, where it might as well be 0.8."""
        texts = self._distinct[1]
        if np.isfinite(plain := to_numbers(texts)).any():
            return plain
        return to_numbers(texts.str.removesuffix("%"))

    def _refuse_thousands(self, texts: pd.Index, scale: Scale) -> None:
        if scale.high > 100 and len(doubtful := texts[texts.str.fullmatch(r"[1-9]\d{0,2},\d{3}")]):
            entry = self.entries[self.entries["text"] == doubtful[0]].iloc[0]
            raise InputError(
                f'{place(entry)}: the comma in "{doubtful[0]}" could mark decimals or thousands. '
                "Write numbers with a decimal point and no thousands separator."
            )


def _cell_scores(texts: pd.Index, scores: Floats, scale: Scale) -> tuple[Floats, pd.Categorical]:
    if scale.labels:
        index = {label.casefold(): float(level) for level, label in enumerate(scale.labels)}
        by_number = dict(zip(to_numbers(pd.Index(scale.labels)), index.values(), strict=True))
        pairs = zip(texts.str.casefold(), scores, strict=True)
        scores = np.array([index.get(text, by_number.get(n, np.nan)) for text, n in pairs])
    unread = np.isnan(scores)
    outside = ~unread & ~scale.contains(scores)
    if not scale.ordered:
        outside[~unread] |= scale.between_levels(scores[~unread])
    reasons, words = np.where(outside, 0, -1), texts[unread]
    reasons[unread] = np.select([words == "", words.str.lower().isin(MISSING)], [1, 2], 3)
    named = pd.Index([OUTSIDE, EMPTY, MARKED_MISSING, NOT_A_SCORE], dtype="str")
    return np.where(outside, np.nan, scores), pd.Categorical.from_codes(reasons, named)
