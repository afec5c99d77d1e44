"""One judge's histogram and scorecard, and where each of its lines leads."""

import streamlit as st

from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.scorecard.findings import Check, Fault, Need
from judgeviz.analysis.scorecard.lines import Line, Mark, mark_lines, tuner_goal
from judgeviz.analysis.scorecard.sentences import histogram_caption
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.metrics.table import METRICS
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import page_file, set_choice
from judgeviz.ui.view import View

_HISTOGRAM_PIXELS = 105
_WRONG_ITEMS, _SWAY = ("errors", "Wrong items"), ("errors", "What sways it")
# The page that shows each fault, and the part of that page.
_EVIDENCE = {
    **dict.fromkeys((Fault.UNINFORMATIVE, Fault.BELOW_CHANCE), _WRONG_ITEMS),
    **dict.fromkeys((Fault.LENIENT, Fault.HARSH), _WRONG_ITEMS),
    **dict.fromkeys((Fault.LENGTH_BIAS, Fault.FORMAT_BIAS), _SWAY),
    **dict.fromkeys((Fault.SYSTEM_BIAS, Fault.SELF_PREFERENCE), _SWAY),
    Fault.WEAK_SLICE: ("errors", "Where it fails"),
    Fault.UNRELIABLE: ("reliability", "With itself"),
    Fault.ORDER_SENSITIVE: ("reliability", "Order of a pair"),
    Fault.RANGE_SENSITIVE: ("ranges", "Width and shift"),
    Fault.SLOT_PREFERENCE: ("ranges", "Option order"),
    Fault.DEAF_TO_NOISE: ("noise", "Damaged answers"),
    Fault.SURFACE_SENSITIVE: ("noise", "Harmless changes"),
    Fault.DRIFTED: ("compare", "Over time"),
}
_LABELS_WOULD_HELP = (Need.GOLD, Need.RANDOM_GOLD, Need.VARIED_GOLD, Need.EACH_RATER)
_EXPERIMENTS = (Line.REPEATS, Line.RANGE, Line.DAMAGE, Line.SURFACE)


def show_histogram(view: View, audited: ConditionAudit) -> None:
    histogram = distribution(view.study, audited.condition)
    figure = small_multiples([Panel(histogram, 0, 0)], view.colours, _HISTOGRAM_PIXELS, 30)
    plots.chart(figure, f"The scores of {audited.label}", verdict=html.said().lead)
    html.caption(*histogram_caption(audited))


def show_scorecard(audited: ConditionAudit) -> None:
    steps = {line: _step(audited, line) for line in audited.scorecard}
    html.show("scorecard", lines=audited.scorecard, steps=steps, metrics=METRICS, linked=True)


def _deciding_check(audited: ConditionAudit, line: Line) -> Check:
    return mark_lines(audited)[line].decides


def _step(audited: ConditionAudit, line: Line) -> str:
    """The name of the button that mends or fills a line, if it has one."""
    check, status = _deciding_check(audited, line), audited.scorecard[line].status
    if status == Mark.FAIL:
        return "Find a fix" if tuner_goal(audited, check) else ""
    if check.needs in _LABELS_WOULD_HELP:
        return "Label items"
    if check.needs == Need.PERIODS:
        return "Add scores"
    untested = status == Mark.UNCHECKED or (check.tested_on and status == Mark.UNCLEAR)
    return "Check it" if untested and line in _EXPERIMENTS else ""


def take_step(view: View, audited: ConditionAudit, line: Line) -> None:
    # The first page opens without the tuner and the engine, which take long to import.
    from judgeviz.ui.fix.tuner import start_tuning
    from judgeviz.ui.rerun.state import start_check

    check = _deciding_check(audited, line)
    if audited.scorecard[line].status == Mark.FAIL and (goal := tuner_goal(audited, check)):
        start_tuning(view, audited.condition, goal)
    if check.needs in _LABELS_WOULD_HELP:
        st.switch_page(page_file("label"))
    if check.needs == Need.PERIODS:
        st.switch_page(page_file("data"))
    start_check(audited.condition)


def aim_at_evidence(view: View, audited: ConditionAudit, line: Line) -> tuple[str, str]:
    """Choose the judge on which a line was tested, and return the page and part that show it.

    It moves widgets, so it must run before they are drawn.
    """
    check = _deciding_check(audited, line)
    page, part = _EVIDENCE.get(check.fault, ("distributions", ""))
    if check.fault == Fault.SLOT_PREFERENCE and audited.kind == "pairwise":
        one_order = check.subject and not audited.metrics["consistency"].defined
        page, part = _SWAY if one_order else _EVIDENCE[Fault.ORDER_SENSITIVE]
    set_choice("condition", view.label(check.tested_on or audited.condition))
    if page == "distributions" and len(view.colours) > 1:
        st.session_state["judge"] = [audited.condition.judge]  # That page draws all that are left.
    return page, part
