"""What a judge does wrong, and how well it agrees, as words that follow its name."""

from typing import NamedTuple

from judgeviz.analysis.compare.time_sentences import time_predicate
from judgeviz.analysis.errors import sentences as errors
from judgeviz.analysis.noise.responses import LostScores
from judgeviz.analysis.ranges.orders import PairSlot
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.favourites import favourite
from judgeviz.analysis.scorecard.findings import Check, Fault
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed, percent
from judgeviz.stats.shape import share_of_pairs_tied
from judgeviz.study.labels import distance_unit, scale_name

# How closely a judge follows gold's order, by the least Spearman that earns the words.
_CLOSENESS = {0.8: "in nearly the same order as", 0.6: "in roughly the same order as"}


class FaultWords(NamedTuple):
    """`brief` can follow the judge's name, and `more` is a sentence of its own."""

    brief: str
    more: str = ""


def agreement(e: Evidence) -> str:
    """How well a judge agrees with gold, in the terms of its kind. Empty where that is unknown."""
    metrics, raters = e.metrics, e.study.raters_name
    if e.kind == "graded":
        if not (rho := metrics["spearman"]).defined:
            return ""
        earned = (words for least, words in _CLOSENESS.items() if rho.value >= least)
        order = next(earned, "only partly in the same order as")
        if rho.value < e.thresholds.uninformative:
            order = "in a different order from"
        figure = f"Spearman {rho.value:z.2f}, where 1 is the same order and 0 is chance"
        return f"It puts items {order} {raters} ({figure})."
    if e.kind == "pass/fail":
        forms = {"false_pass": "passes {} of bad answers", "false_fail": "fails {} of good answers"}
        rates = [
            f.format(percent(metrics[n].value)) for n, f in forms.items() if metrics[n].defined
        ]
        return f"It {listed(rates)}." if rates else ""
    if not (accuracy := metrics["accuracy"]).defined:
        return ""
    return f"It gives the same verdict as {raters} {percent(accuracy.value)} of the time."


def levels_used(e: Evidence) -> str:
    assert e.gold is not None
    judge, gold, raters = e.gold.judge_levels, e.gold.gold_levels, e.study.raters_name
    if round(judge, 1) >= round(gold, 1):
        return f"spreads its scores at least as widely as {raters} do"
    bound = "at most " if e.gold_is_averaged else ""
    return f"uses {bound}{judge / gold:.0%} as much of the scale as {raters} do"


def changes_between_runs(e: Evidence) -> str:
    share, answer = 1 - e.metrics["unanimous"].value, "score" if e.kind == "graded" else "verdict"
    if not share:
        return f"never changes its {answer}"
    return f"changes its {answer} on {percent(share)} of items"


def fault_words(e: Evidence, check: Check) -> FaultWords:
    scale, subject, raters = e.condition.scale, check.subject, e.study.raters_name
    share = percent(check.figure.value)
    match check.fault:
        case Fault.TOO_FEW:
            items = counted(e.scored_items, "item")
            return FaultWords(
                f"scored only {items}", "That is too few to be sure of any other fault."
            )
        case Fault.GOLD_NOT_RANDOM:
            return FaultWords(
                "scores the labelled items unlike the rest",
                "Its figures hold for those items alone.",
            )
        case Fault.COLLAPSED:
            return FaultWords(
                f'answers "{favourite(e.scores)}" every time', "It cannot tell items apart."
            )
        case Fault.BELOW_CHANCE:
            return FaultWords("is right less often than a guess would be", agreement(e))
        case Fault.UNINFORMATIVE:
            return FaultWords(f"hardly agrees with {raters}", agreement(e))
        case Fault.LENIENT:
            return FaultWords(f"passes {share} of bad answers", _other_rate(e, "false_fail"))
        case Fault.HARSH:
            return FaultWords(f"fails {share} of good answers", _other_rate(e, "false_pass"))
        case Fault.SHIFTED:
            bias = e.metrics["bias"].value
            amount = f"{abs(bias):.{1 if scale.width >= 3 else 2}f}"
            return FaultWords(f"scores {amount} {distance_unit(scale)} {_way(bias)} than {raters}")
        case Fault.WEAK_SLICE:
            return FaultWords(errors.weakness(subject), errors.weakness_size(subject, scale))
        case Fault.SPIKE:
            gives = f"gives {subject.named(scale)} on {percent(subject.share)} of items"
            if subject.excess.defined:
                return FaultWords(f"{gives}, where {raters} do so on {percent(subject.gold_share)}")
            pairs = percent(share_of_pairs_tied(e.scores.means[e.scores.covered]))
            return FaultWords(
                gives, f"So it cannot say which is better in {pairs} of all pairs of items."
            )
        case Fault.COMPRESSED:
            return FaultWords(levels_used(e))
        case Fault.UNRELIABLE:
            return FaultWords(f"{changes_between_runs(e)} when asked again")
        case Fault.UNSCORED if subject == "level_mass":
            return FaultWords(
                "would mostly write something other than a score, if left to itself",
                f"It puts {share} of its probability on the scale.",
            )
        case Fault.UNSCORED:
            reason = next(iter(e.reasons), None)
            more = f"Most often that is because {reason}." if reason else ""
            return FaultWords(f"gives no score {share} of the time", more)
        case Fault.RANGE_SENSITIVE:
            here = scale_name((check.tested_on or e.condition).scale)
            return FaultWords(
                "scores differently on another range",
                f"The same items sit {share} of the scale {_way(subject.shift.value)} on {here} "
                f"than on {scale_name(subject.other.scale)}.",
            )
        case Fault.SLOT_PREFERENCE:
            slot = (
                f"the answer shown {subject.slot}"
                if isinstance(subject.slot, PairSlot)
                else f"option {subject.slot}"
            )
            return FaultWords(
                f"favours {slot}, whatever it says",
                f"That position wins {check.figure.value * 100:z.0f} points above a fair share.",
            )
        case Fault.ORDER_SENSITIVE:
            flips = 1 - e.metrics["consistency"].value
            return FaultWords(
                f"changes its verdict on {percent(flips)} of pairs when the answers swap places"
            )
        case Fault.DEAF_TO_NOISE:
            kinds = [r.damage for r in subject] if isinstance(subject, list) else [subject.noise]
            return FaultWords(f"does not notice when an answer is damaged ({', '.join(kinds)})")
        case Fault.SURFACE_SENSITIVE:
            change = "Markdown" if subject.change == "markdown" else subject.change
            if isinstance(subject, LostScores):
                return FaultWords(
                    f"is swayed by {change}", f"That alone leaves {share} of answers with no score."
                )
            return FaultWords(
                f"is swayed by {change}",
                f"That alone moves its score {share} of the scale {_way(subject.shift.value)}.",
            )
        case Fault.DRIFTED:
            return FaultWords(time_predicate(subject, e.condition))
    return FaultWords(errors.leaning(subject), errors.effect_size(subject, e.kind))


def _other_rate(e: Evidence, name: str) -> str:
    if not (rate := e.metrics[name]).defined:
        return ""
    form = (
        "It fails {} of good answers." if name == "false_fail" else "It passes {} of bad answers."
    )
    return form.format(METRICS[name].text(rate))


def _way(change: float) -> str:
    return "higher" if change > 0 else "lower"
