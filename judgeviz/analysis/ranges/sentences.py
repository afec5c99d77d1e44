"""What the results about ranges, twins and option order say, in plain words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

from judgeviz.analysis.ranges.alignment import VISIBLE_KURTOSIS, TwinDifference
from judgeviz.analysis.ranges.guides import GuideCheck, KurtosisPlace
from judgeviz.analysis.ranges.numerals import FamilyLikeness
from judgeviz.analysis.ranges.orders import OptionOrders, PairOrders, slot_check
from judgeviz.analysis.ranges.remedies import ContrastTrial, Remedy, RemedyTrial
from judgeviz.analysis.ranges.shifts import RangePosition, range_check
from judgeviz.analysis.ranges.sweep import SweepStep
from judgeviz.analysis.reliability.runs import are_worth_having
from judgeviz.analysis.reliability.temperature import TemperatureStep
from judgeviz.analysis.scorecard.findings import Status, Thresholds, worry
from judgeviz.analysis.takeaways import Takeaway, agreement, figure, joined
from judgeviz.numerals import counted, listed, percent
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.study.study import Study

Trial = TypeVar("Trial", RemedyTrial, ContrastTrial)

NEEDS_RANGES = "This needs the same items scored on two ranges or more, such as 1-5 and 1-10."
NEEDS_TWINS = (
    "This needs a base model and its instruction-tuned twin, two temperatures, or the model's "
    "probability for each score."
)
NEEDS_BASE_MODEL = "This needs a base model and its instruction-tuned twin, on the same items."
NEEDS_SIZES = "This needs the same items scored on scales of three sizes or more."
NEEDS_OPTIONS = "This needs the scores offered as lettered options, in several orders."
NEEDS_PAIRS = "This needs pairs of responses that were judged in both orders."
_KURTOSIS = "Kurtosis is high when scores pile up on a few numbers."
_REMEDIES = {
    Remedy.TEMPERATURE: "A temperature of {}",
    Remedy.CALIBRATION: "Calibration",
    Remedy.RANGE: "Scoring on {}",
}


def of_positions(positions: Sequence[RangePosition], limits: Thresholds) -> Takeaway:
    check = min((range_check(position, limits) for position in positions), key=worry)
    largest, status = check.subject or positions[0], check.status
    judge, here, there = largest.held.label, largest.condition.scale, largest.shift_from
    if status == Status.FOUND:
        way = "higher" if largest.shift.value > 0 else "lower"
        return Takeaway(
            f"{judge} places the same items {percent(abs(largest.shift.value))} of the scale "
            f"{way} on {here} than on {there}.",
            "Do not compare its scores across ranges, even after rescaling them.",
            claims=True,
        )
    note = (
        f"The largest gap, between {here} and {there}, is "
        f"{figure(largest.shift.magnitude(), percent=True)} of the scale."
    )
    if status == Status.RULED_OUT:
        return Takeaway(f"{judge} scores about the same on every range.", note)
    return Takeaway(f"These items cannot tell whether the range moves the scores of {judge}.", note)


def of_contrast(study: Study, trials: Sequence[ContrastTrial]) -> Takeaway:
    rated = sorted((t for t in trials if t.spearman.has_interval), key=lambda t: t.spearman.value)
    ends = [f"{trial.spearman.value:z.2f} on {trial.condition.scale}" for trial in rated]
    headline = f"Its {agreement(study)} lies between {ends[0]} and {ends[-1]}." if ends[1:] else ""
    if not (assisted := [trial for trial in trials if trial.assistant]):
        return Takeaway(headline)
    contrast = f"Subtracting the leanings of a smaller model, {assisted[0].assistant},"
    if not (gains := _clear_gains(assisted)):
        return Takeaway(headline, f"{contrast} does not clearly help on any range.")
    note = (
        f"{contrast} helps on {len(gains)} of {counted(len(assisted), 'range')}. On "
        f"{gains[0].condition.scale} it lifts agreement by {figure(gains[0].gain)}."
    )
    return Takeaway(headline, note, claims=True)


def of_twins(twins: Sequence[TwinDifference]) -> Takeaway:
    """One pair of models counts once, under however many settings it was run."""
    gaps = [pair.differences["kurtosis_difference"] for pair in twins]
    signs = defaultdict(list)
    for pair, gap, clear in zip(twins, gaps, clearly_past(gaps, VISIBLE_KURTOSIS), strict=True):
        signs[pair.condition.judge, pair.base].append(gap.sign if clear else 0)
    claims = any(map(any, signs.values()))
    if len(signs) > 1:
        raised = sum(sum(of_pair) > 0 for of_pair in signs.values())
        headline = f"Instruction tuning piles up the scores in {raised} of {len(signs)} models."
        return Takeaway(headline, _KURTOSIS, claims)
    (((tuned, base), ways),) = signs.items()
    if len(ways) > 1:
        headline = f"{tuned} piles up its scores more than {base} in {ways.count(1)} of {len(ways)}"
        less = f", and less in {ways.count(-1)}" if -1 in ways else ""
        return Takeaway(f"{headline} settings{less}.", "That is only one pair of models.", claims)
    if not gaps[0].defined:
        return Takeaway(f"{tuned} or {base} gives only one score, so they cannot be compared.")
    headlines = {
        1: f"{tuned} piles its scores on a few numbers more than {base} does.",
        -1: f"{tuned} spreads its scores more than {base} does.",
        0: f"These items show no clear difference in how {tuned} and {base} spread their scores.",
    }
    sides = twins[0].sides
    figures = f"It is {sides['tuned_kurtosis']:z.2f} against {sides['base_kurtosis']:z.2f}."
    return Takeaway(headlines[ways[0]], joined(_KURTOSIS, figures), claims)


def of_concentration(steps: Sequence[TemperatureStep]) -> Takeaway:
    """For a judge with no twin and no remedy to speak of."""
    known = [step for step in steps if step.kurtosis.defined and step.temperature is not None]
    if len(known) < 2:
        return Takeaway("These scores cannot show how temperature changes their spread.")
    coldest, warmest = (
        f"{step.kurtosis.value:z.2f} at {step.temperature:g}" for step in (known[0], known[-1])
    )
    headline = f"As the temperature rises, the kurtosis of {known[0].held.label} goes from"
    return Takeaway(f"{headline} {coldest} to {warmest}.", _KURTOSIS)


def of_remedies(study: Study, trials: Sequence[RemedyTrial]) -> Takeaway:
    """The trials are one condition's, with the condition as given first."""
    given, *tried = trials
    judge = study.labels.within_criterion(given.condition)
    if not (gains := _clear_gains(tried)):
        remedies = listed([trial.remedy.lower() for trial in tried], "or")
        return Takeaway(f"No change of {remedies} clearly helps {judge}.")
    best = gains[0]
    headline = f"{_REMEDIES[best.remedy].format(best.choice)} helps {judge} most."
    note = (
        f"On unseen items, its {agreement(study)} rises by {best.gain.value:.2f}, to "
        f"{best.spearman.value:z.2f}."
    )
    return Takeaway(headline, note, claims=True)


def of_sweep(steps: Sequence[SweepStep]) -> Takeaway:
    first, last = steps[0], steps[-1]
    used, soft = last.level_use, last.soft_utilization
    if not used.has_interval:
        return Takeaway(f"There is too little data to tell how {first.held.label} uses a scale.")
    headline = (
        f"{first.held.label} uses {percent(first.level_use.value)} of a scale with "
        f"{first.levels} levels, and {percent(used.value)} of a scale with {last.levels}."
    )
    note = "That share is its scale utilization."
    if soft.low > used.high:
        note += (
            f" Its probabilities spread over {percent(soft.value)} of the {last.levels} levels, so "
            "detail is lost when it picks one score."
        )
    return Takeaway(headline, note)


def of_option_orders(designs: Sequence[OptionOrders], limits: Thresholds) -> Takeaway:
    check = min((slot_check(design, limits) for design in designs), key=worry)
    worst, status = check.subject or designs[0], check.status
    slot = f"option {worst.favourite_slot}"
    note = (
        f"On {worst.task}, {slot} takes an extra {figure(worst.slot_excess, percent=True)} of its "
        "decisions, beyond what the scores listed there would get anyway."
    )
    if status == Status.FOUND:
        return Takeaway(f"{worst.label} favours {slot}, whatever it says.", note, claims=True)
    if status == Status.RULED_OUT:
        return Takeaway(f"The order of the options hardly moves {worst.label}.", note)
    return Takeaway(f"These items cannot tell whether {worst.label} favours an option.", note)


def of_pair_orders(pair: PairOrders) -> Takeaway:
    if not pair.flips.has_interval:
        return Takeaway(f"{pair.label} judged too few pairs in both orders to tell if it matters.")
    return Takeaway(
        f"{pair.label} changes {percent(pair.flips.value)} of its verdicts when the responses swap "
        "places.",
        f"The response shown first wins {figure(pair.first_shown, percent=True)} of the time, "
        "counting a tie as half. A fair judge gives it 50%.",
    )


def of_kurtosis_guide(
    study: Study, places: Sequence[KurtosisPlace], checks: Sequence[GuideCheck]
) -> Takeaway:
    headline = "Low kurtosis shows that a judge spreads its scores, not that it is right."
    guide = "Sato et al. suggest it for choosing a judge without labels, but random scores do well."
    lowest, check = places[0], next((c for c in checks if c.guide == "kurtosis"), None)
    if check is None or not lowest.spearman.has_interval:
        return Takeaway(headline, f"{guide} To choose among judges, compare them with labels.")
    here = (
        f"Here, on the same items and runs, the judge with the lowest kurtosis has "
        f"{check.its_pick_reaches:z.2f} for {agreement(study)}, and the best has "
        f"{check.the_best_reaches:z.2f}."
    )
    return Takeaway(headline, joined(guide, here))


def of_families(likeness: Sequence[FamilyLikeness]) -> str:
    if not likeness:
        return ""
    alike = listed([f"{one.correlation:z.2f} {one.judges}" for one in reversed(likeness)])
    return f"Two judges' favourites correlate {alike}, where 1 means the same favourites."


def _clear_gains(trials: Sequence[Trial]) -> list[Trial]:
    """The trials that gain clearly and enough to matter, with the largest gain first."""
    gains = compress(trials, are_worth_having([trial.gain for trial in trials]))
    return sorted(gains, key=lambda trial: -trial.gain.value)
