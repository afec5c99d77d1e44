"""One judge's decisions in the order of time, followed through changes of its name."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.sides import Sides, are_other_responses, one_gold
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.held_out import unseen_by_all
from judgeviz.study.pairing import pair
from judgeviz.study.periods import Periods, periods_of
from judgeviz.study.picked_gold import unlike_the_rest
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.study.versions import timed_rows, versions_in_turn


@dataclass(frozen=True, eq=False)
class History:
    """An entry for each decision, the earliest first. Each counts once, in its own `period`.

    `score` is NaN for an unscored one. `response` is equal where the same response was judged,
    `question` where it was also shown in the same order, and `group` where entries are resampled
    together. `item` indexes the study's items, as `gold` does. `has_texts` says that responses
    were told apart by their texts, and not only by their ids. An entry is `superseded` if a later
    batch judged its question again on the same day.
    """

    scale: Scale
    period: Ints
    score: Floats
    item: Ints
    response: Ints
    question: Ints
    group: Ints
    gold: Gold | None
    superseded: Bools
    has_texts: bool = False

    @property
    def size(self) -> int:
        """How many periods it spans."""
        return int(self.period[-1]) + 1

    @cached_property
    def is_a_run(self) -> Bools:
        """The entries that show how much the judge varies by chance. One period's repeats may come
        from a cache, so they count only where there are no other periods to go by."""
        again = pd.DataFrame({"question": self.question, "period": self.period}).duplicated()
        return ~again.to_numpy() | (self.size == 2)

    @cached_property
    def is_unscored(self) -> Bools:
        """The entries whose response got no score from any run or order in their period."""
        missing = pd.Series(np.isnan(self.score))
        return missing.groupby([self.response, self.period]).transform("all").to_numpy()

    @cached_property
    def whole(self) -> Sample:
        """With a place for each entry."""
        entries = np.arange(len(self.period))
        return self._sample(entries, entries, Resampling(self.group))

    def sides(
        self, start: int, split: int, end: int, seed: int
    ) -> tuple[Sides | None, Sides | None]:
        """The periods from `start` against those from `split` up to `end`, for `judge_change`."""
        first, middle, last = np.searchsorted(self.period, [start, split, end])
        before, after = np.arange(first, middle), np.arange(middle, last)
        before, after = (entries[~self.superseded[entries]] for entries in (before, after))
        # The entries nearest to the split come first, and within a period the latest.
        old, new = self._paired(before[::-1], after[np.lexsort((-after, self.period[after]))])
        common = self._common(old, new, seed) if len(old) else None
        if common and np.isin(self.response[first:last], self.response[old]).all():
            return common, None
        return common, self._everything(before, after, seed)

    def _paired(self, before: Ints, after: Ints) -> tuple[Ints, Ints]:
        """As many entries from each side for each question that both have, in the same order.

        Those that are given first are kept.
        """
        size, sides = int(self.question.max()) + 1, {"old": before, "new": after}
        asked = {
            name: Ratings(self.scale, size, self.question[at], np.arange(len(at)), self.score[at])
            for name, at in sides.items()
        }
        kept = pair(asked, responses=None).scores
        old, new = (
            sides[name][runs.coder[np.lexsort((runs.coder, runs.item))]]
            for name, runs in kept.items()
        )
        return old, new

    def _common(self, old: Ints, new: Ints, seed: int) -> Sides | None:
        """Paired entries, which share their places. None if they prove to be other responses."""
        places, resampling = np.arange(len(old)), self._resampling(old, seed)
        samples = self._sample(old, places, resampling), self._sample(new, places, resampling)
        if not self.has_texts and are_other_responses(*samples):
            return None
        both, gold = samples[0].scores.covered & samples[1].scores.covered, one_gold(*samples)
        before, after = (Sample(s.scores.on(both), gold, resampling) for s in samples)
        unscored = np.isnan(self.score[old]).astype(float), np.isnan(self.score[new]).astype(float)
        by_value, random = (before.scores, after.scores), self._gold_is_random(before, after)
        _, first, question = np.unique(self.question[old], return_index=True, return_inverse=True)

        def as_runs(scores: Ratings, entries: Ints) -> Ratings:
            runs = scores.keep(self.is_a_run[entries[scores.item]])
            return replace(runs, item=first[question[runs.item]], coder=runs.item)

        runs = as_runs(before.scores, old), as_runs(after.scores, new)
        whole = (
            self._as_ranked(replace(samples[0], gold=gold), old, places),
            self._as_ranked(replace(samples[1], gold=gold), new, places),
        )
        return Sides(before, after, True, by_value, unscored, random, whole, runs)

    def _everything(self, old: Ints, new: Ints, seed: int) -> Sides:
        entries = np.r_[old, new]
        is_new, resampling = np.arange(len(entries)) >= len(old), self._resampling(entries, seed)
        first, second = np.flatnonzero(~is_new), np.flatnonzero(is_new)
        before, after = self._sample(old, first, resampling), self._sample(new, second, resampling)
        missing = np.isnan(self.score[entries])
        unscored = np.where(is_new, np.nan, missing), np.where(is_new, missing, np.nan)
        by_value, random = (before.scores, after.scores), self._gold_is_random(before, after)
        whole = self._as_ranked(before, old, first), self._as_ranked(after, new, second)
        return Sides(before, after, False, by_value, unscored, random, whole)

    def _as_ranked(self, sample: Sample, entries: Ints, places: Ints) -> Sample:
        return replace(sample, unscored=places[self.is_unscored[entries]]).counting_unscored()

    def _resampling(self, entries: Ints, seed: int) -> Resampling:
        return Resampling(self.group[entries], seed, responses=self.response[entries])

    def _sample(self, entries: Ints, places: Ints, resampling: Resampling) -> Sample:
        """These entries at these places, each with its item's gold."""
        assert resampling.groups is not None
        size, score = len(resampling.groups), self.score[entries]
        scores = Ratings(self.scale, size, places, np.zeros_like(places), score)

        def placed(ratings: Ratings) -> Gold:
            rated = ratings.covered[self.item[entries]]
            copies = pd.DataFrame(
                {"item": self.item[entries[rated]], "place": places[rated]}
            ).merge(pd.DataFrame({"item": ratings.item, "rating": np.arange(len(ratings))}))
            place, rating = copies[["place", "rating"]].to_numpy().T
            return Gold(ratings.scale, size, place, ratings.coder[rating], ratings.value[rating])

        gold = None
        if self.gold:
            unsettled = self.gold.unsettled and placed(self.gold.unsettled)
            gold = replace(placed(self.gold), averaged=self.gold.averaged, unsettled=unsettled)
        return Sample(scores.keep(~np.isnan(score)), gold, resampling)

    def _gold_is_random(self, *samples: Sample) -> bool:
        """More labels in one period than in another can make all of them look picked. It is enough
        that they are a fair sample on each side."""
        if self.gold is None or self.gold.random:
            return True
        return not any(
            unlike_the_rest(
                s.matched.covered,
                [s.scores],
                s.resampling.groups,
                s.resampling.responses,
                len(samples),
            )
            for s in samples
        )


@dataclass(frozen=True, eq=False)
class Lineage:
    """A `history`, its `periods`, and the judge's `versions` by the period in which each began."""

    history: History
    periods: Periods
    versions: dict[int, Condition]


def lineage_of(study: Study, condition: Condition) -> Lineage | None:
    """The condition, with those that it replaced or that replaced it. None under two periods."""
    if (periods := periods_of(study)) is None:
        return None
    versions = versions_in_turn(study, condition)
    rows = [timed_rows(study, periods, version) for version in versions]
    row, order = (np.concatenate(column) for column in zip(*rows, strict=True))
    used, period = np.unique(periods.of_decision[row], return_inverse=True)
    if len(used) < 2:
        return None
    by_time = np.argsort(period, kind="stable")
    row, order = row[by_time], order[by_time]
    item = study.decisions["item"].array.codes[row].astype(np.int64)
    response = study.responses.by_id_and_text[item]
    question = rank_codes(2 * response + order)[0]
    has_gold = any(usable_gold(study, version) for version in versions)
    gold = _all_gold(study, condition.criterion) if has_gold else None
    history = History(
        condition.scale,
        period[by_time],
        study.decisions["score"].to_numpy()[row],
        item,
        response,
        question,
        response if study.groups is None else study.groups[item],
        gold and gold.on(unseen_by_all(study, versions)),
        _superseded(study, row, question),
        study.responses.have_texts,
    )
    began = np.searchsorted(used, [periods.of_decision[row].min() for row, _ in rows])
    names, starts = [periods.names[at] for at in used], [periods.starts[at] for at in used]
    at_work = Periods(names, starts, history.period, periods.dated)
    return Lineage(history, at_work, dict(zip(began.tolist(), versions, strict=True)))


def _superseded(study: Study, row: Ints, question: Ints) -> Bools:
    if "time" not in study.decisions or not any(batch.suffix for batch in study.batches):
        return np.zeros(len(row), bool)
    decisions = study.decisions.iloc[row]
    turn = pd.Series(pd.Index([b.id for b in study.batches]).get_indexer(decisions["batch"]))
    day = decisions["time"].dt.floor("D").set_axis(turn.index)
    return (turn < turn.groupby([question, day]).transform("max")).to_numpy()


def _all_gold(study: Study, criterion: str | None) -> Gold | None:
    """With the labels that the study leaves aside as picked, since they may be a random sample of
    their own period."""
    gold = study.gold_for(criterion)
    if gold is None or not gold.left_aside:
        return gold
    whole = study.every_rating(criterion)
    return whole and replace(whole, random=False)
