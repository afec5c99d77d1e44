"""The verdict and the findings."""

import streamlit as st

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.digest import Checklist
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.findings import KINDS
from judgeviz.analysis.ranking import Ranking
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.ui import html, plots
from judgeviz.ui.view import View

# The finding that marks a metric's figure.
FAULT_OF = {
    "spearman": "uninformative",
    "utilization": "compressed",
    "bias": "shifted",
    "self_alpha": "unreliable",
    "top_share": "spike",
}
_HEADLINE_METRICS = ("utilization", "bias", "self_alpha", "top_share", "kurtosis")
_MOST_LISTED = 50


def show_verdict(view: View, audit: Audit) -> None:
    verdict = audit.verdicts[0]
    ranking = verdict.ranking
    first = ranking.ranks[0]
    found = view.auditor.condition(first.condition)
    figures = []
    if verdict.best:
        shown = [name for name in _HEADLINE_METRICS if found.metrics[name].defined][:3]
        figures = [_first_tile(ranking, found), *metric_tiles(found, shown)]
    with st.container(border=True):
        words, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
        with words:
            html.show("verdict", verdict=verdict, tiles=figures)
        with picture:
            own = distribution(view.study, first.condition)
            figure = small_multiples([Panel(own, 0, 0)], view.colours, 175, characters=50)
            plots.chart(
                figure,
                f"Decisions of {found.label} by level",
                note=f"{verdict.headline} {verdict.detail}",
            )
            gold = "" if own.gold_counts is None else f"{view.gold_name}."
            html.caption(
                f"Bars are the scores of {'this judge' if verdict.best else found.label}.", gold
            )


def _first_tile(ranking: Ranking, found: ConditionAudit) -> html.Tile:
    """Level use on the ranking's grid would not match the figure in the table below."""
    if ranking.regridded:
        return html.Tile.of_metric("effective_levels", found.metrics["effective_levels"])
    return html.Tile.of_metric(ranking.metric, ranking.ranks[0].estimate)


def show_findings(audit: Audit) -> None:
    html.section("Findings", "Worst first, each with its clearest case.")
    html.show("findings", checks=Checklist(audit.conditions), titles=KINDS, most=_MOST_LISTED)


def metric_tiles(found: ConditionAudit, names: list[str]) -> list[html.Tile]:
    return [html.Tile.of_metric(name, found.metrics[name], at_fault(found, name)) for name in names]


def at_fault(found: ConditionAudit, metric: str) -> bool:
    return any(finding.kind == FAULT_OF.get(metric) for finding in found.findings)
