"""Which of an answer's statements is its verdict, alone or among its condition's answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import regex

from judgeviz.errors import InputError
from judgeviz.ingest.answers.asides import folded, without_reasoning
from judgeviz.ingest.answers.scan import statements
from judgeviz.ingest.answers.statements import EXPLICIT, Statement, Wording
from judgeviz.ingest.answers.values import mentions
from judgeviz.study.scale import Scale


class Unread(StrEnum):
    CUT_OFF = "the answer was cut off"
    EMPTY = "the answer is empty"


OUTSIDE = "the score is outside the scale"
CUT_OFF, EMPTY = Unread.CUT_OFF, Unread.EMPTY
NO_SCORE = "the answer holds no score"
_SEVERAL = "the answer gives several scores, or hedges"
_UNLIKE = "the answer lacks the format that the others share"

_PROSE = (Wording.GIVEN, Wording.SENTENCE)
_WEAK = (Wording.PART, Wording.ANSWER, Wording.OTHER)
_UNNAMED = (Wording.OTHER, Wording.LOOSE)
_HIGHEST = 100
_FEWEST_SHARING, _SHARED = 3, 0.7
_PATTERN_SECONDS = 0.5
_CUSTOMARY = tuple(map(Scale.parse, ("fail,pass", "no,yes", "incorrect,correct", "a,tie,b")))
_SAMPLE = 60

Format = tuple[Wording, str]


@dataclass(frozen=True)
class Parsed:
    """`span` is where the score stands in the answer, and `out_of` the top that it names. It is
    `contested` if the answer also states another."""

    score: float | None = None
    reason: str | None = None
    span: tuple[int, int] | None = None
    out_of: float | None = None
    wording: Wording | None = None
    contested: bool = False


def parse_answer(answer: str, scale: Scale | None, cut_off: bool = False) -> Parsed:
    """Read a score, or without a scale any number. `cut_off` says that the judge was stopped."""
    found = _Answer.of(answer, _labelled(scale), None)
    parsed = found.parsed(scale, None)
    if not cut_off:
        return parsed
    if parsed.span is None:
        return Parsed(reason=CUT_OFF) if parsed.reason == NO_SCORE else parsed
    may_go_on = not _labelled(scale) and not answer[parsed.span[1] :].strip(".,")
    return Parsed(reason=CUT_OFF) if may_go_on or parsed.wording in _WEAK else parsed


class AnswerReader:
    """One condition's answers. The format that most of them share settles the doubtful ones."""

    def __init__(self, texts: Sequence[str], pattern: str | None = None) -> None:
        self._texts, self._pattern = texts, _compiled(pattern) if pattern else None
        self._found: dict[Scale | None, list[_Answer]] = {}

    def read(self, scale: Scale | None) -> list[Parsed]:
        labelled = _labelled(scale)
        if labelled not in self._found:
            self._found[labelled] = [_Answer.of(t, labelled, self._pattern) for t in self._texts]
        shared = _shared_format(self._found[labelled])
        return [found.parsed(scale, shared) for found in self._found[labelled]]

    @cached_property
    def likeliest_scale(self) -> tuple[Scale | None, float]:
        """Customary labels, or None for numbers, and the share of a sample that it reads."""
        sample = AnswerReader(self._texts[:: max(len(self._texts) // _SAMPLE, 1)])
        sample._pattern, shares = self._pattern, {}
        for scale in (None, *_CUSTOMARY):
            read = sample.read(scale)
            shares[scale] = sum(found.score is not None for found in read) / max(len(read), 1)
            if shares[scale] > 0.8:
                break
        return max(shares.items(), key=lambda pair: pair[1])


@dataclass(frozen=True)
class _Answer:
    statements: list[Statement]
    otherwise: str

    @classmethod
    def of(
        cls, answer: str, labelled: Scale | None, pattern: "regex.Pattern[str] | None"
    ) -> "_Answer":
        if not answer.strip():
            return cls([], EMPTY)
        text, unclosed = without_reasoning(folded(answer))
        otherwise = "the answer ends inside its reasoning" if unclosed else NO_SCORE
        if pattern:
            return cls(_by_pattern(pattern, answer, text, labelled), otherwise)
        return cls(statements(text, answer, labelled), otherwise)

    @cached_property
    def verdict(self) -> Statement | None:
        return _verdict(self.statements)

    def parsed(self, scale: Scale | None, shared: Format | None) -> Parsed:
        verdict = self.verdict
        if shared and (verdict is None or verdict.format != shared):
            alike = [found for found in self.statements if found.format == shared]
            if verdict is None or verdict.wording not in (Wording.ALONE, *EXPLICIT):
                if alike:
                    verdict = alike[-1] if _agree(alike) else None
                elif verdict and verdict.wording in _WEAK:
                    return Parsed(reason=_UNLIKE)
        if verdict is None or (score := verdict.mention.value) is None:
            stated = any(found.wording not in _UNNAMED for found in self.statements)
            return Parsed(reason=_SEVERAL if stated else self.otherwise)
        top = verdict.mention.out_of
        if top is not None and (score > top or (scale and top != scale.high)):
            return Parsed(reason="the answer uses another scale")
        if scale and not scale.low <= score <= scale.high:
            return Parsed(reason=OUTSIDE)
        rivals = (found for found in self.statements if found.wording not in (*_WEAK, *_UNNAMED))
        contested = any(found.mention.value != score for found in rivals)
        return Parsed(float(score), None, verdict.mention.span, top, verdict.wording, contested)


def _verdict(found: list[Statement]) -> Statement | None:
    """The closing one of the most explicit kind, unless another contradicts it on equal terms."""
    verdict = _most_explicit([s for s in found if s.wording != Wording.LOOSE])
    if verdict is None or verdict.wording not in (*_PROSE, *_WEAK):
        return verdict
    # Anything less settles nothing beside a value that is not accounted for. What the judge gives
    # or concludes in so many words needs only the last word.
    at = found.index(verdict)
    own = verdict.wording == Wording.GIVEN or verdict.concludes or verdict.revises
    rivals = found[at + 1 :] if own else found
    values = [
        s.mention.value
        for s in rivals
        if s.mention.out_of != _HIGHEST or s.wording != Wording.LOOSE
    ]
    differing = (value for value in values if value is not None and value != verdict.mention.value)
    return None if any(value <= _HIGHEST for value in differing) else verdict


def _most_explicit(found: list[Statement]) -> Statement | None:
    explicit = [s for s in found if s.wording in (Wording.PATTERN, Wording.ALONE, *EXPLICIT)]
    if (
        found
        and found[0].wording == Wording.FIRST_LINE
        and {s.wording for s in explicit} <= {Wording.FIELD}
    ):
        # A base model goes on to make up more items, and scores for them.
        return found[-1] if found[-1].revises else found[0]
    if explicit:
        later = [s for s in found[found.index(explicit[-1]) + 1 :] if s.wording == Wording.GIVEN]
        return _explicit_verdict(explicit + later)
    if prose := [s for s in found if s.wording in _PROSE]:
        last, given = prose[-1], [s for s in prose if s.wording == Wording.GIVEN]
        if _agree(prose) or last.concludes or last.revises:
            return last
        return last if last in given and _agree(given) else None
    named = [s for s in found if s.wording in _WEAK]
    parts = [s for s in named if s.wording == Wording.PART] or named
    alone = (
        len({s.name for s in parts}) == 1 and _agree(parts) and parts[0].wording != Wording.OTHER
    )
    return parts[-1] if alone else None


def _explicit_verdict(found: list[Statement]) -> Statement | None:
    first, last = found[0], found[-1]
    if _agree(found) or last.revises:
        return next(s for s in reversed(found) if s.wording != Wording.GIVEN or s.revises)
    finals = [s for s in found if s.wording == Wording.FINAL]
    if last.wording == Wording.FINAL or (finals and _agree(finals) and not last.closes):
        return finals[-1]
    if last.wording in (Wording.MARKER, Wording.JSON) and last.closes:
        return None if first.opens else last
    fields = [s for s in found if s.wording == Wording.FIELD]
    return last if fields == [last] and last.closes and not (first.opens or finals) else None


def _agree(found: Sequence[Statement]) -> bool:
    return len({statement.mention.value for statement in found}) == 1


def _shared_format(answers: Sequence[_Answer]) -> Format | None:
    """That of most verdicts or, where few have one, of the line that most end on."""
    said = [[s for s in answer.statements if s.wording != Wording.LOOSE] for answer in answers]
    stated = [answer for answer, some in zip(answers, said, strict=True) if some]
    verdicts = [answer.verdict.format for answer in stated if answer.verdict]
    lone = [some[0].format for some in said if len(some) == 1]
    for formats, among in ((verdicts, max(len(verdicts), len(stated) / 2)), (lone, len(answers))):
        for shared, count in Counter(formats).most_common(1):
            if count >= max(_FEWEST_SHARING, _SHARED * among):
                return shared
    return None


def _labelled(scale: Scale | None) -> Scale | None:
    return scale if scale and scale.labels else None


def _compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as why:
        raise InputError(
            f'The answer pattern "{pattern}" is not a regular expression: {why}.'
        ) from why
    if compiled.groups != 1:
        raise InputError(
            f'The answer pattern "{pattern}" needs one group, around the score, as in '
            r'"Score: (\d+)".'
        )
    return compiled


def _by_pattern(
    pattern: "regex.Pattern[str]", answer: str, text: str, labelled: Scale | None
) -> list[Statement]:
    """The last match outside the reasoning."""
    try:
        spans = [found.span(1) for found in pattern.finditer(answer, timeout=_PATTERN_SECONDS)]
    except TimeoutError as why:
        raise InputError("The answer pattern takes too long on one answer. Simplify it.") from why
    for start, end in reversed(spans):
        if written := text[start:end].strip():
            found = list(mentions(" " * start + written, labelled))
            return [Statement(Wording.PATTERN, "", found[0])] if len(found) == 1 else []
    return []
