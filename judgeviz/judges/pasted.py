"""A prompt as its author wrote it: its braces, the scale that it states, and other ranges."""

import re
from collections.abc import Sequence

from judgeviz.study.customary import customary_scale, meaning
from judgeviz.study.scale import Scale, numeral

_DOUBLED_FIELD = re.compile(r"\{\{\s*(\w[\w.-]*(?: [\w.-]+)*)\s*\}\}")
_SINGLE_FIELD = re.compile(r"(?<!\{)\{\w[\w .-]*\}")
_DOUBLED_OBJECT = re.compile(r"""\{\{\s*["']""")
_NUMBER = r"\d+(?:\.\d+)?"
_MEANING = r"(?: \([^()\n]{1,60}\))?"
# "1-5", "from 1 (poor) to 5 (good)" or "between 0 and 1", but not "in 2-3 sentences".
_RANGE = re.compile(
    rf"(?<![\w.-])(?P<between>between )?(?P<low>{_NUMBER})"
    rf"(?P<link>{_MEANING}(?(between) and |(?: ?[-\u2013] ?| to | through )))(?P<high>{_NUMBER})"
    r"(?![\w-]|\.\d| (?:\w+ )?(?:sentences?|words|lines|paragraphs?|bullets?|years|reasons)\b)",
    re.IGNORECASE,
)
_LABEL = r"""["'`*\[]*\w+["'`*\]]*"""
_OPTIONS = re.compile(rf"{_LABEL}(?:(?:,? or |, | ?[/|] ?){_LABEL})+", re.IGNORECASE)


def with_single_braces(text: str) -> str:
    """Templates write a field as `{{name}}`, and Python's `format` writes a brace as `{{`."""
    if _SINGLE_FIELD.search(text) and _DOUBLED_OBJECT.search(text):
        return text.replace("{{", "{").replace("}}", "}")
    return _DOUBLED_FIELD.sub(r"{\1}", text)


def stated_scale(text: str) -> Scale | None:
    """The scale that a prompt asks for, if it names one and no other."""
    ranges = {(float(m["low"]), float(m["high"])) for m in _RANGE.finditer(text)}
    ranges = {(low, high) for low, high in ranges if low < high}
    if not ranges:
        return _stated_labels(text)
    # The bands of a rubric, such as "1-3: poor", lie inside its range.
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    if (low, high) not in ranges or low not in (0, 1) or high % 1 or high > 100:
        return None
    return Scale(low, high, 0.0 if high == 1 else 1.0)


def on_range(texts: Sequence[str], written: Scale, wanted: Scale) -> list[str] | None:
    """The texts with the wanted range in place of the written one. None where a text has other
    numbers, which may describe single levels and would then contradict the new range."""
    if written.labels or wanted.labels or written.step != wanted.step:
        return None

    def moved(match: re.Match[str]) -> str:
        if (float(match["low"]), float(match["high"])) != (written.low, written.high):
            return match[0]
        low, high = numeral(wanted.low), numeral(wanted.high)
        return f"{match['between'] or ''}{low}{match['link']}{high}"

    rest = _RANGE.sub(lambda match: match[0] if moved(match) == match[0] else "", "\n".join(texts))
    changed = [_RANGE.sub(moved, text) for text in texts]
    return None if re.search(r"\b\d", rest) or changed == list(texts) else changed


def _stated_labels(text: str) -> Scale | None:
    scales = {}
    for options in _OPTIONS.findall(text):
        labels = [word for word in re.findall(r"\w+", options) if meaning(word)]
        ends = {meant.rank for label in labels if (meant := meaning(label)) and meant.rank}
        if len(ends) > 1 and (scale := customary_scale(dict.fromkeys(labels, 1))):
            scales[str(scale).casefold()] = scale
    return next(iter(scales.values())) if len(scales) == 1 else None
