"""Which experiments a check makes, and on how many items.

A first round tries every experiment on a few items, all against the same clean calls. A second
spends what is left on those that are still unclear. There is no third, and the first settles an
experiment only if it is clear at about 99.9% (the Haybittle-Peto rule). So the final 95% intervals
are wrong no more often than those of a single round.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from judgeviz.analysis.noise.damage import damage_responses
from judgeviz.analysis.noise.responses import harmless_changes
from judgeviz.analysis.ranges.orders import position_biases
from judgeviz.analysis.ranges.shifts import range_shift
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.errors import InputError
from judgeviz.judges.plan import Plan, plan_run
from judgeviz.judges.spec import CLEAN, RANGE, ArmName, Probes, RunSpec
from judgeviz.judges.tasks import Harmless
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.resampling import Estimate, Resampling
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
_MOST_RUNS, _FREE_RUNS = 5, 3
# The clean arm's later runs, as against its first.
_REPEATS = "repeats"
# The weight of a damage that the judge seems to notice. Noticing one is enough.
_TO_CONFIRM = 0.5
# A 99.9% interval is this much wider than a 95% one.
_STRICTER = 3.29 / 1.96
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
    each = budget // _orders(plan)
    if each <= others:
        least = (others + 1) * _orders(plan)
        raise InputError(f"A check of this judge needs a budget of at least {least} calls.")
    usual = int(each * (_FIRST_SHARE - _CLEAN_SHARE)) // others
    probed = min(available, max(usual, ENOUGH_ITEMS), each // (others + 1))
    clean = min(available, max(int(each * _CLEAN_SHARE), probed), each - others * probed)
    return _planned(plan, {CLEAN: (clean, probed), **dict.fromkeys(names, (probed,))})


def second_round(first: Plan, study: Study, budget: int) -> Plan:
    """`study` has the first round's answers. The plan holds that round too, as done."""
    sizes, available = _sizes(first), len(first.order)
    seen = _first_round_of(first, study)
    unclear: dict[str, float] = {}
    for name, weight in (arm for c in as_given(first, seen) for arm in _unclear(seen, c)):
        unclear[name] = max(weight, unclear.get(name, 0))
    gold = study.gold_for(as_given(first, seen)[0].criterion)
    labelled = int(gold.covered[first.order].sum()) if gold else 0
    # Items with gold get half of what is left, whatever agreement the first round showed.
    left = budget - _calls(first, sizes)
    reserved = min(left // 2, max(labelled - sizes[CLEAN][0], 0) * _orders(first))

    worth_repeating = _repeats_cost(first) and any(_varies(seen, c) for c in as_given(first, seen))
    most = available * (_MOST_RUNS - 1 if worth_repeating else 1)

    def deepened(decisions: int) -> Sizes:
        more: Sizes = dict.fromkeys(sizes, ())
        for name, weight in unclear.items():
            whole, rest = divmod(min(int(weight * decisions), most), available)
            runs = (available,) * whole + (rest,)
            clean = (runs[0], *runs) if name == _REPEATS else runs
            more = _joined(more, {arm: runs for arm in sizes if arm == name} | {CLEAN: clean})
        return _joined(sizes, more)

    depths = range(int(most / _TO_CONFIRM) + 1)
    depth = bisect_right(depths, budget - reserved, key=lambda n: _calls(first, deepened(n)))
    sizes = deepened(depth - 1)
    spare = (budget - _calls(first, sizes)) // _orders(first)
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
    if not spec.task.scale or (judge.function and "scale" not in judge.function.accepts):
        return None
    if kind_of(scale := Scale.parse(spec.task.scale)) != "graded":
        return None
    return "1-10" if scale.size <= 6 else "1-5"


def _arms(plan: Plan) -> list[ArmName]:
    task = plan.spec.task
    names: list[ArmName] = [RANGE] if other_range(plan.spec) else []
    if task.rates_quality:
        names += [d for d in KnownWorse if d != KnownWorse.MISPLACED or plan.context_columns]
    return [*names, *[change for change in _HARMLESS if change in task.harmless][:_CHANGES]]


def _planned(plan: Plan, sizes: Sizes) -> Plan:
    if not _repeats_cost(plan):
        sizes = {name: (runs[0],) * _FREE_RUNS for name, runs in sizes.items()}
    probes = Probes(sizes=dict(sizes), other_scale=other_range(plan.spec))
    spec = plan.spec.model_copy(update={"experiment": probes, "sample": sizes[CLEAN][0]})
    return replace(plan, spec=spec)


def _sizes(plan: Plan) -> Sizes:
    assert isinstance(plan.spec.experiment, Probes)
    return plan.spec.experiment.sizes


def _joined(sizes: Sizes, more: Sizes) -> Sizes:
    return {
        name: tuple(filter(None, map(max, zip_longest(runs, more.get(name, ()), fillvalue=0))))
        for name, runs in sizes.items()
    }


def _calls(plan: Plan, sizes: Sizes) -> int:
    total = sum if _repeats_cost(plan) else max
    return _orders(plan) * sum(total(runs) for runs in sizes.values())


def _orders(plan: Plan) -> int:
    return 2 if plan.spec.task.pair else 1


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
    scores = study.scores(condition)
    return bool((pd.Series(scores.value).groupby(scores.question).nunique() > 1).any())


def _unclear(study: Study, condition: Condition) -> Iterator[tuple[str, float]]:
    """The arms that more calls could settle, each with its share of those calls."""
    limits, resampling = THRESHOLDS, Resampling(study.groups)
    step = condition.scale.step / condition.scale.width

    def side(figure: Estimate, threshold: float, step: float = step) -> int:
        """1 or -1 where the figure is clearly above or below the threshold, and otherwise 0."""
        gap = figure.value - threshold
        reach = _STRICTER * (figure.value - figure.low if gap > 0 else figure.high - figure.value)
        if not figure.has_interval or figure.items < ENOUGH_ITEMS:
            return 0
        return int(np.sign(gap)) if abs(gap) > max(reach, step * _UNSEEN / figure.items) else 0

    alpha = METRICS["self_alpha"].estimate(Sample.of(study, condition, 0))
    if alpha.defined and not side(alpha, limits.unreliable):
        yield _REPEATS, 1
    moved = range_shift(study, condition, resampling)
    if moved and not side(moved.shift.magnitude(), limits.range_sensitive):
        yield RANGE, 1
    for bias in position_biases(study, condition, resampling):
        if not side(bias.excess, limits.slot_preference, 0):
            yield CLEAN, 1
    falls = {r.damage: r.fall for r in damage_responses(study, condition, resampling)}
    sides = {damage: side(fall, limits.deaf_to_noise) for damage, fall in falls.items()}
    noticed = [damage for damage, fall in falls.items() if fall.low > limits.deaf_to_noise]
    if noticed and 1 not in sides.values():
        yield max(noticed, key=lambda damage: falls[damage].low), _TO_CONFIRM
    elif 1 not in sides.values():
        yield from ((damage, 1) for damage, clear in sides.items() if not clear)
    shifts = {
        change.change: side(change.shift.magnitude(), limits.surface_sensitive)
        for change in harmless_changes(study, condition, resampling)
    }
    if 1 not in shifts.values():
        yield from ((change, 1) for change, clear in shifts.items() if not clear)
