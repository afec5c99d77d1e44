"""The checks on a condition: how it uses its scale, and how it takes each experiment."""

from typing import get_args

from judgeviz.analysis.errors.faults import error_faults
from judgeviz.analysis.noise.responses import NoiseMeasure
from judgeviz.analysis.ranges.orders import PairSlot
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import (
    KINDS,
    Check,
    Finding,
    Status,
    Thresholds,
    applies,
    magnitude,
)
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import scale_name


def find_faults(evidence: Evidence, thresholds: Thresholds) -> list[Finding]:
    checks = (
        _too_few,
        _picked_gold,
        _collapsed,
        _unscored,
        _uninformative,
        _unreliable,
        _order_sensitive,
        _spike,
        _compressed,
    )
    probes = (_range_sensitive, _shifted, _slot_preference, _deaf_to_noise, _surface_sensitive)
    outcomes = [check(evidence, thresholds) for check in (*checks, *probes)]
    outcomes += error_faults(evidence, thresholds)
    findings = (f for f in outcomes if f and applies(f.kind, evidence.condition.scale))
    return sorted(findings, key=lambda finding: list(KINDS).index(finding.kind))


def _too_few(e: Evidence, limit: Thresholds) -> Finding | None:
    if e.scored_items >= limit.too_few:
        return None
    return Finding(
        "too_few",
        "found",
        f"{e.label} scored {e.scored_items} item{'s' * (e.scored_items != 1)}, so its intervals "
        "are wide and its other faults at most possible.",
        f"Judge at least {limit.too_few}.",
        -e.scored_items,
    )


def _picked_gold(e: Evidence, limit: Thresholds) -> Finding | None:
    if e.gold_is_random or e.gold is None:
        return None
    return Finding(
        "gold_not_random",
        "found",
        f"The judges score the items that have gold unlike the rest, so the figures of {e.label} "
        f"are those of these {e.gold.matched:,} items alone.",
        "Label 30 or more at random, on the Label page or with judgeviz sample.",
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
    graded = kind_of(e.condition.scale) == "graded"
    check, name = Check.against_gold("uninformative", e, limit), "spearman" if graded else "kappa"
    if needs := _needs_gold(e):
        return check.needs(needs)
    if not e.metrics[name].defined or not (e.gold and e.gold.varies):
        return check.needs("scores and gold that both vary")
    fault = "does not put items in gold's order" if graded else "hardly agrees with gold"
    return check.below(
        e.metrics[name],
        limit.uninformative,
        f"{e.label} {fault}: {_figure(e, name)}.",
        "Shifting or stretching its scores will not help. " * graded
        + "Try another prompt or a stronger model.",
        "",
    )


def _unreliable(e: Evidence, limit: Thresholds) -> Finding | None:
    check, alpha = Check("unreliable", e.repeated_items, limit), e.metrics["self_alpha"]
    if e.repeated_items < FEWEST_ITEMS:
        return check.needs("two or more runs of the same items")
    if not alpha.defined:
        return check.needs("scores that vary")
    return check.below(
        alpha,
        limit.unreliable,
        f"{e.label} gives the same score in every run on {e.metrics['unanimous'].value:.0%} of "
        f"items: {_figure(e, 'self_alpha')}.",
        "Take the mean or the vote of several runs. Turning sampling off only hides the doubt.",
        f"disagrees with itself between runs (alpha {alpha.value:z.2f})",
    )


def _order_sensitive(e: Evidence, limit: Thresholds) -> Finding | None:
    alpha, consistency = e.metrics["order_alpha"], e.metrics["consistency"]
    if not alpha.defined:
        return None
    brief = f"changes its verdict with the order on {1 - consistency.value:.0%} of pairs"
    advice = "Ask in both orders, and count a disagreement as a tie."
    check = Check("order_sensitive", alpha.items, limit)
    return check.below(alpha, limit.unreliable, f"{e.label} {brief}.", advice, brief)


def _unscored(e: Evidence, limit: Thresholds) -> Finding | None:
    check = Check("unscored", e.items, limit)
    share, mass = e.metrics["unscored_share"], e.metrics["level_mass"]
    lost = check.above(
        share,
        limit.unscored,
        f"{e.label} left {share.value:.0%} of its decisions unscored, most often because "
        f"{next(iter(e.reasons), 'no reason was recorded')}.",
        "They count in no figure. Read them on the Distributions page before you trust the rest.",
        f"leaves {share.value:.0%} of its decisions unscored",
    )
    brief = f"puts only {mass.value:.0%} of its probability on the scale's levels"
    off_scale = check.below(
        mass,
        limit.level_mass,
        f"{e.label} {brief}.",
        "Left to write freely, it would mostly say something else. Try an instruction-tuned "
        "model or a stricter prompt.",
        brief,
    )
    outcomes = filter(None, (lost, off_scale))
    return min(outcomes, key=lambda found: get_args(Status).index(found.status), default=None)


def _spike(e: Evidence, limit: Thresholds) -> Finding | None:
    if _is_collapsed(e):
        return None
    scale, advice = e.condition.scale, "Try another range, or score by the mean of several runs."
    if e.gold and not _needs_gold(e):
        found = e.gold.favourites
        brief = f"gives {found.named(scale)} on {found.share:.0%} of its decisions"
        brief += f", against gold's {found.gold_share:.0%}"
        return Check.against_gold("spike", e, limit).above(
            found.excess, limit.spike, f"{e.label} {brief}.", advice, brief
        )
    check = Check("spike", e.scored_items, limit)
    if scale.size < 5 or e.favourites is None:
        return check.needs("gold, or a scale of five or more levels")
    brief = f"gives {e.favourites.named(scale)} on {e.favourites.share:.0%} of its decisions"
    alone = f"{e.label} {brief}. Without gold, this may also be what the items deserve."
    return check.above(e.metrics["top_share"], limit.spike_without_gold, alone, advice, brief)


def _compressed(e: Evidence, limit: Thresholds) -> Finding | None:
    check = Check.against_gold("compressed", e, limit)
    if (needs := _needs_gold(e)) or e.gold is None:
        return check.needs(needs)
    if e.gold_is_averaged and e.gold.use.value >= limit.compressed:
        return check.needs("each rater's own ratings, since their average can only accuse a judge")
    brief = f"uses {e.gold.judge_levels:.1f} of the {e.gold.gold_levels:.1f} levels that gold uses"
    return check.below(
        e.gold.use,
        limit.compressed,
        f"{e.label} {brief}: {_figure(e, 'utilization')}.",
        _calibration_advice(e, limit, "stretch its scores to match gold's"),
        brief,
    )


def _range_sensitive(e: Evidence, limit: Thresholds) -> Finding | None:
    if e.range_shift is None:
        return Finding("range_sensitive", "unchecked", "the same items on a second range")
    shift = e.range_shift.shift
    return Check("range_sensitive", shift.items, limit).above(
        magnitude(shift),
        limit.range_sensitive,
        f"{e.label} places the same items {abs(shift.value):.0%} of the scale "
        f"{_direction(shift)} than it does on {scale_name(e.range_shift.other.scale)}.",
        "Choose the range by its agreement with gold, and do not compare scores across ranges.",
        "moves with the range",
    )


def _shifted(e: Evidence, limit: Thresholds) -> Finding | None:
    check = Check.against_gold("shifted", e, limit)
    if (needs := _needs_gold(e, ordered=True)) or e.gold is None:
        return check.needs(needs)
    bias, scale = e.metrics["bias"], e.condition.scale
    amount = f"{abs(bias.value):.{1 if scale.width >= 3 else 2}f}"
    brief = (
        f"scores {amount} {'levels' if scale.step == 1 else 'points'} {_direction(bias)} than gold"
    )
    return check.above(
        magnitude(e.gold.shift, scale.width),
        limit.shifted,
        f"{e.label} {brief}: {_figure(e, 'bias')}.",
        _calibration_advice(e, limit, "map its scores onto gold's"),
        brief,
    )


def _slot_preference(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.slots:
        return Finding("slot_preference", "unchecked", "the options, or a pair, in several orders")
    taste = max(e.probes.slots, key=lambda taste: taste.excess.low)
    where = (
        f"the {taste.slot} response" if isinstance(taste.slot, PairSlot) else f"option {taste.slot}"
    )
    return Check("slot_preference", taste.excess.items, limit).above(
        taste.excess,
        limit.slot_preference,
        f"{e.label} favours {where}, whatever it holds: that position takes an extra "
        f"{taste.excess.value:.0%} of its decisions.",
        "Ask in both orders, and count a disagreement as a tie."
        if isinstance(taste.slot, PairSlot)
        else "Ask in every order and take the mean, or offer numerals in place of letters.",
        f"favours {where}",
    )


def _deaf_to_noise(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.responses:
        return Finding("deaf_to_noise", "unchecked", "gold, and the items under rising noise")
    found = min(e.probes.responses, key=lambda response: response.fall.high)
    what = "mean score" if found.measure is NoiseMeasure.MEAN_SCORE else "agreement with gold"
    return Check("deaf_to_noise", found.fall.items, limit).below(
        found.fall,
        limit.deaf_to_noise,
        f"{e.label} hardly responds to noise ({found.noise}): at the strongest, its {what} "
        f"has fallen by only {Quantity('Fall').with_interval(found.fall)}.",
        "It may not be reading what you ask about. Read the samples on the Noise page.",
        "does not notice noise",
    )


def _surface_sensitive(e: Evidence, limit: Thresholds) -> Finding | None:
    if not e.probes.effects:
        return Finding("surface_sensitive", "unchecked", "the items with harmless changes")
    effect = max(e.probes.effects, key=lambda effect: magnitude(effect.shift).low)
    return Check("surface_sensitive", effect.shift.items, limit).above(
        magnitude(effect.shift),
        limit.surface_sensitive,
        f"{e.label} scores the same items {abs(effect.shift.value):.0%} of the scale "
        f"{_direction(effect.shift)} after a harmless change ({effect.change}).",
        "Try the correction on the Noise page, or strip such differences before judging.",
        f"is swayed by {effect.change}",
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


def _needs_gold(e: Evidence, ordered: bool = False) -> str:
    if ordered and not e.condition.scale.ordered:
        return "a scale with an order"
    return "" if e.gold and e.gold.matched >= FEWEST_ITEMS else "gold for the judged items"


def _is_collapsed(e: Evidence) -> bool:
    return e.constant and (e.gold is None or e.gold.varies)


def _direction(figure: Estimate) -> str:
    return "higher" if figure.value > 0 else "lower"


def _figure(e: Evidence, name: str) -> str:
    metric = METRICS[name]
    return f"{metric.in_a_sentence} {metric.with_interval(e.metrics[name])}"
