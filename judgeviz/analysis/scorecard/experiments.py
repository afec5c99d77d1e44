"""The checks that need the judge to be asked again: on another range, reordered, or with noise.

What an experiment proves belongs to the model and prompt that it probed, on any range and at any
temperature. The model's other prompts are told of a fault, as one that they may share.
"""

from collections.abc import Iterator
from dataclasses import replace

from judgeviz.analysis.errors.effects import SLOT_SHARE, Basis, Feature
from judgeviz.analysis.noise.damage import damage_check, damage_probes, damage_responses
from judgeviz.analysis.noise.responses import (
    LostScores,
    harmless_changes,
    harmless_probes,
    lost_scores,
    responses,
)
from judgeviz.analysis.ranges.orders import PositionBias, position_biases, slot_check
from judgeviz.analysis.ranges.shifts import range_check, range_shift
from judgeviz.analysis.scorecard.checks import as_gold_allows
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import (
    Check,
    Fault,
    Need,
    Status,
    Thresholds,
    above,
    below,
    unchecked,
    worry,
    worst,
)
from judgeviz.metrics.sample import resampling_of
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


def of_experiments(e: Evidence) -> list[Check]:
    """The condition's own experiments, and in place of any that it lacks, its model's."""
    checks = _made_on(e.study, e.condition, e.seed, e.thresholds)
    return [_borrowed(e, check) if check.status == Status.UNCHECKED else check for check in checks]


def shows_it_best(e: Evidence, fault: Fault) -> bool:
    """Whether no other condition of its model shows this fault more clearly."""
    return all(check.tested_on == e.condition for check in _of_the_model(e, fault)[:1])


def surface_check(study: Study, condition: Condition, seed: int, limits: Thresholds) -> Check:
    """The most worrying harmless change: one that moves the scores, or that leaves none."""
    shifts = (
        above(Fault.SURFACE_SENSITIVE, c.shift.magnitude(), limits.surface_sensitive, limits, c)
        for c in harmless_changes(study, condition, resampling_of(study, seed))
    )
    losses = lost_scores(study, condition, harmless_probes(study, condition), seed)
    swayed = [*shifts, *_clear_losses(Fault.SURFACE_SENSITIVE, losses, limits)]
    return worst(swayed, unchecked(Fault.SURFACE_SENSITIVE, Need.HARMLESS_CHANGES))


def _clear_losses(fault: Fault, losses: list[LostScores], limits: Thresholds) -> list[Check]:
    checks = (above(fault, lost.rise, limits.unscored, limits, lost) for lost in losses)
    return [check for check in checks if check.status == Status.FOUND]


def _borrowed(e: Evidence, lacking: Check) -> Check:
    tested = _of_the_model(e, lacking.fault)
    same_prompt = (c for c in tested if c.tested_on and c.tested_on.variant == e.condition.variant)
    if check := next(same_prompt, None):
        return check
    if tested and tested[0].status == Status.FOUND:
        return replace(tested[0], status=Status.POSSIBLE)
    return lacking


def _of_the_model(e: Evidence, fault: Fault) -> list[Check]:
    judge, criterion = e.condition.judge, e.condition.criterion
    return _tested(e.study, judge, criterion, e.seed, e.thresholds).get(fault, [])


@per_study
def _tested(
    study: Study, judge: str, criterion: str | None, seed: int, limits: Thresholds
) -> dict[Fault, list[Check]]:
    """The experiments on any of a model's conditions, the most worrying first."""
    checks = [
        replace(check, tested_on=condition)
        for condition in study.design.plain
        if (condition.judge, condition.criterion) == (judge, criterion)
        for check in _made_on(study, condition, seed, limits)
        if check.status != Status.UNCHECKED
    ]
    by_fault: dict[Fault, list[Check]] = {}
    for check in sorted(checks, key=_clearest_first):
        by_fault.setdefault(check.fault, []).append(check)
    return by_fault


def _clearest_first(check: Check) -> tuple[object, ...]:
    """Two ranges show their difference alike, and then the narrower one goes first."""
    assert check.tested_on is not None
    return worry(check), check.tested_on.scale.size, check.tested_on.id


@per_study
def _made_on(study: Study, condition: Condition, seed: int, limits: Thresholds) -> list[Check]:
    e, asked = Evidence(study, condition, seed, limits), (study, condition)
    resampling, checks = resampling_of(study, seed), []
    if e.kind == "graded":
        moved = range_shift(*asked, resampling)
        lacking = unchecked(Fault.RANGE_SENSITIVE, Need.SECOND_RANGE)
        checks.append(range_check(moved, limits) if moved else lacking)
    if e.metrics["order_alpha"].defined:
        checks.append(_order_sensitive(e))
    reordered = position_biases(*asked, resampling)
    slots = [slot_check(bias, limits) for bias in reordered or _in_one_order(e)]
    # One order can show a taste for a position, but not that the other order would give the same.
    slots = slots if reordered else as_gold_allows(e, [c for c in slots if c.is_finding])
    falls = (response.check(limits) for response in responses(*asked, resampling, limits=limits))
    return [
        *checks,
        worst(slots, unchecked(Fault.SLOT_PREFERENCE, Need.OTHER_ORDERS)),
        _known_worse(e) or worst(falls, unchecked(Fault.DEAF_TO_NOISE, Need.DAMAGED_ANSWERS)),
        surface_check(study, condition, seed, limits),
    ]


def _known_worse(e: Evidence) -> Check | None:
    tried = damage_responses(e.study, e.condition, resampling_of(e.study, e.seed))
    if check := damage_check(tried, e.thresholds):
        return check
    losses = lost_scores(e.study, e.condition, damage_probes(e.study, e.condition), e.seed)
    if _clear_losses(Fault.DEAF_TO_NOISE, losses, e.thresholds):
        return unchecked(Fault.DEAF_TO_NOISE, Need.SCORED_DAMAGE)
    return unchecked(Fault.DEAF_TO_NOISE, Need.MORE_ITEMS) if tried else None


def _order_sensitive(e: Evidence) -> Check:
    """Two orders cannot agree better than two runs do, and that part is another fault."""
    runs = e.metrics["self_alpha"]
    expected = e.thresholds.unreliable * (max(runs.value, 0) if runs.defined else 1)
    return below(Fault.ORDER_SENSITIVE, e.metrics["order_alpha"], expected, e.thresholds)


def _in_one_order(e: Evidence) -> Iterator[PositionBias]:
    """Gold stands in for the other order."""
    for effect in e.effects if e.kind == "pairwise" else ():
        if (effect.feature, effect.basis) == (Feature.POSITION, Basis.PAIRS):
            yield PositionBias.of_pair(effect.estimate.scaled(SLOT_SHARE))
