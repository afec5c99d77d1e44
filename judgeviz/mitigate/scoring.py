"""From a study's stored answers and a fitted recipe to each item's score.

The Fix page, the tuner and `apply` all score through this file, so they cannot disagree.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache
from numpy.typing import NDArray

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.readouts import drawn, one_each
from judgeviz.mitigate.formulas import (
    calibrated,
    contrasted,
    floored,
    level_features,
    mapped,
    row_sums,
    weighted_means,
)
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.results import memo
from judgeviz.stats.resampling import Resampling
from judgeviz.stats.votes import Votes, break_ties
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid, grid_size
from judgeviz.study.kinds import TIE, kind_of, side_of
from judgeviz.study.probabilities import Probabilities, tempered
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import response_column, surface
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_KEPT_BYTES = 64_000_000


class Answers:
    """A study's runs and probabilities on some of its items, as the arrays that recipes read.

    `chosen` has the items' places in the study. `conditions` says which condition stands for each
    source, by default the one that it describes. The runs in `compared` replace the study's.
    """

    def __init__(
        self,
        study: Study,
        chosen: Ints,
        conditions: Mapping[Source, Condition] | None = None,
        compared: Mapping[Condition, Ratings] | None = None,
    ) -> None:
        self.study, self._compared = study, compared or {}
        self.chosen = chosen[study.items.index[chosen].argsort()]
        self.ids = study.items.index[self.chosen]
        self.size = len(chosen)
        self.conditions = conditions or {Source.of(c): c for c in study.design.conditions}
        kept = LRUCache[Any, Any](_MOST_KEPT_BYTES, lambda made: getattr(made, "nbytes", 0) + 1000)
        self.remember: Callable[[Hashable, Callable[[], Any]], Any] = memo(kept)

    @property
    def items(self) -> Bools:
        return self._place >= 0

    @cached_property
    def groups(self) -> Ints:
        """Each item's group. In a study without groups, each is alone in one."""
        return self.chosen if self.study.groups is None else self.study.groups[self.chosen]

    def resampling(self, seed: int) -> Resampling:
        """Over these items alone, in their order."""
        return Resampling(self.groups, seed, responses=self.study.responses.repeats_of(self.chosen))

    def count(self, items: Bools | None = None) -> int:
        """How many items these count as, or some of them. A response judged again is one."""
        return self.resampling(0).count(np.ones(self.size, dtype=bool) if items is None else items)

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each item that depends on the answers that it got, and on no name."""
        total = np.zeros(self.size, dtype=np.uint64)
        for condition in self._compared or self.conditions.values():
            source = Source.of(condition)
            runs = self.runs(source)
            position = runs.scale.position(runs.value)
            # Judges are told apart by their totals, so that it matters which of them said what.
            judge = np.full(len(runs), position.sum())
            total += self.hashed(runs.item, position, runs.turn, judge)
            total += self.hashed(np.arange(self.size), *self.surface(source).T)
            if self.study.probabilities_of(condition) is not None:
                stored, item = self.probabilities(source)
                total += self.hashed(item, *stored.logprobs.T)
        return total

    def hashed(self, item: Ints, *columns: Floats | Ints) -> NDArray[np.uint64]:
        """One hash for each item of all its rows, whatever their order."""
        rows = pd.DataFrame(np.column_stack(columns).round(6) + 0.0)
        total = np.zeros(self.size, dtype=np.uint64)
        np.add.at(total, item, pd.util.hash_pandas_object(rows, index=False).to_numpy())
        return total

    def narrowed(self, ratings: Ratings) -> Ratings:
        """Ratings of the study's items, cut down to these and numbered as they are."""
        moved = ratings.moved(self._place, self.size)
        return moved.take(np.lexsort((moved.coder, moved.item)))

    def widened(self, ratings: Ratings) -> Ratings:
        """The reverse of `narrowed`."""
        size = len(self.study.items)
        return self.remember(("widened", ratings), lambda: ratings.moved(self.chosen, size))

    def runs(self, source: Source) -> Ratings:
        return self.remember(("runs", source), lambda: self._runs(source))

    def turns(self, source: Source) -> Ints:
        """How many calls came before each of `runs`, on its question. One with no score counts."""
        return self.remember(("turns", source), lambda: self._turns(source))

    def probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        """The stored rows of these items, and the item that each belongs to."""
        return self.remember(("probabilities", source), lambda: self._probabilities(source))

    def surface(self, source: Source) -> Floats:
        """Item x 2: the response's log words and its Markdown, NaN where there is no response."""
        if column := response_column(self.study, self.conditions[source]):
            return self.remember(
                ("surface", column), lambda: surface(self.study, column)[self.chosen]
            )
        return np.full((self.size, 2), np.nan)

    def passes(self, source: Source) -> int:
        """The calls that an item's probabilities took. A judge that reasons takes one a run."""

        def count() -> int:
            stored, item = self.probabilities(source)
            distinct = pd.DataFrame(stored.logprobs).assign(item=item).drop_duplicates()
            return int(np.bincount(distinct["item"]).max(initial=1 + source.in_both_orders))

        return self.remember(("passes", source), count)

    def item_means(self, rows: Floats, item: Ints) -> Floats:
        """One row an item: the mean where it has several, and NaN where it has none."""
        if len(item) == self.size and (item == np.arange(self.size)).all():
            return rows
        sums = np.zeros((self.size, rows.shape[1]))
        np.add.at(sums, item, rows)
        counts = np.bincount(item, minlength=self.size)[:, None]
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    def numbers(self, count: int, seed: int) -> Floats:
        return self.remember(
            ("numbers", count, seed), lambda: steady_numbers(self.ids, count, seed)
        )

    @cached_property
    def _place(self) -> Ints:
        place = np.full(len(self.study.items), -1)
        place[self.chosen] = np.arange(self.size)
        return place

    def _runs(self, source: Source) -> Ratings:
        condition = self.conditions[source]
        runs = self.narrowed(self._compared.get(condition) or self.study.scores(condition))
        # A scale inferred from a few answers lists fewer labels, or in another order.
        return runs.within(source.levels)

    def _turns(self, source: Source) -> Ints:
        runs, condition = self.runs(source), self.conditions.get(source)
        if condition is None or not len(self.study.unscored(condition)):
            return runs.turn
        calls = self.narrowed(self.study.calls(condition))
        scored = np.flatnonzero(~np.isnan(calls.value))
        scored = scored[np.lexsort((calls.turn[scored], calls.question[scored]))]
        first = np.searchsorted(calls.question[scored], runs.question)
        return calls.turn[scored[first + runs.turn]]

    def _probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        stored = self.study.probabilities_of(self.conditions[source])
        assert stored is not None
        item = self.ids.get_indexer(pd.Index(stored.items))
        rows = np.flatnonzero((item >= 0) & np.isfinite(stored.logprobs).any(axis=1))
        rows = rows[item[rows].argsort(kind="stable")]
        return stored.keep(rows), item[rows]


def items_with_probabilities(study: Study, condition: Condition) -> Bools:
    stored = study.probabilities_of(condition)
    if stored is None:
        return np.zeros(len(study.items), dtype=bool)
    return study.items.index.isin(pd.Index(stored.items[np.isfinite(stored.logprobs).any(axis=1)]))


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
