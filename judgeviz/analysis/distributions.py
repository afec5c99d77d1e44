"""Histograms and confusion matrices against gold, and the items behind each bar and cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.item_errors import worst_first
from judgeviz.metrics.sample import Matched
from judgeviz.stats import shape
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Binning, comparable, grid_size, is_short
from judgeviz.study.held_out import fair_gold
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_CONFUSED_LABELS = 25

# The titles, in a table of items, of what a judge gave.
JUDGES_COLUMNS = {what: f"judge's {what}" for what in ("scores", "answers", "reasoning")}


@dataclass(frozen=True, eq=False)
class Distribution:
    """A condition's decisions by level, beside gold's ratings of the same items."""

    condition: Condition
    names: Sequence[str]
    counts: Floats
    gold_counts: Floats | None
    scores: Ratings
    binning: Binning
    matched: Matched | None

    @cached_property
    def shares(self) -> Floats:
        return np.nan_to_num(shape.shares(self.counts))

    @cached_property
    def gold_shares(self) -> Floats | None:
        return None if self.gold_counts is None else shape.shares(self.gold_counts)

    @cached_property
    def rounded(self) -> float:
        """The share of decisions that lie between two bars' levels."""
        if self.binning.size != self.binning.scale.size or not len(self.scores):
            return 0.0
        return float(self.binning.scale.between_levels(self.scores.value).mean())

    @property
    def gold_at_level(self) -> Floats | None:
        """For each bar, gold's share on the whole of its own level there. The chart spreads that
        over the bars of a finer scale, which must not read as a spike."""
        bars, matched = self.binning.scale, self.matched
        if not (matched and matched.grid.gold_is_coarser and self.binning.size == bars.size):
            return self.gold_shares
        levels = matched.grid.gold_for_spikes
        home = matched.scores.scale.bin(bars.levels, levels.size)
        return shape.shares(levels.histogram(matched.gold.ties_shared.value))[home]

    @property
    def excess(self) -> Floats:
        """Each bar's share less gold's or, without gold, less an even spread's."""
        gold = self.gold_at_level
        return self.shares - (1 / len(self.names) if gold is None else gold)

    def items_at(self, level: int) -> Ints:
        """The items with a decision that counts towards this bar."""
        counts_here = self.binning.spread(np.eye(self.binning.code_count))[:, level] > 0
        return np.unique(self.scores.item[counts_here[self.binning.codes(self.scores.value)]])


@dataclass(frozen=True, eq=False)
class Confusion:
    """Items by gold's vote (rows) and the judge's (columns), on the common grid."""

    judge_names: list[str]
    gold_names: list[str]
    counts: Floats
    matched: Matched

    def items_at(self, gold_level: int, judge_level: int) -> Ints:
        votes = self.matched.votes
        return votes.item[(votes.given == judge_level) & (votes.truth == gold_level)]


def distribution(study: Study, condition: Condition, on_grid: bool = False) -> Distribution:
    """On the judge's own levels, or on the grid that it has in common with gold."""
    return distribution_of(condition, study.scores(condition), fair_gold(study, condition), on_grid)


def distribution_of(
    condition: Condition, scores: Ratings, gold: Ratings | None, on_grid: bool = False
) -> Distribution:
    scale = scores.scale
    if gold is None or not comparable(scale, gold.scale) or not gold.covered[scores.item].any():
        bars = _with_halves(scale, scores.value)
        binning = Binning(scale, grid_size(scale)) if on_grid else Binning(bars, bars.size)
        counts = binning.histogram(scores.value)
        return Distribution(condition, binning.names(), counts, None, scores, binning, None)
    matched = Matched(scores, gold)
    grid = matched.grid
    by_level = Binning(scale, scale.size), grid.gold_on_judge_levels
    binning, gold_binning = (grid.judge, grid.gold) if on_grid else by_level
    rated, alike = matched.gold.ties_shared.value, gold.scale == scale
    gold_counts = gold_binning.histogram(rated)
    bars = _with_halves(scale, matched.scores.value)
    bars = _with_halves(scale, gold.as_rated(rated)) if alike and bars == scale else bars
    if bars != scale and not on_grid:
        binning = Binning(bars, bars.size)
        on_levels = np.insert(gold_counts, np.arange(1, scale.size), 0)
        gold_counts = binning.histogram(rated) if alike else on_levels
    counts = binning.histogram(matched.scores.value)
    return Distribution(
        condition, binning.names(), counts, gold_counts, matched.scores, binning, matched
    )


def _with_halves(scale: Scale, values: Floats) -> Scale:
    """Half points are answers in their own right, and get bars of their own."""
    halves = (
        is_short(scale) and not scale.labels and scale.between_levels(scale.as_given(values)).any()
    )
    return replace(scale, step=scale.step / 2) if halves else scale


def confusion(matched: Matched) -> Confusion | None:
    """None where there are too many labels to draw."""
    grid = matched.grid
    if grid.size > _MOST_CONFUSED_LABELS:
        return None
    return Confusion(grid.judge.names(), grid.gold.names(), matched.votes.table(grid.size), matched)


def sharpest_spike(
    study: Study, distributions: Sequence[Distribution]
) -> tuple[Distribution, int] | None:
    """The bar that stands furthest above gold, or without gold above an even spread."""
    drawn = [shown for shown in distributions if shown.counts.any()]
    drawn = [
        shown for shown in drawn if study.responses.count(shown.scores.covered) >= ENOUGH_ITEMS
    ] or drawn
    sharpest = max(drawn, key=lambda shown: shown.excess.max(), default=None)
    return (sharpest, int(sharpest.excess.argmax())) if sharpest else None


def item_table(study: Study, condition: Condition, items: Ints) -> pd.DataFrame:
    """The items in the order given: their columns, each run's decision and each gold rating."""
    ids = study.items.index[items]
    rows = study.decisions_of(condition)
    rows = rows[rows["item"].isin(ids)].sort_values("run")
    said = [
        f"unscored: {reason}" if np.isnan(score) else condition.scale.name_of(score)
        for score, reason in zip(rows["score"], rows["reason"], strict=True)
    ]
    columns = {"item": ids, JUDGES_COLUMNS["scores"]: _joined(ids, rows["item"], said, ", ")}
    if gold := study.gold_for(condition.criterion):
        gold = gold.keep(np.isin(gold.item, items))
        names = [gold.scale.name_of(round(value, 3)) for value in gold.value]
        columns["gold ratings"] = _joined(ids, study.items.index[gold.item], names, ", ")
    for text, title in (("answer", "answers"), ("reasoning", "reasoning")):
        if text in rows and len(written := rows.dropna(subset=text)):
            columns[JUDGES_COLUMNS[title]] = _joined(ids, written["item"], written[text], "\n")
    described = study.items.iloc[items].dropna(axis=1, how="all").fillna("")
    return pd.concat([pd.DataFrame(columns, index=ids), described], axis=1).reset_index(drop=True)


def furthest_from_gold_first(shown: Distribution, items: Ints) -> Ints:
    return items if shown.matched is None else worst_first(shown.matched, items)


def _joined(ids: pd.Index, owners: Sequence[str], texts: Sequence[str], between: str) -> list[str]:
    collected: dict[str, list[str]] = {item: [] for item in ids}
    for owner, text in zip(owners, texts, strict=True):
        collected[owner].append(text)
    return [between.join(pieces) for pieces in collected.values()]
