"""The numbers or labels in an answer, whatever they turn out to be about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.asides import folded
from judgeviz.study.customary import SIDE_NOUNS, is_pairwise, level_of, meaning
from judgeviz.study.scale import Scale

_DIGITS = r"(?:\d++(?:\.\d++|,\d{1,2}(?![\d,]))?+|\.\d++)"
_SPELLED = rf"(?<!this )(?<!that )(?<!the )\b(?:{'|'.join(words.NUMBER_WORDS)})\b"
_VALUE = rf"(?:{_DIGITS}|{_SPELLED})"
_NUMBER = re.compile(
    rf"(?=[-.\d★⭐zotfsen])(?:(?P<stars>(?:[★⭐]\ufe0f?)++)☆*+|(?<![a-z\d._^])(?<![a-z\d]-)(?<!\d,)"
    rf"(?:(?P<top>\d++) *+(?:{words.TOP_FIRST}) *+)?(?P<v>-?{_VALUE})"
    r"(?![a-z\d]|[.,]\d|-[^\W\d\x00-\x7f])"
    rf"(?P<half> and a half|½)?(?P<unit>[ -]*+{words.UNITS}(?![a-z]))?"
    rf"(?:(?P<range> *+(?:{words.RANGE}) *+{_VALUE}(?! ++(?!{words.UNITS})[a-z]))"
    rf"| *+(?:{words.OUT_OF}) *+(?P<of>{_VALUE})(?: *+{words.UNITS}(?![a-z]))?|(?P<percent> ?%))?)"
)
_SIDES = (
    rf"[ab] ?(?:>>?|<<?|=) ?[ab]|(?:{SIDE_NOUNS})[ _]?(?:\([ab12]\)|[ab12])|tie|draw|[ab]"
    r"|(?<=\[\[)c(?=\]\])"
)


@dataclass(frozen=True, slots=True)
class Mention:
    """`span` is the value's own place, and `start` and `end` take in its unit or denominator. A
    range, such as "3 or 4", has no value."""

    value: float | None
    span: tuple[int, int]
    start: int
    end: int
    out_of: float | None = None
    has_unit: bool = False


def mentions(text: str, labelled: Scale | None) -> Iterator[Mention]:
    return _labels(text, labelled) if labelled else _numbers(text)


def _numbers(text: str) -> Iterator[Mention]:
    for found in _NUMBER.finditer(text):
        if stars := found["stars"]:
            yield Mention(len(stars.replace("\ufe0f", "")), found.span(), *found.span(), None, True)
            continue
        value = None if found["range"] else _number(found["v"]) + 0.5 * bool(found["half"])
        between = text[found.end("v") : found.start("of")] if found["of"] else "/"
        if value in (0, 1) and not words.SURELY_OUT_OF.search(between):
            value = None  # In a language that is not known, this may be "1 to 5".
        top = "100" if found["percent"] else found["top"] or found["of"]
        out_of = _number(top) if top else None
        yield Mention(value, found.span("v"), *found.span(), out_of, bool(found["unit"]))


def _number(written: str) -> float:
    if written[-1].isalpha():
        return words.NUMBER_WORDS.index(written.lstrip("-"))
    return float(written.replace(",", "."))


def _labels(text: str, scale: Scale) -> Iterator[Mention]:
    pattern, levels = _label_pattern(scale)
    for found in pattern.finditer(text):
        written = "tie" if found["v"] == "c" and is_pairwise(scale) else found["v"]
        level = levels[written] if written in levels else level_of(written, scale)
        yield Mention(None if found["range"] else level, found.span("v"), *found.span())


@lru_cache(maxsize=64)
def _label_pattern(scale: Scale) -> tuple[re.Pattern[str], dict[str, int]]:
    levels = {folded(label): level for level, label in enumerate(scale.labels)}
    for label, level in list(levels.items()):
        alike = (label.replace("_", " "), f"{label}ed", f"{label}es", f"{label}s")
        levels = {w: level for w in alike if w == alike[0] or meaning(w)} | levels
    if scale.size == 2 and not is_pairwise(scale):
        # "Not correct" is the other label, but "not bad" is less than good.
        for label, level in list(levels.items()):
            if (meant := meaning(label)) and meant.rank > 0 and label != "yes":
                levels.setdefault(f"not {label}", 1 - level)
    spelled = "|".join(map(re.escape, sorted(levels, key=len, reverse=True)))
    label = f"(?:{_SIDES}|{spelled})" if is_pairwise(scale) else f"(?:{spelled})"
    another = rf"(?: ?/ ?|,? (?:or|and|to) |, (?={label},)){label}(?!\w)"
    return re.compile(rf"(?<![\w'-])(?P<v>{label})(?![\w']|-\w)(?P<range>(?:{another})+)?"), levels
