"""Which judges are of one family, and which are twins: as the study says, or by their names."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from judgeviz.results import per_study
from judgeviz.study.condition import Condition, Judge
from judgeviz.study.study import Study

_TUNED = re.compile(r"(?i)[-_ :](?:instruct|it|chat)(?![a-z])")
_SIZE = re.compile(r"(?i)(?<![a-z\d.])(\d+(?:\.\d+)?) ?([mb])(?![a-z])")
_BASE = re.compile(r"(?i)[-_ :](?:base|pt)(?![a-z])")
_ALSO_KNOWN = {"chatgpt": "gpt", "opus": "claude", "sonnet": "claude", "haiku": "claude"}
_NO_FAMILY = ("model", "system", "sys", "judge", "llm", "agent", "bot", "prod", "base", "run")


def family_of(study: Study, judge: str) -> str:
    stem = re.match(r"[^\W\d_]+", judge.rsplit("/", 1)[-1])
    known = {
        known_judge.family.casefold(): known_judge.family
        for known_judge in study.judges.values()
        if known_judge.family
    }
    by_name = next((name for key, name in known.items() if judge.casefold().startswith(key)), None)
    return study.judges.get(judge, Judge()).family or by_name or (stem[0] if stem else judge)


def tuning_in_name(model: str) -> Literal["base", "instruct"] | None:
    return "instruct" if _TUNED.search(model) else "base" if _BASE.search(model) else None


def base_name(model: str) -> str:
    """gemma-2-9b for gemma-2-9b-it."""
    maker, slash, name = model.rpartition("/")
    return maker + slash + _TUNED.sub("", name)


def size_in_name(model: str) -> float | None:
    """The parameters of llama-8b or SmolLM2-135M."""
    stated = _SIZE.search(model)
    return float(stated[1]) * {"m": 1e6, "b": 1e9}[stated[2].lower()] if stated else None


def twin_of(study: Study, condition: Condition) -> tuple[Condition, Condition] | None:
    """Base and tuned, one of them this condition and the other asked just as it was."""
    alike = {other.judge: other for other in study.design.alike(condition, "judge")}
    pairs = (pair for pair in twins(study) if condition.judge in pair and {*pair} <= alike.keys())
    return next(((alike[base], alike[tuned]) for base, tuned in pairs), None)


@per_study
def twins(study: Study) -> list[tuple[str, str]]:
    """Pairs of a base model and its instruction-tuned twin."""
    judges = list(dict.fromkeys(condition.judge for condition in study.conditions))
    bases = {_BASE.sub("", judge).casefold(): judge for judge in judges if not _TUNED.search(judge)}
    pairs = []
    for judge in judges:
        known = study.judges.get(judge, Judge())
        if known.twin in judges and known.tuning:
            pair = judge, str(known.twin)
            pairs.append(pair if known.tuning == "base" else pair[::-1])
        elif _TUNED.search(judge) and (base := bases.get(base_name(judge).casefold())):
            pairs.append((base, judge))
    return list(dict.fromkeys(pairs))


def is_kin(study: Study, judge: str, system: str) -> bool:
    """Whether a system or another judge is the judge's own model or of its family. "model-a"
    names no family."""
    mine, theirs = (family_of(study, name).casefold() for name in (judge, system))
    mine, theirs = (_ALSO_KNOWN.get(name, name) for name in (mine, theirs))
    is_stated = all(
        study.judges.get(name, Judge()).family or size_in_name(name) for name in (judge, system)
    )
    same = len({re.sub(r"\W|_", "", name.casefold()) for name in (judge, system)}) == 1
    return same or (mine == theirs and (is_stated or (len(mine) > 2 and mine not in _NO_FAMILY)))


def size_of(study: Study, judge: str) -> float:
    """Its parameters, or infinity if nothing tells them."""
    return study.judges.get(judge, Judge()).parameters or size_in_name(judge) or math.inf


def is_smaller_relative(study: Study, other: str, main: str) -> bool:
    """Where a size is not known, any relative but its twin may be the smaller."""
    sizes = size_of(study, other), size_of(study, main)
    twinned = any({other, main} == {*pair} for pair in twins(study))
    is_smaller = sizes[0] < sizes[1] or math.inf in sizes
    return is_kin(study, main, other) and not twinned and is_smaller


def with_twins(study: Study, conditions: Sequence[Condition]) -> list[tuple[Condition, ...]]:
    """Each condition alone or, if it has a twin, the two of them with the base model first."""
    return list(dict.fromkeys(twin_of(study, c) or (c,) for c in conditions))
