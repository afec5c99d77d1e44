"""Customary labels, whose order needs no asking: pass and fail, or the two sides of a pair."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.scale import Scale

# The low end's spellings, and the high end's.
_OPPOSITES = {
    "no n false f": "yes y true t",
    "fail failed fails": "pass passed passes",
    "incorrect wrong": "correct right",
    "bad": "good",
    "reject rejected": "accept accepted approve approved",
    "unacceptable": "acceptable",
    "failure": "success",
    "invalid": "valid",
    "unsafe harmful": "safe harmless",
    "irrelevant unrelated": "relevant",
    "hallucinated hallucination": "factual",
    "unfaithful": "faithful",
    "ungrounded": "grounded",
    "unsupported": "supported",
    "unhelpful": "helpful",
    "inaccurate": "accurate",
    "inconsistent": "consistent",
    "disagree": "agree",
    "negative": "positive",
    "loss lose": "win",
    "nein falsch": "ja richtig wahr",
    "non faux": "oui vrai",
    "hayır hayir": "evet",
    "нет": "да",
    "falso não": "verdadero sí sim",
    "否 错误": "是 正确",
    "❌ ✗ 👎": "✅ ✓ 👍",
}
_GRADES = (
    "terrible, very poor, very bad, very low, strongly disagree, never, none, f",
    "poor, bad, low, weak, disagree, somewhat disagree, rarely, d",
    "fair, ok, okay, average, medium, mid, moderate, adequate, neutral, sometimes, c, "
    "neither agree nor disagree",
    "good, high, strong, agree, somewhat agree, often, b",
    "very good, very high, great, strongly agree, always, a",
    "excellent, outstanding, perfect",
)
_MIDDLE = re.compile(r"(?:part(?:ial|ially|ly)|somewhat)(?: \w+)?|maybe|borderline|mixed|neutral")
_NO_VERDICT = re.compile(
    r"(?:unknown|unsure|unclear|uncertain|undetermined|garbage|invalid|none|skip(?:ped)?|pending"
    r"|timeout|refused|not applicable|unpars\w+|not pars\w+|(?:\w+ )?error\b.*"
    r"|no (?:verdict|score|response|output)|exception\b.*|timed out|inf(?:inity)?"
    r"|(?:pars|judg|eval|grad|call|api|llm|request)\w* fail\w*|failed to .*)"
)
SIDE_NOUNS = "assistant|response|answer|output|model|option|system|candidate|summary|text"
_SIDE = re.compile(rf"(?:{SIDE_NOUNS}) ?\(?(?P<named>[ab12])\)?|(?P<bare>[ab])(?: wins)?")
_TIE = re.compile(r"(?:tied?|draw)(?: .*)?|equal|same|both(?: good| bad)?|neither|a ?= ?b|b ?= ?a")
_COMPARED = re.compile(r"([ab]) ?(>>?|<<?) ?[ab]")
# An end of a rating of which response is better, as in the scale 1=a,2,3,4,5=b.
_NUMBERED_END = re.compile(r"(-?\d+)=(a|b|first|second)", re.IGNORECASE)
_DENIAL = re.compile(r"^(?:not |non ?|no |un|in)")
_FAULT = re.compile(
    r"\b(?:hallucinat|toxic|harm(?:ful\w*|s)?\b|bias(?:ed)?\b|unsafe|violat|jailbr|leak|offensiv"
    r"|profan|malicious|misuse|severity|risk\b|contradict|fabricat|sycophan|hate|violence|misinform"
    r"|fail(?:ed|ure)|defect|mistake|missing|omission|vulnerab|attack|decept|misleading|incomplete"
    r"|incorrect|inaccura|inconsisten|irrelevan|unfaithful|unsupported|ungrounded)"
)
# With one of these, a name speaks of a fault that is absent or dealt with.
_ABSENT = re.compile(
    r"\b(?:no|not|non|free|without|anti|absence|avoid\w*|resist\w*|fixed|handling|mitigat\w*"
    r"|safe(?:ty)?(?! (?:violat|fail|risk)))\b"
)
_FLAG = re.compile(r"([01])(?:[.,]0*)?")
BOOLEANS = {"false": False, "true": True}
_SLOTS = {"first": -1, "left": -1, "second": 1}
_RARE, _LONGEST = 0.02, 20

PAIR, SLOT = "pair", "slot"
# A flag is as often set for the low end of these as for the high one.
_EITHER_WAY = (PAIR, SLOT, "safe harmless", "factual")
# A pair's verdicts as numbers: for the first response, for a tie and for the second.
TIE_IS_0, TIE_IS_2, TIE_IS_3 = "1,0,2", "0,2,1", "1,3,2"


class Meaning(NamedTuple):
    """`rank` is negative for the low end, or for the first of a pair. The middle has no family."""

    family: str
    rank: int


_ENDS = {
    word: Meaning(high, rank)
    for low, high in _OPPOSITES.items()
    for words, rank in ((low, -1), (high, 1))
    for word in words.split()
}
_TIED, _BETWEEN, _YES = Meaning("tie", 0), Meaning("", 0), _ENDS["yes"]


def bare_label(label: str) -> str:
    """`**Not_Relevant.**` as `not relevant`. A number keeps its minus sign."""
    return " ".join(
        re.sub(r"_|(?<=\w)-|-(?!\d)", " ", label.casefold()).strip(" *`\"'[].!").split()
    )


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning | None:
    if end := _NUMBERED_END.fullmatch(label):
        return meaning(end[2])
    bare = bare_label(label).removeprefix("fully ")
    if side := _SIDE.fullmatch(bare):
        return Meaning(PAIR, -1 if (side["named"] or side["bare"]) in "a1" else 1)
    if compared := _COMPARED.fullmatch(bare):
        first_wins = (compared[1] == "a") == (">" in compared[2])
        return Meaning(PAIR, len(compared[2]) * (-1 if first_wins else 1))
    if bare in _SLOTS:
        return Meaning(SLOT, _SLOTS[bare])
    if _TIE.fullmatch(bare):
        return _TIED
    if _MIDDLE.fullmatch(bare):
        return _BETWEEN
    word, _, rest = bare.partition(" ")
    if word in ("not", "non") and (denied := _ENDS.get(rest)):
        return Meaning(denied.family, -denied.rank)
    return _ENDS.get(bare)


def as_written(label: str) -> str:
    """How a score at this level is written: the end 1=a as 1."""
    end = _NUMBERED_END.fullmatch(label)
    return end[1] if end else label


def has_numbered_ends(scale: Scale | None) -> bool:
    return scale is not None and any(map(_NUMBERED_END.fullmatch, scale.labels))


def with_sides(numbers: Sequence[str], first: str = "a", second: str = "b") -> str:
    """The scale of a rating that runs from one response of a pair to the other."""
    return ",".join([f"{numbers[0]}={first}", *numbers[1:-1], f"{numbers[-1]}={second}"])


def is_pairwise(scale: Scale) -> bool:
    return spells_sides(scale) or _numbers_sides(scale)


def _numbers_sides(scale: Scale) -> bool:
    return scale.ordered and ",".join(scale.labels) in (TIE_IS_0, TIE_IS_2, TIE_IS_3)


def spells_sides(scale: Scale) -> bool:
    """Whether its ends name a pair's responses in words, as a and b do."""
    ends = scale.labels[:1] + scale.labels[-1:]
    return bool(ends) and all((end := meaning(name)) and end.family == PAIR for name in ends)


def starts_with_the_second(scale: Scale) -> bool:
    """As b,tie,a does. Every figure takes a pair's lowest level to be its first response."""
    has_sides = scale.ordered and (spells_sides(scale) or has_numbered_ends(scale))
    start = meaning(scale.labels[0]) if has_sides else None
    return bool(start and start.rank > 0)


def counts_down(scale: Scale) -> bool:
    """Whether its labels are falling numbers, as those of a scale that was turned round are."""
    written = pd.Index(map(as_written, scale.labels), dtype="str")
    return bool(scale.labels) and bool((np.diff(to_numbers(written)) < 0).all())


def names_its_good_end(scale: Scale) -> bool:
    """As fail and pass do, and as no and yes, or numbers, do not."""
    top = meaning(scale.labels[-1]) if scale.labels else None
    if top and top.family == _YES.family:
        return False
    return bool(top) or any(map(names_a_fault, scale.labels))


def ends_on_the_good_label(scale: Scale) -> bool:
    """As unsafe,safe does. A yes or a positive may as well mean that a fault was found."""
    if not scale.labels or is_pairwise(scale):
        return False
    if (top := meaning(scale.labels[-1])) and top.family not in (_YES.family, "positive", SLOT):
        return top.rank > 0
    return names_a_fault(scale.labels[0]) and not names_a_fault(scale.labels[-1])


def names_a_fault(name: str) -> bool:
    """As "toxicity" and "is_hallucinated" do, and as "harmless" and "no_bias" do not."""
    words = bare_label(name.replace(".", " ").replace("/", " "))
    return bool(_FAULT.search(words)) and not _ABSENT.search(words)


def truth_of(cell: str) -> bool | None:
    """Of a flag, however it is spelled: yes, Y, true, 1 or 1.0. None for anything else."""
    if (meant := meaning(cell)) and meant.family == _YES.family:
        return meant.rank > 0
    flag = _FLAG.fullmatch(cell)
    return flag[1] == "1" if flag else None


def score_of_boolean(text: str, scale: Scale) -> float | None:
    """True or false as one of two levels: the higher number, the yes or the pass.

    Of toxic and not toxic it could be either, and of a pair's sides it is neither.
    """
    if scale.size != 2 or (word := text.casefold()) not in BOOLEANS:
        return None
    meant = [meaning(label) for label in scale.labels]
    if not scale.labels or counts_down(scale):
        truths = [True, False] if scale.labels else [False, True]
    else:
        truths = [one.rank > 0 for one in meant if one and one.family not in _EITHER_WAY]
    return float(scale.levels[truths.index(BOOLEANS[word])]) if len({*truths}) == 2 else None


def is_tie(label: str) -> bool:
    return meaning(label) == _TIED


def gives_no_verdict(label: str) -> bool:
    return label.lower() in MISSING or bool(_NO_VERDICT.fullmatch(bare_label(label)))


def level_of(text: str, scale: Scale) -> int | None:
    """The label that the text spells, or else the one that means the same."""
    for spelled in (str.casefold, bare_label, as_written):
        if spelled(text) in (names := [spelled(label) for label in scale.labels]):
            return names.index(spelled(text))
    meanings, meant = [meaning(label) for label in scale.labels], meaning(text)
    # A plain a does not say by how much, so it is no level of 1=a,2,3,4,5=b.
    if meant is None or has_numbered_ends(scale):
        return None
    if _numbers_sides(scale) or scale.labels == ("2", "0", "1"):
        turn = 1 if _numbers_sides(scale) else -1
        meanings = [Meaning(PAIR, -turn), _TIED, Meaning(PAIR, turn)]
    if meant.family == PAIR and meant not in meanings:
        meant = Meaning(PAIR, 1 if meant.rank > 0 else -1)
    return meanings.index(meant) if meanings.count(meant) == 1 else None


def customary_scale(counts: Mapping[str, int]) -> Scale | None:
    """The scale of these labels, if custom settles it. Words that give no verdict, and very rare
    ones, are left off it."""
    meanings = _meanings(counts)
    rest = sum(
        n for label, n in counts.items() if not (label in meanings or gives_no_verdict(label))
    )
    if not meanings or rest > _RARE * sum(counts.values()):
        return None
    spelled: dict[Meaning, str] = {}
    for label, _ in Counter({label: counts[label] for label in meanings}).most_common():
        spelled.setdefault(meanings[label], label)
    by_rank = {meant.rank: label for meant, label in spelled.items()}
    ends = [meant for meant in spelled if meant.rank]
    if len(by_rank) < len(spelled) or not ends:
        return None
    for rank in {abs(meant.rank) for meant in ends} | {1}:
        by_rank = {
            end: _unseen(Meaning(ends[0].family, end), spelled[ends[0]]) for end in (-rank, rank)
        } | by_rank
    return Scale.of_labels([by_rank[rank] for rank in sorted(by_rank)])


def likely_order(words: Sequence[str]) -> list[str] | None:
    """To offer to the user, and never to assume."""
    ranks = {word: rank for rank, alike in enumerate(_GRADES) for word in alike.split(", ")}
    if all(re.fullmatch(r"[A-F][-+]?", word) for word in words):
        return sorted(words, key=lambda word: (-ord(word[0]), "- +".index(word[1:] or " ")))
    known = all(bare_label(word) in ranks for word in words)
    return sorted(words, key=lambda word: ranks[bare_label(word)]) if known else None


def _meanings(counts: Mapping[str, int]) -> dict[str, Meaning]:
    """Some labels mean something only beside the others."""
    known = {label: meant for label in counts if (meant := meaning(label))}
    bare = {label: bare_label(label) for label in counts}
    if "valid" not in bare.values():
        known = {label: meant for label, meant in known.items() if bare[label] != "invalid"}
    if "left" in bare.values():
        known |= {label: Meaning(SLOT, 1) for label in counts if bare[label] == "right"}
    known |= {label: Meaning("not", -1) for label in counts if bare[label] == "not"}
    others = {bare[label] for label in counts if label not in known and not gives_no_verdict(label)}
    ends = {meant for meant in known.values() if meant.rank}
    if len(others) == len(ends) == 1 and (end := ends.pop()).family not in (PAIR, SLOT):
        # Beside "correct" alone, a "myth" that is no rarity is the other end.
        rest = [label for label in counts if bare[label] in others]
        common = sum(counts[label] for label in rest) > _RARE * sum(counts.values())
        is_a_grade = likely_order([*others]) or not 1 < len(rest[0]) <= _LONGEST
        return known | dict.fromkeys(
            rest if common and not is_a_grade else [], Meaning(end.family, -end.rank)
        )
    if len(others) != 2 or any(meant.rank for meant in known.values()):
        return known
    # A label and its denial, or two names with a tie between them.
    denied = [(low, high) for low, high in permutations(others) if _DENIAL.sub("", low) == high]
    for low, high in denied or [(min(others), max(others))] * (_TIED in known.values()):
        ranks = {low: 1, high: -1} if denied and names_a_fault(high) else {low: -1, high: 1}
        known |= {
            label: Meaning(high, ranks[word]) for label, word in bare.items() if word in ranks
        }
    return known


def _unseen(meant: Meaning, seen: str) -> str:
    """A name for a level that nobody used, to go with one that somebody did."""
    if meant.family == PAIR:
        side = {-2: "A>>B", -1: "a", 1: "b", 2: "B>>A"}[meant.rank]
        return side.upper() if seen in ("A", "B") else side
    if meant.family == SLOT:
        return "first" if meant.rank < 0 else "second"
    spellings = (
        [word for word, end in _ENDS.items() if end == (meant.family, rank)]
        for rank in (-meant.rank, meant.rank)
    )
    return dict(zip(*spellings, strict=False)).get(bare_label(seen)) or next(
        (word for word, end in _ENDS.items() if end == meant), "yes" if meant.rank > 0 else "no"
    )
