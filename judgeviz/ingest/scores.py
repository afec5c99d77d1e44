"""Entries' text as scores on a scale, each unscored one with its reason."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import AnswerReader, usual_top
from judgeviz.ingest.entries import place
from judgeviz.ingest.failed_calls import without_failure_marks
from judgeviz.numerals import BLANK, MISSING, to_numbers
from judgeviz.study.corrections import on_scale
from judgeviz.study.numeric_scales import ROUNDING
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import OUTSIDE

NO_SCORE = "the cell is empty or N/A"
MARKED_MISSING = "the cell marks an error"
NOT_A_SCORE = "the cell is not a score on the scale"
_REASONS = pd.CategoricalDtype(pd.Index([OUTSIDE, NO_SCORE, MARKED_MISSING, NOT_A_SCORE], "str"))
_DOUBLE = 1e-15  # A few units in the last place.


@dataclass(frozen=True, eq=False)
class RawScores:
    """The entries of one condition, or of one criterion's gold. Each distinct text is read once."""

    entries: pd.DataFrame
    from_answers: bool = False
    gold: bool = False
    offered: tuple[float, ...] = ()
    pattern: str | None = None

    @cached_property
    def first(self) -> pd.Series:
        return self.entries.iloc[0]

    @cached_property
    def distinct(self) -> tuple[np.ndarray, pd.Index]:
        column = self.entries["answer" if self.from_answers else "text"].array
        codes, used = pd.factorize(column.codes)
        return codes.astype(np.int32), column.categories[used]

    @cached_property
    def answers(self) -> AnswerReader | None:
        """A column of scores may hold answers too, such as "4/5" or "4 (good)"."""
        texts = self.distinct[1]
        if self.from_answers:
            return AnswerReader(texts.tolist(), self.pattern)
        if not self._is_worded or texts.str.contains(r"\d").mean() < 0.5:
            return None
        answers = AnswerReader(texts.tolist())
        labelled, share = answers.likeliest_scale
        return answers if labelled is None and share > 0.5 else None

    @cached_property
    def on_offer(self) -> tuple[float, ...]:
        """Levels that the file shows were on offer, though no score may be on them."""
        top = usual_top(self.answers.read(None)) if self.answers else None
        return (*self.offered, *([top] if top else []))

    @cached_property
    def numbers(self) -> Floats:
        """What there is to infer a scale from: the scores, and any levels that were on offer."""
        codes, numbers = self.distinct[0], self._numbers
        if self.answers:
            numbers = np.array([answer.score for answer in self.answers.read(None)], dtype=float)
        numbers = without_failure_marks(numbers)
        return np.append(numbers[codes][np.isfinite(numbers)[codes]], self.on_offer)

    @cached_property
    def labels(self) -> dict[str, int]:
        """How often each word comes, if the entries are words more than numbers."""
        if self.answers:
            scale, share = self.answers.likeliest_scale
            if not (scale and share > 0.3):
                return {}
            read = (found.score for found in self.answers.read(scale))
            return Counter(scale.name_of(score) for score in read if score is not None)
        if not self._is_worded:
            return {}
        codes, texts = self.distinct
        counts = zip(texts.tolist(), np.bincount(codes).tolist(), strict=True)
        return {text: count for text, count in counts if text.lower() not in MISSING}

    def read(self, scale: Scale) -> tuple[Floats, pd.Categorical]:
        """Each entry's score, NaN without one, and the reason for that."""
        codes, texts = self.distinct
        if self.answers and (self.from_answers or not scale.labels):
            parsed = self.answers.read(scale)
            scores = np.array([found.score for found in parsed], dtype=float)
            reasons = pd.Categorical(pd.array([found.reason for found in parsed], dtype="str"))
        else:
            self._refuse_thousands(texts, scale)
            scores, reasons = _cell_scores(texts, self._numbers, scale)
        return scores[codes], reasons[codes]

    def numbers_stated(self, rows: pd.Index) -> pd.Series:
        """The number that each of these entries states, whatever the scale, where its text is not
        a plain one."""
        if self.answers:
            stated = [
                None if one.score is None else numeral(one.score) for one in self.answers.read(None)
            ]
        else:
            cells = zip(self.distinct[1], self._numbers, strict=True)
            stated = [
                numeral(n) if text.endswith("%") and np.isfinite(n) else None for text, n in cells
            ]
        codes = self.distinct[0][self.entries.index.get_indexer(rows)]
        return pd.Series(np.array(stated, dtype=object)[codes], rows, "str")

    @cached_property
    def _is_worded(self) -> bool:
        codes, texts = self.distinct
        if (numeric := np.isfinite(self._numbers)).all():
            return False
        words = ~numeric & ~texts.str.lower().isin(MISSING)
        return bool(words[codes].sum() > 4 * numeric[codes].sum())

    @cached_property
    def _numbers(self) -> Floats:
        """80% is 80, except beside plain numbers, where it might as well be 0.8."""
        texts = self.distinct[1]
        if self.from_answers:
            return np.full(len(texts), np.nan)
        if np.isfinite(plain := to_numbers(texts)).any():
            return _without_rounding_error(plain)
        return to_numbers(texts.str.removesuffix("%"))

    def _refuse_thousands(self, texts: pd.Index, scale: Scale) -> None:
        if scale.high > 100 and len(doubtful := texts[texts.str.fullmatch(r"[1-9]\d{0,2},\d{3}")]):
            entry = self.entries[self.entries["text"] == doubtful[0]].iloc[0]
            raise InputError(
                f'{place(entry)}: the comma in "{doubtful[0]}" could mark decimals or thousands. '
                "Write numbers with a decimal point and no thousands separator."
            )


def _without_rounding_error(numbers: Floats) -> Floats:
    """A cosine of 1.0000000000000002 would stretch 0..1 to 0..2. Single precision errs by more, so
    it is allowed for only past the ends: probabilities that near to 0 or 1 still have an order."""
    finite = np.where(np.isfinite(numbers), numbers, np.nan)
    whole, low, high = finite.round(), np.nanmin(finite).round(), np.nanmax(finite).round()
    past = ((finite > high) & (high > 0)) | ((finite < low) & (high > low))
    allowed = np.where(past, ROUNDING * np.maximum(np.abs(whole), 1), _DOUBLE * np.abs(whole))
    return np.where(np.abs(finite - whole) <= allowed, whole + 0.0, numbers)


def _cell_scores(texts: pd.Index, numbers: Floats, scale: Scale) -> tuple[Floats, pd.Categorical]:
    scores = on_scale(texts, numbers, scale)
    unread = np.isnan(scores)
    reasons = np.full(len(texts), -1)
    if unread.any():
        words, outside = (
            texts[unread].str.lower(),
            np.isfinite(numbers[unread]) & (not scale.labels),
        )
        reasons[unread] = np.select([outside, words.isin(BLANK), words.isin(MISSING)], [0, 1, 2], 3)
    return scores, pd.Categorical.from_codes(reasons, dtype=_REASONS)
