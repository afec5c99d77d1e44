"""The findings on where a judge is wrong, and on what sways it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeviz.analysis.errors.effects import Sway
from judgeviz.analysis.errors.slices import WeakSlice
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Check, Finding, Thresholds, magnitude
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of

_PERCENT = Quantity("", percent=True)
_NO_GOLD = "gold for the judged items"
_TEXTS = "gold, and responses that differ in {}"
_NEEDS = {
    "length_bias": _TEXTS.format("length"),
    "format_bias": _TEXTS.format("format"),
    "system_bias": "gold, and a column that names each response's system",
    "self_preference": "gold, and responses by the judge's own family and by others",
}
_DOUBTS = {
    "one rater": (
        "Gold's own error can look like this. A second rater on some items would settle it."
    ),
    "discordant raters": (
        "Gold's own error can look like this, and its raters agree too little to tell."
    ),
}
_ADVICE = {
    "length": "Say in the prompt that length earns nothing",
    "format": "Strip the formatting before judging",
    "system": "Do not rank systems by its raw scores",
}


def error_faults(e: Evidence, limit: Thresholds) -> Iterator[Finding | None]:
    yield _below_chance(e, limit)
    yield _rate(e, limit, "lenient", "false_pass", "passes {} of bad answers")
    yield _rate(e, limit, "harsh", "false_fail", "fails {} of good answers")
    measured = [effect for effect in e.effects if effect.basis != "none"]
    for kind in _NEEDS:
        among = [effect for effect in measured if kind in kinds_of(effect)]
        yield _worst([swayed(e, limit, effect, kind) for effect in among], kind, _NEEDS[kind])
    if e.weak_slices is None:
        yield Finding("weak_slice", "unchecked", "gold, and a column to slice the items by")
    else:
        yield _worst([None, *(weak(e, limit, found) for found in e.weak_slices)], "weak_slice", "")


def kinds_of(effect: Sway) -> list[str]:
    return [f"{effect.feature}_bias", *["self_preference"] * effect.own]


def threshold_for(condition: Condition, limit: Thresholds) -> float:
    return limit.sway if kind_of(condition.scale) == "graded" else limit.verdict_sway


def swayed(e: Evidence, limit: Thresholds, effect: Sway, kind: str) -> Finding | None:
    brief, size, more = leaning(effect), magnitude(effect.estimate), effect.estimate.value > 0
    points = f"{100 * size.value:z.0f} points ({100 * size.low:z.0f} to {100 * size.high:z.0f})"
    points += " higher" if more else " lower"
    if effect.basis == "pairs":
        said = f"its accuracy is {points} when {_held(effect)}"
    elif kind_of(e.condition.scale) == "graded":
        said = f"at equal quality {_who(effect)} {_PERCENT.with_interval(size)} of the scale "
        said += "more" if more else "less"
    else:
        said = f"at equal quality {_who(effect)} a pass rate {points}"
    advice = _ADVICE.get(effect.feature, "")
    correctable = effect.feature != "system" and kind_of(e.condition.scale) == "graded"
    advice += ", or let the tuner subtract it." if correctable else "."
    figure = effect.estimate if kind == "self_preference" else magnitude(effect.estimate)
    found = Check(kind, effect.items, limit).above(
        figure, threshold_for(e.condition, limit), f"{e.label} {brief}: {said}.", advice, brief
    )
    if found is None or found.status == "unchecked" or effect.confirmed:
        return found
    return replace(found, status="possible", advice=_DOUBTS.get(effect.basis, found.advice))


def leaning(effect: Sway) -> str:
    """It follows the judge's name."""
    more = effect.estimate.value > 0
    if effect.feature == "system":
        return (
            f"{'favours' if more else 'marks down'} {effect.of}"
            + ", of its own family" * effect.own
        )
    liked = {
        "length": ("longer answers", "shorter answers"),
        "format": ("Markdown", "plain text"),
        "position": ("the first shown", "the second shown"),
    }.get(effect.feature, (f"a higher {effect.of}", f"a lower {effect.of}"))
    return f"favours {liked[not more]}"


def weak(e: Evidence, limit: Thresholds, found: WeakSlice) -> Finding | None:
    """A harsh judge errs most on good answers, and so on any slice that holds many. That is the
    other finding, so at least half of a fault must remain among items with the same gold."""
    if found.at_equal_gold < limit.weak_slice / 2 or not found.excess.low > 0:
        return None
    if kind_of(e.condition.scale) == "graded":
        width = e.condition.scale.width
        said = f"is {found.error * width:.2f} from gold where {found.name}, and "
        said += f"{found.error_elsewhere * width:.2f} elsewhere"
    else:
        said = f"is right on {1 - found.error:.0%} where {found.name}, and on "
        said += f"{1 - found.error_elsewhere:.0%} elsewhere"
    finding = Check("weak_slice", e.gold.matched if e.gold else 0, limit).above(
        found.excess,
        limit.weak_slice,
        f"{e.label} {said}. Those {found.items:,} items hold {found.share_of_errors:.0%} of "
        "its errors.",
        "Read them on the Errors page, and cover the case in the prompt.",
        f"does worst where {found.name}",
    )
    return finding if found.holds else None


def _who(effect: Sway) -> str:
    return {
        "length": "a long one gets",
        "format": "an answer in Markdown gets",
        "system": "that system's answers get",
    }.get(effect.feature, "a high one gets")


def _held(effect: Sway) -> str:
    return {
        "length": "the better response is the longer",
        "format": "the better response is the one in Markdown",
        "position": "the better response is shown first",
    }.get(effect.feature, "the better response is that system's")


def _worst(findings: Sequence[Finding | None], kind: str, needs: str) -> Finding | None:
    if not findings:
        return Finding(kind, "unchecked", needs)
    return max(
        filter(None, findings),
        key=lambda f: (f.status == "found", f.status == "possible", f.severity),
        default=None,
    )


def _below_chance(e: Evidence, limit: Thresholds) -> Finding | None:
    check, balanced = Check.against_gold("below_chance", e, limit), e.metrics["balanced_accuracy"]
    if e.gold is None or not e.gold.varies:
        return check.needs("gold that varies")
    chance = e.gold.floor["balanced_accuracy"]
    return check.below(
        balanced,
        chance - 1e-9,
        f"{e.label} is worse than guessing: balanced accuracy "
        f"{METRICS['balanced_accuracy'].with_interval(balanced)}, where a guess gets {chance:.2f}.",
        "Check that its labels mean what gold's do. If so, something other than quality leads it.",
        "is worse than guessing",
    )


def _rate(e: Evidence, limit: Thresholds, kind: str, metric: str, words: str) -> Finding | None:
    check, rate = Check.against_gold(kind, e, limit), e.metrics[metric]
    if not rate.defined:
        return check.needs("gold with both passes and fails" if e.gold else _NO_GOLD)
    return check.above(
        rate,
        getattr(limit, kind),
        f"{e.label} {words.format(_PERCENT.with_interval(rate))}.",
        "Read those items on the Errors page, and say in the prompt where the line lies.",
        words.format(_PERCENT.text(Estimate(rate.value))),
    )
