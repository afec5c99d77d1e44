"""A recommendation and a gate's outcome, in plain words."""

import math
from dataclasses import dataclass
from enum import auto

from judgeviz.analysis.scorecard import sentences
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.fault_words import agreement
from judgeviz.analysis.scorecard.findings import Check, Fault, Need, Status
from judgeviz.analysis.scorecard.gate import Breach, Unmet
from judgeviz.analysis.scorecard.lines import tuner_goal
from judgeviz.analysis.scorecard.more_labels import WIDTH, MoreLabels
from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.analysis.scorecard.verdict import Ground, JudgeChoice, Preference
from judgeviz.codes import PlainEnum
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed, percent, some_of
from judgeviz.study.condition import Condition
from judgeviz.study.held_out import was_chosen
from judgeviz.study.study import Study


class Step(PlainEnum):
    LABEL = auto()
    TUNE = auto()
    MEND = auto()
    READ_ERRORS = auto()
    CHECK_DATA = auto()


@dataclass(frozen=True)
class Verdict:
    """Which judge to use for one criterion, in words and as ids.

    `best` is a condition's id, or None where none can be recommended, and `tied` are those that
    cannot be told from it. `basis` says what the ranking stands on, and `advice` what to do next.
    """

    criterion: str | None
    best: str | None
    tied: list[str]
    headline: str
    figure: str
    detail: str
    basis: str
    next_step: Step
    advice: str
    labels_needed: str
    recommendation: JudgeChoice

    def __repr__(self) -> str:
        return f"Verdict({self.message!r})"

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.headline, self.figure, self.detail, self.basis)))

    @property
    def fixable(self) -> bool:
        """Whether the tuner can aim at the leader's worst fault."""
        return self.next_step == Step.TUNE

    @property
    def ranking(self) -> Ranking:
        return self.recommendation.ranking

    @property
    def apart(self) -> list[Ranking]:
        return self.recommendation.apart


def verdict(leader: Evidence, advised: JudgeChoice) -> Verdict:
    headline, reason = _headline(leader, advised)
    compared = advised.ground in (Ground.AGREES, Ground.TOO_FEW, Ground.NONE_AGREES)
    detail = [
        reason,
        _ties(leader.study, advised),
        _against_the_raters(leader.study, advised) if compared else "",
        sentences.constant_answer(leader) if compared else "",
        *(_ranked_apart(leader.study, advised.ranking, other) for other in advised.apart[:1]),
    ]
    labels = _labels_needed(leader.study, advised.more_labels, advised.ranking)
    return Verdict(
        leader.condition.criterion,
        advised.best.id if advised.best else None,
        [condition.id for condition in advised.tied],
        headline,
        _figure(leader, advised) if compared else "",
        " ".join(filter(None, detail)),
        basis(leader.study, advised.ranking),
        *_next(leader, advised, labels),
        labels,
        advised,
    )


def ranking_heading(ranking: Ranking) -> str:
    """A metric's name stands only for a condition's own figure, on all its scored decisions."""
    metric = METRICS[ranking.metric]
    if not ranking.like_for_like:
        return metric.title
    heading = f"Like-for-like {metric.in_a_sentence}"
    return f"{heading}, unscored at chance" if ranking.at_chance else heading


def basis(study: Study, ranking: Ranking) -> str:
    if not ranking.in_order:
        return ""
    items, metric = counted(ranking.items, "labelled item"), METRICS[ranking.metric].in_a_sentence
    said = [f"Ranked by {metric} on {items}." if ranking.ranks[1:] else f"Measured on {items}."]
    if ranking.like_for_like and ranking.ranks[1:]:
        runs = " and the same number of runs" if ranking.runs_were_cut else ""
        said.append(f"To compare like for like, every judge is held to the same items{runs}.")
    if ranking.at_chance:
        who = some_of(map(study.labels.within_criterion, ranking.at_chance), 2)
        said.append(f"The items that {who} left without a score count as guesses.")
    if count := len(ranking.left_out):
        have = "has" if count == 1 else "have"
        said.append(f"{counted(count, 'other')} {have} too few of these items to be ranked.")
    if count := len(ranking.replaced):
        said.append(f"That leaves out {counted(count, 'version')} that a later one replaced.")
    return " ".join(said)


def standing(study: Study, ranking: Ranking, condition: Condition) -> str:
    """Where one condition comes among the rest. It names no other, and so recommends none."""
    ranks = [rank for rank in ranking.ranks if rank.estimate.defined]
    place = next((rank for rank in ranks if rank.condition == condition), None)
    if not (ranking.in_order and place and ranks[1:]):
        return ""
    ahead = sum(rank.estimate.value > place.estimate.value for rank in ranks)
    said = f"In agreement with {study.raters_name}, it is number {ahead + 1} of {len(ranks)}"
    if not ahead:
        return f"{said}."
    return f"{said}, {'roughly tied with' if place.tied else 'clearly behind'} the first."


def requirement_failure(requirement: Requirement, failure: Unmet) -> str:
    e, figure = failure.evidence, failure.figure
    # It is given in full where rounding would make it look like a pass.
    shown = str(figure) if requirement.met_by(float(f"{figure:.4g}")) else f"{figure:.4g}"
    shown = "undefined" if math.isnan(figure) else shown
    match failure.breach:
        case Breach.FIGURE:
            return f"{e.label} fails {requirement.text}: it is {shown}."
        case Breach.FIGURE_WITH_UNSCORED:
            counting = "with its unscored items counted at chance"
            return f"{e.label} fails {requirement.text}: {counting}, it is {shown}."
        case Breach.PICKED_GOLD:
            doubt = "the labelled items are no random sample"
        case Breach.AVERAGED_GOLD:
            doubt = "against averaged labels, utilization is only an upper bound"
        case Breach.NO_SPREAD:
            items = counted(e.metrics[requirement.metric].items, "item")
            doubt = f"{items} that show no error do not rule one out"
        case Breach.NO_INTERVAL:
            doubt = sentences.why_withheld(e.shortfall(requirement.metric))
    return f"{e.label} cannot be shown to meet {requirement.text}: {doubt}."


def check_failure(target: str, e: Evidence, check: Check) -> str:
    if check.needs == Need.RANDOM_GOLD:
        return f"{e.label} cannot pass {target}: the labelled items are no random sample."
    return f"{e.label} fails {target}: it {sentences.brief(e, check)}."


def _headline(leader: Evidence, advised: JudgeChoice) -> tuple[str, str]:
    """The answer, and the reason for it where none can be recommended."""
    name, raters = (
        leader.study.labels.within_criterion(advised.leader),
        leader.study.raters_name,
    )
    alone = len(advised.ranking.ranks) == 1
    fault = sentences.brief(leader, advised.fault) if advised.fault else ""
    if advised.fault and advised.fault.fault == Fault.DRIFTED:
        return f"{name} {fault}.", ""
    unscored = f"It gives no score {percent(leader.metrics['unscored_share'].value)} of the time."
    skips = unscored if advised.leader in advised.ranking.at_chance else ""
    match advised.ground:
        case Ground.NOTHING_SCORED:
            return "Nothing was scored.", "The notes on the data say why."
        case Ground.NO_GOLD if alone and fault:
            return (
                f"{name} {fault}.",
                "Without people's labels, nobody knows how often it is right.",
            )
        case Ground.NO_GOLD if alone:
            return f"Without people's labels, nobody knows how often {name} is right.", ""
        case Ground.NO_GOLD:
            return (
                "Without people's labels, no judge can be recommended.",
                "Scores that look well spread prove nothing, since dice would give those too.",
            )
        case Ground.PICKED_GOLD:
            return (
                "There is no verdict, because the labelled items are no random sample.",
                "The judges score them unlike the rest, so the figures hold for those items alone.",
            )
        case Ground.NO_VARIATION if advised.fault and advised.fault.fault == Fault.COLLAPSED:
            return f"{name} {fault}.", "" if alone else "No judge can be ranked."
        case Ground.NO_VARIATION if leader.kind == "pairwise":
            return (
                "The labels always favour the same side, so no judge can be tested.",
                "A judge that always picks that side would look perfect. Ask in both orders.",
            )
        case Ground.NO_VARIATION:
            return "No judge can be ranked.", "On these items, the scores or the labels never vary."
        case Ground.TOO_FEW if alone:
            return f"There are too few labelled items to judge {name}.", ""
        case Ground.TOO_FEW:
            return f"So far {name} is ahead, but there are too few labelled items to be sure.", ""
        case Ground.NO_INTERVAL:
            because = (
                f", because {sentences.why_withheld(leader.shortfall(advised.ranking.metric))}"
            )
            said = f"Whether {name} agrees with {raters} cannot be tested{because}."
            return said, agreement(leader)
        case Ground.NONE_AGREES if alone:
            return f"{name} does not clearly agree with {raters}.", skips
        case Ground.NONE_AGREES:
            return f"No judge clearly agrees with {raters}. The closest is {name}.", skips
    if alone:
        return f"{name} {fault}." if fault else f"{name} agrees with {raters}.", ""
    if not fault:
        return f"Use {name}.", ""
    if sentences.constant_answer(leader):
        return f"{name} is the best of these judges, but it {fault}.", ""
    return f"Use {name}, but it {fault}.", ""


def _figure(leader: Evidence, advised: JudgeChoice) -> str:
    metric = METRICS[advised.ranking.metric]
    figure = leader.metrics[metric.name]
    on_others = figure.items != advised.ranking.items
    on = f", on the {figure.items:,} items that it scored" if on_others else ""
    if was_chosen(leader.study, leader.condition):
        on = f", on the {figure.items:,} labelled items that the search for it never saw"
    said = f"Its {metric.in_a_sentence} is {metric.with_interval(figure)}{on}."
    if leader.condition in advised.ranking.at_chance:
        ranked = next(r for r in advised.ranking.ranks if r.condition == leader.condition)
        said += (
            f" With its unscored items counted as guesses, it is {metric.text(ranked.estimate)}."
        )
    if advised.one_run.defined:
        said += f" That takes all of its runs. A single run reaches {metric.text(advised.one_run)}."
    return f"{said} {agreement(leader)}" if leader.kind == "pass/fail" else said


def _ties(study: Study, advised: JudgeChoice) -> str:
    best, labels = advised.best, study.labels
    if best is None or advised.ground == Ground.TOO_FEW or len(advised.ranking.ranks) == 1:
        return ""
    if not advised.tied and best != advised.ranking.ranks[0].condition:
        return "Those ranked above it do not clearly agree with the labels over all their items."
    if not advised.tied:
        return "It is clearly ahead of the rest."
    # Another model says more than another setting of the same one.
    by_model = sorted(advised.tied, key=lambda other: other.judge == best.judge)
    names = [labels.within_criterion(other) for other in by_model]
    rivals = f"{len(names)} other setups, such as {names[0]}" if names[2:] else listed(names)
    said = f"It is roughly tied with {rivals}."
    if advised.preferred_for is None:
        return said
    if advised.preferred_for == Preference.NOT_REJECTED:
        tried = (other for other in advised.tied if other.id in study.review.rejected_versions)
        rejected = labels.within_criterion(next(tried))
        return (
            f"{said} A search tried {rejected}, and could not prove it better than the prompt "
            "that it started from."
        )
    merit = "fewest known faults"
    if advised.preferred_for == Preference.LOWER_PRICE:
        merit = "lowest known price"
    return f"{said} Of those, it has the {merit}."


def _against_the_raters(study: Study, advised: JudgeChoice) -> str:
    gap, raters = advised.over_raters, study.raters_name
    if gap.high < 0:
        return f"It agrees with {raters} less well than they agree with each other."
    if gap.low > 0:
        return f"It agrees with {raters} better than they agree with each other."
    if gap.low > -2 * WIDTH:
        return f"It agrees with {raters} about as well as they agree with each other."
    return ""


def _ranked_apart(study: Study, ranking: Ranking, other: Ranking) -> str:
    """Only a newcomer that is clearly ahead of the leader, on its own few items, is news."""
    first, leader = other.ranks[0], ranking.ranks[0].condition
    beaten = any(rank.condition == leader and not rank.tied for rank in other.ranks)
    if first.condition not in ranking.left_out or not beaten:
        return ""
    names = [study.labels.within_criterion(c) for c in (first.condition, leader)]
    return (
        f"{names[0]} was tried on only {other.items:,} of the items, and there it beats {names[1]}."
    )


def _labels_needed(study: Study, more: MoreLabels | None, ranking: Ranking) -> str:
    if more is None:
        return ""
    if more.to_start:
        return f"Label about {more.to_start:,} items, chosen at random, to get a verdict."
    metric, left = METRICS[ranking.metric], counted(more.unlabelled, "item")
    precision = f"the leader's {metric.in_a_sentence} to within {metric.number(WIDTH)}"
    if not more.to_width:
        said = f"These labels give {precision}, which is enough to stop."
    elif more.to_width <= more.unlabelled:
        said = f"About {more.to_width:,} more labels would give {precision}."
    else:
        said = f"Even labelling the last {left} would not give {precision}."
    return f"{said} {_parting(study, more, more.rival)}" if more.rival else said


def _parting(study: Study, more: MoreLabels, rival: Condition) -> str:
    name, left = study.labels.within_criterion(rival), counted(more.unlabelled, "item")
    if more.inseparable:
        return f"The last {left} are very unlikely to tell it from {name}."
    if more.to_part and more.to_part <= more.unlabelled:
        return f"About {more.to_part:,} more would tell it from {name}, if the gap is real."
    return f"The last {left} may or may not tell it from {name}."


def _next(leader: Evidence, advised: JudgeChoice, labels: str) -> tuple[Step, str]:
    fault, more = advised.fault, advised.more_labels
    mend = sentences.advice(leader, fault) if fault else ""
    if fault and fault.status == Status.FOUND and advised.ground != Ground.NO_GOLD:
        return Step.TUNE if tuner_goal(leader, fault) else Step.MEND, mend
    if more and more.worth_getting:
        return Step.LABEL, labels
    if advised.ground == Ground.NONE_AGREES:
        return Step.READ_ERRORS, "Try another prompt or a stronger model."
    if advised.ground != Ground.AGREES:
        return (
            Step.CHECK_DATA,
            "Check that the scores and labels were read as you meant, or add more.",
        )
    if fault:
        return Step.MEND, mend
    return (
        Step.READ_ERRORS,
        "Read the items that it gets wrong, to see whether you can live with them.",
    )
