"""A judge's scorecard: its checks, gathered under the questions that people ask."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import auto

from judgeviz.analysis.scorecard import checks as plain_checks
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.experiments import of_experiments
from judgeviz.analysis.scorecard.findings import (
    Check,
    Fault,
    Status,
    Thresholds,
    worry,
)
from judgeviz.codes import PlainEnum
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.tuner import can_tune
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import EVERY_KIND, SHAPED, Kind, kind_of
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


class Line(PlainEnum):
    AGREEMENT = auto()
    SCALE = auto()
    REPEATS = auto()
    RANGE = auto()
    DAMAGE = auto()
    SURFACE = auto()
    ANSWERS = auto()
    TIME = auto()


class Mark(PlainEnum):
    PASS = auto()
    FAIL = auto()
    UNCLEAR = auto()
    UNCHECKED = auto()


@dataclass(frozen=True)
class _Rule:
    """A line's faults, the metrics that stand beside it, and the kinds that it is asked of.

    The first fault's check says what an unchecked line needs. The line cannot pass unless one of
    its `essential` faults was checked.
    """

    faults: tuple[Fault, ...]
    metrics: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = EVERY_KIND
    essential: tuple[Fault, ...] = ()


_RULES = {
    Line.AGREEMENT: _Rule(
        (
            Fault.UNINFORMATIVE,
            Fault.BELOW_CHANCE,
            Fault.LENIENT,
            Fault.HARSH,
            Fault.SHIFTED,
            Fault.WEAK_SLICE,
        ),
        essential=(Fault.UNINFORMATIVE,),
    ),
    Line.SCALE: _Rule(
        (Fault.COMPRESSED, Fault.COLLAPSED, Fault.SPIKE),
        ("kurtosis", "utilization"),
        SHAPED,
        essential=(Fault.COMPRESSED,),
    ),
    Line.REPEATS: _Rule((Fault.UNRELIABLE,), ("self_alpha",)),
    Line.RANGE: _Rule(
        (Fault.RANGE_SENSITIVE, Fault.SLOT_PREFERENCE, Fault.ORDER_SENSITIVE),
        kinds=("graded", "pairwise", "nominal"),
    ),
    Line.DAMAGE: _Rule((Fault.DEAF_TO_NOISE,)),
    Line.SURFACE: _Rule(
        (
            Fault.SURFACE_SENSITIVE,
            Fault.LENGTH_BIAS,
            Fault.FORMAT_BIAS,
            Fault.SYSTEM_BIAS,
            Fault.SELF_PREFERENCE,
        ),
        essential=(Fault.SURFACE_SENSITIVE, Fault.LENGTH_BIAS, Fault.FORMAT_BIAS),
    ),
    Line.ANSWERS: _Rule((Fault.UNSCORED,)),
    Line.TIME: _Rule((Fault.DRIFTED,)),
}


# What the tuner aims at, to mend each fault that it can.
_GOALS = {
    **dict.fromkeys((Fault.UNINFORMATIVE, Fault.UNRELIABLE, Fault.RANGE_SENSITIVE), "spearman"),
    **dict.fromkeys((Fault.LENGTH_BIAS, Fault.FORMAT_BIAS), "spearman"),
    **dict.fromkeys((Fault.SPIKE, Fault.COMPRESSED), "qwk"),
    Fault.SHIFTED: "mae",
    Fault.LENIENT: "false_pass",
    Fault.HARSH: "false_fail",
}


@dataclass(frozen=True)
class MarkedLine:
    """A line's mark, the check that `decides` it, and all of its `checks`, most worrying first."""

    mark: Mark
    decides: Check
    checks: list[Check]
    metrics: tuple[str, ...]


def all_checks(e: Evidence) -> list[Check]:
    """Worst fault first. An experiment's probes are evidence about a judge, and have no checks."""
    return _all_checks(e.study, e.condition, e.seed, e.thresholds)


def mark_lines(e: Evidence) -> dict[Line, MarkedLine]:
    """A line that is not asked of the condition's kind is left out, unless it fails."""
    lines, checks = {}, all_checks(e)
    for line, rule in _RULES.items():
        if of_line := sorted((c for c in checks if c.fault in rule.faults), key=worry):
            marked = MarkedLine(*_mark(rule, of_line), of_line, rule.metrics)
            if e.kind in rule.kinds or marked.mark == Mark.FAIL:
                lines[line] = marked
    return lines


def line_of(fault: Fault) -> Line | None:
    return next((line for line, rule in _RULES.items() if fault in rule.faults), None)


def goal_for(check: Check, scale: Scale) -> str | None:
    """The metric that the tuner should aim at to mend this fault, if it can on this scale."""
    goal = METRICS.get(_GOALS.get(check.fault, ""))
    suits = goal and goal.suits(scale) and (kind_of(scale) == "graded" or not goal.needs_order)
    return goal.name if goal and suits else None


def tuner_goal(e: Evidence, check: Check) -> str | None:
    """As `goal_for`, if the condition has the labels that tuning takes."""
    goal = goal_for(check, e.condition.scale)
    return goal if goal and can_tune(e.study, e.condition) else None


def failed_lines(e: Evidence, up_to: int) -> int:
    """How many lines fail. It stops checking once `up_to` have."""
    failed: set[Line] = set()
    for check in _checks_in_turn(e) if up_to else ():
        if check.status == Status.FOUND and (line := line_of(check.fault)):
            failed.add(line)
        if len(failed) == up_to:
            break
    return len(failed)


def _mark(rule: _Rule, checks: list[Check]) -> tuple[Mark, Check]:
    worst = checks[0]
    main = min(checks, key=lambda check: rule.faults.index(check.fault))
    if worst.status == Status.FOUND:
        return Mark.FAIL, worst
    if worst.status == Status.UNCHECKED:
        return Mark.UNCHECKED, main
    if worst.status == Status.POSSIBLE:
        return Mark.UNCLEAR, worst
    essential = [check.status for check in checks if check.fault in rule.essential]
    if set(essential) == {Status.UNCHECKED}:
        return Mark.UNCLEAR, main
    return Mark.UNCLEAR if worst.status == Status.UNCLEAR else Mark.PASS, worst


def _checks_in_turn(e: Evidence) -> Iterator[Check]:
    yield from plain_checks.without_gold(e)
    yield from plain_checks.of_the_data(e)
    yield from plain_checks.against_gold(e)
    yield from of_experiments(e)
    yield plain_checks.over_time(e)


@per_study
def _all_checks(study: Study, condition: Condition, seed: int, limits: Thresholds) -> list[Check]:
    if not study.design.is_plain(condition):
        return []
    checks = list(_checks_in_turn(Evidence(study, condition, seed, limits)))
    if any(c.fault == Fault.SURFACE_SENSITIVE and c.status != Status.UNCHECKED for c in checks):
        # Changing only the form tests length and format directly, and leaves no doubt to report.
        by_form = Fault.LENGTH_BIAS, Fault.FORMAT_BIAS
        settled = Status.UNCLEAR, Status.UNCHECKED
        checks = [c for c in checks if not (c.fault in by_form and c.status in settled)]
    return sorted(checks, key=lambda check: list(Fault).index(check.fault))
