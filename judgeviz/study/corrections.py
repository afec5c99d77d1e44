"""Changes to how a study was read, made to the study itself: its scales, and which end is good."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.numerals import to_numbers
from judgeviz.study.condition import Condition
from judgeviz.study.customary import (
    as_written,
    ends_on_the_good_label,
    level_of,
    names_its_good_end,
    score_of_boolean,
)
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, OUTSIDE, Criterion, Study
from judgeviz.study.tables import DECISION_KEYS, stacked

_MOST_SPELLINGS = 500


def on_scale(texts: pd.Index, numbers: Floats, scale: Scale) -> Floats:
    """The score that each text is on a scale, or NaN. `numbers` are the texts as numbers."""
    if scale.labels:
        scores = _on_labels(texts, numbers, scale)
    else:
        scores = np.where(scale.accepts(numbers), numbers, np.nan)
    if scale.size == 2:
        for at in np.flatnonzero(np.isnan(scores))[:_MOST_SPELLINGS]:
            scores[at] = score_of_boolean(texts[at], scale)
    return scores


def _on_labels(texts: pd.Index, numbers: Floats, scale: Scale) -> Floats:
    by_text = {label.casefold(): float(level) for level, label in enumerate(scale.labels)}
    written = to_numbers(pd.Index(map(as_written, scale.labels)))
    by_number = dict(zip(written, by_text.values(), strict=True))
    cells = zip(texts.str.casefold(), numbers, strict=True)
    levels = np.array([by_text.get(text, by_number.get(n, np.nan)) for text, n in cells])
    for at in np.flatnonzero(np.isnan(levels))[:_MOST_SPELLINGS]:
        levels[at] = level_of(texts[at], scale)
    return levels


def rescaled(study: Study, changed: dict[Condition, Condition]) -> Study:
    """The study with these conditions on other scales. Two that become alike become one.

    A score that its new scale lacks is unscored, and one that only the old scale lacked comes back.
    """
    conditions = tuple(dict.fromkeys(changed.get(c, c) for c in study.conditions))
    moved = {old: new for old, new in changed.items() if old.scale != new.scale}
    if not moved:
        return study.described(conditions=conditions) if changed else study
    probabilities = dict(study.probabilities)
    for old, new in moved.items():
        if (stored := study.probabilities_of(old)) is None:
            continue
        levels = moved_to(old.scale.levels, old.scale, new.scale)
        if sorted(levels) != list(new.scale.levels):
            raise InputError(
                f"{old.judge} has a probability for each level of {old.scale}, so its scale cannot "
                "be changed here. Add its scores again with the right scale."
            )
        key = new.id if old.id in study.probabilities else new.prompt_id
        probabilities[key] = stored.reordered(np.argsort(levels))
    in_use = {key for condition in conditions for key in (condition.id, condition.prompt_id)}
    left = {key for condition in moved for key in (condition.id, condition.prompt_id)} - in_use
    probabilities = {key: stored for key, stored in probabilities.items() if key not in left}
    decisions = _decisions_moved(study.decisions, moved)
    if len(conditions) < len(study.conditions) and decisions.duplicated(DECISION_KEYS).any():
        raise InputError(
            "A judge scored the same items on several scales, so one scale cannot serve them all."
        )
    return replace(
        study,
        conditions=conditions,
        decisions=decisions,
        earlier_decisions=_decisions_moved(study.earlier_decisions, moved),
        probabilities=probabilities,
        review=study.review.with_ids({old.id: new.id for old, new in moved.items()}),
    )


def with_gold_scale(study: Study, criterion: str, scale: Scale, inferred: bool = False) -> Study:
    """The study with a criterion's gold on a scale that holds all of its ratings."""
    before, others = study.gold_scales[criterion], study.inferred_gold - {criterion}
    study = study.described(inferred_gold=others | {criterion} if inferred else others)
    if scale == before:
        return study
    moved = _gold_changed(study, criterion, scale, lambda scores: moved_to(scores, before, scale))
    if (lost := study.gold["score"].notna() & moved.gold["score"].isna()).any():
        rating = study.gold[lost].iloc[0]
        raise InputError(
            f'Item "{rating["item"]}" is rated {before.name_of(rating["score"])}, which is outside '
            f"the scale {scale}. Give gold a scale that holds all of its ratings."
        )
    return moved


def with_gold_reversed(study: Study, criterion: str) -> Study:
    """For gold whose high end is the judges' low one. Its levels are put in the other order, so
    that each rating stays as it was typed. Ratings between levels are mirrored instead."""
    scale = study.gold_scales[criterion]
    ratings = study.gold["score"][study.gold["criterion"] == criterion].dropna().to_numpy()
    if not (scale.continuous or scale.between_levels(ratings).any()):
        return with_gold_scale(study, criterion, turned_scale(scale))
    return with_gold_mirrored(study, criterion)


def with_gold_mirrored(study: Study, criterion: str) -> Study:
    """With each rating at the same distance from the other end of its scale."""
    scale = study.gold_scales[criterion]
    study = study.described(inferred_gold=study.inferred_gold - {criterion})
    return _gold_changed(study, criterion, scale, scale.mirrored)


def directed(study: Study, criterion: str, lower_is_better: bool) -> Study:
    """The study with the good end of a criterion stated.

    Of two levels the higher is always the pass, so theirs are put in the other order.
    """
    declared = study.declared_criteria.get(criterion, Criterion())
    changed = {criterion: replace(declared, lower_is_better=lower_is_better)}
    stated = study.described(declared_criteria={**study.declared_criteria, **changed})
    if bool(declared.lower_is_better) == lower_is_better:
        return stated
    if study.is_pass_fail(criterion):
        return turned(stated, criterion)
    key = study.gold_key(criterion or None)
    scale = study.gold_scales.get(key)
    was_turned = scale and scale.labels and ends_on_the_good_label(turned_scale(scale))
    return with_gold_reversed(stated, key) if was_turned and not lower_is_better else stated


def with_gold_running_as_grades(study: Study) -> Study:
    """Where low grades are the good ones, gold such as unsafe and safe has to run that way too."""
    for key, scale in study.gold_scales.items():
        is_judged = key in map(study.gold_key, study.criteria)
        if is_judged and study.is_low_gold_better(key) and ends_on_the_good_label(scale):
            study = with_gold_reversed(study, key)
    return study


def turned(study: Study, criterion: str, but_for: Collection[Scale] = ()) -> Study:
    """With a criterion's levels in the other order, unless their own words say which is good."""

    def turns(scale: Scale) -> bool:
        return not (names_its_good_end(scale) or (scale.labels and scale in but_for))

    judged = [c for c in study.conditions if (c.criterion or ANY_CRITERION) == criterion]
    study = rescaled(
        study,
        {
            condition: replace(condition, scale=turned_scale(condition.scale), scale_inferred=False)
            for condition in judged
            if condition.scale.size == 2 and turns(condition.scale)
        },
    )
    key = study.gold_key(criterion or None)
    shared = key != criterion and len(study.criteria) > 1
    if key in study.gold_scales and not shared and turns(study.gold_scales[key]):
        return with_gold_reversed(study, key)
    return study


def is_turned_round(study: Study, criterion: str | None, scale: Scale) -> bool:
    """Whether the study keeps this scale of a pass/fail criterion in the other order."""
    declared = study.declared_criteria.get(criterion or ANY_CRITERION, Criterion())
    turns = declared.lower_is_better and study.is_pass_fail(criterion)
    return bool(turns) and not names_its_good_end(scale)


def turned_scale(scale: Scale) -> Scale:
    return Scale.of_labels(list(scale.names[::-1]), scale.ordered)


def moved_to(scores: Floats, old: Scale, new: Scale) -> Floats:
    """The same answers on another scale, with NaN for any that it lacks."""
    if not (old.labels or new.labels):
        return np.where(new.accepts(scores), scores, np.nan)
    codes, distinct = pd.factorize(scores)
    texts = pd.Index([as_written(old.name_of(score)) for score in distinct], dtype="str")
    return np.append(on_scale(texts, to_numbers(texts), new), np.nan)[codes]


def _decisions_moved(decisions: pd.DataFrame, moved: dict[Condition, Condition]) -> pd.DataFrame:
    places, pieces = decisions.groupby("condition", observed=True).indices, []
    for old, new in moved.items():
        if old.id in places:
            rows = decisions.iloc[places[old.id]]
            pieces.append(_rescored(rows, old.scale, new.scale).assign(condition=new.id))
    kept = decisions[~decisions["condition"].isin([old.id for old in moved])]
    order = np.concatenate([kept.index, *(piece.index for piece in pieces)])
    return stacked([kept, *pieces]).iloc[np.argsort(order)]


def _rescored(rows: pd.DataFrame, old: Scale, new: Scale) -> pd.DataFrame:
    """`cell` holds what was written, for a score that is not on its scale."""
    before = rows["score"].to_numpy()
    scores = moved_to(before, old, new)
    lost = np.isnan(scores) & ~np.isnan(before)
    if not (lost.any() or "cell" in rows):
        return rows.assign(score=scores)
    cells = rows.reindex(columns=["cell"])["cell"].astype("str")
    written = cells.notna().to_numpy()
    scores[written] = on_scale(pd.Index(cells[written]), to_numbers(cells[written]), new)
    cells[lost] = [old.name_of(score) for score in before[lost]]
    reasons, unscored = rows["reason"].astype("str").mask(lost, OUTSIDE), np.isnan(scores)
    return rows.assign(score=scores, reason=reasons.where(unscored), cell=cells.where(unscored))


def _gold_changed(
    study: Study, criterion: str, scale: Scale, change: Callable[[Floats], Floats]
) -> Study:
    def changed(ratings: pd.DataFrame) -> pd.DataFrame:
        scores, rated = ratings["score"].to_numpy(copy=True), ratings["criterion"] == criterion
        scores[rated] = change(scores[rated])
        return ratings.assign(score=scores)

    return study.described(
        gold=changed(study.gold),
        earlier_gold=changed(study.earlier_gold),
        gold_scales={**study.gold_scales, criterion: scale},
    )
