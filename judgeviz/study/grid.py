"""Two scales made comparable."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from judgeviz.arrays import Floats, Ints
from judgeviz.study.kinds import B, kind_of, side_of
from judgeviz.study.scale import Scale, numeral

MOST_GRID_LEVELS = 20
FINE_GRID_BINS = 10


def comparable(judge: Scale, gold: Scale) -> bool:
    return judge == gold or (judge.ordered and gold.ordered)


def is_short(scale: Scale) -> bool:
    return not scale.continuous and (scale.size <= MOST_GRID_LEVELS or not scale.ordered)


def grid_size(*scales: Scale) -> int:
    """The coarsest scale's levels. At a few hundred items, entropy on a grid finer than 20
    measures the sample's size, so such a grid becomes ten bins."""
    return min((scale.size for scale in scales if is_short(scale)), default=FINE_GRID_BINS)


def bins_to_compare(*scales: Scale) -> int | None:
    """The grid for level use side by side. Judges on one scale need none."""
    return grid_size(*scales) if len(set(scales)) > 1 else None


def overlap(levels: int, size: int) -> Floats:
    """Levels x size: the share of each equal level that falls in each of `size` equal bins."""
    starts, bins = np.arange(levels)[:, None] * size, np.arange(size) * levels
    shared = np.minimum(starts + size, bins + levels) - np.maximum(starts, bins)
    return np.maximum(shared, 0) / size


@dataclass(frozen=True)
class Binning:
    """Values on `scale`, counted in `size` equal bins or, for pairs, `by_side`."""

    scale: Scale
    size: int
    by_side: bool = False

    def bins(self, values: Floats) -> Ints:
        return side_of(values, self.scale) if self.by_side else self.scale.bin(values, self.size)

    @cached_property
    def _split(self) -> bool:
        nested = self.scale.size % self.size == 0
        coarser = not self.scale.continuous and self.scale.size < self.size
        return not nested and (is_short(self.scale) or coarser)

    @property
    def code_count(self) -> int:
        return self.scale.size if self._split else self.size

    def codes(self, values: Floats) -> Ints:
        """What to count. `spread` turns counts of these into counts of the bins."""
        return self.scale.bin(values, self.code_count)

    def spread(self, counts: Floats) -> Floats:
        """A level that straddles bins is shared between them by overlap."""
        return counts @ overlap(self.scale.size, self.size) if self._split else counts

    def histogram(self, values: Floats) -> Floats:
        return self.spread(np.bincount(self.codes(values), minlength=self.code_count).astype(float))

    def names(self) -> list[str]:
        """What each bin holds, in the scale's own words."""
        scale = self.scale
        if scale.size == self.size:
            return list(scale.names)
        if scale.continuous:
            edges = np.linspace(scale.low, scale.high, self.size + 1).round(6)
            return [f"{numeral(low)}..{numeral(high)}" for low, high in pairwise(edges)]
        bins = self.bins(scale.levels)
        held = [[scale.names[at] for at in np.flatnonzero(bins == b)] for b in range(self.size)]
        return ["\u2013".join(dict.fromkeys([names[0], names[-1]])) for names in held]


@dataclass(frozen=True)
class Grid:
    """The common grid of a judge's scale and gold's."""

    judge_scale: Scale
    gold_scale: Scale

    @cached_property
    def size(self) -> int:
        return grid_size(self.judge_scale, self.gold_scale)

    @cached_property
    def by_value(self) -> bool:
        """0-100 and 1-100 are one scale to the people who use them."""
        return all(
            scale.low in (0, 1) and scale.high == 100 and scale.step <= 1 and not scale.labels
            for scale in (self.judge_scale, self.gold_scale)
        )

    @property
    def gold_is_coarser(self) -> bool:
        """Whether one of gold's levels stands for several of the judge's."""
        gold = self.gold_scale
        return not (gold.continuous or self.by_value) and gold.size < self.judge_scale.size

    @cached_property
    def judge(self) -> Binning:
        return Binning(self._shared or self.judge_scale, self.size)

    @cached_property
    def gold(self) -> Binning:
        return Binning(self._shared or self.gold_scale, self.size)

    @cached_property
    def judge_verdicts(self) -> Binning:
        """The judge's answers as right or wrong is told. A pair goes by side: a, tie or b."""
        return Binning(self.judge_scale, B + 1, by_side=True) if self._of_pairs else self.judge

    @cached_property
    def gold_verdicts(self) -> Binning:
        return Binning(self.gold_scale, B + 1, by_side=True) if self._of_pairs else self.gold

    @property
    def _of_pairs(self) -> bool:
        return kind_of(self.judge_scale) == "pairwise"

    @cached_property
    def gold_on_judge_levels(self) -> Binning:
        return Binning(
            self.judge_scale if self.by_value else self.gold_scale, self.judge_scale.size
        )

    @cached_property
    def gold_for_spikes(self) -> Binning:
        """The levels of gold that a judge's answers are held against. Where gold's scale is the
        coarser one they stay whole, so that a finer scale alone never reads as a spike."""
        whole = Binning(self.gold_scale, self.gold_scale.size)
        return whole if self.gold_is_coarser else self.gold_on_judge_levels

    def in_judge_units(self, gold_values: Floats) -> Floats:
        if self.by_value or self.judge_scale == self.gold_scale:
            return gold_values
        return self.judge_scale.value_at(self.gold_scale.position(gold_values))

    def faithful_copies(self, gold_values: Floats) -> list[Floats]:
        """Gold as a faithful judge might give it on its own scale: by position, from end to end,
        and by nearest level. A gap that one of these explains is only the scale's."""
        scale, copies = self.judge_scale, [self.in_judge_units(gold_values)]
        if scale != self.gold_scale and not self.by_value:
            copies.append(scale.low + self.gold_scale.share(gold_values) * scale.width)
            copies += [] if scale.continuous else [scale.levels[scale.bin(copies[0])]]
        return copies

    @cached_property
    def _shared(self) -> Scale | None:
        scales = self.judge_scale, self.gold_scale
        return max(scales, key=lambda scale: (scale.step, scale.low)) if self.by_value else None
