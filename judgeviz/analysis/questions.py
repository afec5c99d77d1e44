"""The questions that a diagnosis can answer, each in a sentence, and the tables behind them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from judgeviz.analysis.comparison import around
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.noise import responses
from judgeviz.analysis.noise import sentences as noise
from judgeviz.analysis.ranges import alignment, orders, shifts, sweep
from judgeviz.analysis.ranges import sentences as ranges
from judgeviz.analysis.reliability import agreement, runs
from judgeviz.analysis.reliability import sentences as reliability
from judgeviz.analysis.scorecard.experiments import surface_check
from judgeviz.analysis.subjects import best_first
from judgeviz.analysis.takeaways import Takeaway
from judgeviz.study.condition import Condition


@dataclass(frozen=True)
class DiagnosisQuestion:
    """`answer` is about one condition, and is None if that lacks what the question `needs`."""

    text: str
    needs: str
    tables: Sequence[str]
    answer: Callable[[Diagnosis, Condition], Takeaway | None]


def answers(diagnosis: Diagnosis, question: DiagnosisQuestion) -> list[str]:
    """One for each criterion, about its best ranked condition that has what the question needs."""
    sentences = []
    for criterion in diagnosis.study.criteria:
        ranked = (c for c in best_first(diagnosis) if c.criterion == criterion)
        takeaways = (question.answer(diagnosis, condition) for condition in ranked)
        if takeaway := next(filter(None, takeaways), None):
            sentences.append(": ".join(filter(None, (criterion, takeaway.headline))))
    return sentences


def _repeats(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    limits = diagnosis.thresholds
    results = diagnosis.only(condition).each(agreement.self_agreement, limits)
    return reliability.of_self_agreement(diagnosis.study, results[0], limits) if results else None


def more_runs(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    alone = diagnosis.only(condition)
    if not (trials := alone.each(runs.runs_trials)):
        return None
    repeats = alone.each(agreement.self_agreement, diagnosis.thresholds)
    needed = next((one.runs_to_be_reliable for one in repeats), None)
    return reliability.of_runs(diagnosis.study, trials, needed)


def _partners(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    alphas = diagnosis.only(condition).each(agreement.partner_alphas, diagnosis.conditions)
    return reliability.of_partners(diagnosis.study, alphas)


def _ranges(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    positions = around(diagnosis.on_every_range(condition).across(shifts.positions), condition)
    return ranges.of_positions(positions, diagnosis.thresholds) if positions else None


def _sizes(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    steps = around(diagnosis.on_every_range(condition).across(sweep.sweep_steps), condition)
    return ranges.of_sweep(steps) if steps else None


def _twins(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    twins = diagnosis.only(condition).across(alignment.twin_differences)
    return ranges.of_twins(twins) if twins else None


def _options(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    designs = diagnosis.only(condition).across(orders.option_orders)
    return ranges.of_option_orders(designs, diagnosis.thresholds) if designs else None


def _pairs(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    pairs = diagnosis.only(condition).each(orders.pair_orders)
    return ranges.of_pair_orders(pairs[0]) if pairs else None


def _noise(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    results = diagnosis.only(condition).each(responses.responses, None, diagnosis.thresholds)
    return noise.of_responses(diagnosis.study, results, diagnosis.thresholds) if results else None


def on_harmless_changes(diagnosis: Diagnosis, condition: Condition) -> Takeaway | None:
    changes = diagnosis.only(condition).each(responses.harmless_changes)
    check = surface_check(diagnosis.study, condition, diagnosis.seed, diagnosis.thresholds)
    return noise.of_harmless(diagnosis.study, condition, changes, check)


QUESTIONS = (
    DiagnosisQuestion(
        "Does it give the same score again?", reliability.NEEDS_RUNS, ("self_agreement",), _repeats
    ),
    DiagnosisQuestion(
        "Do more runs pay?", reliability.NEEDS_RUNS, ("votes", "temperatures"), more_runs
    ),
    DiagnosisQuestion(
        "Does it agree with others?",
        reliability.NEEDS_PARTNERS,
        ("between", "people", "annotator_test"),
        _partners,
    ),
    DiagnosisQuestion(
        "Does the range move its scores?",
        ranges.NEEDS_RANGES,
        ("positions", "contrast", "numerals", "favourites", "families"),
        _ranges,
    ),
    DiagnosisQuestion("Does it use a finer scale?", ranges.NEEDS_SIZES, ("sweep",), _sizes),
    DiagnosisQuestion(
        "Does instruction tuning pile up its scores?",
        ranges.NEEDS_BASE_MODEL,
        ("alignment", "concentration", "remedies", "gold_free", "guides"),
        _twins,
    ),
    DiagnosisQuestion(
        "Does it favour an option's letter?", ranges.NEEDS_OPTIONS, ("orders", "slots"), _options
    ),
    DiagnosisQuestion("Does the order of a pair matter?", ranges.NEEDS_PAIRS, ("pairs",), _pairs),
    DiagnosisQuestion("Does it notice noise?", noise.NEEDS_NOISE, ("slopes", "responses"), _noise),
    DiagnosisQuestion(
        "Does it ignore harmless changes?",
        noise.NEEDS_CHANGES,
        ("harmless", "correction"),
        on_harmless_changes,
    ),
)
