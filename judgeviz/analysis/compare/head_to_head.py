"""Two conditions head to head, on equal terms: each metric's difference, and what moved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.scorecard.ranking import rank_draws
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.item_errors import item_errors
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable, grid_size
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.pairing import pair as side_by_side
from judgeviz.study.ratings import Ratings
from judgeviz.study.same_items import is_numbered_by_row, same_items
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# As a share of the scale: a level of five is, and a rater more or less is not.
_DISPUTED = 0.15


@dataclass(frozen=True)
class Side:
    study: Study
    condition: Condition
    name: str


@dataclass(frozen=True)
class Sides:
    """Paired samples both index the first study's items, and resample alike. `by_value` are
    their scores on one scale, where two that were inferred may be one."""

    a: Sample
    b: Sample
    paired: bool
    basis: str
    by_value: tuple[Ratings, Ratings]


def pair(a: Side, b: Side, seed: int) -> Sides:
    """Sides that share too few items stay unpaired."""
    scale = _shared_scale(a, b)
    first, second = _sample(a, b, seed), _sample(b, a, seed + 1)

    def by_value(*samples: Sample) -> tuple[Ratings, Ratings]:
        new, old = (s.scores.within(scale) if scale else s.scores for s in samples)
        return new, old

    reread = (
        f" Their scales were read as {b.condition.scale} and {a.condition.scale}, so the "
        "scores are compared by value. If the range changed, read each file again with its scale."
    ) * bool(scale and not scale.labels)
    equal = list(
        side_by_side(
            {"a": first.scores, "b": _onto(second.scores, b.study, a.study)}
        ).scores.values()
    )
    fewest = equal[0].counts
    common = int(np.count_nonzero(fewest))
    sizes = [int(sample.scores.covered.sum()) for sample in (first, second)]
    if not common:
        common = int((first.scores.covered & _onto(second.scores, b.study, a.study).covered).sum())
        runs = min(sample.scores.usual_runs for sample in (first, second))
        first, second = (
            replace(sample, scores=sample.scores.keep(sample.scores.turn < runs))
            for sample in (first, second)
        )
        basis = (
            f"Not paired, since they share {common:,} of their {sizes[0]:,} and {sizes[1]:,} "
            "scored items, so part of any difference may lie in the items. Each item counts up to "
            f"{_runs(runs)}."
        )
        if a.study is not b.study and any(map(is_numbered_by_row, (a.study, b.study))):
            basis += " Row numbers are not ids, so give both files a column of ids."
        return Sides(first, second, False, basis + reread, by_value(first, second))

    groups = a.study.groups
    if groups is None and b.study.groups is not None:
        groups = b.study.groups[same_items(a.study, b.study)]
    gold, whose = _one_gold(
        a, b, first.gold, second.gold and _onto(second.gold, b.study, a.study), fewest > 0
    )
    first, second = (Sample(scores, gold, Resampling(groups, seed)) for scores in equal)
    runs = equal[0].usual_runs
    each = f"{_runs(runs)} each"
    if _in_both_orders(a, b):
        each = "both orders of each"
    elif fewest.sum() != runs * common:
        each = f"runs cut to the same number on each (mostly {runs})"
    sentences = [f"Paired on {common:,} common item{'s' * (common != 1)}, with {each}."]
    if max(sizes) > common:
        sentences.append(
            f"Left out: {sizes[0] - common:,} that only {a.name} scored, and {sizes[1] - common:,} "
            f"that only {b.name} did."
        )
    if gold and (rated := int(gold.covered[fewest > 0].sum())) < common:
        sentences.append(f"Gold covers {rated:,} of the common items.")
    sentences += [*whose, *_other_texts(a, b, fewest > 0)]
    return Sides(first, second, True, " ".join(sentences) + reread, by_value(first, second))


def _in_both_orders(*sides: Side) -> bool:
    return all(side.condition in side.study.design.orders for side in sides)


def _shared_scale(a: Side, b: Side) -> Scale | None:
    """A scale that is inferred follows the scores, and so would hide that they moved."""
    mine, theirs = a.condition, b.condition
    inferred = a.study is not b.study and (mine.scale_inferred or theirs.scale_inferred)
    return mine.scale.joined(theirs.scale) if inferred and mine.scale != theirs.scale else None


def _sample(side: Side, other: Side, seed: int) -> Sample:
    """A study with no gold of its own borrows the other's, for the items that are the same."""
    scores, scale = side.study.scores(side.condition), _shared_scale(side, other)
    own, borrowed = (s.study.gold_for(s.condition.criterion) for s in (side, other))
    gold = own or (borrowed and _onto(borrowed, other.study, side.study))
    golds = {rated.scale for rated in (own, borrowed) if rated}
    # Against gold on some other scale, each stays as its own audit has it.
    if scale and (scale.labels or not golds or scale in golds):
        scores = scores.within(scale)
        gold = gold.within(scale) if gold and gold.scale.joined(scale) == scale else gold
    usable = gold if gold and comparable(scores.scale, gold.scale) else None
    return Sample(scores, usable, Resampling(side.study.groups, seed))


def _onto(ratings: Ratings, source: Study, target: Study) -> Ratings:
    if source is target:
        return ratings
    return ratings.moved(same_items(source, target), len(target.items))


def _one_gold(
    a: Side, b: Side, first: Ratings | None, second: Ratings | None, common: Bools
) -> tuple[Ratings | None, list[str]]:
    """And a word on whose it is. Held each to its own, a change in gold would read as the
    judge's."""
    if not (first and second):
        return None, []
    for side, other in ((a, b), (b, a)):
        if side.study.gold_for(side.condition.criterion) is None:
            return first, [f"{side.name} has no gold, and is held to that of {other.name}."]
    owner, gold = max((a, first), (b, second), key=lambda own: own[1].covered[common].sum())
    apart = np.abs(first.scale.position(first.means) - second.scale.position(second.means))
    if not (differing := int((apart[common] > 1e-9).sum())):
        return gold, []
    # Either rating may be wrong there, or the id may have gone to another item.
    disputed = common & (apart > _DISPUTED)
    said = f"Gold differs on {counted(differing, 'item')}. Both are held to that of {owner.name}"
    less = f", less the {disputed.sum():,} on which it differs much" * bool(disputed.any())
    return gold.on(~disputed), [f"{said}{less}."]


def _other_texts(a: Side, b: Side, common: Bools) -> Iterator[str]:
    if a.study is b.study:
        return
    rows = np.flatnonzero(common), same_items(a.study, b.study)[common]
    for column in a.study.items.columns.intersection(b.study.items.columns):
        texts = pd.DataFrame(
            {n: side.study.items[column].to_numpy()[rows[n]] for n, side in enumerate((a, b))}
        )
        known = texts.dropna()
        if differing := np.count_nonzero(known.iloc[:, 0] != known.iloc[:, 1]):
            yield f'{differing:,} items with the same id differ in "{column}".'


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"


@dataclass(frozen=True)
class Difference:
    metric: Metric
    a: Estimate
    b: Estimate
    gap: Estimate

    @property
    def sign(self) -> int:
        """0 unless the whole interval is on one side."""
        return int(self.gap.low > 0) - int(self.gap.high < 0)

    @property
    def reading(self) -> str:
        if not self.gap.has_interval:
            return "cannot be compared"
        if not self.sign:
            return "no clear difference"
        if self.metric.better:
            return f"{'A' if self.sign == self.metric.better else 'B'} is better"
        return f"{'A' if self.sign > 0 else 'B'} is higher"

    def cells(self) -> dict[str, str]:
        return {
            "A": self.metric.text(self.a),
            "B": self.metric.text(self.b),
            "A less B (95%)": self.metric.with_interval(self.gap),
            "Reading": self.reading,
        }


class HeadToHead:
    def __init__(self, a: Side, b: Side, seed: int = 0) -> None:
        self.a, self.b, self.pairing = a, b, pair(a, b, seed)
        self.in_both_orders = _in_both_orders(a, b)
        self._samples = self.pairing.a, self.pairing.b
        self._scales = self.pairing.a.scores.scale, self.pairing.b.scores.scale
        self._ordered = all(scale.ordered for scale in self._scales)
        self._shaped = all(kind_of(scale) in SHAPED for scale in self._scales)
        ranked_by = ranking_metric(*self._scales)
        self.with_gold = all(items.any() for items in self._items(ranked_by))
        self._ranked_by = (
            ranked_by.name if self.with_gold else "level_use" if self._shaped else "top_share"
        )

    @cached_property
    def main(self) -> Difference:
        """In the metric that conditions are ranked by."""
        return self._difference(self._ranked_by)

    @cached_property
    def differences(self) -> list[Difference]:
        """Metrics in a judge's own units are compared only on one scale."""
        alike = self._scales[0] == self._scales[1]
        in_units = alike and self._ordered and self._shaped
        wanted = {
            "mae": in_units and self.with_gold,
            "bias": in_units and self.with_gold,
            "mean": in_units and not self.with_gold,
            **dict.fromkeys(("false_pass", "false_fail", "pass_rate", "kappa", "self_alpha"), True),
            "utilization": self.with_gold,
            "top_share": alike and self._shaped,
            "kurtosis": self._ordered,
        }
        others = (self._difference(name) for name, shown in wanted.items() if shown)
        return [self.main, *(found for found in others if found.a.defined or found.b.defined)]

    @property
    def headline(self) -> str:
        for side, sample in zip((self.a, self.b), self._samples, strict=True):
            if not len(sample.scores):
                return f"{side.name} has no scores to compare."
            if len(sample.scores) > 1 and np.ptp(sample.scores.value) == 0:
                return f"{side.name} gives only one score here, so it cannot be ranked."
        if not self.with_gold:
            return "Without gold, neither can be called better; their shapes can be compared."
        if not self.main.gap.has_interval:
            return f"{self.a.name} and {self.b.name} cannot be compared on these items."
        if not self.main.sign:
            return f"{self.a.name} and {self.b.name} are indistinguishable."
        ahead, behind = (self.a, self.b)[:: self.main.sign]
        return f"{ahead.name} follows gold better than {behind.name}."

    @property
    def detail(self) -> str:
        main, metric = self.main, self.main.metric
        return (
            f"{metric.title} is {metric.text(main.a)} for A and {metric.text(main.b)} for B; the "
            f"difference is {metric.with_interval(main.gap)}."
        )

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"Metric": d.metric.title} | d.cells() for d in self.differences)

    def _difference(self, name: str) -> Difference:
        metric, bins = METRICS[name], grid_size(*self._scales)
        samples = [
            replace(sample, scores=sample.scores.on(items), bins=bins)
            for sample, items in zip(self._samples, self._items(metric), strict=True)
        ]
        estimates, draws, resamplers = [], [], []
        for sample in samples:
            items = sample.items(metric.over)
            ranks = name == self._ranked_by and name not in ("accuracy", "balanced_accuracy")
            draws.append(
                rank_draws(metric, sample, items) if ranks else metric.draws(sample, items)
            )
            estimates.append(metric.estimate(sample) if np.isfinite(draws[-1][0]) else Estimate())
            resamplers.append(sample.resampling(items))
        fewer = min(resamplers, key=lambda resampler: resampler.units)
        gap = metric.gap(draws[0], draws[1], fewer)
        return Difference(metric, estimates[0], estimates[1], gap)

    def _items(self, metric: Metric) -> list[Bools]:
        items = [sample.items(metric.over) for sample in self._samples]
        return [items[0] & items[1]] * 2 if self.pairing.paired else items


@dataclass(frozen=True, eq=False)
class Moves:
    """`items` are those that moved, furthest first, and `by` is A less B in A's units. Labels
    with no order move by 1 or not at all. In `matched`, B stands where gold would."""

    contest: HeadToHead
    matched: Matched
    items: Ints
    by: Floats

    @property
    def changed_level(self) -> int:
        """Items whose runs vote for another level of the common grid. Two orders cannot outvote
        each other, so a pair counts if its verdicts change at all."""
        if self.contest.in_both_orders:
            return len(self.items)
        return round(self.matched.votes.weight[~self.matched.votes.right].sum())

    def table(self, rows: slice = slice(None)) -> pd.DataFrame:
        items, matched = self.items[rows], self.matched
        described = self.contest.a.study.items.iloc[items]
        columns = {"item": described.index}
        for title, scores in zip("AB", (matched.scores, matched.gold), strict=True):
            columns[title] = _gold(scores, items)
        if matched.scores.scale.ordered:
            columns["A less B, on A's scale"] = self.by[rows].round(2)
        if gold := self.contest.pairing.a.gold:
            columns["gold"] = _gold(gold, items)
        described = described.dropna(axis=1, how="all").reset_index(drop=True)
        return pd.concat([pd.DataFrame(columns), described], axis=1)


def moves(contest: HeadToHead) -> Moves | None:
    """None without common items, or on scales that cannot be laid side by side."""
    a, b = contest.pairing.by_value
    if not (contest.pairing.paired and comparable(a.scale, b.scale)):
        return None
    matched = Matched(a, b)
    if a.scale.ordered:
        by = (a.means - matched.grid.in_judge_units(b.means))[matched.items].round(9)
    else:
        by = item_errors(matched).wrong[matched.items].astype(float)
    order = np.argsort(-np.abs(by), kind="stable")[: np.count_nonzero(by)]
    return Moves(contest, matched, matched.items[order], by[order])


def _gold(gold: Ratings, items: Ints) -> list[str]:
    if kind_of(gold.scale) == "graded":
        return _names(gold.scale, gold.means[items])
    shown = gold.keep(np.isin(gold.item, items))
    ratings = pd.Series(_names(gold.scale, shown.value), dtype="str").groupby(shown.item)
    return ratings.agg(", ".join).reindex(items).fillna("").tolist()


def _names(scale: Scale, values: Floats) -> list[str]:
    return ["" if np.isnan(value) else scale.name_of(round(value, 2)) for value in values]
