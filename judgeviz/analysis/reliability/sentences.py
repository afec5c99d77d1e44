"""What the results about repeats, votes and temperature say, in plain words."""

import math
from collections.abc import Sequence
from itertools import takewhile

from judgeviz.analysis.comparison import HeldEqual, ScoreSource
from judgeviz.analysis.reliability.agreement import (
    Partner,
    PartnerAlpha,
    SelfAgreement,
    StandIn,
    Unreliable,
)
from judgeviz.analysis.reliability.runs import WORTHWHILE_GAIN, Decoding, RunsReadout, RunsTrial
from judgeviz.analysis.reliability.temperature import Steadiness
from judgeviz.analysis.scorecard.findings import Thresholds
from judgeviz.analysis.takeaways import Takeaway, agreement, figure, joined
from judgeviz.numerals import counted, money, percent
from judgeviz.study.study import Study

NEEDS_RUNS = "This needs the same items scored twice or more."
NEEDS_PARTNERS = "This needs labels or another judge, on the same items and not all alike."
NEEDS_TEMPERATURES = (
    "This needs runs at two temperatures, or the model's probability for each score."
)
_ALPHA = "1 is perfect and 0 is chance"


def of_self_agreement(study: Study, runs: SelfAgreement, limits: Thresholds) -> Takeaway:
    judge, items = study.labels.within_criterion(runs.condition), counted(runs.items, "item")
    if not runs.unanimous.has_interval:
        headline = f"There is too little data to tell whether {judge} gives the same score again."
        return Takeaway(headline, f"It scored {items} more than once.")
    asked = f"Asked up to {runs.runs} times" if runs.runs > 2 else "Asked again"
    headline = f"{asked}, {judge} kept its score on all {items}."
    if changed := 1 - runs.unanimous.value:
        headline = f"{asked}, {judge} changes its score on {percent(changed)} of {items}."
    verdicts = {
        Unreliable.YES: "Its runs differ too much to rely on one of them.",
        Unreliable.NO: "Its runs are close enough to rely on one of them.",
        Unreliable.POSSIBLY: "These items cannot tell whether one run is enough to rely on.",
        Unreliable.NOT_CHECKED: "The items are too few or too alike to call it reliable or not.",
    }
    note = verdicts[runs.unreliable]
    if runs.alpha.has_interval:
        note += (
            f" Its agreement with itself (alpha) is {figure(runs.alpha)}, where "
            f"{limits.unreliable:g} counts as reliable and 0 is chance."
        )
    return Takeaway(headline, note, claims=runs.unreliable is Unreliable.YES)


def of_partners(study: Study, alphas: Sequence[PartnerAlpha]) -> Takeaway | None:
    """None if the judge can be set against neither gold nor another judge."""
    # Of several other judges, the closest comes last and is kept.
    defined = sorted((a for a in alphas if a.alpha.defined), key=lambda a: a.alpha.value)
    partners = {alpha.between: alpha for alpha in defined}
    main = partners.get(Partner.PEOPLE) or partners.get(Partner.OTHER_JUDGE)
    if main is None:
        return None
    judge = study.labels.within_criterion(main.condition)
    whom = f"the closest other judge, {main.other}," if main.other else study.raters_name
    headline = f"{judge} agrees with {whom} at {figure(main.alpha)}, where {_ALPHA}."
    if main.other:
        return Takeaway(headline, "Judges can agree with each other and still be wrong.")
    if people := partners.get(Partner.PEOPLE_WITH_PEOPLE):
        return Takeaway(headline, f"The raters agree with each other at {figure(people.alpha)}.")
    return Takeaway(headline)


def partner_name(study: Study, alpha: PartnerAlpha) -> str:
    return {
        Partner.PEOPLE_WITH_PEOPLE: "Raters with each other",
        Partner.PEOPLE: f"With {study.raters_name}",
        Partner.ITSELF: "With its own other runs",
        Partner.OTHER_JUDGE: f"With {alpha.other}",
    }[alpha.between]


def of_stand_in(test: StandIn, raters: str) -> str:
    """`raters` says what kind they are, which sets the allowance that the test was given."""
    outcome = "passes" if test.passes else "does not pass"
    return (
        f"Held to the standard of {raters}, it {outcome}: it could replace {test.beaten} of the "
        f"{counted(test.raters, 'rater')}, and half is enough."
    )


def of_runs(study: Study, trials: Sequence[RunsTrial], needed: int | None = None) -> Takeaway:
    """`needed` is how many runs' mean would be reliable, which is all there is without gold."""
    sampled = [trial for trial in trials if trial.readout is Decoding.SAMPLED]
    one, most = sampled[0], sampled[-1]
    judge, simulated = study.labels.within_criterion(one.condition), _if_simulated(one.held)
    cannot_tell = f"These items cannot tell whether more runs of {judge} pay."
    if not one.by_vote.defined:
        headline = cannot_tell
        if needed:
            runs = f"The mean of {needed} runs" if needed > 1 else "One run"
            headline = f"{runs} of {judge} should give a steady score."
        why = "Whether more runs make it more often right needs labels for the repeated items."
        return Takeaway(headline, joined(why, simulated))
    figures = joined(_what_runs_reach(study, trials), simulated)
    if not one.by_vote.has_interval:
        return Takeaway(cannot_tell, figures)
    if advised := next((trial for trial in trials if trial.advised), None):
        return _advice(judge, advised, most, figures)
    if most.runs == 2:
        headline = "Two runs cannot show what a vote buys, as every disagreement is a tie."
        return Takeaway(headline, figures)
    if all(trial.gain.high < 2 * WORTHWHILE_GAIN for trial in sampled if trial.gain.defined):
        return Takeaway(f"More runs of {judge} add next to nothing.", figures)
    return Takeaway(cannot_tell, figures)


def of_temperatures(study: Study, steps: Sequence[Steadiness], limits: Thresholds) -> Takeaway:
    judge = steps[0].held.label
    warm = [step for step in steps if step.temperature and step.self_alpha.has_interval]
    steady = list(
        takewhile(lambda step: Unreliable.of(step.self_alpha, limits) is Unreliable.NO, warm)
    )
    if not warm:
        headline = (
            f"Too few items were scored twice above temperature 0 to tell if {judge} is steady."
        )
    elif steady:
        headline = f"{judge} is steady up to a temperature of {steady[-1].temperature:g}."
    elif Unreliable.of(warm[0].self_alpha, limits) is Unreliable.YES:
        headline = f"{judge} is already unsteady at a temperature of {warm[0].temperature:g}."
    else:
        headline = (
            f"These items cannot tell whether {judge} is steady at a temperature of "
            f"{warm[0].temperature:g}."
        )
    note = ""
    if len(rated := [step for step in steps if step.one_run.has_interval]) > 1:
        coldest, warmest = (
            f"{step.one_run.value:z.2f} at {step.temperature:g}" for step in (rated[0], rated[-1])
        )
        note = f"One run's {agreement(study, steps[0].metric)} is {coldest}, and {warmest}."
    return Takeaway(headline, joined(note, _if_simulated(steps[0].held)))


def _advice(judge: str, advised: RunsTrial, most: RunsTrial, figures: str) -> Takeaway:
    if advised.advised is RunsReadout.GREEDY:
        headline = f"Run {judge} once at temperature 0: paying for more runs is not clearly better."
        return Takeaway(headline, figures, claims=True)
    price = "" if math.isnan(advised.cost) else f" ({money(advised.cost)} an item)"
    headline = f"Pay for {advised.runs} runs of {judge}{price}, and take their {advised.advised}."
    more = (
        "More runs are not clearly better."
        if advised.runs < most.runs
        else "More runs were not tried."
    )
    return Takeaway(headline, joined(figures, more), claims=True)


def _what_runs_reach(study: Study, trials: Sequence[RunsTrial]) -> str:
    """One run, the number that is advised or else the most, and greedy."""
    one = trials[0]
    several = max(trials, key=lambda t: (t.runs > 1 and bool(t.advised), t.runs))
    sentences = [f"One run's {agreement(study, one.metric)} is {figure(one.by_vote)}."]
    for trial in trials[1:]:
        readouts = {"vote": trial.by_vote, "mean": trial.by_mean}
        reached = [f"{e.value:z.2f} by their {name}" for name, e in readouts.items() if e.defined]
        if reached and trial.readout is Decoding.GREEDY:
            sentences.append(f"One run at temperature 0 reaches {trial.by_vote.value:z.2f}.")
        elif reached and trial is several:
            sentences.append(f"{trial.runs} runs reach {' and '.join(reached)}.")
    return joined(*sentences)


def _if_simulated(held: HeldEqual) -> str:
    if held.source is ScoreSource.SIMULATED_RUNS:
        return "These runs are simulated from the model's stored probabilities."
    return ""
