"""One judge across ranges: by position, by the numeral itself, and by the number of levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.tables import Row
from judgeviz.metrics.metric import mean_estimate
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats import shape
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.families import family_of
from judgeviz.study.grid import Grid, is_short
from judgeviz.study.study import Study

_LEAST_SIZES = 3


@dataclass(frozen=True)
class RangeShift:
    """How much higher a condition sits than on `other`, as a share of the scale."""

    other: Condition
    shift: Estimate


def largest_range_shift(
    study: Study,
    condition: Condition,
    others: Sequence[Condition],
    resampling: Resampling,
    least_items: int,
) -> RangeShift | None:
    scores, shifts = study.scores(condition), []
    for other in others:
        theirs = study.scores(other)
        both = scores.covered & theirs.covered
        if other == condition or both.sum() < least_items:
            continue
        if scores.scale.ordered and theirs.scale.ordered:
            moved = Grid(scores.scale, theirs.scale).in_judge_units(theirs.means[both])
            gaps = scores.scale.position(scores.means[both]) - scores.scale.position(moved)
            shifts.append((abs(gaps.mean()), other, both, gaps))
    if not shifts:
        return None
    _, other, both, gaps = max(shifts, key=lambda shift: shift[0])
    return RangeShift(other, mean_estimate(both, gaps, resampling))


def on_several_ranges(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    """Each judge that has two ordered scales or more, with its conditions, narrowest first."""
    judges: dict[str, list[Condition]] = {condition.judge: [] for condition in conditions}
    for condition in sorted(conditions, key=lambda c: (c.scale.size, c.scale.low)):
        judges[condition.judge] += [condition] * condition.scale.ordered
    return {judge: ranges for judge, ranges in judges.items() if len({c.scale for c in ranges}) > 1}


def position_figures(
    study: Study, condition: Condition, others: Sequence[Condition], resampling: Resampling
) -> Row:
    """`shift` is the largest paired move in position, from the condition on `shift_from`."""
    scores, gold = study.scores(condition), usable_gold(study, condition)
    items = np.flatnonzero(scores.covered)
    position = condition.scale.position(scores.means[items])
    elsewhere = [other for other in others if other.scale != condition.scale]
    moved = largest_range_shift(study, condition, elsewhere, resampling, 2)
    return {
        "position": mean_estimate(scores.covered, position, resampling),
        "gold_position": np.nanmean(gold.scale.position(gold.means[items])) if gold else np.nan,
        "shift": moved.shift if moved else Estimate(),
        "shift_from": str(moved.other.scale) if moved else None,
    }


def numeral_rows(study: Study, condition: Condition) -> Iterator[Row]:
    """`excess` is a level's share above gold's, or without gold above an even spread."""
    scale, shown = condition.scale, distribution(study, condition)
    expected = (
        np.full(scale.size, 1 / scale.size) if shown.gold_shares is None else shown.gold_shares
    )
    for at, (level, share) in enumerate(zip(scale.levels, shown.shares, strict=True)):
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


def swept(study: Study, conditions: Sequence[Condition]) -> list[Condition]:
    """Each judge's sweep or, without one, its own short scales if they have enough sizes."""
    found = []
    for asked in dict.fromkeys((c.judge, c.criterion) for c in conditions):
        of_judge = [c for c in study.conditions if (c.judge, c.criterion) == asked]
        plain = [c for c in of_judge if c in conditions and c.scale.ordered and is_short(c.scale)]
        chosen = [c for c in of_judge if experiment_of(c) == "sweep"] or plain
        if len({condition.scale.size for condition in chosen}) >= _LEAST_SIZES:
            found += sorted(chosen, key=lambda condition: condition.scale.size)
    return found


def sweep_figures(study: Study, condition: Condition, resampling: Resampling) -> Row:
    """After Gao et al., arXiv 2609.38827.

    Gold is cut into equally filled levels, as far as its ties allow. Without gold, decision
    utilization is over all K levels."""
    sample, gold = Sample.of(study, condition, resampling.seed), usable_gold(study, condition)
    size, scores = condition.scale.size, sample.scores
    rated = Sample(scores if gold is None else scores.on(gold.covered), gold, resampling)
    items, use = np.flatnonzero(rated.scores.covered), METRICS["level_use"].draws(rated)
    if gold is not None:
        rank = scipy.stats.rankdata(gold.means[items])
        level = ((rank - 0.5) * size // len(items)).astype(np.int64)
        use = use * size / shape.effective_levels(np.bincount(level).astype(float))
    resampler = resampling(rated.scores.covered)
    return {
        "levels": size,
        "decision_utilization": METRICS["utilization"].from_draws(use, resampler),
        "soft_utilization": METRICS["soft_utilization"].estimate(sample),
        "spearman": METRICS["spearman"].estimate(rated),
    }
