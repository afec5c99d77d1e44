"""Statements of a score in running text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.statements import Statement, Wording
from judgeviz.ingest.answers.values import Mention, mentions
from judgeviz.ingest.names import names_a_criterion
from judgeviz.study.customary import is_pairwise
from judgeviz.study.scale import Scale

_SENTENCE = re.compile(r"(?s).*(?:\n|[.!;] |\? (?=.*\w)|[。।])")
_CLAUSE = re.compile(r"(?s).*(?:,(?!\s*$)| - (?=.*\w)|\b(?=(?:but|so|and i)\b))")
_NEXT_WORD = re.compile(r"[ -]*+([^\W\d]+)")
_MARKER = re.compile(
    r"(?:\[\[|\[(?:result|score|rating)\]|(?<=\w )(?:score|rating)=|<(?:final_|overall_)?"
    r"(?:score|rating|grade|verdict|answer|result|label|output|preference|winner|choice)>)[\s(:]*\Z"
)
_OTHER_MARKER = re.compile(r"\[\[[^.\n]*\]\] \w")
_IN_WORDS = re.compile(r"\b(?:score|rating|grade) *: *[a-z]+(?: [a-z]+)? \(\Z")
_ANOTHER_FOLLOWS = re.compile(r" \w[^.:\n]*\[\[")
_ARITHMETIC = re.compile(r" *+(?:[-+×÷] *\d|=)")
_LISTED = re.compile(r"(?m)^[ \t-]*+(?:score |level )?\d++(?:[.):]| -) +[^\s\d]")
_DECLINED = re.compile(r"(?:score|rating|verdict|grade) *+: *+(?:n/?a|null|none|pending|unclear)\b")
_WINS_OUTRIGHT = re.compile(r" wins(?: overall)? *+(?:[.!]|$)")
_BOXED_LINE = re.compile(r"(?:\A|\n)[ \\\[]*+boxed\{(?:\\text\{)?\Z")
_FOR_A_PART = re.compile(r" (?:for|on|in) (?:its |the )?(\w+)")
_EXAMPLE = re.compile(r"\b(?:for (?:example|instance)|e\.g\.|such as)\W*(?:\w+\W*){0,2}\Z")
# A format that the judge promises, or repeats from its prompt.
_PROMISED = re.compile(
    r"(?:\b(?:i will|i'll|i can) (?:then )?(?:reply|respond)"
    r"|\bplease (?:reply|respond|output|use))"
    r"\b[^.\n]{0,40}\b(?:format|form|like this|with)\W*+(?:\w++\W*+)?\Z"
)
_TAG_OF_A_PART = re.compile(r"<(?:score|rating) (?:name|criterion|aspect|dimension) ?=[^<>]*>\s*\Z")
_EMPTY, _TICKED = r"\[ \]|\( \)|☐", r"\[[x✓✔]\]|\(x\)|[☑☒]"
_BOX = re.compile(rf"(?:(?P<empty>{_EMPTY})|{_TICKED}) *+\Z")
_OPENS_WITH_BOX = re.compile(rf"(?:^[ \t-]*+|: *+)(?:{_EMPTY}|{_TICKED})")
_YES_OR_NO = re.compile(r" *+[:?] *+(?:(?P<yes>yes|true)|no|false) *+(?:[.!]|$)")
LEAD, _CUE_LENGTH = 160, 40
_CUE_MARK = re.compile(r"[:=|?>\[\n\x80-\uffff]")
_CUE_WORDS = words.KEYS | words.FINAL | words.GIVES


class Prose:
    def __init__(self, text: str, labelled: Scale | None) -> None:
        self.text, self.labelled = text, labelled
        self.start = len(text) - len(text.lstrip(" \n\t([\"'-✅❌"))
        self.end = len(text.rstrip(" \n\t)]}\"'.!。§"))
        self.last_sentence = m.end() if (m := _SENTENCE.match(text[: self.end])) else 0
        self.has_list = len(_LISTED.findall(text)) > 1

    def statements(self, only_cued: bool = False) -> Iterator[Statement]:
        """`only_cued` passes over values that nothing just before them could make explicit."""
        for mention in mentions(self.text, self.labelled):
            before = self.text[max(mention.start - _CUE_LENGTH, 0) : mention.start]
            if only_cued and mention.start > self.start and not _is_cued(before):
                continue
            if statement := self._stated(mention):
                yield statement
        for declined in _DECLINED.finditer(self.text):
            yield Statement(Wording.FIELD, "", Mention(None, declined.span(), *declined.span()))

    def _stated(self, mention: Mention) -> Statement | None:
        text = self.text
        opens, closes = mention.start <= self.start, mention.end >= self.end
        if opens and closes:
            return Statement(Wording.ALONE, "", mention, True, True)
        before = text[max(mention.start - LEAD, 0) : mention.start]
        trail = text[mention.end : mention.end + 60].partition("\n")[0]
        if box := _BOX.search(before[-8:]):
            return None if box["empty"] else self._ticked(mention, before, trail, closes)
        if (reply := _YES_OR_NO.match(trail)) and not before.rpartition("\n")[2].strip(" -"):
            return self._affirmed(mention, reply)
        following = _NEXT_WORD.match(trail)
        counts = bool(following and following[1] not in words.JOINING and trail[:3] != " - ")
        if counts and self.labelled and _WINS_OUTRIGHT.match(trail):
            counts = False
        if counts and not (mention.out_of or mention.has_unit or ":" in before[-6:]):
            return None
        if not self.labelled and _IN_WORDS.search(before[-40:]) and trail.startswith(")"):
            return Statement(Wording.FIELD, "", mention, False, closes)
        if self.labelled and closes and _BOXED_LINE.search(before):
            return Statement(Wording.SENTENCE, "", mention, False, closes)
        if marker := _MARKER.search(before[-24:]):
            before, trail = before[: -len(marker[0])], trail.lstrip("])")
        part = _FOR_A_PART.match(trail)
        if words.SUPPOSED.match(trail) or _ARITHMETIC.match(trail):
            return None
        if part and names_a_criterion(part[1]):
            return None
        lead = _lead(before)
        concludes = not words.CONCLUDES.isdisjoint(words.WORD.findall(lead))
        promised = not concludes and _PROMISED.search(before)
        if promised or _EXAMPLE.search(lead) or _TAG_OF_A_PART.search(before):
            return None
        clause = words.WORD.findall(lead[m.end() :] if (m := _CLAUSE.match(lead)) else lead)
        name, links = _named(clause)
        if marker:
            wording = self._marked(name, links)
        elif opens or not lead.strip(" \n-(["):
            wording = self._unled(mention, trail, opens, closes)
        elif links & {":", "=", "|", "?"} or (len(clause) == 1 and name and name[0] in words.KEYS):
            wording = self._field(mention, name, links, lead, trail, counts)
        elif _is_unsettled(clause, lead):
            wording = None
        elif self.labelled:
            wording = self._label_in_sentence(mention, clause, trail)
        else:
            wording = self._number_in_sentence(mention, name, links, lead, counts)
        if wording is None:
            return None
        if (
            marker
            and (_OTHER_MARKER.search(lead) or _ANOTHER_FOLLOWS.match(trail))
            and not (words.KEYS | words.CONCLUDES) & {*clause}
        ):
            return None  # One of several formats that the judge only lists.
        if marker and wording == Wording.MARKER and re.search("final|overall", marker[0]):
            wording = Wording.FINAL
        closes = closes or (marker is not None and mention.start >= self.last_sentence)
        called = marker[0].strip() if marker else " ".join(name[-3:]) * (wording.name != "SENTENCE")
        return Statement(
            wording, called, mention, opens or len(before.split()) < 3, closes, concludes
        )

    @cached_property
    def _offers_options(self) -> bool:
        """A value has an empty box, which tells a form from a checklist of criteria."""
        found = mentions(self.text, self.labelled)
        boxes = (_BOX.search(self.text[max(m.start - 8, 0) : m.start]) for m in found)
        return any(box and box["empty"] for box in boxes)

    def _ticked(self, mention: Mention, before: str, trail: str, closes: bool) -> Statement | None:
        # Where each box follows its option, this one is the option before's.
        box_first = _OPENS_WITH_BOX.search(before.rpartition("\n")[2])
        if not (box_first and self._offers_options) or _NEXT_WORD.match(trail):
            return None
        return Statement(Wording.SENTENCE, "", mention, False, closes)

    def _affirmed(self, mention: Mention, reply: re.Match[str]) -> Statement | None:
        """One of two labels is asked and answered: "Correct: no"."""
        if not self.labelled or self.labelled.size != 2 or mention.value is None:
            return None
        value = mention.value if reply["yes"] else 1 - mention.value
        answered = replace(mention, value=value, end=mention.end + reply.end())
        return Statement(Wording.PART, self.text[slice(*mention.span)], answered)

    def _marked(self, name: list[str], links: set[str]) -> Wording | None:
        if words.NOT_SCORES.intersection(name[-2:]) or name[-1:] in (["not"], ["than"]):
            return None
        if words.REPORTS.intersection(name) and not words.FIRST_PERSON.intersection(name):
            return None
        is_part = ":" in links and 0 < len(name) < 3 and words.WRAPPERS.isdisjoint(name)
        return Wording.PART if is_part and "".join(name).isascii() else Wording.MARKER

    def _unled(self, mention: Mention, trail: str, opens: bool, closes: bool) -> Wording | None:
        """The value begins its sentence."""
        if self.labelled and is_pairwise(self.labelled) and trail.strip(" .)"):
            at_an_end = opens or mention.start >= self.last_sentence
            return Wording.SENTENCE if at_an_end and words.WINS.match(trail) else None
        if not trail.strip(" .)]!"):
            if opens and self.labelled and self._lists_labels(mention):
                return None
            return Wording.FIRST_LINE if opens else Wording.SENTENCE if closes else Wording.LOOSE
        if opens and re.match(r" *+(?:[.,;!)] |- |\()" + "|: " * (not self.labelled), trail):
            if self.labelled or mention.out_of or not (self.has_list or mention.value == 1):
                return Wording.SENTENCE
            return None if self.has_list or trail[0] in ".)" else Wording.OTHER
        return None

    def _lists_labels(self, first: Mention) -> bool:
        """The next line is another label, as among a form's options."""
        line = self.text[first.end : first.end + LEAD].lstrip(" .)]!\n-").partition("\n")[0].strip()
        other = next(mentions(line, self.labelled), None)
        return bool(other and other.end - other.start == len(line) and other.value != first.value)

    def _field(
        self,
        mention: Mention,
        name: list[str],
        links: set[str],
        lead: str,
        trail: str,
        counts: bool,
    ) -> Wording | None:
        """A name, a colon or the like, and the value."""
        name = name[len(name) - name[::-1].index(":") :] if ":" in name else name
        said, spelled = set(name), " ".join(name)
        keyed = said & words.KEYS or words.UNSPACED_KEYS.search(spelled)
        final = said & words.FINAL or words.UNSPACED_FINAL.search(spelled)
        others = said - words.KEYS - words.FINAL - words.FILLERS - words.ANSWER_KEYS - {"|"}
        others = {word for word in others if not words.UNSPACED_KEYS.search(word)}
        if said & words.NOT_SCORES or (not links & {":", "|"} and trail.startswith(":")):
            return None
        if len(name) > 2 and "?" not in links and _is_unsettled(name, lead):
            return None
        if counts and (self.labelled or not keyed) and not (mention.out_of or mention.has_unit):
            return None
        if "|" in links and (re.search(r"\d", lead) or re.match(r" *\| *\d", trail)):
            return None
        if said & words.ANSWER_KEYS and not keyed and not (self.labelled or mention.out_of):
            return Wording.ANSWER if not others else None
        if final and (keyed or not others or ("total" not in said and len(others) == 1)):
            return Wording.FINAL
        if not others and (keyed or said & words.ANSWER_KEYS or "note" in said):
            return Wording.FIELD
        if links == {"="} and not keyed:
            return None
        if said & words.FIRST_PERSON and said & words.GIVES:
            return Wording.GIVEN
        if name and len(re.findall(rf"(?m)^\W*{re.escape(name[0])} \w{{1,2}}\W*:", self.text)) > 1:
            return None  # "Check 1: pass", of several.
        scaled = mention.out_of or mention.has_unit or "§" in lead or self.labelled
        alone = len(self.text[: self.end].split()) <= 3 and not spelled.endswith("s")
        return (
            Wording.PART
            if keyed or scaled or alone or names_a_criterion(spelled)
            else Wording.OTHER
        )

    def _number_in_sentence(
        self, mention: Mention, name: list[str], links: set[str], lead: str, counts: bool
    ) -> Wording | None:
        said, last = set(name), name[-1] if name else ""
        if lead.endswith("boxed{"):
            return Wording.ANSWER
        english = not {"the", "it", "this", "is", "of", "and", "i", "a"}.isdisjoint(said | links)
        if counts and english:
            return None
        own = not words.FIRST_PERSON.isdisjoint(said)
        keyed = last in words.KEYS or words.UNSPACED_KEYS.search(" ".join(name[-2:]))
        if any(map(names_a_criterion, name)) and (own or keyed or mention.out_of):
            return Wording.PART
        if keyed and name[-2:-1] and name[-2] not in words.FILLERS | words.FINAL and english:
            return None  # "A credit score of 580."
        if keyed and (said & words.FINAL or words.UNSPACED_FINAL.search("".join(name))):
            return Wording.SENTENCE if _NEXT_WORD.match(self.text, mention.end) else Wording.FINAL
        if (own and said & (words.GIVES | words.KEYS | {"assessment"})) or "我给" in last:
            return Wording.GIVEN
        if "would" in said | links or name[-3:-1] == ["for", "a"]:
            return None
        rated = mention.out_of not in (None, 100) or mention.has_unit
        if keyed or not words.EARNS.isdisjoint(name[-4 if rated and not english else -3 :]):
            return Wording.SENTENCE
        subject = last in ("it", "it's", "that's", "response", "answer") or "this" in name[-2:]
        if subject and links & {"a", "an"}:
            return Wording.SENTENCE
        if last in ("answer", "result") and "is" in links:
            return Wording.OTHER
        if rated and said and said <= words.FINAL:
            return Wording.SENTENCE if _NEXT_WORD.match(self.text, mention.end) else Wording.FINAL
        if rated and 0 < len(name) < 3 and not english and not said & words.CONCLUDES:
            return Wording.PART
        closing = mention.start >= self.last_sentence and (not english or len(name) < 3)
        return Wording.SENTENCE if closing and (rated or said & words.FINAL) else Wording.LOOSE

    def _label_in_sentence(self, mention: Mention, clause: list[str], trail: str) -> Wording | None:
        assert self.labelled is not None
        first = not _SENTENCE.match(self.text[self.start : mention.start])
        qualified = re.search(r"\b(?:but|however|although|except)\b", self.text[mention.end :])
        if qualified or not (first or mention.start >= self.last_sentence):
            return None
        if is_pairwise(self.labelled) and words.WINS.match(trail):
            return Wording.SENTENCE
        if not re.match(r" *+(?:[.,!)]|because|since|$)", trail):
            return None
        subject = [word for word in clause if word not in words.BEFORE_A_LABEL]
        if words.FIRST_PERSON.intersection(clause) and words.GIVES.intersection(clause):
            return Wording.GIVEN
        if words.NOT_SCORES.intersection(subject) - {"student"}:
            return None
        if subject[-1:] and subject[-1] in words.KEYS:
            return Wording.FIELD
        if words.CALLED.search(" ".join(clause)):
            return Wording.SENTENCE
        plain = not subject or subject[-1] in words.SUBJECTS or subject[-1] in words.CONCLUDES
        return Wording.SENTENCE if plain else None


def _is_cued(before: str) -> bool:
    return bool(_CUE_MARK.search(before)) or not _CUE_WORDS.isdisjoint(before.split())


def _lead(before: str) -> str:
    """The value's sentence up to it. A value that begins a line may follow a heading."""
    lead = before[m.end() :] if (m := _SENTENCE.match(before)) else before
    if lead.strip(" -([") or "\n" not in before[len(before.rstrip(" -([\n")) :]:
        return lead
    above = before.rstrip(" -([\n")
    above = above[m.end() :] if (m := _SENTENCE.match(above)) else above
    name, links = _named(words.WORD.findall(above))
    if re.search(r"\d", above) or not name:
        return lead
    if name[-1] in words.KEYS | words.FINAL and (links or len(name) < 4):
        return f"{above}:"
    return (
        "score:"
        if ":" in links and "score" in name[-4:] and not _is_unsettled(name, above)
        else lead
    )


def _named(clause: list[str]) -> tuple[list[str], set[str]]:
    """The words that name a value, and those that only link it to its name."""
    end = len(clause)
    while end and clause[end - 1] in words.LINKS:
        end -= 1
    return clause[:end], set(clause[end:])


def _is_unsettled(clause: list[str], lead: str) -> bool:
    own = next((at for at, word in enumerate(clause) if word in words.FIRST_PERSON), None)
    return bool(
        words.UNSETTLED.intersection(clause)
        or any(word.endswith("n't") for word in clause)
        or (own is None and words.REPORTS.intersection(clause))
        or re.match(r"\s*(?:if|had|were|should|to|at first|initially)\b(?!.*\b(?:but|so)\b)", lead)
        or re.search(r"\bto (?:get|earn|merit|deserve|receive|warrant|justify|score)\b", lead[-30:])
        or words.IF_MENDED.match(lead)
        or words.UNSPACED_UNSETTLED.search(lead)
    )
