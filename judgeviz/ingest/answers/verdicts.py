"""Which of an answer's statements is its verdict, alone or among its condition's answers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from judgeviz.codes import PlainEnum
from judgeviz.errors import InputError
from judgeviz.ingest.answers.asides import blank, folded, without_reasoning
from judgeviz.ingest.answers.objects import is_all_of, objects, stated_in_json
from judgeviz.ingest.answers.prose import stated_in_prose
from judgeviz.ingest.answers.statements import EXPLICIT, Statement, Wording
from judgeviz.ingest.answers.values import mentions
from judgeviz.ingest.names import names_a_criterion
from judgeviz.study.customary import score_of_boolean
from judgeviz.study.scale import Scale
from judgeviz.study.study import OUTSIDE

_FIRM = (Wording.PATTERN, Wording.ALONE, *EXPLICIT)
_SENTENCES = (Wording.GIVEN, Wording.SENTENCE)
_UNEXPLAINED = (Wording.OTHER, Wording.LOOSE)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait[,.!:]|actually|on (?:second thought|reflection)|make (?:that|it)|correction:"
    r"|scratch that|sorry\b|oops|i meant?\b|or rather)"
)
_RETRACTION = re.compile(
    r"\b(?:disregard|ignore|withdraw|retract) (?:that|this|my) (?:score|rating)"
)
_HEADING = re.compile(
    r"(?:\n|\. )[ #*\d.)-]{0,12}+"
    r"(?:((?:step|claim|statement|criterion|aspect|turn|test|check) \d++)|([a-z]++))\**+[:.\n]"
)
_CHARACTERS_AFTER = 600
_FEWEST_SHARING, _SHARED = 3, 0.7
_PATTERN_SECONDS = 0.5
# What an answer is tried on while its scale is unknown. None stands for any number.
USUAL_SCALES = (None, *map(Scale.parse, ("fail,pass", "no,yes", "incorrect,correct", "a,tie,b")))
_SAMPLE = 60

Format = tuple[Wording, str]


class Unread(PlainEnum):
    """Why an answer has no score. Studies store the values, so a change needs a migration."""

    EMPTY = "the answer is empty"
    CUT_OFF = "the answer was cut off"
    IN_REASONING = "the answer ends inside its reasoning"
    NO_SCORE = "the answer holds no score"
    SEVERAL = "the answer gives several scores, or hedges"
    OTHER_FORMAT = "the answer lacks the format that the others share"
    OTHER_SCALE = "the answer uses another scale"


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
    if boolean := _boolean_in(answer, scale):
        return boolean
    parsed = _Answer.of(answer, _labelled(scale), None).parsed(scale, None)
    if not cut_off:
        return parsed
    if parsed.span is None:
        return Parsed(reason=Unread.CUT_OFF) if parsed.reason == Unread.NO_SCORE else parsed
    may_go_on = not _labelled(scale) and not answer[parsed.span[1] :].strip(".,")
    is_a_part = parsed.wording == Wording.ASPECT
    return Parsed(reason=Unread.CUT_OFF) if may_go_on or is_a_part else parsed


def usual_top(answers: Iterable[Parsed]) -> float | None:
    """The top of the scale that most answers name, as in 4/5, if any does."""
    tops = Counter(answer.out_of for answer in answers if answer.out_of)
    return max(tops, key=tops.__getitem__, default=None)


class AnswerReader:
    """One condition's answers. The format that most of them share settles the doubtful ones."""

    def __init__(self, texts: Sequence[str], pattern: str | None = None) -> None:
        self._texts, self._pattern = texts, _compiled(pattern) if pattern else None
        self._answers: dict[Scale | None, list[_Answer]] = {}

    def read(self, scale: Scale | None) -> list[Parsed]:
        labelled = _labelled(scale)
        if labelled not in self._answers:
            self._answers[labelled] = [_Answer.of(t, labelled, self._pattern) for t in self._texts]
        shared = _shared_format(self._answers[labelled])
        return [
            (not self._pattern and _boolean_in(text, scale)) or answer.parsed(scale, shared)
            for text, answer in zip(self._texts, self._answers[labelled], strict=True)
        ]

    @cached_property
    def likeliest_scale(self) -> tuple[Scale | None, float]:
        """Customary labels, or None for numbers, and the share of a sample that it reads."""
        sample = AnswerReader(self._texts[:: max(len(self._texts) // _SAMPLE, 1)])
        sample._pattern, shares = self._pattern, {}
        for scale in USUAL_SCALES:
            read = sample.read(scale)
            shares[scale] = sum(parsed.score is not None for parsed in read) / max(len(read), 1)
            if shares[scale] > 0.8:
                break
        return max(shares.items(), key=lambda pair: pair[1])


def _boolean_in(answer: str, scale: Scale | None) -> Parsed | None:
    """An answer that is only true or false, or whose JSON has that as its score."""
    if not (scale and scale.size == 2):
        return None
    span = len(answer) - len(answer.lstrip()), len(answer.rstrip())
    if (whole := next(objects(answer), None)) and is_all_of(whole, answer):
        span = next((leaf.span for leaf in whole.leaves if leaf.path == ("score",)), span)
    score = score_of_boolean(answer[slice(*span)], scale)
    return None if score is None else Parsed(score, span=span)


@dataclass(frozen=True)
class _Answer:
    """`otherwise` is why it is unscored, if it has no statement."""

    statements: list[Statement]
    otherwise: Unread

    @classmethod
    def of(
        cls, answer: str, labelled: Scale | None, pattern: "regex.Pattern[str] | None"
    ) -> "_Answer":
        if not answer.strip():
            return cls([], Unread.EMPTY)
        text, unclosed = without_reasoning(folded(answer))
        otherwise = Unread.IN_REASONING if unclosed else Unread.NO_SCORE
        if pattern:
            return cls(_by_pattern(pattern, answer, text, labelled), otherwise)
        statements = _statements(text, answer, labelled)
        stated = [s for s in statements if s.wording not in _UNEXPLAINED]
        if stated and (_is_taken_back(stated[-1], text, labelled) or _stops_midway(stated, text)):
            return cls([], Unread.SEVERAL)
        return cls(statements, otherwise)

    @cached_property
    def verdict(self) -> Statement | None:
        return _verdict(self.statements)

    def parsed(self, scale: Scale | None, shared: Format | None) -> Parsed:
        verdict = self.verdict
        if shared and shared[0] not in _SENTENCES and not (verdict and verdict.wording in _FIRM):
            if alike := [s for s in self.statements if s.format == shared]:
                verdict = alike[-1] if _agree(alike) else None
            elif verdict and verdict.wording == Wording.ASPECT:
                return Parsed(reason=Unread.OTHER_FORMAT)
        if verdict is None or (score := verdict.mention.value) is None:
            stated = any(s.wording not in _UNEXPLAINED for s in self.statements)
            return Parsed(reason=Unread.SEVERAL if stated else self.otherwise)
        top = verdict.mention.out_of
        if top is not None and (score > top or (scale and top != scale.high)):
            return Parsed(reason=Unread.OTHER_SCALE)
        if scale and not scale.accepts(np.array([score], float))[0]:
            return Parsed(reason=OUTSIDE)
        rivals = [s for s in self.statements if s.wording not in (Wording.ASPECT, *_UNEXPLAINED)]
        contested = not _agree([verdict, *rivals])
        return Parsed(float(score), None, verdict.mention.span, top, verdict.wording, contested)


def _statements(text: str, answer: str, labelled: Scale | None) -> list[Statement]:
    """In order. `text` is the folded `answer` without its reasoning."""
    statements, prose = [], text
    for candidate in objects(text):
        prose = blank(prose, *candidate.span)
        if statement := stated_in_json(candidate, text, labelled):
            statements.append(statement)
    statements += stated_in_prose(prose, answer, labelled)
    return sorted(statements, key=lambda statement: statement.mention.start)


def _is_taken_back(last: Statement, text: str, labelled: Scale | None) -> bool:
    """Whether the judge thinks again after its last score, and states no new one."""
    if last.wording == Wording.JSON:
        return False
    rest = text[last.mention.end :].rstrip()[-_CHARACTERS_AFTER:]
    if second_thought := _SECOND_THOUGHT.search(rest):
        later = mentions(rest[second_thought.end() :], labelled)
        return any(mention.value != last.mention.value for mention in later)
    return bool(_RETRACTION.search(rest))


def _stops_midway(stated: list[Statement], text: str) -> bool:
    """Whether the judge scores one aspect after another, and gives the last no score."""
    last = stated[-1].mention
    if any(s.wording in (Wording.FINAL, Wording.JSON) for s in stated):
        return False
    if not (ahead := _aspects(text[last.end : last.end + _CHARACTERS_AFTER])):
        return False
    behind = _aspects("\n" + text[: last.start])
    # After several aspects with no scores of their own, one score is for them all.
    return 0 < len(behind) <= len(stated) and not ahead <= behind


def _aspects(text: str) -> set[str]:
    return {
        numbered or named
        for numbered, named in _HEADING.findall(text)
        if numbered or names_a_criterion(named)
    }


def _verdict(statements: list[Statement]) -> Statement | None:
    def worded(*wordings: Wording) -> list[Statement]:
        return [s for s in statements if s.wording in wordings]

    firm, sentences, aspects = worded(*_FIRM), worded(*_SENTENCES), worded(Wording.ASPECT)
    if (first := worded(Wording.FIRST_LINE)) and firm == worded(Wording.FIELD):
        # A base model goes on to make up more items, and scores for them, so those are no rivals.
        # A value that follows at once is: the judge lists the options.
        adjacent = [s for s in statements if s.mention.start <= first[0].mention.end + 1]
        return first[0] if _agree([*first, *adjacent, *sentences]) else None
    if firm:
        later = statements[statements.index(firm[-1]) :]
        return _firm_verdict(firm + [s for s in later if s.wording == Wording.GIVEN])
    # Anything less is a verdict only where no other value could be.
    if sentences:
        later = statements[statements.index(sentences[-1]) :]
        return sentences[-1] if _agree([*sentences, *later]) else None
    if len({aspect.name for aspect in aspects}) != 1:
        return None
    return aspects[-1] if _agree(statements[statements.index(aspects[0]) :]) else None


def _firm_verdict(statements: list[Statement]) -> Statement | None:
    """Of scores that differ, a final one stands, or else one in a format that ends the answer."""
    first, last = statements[0], statements[-1]
    if _agree(statements):
        return next(s for s in reversed(statements) if s.wording in _FIRM)
    finals = [s for s in statements if s.wording == Wording.FINAL]
    if last.wording == Wording.FINAL or (finals and _agree(finals) and not last.closes):
        return finals[-1]
    fields = [s for s in statements if s.wording == Wording.FIELD]
    stands_out = last.wording in (Wording.MARKER, Wording.JSON) or (fields == [last] and not finals)
    return last if stands_out and last.closes and not first.opens else None


def _agree(statements: Sequence[Statement]) -> bool:
    return len({statement.mention.value for statement in statements}) == 1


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
        spans = [match.span(1) for match in pattern.finditer(answer, timeout=_PATTERN_SECONDS)]
    except TimeoutError as why:
        raise InputError("The answer pattern takes too long on one answer. Simplify it.") from why
    for start, end in reversed(spans):
        if written := text[start:end].strip():
            values = list(mentions(" " * start + written, labelled))
            return [Statement(Wording.PATTERN, "", values[0])] if len(values) == 1 else []
    return []
