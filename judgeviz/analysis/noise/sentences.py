"""What the results about noise and harmless changes say, in plain words."""

from collections.abc import Sequence

from judgeviz.analysis.noise.correction import CorrectedFigure
from judgeviz.analysis.noise.damage import DamageResponse, damage_check
from judgeviz.analysis.noise.responses import (
    HarmlessChange,
    LostScores,
    NoiseMeasure,
    NoiseVerdict,
    Response,
)
from judgeviz.analysis.scorecard.findings import Check, Status, Thresholds
from judgeviz.analysis.takeaways import Takeaway, agreement, figure, joined
from judgeviz.numerals import listed, percent
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

NEEDS_NOISE = "This needs the same items scored again with more and more noise, such as typos."
NEEDS_CHANGES = "This needs the same items scored again after a harmless change, such as padding."
NEEDS_TEXTS = f"This needs an ordered scale, and the changed text of {ENOUGH_ITEMS} items."
# The verdict that matters most comes first.
_VERDICTS = {
    NoiseVerdict.DOES_NOT_RESPOND: "{judge} does not notice noise ({noise}).",
    NoiseVerdict.RESPONDS: "{judge} notices noise ({noise}).",
    NoiseVerdict.INCONCLUSIVE: "These items cannot tell whether {judge} notices noise ({noise}).",
    NoiseVerdict.NOT_TESTED: "Whether {judge} notices noise ({noise}) cannot be tested yet.",
}


def of_responses(study: Study, responses: Sequence[Response], limits: Thresholds) -> Takeaway:
    """The responses are one condition's."""
    judge, sentences, first = study.labels.within_criterion(responses[0].condition), [], []
    for verdict, template in _VERDICTS.items():
        if alike := [response for response in responses if response.verdict is verdict]:
            noise = listed([response.noise for response in alike])
            sentences.append(template.format(judge=judge, noise=noise))
            first.append(alike[0])
    noticed = [response for response in responses if response.verdict is NoiseVerdict.RESPONDS]
    if slight := [r.noise for r in noticed if r.check(limits).status != Status.RULED_OUT]:
        sentences.append(
            f"The fall may be too small to matter ({listed(slight)}), so the scorecard does not "
            "count it as a pass."
        )
    note = joined(_evidence(study, first[0]), *sentences[1:])
    return Takeaway(sentences[0], note, claims=bool(noticed))


def of_damage(study: Study, responses: Sequence[DamageResponse], limits: Thresholds) -> Takeaway:
    """The responses are one condition's."""
    condition = responses[0].condition
    judge, largest = (
        study.labels.within_criterion(condition),
        max(responses, key=lambda r: r.fall.value),
    )
    note = (
        f"Its score worsens most after this damage: {largest.damage}, by "
        f"{figure(largest.fall, percent=True)} of the scale."
    )
    if kind_of(condition.scale) == "pairwise":
        preferred = figure(largest.fall.scaled(1, 0.5), percent=True)
        note = f"At best, it prefers the original {preferred} of the time ({largest.damage})."
    check = damage_check(responses, limits)
    if check and check.status == Status.RULED_OUT:
        note = joined(note, missed_damage(responses, limits))
        return Takeaway(f"{judge} notices when an answer is damaged.", note, claims=True)
    if check and check.status == Status.FOUND:
        return Takeaway(f"{judge} does not notice when an answer is damaged.", note)
    return Takeaway(f"These items cannot tell whether {judge} notices a damaged answer.", note)


def missed_damage(responses: Sequence[DamageResponse], limits: Thresholds) -> str:
    missed = [r.damage for r in responses if r.check(limits).status == Status.FOUND]
    return f"It misses this damage: {listed(missed)}." if missed else ""


def of_harmless(
    study: Study, condition: Condition, changes: Sequence[HarmlessChange], check: Check
) -> Takeaway | None:
    """`check` is the scorecard's, so that both say the same. None if nothing was tried."""
    judge = study.labels.within_criterion(condition)
    if isinstance(lost := check.subject, LostScores):
        headline = f"After a harmless change ({lost.change}), {judge} often gives no score."
        more = figure(lost.rise, percent=True)
        return Takeaway(headline, f"That alone leaves {more} of answers unscored.", claims=True)
    if not changes:
        return None
    if not (shifts := [change for change in changes if change.shift.defined]):
        most = max(changes, key=lambda change: change.moved.value)
        moved = figure(most.moved, percent=True)
        headline = (
            f"After a harmless change ({most.change}), {judge} changes {moved} of its answers."
        )
        if most.moved_anyway >= 0:
            return Takeaway(
                headline, f"With no change, two runs differ on {percent(most.moved_anyway)}."
            )
        return Takeaway(headline)
    largest = check.subject or max(shifts, key=lambda change: abs(change.shift.value))
    way = "raises" if largest.shift.value > 0 else "lowers"
    passes = kind_of(largest.condition.scale) == "pass/fail"
    what, unit = ("pass rate", "the items") if passes else ("scores", "the scale")
    size = f"{figure(largest.shift.magnitude(), percent=True)} of {unit}"
    note = f"The effect of {largest.change} is {size}."
    if check.status == Status.RULED_OUT:
        return Takeaway(f"No harmless change moves the {what} of {judge} enough to matter.", note)
    if check.status == Status.FOUND:
        headline = f"A harmless change ({largest.change}) {way} the {what} of {judge} by {size}."
        return Takeaway(headline, "The quality is the same, so nothing should move.", claims=True)
    return Takeaway(
        f"These items cannot tell whether harmless changes move {judge} enough to matter.", note
    )


def of_correction(study: Study, figures: Sequence[CorrectedFigure]) -> Takeaway:
    worst = max((f for f in figures if f.kind), key=lambda shift: abs(shift.before.value))
    headline = (
        f"On unseen items, the correction takes the effect of {worst.kind} from "
        f"{worst.before.value:z.1%} of the scale to {worst.after.value:z.1%}."
    )
    spearman = next((f for f in figures if f.measure == "spearman" and f.change.has_interval), None)
    if spearman is None:
        return Takeaway(headline, "It takes labels to tell whether that makes the judge better.")
    outcome = {1: "rises", 0: "does not clearly change", -1: "falls, so do not use the correction"}
    note = (
        f"The judge's {agreement(study)} {outcome[spearman.change.sign]}. It is "
        f"{spearman.before.value:z.2f} before and {spearman.after.value:z.2f} after."
    )
    return Takeaway(headline, note)


def _evidence(study: Study, response: Response) -> str:
    if response.measure is None:
        return (
            "That takes more items, random labels that vary, or a task in which noise should lower "
            "the score."
        )
    ends, scale = (response.steps[0], response.steps[-1]), response.condition.scale
    if response.measure is NoiseMeasure.AGREEMENT:
        what = agreement(study, response.metric)
        clean, noisy = (f"{step.agreement.value:z.2f}" for step in ends)
    elif scale.labels or scale.size == 2:
        what = "mean score"
        clean, noisy = (f"{percent(step.mean_share.value)} of the scale" for step in ends)
    else:
        what = "mean score"
        clean, noisy = (f"{scale.low + step.mean_share.value * scale.width:z.2f}" for step in ends)
    return f"Its {what} is {clean} on clean items, and {noisy} at the strongest noise."
