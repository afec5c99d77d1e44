"""From a study's stored answers and a fitted recipe to each item's score.

The Fix page, the tuner and `apply` all score through this file, so they cannot disagree.
"""

from dataclasses import replace

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.readouts import drawn, one_each
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.formulas import (
    calibrated,
    contrasted,
    floored,
    level_features,
    mapped,
    row_sums,
    weighted_means,
)
from judgeviz.mitigate.recipe import Member, Recipe
from judgeviz.stats.votes import Votes, break_ties
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid, grid_size
from judgeviz.study.kinds import TIE, kind_of, side_of
from judgeviz.study.probabilities import Probabilities, tempered
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

DEFAULT_DRAWS = 10  # As in Sato et al., arXiv 2601.16444.
# Two grades agree if they are within this share of the scale.
_CLOSE = 0.2
_DECIMALS = 10  # Scores that are equal on paper must tie.


def scores_of(recipe: Recipe, answers: Answers, repeat: int = 0) -> Floats:
    """Each item's score, or NaN. Another `repeat` takes fresh draws, or the next runs."""
    blend = blended(recipe, answers, repeat)
    return blend if recipe.map is None else mapped(recipe.map, blend).round(_DECIMALS)


def decisions_of(recipe: Recipe, answers: Answers) -> Ratings:
    """The recipe's scores as ratings. A condition as given keeps its runs, as in an audit."""
    if recipe.as_given:
        return runs_of(recipe.members[0], answers)
    return one_each(scores_of(recipe, answers), recipe.levels)


def blended(recipe: Recipe, answers: Answers, repeat: int = 0) -> Floats:
    """The score before the map."""
    scale = recipe.levels
    parts = [_unrounded_features(member, answers, repeat) for member in recipe.members]
    if recipe.ridge:
        # Not a matrix product, whose last digit depends on how many items there are.
        terms = zip(parts, recipe.ridge.weights, strict=True)
        total = sum((part * weights).sum(axis=1) for part, weights in terms)
        score = total + np.full(answers.size, recipe.ridge.intercept)
        return (score if recipe.map else score.clip(scale.low, scale.high)).round(_DECIMALS)
    panel = np.hstack(
        [
            converted(part, member.source.levels, scale)
            for part, member in zip(parts, recipe.members, strict=True)
        ]
    )
    if recipe.blend == "cascade":
        last = panel[:, 2] if len(parts) > 2 else np.nan
        agreed = panel[:, :2].mean(axis=1)
        return np.where(sent_on(recipe, answers, repeat), last, agreed).round(_DECIMALS)
    if recipe.blend == "mean" or len(parts) == 1:
        return panel.mean(axis=1).round(_DECIMALS)
    item, place = np.nonzero(np.isfinite(panel) & np.isfinite(panel).all(axis=1, keepdims=True))
    return _vote(Ratings(scale, answers.size, item, place, panel[item, place].round(_DECIMALS)))


def sent_on(recipe: Recipe, answers: Answers, repeat: int = 0) -> Bools:
    """The items on which a cascade's first two disagree, or on which one of them gives no score."""
    if recipe.blend != "cascade":
        return np.zeros(answers.size, dtype=bool)
    scale = recipe.levels
    a, b = (
        converted(features_of(m, answers, repeat)[:, 0], m.source.levels, scale)
        for m in recipe.members[:2]
    )
    allowed = _CLOSE * scale.width if kind_of(scale) == "graded" else 1e-9
    undecided = kind_of(scale) == "pairwise" and side_of(np.nan_to_num(a), scale) == TIE
    return ~(np.abs(a - b) <= allowed) | undecided


def levels_of(member: Member, answers: Answers) -> Ints:
    """How many items had each level as their first answer, in at most ten bins."""
    runs = answers.runs(member.source)
    runs = runs if runs.order is None else runs.keep(runs.order == 0)
    runs = runs.on(answers.resampling(0).once(runs.covered))
    size = grid_size(runs.scale) if not runs.scale.ordered else min(runs.scale.size, 10)
    return np.bincount(runs.scale.bin(runs.value[runs.turn == 0], size), minlength=size)


def converted(values: Floats, scale: Scale, onto: Scale) -> Floats:
    if scale == onto:
        return values
    return Grid(onto, scale).in_judge_units(values).clip(onto.low, onto.high)


def features_of(member: Member, answers: Answers, repeat: int = 0) -> Floats:
    """Item x feature: the member's score alone, unless a ridge reads its levels."""
    return _unrounded_features(member, answers, repeat).round(_DECIMALS)


def _unrounded_features(member: Member, answers: Answers, repeat: int) -> Floats:
    """For a blend, in which the members' errors from rounding would add up and break ties."""

    def read() -> Floats:
        if member.readout == "levels":
            stored, item = _probabilities(member, answers)
            return answers.item_means(level_features(stored.logprobs), item)
        if learnt := member.surface:
            added = (answers.surface(member.source) * [learnt.length, learnt.markdown]).sum(axis=1)
            score = _unrounded_features(replace(member, surface=None), answers, repeat)[:, 0]
            scale = member.source.levels
            return (score - added + learnt.usual).clip(scale.low, scale.high)[:, None]
        reader = _read_runs if member.basis == "runs" else _read_probabilities
        return reader(member, answers, repeat)[:, None]

    return answers.remember(("features", member, repeat), read)


def runs_of(member: Member, answers: Answers, repeat: int = 0) -> Ratings:
    runs = answers.runs(member.source)
    if member.runs is None:
        return runs.keep(np.full(len(runs), repeat == 0))
    return runs.keep(answers.turns(member.source) // member.runs == repeat)


def chance_of(member: Member, answers: Answers) -> Floats:
    """Item x level, after the contrast, the temperature and top-p, and before calibration."""
    # Greedy decoding goes token by token, unless calibration needs probabilities to weigh.
    cold = member.readout == "greedy" and not member.calibration
    sampling = (0.0, 1.0) if cold else (member.temperature, member.top_p)

    def temper() -> Floats:
        stored, item = _probabilities(member, answers)
        return answers.item_means(tempered(stored, *sampling), item)

    return answers.remember(("chance", member.source, member.contrast, sampling), temper)


def calls_by_item(member: Member, answers: Answers) -> Ints:
    """Model calls, scored or not. Any number of draws from one set of probabilities takes one."""
    source = member.source
    if member.basis == "probabilities":
        assistant = answers.passes(member.contrast.assistant) if member.contrast else 0
        return np.full(answers.size, answers.passes(source) + assistant)
    made = answers.remember(
        ("calls", source), lambda: answers.study.decided(answers.conditions[source])[answers.chosen]
    )
    if member.runs is None:
        return made
    return np.minimum(made, member.runs * answers.runs(source).questions_an_item)


def most_calls(member: Member, answers: Answers) -> int:
    return int(calls_by_item(member, answers).max(initial=1))


def _probabilities(member: Member, answers: Answers) -> tuple[Probabilities, Ints]:
    stored, item = answers.probabilities(member.source)
    if member.contrast is None:
        return stored, item
    smaller, smaller_item = answers.probabilities(member.contrast.assistant)
    assistant = answers.item_means(floored(smaller.logprobs), smaller_item)[item]
    both = ~np.isnan(assistant[:, 0])
    stored = stored.keep(both)
    logprobs = contrasted(stored.logprobs, assistant[both], member.contrast.strength)
    return replace(stored, logprobs=logprobs), item[both]


def _read_runs(member: Member, answers: Answers, repeat: int) -> Floats:
    runs = runs_of(member, answers, repeat)
    if member.readout == "vote" or not runs.scale.ordered:
        return _vote(runs)
    if member.calibration:
        return weighted_means(runs, np.array(member.calibration.weights))
    return runs.unrounded_means


def _read_probabilities(member: Member, answers: Answers, repeat: int) -> Floats:
    scale, chance = member.source.levels, chance_of(member, answers)
    if member.calibration:
        chance = calibrated(chance, np.array(member.calibration.weights))
    known = ~np.isnan(chance[:, 0])
    if member.readout == "expected":
        return row_sums(chance * scale.levels)
    if member.readout == "greedy":
        return np.where(known, scale.levels[chance.argmax(axis=1)], np.nan)
    count = 1 if member.readout == "draw" else member.runs or DEFAULT_DRAWS
    numbers = answers.numbers(count, repeat + 1)[known]
    draws = drawn(chance[known], numbers, np.flatnonzero(known), scale, answers.size)
    return _vote(draws) if member.readout == "vote" else draws.unrounded_means


def _commonest(runs: Ratings) -> Floats:
    """A half point is an answer of its own. On a continuous scale the runs vote by their bin, and
    the answer is the mean of those that won."""
    scale = runs.scale
    answers = scale.as_given(runs.value)
    code = (
        scale.bin(answers)
        if scale.continuous
        else (2 * (answers - scale.low) / scale.step).round().astype(np.int64)
    )
    won = break_ties(runs.item, code, runs.coder, runs.study_size, scale.ordered)[runs.item] == code
    return replace(runs, value=runs.value if scale.continuous else answers).keep(won).means


def _vote(runs: Ratings) -> Floats:
    """A pair on which no verdict leads is a tie, if the scale has one or two orders disagree."""
    scale = runs.scale
    if kind_of(scale) != "pairwise":
        return _commonest(runs)
    side = side_of(runs.value, scale)
    votes = Votes.count(runs.item, side, runs.study_size)
    may_tie = runs.order is not None or TIE in side_of(scale.levels, scale)
    undecided = (votes.leaders > 1) & may_tie
    won = _commonest(runs.keep(votes.lead(runs.item, side)))
    return np.where(undecided, (scale.low + scale.high) / 2, won)


def sampling_temperature(condition: Condition) -> float:
    """The temperature at which to draw from a condition's probabilities, as its own runs did."""
    return 1.0 if condition.temperature is None else min(float(condition.temperature), 10.0)
