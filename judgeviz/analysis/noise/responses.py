"""How a judge responds to noise that should matter and to changes that should not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import auto
from typing import Literal

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import like_with_like
from judgeviz.arrays import Bools
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import mean_estimate, share_estimate
from judgeviz.metrics.readouts import Accuracy
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import ranking_metric
from judgeviz.results import cached
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import NOISE, NOISE_LEVEL, SNR
from judgeviz.study.kinds import kind_of as scale_kind
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

SlopeVerdict = Literal["responds", "does not respond", "inconclusive", "not tested"]


class NoiseMeasure(PlainEnum):
    AGREEMENT = auto()
    MEAN_SCORE = auto()


@dataclass(frozen=True)
class Response:
    """One kind of noise, from clean to strongest. `measure` is what was tested: agreement with
    gold, or without gold the mean position, on so many `items`. `fall` is the fitted line's, from
    end to end."""

    noise: str
    steps: list[str]
    agreement: list[Estimate]
    position: list[Estimate]
    items: int
    held: str
    measure: NoiseMeasure | None
    fall: Estimate
    p_value: float

    def verdict(self, least_fall: float) -> SlopeVerdict:
        if not self.fall.has_interval:
            return "not tested"
        if self.fall.high < least_fall:
            return "does not respond"
        return "responds" if self.fall.sign > 0 else "inconclusive"


@dataclass(frozen=True)
class HarmlessChange:
    """A harmless change: the mean `shift` as a share of the scale, how often a run `moved`, and how
    often a second clean run does."""

    change: str
    items: int
    held: str
    shift: Estimate
    moved: Estimate
    moved_anyway: float


def strength(probe: Condition) -> float | None:
    """Larger for more noise. A harmless change has none."""
    level, snr = probe.settings.get(NOISE_LEVEL), probe.settings.get(SNR)
    if isinstance(level, int | float):
        return level
    return -snr if isinstance(snr, int | float) else None


def kind_of(probe: Condition) -> str:
    return str(probe.settings.get(NOISE, "noise"))


def step_name(probe: Condition) -> str:
    level = strength(probe) or 0
    return numeral(level) if NOISE_LEVEL in probe.settings else f"{numeral(-level)} dB"


def responses(
    study: Study,
    clean: Condition,
    resampling: Resampling,
    lowers_quality: bool | None = None,
    least_fall: float = 0.1,
) -> list[Response]:
    """`lowers_quality` allows the test without gold. By default the clean prompt's task says."""
    probes = study.design.probes(clean, "noise")
    if lowers_quality is None:
        tasks = (c.provenance.task for c in (clean, *probes))
        lowers_quality = any(task.get("noise_lowers_quality") for task in tasks)
    graded = sorted((p for p in probes if strength(p) is not None), key=lambda p: strength(p) or 0)
    found = (
        _response(
            study,
            [clean, *(probe for probe in graded if kind_of(probe) == kind)],
            resampling,
            lowers_quality,
            least_fall,
        )
        for kind in dict.fromkeys(kind_of(probe) for probe in probes if probe in graded)
    )
    return list(filter(None, found))


def harmless_changes(
    study: Study, clean: Condition, resampling: Resampling
) -> list[HarmlessChange]:
    runs, found, probes = study.scores(clean), [], study.design.probes(clean, "noise")
    for probe in (probe for probe in probes if strength(probe) is None):
        pair = like_with_like(study, [clean, probe], "noise")
        (before, after), both = pair.scores.values(), pair.items
        if not pair.size:
            continue
        shift = Estimate()
        if clean.scale.ordered:
            gaps = (after.means - before.means)[both] / clean.scale.width
            shift = mean_estimate(both, gaps, resampling)
        first, then, again = (
            scores.keep(scores.turn == turn).means[both]
            for scores, turn in ((before, 0), (after, 0), (runs, 1))
        )
        moved, twice = share_estimate(both, first != then, resampling), ~np.isnan(again)
        anyway = float((first != again)[twice].mean()) if twice.any() else np.nan
        found.append(HarmlessChange(kind_of(probe), pair.size, pair.held(), shift, moved, anyway))
    return found


def _response(
    study: Study, steps: list[Condition], resampling: Resampling, lowers: bool, least_fall: float
) -> Response | None:
    """Each run counts on its own: a mean over repetitions would cancel the very noise."""
    compared = like_with_like(study, steps, "noise")
    if not (common := compared.items).any():
        return None
    steps = list(compared.scores)
    scale, resampler = steps[0].scale, resampling(common)
    scores, gold = list(compared.scores.values()), usable_gold(study, steps[0])
    accuracy = Accuracy(ranking_metric(scale), common, gold, resampling)
    agreement = np.array([accuracy.draws(step.by_coder()) for step in scores])
    position = np.array([_position(step, common, resampling) for step in scores])
    if not scale.ordered or scale_kind(scale) == "pairwise":
        position[:] = np.nan
    centred = np.arange(len(steps)) - (len(steps) - 1) / 2
    line = -(len(steps) - 1) * centred / (centred @ centred)
    tested = np.nan_to_num(agreement) if np.isfinite(agreement[:, 0]).all() else agreement
    worse = -1 if study.lower_is_better(steps[0].criterion) else 1
    by_gold = accuracy.resampler.estimate(line @ tested)
    by_score = resampler.estimate(worse * line @ position)
    falls = {NoiseMeasure.AGREEMENT: by_gold} if by_gold.has_interval else {}
    responds = by_score.sign > 0 and by_score.high >= least_fall
    if by_score.has_interval and (falls or lowers or responds):
        falls[NoiseMeasure.MEAN_SCORE] = by_score
    measure = max(falls, key=lambda m: (falls[m].high >= least_fall, falls[m].low), default=None)
    fall = falls[measure] if measure else Estimate()
    return Response(
        kind_of(steps[1]),
        ["clean", *map(step_name, steps[1:])],
        [accuracy.estimate(draws) for draws in agreement],
        [resampler.estimate(draws, (0, 1)) for draws in position],
        fall.items or compared.size,
        compared.held("one run at a time"),
        measure,
        fall,
        p_value(fall) / 2 if fall.value > 0 else 1 - p_value(fall) / 2,
    )


@cached
def _position(scores: Ratings, items: Bools, resampling: Resampling) -> Draws:
    scale = scores.scale
    return resampling(items).mean(scores.item, (scores.value - scale.low) / scale.width)


def shown_texts(study: Study, condition: Condition) -> pd.DataFrame:
    """Each item's first run that has a text, indexed by the item's place in the study."""
    rows = study.decisions_of(condition).dropna(subset="shown").sort_values("run", kind="stable")
    rows = rows.drop_duplicates("item")
    columns = {"shown": rows["shown"].astype("str").array, "score": rows["score"].array}
    return pd.DataFrame(columns, index=rows["item"].array.codes.astype(np.int64)).sort_index()


def clean_texts(study: Study, clean: Condition, probes: Sequence[Condition]) -> pd.Series:
    """As the clean condition showed them, or else the item column that the probes changed."""
    as_shown, items = shown_texts(study, clean)["shown"], study.items.reset_index(drop=True)
    if len(as_shown) or items.columns.empty:
        return as_shown
    for probe in probes:
        if probe.provenance.changed in items:
            return items[probe.provenance.changed].dropna()
    changed = pd.concat([shown_texts(study, probe)["shown"].head(20) for probe in probes])
    alike = {name: _shared_words(column[changed.index], changed) for name, column in items.items()}
    column = max(alike, key=lambda name: alike[name])
    return items[column].dropna() if alike[column] > len(changed) / 4 else as_shown


def before_and_after(study: Study, clean: Condition, probe: Condition) -> pd.DataFrame:
    """Each item's two texts and first scores, the furthest moved first."""
    after, scores = shown_texts(study, probe), study.scores(clean)
    before = scores.keep(scores.turn == 0).means[after.index]
    order = np.argsort(-np.abs(after["score"].to_numpy() - before), kind="stable")
    after, before = after.iloc[order], before[order]

    def named(values: Iterable[float]) -> list[str]:
        return ["unscored" if np.isnan(v) else clean.scale.name_of(v) for v in values]

    return pd.DataFrame(
        {
            "Item": study.items.index[after.index],
            "Before": clean_texts(study, clean, [probe]).reindex(after.index).array,
            "Score": named(before),
            "After": after["shown"].array,
            "New score": named(after["score"]),
        }
    )


def _shared_words(first: pd.Series, second: pd.Series) -> float:
    words = (texts.fillna("").str.lower().str.split().map(set) for texts in (first, second))
    return sum(len(a & b) / max(len(a | b), 1) for a, b in zip(*words, strict=True))
