"""The score in a judge's own words. An answer that is not plain is unscored, never guessed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from judgeviz.study.scale import Scale, numeral

_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DIGITS = r"\d+(?:\.\d+|,\d{1,2}(?![\d,]))?"
_NUMBER = rf"(?<![\w.])(?:(?<![\w)])-)?(?:{_DIGITS}|\.\d+)(?!\w|[.,]\d)"
_SCORE = "(?:score|rating|grade|verdict)"
_KEY = f"(?:{_SCORE}|answer|result|label|judge?ment|choice|option)"
_RATES = (
    r"(?:rate[sd]?|score[sd]|gives?|giving|award|assign)"
    r"(?: (?:it|this|that|the)\b[a-z ]{0,30}?)?(?: (?:as|at))?"
)
_LINK = r"(?:[ \t]*+(?:is|of|be|would|will|should|was|:|=|-(?=\s)|an?\b))*[\s\"'(\[]*+"
_OUT_OF = rf"\s*+(?:/|out of)\s*+(?P<of>\d++|{'|'.join(_WORDS)})"
_JOINING_WORDS = (
    "because|as|since|for|but|and|so|is|seems|would|here|overall|given|due|on|out|with|which|"
    "though|although|stars?"
)
# Before any other word, a number counts something: "3 slips".
_BEFORE_NOUN = rf"[ \t-]++(?!(?:{_JOINING_WORDS})\b)[^\W\d]"
_ALONE = rf"(?!{_BEFORE_NOUN}|[%'\u2019])"
_NAMED = rf"(?:{_ALONE}|(?=%| points?\b))"

OUTSIDE = "the score is outside the scale"
CUT_OFF = "the answer was cut off"
NO_SCORE = "the answer holds no score"
_SEVERAL = "the answer gives several scores"


@dataclass(frozen=True)
class Parsed:
    """`span` is where the score stands in the answer, and `out_of` the top that it names."""

    score: float | None = None
    reason: str | None = None
    span: tuple[int, int] | None = None
    out_of: float | None = None


def parse_answer(answer: str, scale: Scale | None, cut_off: bool = False) -> Parsed:
    """Read a score, or without a scale any number. `cut_off` says that the judge was stopped."""
    if not answer.strip():
        return Parsed(reason="the answer is empty")
    # Everything set aside is blanked, not removed, so that spans keep their place.
    text = _blank(r"(?s)\A.*</(?:think|thinking|reasoning)>", answer.replace("\u2212", "-"))
    if re.search(r"(?i)<(?:think|thinking|reasoning)>", text):
        return Parsed(reason="the answer ends inside its reasoning")
    if re.search(rf"(?i)[\"']{_SCORE}[\"']\s*:\s*(?:null|none|\"n/?a\")", text):
        return Parsed(reason=NO_SCORE)
    text = _blank(r"\*+|`+|(?<!\w)_++|_++(?!\w)|^#+", text)
    labels = scale.labels if scale else ()
    for matches, settled in _candidates(text, labels, scale):
        if not matches:
            continue
        if len({_value(match["v"], labels) for match in matches}) > 1:
            return Parsed(reason=_SEVERAL)
        may_go_on = not labels and not answer[matches[-1].end("v") :].strip(".,")
        if cut_off and (not settled or may_go_on):
            break
        return _checked(matches[-1], labels, scale)
    return Parsed(reason=CUT_OFF if cut_off else NO_SCORE)


def _candidates(
    text: str, labels: tuple[str, ...], scale: Scale | None
) -> Iterator[tuple[list[re.Match[str]], bool]]:
    """Ways of stating a score, the most explicit first, and whether it would stand if the judge
    wrote on. Where a later statement overrides an earlier one, only the last is given."""
    value, figure = _value_patterns(labels)

    def find(pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE))

    yield find(rf"\A[\s\"'(\[]*+{value}[\s\"')\].!%]*+\Z"), True
    yield find(rf"(?<!\\)[\"'](?:final_|overall_)?{_KEY}[\"']\s*:\s*[\"']?{value}")[-1:], True
    text = _without_asides(text, labels, scale)
    yield find(rf"(?:\[\[|\[RESULT\]|\\boxed\{{|<{_KEY}>)[\s(]*+{value}")[-1:], True
    yield find(rf"\b(?:final|overall|total)(?: \w+)?? {_KEY}{_LINK}{value}{_NAMED}")[-1:], True
    yield find(rf"\b(?:final|overall|total)\s*+[:=]\s*+{value}{_NAMED}")[-1:], True
    yield find(rf"\A[\s(]*+{value}(?:{_OUT_OF})?[ \t).]*+$"), True
    yield find(rf"\b{_SCORE}{_LINK}{value}{_NAMED}"), True
    yield find(rf"\b(?:{_RATES}|{_SCORE} it){_LINK}{value}{_NAMED}"), True
    if not labels:
        yield find(rf"{value}(?=(?: and a half)?(?:{_OUT_OF}|[ -]stars?\b))"), True
    yield find(rf"\b{_KEY}{_LINK}{value}{_NAMED}"), True
    yield find(rf":[ \t(]*+{figure}[ \t).]*+$"), False
    yield find(rf"^[ \t(]*+{figure}[\s).]*+\Z"), False
    yield find(rf"\A[\s(]*+{figure}(?:[.,;:!)]\s|\s++[-\u2013\u2014(])"), True
    yield find(rf"{figure}{_ALONE}"), False


@lru_cache(maxsize=64)
def _value_patterns(labels: tuple[str, ...]) -> tuple[str, str]:
    """Any way to write a value, and the ways that cannot be ordinary prose."""
    if not labels:
        return rf"(?P<v>{_NUMBER}|\b(?:{'|'.join(_WORDS)})\b)", rf"(?P<v>{_NUMBER})"
    options = [
        f"(?-i:{label})" if len(label) == 1 and label.isupper() else re.escape(label)
        for label in sorted(labels, key=len, reverse=True)
    ]
    pattern = rf"(?<![\w'\u2019])(?P<v>{'|'.join(options)})(?!\w)"
    return pattern, pattern


def _without_asides(text: str, labels: tuple[str, ...], scale: Scale | None) -> str:
    """Blank what the judge only quotes, the scale where it repeats it, tallies and list numbers."""
    text = _blank(r'["\u201c](?=[^"\u201d\n]*\s)[^"\u201d\n]{12,300}["\u201d]', text)
    if labels:
        return _blank(r"\W{1,3}(?:or )?".join(map(re.escape, labels)), text)
    to = r"\s*+(?:-|\u2013|to|and)\s*+"
    span = f"{_NUMBER}{to}{_NUMBER}"
    asides = [
        rf"\b(?:scale|range)(?: of| from)? {span}|{span} scale|\({span}\)|{_NUMBER}-point",
        rf"\(out of {_NUMBER}\)",
        rf"(?:where|with|and|,) {_NUMBER} (?:is|being|means|=) (?:the )?(?:best|worst|\w+est)",
        rf"{_NUMBER}{_OUT_OF}(?! points?\b){_BEFORE_NOUN}",
    ]
    if scale:
        asides.append(rf"(?<![\d.]){numeral(scale.low)}{to}{numeral(scale.high)}(?!\d)")
    if len(re.findall(r"(?m)^[ \t]*+\d+[.)] +\S", text)) > 1:
        asides.append(r"^[ \t]*+\d+[.)](?= +\S)")
    return _blank("|".join(asides), text)


def _checked(match: re.Match[str], labels: tuple[str, ...], scale: Scale | None) -> Parsed:
    before, after = match.string[: match.start("v")][-40:], match.string[match.end("v") :]
    other = _value_patterns(labels)[0]
    joined = r"(?:\s+(?:or|to)\s+(?:maybe |perhaps |an? )*|[-\u2013]" + ("|/)" if labels else ")")
    if re.match(f"(?i){joined}{other}", after) or re.search(rf"(?i){other}{joined}\Z", before):
        return Parsed(reason=_SEVERAL)
    if re.search(r"(?i)(?:\bnot|n't|\bnever)(?: (?:be|an?|give it|very|quite))* \Z", before):
        return Parsed(reason=NO_SCORE)
    score = _value(match["v"], labels)
    if labels:
        return Parsed(score, span=match.span("v"))
    suffix = re.match(rf"(?i)(?P<half> and a half)?(?:{_OUT_OF}|(?P<percent>%))?", after)
    said = suffix.groupdict() if suffix else {}
    score += 0.5 * bool(said["half"])
    top = 100 if said["percent"] else _value(said["of"], ()) if said["of"] else None
    if scale and top and top != scale.high:
        return Parsed(reason="the answer uses another scale")
    if scale and not scale.contains(np.array(score)):
        return Parsed(reason=OUTSIDE)
    return Parsed(score, span=match.span("v"), out_of=top)


def _value(written: str, labels: tuple[str, ...]) -> float:
    if not labels and not written.isalpha():
        return float(written.replace(",", "."))
    names = labels or _WORDS
    alike = [at for at, name in enumerate(names) if name.casefold() == written.casefold()]
    # The patterns also take Turkish's dotted and dotless i for i, which casefold does not.
    matched = (at for at, name in enumerate(names) if re.fullmatch(re.escape(name), written, re.I))
    return float(alike[0] if alike else next(matched))


def _blank(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: " " * len(match[0]), text, flags=re.I | re.M)
