"""The numerals that a judge favours on any range, and whether its family favours the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import HeldEqual
from judgeviz.analysis.distributions import distribution_of
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.codes import PlainEnum
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import apart_from
from judgeviz.study.families import family_of, is_kin
from judgeviz.study.grid import is_short
from judgeviz.study.held_out import fair_gold
from judgeviz.study.study import Study


class Kinship(PlainEnum):
    BETWEEN = "between families"
    WITHIN = "within a family"


@dataclass(frozen=True)
class NumeralShare:
    """One level's `share` of the decisions on one range, which may be a `short` one.

    `excess` is that share less gold's or, without gold, less an even spread's.
    """

    condition: Condition
    held: HeldEqual
    family: str
    numeral: float
    numeral_position: float
    short: bool
    share: float
    excess: float


@dataclass(frozen=True)
class FavouriteNumeral:
    """A numeral's mean excess over the ranges that offer it."""

    held: HeldEqual
    judge: str
    family: str
    criterion: str | None
    numeral: float
    excess: float
    short: bool


@dataclass(frozen=True)
class FamilyLikeness:
    """The mean correlation of two judges' excesses, over so many `pairs` of judges."""

    judges: Kinship
    correlation: float
    pairs: int


def numeral_shares(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[NumeralShare]:
    for ranges in across_ranges(study, conditions):
        for condition, scores in ranges.scores.items():
            scale, family = condition.scale, family_of(study, condition.judge)
            histogram = distribution_of(condition, scores, fair_gold(study, condition))
            bars = histogram.binning.scale.levels, histogram.shares, histogram.excess
            for level, share, excess in zip(*bars, strict=True):
                numeral = np.nan if scale.labels or scale.continuous else level
                place = numeral, float(scale.position(level)), is_short(scale)
                yield NumeralShare(condition, ranges.held, family, *place, share, excess)


def favourite_numerals(shares: Sequence[NumeralShare]) -> Iterator[FavouriteNumeral]:
    """Long scales count only for the numerals that no short one offers."""
    by_numeral = defaultdict(list)
    for share in shares:
        if not np.isnan(share.numeral):
            by_numeral[share.held.label, share.condition.criterion, share.numeral].append(share)
    for (_, criterion, numeral), offered in by_numeral.items():
        counted = [share for share in offered if share.short] or offered
        first, excess = counted[0], float(np.mean([share.excess for share in counted]))
        judge = first.condition.judge, first.family
        yield FavouriteNumeral(first.held, *judge, criterion, numeral, excess, first.short)


def family_likeness(
    study: Study, favourites: Sequence[FavouriteNumeral]
) -> Iterator[FamilyLikeness]:
    """Only judges that were asked alike, on short scales, are set against each other."""
    asked_alike = defaultdict(list)
    for favourite in (favourite for favourite in favourites if favourite.short):
        held = favourite.held
        asked_alike[apart_from(held.shared, "judge"), held.items, held.runs].append(vars(favourite))
    correlations = defaultdict(list)
    for rows in map(pd.DataFrame, asked_alike.values()):
        excesses = rows.pivot_table(index="numeral", columns="judge", values="excess")
        alike = excesses.corr(min_periods=3)
        for a, b in combinations(rows["judge"].unique(), 2):
            if pd.notna(alike[a][b]):
                kinship = Kinship.WITHIN if is_kin(study, a, b) else Kinship.BETWEEN
                correlations[kinship].append(alike[a][b])
    for kinship, of_pairs in sorted(correlations.items()):
        yield FamilyLikeness(kinship, float(np.mean(of_pairs)), len(of_pairs))
