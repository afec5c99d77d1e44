"""Whether an effect or a weak slice is a fault."""

from dataclasses import replace

from judgeviz.analysis.errors.effects import SLOT_SHARE, Basis, Effect, Feature
from judgeviz.analysis.errors.slices import WeakSlice
from judgeviz.analysis.scorecard.findings import Check, Fault, Status, Thresholds, above
from judgeviz.study.condition import Condition

_FAULTS = {
    Feature.LENGTH: Fault.LENGTH_BIAS,
    Feature.FORMAT: Fault.FORMAT_BIAS,
    Feature.POSITION: Fault.SLOT_PREFERENCE,
    Feature.SYSTEM: Fault.SYSTEM_BIAS,
    Feature.COLUMN: Fault.SURFACE_SENSITIVE,
}


def check_effect(
    condition: Condition, effect: Effect, limits: Thresholds, as_self_preference: bool = False
) -> Check:
    """An effect either way is a fault, but only a liking is self-preference."""
    fault, figure = _FAULTS[effect.feature], effect.estimate.magnitude()
    if effect.basis == Basis.NONE:
        return Check(fault, Status.UNCHECKED, figure, subject=effect)
    if as_self_preference:
        fault, figure = Fault.SELF_PREFERENCE, effect.gain
    threshold = limits.sway_on(condition.scale)
    if effect.feature == Feature.POSITION:
        threshold = limits.slot_preference / SLOT_SHARE
    check = above(fault, figure, threshold, limits, effect)
    unconfirmed = check.status == Status.FOUND and not effect.confirmed
    return replace(check, status=Status.POSSIBLE) if unconfirmed else check


def check_slice(weak: WeakSlice, matched: int, limits: Thresholds) -> Check:
    """Some slice is always the worst, so one counts only if it holds after Holm's correction.

    A harsh judge errs most on good answers, and so on any slice that holds many. That is another
    fault, so at least half of this one must remain among items with the same gold.
    """
    excess = replace(weak.excess, items=matched)
    check = above(Fault.WEAK_SLICE, excess, limits.weak_slice, limits, weak)
    if not (check.is_finding and excess.low > 0 and weak.at_equal_gold >= limits.weak_slice / 2):
        return Check(Fault.WEAK_SLICE, Status.RULED_OUT)
    return check if weak.holds else replace(check, status=Status.UNCLEAR)
