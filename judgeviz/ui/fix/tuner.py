"""One button that searches every fix, and says what holds on unseen items."""

import hashlib
from dataclasses import dataclass, replace

import streamlit as st

from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.errors import InputError
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.mitigate.tuning import Tuning
from judgeviz.results import digest
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, plots
from judgeviz.ui.fix import outcome
from judgeviz.ui.html import progress_bar
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_TITLES = "Baseline", "Tuned"
_ASKED, _LAST, _FROM_A_FINDING = "tuned", "last_search", "tune_at_once"


@dataclass(frozen=True)
class _Search:
    """This tab's last search, which stays on show while the study grows."""

    listed: ListedStudy
    asked: str
    scored: set[Condition]
    inputs: bytes
    tuning: Tuning


def start_tuning(view: View, condition: Condition, metric_name: str) -> None:
    """Go to the tuner and start it at once, with this condition as the one to beat."""
    st.session_state[_FROM_A_FINDING] = True
    aim = {"goal": METRICS[metric_name].title, "baseline": view.label(condition)}
    st.switch_page(page_file("fix"), query_params=aim | {"part": "Tuner"})


def show_tuner(view: View) -> None:
    answer = st.container()
    # In the study's order, which the search and its link's digest depend on.
    shown = set(view.conditions)
    conditions = [c for c in view.study.design.plain if c in shown and len(view.study.scores(c))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        metric, baseline, budget = _choose_settings(view, conditions)
        # In the URL, so that a link shows this search and a changed setting waits for the button.
        settings = metric, baseline and baseline.id, budget
        asked = _link_to(settings, conditions)
        pressed = st.button("Find the best fix", type="primary", icon=":material/auto_fix_high:")
        if st.session_state.pop(_FROM_A_FINDING, False) or pressed:
            st.query_params[_ASKED] = asked
            st.session_state.pop(_LAST, None)
    last: _Search | None = st.session_state.get(_LAST)
    if last:
        # Conditions that have arrived since do not take the answer away.
        known = [c for c in conditions if c in last.scored]
        stands = st.query_params.get(_ASKED) == last.asked == _link_to(settings, known)
        last = last if stands and last.listed == view.listed else None
    if not last and (st.query_params.get(_ASKED) != asked or not conditions):
        with answer:
            html.lead(
                "Which fix holds on unseen items?",
                f"The tuner searches {html.counted(len(conditions), 'condition')} and every fix "
                "that their scores allow, then measures its choice on items that it did not see.",
            )
        return
    if not last:
        study, plain = view.study, view.study.design.plain
        try:
            with progress_bar():
                tuning = tune_conditions(study, conditions, metric, baseline, budget, plain)
        except InputError as why:
            html.notice(str(why), kind="error")
            return
        scored = {condition for condition in plain if len(study.scores(condition))}
        last = _Search(view.listed, asked, scored, _inputs(study, conditions), tuning)
        st.session_state[_LAST] = last
    with progress_bar():
        sentences = last.tuning.sentences
    with answer:
        html.lead(*sentences)
        if last.inputs != _inputs(view.study, conditions):
            html.notice(
                "Scores or gold have changed since this search. Press the button to repeat it."
            )
    _show_tuning(replace(view, study=last.tuning.outcome.after.answers.study), last.tuning)


def _link_to(settings: tuple[object, ...], conditions: list[Condition]) -> str:
    named = (*settings, [condition.id for condition in conditions])
    return hashlib.sha256(repr(named).encode()).hexdigest()[:8]


def _inputs(study: Study, conditions: list[Condition]) -> bytes:
    return digest([(study.scores(c), study.gold_for(c.criterion)) for c in conditions])


def _choose_settings(
    view: View, conditions: list[Condition]
) -> tuple[str, Condition | None, int | None]:
    scales = [condition.scale for condition in conditions or view.conditions]
    usual = ranking_metric(*scales)
    aims = [METRICS[name] for name in goals() if all(map(METRICS[name].suits, scales))]
    aims = [metric for metric in aims if usual.needs_order or not metric.needs_order]
    aims.sort(key=lambda metric: metric is not usual)
    baselines: dict[str, Condition | None] = {"The best as given": None}
    baselines |= {view.label(condition): condition for condition in conditions}
    goal = choose("Aim for", {metric.title: metric.name for metric in aims}, "goal", width=190)
    baseline = choose("Baseline", baselines, "baseline", width=340)
    budget = st.number_input(
        "Model calls an item",
        min_value=1,
        value=None,
        placeholder="No limit",
        key="budget",
        bind="query-params",
        width=190,
    )
    return goal, baseline, budget


def _show_tuning(view: View, tuning: Tuning) -> None:
    result, names = tuning.outcome, tuning.shown
    html.notice(*tuning.warnings, kind="warning")
    outcome.show_figures(result, names)
    histograms, growth = st.columns([3, 2], gap="medium")
    with histograms:
        outcome.show_histograms(view, result, _TITLES, tuning.message)
    outcome.show_intervals(result, names, _TITLES)
    html.caption(tuning.basis)
    note = f"It costs {html.counted(tuning.calls, 'model call')} an item. "
    outcome.show_recipe(view, result, tuning.name, note)
    with growth:
        with progress_bar():
            gains = tuning.gain_by_labels
        if len(gains) > 1:
            colour = view.colours[tuning.recipe.members[0].source.judge]
            plot = Plot(
                f"Gain in {METRICS[tuning.metric].title}",
                "Gold labels that the search is given",
                [Series("Gain", gains, "labels", "gain", colour)],
                reference=(0, "baseline"),
                x_axis={"type": "log", "tickvals": gains["labels"].tolist()[::-2], "tickangle": 0},
            )
            plots.chart(curves([plot], 290), "The gain by number of gold labels")
