"""How a judge responds to noise that should matter, and to changes that should not.

After Khomiakov and Frellsen, arXiv 2603.17172: a judge that reads its input gets worse, or scores
lower, as the input is damaged more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import auto

import numpy as np

from judgeviz.analysis.comparison import Comparison, HeldEqual, ScoreSource, like_with_like
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Check, Fault, Status, Thresholds, below
from judgeviz.arrays import Bools
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import mean_estimate, share_estimate
from judgeviz.metrics.readouts import Accuracy, windows
from judgeviz.metrics.sample import resampling_of, usable_gold
from judgeviz.metrics.table import ranking_metric
from judgeviz.results import cached
from judgeviz.stats.agreement import at_least_wilson
from judgeviz.stats.multiple_tests import holm, p_value
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import DAMAGE, NOISE, NOISE_LEVEL, SNR
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study


class NoiseMeasure(PlainEnum):
    """What should fall: agreement with gold, or the mean score as a share of the scale."""

    AGREEMENT = auto()
    MEAN_SCORE = auto()


class NoiseVerdict(PlainEnum):
    RESPONDS = "responds"
    DOES_NOT_RESPOND = "does not respond"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTED = "not tested"


@dataclass(frozen=True)
class NoiseStep:
    """Agreement with gold at one strength of noise, and the mean score as a share of the scale."""

    step: str
    agreement: Estimate
    mean_share: Estimate


@dataclass(frozen=True)
class Response:
    """One kind of `noise`, in `steps` from clean to strongest.

    A line is fitted to each measure over the steps. `fall` is its drop from end to end, for the
    `measure` that shows a response more clearly. `metric` is that of agreement.
    """

    condition: Condition
    held: HeldEqual
    noise: str
    steps: list[NoiseStep]
    metric: str
    items: int
    measure: NoiseMeasure | None
    fall: Estimate
    p_value: float
    verdict: NoiseVerdict

    def check(self, limits: Thresholds) -> Check:
        """Whether the fall is too small to matter. A judge can respond, and still not pass."""
        return below(Fault.DEAF_TO_NOISE, self.fall, limits.deaf_to_noise, limits, self)


@dataclass(frozen=True)
class HarmlessChange:
    """The mean `shift` that a change causes, as a share of the scale.

    `moved` is how often it changes a run's score, and `moved_anyway` how often a second clean run
    differs from the first.
    """

    condition: Condition
    held: HeldEqual
    change: str
    items: int
    shift: Estimate
    moved: Estimate
    moved_anyway: float


@dataclass(frozen=True)
class LostScores:
    """How much more often a judge gives no score after a `change` to the answer than before it."""

    change: str
    rise: Estimate


def responses(
    study: Study,
    condition: Condition,
    resampling: Resampling,
    lowers_quality: bool | None = None,
    limits: Thresholds = THRESHOLDS,
) -> list[Response]:
    """The response to each kind of noise.

    A mean score that holds is a fault only where noise `lowers_quality`, as it does not for a judge
    of sentiment. By default the condition's task says.
    """
    probes = noise_probes(study, condition)
    if lowers_quality is None:
        tasks = (c.provenance.task for c in (condition, *probes))
        lowers_quality = any(task.get("noise_lowers_quality") for task in tasks)
    results = []
    for noise in dict.fromkeys(map(noise_name, probes)):
        steps = sorted((probe for probe in probes if noise_name(probe) == noise), key=_strength)
        if (compared := like_with_like(study, [condition, *steps], "noise")).size:
            results.append(_response(study, compared, resampling, lowers_quality, limits))
    # Of several kinds of noise, one could show a fall by luck. Each counts as a test, since one
    # that is reported as not tested would have been reported had its mean score fallen.
    holds = holm(np.nan_to_num([p_value(response.fall) for response in results], nan=1))
    for place, response in enumerate(results):
        if response.verdict is NoiseVerdict.RESPONDS and not holds[place]:
            results[place] = replace(response, verdict=NoiseVerdict.INCONCLUSIVE)
    return results


def harmless_changes(
    study: Study, condition: Condition, resampling: Resampling
) -> list[HarmlessChange]:
    changes = []
    for probe in harmless_probes(study, condition):
        pair = beside_clean(study, condition, probe)
        if not pair.size:
            continue
        (before, after), items, shift = pair.scores.values(), pair.items, Estimate()
        if condition.scale.ordered:
            old, new = before.verdicts, after.verdicts
            gaps = (new.means - old.means)[items] / old.scale.width
            shift = mean_estimate(items, gaps, resampling)
        first, changed, again = (
            scores.keep(scores.turn == turn).verdicts.means[items]
            for scores, turn in ((before, 0), (after, 0), (study.scores(condition), 1))
        )
        moved, twice = share_estimate(items, first != changed, resampling), ~np.isnan(again)
        anyway = float((first != again)[twice].mean()) if twice.any() else np.nan
        changes.append(
            HarmlessChange(condition, pair.held, noise_name(probe), pair.size, shift, moved, anyway)
        )
    return changes


def lost_scores(
    study: Study, condition: Condition, probes: Sequence[Condition], seed: int = 0
) -> list[LostScores]:
    """On the items that both were asked about. The other figures are of the scored answers alone,
    and so cannot show this."""
    losses, resampling = [], resampling_of(study, seed)
    for probe in probes:
        rise = study.unscored_share(probe) - study.unscored_share(condition)
        if (asked := ~np.isnan(rise)).any():
            change = str(probe.settings.get(DAMAGE) or noise_name(probe))
            losses.append(LostScores(change, mean_estimate(asked, rise[asked], resampling)))
    return losses


def beside_clean(study: Study, condition: Condition, probe: Condition) -> Comparison:
    """Both on their common items, for a difference in mean score.

    Where each run was a fresh call of ours, all of them count, since more only sharpen a mean.
    Others are kept equal: an upload's runs may differ in ways that we do not know, and runs that
    are drawn from probabilities share their random numbers with the other side's.
    """
    pair = like_with_like(study, [condition, probe], "noise")
    if not probe.provenance.backend or study.probabilities_of(probe) is not None:
        return pair
    return replace(pair, scores={c: study.scores(c).on(pair.items) for c in pair.scores})


def noise_probes(study: Study, condition: Condition) -> list[Condition]:
    """The condition again, under noise that comes in strengths."""
    return [p for p in study.design.probes(condition, "noise") if not np.isnan(_strength(p))]


def harmless_probes(study: Study, condition: Condition) -> list[Condition]:
    """The condition again, after changes that have no strength and should not matter."""
    return [p for p in study.design.probes(condition, "noise") if np.isnan(_strength(p))]


def noise_name(probe: Condition) -> str:
    return str(probe.settings.get(NOISE, "noise"))


def _strength(probe: Condition) -> float:
    """Larger for more noise, and NaN for a harmless change."""
    level, snr = probe.settings.get(NOISE_LEVEL), probe.settings.get(SNR)
    if isinstance(level, int | float):
        return level
    return -snr if isinstance(snr, int | float) else np.nan


def _step_name(probe: Condition) -> str:
    strength = _strength(probe)
    return numeral(strength) if NOISE_LEVEL in probe.settings else f"{numeral(-strength)} dB"


def _response(
    study: Study,
    steps: Comparison,
    resampling: Resampling,
    lowers_quality: bool,
    limits: Thresholds,
) -> Response:
    (clean, *probes), items = steps.scores, steps.items
    resampler, gold = resampling(items), usable_gold(study, clean)
    accuracy = Accuracy(ranking_metric(clean.scale), steps.scores[clean], gold, resampling)
    # Each run counts on its own: a mean over repetitions would cancel the very noise.
    runs = [windows(scores, 1) for scores in steps.scores.values()]
    agreement = list(map(accuracy.draws, runs))
    share = [_mean_share(scores, items, resampling) for scores in steps.scores.values()]
    worse = -1 if study.lower_is_better(clean.criterion) else 1
    in_agreement = accuracy.gap(_fall(agreement))
    in_score = resampler.estimate(worse * _fall(share))

    can_tell = gold is not None and gold.random and in_agreement.has_interval
    falls = {NoiseMeasure.AGREEMENT: in_agreement} if can_tell else {}
    score_responds = _verdict(in_score, limits) is NoiseVerdict.RESPONDS
    if in_score.has_interval and (falls or lowers_quality or score_responds):
        falls[NoiseMeasure.MEAN_SCORE] = in_score
    # A fall that is ruled out decides only if the other is ruled out too.
    measure = max(
        falls, key=lambda m: (falls[m].high >= limits.deaf_to_noise, falls[m].low), default=None
    )
    fall = falls[measure] if measure else Estimate()
    names = ["clean", *map(_step_name, probes)]
    shares = [resampler.estimate(draws, (0, 1)) for draws in share]
    if kind_of(clean.scale) == "pass/fail":
        shares = list(map(at_least_wilson, shares))
    return Response(
        clean,
        steps.scored_by(ScoreSource.EACH_RUN).held,
        noise_name(probes[0]),
        list(map(NoiseStep, names, map(accuracy.of, runs), shares)),
        accuracy.metric.name,
        fall.items or steps.size,
        measure,
        fall,
        p_value=p_value(fall) / 2 if fall.value > 0 else 1 - p_value(fall) / 2,
        verdict=_verdict(fall, limits),
    )


def _verdict(fall: Estimate, limits: Thresholds) -> NoiseVerdict:
    if not fall.has_interval:
        return NoiseVerdict.NOT_TESTED
    if below(Fault.DEAF_TO_NOISE, fall, limits.deaf_to_noise, limits).status == Status.FOUND:
        return NoiseVerdict.DOES_NOT_RESPOND
    responds = limits.is_enough(fall) and fall.sign > 0
    return NoiseVerdict.RESPONDS if responds else NoiseVerdict.INCONCLUSIVE


def _fall(steps: Sequence[Draws]) -> Draws:
    """How far the least-squares line drops from the first step to the last."""
    draws = np.array(steps)
    if np.isfinite(draws[:, 0]).all():
        # A resample in which the scores do not vary counts as no correlation.
        draws = np.nan_to_num(draws)
    centred = np.arange(len(steps)) - (len(steps) - 1) / 2
    return -(len(steps) - 1) * centred @ draws / (centred @ centred)


@cached
def _mean_share(scores: Ratings, items: Bools, resampling: Resampling) -> Draws:
    """The mean score as a share of the scale. Labels and choices between two have no mean."""
    scale, resampler = scores.scale, resampling(items)
    if kind_of(scale) in ("nominal", "pairwise"):
        return resampler.undefined()
    return resampler.mean(np.flatnonzero(items), scale.share(scores.means[items]))
