"""What experiments on a condition show, as far as its findings need it."""

from collections.abc import Callable
from dataclasses import dataclass

from judgeviz.analysis.diagnose import noise, order
from judgeviz.analysis.measure import Resample
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Experiment
from judgeviz.study.study import Study


@dataclass(frozen=True)
class ProbeEvidence:
    """Only what was measured on enough items."""

    slots: list[order.SlotTaste]
    responses: list[noise.Response]
    effects: list[noise.Effect]


def gather_probes(
    study: Study,
    condition: Condition,
    probes: Callable[[Condition, Experiment], list[Condition]],
    resample: Resample,
    least_items: int,
) -> ProbeEvidence:
    slots = [
        order.slot_shares(trial, resample)[1]
        for trial in order.trials(study, probes(condition, "order"))
        if trial.scores.covered.sum() >= least_items
    ]
    if other := order.other_order(condition, study.conditions):
        figures = order.pair_figures(study, [condition, other], resample)
        slots += [order.pair_taste(figures)] * (figures["items"] >= least_items)
    noisy = probes(condition, "noise")
    responses = noise.responses(study, condition, noisy, resample, least_items)
    effects = noise.effects(study, condition, noisy, resample)
    return ProbeEvidence(
        slots,
        [response for response in responses if response.fall.defined],
        [effect for effect in effects if effect.shift.defined and effect.items >= least_items],
    )
