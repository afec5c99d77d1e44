"""Faults in plain words. One fires only when its whole interval is past the threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from judgeviz.analysis.evidence import Evidence
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.labels import scale_name

Status = Literal["found", "possible", "unchecked"]


@dataclass(frozen=True)
class Thresholds:
    """Where each finding begins. Distances are shares of the scale."""

    too_few: int = 30
    spike: float = 0.2
    spike_without_gold: float = 0.5
    compressed: float = 0.8
    shifted: float = 0.1
    uninformative: float = 0.2
    unreliable: float = 0.8
    range_sensitive: float = 0.1
    unscored: float = 0.05
    level_mass: float = 0.5
    slot_preference: float = 0.05
    deaf_to_noise: float = 0.1
    surface_sensitive: float = 0.05


THRESHOLDS = Thresholds()


@dataclass(frozen=True)
class Finding:
    """For an unchecked one, `evidence` says what the check needs. `severity` is how far past
    its threshold it lies, and orders findings of one kind."""

    kind: str
    status: Status
    evidence: str
    advice: str = ""
    severity: float = 0.0

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.advice}".strip()


# Worst first: no map to gold repairs the early ones, and the late ones are a matter of calibration.
KINDS = {
    "too_few": "Too few items",
    "collapsed": "Gives only one score",
    "uninformative": "Does not follow gold",
    "deaf_to_noise": "Does not notice noise",
    "unreliable": "Disagrees with itself",
    "unscored": "Answers off the scale",
    "slot_preference": "Prefers a position",
    "surface_sensitive": "Swayed by form",
    "spike": "Has a favourite score",
    "compressed": "Uses too few levels",
    "range_sensitive": "Moves with the range",
    "shifted": "Sits too high or low",
}


def find_faults(evidence: Evidence, thresholds: Thresholds) -> list[Finding]:
    checks: list[Callable[[Evidence, Thresholds], Finding | None]] = [_collapsed]
    if evidence.items >= thresholds.too_few:
        checks.append(_unscored)
    if evidence.scored_items < thresholds.too_few:
        checks.append(_too_few)
    else:
        checks += [_uninformative, _unreliable, _spike, _compressed, _range_sensitive, _shifted]
        checks += [_slot_preference, _deaf_to_noise, _surface_sensitive]
    findings = filter(None, (check(evidence, thresholds) for check in checks))
    return sorted(findings, key=lambda finding: list(KINDS).index(finding.kind))


def _too_few(e: Evidence, limit: Thresholds) -> Finding:
    return Finding(
        "too_few",
        "found",
        f"{e.label} scored {e.scored_items} item{'s' * (e.scored_items != 1)}, too few to test "
        "for other faults.",
        f"Judge at least {limit.too_few}.",
        -e.scored_items,
    )


def _collapsed(e: Evidence, limit: Thresholds) -> Finding | None:
    if not _is_collapsed(e):
        return None
    return Finding(
        "collapsed",
        "found",
        f'{e.label} answers "{e.favourite}" every time, so it cannot tell items apart.',
        "Try another range, another prompt or a stronger model.",
    )


def _uninformative(e: Evidence, limit: Thresholds) -> Finding | None:
    spearman = e.metrics["spearman"]
    if needs := _needs_gold(e, limit, ordered=True):
        return Finding("uninformative", "unchecked", needs)
    if not spearman.defined:
        return Finding("uninformative", "unchecked", "scores and gold that both vary")
    return _below(
        "uninformative",
        spearman,
        limit.uninformative,
        f"{e.label} does not put items in gold's order: {_figure(e, 'spearman')}.",
        "Shifting or stretching its scores will not help. Try another prompt or a stronger model.",
    )


def _unreliable(e: Evidence, limit: Thresholds) -> Finding | None:
    if e.repeated_items < limit.too_few:
        return Finding("unreliable", "unchecked", f"two or more runs of {limit.too_few} items")
    if not e.metrics["self_alpha"].defined:
        return Finding("unreliable", "unchecked", "scores that vary")
    return _below(
        "unreliable",
        e.metrics["self_alpha"],
        limit.unreliable,
        f"{e.label} gives the same score in every run on {e.metrics['unanimous'].value:.0%} of "
        f"items: {_figure(e, 'self_alpha')}.",
        "Take the mean or the vote of several runs. Turning sampling off only hides the doubt.",
    )


def _unscored(e: Evidence, limit: Thresholds) -> Finding | None:
    share, mass = e.metrics["unscored_share"], e.metrics["level_mass"]
    lost = _above(
        "unscored",
        share,
        limit.unscored,
        f"{e.label} left {share.value:.0%} of its decisions unscored, most often because "
        f"{next(iter(e.reasons), 'no reason was recorded')}.",
        "They count in no figure. Read them on the Distributions page before you trust the rest.",
    )
    off_scale = _below(
        "unscored",
        mass,
        limit.level_mass,
        f"{e.label} puts only {mass.value:.0%} of its probability on the scale's levels.",
        "Left to write freely, it would mostly say something else. Try an instruction-tuned "
        "model or a stricter prompt.",
    )
    return min(filter(None, (lost, off_scale)), key=lambda f: f.status != "found", default=None)


def _spike(e: Evidence, limit: Thresholds) -> Finding | None:
    if _is_collapsed(e):
        return None
    top = e.metrics["top_share"]
    said = f'{e.label} gives "{e.favourite}" in {top.value:.0%} of its decisions'
    advice = "Try another range, or score by the mean of several runs."
    if e.gold and not _needs_gold(e, limit):
        against = f"{said}; gold's commonest level takes {e.gold.gold_top_share:.0%}."
        return _above("spike", e.gold.top_share_excess, limit.spike, against, advice)
    if e.condition.scale.size < 5:
        return Finding("spike", "unchecked", "gold, or a scale of five or more levels")
    alone = f"{said}. Without gold, this may also be what the items deserve."
    return _above("spike", top, limit.spike_without_gold, alone, advice)


def _compressed(e: Evidence, limit: Thresholds) -> Finding | None:
    if (needs := _needs_gold(e, limit)) or e.gold is None:
        return Finding("compressed", "unchecked", needs)
    return _below(
        "compressed",
        e.gold.use,
        limit.compressed,
        f"{e.label} uses {e.gold.judge_levels:.1f} of the {e.gold.gold_levels:.1f} levels that "
        f"gold uses: {_figure(e, 'utilization')}.",
        _calibration_advice(e, limit, "stretch its scores to match gold's"),
    )


def _range_sensitive(e: Evidence, limit: Thresholds) -> Finding | None:
    if e.range_shift is None:
        needs = f"the same judge on a second range, with {limit.too_few} items in common"
        return Finding("range_sensitive", "unchecked", needs)
    shift = e.range_shift.shift
    return _above(
        "range_sensitive",
        _magnitude(shift),
        limit.range_sensitive,
        f"{e.label} places the same items {abs(shift.value):.0%} of the scale "
        f"{_direction(shift)} than it does on {scale_name(e.range_shift.other.scale)}.",
        "Choose the range by its agreement with gold, and do not compare scores across ranges.",
    )


def _shifted(e: Evidence, limit: Thresholds) -> Finding | None:
    if (needs := _needs_gold(e, limit, ordered=True)) or e.gold is None:
        return Finding("shifted", "unchecked", needs)
    bias, scale = e.metrics["bias"], e.condition.scale
    amount = f"{abs(bias.value):.{1 if scale.width >= 3 else 2}f}"
    return _above(
        "shifted",
        _magnitude(e.gold.shift, scale.width),
        limit.shifted,
        f"{e.label} scores {amount} {'levels' if scale.step == 1 else 'points'} "
        f"{_direction(bias)} than gold: {_figure(e, 'bias')}.",
        _calibration_advice(e, limit, "map its scores onto gold's"),
    )


def _slot_preference(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.slots:
        return Finding("slot_preference", "unchecked", "the options, or a pair, in several orders")
    taste = max(e.probes.slots, key=lambda taste: taste.excess.low)
    where = f"the {taste.slot} response" if taste.slot.islower() else f"option {taste.slot}"
    return _above(
        "slot_preference",
        taste.excess,
        limit.slot_preference,
        f"{e.label} favours {where}, whatever it holds: that position takes an extra "
        f"{taste.excess.value:.0%} of its decisions.",
        "Ask in every order and take the mean, or offer numerals in place of letters.",
    )


def _deaf_to_noise(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.responses:
        return Finding("deaf_to_noise", "unchecked", "gold, and the items under rising noise")
    found = min(e.probes.responses, key=lambda response: response.fall.high)
    what = "mean score" if found.measure == "position" else "agreement with gold"
    return _below(
        "deaf_to_noise",
        found.fall,
        limit.deaf_to_noise,
        f"{e.label} hardly responds to noise ({found.kind}): at the strongest, its {what} "
        f"has fallen by only {Quantity('Fall').with_interval(found.fall)}.",
        "It may not be reading what you ask about. Read the samples on the Noise page.",
    )


def _surface_sensitive(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.effects:
        return Finding("surface_sensitive", "unchecked", "the items with harmless changes")
    effect = max(e.probes.effects, key=lambda effect: _magnitude(effect.shift).low)
    return _above(
        "surface_sensitive",
        _magnitude(effect.shift),
        limit.surface_sensitive,
        f"{e.label} scores the same items {abs(effect.shift.value):.0%} of the scale "
        f"{_direction(effect.shift)} after a harmless change ({effect.kind}).",
        "Try the correction on the Noise page, or strip such differences before judging.",
    )


def _calibration_advice(e: Evidence, limit: Thresholds, fix: str) -> str:
    spearman = e.metrics["spearman"]
    if not e.condition.scale.ordered:
        return "Check the prompt's account of the labels that it avoids."
    if spearman.low > limit.uninformative:
        return f"This part can be fixed, as its order holds (Spearman {spearman.value:.2f}): {fix}."
    if spearman.value > limit.uninformative:
        return (
            f"Its order may hold (Spearman {spearman.value:.2f}). If more gold confirms it, {fix}."
        )
    if not (spearman.defined or e.constant):
        return "Whether its order holds cannot be told from this gold."
    return "It also ranks poorly, so moving its scores would only hide the fault."


def _needs_gold(e: Evidence, limit: Thresholds, ordered: bool = False) -> str:
    if ordered and not e.condition.scale.ordered:
        return "a scale with an order"
    enough = e.gold is not None and e.gold.matched >= limit.too_few
    return "" if enough else f"gold on {limit.too_few} or more of the judged items"


def _is_collapsed(e: Evidence) -> bool:
    return e.constant and (e.gold is None or e.gold.varies)


def _above(kind: str, figure: Estimate, limit: float, evidence: str, advice: str) -> Finding | None:
    if not figure.value > limit:
        return None
    status: Status = "found" if figure.low > limit else "possible"
    return Finding(kind, status, evidence, advice, figure.value - limit)


def _below(kind: str, figure: Estimate, limit: float, evidence: str, advice: str) -> Finding | None:
    mirrored = Estimate(-figure.value, -figure.high, -figure.low)
    return _above(kind, mirrored, -limit, evidence, advice)


def _magnitude(figure: Estimate, unit: float = 1.0) -> Estimate:
    """The figure turned to be positive, in `unit`s."""
    factor = (1 if figure.value >= 0 else -1) / unit
    return Estimate(figure.value * factor, *sorted((figure.low * factor, figure.high * factor)))


def _direction(figure: Estimate) -> str:
    return "higher" if figure.value > 0 else "lower"


def _figure(e: Evidence, name: str) -> str:
    metric = METRICS[name]
    return f"{metric.in_a_sentence} {metric.with_interval(e.metrics[name])}"
