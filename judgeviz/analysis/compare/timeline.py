"""When a judge or the responses that it judged changed, and which of the two it was."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import auto
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.change import ChangeOutcome, JudgeChange, judge_change
from judgeviz.analysis.compare.change_tests import MARGIN, STRICT_LEVEL, Strength
from judgeviz.analysis.compare.history import History, lineage_of
from judgeviz.analysis.compare.levels import item_levels
from judgeviz.arrays import Floats, totals
from judgeviz.codes import PlainEnum
from judgeviz.metrics.item_errors import item_errors
from judgeviz.results import per_study
from judgeviz.stats.agreement import at_least_wilson
from judgeviz.stats.change_points import PeriodSums, change_points
from judgeviz.stats.enough import shortfall
from judgeviz.stats.resampling import Estimate, ratio
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.periods import periods_of
from judgeviz.study.review import AcceptedChange
from judgeviz.study.study import Study
from judgeviz.tables import tidy

# Later data can move the date of a change, which is then still the one that was accepted.
_SAME_CHANGE_WITHIN = timedelta(days=7)
_MOST_LABELS_SEARCHED = 10


class Cause(PlainEnum):
    JUDGE = auto()
    RESPONSES = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class DatedChange:
    """A change that began in the `period` with this number, whose first day is `since` (ISO).

    `renamed` has the judge's old and new condition, if one replaced the other then. `accepted` is
    the team's record that it knows of the change.
    """

    period: int
    since: str
    cause: Cause
    measured: JudgeChange
    renamed: tuple[Condition, Condition] | None = None
    accepted: AcceptedChange | None = None


@dataclass(frozen=True)
class TimeCheck:
    """A judge's record over the `periods` with these names, under each of its `versions`.

    The names are ISO dates if the periods are `dated`, and otherwise those of batches.

    `changes` has every change, the earliest first. `halves` sets the later half against the earlier
    half of the periods since the judge last changed, and is None if that is a single period.
    """

    periods: list[str]
    dated: bool
    versions: list[Condition]
    changes: list[DatedChange]
    halves: JudgeChange | None
    earlier_half: list[str]
    lower_is_better: bool
    raters_name: str

    @property
    def drifts(self) -> list[DatedChange]:
        """The judge's own changes that nobody has accepted, the earliest first."""
        return [c for c in self.changes if c.cause is Cause.JUDGE and not c.accepted]

    @property
    def doubts(self) -> list[DatedChange]:
        """Other changes, at which a change of the judge is not ruled out."""
        return [c for c in self.changes if c.measured.drifted is None and not c.accepted]

    @property
    def open_question(self) -> tuple[JudgeChange, list[str]] | None:
        """The test that more evidence should go to, and the periods on its earlier side."""
        if not self.doubts:
            return (self.halves, self.earlier_half) if self.halves else None
        doubt = self.doubts[-1]
        start = max((c.period for c in self.changes if c.period < doubt.period), default=0)
        return doubt.measured, self.periods[start : doubt.period]

    @property
    def steady(self) -> bool:
        """Whether intervals rule out a change of the judge, other than the accepted ones."""
        same = self.halves is not None and self.halves.outcome is ChangeOutcome.SAME
        return same and not self.drifts and not self.doubts


def time_check(study: Study, condition: Condition, seed: int = 0) -> TimeCheck | None:
    """Whether the judge was steady over time. None where it judged in under two periods."""
    if periods_of(study) is None:
        return None
    return _time_check(study, condition, seed)


def changes_in(history: History, seed: int = 0) -> dict[int, JudgeChange]:
    """Each period in which something changed, tested against the periods since the last change.

    A quick search of each period's sums proposes the dates, and `judge_change` decides.
    """
    tests = _tests_made(history)
    splits = change_points(list(_series(history)), MARGIN / 2, tests, STRICT_LEVEL)

    @cache
    def tested(start: int, split: int, end: int) -> JudgeChange:
        return judge_change(*history.sides(start, split, end, seed), tests)

    while True:
        changes, judge_began = {}, 0
        for start, split, end in zip(
            [0, *splits], splits, [*splits[1:], history.size], strict=False
        ):
            change = tested(start, split, end)
            if change.drifted is None and judge_began < start:
                # Other responses came in between, but the judge's earlier work is still its own.
                longer = tested(judge_began, split, end)
                if longer.same_responses and longer.drifted is not None:
                    change = longer.with_means_of(change)
            changes[split] = change
            judge_began = split if change.drifted else judge_began
        if not (idle := [split for split, change in changes.items() if not cause_of(change)]):
            return changes
        # Its neighbours then have more periods to stand on, and are tested again.
        splits.remove(idle[0])


def cause_of(change: JudgeChange) -> Cause | None:
    """None where nothing clearly changed."""
    scores, gold, level = change.scores, change.gold, change.level
    if change.drifted:
        return Cause.JUDGE
    if gold and gold.clear:
        return Cause.RESPONSES
    if not (scores and scores.clear):
        return None
    if gold and gold.strength is Strength.POSSIBLE and gold.change.sign == scores.change.sign:
        return Cause.RESPONSES
    too_far_for_the_judge = (
        level and not level.change.low <= scores.change.value <= level.change.high
    )
    return Cause.RESPONSES if too_far_for_the_judge and change.drifted is False else Cause.UNKNOWN


@per_study
def by_period(study: Study, condition: Condition, seed: int = 0) -> pd.DataFrame:
    """A row for each period of a `time_check`, with its `decisions` and how many are `labelled`.

    The estimates are the judge's mean `score`, `gold`'s mean, the mean `error` and the share
    `unscored`. The first three are in the judge's units for grades, and otherwise shares.
    """
    lineage = lineage_of(study, condition)
    assert lineage is not None
    history, scale = lineage.history, condition.scale
    measures = _measures(history)
    is_graded = kind_of(scale) == "graded"
    width, low = (scale.width, scale.low) if is_graded else (1, 0)
    units = {"score": (width, low), "gold": (width, low), "error": (width, 0), "unscored": (1, 0)}
    columns = {}
    for name, values in measures.items():
        means = _period_means(history, values, seed, is_share=name == "unscored" or not is_graded)
        columns[name] = [mean.scaled(*units[name]) for mean in means]
    counts = np.bincount(history.period), totals(history.period, history.whole.matched.covered)
    return tidy(
        {"period": name, "decisions": int(counts[0][at]), "labelled": int(counts[1][at])}
        | {measure: means[at] for measure, means in columns.items()}
        for at, name in enumerate(lineage.periods.names)
    )


@per_study
def _time_check(study: Study, condition: Condition, seed: int) -> TimeCheck | None:
    if (lineage := lineage_of(study, condition)) is None:
        return None
    history, versions = lineage.history, list(lineage.versions.values())
    periods = lineage.periods
    renamings = dict(zip(list(lineage.versions)[1:], pairwise(versions), strict=True))
    changes = [
        DatedChange(period, str(periods.starts[period]), cause, change, renamings.get(period))
        for period, change in changes_in(history, seed).items()
        if (cause := cause_of(change))
    ]
    start = max((change.period for change in changes if change.cause is Cause.JUDGE), default=0)
    halves, middle = None, (start + history.size) // 2
    if history.size - start > 1:
        sides = history.sides(start, middle, history.size, seed)
        halves = judge_change(*sides, _tests_made(history))
    return TimeCheck(
        periods.names,
        periods.dated,
        versions,
        _with_accepted(changes, study, versions),
        halves,
        periods.names[start:middle],
        study.lower_is_better(condition.criterion),
        study.raters_name,
    )


def _tests_made(history: History) -> int:
    """What to divide a test's level by, for every date that is tried and for every audit.

    A study may be audited after each period for ever. The audits get 1, 1/3, 1/6 and so on of the
    level, which add up to no more than twice it.
    """
    return (history.size - 1) * math.comb(history.size, 2)


def _with_accepted(
    changes: list[DatedChange], study: Study, versions: Sequence[Condition]
) -> list[DatedChange]:
    """Each acceptance covers one change, the nearest, so that a second one is still reported."""
    names = {(version.judge, version.criterion or "") for version in versions}
    covered: dict[int, AcceptedChange] = {}
    for accepted in study.review.accepted_changes:
        distances = {
            change.period: abs(date.fromisoformat(change.since) - accepted.since)
            for change in changes
            if change.measured.drifted is not False and change.period not in covered
        }
        near = [period for period, distance in distances.items() if distance <= _SAME_CHANGE_WITHIN]
        if near and (accepted.judge, accepted.criterion) in names:
            covered[min(near, key=distances.__getitem__)] = accepted
    return [replace(change, accepted=covered.get(change.period)) for change in changes]


def _measures(history: History) -> dict[str, Floats]:
    """Each decision's score, gold and error as shares of the scale, and whether it is unscored."""
    scale, matched = history.scale, history.whole.matched
    measures = {"unscored": np.isnan(history.score).astype(float)}
    if scale.ordered:
        measures["score"] = item_levels(history.whole.scores)
    if len(matched.items):
        measures["error"] = item_errors(matched).size
    if len(matched.items) and scale.ordered:
        measures["gold"] = np.full(len(history.score), np.nan)
        measures["gold"][matched.items] = scale.share(matched.truth)
        if kind_of(scale) != "graded":
            measures["gold"] = item_levels(matched.gold.held_to(scale))
    return measures


def _series(history: History) -> Iterator[PeriodSums]:
    """What would show a change: in all decisions, and in those on responses that came again."""
    measures, scale = _measures(history), history.scale
    series = list(measures.values())
    if "gold" in measures:
        score, gold = measures["score"], measures["gold"]
        beyond_gold = score - gold * np.nanstd(score) / max(float(np.nanstd(gold)), 1e-9)
        series += [beyond_gold, np.abs(beyond_gold - np.nanmean(beyond_gold))]
    if not scale.ordered:
        labels = pd.Series(history.score).value_counts().index[:_MOST_LABELS_SEARCHED]
        series += [np.where(np.isnan(history.score), np.nan, history.score == at) for at in labels]
    for values in series:
        yield PeriodSums.of(history.period, values, history.size)
    if np.bincount(history.question).max() == 1:
        return
    again = pd.Series(history.period).groupby(history.question).transform("nunique").to_numpy() > 1
    if kind_of(scale) == "graded" and len(history.whole.scores):
        series.append(np.abs(measures["score"] - np.nanmean(measures["score"])))
    series.append(_unlike_the_first(history))
    for values in series:
        period, question = history.period[again], history.question[again]
        yield PeriodSums.of(period, values[again], history.size, question)


def _unlike_the_first(history: History) -> Floats:
    """Whether each score differs from the first that its question got. The scores of single items
    can change while their mean stays."""
    scores = history.whole.scores.verdicts.on(history.is_a_run)
    level, question = scores.scale.bin(scores.value), history.question[scores.item]
    first = pd.Series(level).groupby(question).transform("first").to_numpy()
    unlike = np.full(len(history.score), np.nan)
    unlike[scores.item] = np.where(pd.Series(question).duplicated(), level != first, np.nan)
    return unlike


def _period_means(history: History, values: Floats, seed: int, is_share: bool) -> list[Estimate]:
    entry = np.flatnonzero(known := ~np.isnan(values))
    period, resampler = history.period[entry], replace(history.whole.resampling, seed=seed)(known)
    sums, counts = (resampler.counts(entry, period, history.size, w) for w in (values[entry], None))
    units = pd.DataFrame({"items": history.response[entry], "groups": history.group[entry]})
    sizes = units.groupby(period).nunique().reindex(range(history.size), fill_value=0)
    means = []
    for draws, (items, groups) in zip(ratio(sums, counts).T, sizes.to_numpy(), strict=True):
        mean = replace(resampler.estimate(draws), items=int(items))
        if shortfall(items, groups) or (mean.lacks_spread and not is_share):
            mean = mean.without_interval()
        means.append(at_least_wilson(mean) if is_share else mean)
    return means
