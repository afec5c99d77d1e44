"""JSON in an answer, which may be cut off, commented or written as Python writes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.statements import Statement, Wording
from judgeviz.ingest.answers.values import Mention, mentions
from judgeviz.ingest.names import names_a_criterion, names_a_measure, words_of
from judgeviz.study.customary import level_of
from judgeviz.study.scale import Scale

_OPENING = re.compile(r"""\{\s*+["'][^"'\n]{1,60}["']\s*+:""")
_TOKEN = re.compile(
    r"""(?s)"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|//[^\n]*+|[{}\[\]:,]|[^\s{}\[\]:,"']++"""
)
_NEW_LINE_OF_PROSE = re.compile(r"\n[^\W\d]|\n[`*#]")
_NESTED, _UNNAMED = 5, 6
_TRUTHS = {"true": "yes", "false": "no"}
_LEAD = 160
_MOST_TOKENS = 20_000


@dataclass(frozen=True)
class Leaf:
    """A value, without its quotes, and the keys that lead to it. A list's key is empty."""

    path: tuple[str, ...]
    span: tuple[int, int]


@dataclass(frozen=True)
class Object:
    span: tuple[int, int]
    leaves: list[Leaf]
    whole: bool


def objects(text: str) -> Iterator[Object]:
    end = 0
    while opening := _OPENING.search(text, end):
        found = _object(text, opening.start())
        end = found.span[1]
        yield found


def _object(text: str, start: int) -> Object:
    """It ends where it closes, or where prose takes over. A key of None is yet to come."""
    keys: list[str | None] = []
    leaves: list[Leaf] = []
    # One that is quoted may break off inside a string, which must not swallow the verdict.
    opens = not text[:start].strip(" \n`json[")
    end = len(text) if opens or (gap := text.find("\n\n", start)) < 0 else gap
    for token in islice(_TOKEN.finditer(text, start, end), _MOST_TOKENS):
        mark, quoted = token[0], token[0][0] in "\"'"
        if mark in ("{", "["):
            keys.append(None if mark == "{" else "")
        elif mark in ("}", "]"):
            keys.pop()
            if not keys:
                return Object((start, token.end()), leaves, whole=True)
        elif mark == ",":
            keys[-1] = "" if keys[-1] == "" else None
        elif mark == ":" or mark.startswith("//"):
            continue
        elif not quoted and _NEW_LINE_OF_PROSE.match(text, token.start() - 1):
            return Object((start, token.start()), leaves, whole=False)
        elif keys[-1] is None:
            keys[-1] = mark.strip("\"'") or "?"
        else:
            span = token.start() + quoted, token.end() - (quoted and mark[1:].endswith(mark[0]))
            leaves.append(Leaf(tuple(key or "" for key in keys), span))
    return Object((start, end), leaves, whole=False)


def stated_in(found: Object, text: str, labelled: Scale | None) -> list[Statement]:
    """An object in the middle of a sentence is quoted, and a score below the top is a part."""
    before, after = text[: found.span[0]], text[found.span[1] :]
    lead = words.WORD.findall(before[-_LEAD:].rpartition("\n")[2].rpartition(". ")[2])
    closes = not after.strip(" \n`.")
    if words.REPORTS.intersection(lead) or (len(lead) > 2 and not closes):
        return []
    valued = {leaf: _leaf_value(leaf, text, labelled) for leaf in found.leaves}
    ranked = {leaf: rank for leaf in valued if (rank := _rank(leaf, valued[leaf])) is not None}
    numbers = [leaf for leaf in valued if valued[leaf] and not labelled]
    if not ranked and len(numbers) == 1 and len(numbers[0].path) == 1 and closes:
        # The only number of all, whatever it is called.
        name = numbers[0].path[0]
        ranked = (
            {}
            if names_a_measure(name) or words.NOT_SCORES & {*words_of(name)}
            else {numbers[0]: _UNNAMED}
        )
    best = [leaf for leaf, rank in ranked.items() if rank == min(ranked.values())]
    rank, keys = min(ranked.values(), default=0), {leaf.path[0] for leaf in found.leaves}
    if not best or (rank > 2 and not found.whole) or (rank == _NESTED and len(keys) > 1):
        return []
    leaf = best[-1]
    mention = valued[leaf]
    unfinished = not found.whole and not text[leaf.span[1] :].strip()
    if (
        mention is None
        or unfinished
        or (len(best) > 1 and len({(b.path, text[slice(*b.span)]) for b in best}) > 1)
    ):
        mention = Mention(None, leaf.span, *leaf.span)
    opens = not before.strip(" \n`json")
    return [
        Statement(
            Wording.PART if rank == _UNNAMED else Wording.JSON,
            ".".join(leaf.path),
            mention,
            opens,
            closes,
        )
    ]


def _leaf_value(leaf: Leaf, text: str, labelled: Scale | None) -> Mention | None:
    (start, end), written = leaf.span, text[slice(*leaf.span)]
    if labelled and written in _TRUTHS:
        key = leaf.path[-1].rpartition("_")[2]
        level = level_of(written, labelled)
        if level is None and labelled.size == 2 and (named := level_of(key, labelled)) is not None:
            level = named if written == "true" else 1 - named
        return None if level is None else Mention(level, leaf.span, start, end)
    found = next(mentions(written, labelled), None) if len(written) < 60 else None
    if found is None or written[: found.start].strip("[ ") or written[found.end :].strip("]. "):
        return None
    return replace(found, span=(start + found.span[0], start + found.span[1]), start=start, end=end)


def _rank(leaf: Leaf, value: Mention | None) -> int | None:
    """Lower for a key that is likelier to hold the verdict."""
    *parents, name = (set(re.split(r"[\s_-]+", key)) for key in leaf.path)
    if name & words.NOT_SCORES or name & {"reason", "reasoning", "explanation", "rationale"}:
        return None
    keyed = name & words.KEYS or words.UNSPACED_KEYS.search(leaf.path[-1])
    if not all(parent <= words.WRAPPERS for parent in parents):
        return _NESTED if keyed and value and len(parents) == 1 else None
    final = any(key & words.FINAL for key in (*parents, name)) and "answer" not in name
    if value and final and (keyed or len(name) == 1 or "pass" in name):
        return 0
    if keyed and len(name) == 1:
        return 1 if value else 2 if name <= {"score", "rating"} else None
    if value and (
        keyed
        or names_a_criterion(leaf.path[-1])
        or name & {"is", "pass", "passed", "better", "preferred"}
    ):
        return 3
    return 4 if value and name <= words.ANSWER_KEYS | words.FINAL | {"correct"} else None
