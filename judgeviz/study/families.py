"""Which judges are of one family, and which are twins: as the study says, or by their names."""

import re

from judgeviz.study.condition import Judge
from judgeviz.study.study import Study

_TUNED = re.compile(r"(?i)[-_ :](?:instruct|it|chat)(?![a-z])")
_BASE = re.compile(r"(?i)[-_ :](?:base|pt)(?![a-z])")


def family_of(study: Study, judge: str) -> str:
    stem = re.match(r"[^\W\d_]+", judge.rsplit("/", 1)[-1])
    known = {
        known_judge.family.casefold(): known_judge.family
        for known_judge in study.judges.values()
        if known_judge.family
    }
    by_name = next((name for key, name in known.items() if judge.casefold().startswith(key)), None)
    return study.judges.get(judge, Judge()).family or by_name or (stem[0] if stem else judge)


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
        elif _TUNED.search(judge) and (base := bases.get(_TUNED.sub("", judge).casefold())):
            pairs.append((base, judge))
    return list(dict.fromkeys(pairs))
