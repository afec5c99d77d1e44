"""An old condition against a new one, from one study or two: which items they share, each
metric's difference, and the items that moved."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.change import JudgeChange, judge_change
from judgeviz.analysis.compare.change_tests import Aspect, Strength
from judgeviz.analysis.compare.sides import (
    Sides,
    are_other_responses,
    metric_change,
    nearest_copy,
    one_gold,
)
from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.item_errors import disputed, fixed_and_broken
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Matched, Sample, resampling_of
from judgeviz.metrics.table import METRICS, shown_metrics, without_stand_ins
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.grid import bins_to_compare, comparable
from judgeviz.study.held_out import fair_gold, split_units, unseen_items
from judgeviz.study.pairing import Pairing, pair, with_equal_runs
from judgeviz.study.ratings import Ratings
from judgeviz.study.same_items import match_responses
from judgeviz.study.same_text import texts_differ
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


@dataclass(frozen=True)
class Side:
    """A condition, and what sentences call it."""

    study: Study
    condition: Condition
    name: str

    @property
    def gold(self) -> Gold | None:
        return fair_gold(self.study, self.condition)

    @property
    def in_both_orders(self) -> bool:
        return self.condition in self.study.design.orders

    @property
    def unscored(self) -> Floats:
        return self.study.unscored_share(self.condition)

    def with_unscored(self, sample: Sample, place: Ints) -> Sample:
        """The sample with this side's unscored decisions, which count as in its own ranking.
        `place` has each of the side's items among the sample's, or -1."""
        own = Sample.of(self.study, self.condition).counting_unscored()
        unscored = place[own.unscored]
        return replace(sample, unscored=unscored[unscored >= 0], at_chance=own.at_chance)


@dataclass(frozen=True)
class Difference:
    """A metric on both sides, and its `change`: new less old."""

    metric: Metric
    old: Estimate
    new: Estimate
    change: Estimate


@dataclass(frozen=True, eq=False)
class Moves:
    """The common `items` whose score moved, furthest first, and `by` how much in the new units.

    Labels with no order move by 1. In `matched`, the old scores stand where gold would.
    `changed` counts the items whose runs now vote for another level, or pairs with other verdicts,
    `among` so many.
    """

    matched: Matched
    items: Ints
    by: Floats
    changed: int
    among: int


class HeadToHead:
    """`tests` is how many such comparisons are made together. Items are numbered as in the new
    side's study."""

    def __init__(self, old: Side, new: Side, seed: int = 0, tests: int = 1) -> None:
        self.old, self.new, self._seed, self._tests = old, new, seed, tests
        self.match = match_responses(old.study, new.study)
        self.joined_scale = _joined_scale(old, new)
        self._old, self._new = (self._sample(side) for side in (old, new))

    @cached_property
    def change(self) -> JudgeChange:
        all_common = self._common is not None and not any(self.left_out)
        return judge_change(self._common, None if all_common else self._everything, self._tests)

    @property
    def sides(self) -> Sides:
        """The scores that the outcome, and every figure, stands on."""
        return self._common if self._common and self.change.same_responses else self._everything

    @cached_property
    def pairing(self) -> Pairing[str]:
        return pair(
            {"old": self._aligned[0].scores, "new": self._new.scores},
            self._new.resampling.responses,
        )

    @property
    def scored(self) -> tuple[int, int]:
        """How many items each side scored."""
        return self._old.count("scored"), self._new.count("scored")

    @property
    def shared(self) -> int:
        """How many of those have the same id, and no other text."""
        old, new = (scores.covered for scores in self.pairing.given.values())
        return self._new.resampling.count(old & new)

    @property
    def left_out(self) -> tuple[int, int]:
        """How many of each side's scored items are not among the common ones."""
        old, new = self.scored
        return max(old - self.pairing.size, 0), new - self.pairing.size

    @cached_property
    def runs_were_cut(self) -> bool:
        if self.change.same_responses:
            return self.pairing.runs_were_cut
        given = len(self._old.scores) + len(self._new.scores)
        return sum(len(sample.scores) for sample in self._everything.samples) < given

    @property
    def on_a_part(self) -> bool:
        """Whether a side's figures leave out some of its scores or gold, and so may differ from
        those that an audit gives it."""
        if self.runs_were_cut or not self.change.same_responses:
            return self.runs_were_cut
        labelled = {sample.count("matched") for sample in (self._old, self._new)}
        return any(self.left_out) or labelled != {self.sides.labelled}

    @cached_property
    def gold_differs(self) -> int:
        """On how many shared items the two studies' gold is at different levels."""
        old, new = (sample.gold for sample in self._aligned)
        if not (old and new and comparable(old.scale, new.scale)):
            return 0
        return self._new.resampling.count(disputed(old, new))

    @cached_property
    def gold_shows_other_responses(self) -> bool:
        """Whether the shared ids are taken to hold other responses, since their gold moved."""
        return not self.match.by_text and are_other_responses(*self._aligned)

    @cached_property
    def other_texts(self) -> dict[str, int]:
        """For each item column that differs between the common items, on how many."""
        old, new, place = self.old.study.items, self.new.study.items, self.match.place
        rows = np.flatnonzero((place >= 0) & self.pairing.items[place])
        count = self.old.study.responses.count
        counts = {
            name: count(rows[texts_differ(old[name].iloc[rows], new[name].iloc[place[rows]])])
            for name in ([] if old is new else old.columns.intersection(new.columns))
        }
        return {name: items for name, items in counts.items() if items}

    @cached_property
    def differences(self) -> list[Difference]:
        """In the metric that ranks judges, and in those that a table of conditions shows."""
        old, new = (sample.scores.scale for sample in self.sides.samples)
        on_one_grid = [
            replace(sample, bins=bins_to_compare(old, new)) for sample in self.sides.samples
        ]
        sides = replace(self.sides, old=on_one_grid[0], new=on_one_grid[1])
        names = dict.fromkeys([self.change.metric.name, *shown_metrics(new), *shown_metrics(old)])
        measurable = [
            name
            for name in names
            if all(map(METRICS[name].applies, sides.samples))
            and (old == new or not METRICS[name].in_units)
        ]
        metrics = [METRICS[name] for name in without_stand_ins(measurable)]
        return [Difference(metric, *metric_change(metric, sides)) for metric in metrics]

    @cached_property
    def clear_differences(self) -> list[Difference]:
        """Those that hold among so many. None does unless the judge is found to have changed, or
        the responses are other ones."""
        told, rows = self.change, self.differences
        if not told.drifted and self.differences_are_the_judges:
            return []
        aspects = dict.fromkeys(("mean", "bias", "pass_rate"), Aspect.SHIFT)
        aspects |= {"mae": Aspect.ERROR, told.metric.name: Aspect.AGREEMENT}
        tested = {name: told.tests[one] for name, one in aspects.items() if one in told.tests}
        return [
            row
            for row, holds in zip(rows, clearly_past(row.change for row in rows), strict=True)
            if (tested[row.metric.name].clear if row.metric.name in tested else holds)
            if row.change.is_enough()
        ]

    @property
    def differences_are_the_judges(self) -> bool:
        """False where the responses, or which of them were scored, may explain a difference."""
        gold, unscored = self.change.gold, self.change.tests.get(Aspect.UNSCORED)
        alike = gold and gold.strength is Strength.NONE and not (unscored and unscored.clear)
        return self.change.same_responses or bool(alike)

    @cached_property
    def fixed_and_broken(self) -> tuple[Ints, Ints] | None:
        """The items that were wrong and are now right, and the reverse. None unless both sides
        judged the same labelled responses."""
        if not (self.change.same_responses and self.sides.labelled):
            return None
        fixed, broken = fixed_and_broken(self.sides.old.matched, self.sides.new.matched)
        return np.flatnonzero(fixed), np.flatnonzero(broken)

    @cached_property
    def moves(self) -> Moves | None:
        """None on other responses, or on scales that cannot be laid side by side."""
        if not (self.change.same_responses and self.sides.by_value):
            return None
        old, new = self._on_joined_scale(*self.pairing.scores.values())
        matched = Matched(new, old)
        if new.scale.ordered:
            by = matched.errors.round(9)
        else:
            votes = new.votes(matched.grid.judge_verdicts)
            by = votes.differ_from(matched.gold_votes)[matched.items].astype(float)
        order = np.argsort(-np.abs(by), kind="stable")[: np.count_nonzero(by)]
        # Two orders cannot outvote each other, so a pair counts if its verdicts change at all.
        if self.old.in_both_orders and self.new.in_both_orders:
            changed = np.isin(np.arange(new.study_size), matched.items[order])
        else:
            votes = new.votes(matched.grid.judge_verdicts)
            changed = votes.differ_from(matched.gold_votes) & matched.covered
        counts = map(self._new.resampling.count, (changed, matched.covered))
        return Moves(matched, matched.items[order], by[order], *counts)

    @cached_property
    def _common(self) -> Sides | None:
        """The responses that both judged, with equal runs and one gold."""
        if not self.pairing.size or self.gold_shows_other_responses:
            return None
        groups, place = self.new.study.groups, self.match.place
        if groups is None and (old_groups := self.old.study.groups) is not None:
            groups = np.zeros(len(self.new.study.items), dtype=np.int64)
            groups[place[place >= 0]] = old_groups[place >= 0]
        resampling, gold = replace(self._new.resampling, groups=groups), one_gold(*self._aligned)
        unseen = unseen_items(self.new.study, self.new.condition)
        unseen[place[place >= 0]] &= unseen_items(self.old.study, self.old.condition)[place >= 0]
        gold = gold and gold.on(unseen)
        old, new = (Sample(scores, gold, resampling) for scores in self.pairing.scores.values())
        before = np.full(len(self.new.study.items), np.nan)
        before[place[place >= 0]] = self.old.unscored[place >= 0]
        both = ~np.isnan(before) & ~np.isnan(self.new.unscored)
        unscored = np.where(both, before, np.nan), np.where(both, self.new.unscored, np.nan)
        random = not isinstance(gold, Gold) or gold.random
        whole = (
            self.old.with_unscored(Sample(self._aligned[0].scores, gold, resampling), place),
            self.new.with_unscored(
                Sample(self._new.scores, gold, resampling), np.arange(len(both))
            ),
        )
        return Sides(old, new, True, self._by_value(old, new), unscored, random, whole)

    @cached_property
    def _everything(self) -> Sides:
        """All that each side judged, each with its own gold, and the old side's items first.

        Items with one id are resampled together, since they may answer the same question.
        """
        sizes = len(self.old.study.items), len(self.new.study.items)
        units = pd.concat([split_units(side.study).to_series() for side in (self.old, self.new)])
        before, after = (side.study.responses.numbers for side in (self.old, self.new))
        responses = np.r_[before, after + sizes[0]]
        groups = pd.factorize(units, sort=True)[0].astype(np.int64)
        resampling = Resampling(groups, self._seed, responses=responses)
        old_scores, new_scores = with_equal_runs(self._old.scores, self._new.scores)

        def placed(scores: Ratings, gold: Ratings | None, places: Ints) -> Sample:
            total = sum(sizes)
            return Sample(
                scores.moved(places, total), gold and gold.moved(places, total), resampling
            )

        places = np.arange(sizes[0]), np.arange(sizes[1]) + sizes[0]
        old = placed(old_scores, self._old.gold, places[0])
        new = placed(new_scores, self._new.gold, places[1])
        whole = (
            self.old.with_unscored(placed(self._old.scores, self._old.gold, places[0]), places[0]),
            self.new.with_unscored(placed(self._new.scores, self._new.gold, places[1]), places[1]),
        )
        unscored = (
            np.r_[self.old.unscored, np.full(sizes[1], np.nan)],
            np.r_[np.full(sizes[0], np.nan), self.new.unscored],
        )
        random = all(side.gold.random for side in (self.old, self.new) if side.gold)
        return Sides(old, new, False, self._by_value(old, new), unscored, random, whole)

    @cached_property
    def _aligned(self) -> tuple[Sample, Sample]:
        """Both sides, with the old one's scores and gold at the new study's items."""
        if self.old.study is self.new.study:
            return self._old, self._new
        place, size = self.match.place, len(self.new.study.items)
        gold = self._old.gold and self._old.gold.moved(place, size)
        return Sample(self._old.scores.moved(place, size), gold, self._new.resampling), self._new

    def _sample(self, side: Side) -> Sample:
        """The side's scores and gold. Against gold on a scale of its own, they stay as the side's
        audit has them."""
        scores, scale = side.study.scores(side.condition), self.joined_scale
        gold: Ratings | None = side.gold
        gold_scales = {s.gold.scale for s in (self.old, self.new) if s.gold}
        if scale and (scale.labels or not gold_scales or scale in gold_scales):
            scores = scores.within(scale)
            if gold and gold.scale.joined(scale) == scale:
                gold = gold.within(scale)
        elif gold and (joined := _joined_gold_scale(self.old, self.new)):
            gold = gold.within(joined)
        return Sample(scores, gold, resampling_of(side.study, self._seed))

    def _on_joined_scale(self, old: Ratings, new: Ratings) -> tuple[Ratings, Ratings]:
        scale = self.joined_scale
        return (old.within(scale), new.within(scale)) if scale else (old, new)

    def _by_value(self, old: Sample, new: Sample) -> tuple[Ratings, Ratings] | None:
        before, after = self._on_joined_scale(old.scores, new.scores)
        if not comparable(before.scale, after.scale):
            return None
        return nearest_copy(before, after), after


def _joined_scale(old: Side, new: Side) -> Scale | None:
    """One scale for both sides, where theirs were inferred and differ.

    An inferred scale follows the scores, and so would hide that they moved.
    """
    before, after = old.condition, new.condition
    inferred = old.study is not new.study and (before.scale_inferred or after.scale_inferred)
    return after.scale.joined(before.scale) if inferred and before.scale != after.scale else None


def _joined_gold_scale(old: Side, new: Side) -> Scale | None:
    """The same for gold, whose inferred scale would hide that the responses got better."""
    inferred = any(
        side.study.gold_key(side.condition.criterion) in side.study.inferred_gold
        for side in (old, new)
    )
    if not (inferred and old.gold and new.gold and old.condition.scale == new.condition.scale):
        return None
    return new.gold.scale.joined(old.gold.scale)
