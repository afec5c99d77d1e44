"""A JSON answer that rates several criteria, as a score and its reasoning for each."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from judgeviz.ingest.answers import words
from judgeviz.ingest.answers.asides import folded, without_reasoning
from judgeviz.ingest.answers.objects import Object, is_quoted, object_at, objects
from judgeviz.ingest.failed_calls import FAILURE_FLAG
from judgeviz.ingest.names import plain_name
from judgeviz.study.customary import PAIR, gives_no_verdict, likely_order, meaning

_OVERALL = "overall"
_ANSWERS_SAMPLED = 200
# Keys that only hold the criteria, and those that name one in a list.
_CONTAINERS = re.compile(
    r"(?i)(?:\w+_)?(?:scores|ratings|criteria|dimensions|aspects|metrics|details|evaluations"
    r"|results)|parts|rubric|breakdown|evaluation|assessment|result|output|data|arguments"
)
_NAME_KEYS = ("name", "criterion", "criteria", "dimension", "aspect", "metric", "category")
# Of two under one criterion, the earlier here is its score.
_SCORE_KEYS = ("score", "rating", "grade", "value", "verdict", "label", "passed", "pass", "met")
_ROLES = "|".join([*_SCORE_KEYS, *words.REASONS])
_ROLE = re.compile(rf"(?:^|[ _-]|(?<=[a-z])(?=[A-Z]))(?i:({_ROLES}))$|^(?i:({_ROLES}))[ _-]")
_NUMBER = re.compile(r"-?\d*\.?\d+(?:[eE][-+]?\d+)?(?: ?/ ?\d+)?")
# Fewer than the names that are no score as a column, or that are not an answer's one score:
# nobody is asked, and a key such as "characters" or "errors" may well be a criterion.
_NO_CRITERIA = re.compile(
    r"(?:.*_)?(?:confidence|certainty|probability|weight|threshold|answer|id|index|count|tokens"
    r"|latency|ms|seconds|usd)|(?:n|num|number|max|min)(?:_.*)?|total_(?!points)\w+s"
    r"|(?:confidence|certainty|probability)_score"
)


class CriterionScore(NamedTuple):
    """`score` is text, to be read as a cell of scores is. It is empty where the judge gave null."""

    score: str
    reasoning: str


def criteria_in(answer: str) -> dict[str, CriterionScore]:
    """Each criterion of an answer, by its name. Empty unless it is JSON with two or more.

    >>> criteria_in('{"facts": {"score": 4, "reason": "One slip."}, "tone": 5}')["facts"]
    CriterionScore(score='4', reasoning='One slip.')
    """
    text = without_reasoning(folded(answer))[0]
    for candidate in reversed(list(objects(text))):
        if not is_quoted(candidate, text):
            ratings = _ratings(object_at(answer, candidate.span[0]), answer)
            if len(ratings.keys() - {""}) > 1:
                return {name or _OVERALL: rating for name, rating in ratings.items()}
    return {}


def shared_criteria(answers: Sequence[str]) -> list[str]:
    """The criteria of a column of answers, if over half of those with any text rate several."""
    written = [answer for answer in answers if answer.strip()]
    sample = written[:: max(len(written) // _ANSWERS_SAMPLED, 1)]
    if 2 * sum(bool(criteria_in(answer)) for answer in sample) <= len(sample):
        return []
    return list(dict.fromkeys(name for answer in written for name in criteria_in(answer)))


def _ratings(whole: Object, answer: str) -> dict[str, CriterionScore]:
    """The answer's single score, if it has one beside its criteria, is under the empty name."""
    values = {leaf.path: _unescaped(answer[slice(*leaf.span)]) for leaf in whole.finished(answer)}
    member_names = {
        path[:-1]: value for path, value in values.items() if path[-1].lower() in _NAME_KEYS
    }
    scores: dict[str, dict[str, str]] = {}
    reasons: dict[str, list[str]] = {}
    for path, value in values.items():
        keys = [
            member_names.get(path[: depth + 1], key) if key.startswith("[") else key
            for depth, key in enumerate(path)
        ]
        name, role = _name_and_role(keys)
        if role in words.REASONS:
            reasons.setdefault(re.sub(r"\.?\[\d+\]$", "", name), []).append(value)
        elif _could_be_a_criterion(keys, name) and _is_a_score(value, role):
            scores.setdefault(name, {})[role] = "" if value.lower() in ("null", "none") else value
    return {
        name: CriterionScore(
            next(by_role[role] for role in (*_SCORE_KEYS, "") if role in by_role),
            "\n".join(reasons.get(name) or reasons.get("", [])),
        )
        for name, by_role in scores.items()
    }


def _name_and_role(keys: list[str]) -> tuple[str, str]:
    """`scores.tone`, `tone.score` and `tone_score` all name the criterion "tone"."""
    parts, role = [], ""
    for key in (key for key in keys if not _CONTAINERS.fullmatch(key)):
        if named := _ROLE.search(key):
            role = role if role in words.REASONS else (named[1] or named[2]).lower()
        parts.append(_ROLE.sub("", key, count=1))
    return ".".join(filter(None, parts)), role


def _could_be_a_criterion(keys: list[str], name: str) -> bool:
    """Not a side of a pair, a member of a list with no name, a count or a flag."""
    meanings = map(meaning, name.split("."))
    if "[" in name or any(meant and meant.family == PAIR for meant in meanings):
        return False
    key = plain_name(keys[-1])
    return not (_NO_CRITERIA.fullmatch(key) or FAILURE_FLAG.fullmatch(key))


def _is_a_score(value: str, role: str) -> bool:
    if _NUMBER.fullmatch(value) or meaning(value) or likely_order([value]):
        return True
    return (bool(role) and (gives_no_verdict(value) or len(value.split()) < 4)) or value == "null"


def _unescaped(written: str) -> str:
    try:
        return json.loads(f'"{written}"', strict=False).encode(errors="replace").decode()
    except ValueError:  # It is written as Python writes it, or was cut off.
        return written
