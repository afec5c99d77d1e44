"""The checks that a condition's own scores and gold allow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeviz.analysis.compare.timeline import time_check
from judgeviz.analysis.errors.checks import check_effect, check_slice
from judgeviz.analysis.errors.effects import Basis, Effect, Feature
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.favourites import commonest
from judgeviz.analysis.scorecard.findings import (
    Check,
    Fault,
    Need,
    Status,
    above,
    below,
    repeats_check,
    unchecked,
    worst,
)
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import SHAPED, kind_of

# On fewer levels, half of the items may well deserve the same one.
_LEVELS_FOR_A_SPIKE = 5


def of_the_data(e: Evidence) -> Iterator[Check]:
    """What limits every other check."""
    if e.scored_items < e.thresholds.too_few:
        yield Check(Fault.TOO_FEW, Status.FOUND, severity=-e.scored_items)
    if e.gold and e.ratings and not e.ratings.random:
        yield Check(Fault.GOLD_NOT_RANDOM, Status.FOUND)


def without_gold(e: Evidence) -> Iterator[Check]:
    """Those that need no gold."""
    if _is_collapsed(e):
        yield Check(Fault.COLLAPSED, Status.FOUND)
    elif e.kind in SHAPED and not _has_gold(e):
        yield _spike_without_gold(e)
    yield _unreliable(e)
    yield _unscored(e)


def over_time(e: Evidence) -> Check:
    if (record := time_check(e.study, e.condition, e.seed)) is None:
        return unchecked(Fault.DRIFTED, Need.PERIODS)
    otherwise = Status.RULED_OUT if record.steady else Status.UNCLEAR
    return Check(Fault.DRIFTED, Status.FOUND if record.drifts else otherwise, subject=record)


def against_gold(e: Evidence) -> list[Check]:
    return as_gold_allows(e, [*_agreement(e), *_use_of_the_scale(e), *_effects(e)])


def as_gold_allows(e: Evidence, checks: list[Check]) -> list[Check]:
    """Picked gold speaks for its own items alone, so it settles none of these."""
    if e.ratings is None or e.ratings.random:
        return checks
    doubts = {Status.FOUND: Status.POSSIBLE, Status.RULED_OUT: Status.UNCLEAR}
    return [
        check
        if check.status == Status.UNCHECKED
        else replace(check, status=doubts.get(check.status, check.status), needs=Need.RANDOM_GOLD)
        for check in checks
    ]


def beyond_chance(sample: Sample) -> Estimate:
    """A judge's agreement with gold, where 0 is chance and 1 is perfect, if gold can tell.

    Kappa takes chance from how often each answer is given. In both orders "a" is only a name, which
    may always be the better answer's, so chance is what keeping to one position would get.
    """
    accuracy = METRICS["accuracy"]
    if sample.scores.by_order() and (chance := float(accuracy.floor(sample)[0])) < 1:
        return accuracy.estimate(sample).scaled(1 / (1 - chance), -chance / (1 - chance))
    if not sample.matched.gold_varies:
        return Estimate()
    graded = kind_of(sample.scores.scale) == "graded"
    return METRICS["spearman" if graded else "kappa"].estimate(sample)


def of_effects(e: Evidence, effects: Sequence[Effect]) -> list[Check]:
    return as_gold_allows(e, [check_effect(e.condition, one, e.thresholds) for one in effects])


def of_slices(e: Evidence) -> list[Check]:
    """One for each of its worst slices."""
    matched = e.gold.matched if e.gold else 0
    checks = [check_slice(weak, matched, e.thresholds) for weak in e.weak_slices or []]
    return as_gold_allows(e, checks)


def _agreement(e: Evidence) -> Iterator[Check]:
    faults = {
        "graded": [Fault.SHIFTED],
        "pass/fail": [Fault.BELOW_CHANCE, Fault.LENIENT, Fault.HARSH],
    }.get(e.kind, [Fault.BELOW_CHANCE])
    gold, limits = e.gold, e.thresholds
    if gold is None or not _has_gold(e):
        yield from (
            unchecked(f, Need.GOLD) for f in (Fault.UNINFORMATIVE, *faults, Fault.WEAK_SLICE)
        )
        return
    if (agreement := beyond_chance(e.sample)).defined:
        yield below(Fault.UNINFORMATIVE, agreement, limits.uninformative, limits)
    else:
        yield unchecked(
            Fault.UNINFORMATIVE, Need.VARIED_SCORES if gold.varies else Need.VARIED_GOLD
        )
    if Fault.SHIFTED in faults:
        shift = gold.shift.magnitude().scaled(1 / e.condition.scale.width)
        yield above(Fault.SHIFTED, shift, limits.shifted, limits)
    elif gold.varies:
        chance = gold.floor["balanced_accuracy"] - 1e-9
        yield below(Fault.BELOW_CHANCE, e.metrics["balanced_accuracy"], chance, limits)
    else:
        yield unchecked(Fault.BELOW_CHANCE, Need.VARIED_GOLD)
    if e.kind == "pass/fail":
        yield _error_rate(e, Fault.LENIENT, "false_pass", limits.lenient, gold.matched)
        yield _error_rate(e, Fault.HARSH, "false_fail", limits.harsh, gold.matched)
    if e.weak_slices is None:
        yield unchecked(Fault.WEAK_SLICE, Need.SLICES)
    else:
        yield worst(of_slices(e), Check(Fault.WEAK_SLICE, Status.RULED_OUT))


def _error_rate(e: Evidence, fault: Fault, metric: str, threshold: float, matched: int) -> Check:
    """Its interval already allows for few bad answers, or few good ones, among the matched."""
    if not (rate := e.metrics[metric]).defined:
        return unchecked(fault, Need.VARIED_GOLD)
    check = above(fault, replace(rate, items=matched), threshold, e.thresholds)
    if check.status != Status.FOUND:
        return check
    # Where the raters split evenly, every judge is half wrong. The fault must hold elsewhere too.
    settled = e.sample.on(e.sample.matched.gold_votes.leaders == 1)
    holds = METRICS[metric].estimate(settled).low > threshold
    return check if holds else replace(check, status=Status.POSSIBLE)


def _use_of_the_scale(e: Evidence) -> Iterator[Check]:
    gold, limits = e.gold, e.thresholds
    if e.kind not in SHAPED:
        return
    if gold is None or not _has_gold(e):
        yield unchecked(Fault.COMPRESSED, Need.GOLD)
        return
    averaged = e.gold_is_averaged
    if not _is_collapsed(e):
        spike = above(Fault.SPIKE, gold.favourites.excess, limits.spike, limits, gold.favourites)
        # An average hides the raters' own favourites, so it cannot prove that a judge's is its own.
        yield _spike_without_gold(e) if averaged and spike.is_finding else spike
    compressed = below(Fault.COMPRESSED, gold.use, limits.compressed, limits)
    # An average is narrower than its raters, so it can accuse a judge and cannot clear one.
    if averaged and not compressed.is_finding:
        compressed = unchecked(Fault.COMPRESSED, Need.EACH_RATER)
    yield compressed


def _effects(e: Evidence) -> Iterator[Check]:
    if e.kind == "nominal":
        return
    measured, limits = [effect for effect in e.effects if effect.basis != Basis.NONE], e.thresholds
    for feature, otherwise in {
        Feature.LENGTH: unchecked(Fault.LENGTH_BIAS, Need.LENGTHS),
        Feature.FORMAT: unchecked(Fault.FORMAT_BIAS, Need.FORMATS),
        Feature.SYSTEM: unchecked(Fault.SYSTEM_BIAS, Need.SYSTEMS),
    }.items():
        yield worst(of_effects(e, [m for m in measured if m.feature == feature]), otherwise)
    kin = (effect for effect in measured if effect.own_family)
    yield worst(
        (check_effect(e.condition, effect, limits, as_self_preference=True) for effect in kin),
        unchecked(Fault.SELF_PREFERENCE, Need.OWN_FAMILY),
    )


def _spike_without_gold(e: Evidence) -> Check:
    if e.condition.scale.size < _LEVELS_FOR_A_SPIKE or not len(e.scores):
        return unchecked(Fault.SPIKE, Need.GOLD)
    limits, share = e.thresholds, e.metrics["top_share"]
    return above(Fault.SPIKE, share, limits.spike_without_gold, limits, commonest(e.scores))


def _unreliable(e: Evidence) -> Check:
    if check := repeats_check(e.metrics["self_alpha"], e.thresholds):
        return check
    if e.study.responses.count(repeated := e.scores.runs > 1) >= FEWEST_ITEMS:
        return unchecked(Fault.UNRELIABLE, Need.VARIED_SCORES)
    all_were = repeated.any() and (repeated == e.scores.covered).all()
    return unchecked(Fault.UNRELIABLE, Need.MORE_ITEMS if all_were else Need.RUNS)


def _unscored(e: Evidence) -> Check:
    """The check's subject names the metric that decides it."""
    limits, share, mass = e.thresholds, e.metrics["unscored_share"], e.metrics["level_mass"]
    unscored = above(Fault.UNSCORED, share, limits.unscored, limits, "unscored_share")
    off_scale = below(Fault.UNSCORED, mass, limits.level_mass, limits, "level_mass")
    return worst([unscored, off_scale], unscored) if off_scale.is_finding else unscored


def _has_gold(e: Evidence) -> bool:
    return e.gold is not None and e.gold.matched >= FEWEST_ITEMS


def _is_collapsed(e: Evidence) -> bool:
    return e.scores.constant and (e.gold is None or e.gold.varies or not _has_gold(e))
