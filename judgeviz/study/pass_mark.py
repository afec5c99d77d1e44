"""Grades read as pass/fail."""

from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.numerals import listed, to_numbers
from judgeviz.stats.votes import Votes
from judgeviz.study.customary import counts_down, level_of
from judgeviz.study.gold import Gold
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import kind_of
from judgeviz.study.notice import Notice
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

PASS_FAIL = Scale.of_labels(["fail", "pass"])


def graded_scales(study: Study) -> list[Scale]:
    scales = dict.fromkeys(condition.scale for condition in study.conditions)
    return [scale for scale in scales if kind_of(scale) == "graded"]


def _reaches(values: Floats, mark: float) -> Floats:
    return np.where(np.isnan(values), np.nan, values >= mark - 1e-9)


def passes(scores: Floats, scale: Scale, mark: float, lower_is_better: bool) -> Floats:
    return _passes_on(scores, scale, mark, Grid(scale, scale), lower_is_better)


def on_the_winning_side(gold: Gold, scale: Scale, score: str, lower_is_better: bool) -> Gold:
    """Keep only the grades that agree with their item's majority on pass or fail, so that their
    mean agrees too. An item whose raters split evenly keeps none. `score` is the judge's mark."""
    mark, grid = mark_on(score, scale, {lower_is_better}), Grid(scale, gold.scale)
    grades = gold.as_rated(gold.value)
    side = _passes_on(grades, gold.scale, mark, grid, lower_is_better).astype(np.int64)
    votes = Votes.count(gold.item, side, gold.study_size)
    return gold.keep(votes.lead(gold.item, side) & (votes.leaders == 1)[gold.item])


def gold_mark(grid: Grid, mark: float) -> float:
    """The same cut on gold's scale. A level stands for a stretch of it, and all of that passes."""
    scale = grid.judge_scale
    if grid.by_value or scale == grid.gold_scale:
        return mark
    edge = (
        mark if scale.continuous else scale.levels[scale.levels >= mark - 1e-9][0] - scale.step / 2
    )
    return float(Grid(grid.gold_scale, scale).in_judge_units(np.array([edge]))[0])


def passing_at(study: Study, score: str | float) -> Study:
    """That score and those above it pass, or those below it where lower is better.

    Graded gold is cut at the same place on its own scale. Where only gold is graded, the score is
    one of gold's.
    """
    judged = graded_scales(study)
    rated = {name: s for name, s in study.gold_scales.items() if kind_of(s) == "graded"}
    scales = judged or list(dict.fromkeys(rated.values()))
    if len(scales) != 1:
        has = f"are on {listed(list(map(str, scales)))}" if scales else "are not grades"
        raise InputError(f"A pass mark needs grades on one scale, and these scores {has}.")
    scale = scales[0]
    graded = [c.criterion for c in study.conditions if c.scale == scale] or list(rated)
    lower = {study.lower_is_better(criterion) for criterion in graded}
    mark = mark_on(score, scale, lower)
    cut = {c.id: replace(c, scale=PASS_FAIL) for c in study.conditions if c.scale == scale}
    conditions = tuple(cut.get(condition.id, condition) for condition in study.conditions)
    if len(set(conditions)) < len(conditions):
        raise InputError("A judge has both grades and verdicts here. Read them one at a time.")
    ids = {old: new.id for old, new in cut.items()}
    decisions, gold, cut_gold = study.decisions, study.gold_in_force.copy(), list(rated)
    given = decisions["score"].to_numpy(copy=True)
    for condition in (condition for condition in study.conditions if condition.id in cut):
        rows, turned = study.rows_of(condition), study.lower_is_better(condition.criterion)
        given[rows] = passes(given[rows], scale, mark, turned)
    decisions = decisions.assign(
        condition=decisions["condition"].cat.rename_categories(ids), score=given
    )
    sides = " or ".join(
        "below" if turned or counts_down(scale) else "above" for turned in sorted(lower)
    )

    def is_turned(key: str) -> bool:
        """Gold that criteria share goes with those whose grades are cut."""
        return study.lower_is_better(key) or (not key and lower == {True})

    said = f"Scores of {scale.name_of(mark)} and {sides} are read as a pass"
    for criterion, gold_scale in rated.items():
        rows = (gold["criterion"] == criterion).to_numpy()
        values, known = gold["score"].to_numpy()[rows], study.gold_for(criterion)
        values = known.as_rated(values) if known else values
        turned = is_turned(criterion)
        gold.loc[rows, "score"] = _passes_on(
            values, gold_scale, mark, Grid(scale, gold_scale), turned
        )
    for criterion, gold_scale in study.gold_scales.items():
        # Two levels ran the same way as the grades, and now the higher one has to be the pass.
        turned = is_turned(criterion)
        if turned and kind_of(gold_scale) == "pass/fail":
            rows = (gold["criterion"] == criterion).to_numpy()
            gold.loc[rows, "score"] = 1 - gold_scale.share(gold["score"].to_numpy()[rows])
            cut_gold.append(criterion)
    for other in dict.fromkeys(s for s in rated.values() if s != scale and True not in lower):
        said += f", and so is gold from {gold_mark(Grid(scale, other), mark):.3g} on {other}"
    return replace(
        study,
        conditions=conditions,
        decisions=decisions,
        gold=gold,
        gold_scales={**study.gold_scales, **dict.fromkeys(cut_gold, PASS_FAIL)},
        probabilities={},
        earlier_decisions=pd.DataFrame(),
        earlier_gold=pd.DataFrame(),
        cut_from_responses=study.responses.by_item,
        notices=(*study.notices, Notice("reading", f"{said}.")),
        review=study.review.with_ids(ids),
        origins=(),
    )


def _passes_on(
    values: Floats, scale: Scale, mark: float, grid: Grid, lower_is_better: bool
) -> Floats:
    """`values` are on `scale`, and `mark` on the judge's. Low scores pass as in a mirror."""
    if lower_is_better:
        values = scale.mirrored(values)
        if grid.by_value:
            return _reaches(values, scale.mirrored(mark))
        mark = grid.judge_scale.mirrored(mark)
    return _reaches(values, gold_mark(grid, mark))


def mark_on(score: str | float, scale: Scale, lower_is_better: set[bool]) -> float:
    """A mark that every score would pass is refused."""
    text = str(score).strip()
    mark = level_of(text, scale) if scale.labels else to_numbers(pd.Index([text]))[0]
    worst = list(map(scale.worst, lower_is_better))
    if mark is None or mark in worst or not scale.low <= mark <= scale.high:
        end = "below the highest" if True in lower_is_better else "above the lowest"
        raise InputError(f'The pass mark "{text}" is not a score {end} on the scale {scale}.')
    return float(mark)
