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
from judgeviz.ingest.names import names_a_criterion
from judgeviz.study.scale import Scale

_START, _END, _MOST_HITS = 250, 600, 12
_HITS = tuple(
    map(re.compile, (r"core\W{1,8}\d", r"ating\W{1,8}\d", r"verdict\W", r"\[\[", r"\[result\]"))
)
_ASPECT = re.compile(
    r"(?:\n|\. )[ #*\d.)-]{0,12}+(?:"
    r"(?P<numbered>(?:step|claim|statement|criterion|aspect|turn|test|check) \d++)[*:.\n]"
    r"|(?:(?P<surely>regarding|in terms of) |(?:on|for|as for) )?(?P<named>[a-z]++)\**+[:,\n])"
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
    if not places:
        return found
    last = found[places[-1]]
    return [] if _is_taken_back(last, text, labelled) or _stops_midway(last, found, text) else found


def _is_taken_back(last: Statement, text: str, labelled: Scale | None) -> bool:
    rest = text[last.mention.end :].rstrip()[-_END:]
    if second_thought := words.SECOND_THOUGHTS.search(rest):
        others = mentions(rest[second_thought.end() :], labelled)
        return any(mention.value != last.mention.value for mention in others)
    return bool(words.RETRACTS.search(rest))


def _stops_midway(last: Statement, found: list[Statement], text: str) -> bool:
    """The judge scores one aspect after another, and the last that it takes up has no score."""
    whole = (s.wording in (Wording.FINAL, Wording.JSON) for s in found)
    if last.closes or last.concludes or any(whole):
        return False
    start, end = last.mention.start, last.mention.end
    breaks_off = last.wording in (Wording.GIVEN, Wording.SENTENCE) and text.rstrip()[-1].isalpha()
    ahead = _aspects(text[end : end + _END])
    if not (ahead or breaks_off):
        return False
    # After several aspects with no scores of their own, a score is for them all.
    behind = _aspects("\n" + text[:start])
    scored = sum(s.wording == last.wording for s in found)
    return 0 < len(behind) <= scored and (breaks_off or not ahead <= behind)


def _aspects(text: str) -> set[str]:
    return {
        found["numbered"] or found["named"]
        for found in _ASPECT.finditer(text)
        if found["numbered"] or found["surely"] or names_a_criterion(found["named"])
    }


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
