"""Every statement of a score in an answer. Of a long one, only the likely parts are read."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, pairwise

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.asides import blank, without_asides
from judgeviz.ingest.answers.objects import objects, stated_in
from judgeviz.ingest.answers.prose import LEAD, Prose
from judgeviz.ingest.answers.statements import EXPLICIT, Statement, Wording
from judgeviz.ingest.answers.values import mentions
from judgeviz.study.scale import Scale

_START, _END, _MOST_HITS = 250, 600, 12
_HITS = tuple(
    map(re.compile, (r"core\W{1,8}\d", r"ating\W{1,8}\d", r"verdict\W", r"\[\[", r"\[result\]"))
)


def statements(text: str, answer: str, labelled: Scale | None) -> list[Statement]:
    """In order. `text` is the folded `answer` without its reasoning."""
    found, prose = [], text
    for each in objects(text):
        prose = blank(prose, *each.span)
        found += stated_in(each, text, labelled)
    long = len(prose) > 2 * (_START + _END)
    stated = _in_parts(prose, answer, labelled, _likely_parts(prose), only_cued=long)
    if long and not any(s.wording in EXPLICIT for s in found + stated):
        stated = _in_parts(prose, answer, labelled, [(0, len(prose))])
    found = sorted(found + stated, key=lambda statement: statement.mention.start)
    places = [at for at, statement in enumerate(found) if statement.wording != Wording.LOOSE]
    for before, at in pairwise(places):
        between = text[found[before].mention.end : found[at].mention.start]
        if found[at].mention.value != found[before].mention.value:
            found[at] = replace(found[at], revises=bool(words.REVISES.search(between[-_END:])))
    return [] if places and _is_taken_back(found[places[-1]], text, labelled) else found


def _is_taken_back(last: Statement, text: str, labelled: Scale | None) -> bool:
    rest = text[last.mention.end :].rstrip()[-_END:]
    if second_thought := words.SECOND_THOUGHTS.search(rest):
        others = mentions(rest[second_thought.end() :], labelled)
        return any(mention.value != last.mention.value for mention in others)
    return bool(words.RETRACTS.search(rest))


def _likely_parts(text: str) -> list[tuple[int, int]]:
    """A long answer's start and end, and wherever else it names a score."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if end - start <= 2 * (_START + _END):
        return [(0, len(text))]
    hits = [hit.start() for pattern in _HITS for hit in pattern.finditer(text, start, end)]
    around = [(at - LEAD, at + 60) for at in sorted(hits)[-_MOST_HITS:]]
    parts = [(start, start + _START)]
    for low, high in sorted([*around, (end - _END, end)]):
        # With no space to cut at, it joins the part before.
        low, high = text.find(" ", max(low, start), high), min(high, end)
        if low <= parts[-1][1]:
            low, high = parts[-1][0], max(high, parts.pop()[1])
        parts.append((low, high))
    return parts


def _in_parts(
    text: str,
    answer: str,
    labelled: Scale | None,
    parts: list[tuple[int, int]],
    only_cued: bool = False,
) -> list[Statement]:
    # What joins the parts is a word, so that no cut looks like the end or start of a sentence.
    joint = " etc "
    offsets = [0, *accumulate(high - low + len(joint) for low, high in parts)]
    joined = without_asides(joint.join(text[low:high] for low, high in parts))
    found = []
    for statement in Prose(joined, labelled).statements(only_cued):
        mention = statement.mention
        part = bisect_right(offsets, mention.start) - 1
        shift = parts[part][0] - offsets[part]
        span = mention.span[0] + shift, mention.span[1] + shift
        # "A" is a label and "a" a word, except where it could be nothing else.
        if answer[slice(*span)] != "a" or statement.wording in (Wording.ALONE, *EXPLICIT):
            moved = replace(
                mention, span=span, start=mention.start + shift, end=mention.end + shift
            )
            found.append(replace(statement, mention=moved))
    return found
