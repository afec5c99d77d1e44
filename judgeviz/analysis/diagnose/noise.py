"""How a judge responds to noise that should matter, and to changes that should not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from judgeviz.analysis.draws import accuracy_metric, mean_accuracy, usable_gold
from judgeviz.analysis.measure import Resample
from judgeviz.stats.agreement import share
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import NOISE, NOISE_LEVEL, SNR
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

SlopeVerdict = Literal["responds", "does not respond", "inconclusive", "not tested"]


@dataclass(frozen=True)
class Response:
    """One kind of noise, from clean to strongest. `measure` is what was tested: agreement with
    gold, or without gold the mean position. `fall` is the fitted line's, from end to end."""

    kind: str
    steps: list[str]
    agreement: list[Estimate]
    position: list[Estimate]
    items: int
    measure: str | None
    fall: Estimate
    p_value: float

    def verdict(self, least_fall: float) -> SlopeVerdict:
        if not self.fall.defined:
            return "not tested"
        if self.fall.high < least_fall:
            return "does not respond"
        return "responds" if self.p_value < 0.05 else "inconclusive"


@dataclass(frozen=True)
class Effect:
    """A harmless change: the mean `shift` as a share of the scale, and how often a run `moved`."""

    kind: str
    items: int
    shift: Estimate
    moved: Estimate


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
    probes: Sequence[Condition],
    resample: Resample,
    least_items: int,
    lowers_quality: bool | None = None,
) -> list[Response]:
    """`lowers_quality` allows the test without gold. By default the clean prompt's task says."""
    if lowers_quality is None:
        tasks = (c.provenance.get("task", {}) for c in (clean, *probes))
        lowers_quality = any(task.get("noise_lowers_quality") for task in tasks)
    graded = sorted((p for p in probes if strength(p) is not None), key=lambda p: strength(p) or 0)
    found = (
        _response(
            study,
            [clean, *(probe for probe in graded if kind_of(probe) == kind)],
            resample,
            least_items,
            lowers_quality,
        )
        for kind in dict.fromkeys(kind_of(probe) for probe in probes if probe in graded)
    )
    return list(filter(None, found))


def effects(
    study: Study, clean: Condition, probes: Sequence[Condition], resample: Resample
) -> list[Effect]:
    before, found = study.scores(clean), []
    for probe in (probe for probe in probes if strength(probe) is None):
        after = study.scores(probe)
        items = np.flatnonzero(both := before.covered & after.covered)
        if not len(items):
            continue
        resampler, shift = resample(both), Estimate()
        if clean.scale.ordered:
            gaps = (after.means - before.means)[items] / clean.scale.width
            shift = resampler.estimate(resampler.mean(items, gaps))
        first, then = (own.keep(own.turn == 0).means[items] for own in (before, after))
        moved = share(items, (first != then).astype(float), resampler)
        found.append(Effect(kind_of(probe), len(items), shift, moved))
    return found


def _response(
    study: Study, steps: list[Condition], resample: Resample, least_items: int, lowers: bool
) -> Response | None:
    """Each run counts on its own: a mean over repetitions would cancel the very noise."""
    common = reduce(np.logical_and, (study.scores(step).covered for step in steps))
    if not common.any():
        return None
    scale, resampler = steps[0].scale, resample(common)
    scores, gold = [study.scores(step).on(common) for step in steps], usable_gold(study, steps[0])
    if gold is not None and (gold.covered & common).sum() < least_items:
        gold = None
    agreement = np.array([mean_accuracy(own.by_coder(), gold, resampler) for own in scores])
    position = np.array(
        [resampler.mean(own.item, (own.value - scale.low) / scale.width) for own in scores]
    )
    measure = accuracy_metric(scores[0]) if gold else "position" if lowers else None
    if not scale.ordered:
        position[:] = np.nan
    centred = np.arange(len(steps)) - (len(steps) - 1) / 2
    fall = -(len(steps) - 1) * centred @ (agreement if gold else position) / (centred @ centred)
    if measure is None or common.sum() < least_items:
        fall = resampler.undefined()
    return Response(
        kind_of(steps[1]),
        ["clean", *map(step_name, steps[1:])],
        [resampler.estimate(draws, (-1, 1)) for draws in agreement],
        [resampler.estimate(draws, (0, 1)) for draws in position],
        int(common.sum()),
        measure,
        resampler.estimate(fall),
        float((1 + (fall[1:] <= 0).sum()) / len(fall)) if np.isfinite(fall[0]) else np.nan,
    )
