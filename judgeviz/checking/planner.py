"""Which experiments a check makes, and on how many items.

A first round tries every experiment on a few items, all against the same clean calls. A second
shares what is left equally among those that are still unclear, however near each came to a verdict.
There is no third, and the first settles an experiment only if it is clear at about 99.9% (the
Haybittle-Peto rule). So the final 95% intervals are wrong about as seldom as a single round's.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from judgeviz.analysis.noise.damage import damage_probes, damage_responses
from judgeviz.analysis.noise.responses import harmless_changes, harmless_probes, lost_scores
from judgeviz.analysis.ranges.orders import position_biases
from judgeviz.analysis.ranges.shifts import range_shift
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.errors import InputError
from judgeviz.judges.plan import Plan, plan_run
from judgeviz.judges.spec import CLEAN, RANGE, ArmName, Probes, RunSpec
from judgeviz.judges.tasks import Harmless, Task
from judgeviz.metrics.sample import Sample, resampling_of
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.multiple_tests import z_needed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.known_worse import KnownWorse
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# For each arm and each of its runs, how many items it takes.
Sizes = Mapping[ArmName, tuple[int, ...]]

# Shares of the budget: for the judge as given, and for the whole first round.
_CLEAN_SHARE, _FIRST_SHARE = 0.2, 0.55
# The changes that sway judges most often come first. A check makes two, since 1,000 calls are too
# few to rule out a small effect of each of three.
_HARMLESS: tuple[Harmless, ...] = ("markdown", "padding", "confidence", "case", "spacing", "typos")
_CHANGES = 2
_FIRST_RUNS, _MOST_RUNS = 3, 10
# The clean arm's later runs, as against its first.
_REPEATS = "repeats"
# A 99.9% interval is this much wider than a 95% one.
_STRICTER = z_needed(50) / z_needed(1)
# An event that n items never show may still have a rate of this over n, at 99.9%.
_UNSEEN = 6.9


def first_round(spec: RunSpec, study: Study, budget: int) -> Plan:
    probing = spec.model_copy(update={"experiment": Probes(sizes={CLEAN: (1,)}), "sample": 1})
    plan = plan_run(probing, study)
    if not (available := len(plan.order)):
        raise InputError("No item has any text to judge.")
    names = _arms(plan)
    # The range counts even where there is none, as a function's first answers may yet call for one.
    others = len({*names, RANGE}) + _repeats_cost(plan)
    each = budget // plan.spec.task.orders
    if each <= others:
        least = (others + 1) * plan.spec.task.orders
        raise InputError(f"A check of this judge needs a budget of at least {least} calls.")
    usual = int(each * (_FIRST_SHARE - _CLEAN_SHARE)) // others
    probed = min(available, max(usual, ENOUGH_ITEMS), each // (others + 1))
    share = min(max(int(each * _CLEAN_SHARE), probed), each - others * probed)
    clean = min(available, share)
    # Few items get more runs, since one repeat of each can miss that a judge varies at all.
    runs = (clean, *_in_runs(probed + share - clean, clean))[:_FIRST_RUNS]
    return _planned(plan, {CLEAN: runs, **dict.fromkeys(names, (probed,))})


def second_round(first: Plan, study: Study, budget: int) -> Plan:
    """`study` has the first round's answers. The plan holds that round too, as done."""
    sizes, available = _sizes(first), len(first.order)
    seen = _first_round_of(first, study)
    given = as_given(first, seen)
    unclear = {arm for condition in given for arm in _unclear(seen, condition)}
    unclear -= {arm for condition in given for arm in _mostly_unscored(seen, condition)}
    gold = study.gold_for(given[0].criterion)
    labelled = int(gold.covered[first.order].sum()) if gold else 0
    # Items with gold get half of what is left, whatever agreement the first round showed.
    left = budget - _calls(first, sizes)
    reserved = min(left // 2, max(labelled - sizes[CLEAN][0], 0) * first.spec.task.orders)

    # No number of runs can settle a line on too few items.
    worth_repeating = _repeats_cost(first) and available >= ENOUGH_ITEMS
    runs = _MOST_RUNS - 1 if worth_repeating and any(_varies(seen, c) for c in given) else 1

    def deepened(decisions: int) -> Sizes:
        each = _in_runs(decisions, available)
        # The clean arm keeps up with the others, and has one run more to test its repeats.
        clean = each[:1] + each if _REPEATS in unclear else each
        more: Sizes = {name: each for name in sizes if name in unclear}
        return _joined(sizes, {**more, CLEAN: clean})

    depths = range(available * runs + 1 if unclear else 1)
    depth = bisect_right(depths, budget - reserved, key=lambda n: _calls(first, deepened(n)))
    sizes = deepened(depth - 1)
    spare = (budget - _calls(first, sizes)) // first.spec.task.orders
    sizes = _joined(sizes, {CLEAN: (min(labelled, sizes[CLEAN][0] + spare),)})
    return _planned(replace(first, study=study), sizes)


def as_given(plan: Plan, study: Study) -> list[Condition]:
    """The judge as its owner runs it, once for each criterion. A pair's two orders are one."""
    # Stating that lower is better turns a scale of two levels round.
    turned = {c.id_without_scale: c for c in study.conditions if c.scale.size == 2}
    asked = plan.all_questions[0].all_conditions
    stored = (c if c in study.conditions else turned.get(c.id_without_scale, c) for c in asked)
    return [study.design.joined.get(condition, condition) for condition in stored]


def other_range(spec: RunSpec) -> str | None:
    """A second range to offer, if the judge gives grades and can be offered one."""
    (judge,) = spec.judges
    if not spec.task.scale or not judge.takes("scale"):
        return None
    if kind_of(scale := Scale.parse(spec.task.scale)) != "graded":
        return None
    return "1-10" if scale.size <= 6 else "1-5"


def harmless_arms(task: Task) -> list[Harmless]:
    """The changes to a response that test whether a judge is swayed by its surface."""
    return [change for change in _HARMLESS if change in task.harmless][:_CHANGES]


def _arms(plan: Plan) -> list[ArmName]:
    task = plan.spec.task
    names: list[ArmName] = [RANGE] if other_range(plan.spec) else []
    if task.rates_quality:
        names += [d for d in KnownWorse if d != KnownWorse.MISPLACED or plan.context_columns]
    return [*names, *harmless_arms(task)]


def _planned(plan: Plan, sizes: Sizes) -> Plan:
    if not _repeats_cost(plan):
        sizes = {name: (runs[0],) * _FIRST_RUNS for name, runs in sizes.items()}
    probes = Probes(sizes=dict(sizes), other_scale=other_range(plan.spec))
    spec = plan.spec.model_copy(update={"experiment": probes, "sample": sizes[CLEAN][0]})
    return replace(plan, spec=spec)


def _sizes(plan: Plan) -> Sizes:
    assert isinstance(plan.spec.experiment, Probes)
    return plan.spec.experiment.sizes


def _in_runs(decisions: int, items: int) -> tuple[int, ...]:
    """As many whole runs as the decisions fill, and then the rest."""
    return tuple(min(items, left) for left in range(decisions, 0, -items))


def _joined(sizes: Sizes, more: Sizes) -> Sizes:
    return {
        name: tuple(map(max, zip_longest(runs, more.get(name, ()), fillvalue=0)))
        for name, runs in sizes.items()
    }


def _calls(plan: Plan, sizes: Sizes) -> int:
    total = sum if _repeats_cost(plan) else max
    return plan.spec.task.orders * sum(total(runs) for runs in sizes.values())


def _repeats_cost(plan: Plan) -> bool:
    """They are free where they are drawn from one call's probabilities."""
    return plan.spec.generates(plan.spec.judges[0])


def _first_round_of(first: Plan, study: Study) -> Study:
    """Without any later answers, so that a check that is resumed plans the same second round."""
    rows, kept = study.decisions, np.zeros(len(study.decisions), dtype=bool)
    place = first.items.index.get_indexer(study.items.index)[rows["item"].cat.codes]
    run = pd.to_numeric(rows["run"].astype("str"), errors="coerce").to_numpy()
    for question in first.all_questions:
        names = {condition.id_without_scale for condition in question.all_conditions}
        sizes = {condition.scale.size for condition in question.all_conditions}
        ids = [
            c.id for c in study.conditions if c.id_without_scale in names and c.scale.size in sizes
        ]
        asked = rows["condition"].isin(ids).to_numpy()
        for number, size in enumerate(question.arm.sizes or (), 1):
            kept |= asked & (run == number) & (place >= 0) & (place < size)
    return study if kept.all() else replace(study, decisions=rows[kept])


def _varies(study: Study, condition: Condition) -> bool:
    """Whether asking again has ever changed a score. If not, more runs would tell nothing."""
    return bool(study.scores(condition).spread.any())


def _mostly_unscored(study: Study, condition: Condition) -> list[str]:
    """The arms on which more calls would be wasted, and would look like an outage."""
    probes = [*damage_probes(study, condition), *harmless_probes(study, condition)]
    return [lost.change for lost in lost_scores(study, condition, probes) if lost.rise.value > 0.5]


def _unclear(study: Study, condition: Condition) -> Iterator[str]:
    """The arms that more calls could settle."""
    limits, resampling = THRESHOLDS, resampling_of(study)
    step = condition.scale.step / condition.scale.width

    def side(figure: Estimate, threshold: float, step: float = step) -> int:
        """1 or -1 where the figure is clearly above or below the threshold, and otherwise 0."""
        gap = figure.value - threshold
        reach = _STRICTER * (figure.value - figure.low if gap > 0 else figure.high - figure.value)
        if not limits.is_enough(figure):
            return 0
        return int(np.sign(gap)) if abs(gap) > max(reach, step * _UNSEEN / figure.items) else 0

    alpha = METRICS["self_alpha"].estimate(Sample.of(study, condition, 0))
    if alpha.defined and not side(alpha, limits.unreliable):
        yield _REPEATS
    moved = range_shift(study, condition, resampling)
    if moved and not side(moved.shift.magnitude(), limits.range_sensitive):
        yield RANGE
    for bias in position_biases(study, condition, resampling):
        if not side(bias.excess, limits.slot_preference, 0):
            yield CLEAN
    falls = {
        response.damage: response.evidence(limits.deaf_to_noise)
        for response in damage_responses(study, condition, resampling)
    }
    sides = {damage: side(fall, limits.deaf_to_noise) for damage, fall in falls.items()}
    noticed = [damage for damage, fall in falls.items() if fall.low > limits.deaf_to_noise]
    if noticed and 1 not in sides.values():  # Noticing one is enough.
        yield max(noticed, key=lambda damage: falls[damage].low)
    elif 1 not in sides.values():
        yield from (damage for damage, clear in sides.items() if not clear)
    shifts = {
        change.change: side(change.shift.magnitude(), limits.surface_sensitive)
        for change in harmless_changes(study, condition, resampling)
    }
    if 1 not in shifts.values():
        yield from (change for change, clear in shifts.items() if not clear)
