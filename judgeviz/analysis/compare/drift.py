"""Whether a judge has changed between two studies, on the same items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.head_to_head import Difference, HeadToHead, Side, moves
from judgeviz.analysis.scorecard.findings import THRESHOLDS, magnitude
from judgeviz.arrays import Floats, Ints
from judgeviz.errors import InputError
from judgeviz.metrics.item_errors import fixed_and_broken
from judgeviz.metrics.metric import Quantity, mean_estimate
from judgeviz.metrics.readouts import Accuracy
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.resampling import Estimate, ratio
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor, apart_from
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.kinds import kind_of
from judgeviz.study.same_items import same_items
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text

_SHIFT, _MORE_CHANGES, _LEAST_ITEMS, _LEAST_LABELS = 0.05, 0.03, 30, 20
# A job that runs often meets false alarms often, so this is stricter than the usual 5%.
_LEVEL = 0.01
_MANY_CHANGES = 0.25
_UNRELATED = (
    "The new scores hardly follow the old, so it has changed or it disagrees with itself. Gold, or "
    "a second run on each side, would tell which."
)
_PERCENT = Quantity("", percent=True)
# What two conditions of one judge may differ in and still be paired, the least first.
_ALLOWED: tuple[tuple[Factor, ...], ...] = (
    (),
    ("temperature", "settings"),
    ("temperature", "settings", "scale"),
    ("temperature", "settings", "scale", "variant"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """Whether a judge has changed between two sets of scores. A is the newer side of the `contest`,
    and `among` is how many such are tested together."""

    contest: HeadToHead
    among: int = 1

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    @cached_property
    def shift(self) -> Estimate:
        """Of the mean score, as a share of the scale's width."""
        new, old = self.contest.pairing.by_value
        if not (self._comparable and new.scale.ordered):
            return Estimate()
        moved = (new.means - Grid(new.scale, old.scale).in_judge_units(old.means)) / new.scale.width
        return mean_estimate(new.covered, moved[new.covered], self.contest.pairing.a.resampling)

    @cached_property
    def agreement(self) -> Difference | None:
        """With gold, where there is enough. A judge that has collapsed counts as a guess."""
        pairing, metric = self.contest.pairing, self.contest.main.metric
        rated = pairing.a.matched.covered
        if not (self._comparable and self.contest.with_gold and rated.sum() >= _LEAST_LABELS):
            return None
        if self.contest.main.gap.defined:
            return self.contest.main
        accuracy = Accuracy(metric, rated, pairing.a.gold, pairing.a.resampling)
        new, old = (accuracy.draws([side.scores]) for side in (pairing.a, pairing.b))
        gap = metric.gap(new, old, accuracy.resampler)
        return (
            Difference(metric, accuracy.estimate(new), accuracy.estimate(old), gap)
            if gap.defined
            else None
        )

    @cached_property
    def spread(self) -> Estimate:
        """The change in how far grades lie from their mean, as a share of the scale's width."""
        new, old = self.contest.pairing.by_value
        if not (self._comparable and kind_of(new.scale) == "graded"):
            return Estimate()
        sides = new, replace(old, value=Grid(new.scale, old.scale).in_judge_units(old.value))
        now, before = (replace(s, value=np.abs(s.value - s.value.mean())).means for s in sides)
        wider = (now - before)[new.covered] / new.scale.width
        return mean_estimate(new.covered, wider, self.contest.pairing.a.resampling)

    @cached_property
    def more_unscored(self) -> Estimate:
        """The rise in the share of decisions with no score, on the items that both were asked."""
        new, old = self.contest.a, self.contest.b
        place = same_items(new.study, old.study)
        rise = _unscored_share(new) - np.append(_unscored_share(old), np.nan)[place]
        if (asked := np.isfinite(rise)).sum() < _LEAST_ITEMS:
            return Estimate()
        return mean_estimate(asked, rise[asked], self.contest.pairing.a.resampling)

    @cached_property
    def more_changes(self) -> Estimate:
        """How much more often an old and a new decision differ than two runs of one side do."""
        new, old = self.contest.pairing.by_value
        if not self._comparable or (items := new.counts > 1).sum() < _LEAST_ITEMS:
            return Estimate()
        grid, runs = Grid(new.scale, old.scale), new.counts[items]
        a, b = (
            pd.Series(scores.item * grid.size + side.bins(scores.value)).value_counts()
            for scores, side in ((new, grid.judge), (old, grid.gold))
        )
        # Twice the equal pairs within a side, less twice those across, is a sum of squares.
        apart = a.sub(b, fill_value=0)
        size = new.study_size
        squares, own = (
            np.bincount(cells.index // grid.size, cells**2, size)[items]
            for cells in (apart, pd.concat([a, b]))
        )
        within, across = (own - 2 * runs) / (2 * runs * (runs - 1)), (own - squares) / (2 * runs**2)
        return mean_estimate(items, within - across, self.contest.pairing.a.resampling)

    @cached_property
    def reasons(self) -> list[str]:
        return list(self._reasons())

    @property
    def drifted(self) -> bool | None:
        """None where it cannot be told."""
        few = self.contest.pairing.a.scores.covered.sum() < _LEAST_ITEMS
        unsure = few or not self._comparable or self._is_unrelated
        return True if self.reasons else None if unsure else False

    @cached_property
    def fixed_and_broken(self) -> tuple[Ints, Ints]:
        """Among the newer study's items."""
        pairing, told = self.contest.pairing, self._comparable and self.contest.with_gold
        fixed, broken = fixed_and_broken(pairing.b.matched, pairing.a.matched)
        return np.flatnonzero(fixed & told), np.flatnonzero(broken & told)

    @property
    def headline(self) -> str:
        new, old = self.contest.a.name, self.contest.b.name
        if self.drifted is None:
            return f"Whether {new} has drifted from {old} cannot be told."
        new = f"The{new[3:]}" if new.startswith("the new ") else new
        return (
            f"{new} has drifted from {old}."
            if self.drifted
            else f"{new} shows no drift from {old}."
        )

    @property
    def detail(self) -> str:
        said = [f"{reason[0].upper()}{reason[1:]}." for reason in self.reasons]
        if self.drifted is None:
            said.append(
                _UNRELATED
                if self._is_unrelated
                else f"That needs {_LEAST_ITEMS} of the same items on both sides, each with its id."
            )
        elif not said and self.shift.defined:
            said.append(f"Its mean moved by {_PERCENT.with_interval(self.shift)} of the scale.")
        if self.drifted is False:
            said += self._untested()
        return " ".join([*said, self.repairs]).strip()

    @property
    def repairs(self) -> str:
        if not (self._comparable and self.contest.with_gold):
            return ""
        fixed, broken = map(len, self.fixed_and_broken)
        return (
            f"Against gold, {self.contest.a.name} fixes {counted(fixed, 'item')} and breaks "
            f"{broken:,}."
        )

    @property
    def message(self) -> str:
        return f"{self.headline} {self.detail} {self.contest.pairing.basis}"

    def table(self) -> pd.DataFrame:
        """Each metric on both sides, as text."""
        titles = {"A": "New", "B": "Old", "A less B (95%)": "Change (95%)"}
        table = self.contest.to_frame().rename(columns=titles)[
            ["Metric", "Old", "New", "Change (95%)", "Reading"]
        ]
        return table.assign(
            Reading=table["Reading"].str.replace("A is", "new is").str.replace("B is", "old is")
        )

    def to_dict(self) -> dict[str, Any]:
        contest, ids = self.contest, self.contest.a.study.items.index
        return {
            "criterion": contest.a.condition.criterion,
            "old": contest.b.condition.id,
            "new": contest.a.condition.id,
            "paired": contest.pairing.paired,
            "items": int(contest.pairing.a.scores.covered.sum()) * contest.pairing.paired,
            "drift": self.drifted,
            "message": self.message,
            "shift": self.shift.to_dict(),
            "spread": self.spread.to_dict(),
            "more_unscored": self.more_unscored.to_dict(),
            "more_changes": self.more_changes.to_dict(),
            "metrics": {
                d.metric.name: {
                    "old": d.b.to_dict(),
                    "new": d.a.to_dict(),
                    "change": d.gap.to_dict(),
                }
                for d in contest.differences
            },
            "fixed": ids[self.fixed_and_broken[0]].tolist(),
            "broken": ids[self.fixed_and_broken[1]].tolist(),
        }

    @property
    def _comparable(self) -> bool:
        pairing = self.contest.pairing
        return pairing.paired and comparable(pairing.a.scores.scale, pairing.b.scores.scale)

    @cached_property
    def _share_changed(self) -> float | None:
        """Of the items, where single runs give nothing to hold it against."""
        if self.more_changes.defined or not (moved := moves(self.contest)):
            return None
        return moved.changed_level / len(moved.matched.items)

    @cached_property
    def _is_unrelated(self) -> bool:
        """Without gold or runs, a wholly changed judge looks like one that is all noise."""
        new, old = self.contest.pairing.a, self.contest.pairing.b
        few = new.scores.covered.sum() < _LEAST_ITEMS
        if few or self.agreement or (self._share_changed or 0) <= _MANY_CHANGES:
            return False
        metric = METRICS["spearman" if new.scores.scale.ordered else "kappa"]
        old_as_gold = Sample(new.scores, old.scores, new.resampling)
        return metric.estimate(old_as_gold).value < THRESHOLDS.uninformative

    def _untested(self) -> Iterator[str]:
        if not (self.agreement and self.agreement.gap.has_interval):
            yield (
                f"Agreement with gold is untested: that needs {_LEAST_LABELS} items whose gold "
                "and scores vary."
            )
        if self._share_changed is not None:
            yield (
                f"{self._share_changed:.0%} of the items changed level. "
                "Whether that is more than its own runs differ by takes two runs on each side."
            )

    def _reasons(self) -> Iterator[str]:
        def holds(estimate: Estimate) -> bool:
            return p_value(estimate) * self.among <= _LEVEL

        main, shift, changes = self.agreement, self.shift, self.more_changes
        spread, unscored = self.spread, self.more_unscored
        if main and main.gap.high < 0 and holds(main.gap):
            metric = main.metric
            yield (
                f"{metric.in_a_sentence} fell from {metric.text(main.b)} to {metric.text(main.a)}, "
                f"a change of {metric.with_interval(main.gap)}"
            )
        if magnitude(shift).low > _SHIFT and holds(shift):
            way = "rose" if shift.value > 0 else "fell"
            yield f"its mean {way} by {_PERCENT.with_interval(magnitude(shift))} of the scale"
        if magnitude(spread).low > _SHIFT and holds(spread):
            yield (
                f"its scores lie {_PERCENT.with_interval(magnitude(spread))} of the scale "
                f"{'further from' if spread.value > 0 else 'nearer to'} their mean"
            )
        if unscored.low > _SHIFT and holds(unscored):
            yield f"it leaves {_PERCENT.with_interval(unscored)} more of its decisions unscored"
        if changes.low > _MORE_CHANGES and holds(changes):
            yield (
                f"{_PERCENT.with_interval(changes)} more decisions changed than its own runs "
                "differ on"
            )


def _unscored_share(side: Side) -> Floats:
    """For each of its study's items, NaN where it was not asked."""
    decided = side.study.decided(side.condition).astype(float)
    return ratio(decided - side.study.scores(side.condition).counts, decided)


def compare_studies(
    old: Study, new: Study, *, pairs: Mapping[str, str] | None = None, seed: int = 0
) -> list[Drift]:
    """For each judge and criterion that both have: what moved, and whether that is drift.

    Parameters
    ----------
    old, new
        Two versions or months. They may be one study, with `pairs`.
    pairs
        An old judge's new name. Two studies with one judge each need none.
    seed
        Moves the intervals.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> march = pd.DataFrame({"item": range(40), "judge": "mine", "score": [1, 2, 3, 4] * 10})
    >>> april = march.assign(score=march["score"] + 1)
    >>> old, new = (judgeviz.read_study(month, scale="1-5") for month in (march, april))
    >>> [found.drifted for found in judgeviz.compare_studies(old, new)]
    [True]
    """
    before, after = ([*dict.fromkeys(c.judge for c in s.design.plain)] for s in (old, new))
    for names, known in ((pairs or {}, before), ((pairs or {}).values(), after)):
        for name in (name for name in names if name not in known):
            raise InputError(f'There is no judge "{name}" to pair. There are: {", ".join(known)}.')
    renamed = pairs or (
        {before[0]: after[0]} if len(before) == len(after) == 1 else {j: j for j in before}
    )
    found = [
        (earlier, later)
        for earlier in old.design.plain
        if earlier.judge in renamed
        and (later := counterpart(old, earlier, new, renamed[earlier.judge]))
    ]
    if not found:
        criteria = [
            listed([name or "no criterion" for name in s.criteria] or ["nothing"])
            for s in (old, new)
        ]
        raise InputError(
            f"No condition can be paired. The old has {listed(before or ['no judge'])} on "
            f"{criteria[0]}, and "
            f"the new {listed(after or ['no judge'])} on {criteria[1]}. Pair a renamed judge "
            "as OLD=NEW."
        )

    def side(study: Study, condition: Condition, when: str, other: Condition) -> Side:
        return Side(
            study,
            condition,
            f"the {when} " * (condition.judge == other.judge) + study.labels.full(condition),
        )

    return [
        Drift(HeadToHead(side(new, b, "new", a), side(old, a, "old", b), seed), len(found))
        for a, b in found
    ]


def counterpart(study: Study, condition: Condition, other: Study, judge: str) -> Condition | None:
    """That judge's condition on the same criterion, if one alone is the nearest on both sides."""
    lone = len(study.criteria) == len(other.criteria) == 1 and None in (
        *study.criteria,
        *other.criteria,
    )
    criterion = other.criteria[0] if lone else condition.criterion
    wanted = replace(condition, judge=judge, criterion=criterion)
    for factors in _ALLOWED:
        theirs = _alike(other.design.plain, wanted, factors)
        if theirs:
            sure = (
                not factors
                or len(theirs) == len(_alike(study.design.plain, condition, factors)) == 1
            )
            return theirs[0] if sure else None
    return None


def _alike(
    among: Sequence[Condition], to: Condition, factors: tuple[Factor, ...]
) -> list[Condition]:
    return [
        c
        for c in among
        if c.judge == to.judge and apart_from(c, *factors) == apart_from(to, *factors)
    ]
