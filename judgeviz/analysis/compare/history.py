"""One judge's decisions in the order of time, followed through changes of its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.change import Sides
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.results import per_study
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import grouped
from judgeviz.study.gold import Gold
from judgeviz.study.pairing import pair
from judgeviz.study.periods import Periods, periods_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.sampling import unlike_the_rest
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# A date or a version number at the end of a model's name.
_VERSION = re.compile(r"(?i)(?:[-_@: .](?:v?\d+|latest|preview))+$")
# With this many periods to an item, a condition has been watched on a fixed set.
_PERIODS_OF_A_FIXED_SET = 1.5


@dataclass(frozen=True, eq=False)
class History:
    """An entry for each decision, the earliest first. Each counts once, in its own `period`.

    `score` is NaN for an unscored one. `response` is equal where the same response was judged,
    `question` where it was also shown in the same order, and `group` where entries are resampled
    together. `item` indexes the study's items, as `gold` does.
    """

    scale: Scale
    period: Ints
    score: Floats
    item: Ints
    response: Ints
    question: Ints
    group: Ints
    gold: Gold | None

    @property
    def size(self) -> int:
        """How many periods it spans."""
        return int(self.period[-1]) + 1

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
        common = None
        old, new = self._paired(before[::-1], after)
        if len(old):
            common = self._sides(old, new, seed, same_responses=True)
        if len(old) and len(pd.unique(self.response[old])) == len(
            pd.unique(self.response[first:last])
        ):
            return common, None
        return common, self._sides(before, after, seed, same_responses=False)

    def _paired(self, before: Ints, after: Ints) -> tuple[Ints, Ints]:
        """As many entries from each side for each question that both have, in the same order.

        Those that are given first are kept.
        """
        size, sides = int(self.question.max()) + 1, {"old": before, "new": after}
        asked = {
            name: Ratings(self.scale, size, self.question[at], np.arange(len(at)), self.score[at])
            for name, at in sides.items()
        }
        kept = pair(asked).scores
        old, new = (
            sides[name][runs.coder[np.lexsort((runs.coder, runs.item))]]
            for name, runs in kept.items()
        )
        return old, new

    def _sides(self, old: Ints, new: Ints, seed: int, same_responses: bool) -> Sides:
        entries = old if same_responses else np.r_[old, new]
        places = np.arange(len(old)), np.arange(len(entries) - len(new), len(entries))
        resampling = Resampling(self.group[entries], seed)
        before, after = (
            self._sample(side, at, resampling) for side, at in zip((old, new), places, strict=True)
        )
        unscored = np.full((2, len(entries)), np.nan)
        unscored[0, places[0]], unscored[1, places[1]] = map(
            np.isnan, (self.score[old], self.score[new])
        )
        if same_responses:
            both = before.scores.covered & after.scores.covered
            gold = _either(after.gold, before.gold)
            before, after = (Sample(s.scores.on(both), gold, resampling) for s in (before, after))
        return Sides(
            before,
            after,
            same_responses,
            (before.scores, after.scores),
            (unscored[0], unscored[1]),
            self._gold_is_random(before, after),
            self.response[entries],
        )

    def _sample(self, entries: Ints, places: Ints, resampling: Resampling) -> Sample:
        """These entries at these places, each with its item's gold."""
        assert resampling.groups is not None
        size, score = len(resampling.groups), self.score[entries]
        scores = Ratings(self.scale, size, places, np.zeros_like(places), score)
        gold = None
        if self.gold:
            rated = self.gold.covered[self.item[entries]]
            copies = pd.DataFrame(
                {"item": self.item[entries[rated]], "place": places[rated]}
            ).merge(pd.DataFrame({"item": self.gold.item, "rating": np.arange(len(self.gold))}))
            place, rating = copies[["place", "rating"]].to_numpy().T
            gold = Ratings(
                self.gold.scale, size, place, self.gold.coder[rating], self.gold.value[rating]
            )
        return Sample(scores.keep(~np.isnan(score)), gold, resampling)

    def _gold_is_random(self, *samples: Sample) -> bool:
        """More labels in one period than in another can make all of them look picked. It is enough
        that they are a fair sample on each side."""
        if self.gold is None or self.gold.random:
            return True
        return not any(
            unlike_the_rest(s.matched.covered, [s.scores], s.resampling.groups, len(samples))
            for s in samples
        )


@dataclass(frozen=True, eq=False)
class Lineage:
    """A `history`, with the study's number for each of its `periods`, and the `versions` of the
    judge by the period in which each began."""

    history: History
    periods: Ints
    versions: dict[int, Condition]


def lineage_of(study: Study, condition: Condition) -> Lineage | None:
    """The condition, with those that it replaced or that replaced it. None under two periods."""
    if (periods := periods_of(study)) is None:
        return None
    versions = _versions(study).get(condition, [condition])
    rows = [_timed_rows(study, periods, version) for version in versions]
    row, order = (np.concatenate(column) for column in zip(*rows, strict=True))
    used, period = np.unique(periods.of_decision[row], return_inverse=True)
    if len(used) < 2:
        return None
    by_time = np.argsort(period, kind="stable")
    row, order = row[by_time], order[by_time]
    item = study.decisions["item"].array.codes[row].astype(np.int64)
    response, group = _responses_and_groups(study, condition.criterion)
    has_gold = any(usable_gold(study, version) for version in versions)
    history = History(
        condition.scale,
        period[by_time],
        study.decisions["score"].to_numpy()[row],
        item,
        response[item],
        rank_codes(2 * response[item] + order)[0],
        group[item],
        study.gold_for(condition.criterion) if has_gold else None,
    )
    began = np.searchsorted(used, [periods.of_decision[row].min() for row, _ in rows])
    return Lineage(history, used, dict(zip(began.tolist(), versions, strict=True)))


def _timed_rows(study: Study, periods: Periods, condition: Condition) -> tuple[Ints, Ints]:
    """The condition's rows of decisions that have a period, and the order of each in a pair."""
    parts = study.design.orders.get(condition, [condition])
    rows = [study.decisions_of(part).index.to_numpy() for part in parts]
    row, order = np.concatenate(rows), np.repeat(range(len(rows)), list(map(len, rows)))
    timed = periods.of_decision[row] >= 0
    return row[timed], order[timed]


@per_study
def _responses_and_groups(study: Study, criterion: str | None) -> tuple[Ints, Ints]:
    """For each item, a number for its response and one for the items that it is resampled with."""
    items = np.arange(len(study.items))
    return items, items if study.groups is None else study.groups


@dataclass(frozen=True, eq=False)
class _Span:
    """When a condition judged, and what."""

    condition: Condition
    first: int
    last: int
    responses: Bools
    on_a_fixed_set: bool

    def may_lead_to(self, later: "_Span") -> bool:
        """Two conditions that each judged the same responses once are rivals, and not versions."""
        if not (self.first < later.first and self.last < later.last):
            return False
        shared = np.count_nonzero(self.responses & later.responses)
        return self.on_a_fixed_set or bool(2 * shared < np.count_nonzero(later.responses))


def _is_next_version(earlier: _Span, later: _Span) -> bool:
    """The two may overlap, as they do while a new version is rolled out."""
    old, new = (span.condition for span in (earlier, later))
    same_model = _VERSION.sub("", old.judge) == _VERSION.sub("", new.judge)
    return same_model and old.variant == new.variant and earlier.may_lead_to(later)


def _takes_over(earlier: _Span, later: _Span) -> bool:
    """Another judge or prompt. One trial of it on a fixed set is not a takeover."""
    if earlier.last > later.first or earlier.on_a_fixed_set != later.on_a_fixed_set:
        return False
    return earlier.may_lead_to(later)


@per_study
def _versions(study: Study) -> dict[Condition, list[Condition]]:
    """For each condition that replaced another or was replaced, all of its line in order."""
    periods = periods_of(study)
    assert periods is not None
    lines: dict[Condition, list[Condition]] = {}
    for alike in grouped(study.design.plain, "judge", "variant").values():
        spans = [span for c in alike if len(alike) > 1 and (span := _span(study, periods, c))]
        following: dict[_Span, _Span] = {}
        for follows in (_is_next_version, _takes_over):
            following |= _sure_links(spans, follows, following)
        for span in following.keys() - set(following.values()):
            line = [span]
            while line[-1] in following:
                line.append(following[line[-1]])
            conditions = [member.condition for member in line]
            lines |= dict.fromkeys(conditions, conditions)
    return lines


def _sure_links(
    spans: list[_Span], follows: Callable[[_Span, _Span], bool], known: dict[_Span, _Span]
) -> dict[_Span, _Span]:
    """Each span's successor: the first to follow it, unless several begin together."""
    taken = set(known.values())
    links = pd.DataFrame(
        [
            (earlier, later, earlier.last, later.first)
            for earlier, later in permutations(spans, 2)
            if earlier not in known and later not in taken and follows(earlier, later)
        ],
        columns=["earlier", "later", "ended", "began"],
    )
    links = links[links["began"] == links.groupby("earlier", sort=False)["began"].transform("min")]
    links = links[links["ended"] == links.groupby("later", sort=False)["ended"].transform("max")]
    unsure = links.duplicated("earlier", keep=False) | links.duplicated("later", keep=False)
    return dict(zip(links["earlier"][~unsure], links["later"][~unsure], strict=True))


def _span(study: Study, periods: Periods, condition: Condition) -> _Span | None:
    row = _timed_rows(study, periods, condition)[0]
    if not len(row):
        return None
    period, item = periods.of_decision[row], study.decisions["item"].array.codes[row]
    response = _responses_and_groups(study, condition.criterion)[0][item]
    judged = np.bincount(response, minlength=len(study.items)) > 0
    visits = len(pd.unique(response * len(periods.names) + period))
    fixed = visits >= _PERIODS_OF_A_FIXED_SET * judged.sum()
    return _Span(condition, int(period.min()), int(period.max()), judged, bool(fixed))


def _either(first: Ratings | None, second: Ratings | None) -> Ratings | None:
    """The first gold, with the second's ratings of the places that it lacks."""
    if first is None or second is None:
        return None
    rest = second.on(~first.covered)
    item, coder, value = (np.r_[vars(first)[n], vars(rest)[n]] for n in ("item", "coder", "value"))
    return replace(first, item=item, coder=coder, value=value)
