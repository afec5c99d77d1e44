"""One judge across ranges: by position on the scale, and by the numeral itself."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from judgeviz.analysis.diagnose.kin import family_of
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.draws import usable_gold
from judgeviz.analysis.measure import Resample
from judgeviz.analysis.ranges import largest_range_shift
from judgeviz.analysis.tidy import Row
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import is_short
from judgeviz.study.study import Study


def on_several_ranges(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    """Each judge that has two ordered scales or more, with its conditions, narrowest first."""
    judges: dict[str, list[Condition]] = {condition.judge: [] for condition in conditions}
    for condition in sorted(conditions, key=lambda c: (c.scale.size, c.scale.low)):
        judges[condition.judge] += [condition] * condition.scale.ordered
    return {judge: own for judge, own in judges.items() if len({c.scale for c in own}) > 1}


def position_figures(
    study: Study, condition: Condition, others: Sequence[Condition], resample: Resample
) -> Row:
    """`shift` is the largest paired move in position, from the condition on `shift_from`."""
    scores, gold = study.scores(condition), usable_gold(study, condition)
    items, resampler = np.flatnonzero(scores.covered), resample(scores.covered)
    position = resampler.mean(items, condition.scale.position(scores.means[items]))
    elsewhere = [other for other in others if other.scale != condition.scale]
    moved = largest_range_shift(study, condition, elsewhere, resample, 2)
    return {
        "position": resampler.estimate(position, (0, 1)),
        "gold_position": np.nanmean(gold.scale.position(gold.means[items])) if gold else np.nan,
        "shift": moved.shift if moved else Estimate(),
        "shift_from": str(moved.other.scale) if moved else None,
    }


def numeral_rows(study: Study, condition: Condition) -> Iterator[Row]:
    """`excess` is a level's share above gold's, or without gold above an even spread."""
    scale, own = condition.scale, distribution(study, condition)
    expected = np.full(scale.size, 1 / scale.size) if own.gold_shares is None else own.gold_shares
    for at, (level, share) in enumerate(zip(scale.levels, own.shares, strict=True)):
        yield {
            "numeral": np.nan if scale.labels or scale.continuous else level,
            "position": (at + 0.5) / scale.size,
            "short": is_short(scale),
            "share": share,
            "excess": share - expected[at],
        }


def favourite_numerals(study: Study, numerals: pd.DataFrame) -> pd.DataFrame:
    """Each judge's mean excess for a numeral, over the ranges that offer it. Long scales speak
    only for the numerals that no short one offers."""
    numerals = numerals.dropna(subset="numeral")
    offered = numerals.groupby(["judge", "numeral"])["short"].transform("any")
    kept = numerals[numerals["short"] | ~offered]
    table = kept.groupby(["judge", "numeral"], sort=False, as_index=False)[
        ["excess", "short"]
    ].mean()
    table.insert(1, "family", [family_of(study, judge) for judge in table["judge"]])
    return table.astype({"short": bool})


def family_likeness(favourites: pd.DataFrame) -> pd.DataFrame:
    """The mean correlation of two judges' excesses, within a family and between families."""
    short = favourites[favourites["short"]]
    alike = short.pivot(index="numeral", columns="judge", values="excess").corr(min_periods=3)
    family = dict(zip(short["judge"], short["family"], strict=True))
    pairs = pd.DataFrame(
        [
            ("within a family" if family[a] == family[b] else "between families", alike[a][b])
            for a, b in combinations(family, 2)
        ],
        columns=["judges", "correlation"],
    ).dropna()
    return pairs.groupby("judges", as_index=False)["correlation"].agg(
        correlation="mean", pairs="size"
    )
