"""The papers' remedies side by side. Whatever is chosen with gold is measured on unseen items."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from judgeviz.analysis.comparison import Comparison, HeldEqual, ScoreSource, compare, like_with_like
from judgeviz.analysis.ranges.shifts import across_ranges
from judgeviz.analysis.reliability.temperature import TEMPERATURES
from judgeviz.arrays import Bools
from judgeviz.codes import PlainEnum
from judgeviz.metrics.readouts import Accuracy, windows
from judgeviz.metrics.sample import common_gold
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.answers import Answers, items_with_probabilities
from judgeviz.mitigate.assistants import smaller_relatives
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.candidates import STRENGTHS
from judgeviz.mitigate.one_fix import read_as
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Calibration, Contrast, Member, Recipe, Source
from judgeviz.mitigate.scoring import DEFAULT_DRAWS
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor, apart_from, grouped
from judgeviz.study.families import with_twins
from judgeviz.study.pairing import is_substantial
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

_SPEARMAN = METRICS["spearman"]


class Remedy(PlainEnum):
    NONE = "As given"
    TEMPERATURE = "Temperature"
    CALIBRATION = "Calibration"
    RANGE = "Range"


class RangeReadout(PlainEnum):
    GREEDY = "greedy"
    ONE_RUN = "one run"


@dataclass(frozen=True)
class RemedyTrial:
    """Spearman with one remedy. `choice` is the temperature or range that all the gold picks."""

    condition: Condition
    held: HeldEqual
    remedy: Remedy
    choice: str | None
    spearman: Estimate
    gain: Estimate


@dataclass(frozen=True)
class ContrastTrial:
    """Spearman on one range, and again less `strength` times a smaller `assistant` model."""

    condition: Condition
    held: HeldEqual
    readout: RangeReadout
    spearman: Estimate
    contrastive: Estimate = field(default_factory=Estimate)
    gain: Estimate = field(default_factory=Estimate)
    assistant: str | None = None
    strength: float = np.nan


def remedy_trials(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[RemedyTrial]:
    """Temperature, calibration and range (Sato et al., arXiv 2601.16444).

    Twins are tried on the same items, and every score is the mean of as many runs.
    """
    for twins in with_twins(study, [c for c in conditions if c.scale.ordered]):
        simulated = all(items_with_probabilities(study, c).any() for c in twins)
        compared = _with_alternatives(study, twins, simulated)
        if not (labelled := _labelled(study, compared, compared.items)):
            continue
        answers, gold = labelled
        source = ScoreSource.SIMULATED_MEAN if simulated else ScoreSource.ALL_RUNS
        as_given = {c: compared.scores[c] for c in twins}
        shown = replace(compared, varies=("judge",), scores=as_given, left_out=(), source=source)
        held = shown.on(answers.items).held
        for condition in twins:
            tried = _try_remedies(condition, compared, answers, gold, simulated, resampling.seed)
            for remedy, after in tried.items() if len(tried) > 1 else ():
                change = BeforeAfter(tried[Remedy.NONE], after, resampling.seed).change("spearman")
                chosen = after.final.members[0]
                temperature = chosen.temperature if simulated else chosen.source.temperature
                choices = {
                    Remedy.TEMPERATURE: numeral(temperature or 0),
                    Remedy.RANGE: chosen.source.scale,
                }
                yield RemedyTrial(
                    condition, held, remedy, choices.get(remedy), change.after, change.difference
                )


def contrast_trials(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[ContrastTrial]:
    """The likeliest score on each range, beside contrastive decoding (Fujinuma, arXiv 2510.18196).

    Without probabilities, one run stands in for the likeliest score.
    """
    for ranges in across_ranges(study, conditions):
        stored = _with_stored_probabilities(study, ranges)
        assistants = assistants_on(study, list(stored.scores))
        assisted = stored.items & _with_probabilities(study, assistants.values())
        is_enough = is_substantial(*map(resampling.count, (assisted, stored.items)))
        if is_enough and (labelled := _labelled(study, stored, assisted)):
            yield from _greedy_trials(stored, assistants, *labelled, resampling)
        elif labelled := _labelled(study, stored, stored.items):
            yield from _greedy_trials(stored, {}, *labelled, resampling)
        else:
            gold = common_gold(study, list(ranges.scores))
            held = ranges.scored_by(ScoreSource.EACH_RUN).held
            for condition, scores in ranges.scores.items():
                spearman = Accuracy(_SPEARMAN, scores, gold, resampling).of(windows(scores, 1))
                yield ContrastTrial(condition, held, RangeReadout.ONE_RUN, spearman)


def _with_stored_probabilities(study: Study, ranges: Comparison) -> Comparison:
    """The ranges on the items that have probabilities. It has no items if a range has none."""
    scores = {c: given.on(items_with_probabilities(study, c)) for c, given in ranges.scores.items()}
    shared = compare(study, scores, *ranges.varies) if all(map(len, scores.values())) else []
    if not shared:
        return ranges.on(np.zeros_like(ranges.items))
    left_out = [*ranges.left_out, *(c for c in scores if c not in shared[0].scores)]
    return replace(shared[0], label=ranges.label, left_out=left_out)


def assistants_on(study: Study, ranges: Sequence[Condition]) -> dict[Condition, Condition]:
    """The smaller model of the family that was run on most of these ranges, on each that it has."""
    relatives = {c: smaller_relatives(study, c, study.design.plain) for c in ranges}
    counts = Counter(other.judge for others in relatives.values() for other in others)
    judge = max(counts, key=counts.__getitem__, default=None)
    return {c: other for c, others in relatives.items() for other in others if other.judge == judge}


def _with_alternatives(study: Study, twins: Sequence[Condition], simulated: bool) -> Comparison:
    """The twins, beside those of their other ranges and temperatures that share their items."""
    factors: tuple[Factor, ...] = ("scale",) if simulated else ("scale", "temperature")
    others = (c for twin in twins for factor in factors for c in study.design.alike(twin, factor))
    scores = {c: study.scores(c) for c in (*twins, *others) if c.scale.ordered}
    if simulated:
        scores = {c: given.on(items_with_probabilities(study, c)) for c, given in scores.items()}
    for compared in compare(study, scores, "judge", "scale", "temperature"):
        if {*twins} <= {*compared.scores}:
            return compared
    return like_with_like(study, {c: scores[c] for c in twins}, "judge")


def _try_remedies(
    condition: Condition,
    compared: Comparison,
    answers: Answers,
    gold: Ratings,
    simulated: bool,
    seed: int,
) -> dict[Remedy, OutOfFold]:
    def member(of: Condition) -> Member:
        if simulated:
            return read_as(of, "probabilities", "mean", DEFAULT_DRAWS)
        return Member(Source.of(of))

    def others(factor: Factor) -> list[Member]:
        alike = grouped(list(compared.scores), factor)[apart_from(condition, factor)]
        return [member(other) for other in alike if other != condition]

    given = member(condition)
    tried = {Remedy.NONE: OutOfFold.of_plan(Recipe.alone(given), answers, gold, condition.scale)}
    tempered = [replace(given, temperature=temperature) for temperature in TEMPERATURES]
    if temperatures := tempered if simulated else others("temperature"):
        tried[Remedy.TEMPERATURE] = _best([given, *temperatures], answers, gold, seed)
    if simulated or answers.runs(given.source).runs.max() > 1:
        plan = Recipe.alone(replace(given, readout="mean", calibration=Calibration("gold")))
        tried[Remedy.CALIBRATION] = OutOfFold.of_plan(plan, answers, gold, condition.scale, seed)
    if ranges := others("scale"):
        tried[Remedy.RANGE] = _best([given, *ranges], answers, gold, seed)
    return tried


def _greedy_trials(
    ranges: Comparison,
    assistants: dict[Condition, Condition],
    answers: Answers,
    gold: Ratings,
    resampling: Resampling,
) -> Iterator[ContrastTrial]:
    held = ranges.on(answers.items).scored_by(ScoreSource.GREEDY).held
    for condition in ranges.scores:
        greedy = Member(Source.of(condition), "probabilities", "greedy")
        before = OutOfFold.of_plan(Recipe.alone(greedy), answers, gold, condition.scale)
        spearman = before.estimate(_SPEARMAN, resampling)
        trial = ContrastTrial(condition, held, RangeReadout.GREEDY, spearman)
        if assistant := assistants.get(condition):
            contrasts = (Contrast(Source.of(assistant), strength) for strength in STRENGTHS)
            members = [greedy, *(replace(greedy, contrast=contrast) for contrast in contrasts)]
            after = _best(members, answers, gold, resampling.seed)
            change = BeforeAfter(before, after, resampling.seed).change("spearman")
            chosen = after.final.members[0].contrast
            trial = replace(
                trial,
                contrastive=change.after,
                gain=change.difference,
                assistant=assistant.judge,
                strength=chosen.strength if chosen else 0.0,
            )
        yield trial


def _with_probabilities(study: Study, conditions: Iterable[Condition]) -> Bools:
    """The items on which every one of the conditions has them."""
    return np.asarray(np.all([items_with_probabilities(study, c) for c in conditions], axis=0))


def _labelled(study: Study, compared: Comparison, items: Bools) -> tuple[Answers, Ratings] | None:
    """The answers and the gold of those of the items that have gold, if they are enough.
    Picked gold cannot show that a remedy helps."""
    gold = common_gold(study, list(compared.scores))
    if (
        gold is None
        or not gold.random
        or study.responses.count(items & gold.covered) < FEWEST_ITEMS
    ):
        return None
    answers = Answers(study, np.flatnonzero(items & gold.covered), compared=compared.scores)
    return answers, answers.narrowed(gold)


def _best(members: Sequence[Member], answers: Answers, gold: Ratings, seed: int) -> OutOfFold:
    plans = list(dict.fromkeys(map(Recipe.alone, members)))
    return OutOfFold.of_best(plans, answers, gold, _SPEARMAN, seed)
