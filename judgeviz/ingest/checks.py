"""The finished study, checked for the signs of a misreading, whatever the columns' names said."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.direction import is_opposed, was_reversed
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.ingest.scales import declaring
from judgeviz.ingest.strengths import check_gold_beside
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.customary import truth_of
from judgeviz.study.experiments import experiment_of, pair_order
from judgeviz.study.grid import comparable
from judgeviz.study.kinds import kind_of
from judgeviz.study.mapping import EVERY_CRITERION, Mapping, Oddity
from judgeviz.study.notice import Notice
from judgeviz.study.numeric_scales import nearly_holding
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import Study

_MANY_RUNS, _MANY_CONDITIONS, _FEWEST_GRADES = 6, 12, 4
# Fewer items than these show no gap, no copy and no unused level.
_FEWEST_GRADED, _FEWEST_COPIED, _FEWEST_RATINGS = 8, 20, 30
_NEARLY_ALL, _FEWEST_ERRORS = 0.9, 8
# Neighbouring verdicts are a third of the scale apart or more. This only decides what is asked.
_OTHER_VERDICT = 0.3
_CONDITIONS_CHECKED, _ROWS_SAMPLED = 40, 200


def checked(study: Study, mapping: Mapping) -> Study:
    """Raises `UnsureError` at the first sign that the user has not accepted."""
    said = [mapping, *(batch.mapping for batch in study.batches if batch.mapping)]
    accepted = {oddity for each in said for oddity in each.accept}
    if "one-item" not in accepted:
        _check_items(study, mapping)
    notices: list[Notice] = []
    for criterion in study.criteria:
        key = study.gold_key(criterion)
        conditions = [
            c for c in study.conditions if c.criterion == criterion and not experiment_of(c)
        ]
        if key not in study.gold_scales or not conditions:
            continue
        gold, gold_scale = _gold_means(study, criterion), study.gold_scales[key]
        _check_comparable(conditions, gold_scale)
        check_gold_beside(study, key, conditions[0].scale)
        conditions = conditions[:_CONDITIONS_CHECKED]
        for condition in (c for c in conditions if c.scale_inferred and not c.scale.labels):
            _check_levels(study, condition, gold, gold_scale)
        if "flag" not in accepted and kind_of(conditions[0].scale) in ("pairwise", "pass/fail"):
            _check_flags(study, conditions, gold, gold_scale, mapping)
        if "disagreement" not in accepted:
            _check_direction(study, conditions, gold, gold_scale, mapping)
        notices += _about_copies(study, conditions, gold)
    others = (n for n in study.notices if n.code != "copied_gold")
    return study.described(notices=(*others, *dict.fromkeys(notices)))


def _accepting(words: str, oddity: Oddity, mapping: Mapping) -> Choice:
    return Choice(words, {"accept": [*mapping.accept, oddity]})


def _gold_means(study: Study, criterion: str | None) -> Floats:
    gold = study.gold_for(criterion)
    return np.full(len(study.items), np.nan) if gold is None else gold.means


def _check_comparable(conditions: list[Condition], gold: Scale) -> None:
    for condition in (c for c in conditions if not comparable(c.scale, gold)):
        raise InputError(
            f"Labels without an order can be compared only if they are the same: "
            f"{condition.judge} has {condition.scale} and gold {gold}. Give both one scale."
        )


def _check_items(study: Study, mapping: Mapping) -> None:
    runs = len(study.decisions["run"].cat.categories)
    if len(study.items) == 1 and runs >= _MANY_RUNS:
        raise UnsureError(
            f"This reads as one item, scored {runs:,} times. Is that right?",
            [
                Choice.mapping("No, each row is another item", item=[], run=[]),
                _accepting("Yes, they are runs on one item", "one-item", mapping),
            ],
        )
    if len(study.items) == 1 and len(study.conditions) >= _MANY_CONDITIONS:
        raise UnsureError(
            f"This reads as one item with {len(study.conditions):,} scores, each in a column of "
            "its own. If those are of many items, give each item a row. Is there only one?",
            [_accepting("Yes, there is only one item", "one-item", mapping)],
        )


def check_zeros(study: Study) -> None:
    """A script's default for a failed call is 0. Where there is gold, its scale tells instead."""
    numeric = (c for c in study.conditions if c.scale_inferred and not c.scale.labels)
    graded = [c for c in numeric if c.scale.low == 0 and c.scale.high >= _FEWEST_GRADES]
    graded = [c for c in graded if c.judge == graded[0].judge][:_CONDITIONS_CHECKED]
    if len(study.gold) or not graded or not (sign := _odd_zeros(study, graded)):
        return

    def starting_at(low: int) -> dict[str, object]:
        return _declaring(study, {c: replace(c.scale, low=low) for c in graded})

    raise UnsureError(
        f"{graded[0].judge} {sign}. Does a 0 mark a call that failed?",
        [
            Choice("Yes, the scale starts at 1, and a 0 is unscored", starting_at(1)),
            Choice("No, 0 is the lowest score", starting_at(0)),
        ],
    )


def _declaring(study: Study, scales: dict[Condition, Scale]) -> dict[str, object]:
    """These conditions' scales hold for the other judges too, unless theirs are unlike them."""
    named = {c: (c.judge, c.criterion or "") for c in study.conditions}
    alike = {named[condition]: str(scale) for condition, scale in scales.items()}
    for (condition, scale), other in product(scales.items(), study.conditions):
        tops, scores = (condition.scale.high, scale.high), study.scores(other).value
        is_like = other.criterion == condition.criterion and other.scale.high in tops
        if is_like and 2 * scale.contains(scores).sum() >= len(scores):
            alike[named[other]] = str(scale)
    return declaring(alike, {name: str(c.scale) for c, name in named.items()})


def _odd_zeros(study: Study, graded: list[Condition]) -> str | None:
    means = np.array([study.scores(condition).means for condition in graded])
    zero = means == 0
    if not zero.any():
        return None
    items = counted(int(zero.any(axis=0).sum()), "item")
    if len({condition.criterion for condition in graded}) > 1:
        at_once = (zero.any(axis=0) == zero.all(axis=0)).all()
        return f"gives {items} a 0 on every criterion, and no other 0" if at_once else None
    apart = (means > 0).sum() >= _FEWEST_GRADED and means[means > 0].min() >= 2
    return f"gives {items} a 0, and none a 1" if apart and graded[0].scale.high == 5 else None


def _check_levels(study: Study, condition: Condition, gold: Floats, gold_scale: Scale) -> None:
    """A few scores past gold's scale, or a zero that no person gave, may mark failed calls."""
    scale = condition.scale
    if gold_scale.labels or (scale == gold_scale and scale.low != 0):
        return
    scores, rated = study.scores(condition).value, gold[~np.isnan(gold)]
    if not (len(scores) and len(rated)):
        return
    narrow = nearly_holding(scores, [gold_scale] if gold_scale != scale else [])
    graded = scale.low == 0 and scale.step == 1 and 3 < scale.high <= 10
    if graded and scores.min() == 0 and len(rated) >= _FEWEST_RATINGS and rated.min() == 1:
        narrow = Scale(1, scale.high) if gold_scale.high == scale.high else narrow
    if narrow is None:
        return
    strays = scores[~narrow.contains(scores)]
    raise UnsureError(
        f"{condition.judge} gives {numeral(strays[0])}, which is outside people's {narrow}, as "
        f"{len(strays):,} of its {len(scores):,} scores are. Which scale was on offer?",
        [
            Choice(words, _declaring(study, {condition: each}))
            for words, each in (
                (f"{narrow}, and what is outside it is unscored", narrow),
                (f"{scale}, and every score counts", scale),
            )
        ],
    )


def _check_flags(
    study: Study, conditions: list[Condition], gold: Floats, gold_scale: Scale, mapping: Mapping
) -> None:
    """A flag that is set on nearly all of a judge's errors, and on little else, was misread."""

    def errors(condition: Condition) -> pd.Series:
        judged = condition.scale.position(study.scores(condition).means)
        apart = pd.Series(np.abs(judged - gold_scale.position(gold)), study.items.index).dropna()
        return apart > _OTHER_VERDICT

    orders = [pair for pair in study.design.orders.values() if pair[0] in conditions]
    missed = {ba: (errors(ab), errors(ba)) for ab, ba in orders if not mapping.scale}
    # A file names verdicts in one way, so a judge that is right on swapped pairs settles it.
    is_settled = any(
        len(swapped) >= _FEWEST_ERRORS and swapped.mean() < 0.3 for _, swapped in missed.values()
    )
    for ba, (kept, swapped) in missed.items():
        if (
            len(swapped) >= _FEWEST_ERRORS
            and kept.mean() < 0.3
            and swapped.mean() > 0.7
            and not (is_settled or study.scores(ba).constant)
        ):
            positions = "first,tie,second" if ba.scale.size == 3 else "first,second"
            raise UnsureError(
                f"{ba.judge} is mostly right, except where a pair was swapped. What does its "
                "verdict name?",
                [
                    Choice("Whichever response was shown first", {"scale": positions}),
                    _accepting("The same response in both orders", "flag", mapping),
                ],
            )
    wrong = errors(conditions[0])
    if wrong.sum() < _FEWEST_ERRORS or "ba" in map(pair_order, conditions):
        return
    for title, flagged in _flags(study.items.loc[wrong.index]):
        if min(wrong[flagged].mean(), flagged[wrong].mean()) >= _NEARLY_ALL:
            pairs = kind_of(conditions[0].scale) == "pairwise"
            raise UnsureError(
                f'{conditions[0].judge} is wrong almost exactly where "{title}" is set. What does '
                "that column mark?",
                [
                    Choice.mapping("Pairs that were shown in the other order", order=[title])
                    if pairs
                    else Choice.mapping("Calls that failed, which have no score", failed=[title]),
                    _accepting("Something else, and the judge is wrong there", "flag", mapping),
                ],
            )


def _flags(items: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    for title, cells in items.items():
        start = set(cells[:_ROWS_SAMPLED].dropna().str[:6])
        if start and all(truth_of(cell) is not None for cell in start):
            yield str(title), cells.isin(list(filter(truth_of, cells.dropna().unique())))


def _check_direction(
    study: Study, conditions: list[Condition], gold: Floats, gold_scale: Scale, mapping: Mapping
) -> None:
    """Where every judge says the opposite of gold, one side counts from the other end."""
    scale, name = conditions[0].scale, conditions[0].criterion or EVERY_CRITERION
    alike = scale.labels and scale == gold_scale  # The same words mean the same.
    if (
        alike
        or kind_of(scale) in ("pairwise", "nominal")
        or mapping.scale
        or name in mapping.scales
    ):
        return
    if not all(is_opposed(study.scores(condition).means, gold) for condition in conditions):
        return
    reverse = {"reversed_gold": [*dict.fromkeys([*mapping.reversed_gold, name])]}
    raise UnsureError(
        f"Where people rate an item high on {gold_scale}, the judge mostly scores it "
        f"low on {scale}. Which end is the good one?",
        [
            Choice("The judge's high scores are good, and people's low ratings", reverse),
            Choice(
                "The judge's low scores are good, and people's high ratings",
                reverse | {"lower_is_better": [*mapping.lower_is_better, name]},
            ),
            _accepting("The same end for both, so they do disagree", "disagreement", mapping),
        ],
    )


def check_earlier_gold(study: Study, piece: Study, key: str) -> None:
    """Reversing new gold turns the study's too. That must not undo gold that is right, and it
    cannot be done where the new ratings were mirrored one by one."""
    if was_reversed(study, key) or not was_reversed(piece, key):
        return
    judged = [c for c in study.design.plain if study.gold_key(c.criterion) == key]
    is_right = any(
        is_opposed(study.scores(c).means, -_gold_means(study, c.criterion))
        for c in judged[:_CONDITIONS_CHECKED]
    )
    is_mirrored = not (piece.gold_scales[key].labels or study.gold_scales[key].labels)
    if is_right or is_mirrored:
        raise InputError(
            "The study's earlier gold was read as running the same way as the scores, "
            "and all of a criterion's gold must run one way. Write the new ratings that way too, "
            "or take the earlier gold out first."
        )


def _about_copies(study: Study, conditions: list[Condition], gold: Floats) -> Iterator[Notice]:
    """Where the user gave it as gold, a question would only be in the way."""
    items, scores = study.decisions["item"].array.codes, study.decisions["score"].to_numpy()
    for condition in conditions:
        rows = study.rows_of(condition)
        apart = scores[rows] - gold[items[rows]]
        if np.count_nonzero(~np.isnan(apart)) >= _FEWEST_COPIED and not np.nan_to_num(apart).any():
            yield Notice(
                "copied_gold",
                f"Gold equals {condition.judge} on every item. Check that it was not copied from "
                "the judge.",
                batches=tuple(batch.id for batch in study.batches[-1:]),
            )
