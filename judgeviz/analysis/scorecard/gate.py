"""`--require`: a bound that every condition must meet."""

import math
from collections.abc import Iterator

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.metrics.bounds import Requirement
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted


def failures(requirement: Requirement, audit: Audit) -> Iterator[str]:
    """An undefined figure fails, so that silence never passes a gate. An experiment's probes
    are not held to it: a judge ought to do badly on noise."""
    plain = {found.condition for found in audit.conditions} & {*audit.study.design.plain}
    if not plain:
        yield f"The study has no conditions to meet {requirement.text}."
    for found in audit.conditions:
        figure = getattr(found.metrics[requirement.metric], requirement.end)
        if found.condition not in plain:
            continue
        if doubt := _doubt(requirement, found):
            yield f"{found.label} cannot be shown to meet {requirement.text}: {doubt}."
        elif not requirement.met_by(figure):
            yield f"{found.label} fails {requirement.text}: it is {_shown(requirement, figure)}."


def _doubt(requirement: Requirement, found: ConditionAudit) -> str:
    if METRICS[requirement.metric].over == "matched" and not found.gold_is_random:
        return "the items with gold are no random sample"
    if (
        requirement.metric == "utilization"
        and found.gold_is_averaged
        and "<" not in requirement.test
    ):
        return "against averaged gold, utilization is only an upper bound"
    figure, matched = (
        found.metrics[requirement.metric],
        METRICS[requirement.metric].over == "matched",
    )
    items = found.gold.matched if matched and found.gold else found.scored_items
    if requirement.end != "value" and figure.low == figure.high and items < THRESHOLDS.too_few:
        return f"{counted(items, 'item')} that show no error do not rule one out"
    return found.withheld.get(requirement.metric, "") * (requirement.end != "value")


def _shown(requirement: Requirement, figure: float) -> str:
    """In full where rounding would make it look like a pass."""
    if math.isnan(figure):
        return "undefined"
    return str(figure) if requirement.met_by(float(f"{figure:.4g}")) else f"{figure:.4g}"
