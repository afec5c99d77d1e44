"""A judge's findings and scorecard, in words for someone who has never seen the product.

Nothing here names a page or a command, since the report says the same to people who have neither.
"""

from dataclasses import dataclass

from judgeviz.analysis.compare.time_sentences import time_predicate, time_step
from judgeviz.analysis.errors import sentences as errors
from judgeviz.analysis.errors.effects import Effect, Feature
from judgeviz.analysis.noise.sentences import missed_damage
from judgeviz.analysis.scorecard.checks import of_effects, of_slices
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.experiments import of_experiments
from judgeviz.analysis.scorecard.fault_words import (
    agreement,
    changes_between_runs,
    fault_words,
    levels_used,
)
from judgeviz.analysis.scorecard.favourites import answer_name, commonest
from judgeviz.analysis.scorecard.findings import Check, Fault, Finding, Need, Status
from judgeviz.analysis.scorecard.lines import Line, Mark, MarkedLine
from judgeviz.numerals import capital, counted, listed, percent
from judgeviz.stats.enough import ENOUGH_ITEMS, FEWEST_ITEMS, FEWEST_TO_SPLIT, Lack, Shortfall
from judgeviz.stats.resampling import Estimate

QUESTIONS = {
    Line.AGREEMENT: "Agrees with {people}",
    Line.SCALE: "Uses the scale",
    Line.REPEATS: "Says the same again",
    Line.RANGE: "Same on another range",
    Line.DAMAGE: "Notices a worse answer",
    Line.SURFACE: "Ignores length and looks",
    Line.ANSWERS: "Gives a score",
    Line.TIME: "Steady over time",
}
ANSWERS = {
    Mark.PASS: "Yes",
    Mark.FAIL: "No",
    Mark.UNCLEAR: "Unclear",
    Mark.UNCHECKED: "Not checked",
}
# Each fault with no figures. It can follow "it".
FAULTS = {
    Fault.TOO_FEW: "has too few items",
    Fault.GOLD_NOT_RANDOM: "has labels that are no random sample",
    Fault.DRIFTED: "has changed over time",
    Fault.COLLAPSED: "gives only one score",
    Fault.BELOW_CHANCE: "is worse than guessing",
    Fault.UNINFORMATIVE: "hardly agrees with the labels",
    Fault.DEAF_TO_NOISE: "misses damage to an answer",
    Fault.UNRELIABLE: "changes its mind too often",
    Fault.UNSCORED: "often gives no score",
    Fault.LENIENT: "passes too many bad answers",
    Fault.HARSH: "fails too many good answers",
    Fault.SELF_PREFERENCE: "favours its own family of models",
    Fault.LENGTH_BIAS: "is swayed by length",
    Fault.FORMAT_BIAS: "is swayed by Markdown",
    Fault.SYSTEM_BIAS: "is swayed by who wrote the answer",
    Fault.SLOT_PREFERENCE: "favours a position",
    Fault.ORDER_SENSITIVE: "changes with the order",
    Fault.SURFACE_SENSITIVE: "is swayed by harmless changes",
    Fault.SPIKE: "has a favourite score",
    Fault.COMPRESSED: "uses too little of the scale",
    Fault.RANGE_SENSITIVE: "scores differently on another range",
    Fault.SHIFTED: "scores too high or too low",
    Fault.WEAK_SLICE: "is weak on one group of items",
}
# It can follow "needs".
NEEDS = {
    Need.GOLD: f"people's labels for at least {FEWEST_ITEMS} of these items",
    Need.RANDOM_GOLD: "labels on items that were chosen at random",
    Need.VARIED_GOLD: "labels for both good and bad answers",
    Need.EACH_RATER: "each rater's own labels, and not their average",
    Need.VARIED_SCORES: "scores that are not all the same",
    Need.MORE_ITEMS: "more items",
    Need.RUNS: "the same items judged twice",
    Need.SECOND_RANGE: "the same items on a second range",
    Need.OTHER_ORDERS: "the same items with the choices reordered",
    Need.DAMAGED_ANSWERS: "the same answers, made worse on purpose",
    Need.SCORED_DAMAGE: "scores for the answers that were made worse, which it left unscored",
    Need.HARMLESS_CHANGES: "the same answers with harmless changes",
    Need.LENGTHS: "labels, and answers that differ in length",
    Need.FORMATS: "labels, and answers with and without Markdown",
    Need.SYSTEMS: "labels, and a column that says who wrote each answer",
    Need.OWN_FAMILY: "labels, and answers by the judge's own family and by others",
    Need.SLICES: "labels, and a column to group the items by",
    Need.PERIODS: "scores from two or more dates",
}
_LACKS = {
    Lack.ITEMS: "it has fewer than {} items",
    Lack.GROUPS: "its items are in fewer than {} groups",
    Lack.MINORITY: "fewer than {} items differ from the commonest verdict",
    Lack.GOLD_LEVELS: "the labels are all the same",
}
_BOTH_ORDERS = "Ask in both orders, and count a disagreement as a tie."
_WHERE_THE_LINE_LIES = "Read those answers, and say in the prompt what counts as a pass."
_ADVICE = {
    Fault.TOO_FEW: "Judge more items.",
    Fault.GOLD_NOT_RANDOM: f"Label {ENOUGH_ITEMS} or more items that are chosen at random.",
    Fault.COLLAPSED: "Try another range, another prompt or a stronger model.",
    Fault.BELOW_CHANCE: "Check that its verdicts mean what the labels mean, and are not reversed.",
    Fault.UNINFORMATIVE: "Try another prompt or a stronger model.",
    Fault.DEAF_TO_NOISE: "Check that the prompt shows it the answer, and says what to look for.",
    Fault.UNRELIABLE: "Ask it several times, and combine its answers.",
    Fault.UNSCORED: "Read what it wrote instead, and ask more strictly for a score.",
    Fault.LENIENT: _WHERE_THE_LINE_LIES,
    Fault.HARSH: _WHERE_THE_LINE_LIES,
    Fault.SELF_PREFERENCE: "Use a judge from another family to compare these systems.",
    Fault.LENGTH_BIAS: "Say in the prompt that length earns nothing.",
    Fault.FORMAT_BIAS: "Strip the formatting before judging.",
    Fault.SYSTEM_BIAS: "Correct its scores with labels before you compare systems by them.",
    Fault.SLOT_PREFERENCE: "Ask in every order, and combine the answers.",
    Fault.ORDER_SENSITIVE: _BOTH_ORDERS,
    Fault.SURFACE_SENSITIVE: "Strip such differences before judging.",
    Fault.SPIKE: "Try another range, or use the mean of several runs.",
    Fault.COMPRESSED: "Stretch its scores to match the labels.",
    Fault.RANGE_SENSITIVE: "Keep to one range, and never compare scores across ranges.",
    Fault.SHIFTED: "Shift its scores to match the labels.",
    Fault.WEAK_SLICE: "Read those items, and cover their case in the prompt.",
}
_SURFACES = {
    Fault.SURFACE_SENSITIVE: "harmless changes of form",
    Fault.LENGTH_BIAS: "length",
    Fault.FORMAT_BIAS: "Markdown",
    Fault.SYSTEM_BIAS: "who wrote the answer",
}
_MOSTLY = 0.8


@dataclass(frozen=True)
class ScorecardLine:
    """One line of a judge's scorecard.

    `status` is "pass", "fail", "unclear" or "unchecked", and `message` says why. `advice` is the
    step that would mend it, and `figures` are the metrics that stand beside it.
    """

    question: str
    status: Mark
    message: str
    advice: str
    figures: dict[str, Estimate]

    @property
    def answer(self) -> str:
        return ANSWERS[self.status]


def why_withheld(shortfall: Shortfall | None) -> str:
    """It can follow "because"."""
    return (
        _LACKS[shortfall.lack].format(shortfall.needed) if shortfall else "there is too little data"
    )


def histogram_caption(e: Evidence) -> tuple[str, str]:
    """What a judge's histogram shows, and what the grey beside it is, if there is any."""
    answers, scale = "scores" if e.kind == "graded" else "verdicts", e.condition.scale
    key = f" {scale.names[-1]} is a pass." if e.kind == "pass/fail" and not scale.labels else ""
    if e.gold is None:
        return f"The judge's {answers} on {counted(e.scored_items, 'item')}.{key}", ""
    grey = "People's labels." if e.study.rated_by_people else f"Labels ({e.study.gold_source})."
    items = counted(e.gold.matched, "item")
    return f"Bars count the judge's {answers} on the same {items}.{key}", grey


def finding(e: Evidence, check: Check) -> Finding:
    if not check.is_finding:
        assert check.needs is not None
        return Finding(check.fault, Status.UNCHECKED, NEEDS[check.needs])
    said = fault_words(e, check)
    since = check.subject.drifts[-1].since if check.fault == Fault.DRIFTED else None
    evidence = f"{e.label} {said.brief}. {said.more}".strip()
    return Finding(
        check.fault, check.status, evidence, advice(e, check), check.severity, said.brief, since
    )


def brief(e: Evidence, check: Check) -> str:
    """A fault, as it can follow "it"."""
    return fault_words(e, check).brief + _where_tested(e, check)


def advice(e: Evidence, check: Check) -> str:
    if check.fault == Fault.DRIFTED:
        return time_step(check.subject)
    if isinstance(check.subject, Effect) and not check.subject.confirmed:
        return errors.DOUBTS.get(check.subject.basis, _ADVICE[check.fault])
    if check.fault in (Fault.COMPRESSED, Fault.SHIFTED):
        if not e.condition.scale.ordered:
            return "Check what the prompt says of the labels that it avoids."
        if not (e.metrics["spearman"].defined or e.scores.constant):
            return "Whether its order holds cannot be told from labels that are all the same."
        if not e.metrics["spearman"].value > e.thresholds.uninformative:
            return "It also ranks poorly, so moving its scores would only hide the fault."
        if not e.metrics["spearman"].low > e.thresholds.uninformative:
            return (
                f"Its order may hold. If more labels confirm that: {_ADVICE[check.fault].lower()}"
            )
    if check.fault == Fault.SLOT_PREFERENCE and e.kind == "pairwise":
        return _BOTH_ORDERS
    return _ADVICE[check.fault]


def scorecard_line(e: Evidence, line: Line, marked: MarkedLine) -> ScorecardLine:
    check, question = marked.decides, QUESTIONS[line].format(people=e.study.raters_name)
    if line == Line.RANGE and e.kind != "graded":
        question = "Same in another order"
    if marked.mark == Mark.UNCHECKED:
        said = [f"This needs {NEEDS[check.needs or Need.MORE_ITEMS]}."]
    elif line == Line.TIME:
        said = [f"It {time_predicate(check.subject, e.condition)}."]
    elif marked.mark == Mark.PASS:
        said = [_passed(e, line, marked)]
    elif marked.mark == Mark.FAIL:
        said = [f"It {brief(e, check)}.", fault_words(e, check).more]
        said += [agreement(e)] if line == Line.AGREEMENT and _adds_to(check) else []
    else:
        said = [_measured(e, line), _doubt(e, check)]
    figures = {name: e.metrics[name] for name in marked.metrics if e.metrics[name].defined}
    mend = advice(e, check) if check.is_finding else ""
    return ScorecardLine(question, marked.mark, " ".join(filter(None, said)), mend, figures)


def errors_summary(e: Evidence, name: str) -> tuple[str, str]:
    """A headline and a note on where the judge is wrong, and on what sways it."""
    effects, slices = of_effects(e, e.effects), of_slices(e)
    if e.gold is None:
        return f"Without labels, the errors of {name} cannot be seen.", errors.links(effects)
    measured = agreement(e)
    if measured and e.gold.matched < ENOUGH_ITEMS:
        measured += f" That is from only {counted(e.gold.matched, 'labelled item')}."
    if not effects and e.weak_slices is None:
        more = FEWEST_TO_SPLIT - e.gold.matched
        lacks = counted(more, "more label") if more > 0 else "the answers' text"
        return f"To see what sways {name}, the study needs {lacks}.", measured
    # Pairs that people call a tie are in no effect, and may be where position decides.
    if any(c.fault == Fault.SLOT_PREFERENCE and c.is_finding for c in of_experiments(e)):
        effects = [c for c in effects if c.subject.feature != Feature.POSITION or c.is_finding]
    headline, note = errors.summary(name, effects, slices)
    return headline, f"{measured} {note}".strip()


def _adds_to(check: Check) -> bool:
    """Whether the judge's agreement says something that this fault's own sentence does not."""
    says_it = (Fault.LENIENT, Fault.HARSH, Fault.BELOW_CHANCE, Fault.UNINFORMATIVE)
    return check.fault not in says_it


def _where_tested(e: Evidence, check: Check) -> str:
    other = check.tested_on
    if other is None or other.variant == e.condition.variant:
        return ""
    prompt = f'its "{other.variant}" prompt' if other.variant else "another prompt"
    return f" with {prompt}"


def _doubt(e: Evidence, check: Check) -> str:
    if check.needs == Need.RANDOM_GOLD:
        return "The labelled items are unlike the rest, so they cannot settle this."
    if check.status == Status.UNCHECKED:
        return f"This check needs {NEEDS[check.needs or Need.MORE_ITEMS]}."
    if _where_tested(e, check):
        return f"It {brief(e, check)}. This prompt has not been tested."
    if check.status == Status.POSSIBLE:
        return f"It looks as if it {FAULTS[check.fault]}, but that is not certain."
    if check.fault == Fault.WEAK_SLICE:
        return f"It {errors.weakness(check.subject)}, but some group is always worst by luck."
    items = counted(check.figure.items, "item")
    if check.fault in (Fault.UNRELIABLE, Fault.UNSCORED):  # Their lines have just said the figure.
        return f"{items} are too few to be sure."
    return f"{items} are too few to tell whether it {FAULTS[check.fault]}."


def _measured(e: Evidence, line: Line) -> str:
    """What was seen, with no claim about it. Empty for a line that has no one figure."""
    match line:
        case Line.AGREEMENT:
            return agreement(e)
        case Line.SCALE if e.gold and e.gold.use.has_interval and not e.gold_is_averaged:
            return f"It {levels_used(e)}."
        case Line.SCALE:
            usual = commonest(e.scores)
            return f"It gives {usual.named(e.condition.scale)} on {percent(usual.share)} of items."
        case Line.REPEATS:
            return f"Asked again, it {changes_between_runs(e)}."
        case Line.RANGE if (consistency := e.metrics["consistency"]).defined:
            share = percent(consistency.value)
            return f"It gives the same verdict in both orders on {share} of pairs."
        case Line.ANSWERS if unscored := e.metrics["unscored_share"].value:
            return f"{capital(percent(unscored))} of its answers have no score."
        case Line.ANSWERS:
            return "It gave a score every time."
    return ""


def _passed(e: Evidence, line: Line, marked: MarkedLine) -> str:
    ruled_out = {check.fault for check in marked.checks if check.status == Status.RULED_OUT}
    if line == Line.REPEATS and e.kind == "graded" and e.metrics["unanimous"].value < _MOSTLY:
        return "Asked again, its score often moves, but only a little."
    if measured := _measured(e, line):
        return measured
    match line:
        case Line.RANGE if Fault.RANGE_SENSITIVE in ruled_out:
            return "Its scores hardly move when the range changes."
        case Line.RANGE:
            return "It favours no position among its choices."
        case Line.DAMAGE:
            tried = marked.decides.subject
            missed = missed_damage(tried, e.thresholds) if isinstance(tried, list) else ""
            if missed:
                return f"It notices some damage. {missed}"
            return "It notices when an answer is damaged."
    surfaces = [name for fault, name in _SURFACES.items() if fault in ruled_out]
    return f"It is not swayed by {listed(surfaces or ['its own family'], 'or')}."


def constant_answer(e: Evidence) -> str:
    """Empty unless always giving one answer would clearly be closer to gold."""
    if e.kind == "pairwise" and e.gold and e.metrics["accuracy"].high < e.gold.floor["accuracy"]:
        return "Always giving the same verdict would be right more often."
    if not (e.kind == "graded" and e.gold and e.gold.error_over_constant.low > 0):
        return ""
    scale = e.condition.scale
    answer = round(e.gold.best_constant, 1 if scale.width >= 3 else 2)
    name = answer_name(scale, answer) if scale.labels else f"{answer:g}"
    labels = "people's scores" if e.study.rated_by_people else "the labels"
    return f"Always answering {name} would be closer to {labels}."
