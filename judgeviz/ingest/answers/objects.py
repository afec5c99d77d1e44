"""JSON in an answer, which may be cut off, commented or written as Python writes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import islice

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.statements import Statement, Wording
from judgeviz.ingest.answers.values import Mention, mentions
from judgeviz.ingest.names import names_a_criterion, names_a_measure
from judgeviz.study.customary import BOOLEANS, level_of
from judgeviz.study.scale import Scale

_OPENING = re.compile(r"""\{\s*+["'][^"'\n]{1,60}["']\s*+:""")
_TOKEN = re.compile(
    r"""(?s)"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|//[^\n]*+|[{}\[\]:,]|[^\s{}\[\]:,"']++"""
)
_NEW_LINE_OF_PROSE = re.compile(r"\n[^\W\d]|\n[`*#]")
_WRAPPERS = words.ANSWER_KEYS | words.KEYS | words.FINAL | {"arguments", "data", "response"}
_LEAD, _LONGEST_VALUE, _MOST_TOKENS = 160, 60, 20_000


class _Key(IntEnum):
    """The kinds of key that may hold the verdict, the likeliest first."""

    FINAL = auto()
    SCORE = auto()
    CRITERION = auto()
    ANSWER = auto()
    NESTED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Leaf:
    """A value, without its quotes, and the keys that lead to it. In a list the key is `[0]`."""

    path: tuple[str, ...]
    span: tuple[int, int]


@dataclass(frozen=True)
class Object:
    """An object, or a list of them. It is `whole` if its brackets close."""

    span: tuple[int, int]
    leaves: list[Leaf]
    whole: bool

    def finished(self, text: str) -> list[Leaf]:
        """The leaves, less one that the text breaks off in."""
        end = len(text.rstrip())
        return [leaf for leaf in self.leaves if self.whole or leaf.span[1] < end]


def objects(text: str) -> Iterator[Object]:
    end = 0
    while opening := _OPENING.search(text, end):
        before = text[max(opening.start() - _LEAD, end) : opening.start()]
        in_a_list = before.rstrip().endswith("[")
        start = text.rindex("[", 0, opening.start()) if in_a_list else opening.start()
        yield (parsed := object_at(text, start))
        end = parsed.span[1]


def object_at(text: str, start: int) -> Object:
    """It ends where it closes, or where prose takes over."""
    keys: list[str | int | None] = []  # A number is a place in a list, and None is yet to come.
    leaves: list[Leaf] = []
    # One that is quoted may break off inside a string, which must not swallow the verdict.
    end = len(text) if _opens(text, start) or (gap := text.find("\n\n", start)) < 0 else gap
    for token in islice(_TOKEN.finditer(text, start, end), _MOST_TOKENS):
        mark, quoted = token[0], token[0][0] in "\"'"
        if mark in ("{", "["):
            keys.append(None if mark == "{" else 0)
        elif mark in ("}", "]"):
            keys.pop()
            if not keys:
                return Object((start, token.end()), leaves, whole=True)
        elif mark == ",":
            keys[-1] = keys[-1] + 1 if isinstance(keys[-1], int) else None
        elif mark == ":" or mark.startswith("//"):
            continue
        elif not quoted and _NEW_LINE_OF_PROSE.match(text, token.start() - 1):
            return Object((start, token.start()), leaves, whole=False)
        elif keys[-1] is None:
            keys[-1] = mark.strip("\"'") or "?"
        else:
            span = token.start() + quoted, token.end() - (quoted and mark[1:].endswith(mark[0]))
            path = tuple(key if isinstance(key, str) else f"[{key}]" for key in keys)
            leaves.append(Leaf(path, span))
    return Object((start, end), leaves, whole=False)


def is_quoted(candidate: Object, text: str) -> bool:
    """Whether the judge only speaks of it, as it does of one in the middle of a sentence."""
    before = text[max(candidate.span[0] - _LEAD, 0) : candidate.span[0]]
    lead = words.WORD.findall(before.rpartition("\n")[2].rpartition(". ")[2])
    in_a_sentence = len(lead) > 2 and not _closes(text, candidate.span[1])
    return in_a_sentence or not words.NOT_MEANT.isdisjoint(lead)


def is_all_of(candidate: Object, text: str) -> bool:
    """Whether the text has nothing but it, in a code fence or not."""
    return candidate.whole and _opens(text, candidate.span[0]) and _closes(text, candidate.span[1])


def stated_in_json(candidate: Object, text: str, labelled: Scale | None) -> Statement | None:
    """The object's one score. Several of a kind, or a null, are a statement with no value."""
    if is_quoted(candidate, text):
        return None
    opens, closes = _opens(text, candidate.span[0]), _closes(text, candidate.span[1])
    values = {leaf: _value(leaf, text, labelled) for leaf in candidate.leaves}
    kinds = {leaf: kind for leaf, value in values.items() if (kind := _kind(leaf, value, labelled))}
    best = min(kinds.values(), default=None)
    if best is None or (best > _Key.SCORE and not candidate.whole):
        return None
    if best == _Key.NESTED and len({leaf.path[0] for leaf in values}) > 1:
        return None  # It is the score of a part.
    if best == _Key.UNKNOWN and not (closes and sum(map(bool, values.values())) == 1):
        return None
    *others, leaf = (leaf for leaf, kind in kinds.items() if kind == best)
    several = len({(each.path, text[slice(*each.span)]) for each in (*others, leaf)}) > 1
    mention = values[leaf]
    if mention is None or several or leaf not in candidate.finished(text):
        mention = Mention(None, leaf.span, *leaf.span)
    wording = Wording.ASPECT if best == _Key.UNKNOWN else Wording.JSON
    return Statement(wording, ".".join(leaf.path), mention, opens, closes)


def _opens(text: str, start: int) -> bool:
    return not text[:start].strip(" \n`json")


def _closes(text: str, end: int) -> bool:
    return not text[end:].strip(" \n`.")


def _value(leaf: Leaf, text: str, labelled: Scale | None) -> Mention | None:
    written = text[slice(*leaf.span)]
    if labelled and written in BOOLEANS:
        level, named = level_of(written, labelled), level_of(leaf.path[-1].split("_")[-1], labelled)
        if level is None and named is not None and labelled.size == 2:  # {"is_correct": false}
            level = named if written == "true" else 1 - named
        return None if level is None else Mention(level, leaf.span, *leaf.span)
    mention = next(mentions(written, labelled), None) if len(written) < _LONGEST_VALUE else None
    if mention is None or (written[: mention.start] + written[mention.end :]).strip("[]. "):
        return None
    return mention.moved(leaf.span[0])


def _kind(leaf: Leaf, value: Mention | None, labelled: Scale | None) -> _Key | None:
    path = leaf.path[1:] if leaf.path[0].startswith("[") and len(leaf.path) > 1 else leaf.path
    *parents, name = (set(re.split(r"[\s_-]+", key)) for key in path)
    if name & (words.NOT_SCORES | words.REASONS):
        return None
    keyed = name & words.KEYS or words.UNSPACED_KEYS.search(path[-1])
    if not all(parent <= _WRAPPERS for parent in parents):
        return _Key.NESTED if keyed and value and len(parents) == 1 else None
    if not value:
        return _Key.SCORE if name in ({"score"}, {"rating"}) else None
    final = any(key & words.FINAL for key in (*parents, name)) and "answer" not in name
    if final and (keyed or len(name) == 1 or "pass" in name):
        return _Key.FINAL
    if keyed and len(name) == 1:
        return _Key.SCORE
    if (
        keyed
        or names_a_criterion(path[-1])
        or name & {"is", "pass", "passed", "better", "preferred"}
    ):
        return _Key.CRITERION
    if name <= words.ANSWER_KEYS | words.FINAL:
        return _Key.ANSWER
    return None if labelled or parents or names_a_measure(path[-1]) else _Key.UNKNOWN
