"""Changes to an uneven study that should move no figure, or move each in a known way."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from tests.support.uneven import LABELS, UNSCORED, Uneven


@dataclass(frozen=True)
class Change:
    """`undo` takes a figure's name and value in the changed study, and gives them as they are in
    the first. A figure with a key in `moves` has no counterpart, and is not compared."""

    name: str
    apply: Callable[[Uneven], Uneven]
    undo: Callable = lambda name, value: (name, value)
    moves: frozenset[str] = frozenset()


def kept_as(**layout):
    return Change(str(layout), lambda study: replace(study, **layout))


def _shuffled(study):
    scores, gold = (table.sample(frac=1, random_state=1) for table in (study.scores, study.gold))
    return replace(study, scores=scores, gold=gold)


ROW_ORDER = Change("row order", _shuffled)


def _renaming(columns, names):
    first_names = {str(new): str(old) for old, new in names.items() if isinstance(new, str)}
    new_name = re.compile("|".join(map(re.escape, first_names)) or "(?!)")

    def rename(table):
        present = [column for column in columns if column in table]
        return table.assign(**{c: table[c].map(names).fillna(table[c]) for c in present})

    def restore(word):
        return new_name.sub(lambda m: first_names[m[0]], word) if isinstance(word, str) else word

    return Change(
        f"renamed {columns[0]}s",
        lambda study: replace(study, scores=rename(study.scores), gold=rename(study.gold)),
        lambda name, value: (tuple(map(restore, name)), restore(value)),
    )


# The new names are in the opposite alphabetical order.
_IDS = {f"{old}{n:03}": f"{new}{999 - n}" for old, new in ("qz", "gy") for n in range(100)}
_JUDGES = {"acme": "yonder", "zephyr": "basil", "llama": "gemma"}
_JUDGES |= {f"llama-8b{tuned}": f"gemma-8b{tuned}" for tuned in ("", "-instruct")}
_SYSTEMS = {"alder": "willow", "birch": "spruce", "cedar": "poplar", "rowan": "maple"}
RENAMED_JUDGES = _renaming(["judge"], _JUDGES)
RENAMINGS = [
    _renaming(["item", "group"], _IDS),
    _renaming(["rater"], {"ana": "zoe", "ben": "yan", "cho": "xia"}),
    # A run's number is its order in time, so that order stays.
    _renaming(["run"], {1: 8, 2: 9, 3: 10}),
    _renaming(["system", "system_a", "system_b"], _SYSTEMS),
]


def _with_scores(study, change):
    def changed(column):
        return column.map(lambda score: score if score == UNSCORED else change(score))

    return replace(
        study,
        scores=study.scores.assign(score=changed(study.scores["score"])),
        gold=study.gold.assign(gold=changed(study.gold["gold"])),
    )


def _moved_ranges(text, by):
    return re.sub(
        r"(?<![\w.])(\d+)(-|\.\.)(\d+)\b", lambda m: f"{int(m[1]) + by}{m[2]}{int(m[3]) + by}", text
    )


def _one_higher(study):
    if study.kind in LABELS:
        return study
    study = _with_scores(study, lambda score: round(score + 1, 2))
    scales = study.scores["scale"].map(lambda scale: _moved_ranges(scale, 1))
    return replace(
        study,
        scores=study.scores.assign(scale=scales),
        gold_scale=_moved_ranges(study.gold_scale, 1),
    )


def _is_mean(name):
    of_scores = "mean" in name[1:] and name[-1] == "value" and "change" not in name
    return of_scores or name[-1] in ("judge_mean", "gold_mean", "corrected_mean")


def _one_lower(name, value):
    name = tuple(_moved_ranges(key, -1) for key in name)
    if isinstance(value, str):
        return name, _moved_ranges(value, -1)
    is_level = name[0] == "systems" and "pairs" not in name and name[-2] in ("raw", "corrected")
    return name, value - 1 if _is_mean(name) or is_level or name[-1] == "numeral" else value


# Ratio alpha has a true zero. The others are named by, or made of, the scores themselves.
ONE_HIGHER = Change(
    "1 added to every score",
    _one_higher,
    _one_lower,
    frozenset({"ratio", "histogram", "favourite", "recipe", "baseline_recipe"}),
)

_OPPOSITE = {"pass": "fail", "a": "b", "ab": "ba", "false_pass": "false_fail", "lenient": "harsh"}
_OPPOSITE |= {f"{part}_a": f"{part}_b" for part in ("system", "response", "words in response")}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}


def _opposite(word):
    return _OPPOSITE.get(word, word)


def _sides_swapped(study):
    study = _with_scores(study, _opposite)
    scores = study.scores.rename(columns=_opposite)
    if "order" in scores:
        scores["order"] = scores["order"].map(_opposite)
    return replace(study, scores=scores)


def _mirrored(kind):
    top = len(LABELS[kind]) - 1

    def undo(name, value):
        if name[0] == "systems":  # Its a and b are systems, which keep their wins.
            return name, _other_order(value)
        name, keys = tuple(_opposite(_other_order(key)) for key in name), set(name)
        if isinstance(value, str):
            return name, _opposite(value) if name[-1] in (
                "kind",
                "order",
                "column",
            ) else _other_order(value)
        if keys & {"bias", "shift", "gold_shift", "leniency"} or (
            kind == "pass/fail" and "effects" in keys
        ):
            return name, -value
        if keys & {"pass_rate", "position", "mean_share"} and "effects" not in keys:
            return name, -value if "change" in keys else 1 - value
        if _is_mean(name):
            return name, top - value
        return name, -value if {"mean", "change"} <= keys else value

    return undo


def _other_order(word):
    """In a condition's description."""
    return (
        re.sub(r"'(ab|ba)'", lambda m: f"'{m[1][::-1]}'", word) if isinstance(word, str) else word
    )


# A recipe gives one answer where runs tie, so the tuner need not mirror. Noise is taken to lower
# the pass rate, and which system leads is turned round by its own test.
_ONE_SIDED = frozenset({"ratio", "tune", "remedies", "precision"})
MIRRORS = {
    "pass/fail": Change(
        "pass for fail",
        _sides_swapped,
        _mirrored("pass/fail"),
        _ONE_SIDED | {"systems", "slopes", "deaf_to_noise", "damage"},
    ),
    "pairwise": Change("a for b", _sides_swapped, _mirrored("pairwise"), _ONE_SIDED),
}
