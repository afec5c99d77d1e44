"""What `--require` and `--fail-on` hold every judge to. An experiment's probes are exempt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import auto

from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Check, Fault, Need, Status
from judgeviz.analysis.scorecard.lines import Line, all_checks, line_of
from judgeviz.codes import PlainEnum
from judgeviz.errors import InputError
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS


class Breach(PlainEnum):
    """Why a condition does not meet a requirement."""

    FIGURE = auto()
    FIGURE_WITH_UNSCORED = auto()
    PICKED_GOLD = auto()
    AVERAGED_GOLD = auto()
    NO_SPREAD = auto()
    NO_INTERVAL = auto()


@dataclass(frozen=True)
class Unmet:
    evidence: Evidence
    breach: Breach
    figure: float


def unmet(requirement: Requirement, conditions: Sequence[Evidence]) -> Iterator[Unmet]:
    """An undefined figure fails, so that silence never passes a gate."""
    metric, end = METRICS[requirement.metric], requirement.end
    for e in conditions:
        figure = getattr(e.metrics[metric.name], end)
        if doubt := _doubt(requirement, e):
            yield Unmet(e, doubt, figure)
        elif not requirement.met_by(figure):
            yield Unmet(e, Breach.FIGURE, figure)
        elif metric.over == "matched" and metric.better and not metric.of_shape:
            figure = getattr(metric.estimate(e.sample.counting_unscored()), end)
            if not requirement.met_by(figure):
                yield Unmet(e, Breach.FIGURE_WITH_UNSCORED, figure)


def parse_target(name: str) -> Line | Fault:
    """What `--fail-on` names."""
    targets: dict[str, Line | Fault] = {target.value: target for target in (*Line, *Fault)}
    if name not in targets:
        raise InputError(
            f'--fail-on "{name}" is neither a line nor a finding. The lines are {", ".join(Line)}. '
            f"The findings are {', '.join(Fault)}."
        )
    return targets[name]


def checks_for(target: Line | Fault, e: Evidence) -> list[Check]:
    return [check for check in all_checks(e) if target in (check.fault, line_of(check.fault))]


def fails(check: Check) -> bool:
    """A proven fault fails a gate. So does a check on picked gold, which could hide one."""
    return check.status == Status.FOUND or check.needs == Need.RANDOM_GOLD


def _doubt(requirement: Requirement, e: Evidence) -> Breach | None:
    name, gold = requirement.metric, e.ratings
    if gold and METRICS[name].over == "matched" and not gold.random:
        return Breach.PICKED_GOLD
    if gold and gold.averaged and name == "utilization" and "<" not in requirement.test:
        return Breach.AVERAGED_GOLD
    if requirement.is_idle(e.metrics[name], e.thresholds.too_few):
        return Breach.NO_SPREAD
    return Breach.NO_INTERVAL if requirement.end != "value" and e.shortfall(name) else None
