"""One button that searches every fix, and says what holds on unseen items."""

from dataclasses import dataclass, replace

import streamlit as st

from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.errors import InputError
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate.tuner import Tuning, tune_conditions
from judgeviz.results import digest
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, plots
from judgeviz.ui.fix import outcome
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
                "Which fix would help most?",
                "The tuner tries each judge with every fix that its scores allow. It then tests "
                "its choice on labelled items that it held out.",
            )
        return
    if not last:
        study, plain = view.study, view.study.design.plain
        try:
            with html.progress_bar():
                tuning = tune_conditions(study, conditions, metric, baseline, budget, plain)
        except InputError as why:
            html.notice(str(why), kind="error")
            return
        scored = {condition for condition in plain if len(study.scores(condition))}
        last = _Search(view.listed, asked, scored, _inputs(study, conditions), tuning)
        st.session_state[_LAST] = last
    with html.progress_bar():
        sentences = last.tuning.advice
    with answer:
        html.lead(*sentences)
        if last.inputs != _inputs(view.study, conditions):
            html.notice(
                "The scores or labels have changed since this search. Press the button again."
            )
    _show_tuning(replace(view, study=last.tuning.outcome.after.answers.study), last.tuning)


def _link_to(settings: tuple[object, ...], conditions: list[Condition]) -> str:
    return digest(settings, [condition.id for condition in conditions]).hex()[:8]


def _inputs(study: Study, conditions: list[Condition]) -> bytes:
    return digest([(study.scores(c), study.gold_for(c.criterion)) for c in conditions])


def choose_goal(label: str, view: View, preferred: str = "") -> Metric:
    """One of the metrics that the tuner can aim at here, by default the one that ranks judges."""
    scales = [condition.scale for condition in view.conditions]
    usual = ranking_metric(*scales)
    suited = [METRICS[name] for name in goals() if all(map(METRICS[name].suits, scales))]
    offered = [usual, *(metric for metric in suited if usual.needs_order or not metric.needs_order)]
    offered.sort(key=lambda metric: metric.name != preferred)
    explained = "\n\n".join(dict.fromkeys(f"{metric.title}: {metric.help}" for metric in offered))
    by_title = {metric.title: metric for metric in offered}
    return choose(label, by_title, "goal", width=200, help=explained)


def _choose_settings(
    view: View, conditions: list[Condition]
) -> tuple[str, Condition | None, int | None]:
    goal = choose_goal("Aim for", view).name
    baselines: dict[str, Condition | None] = {"The best as given": None}
    baselines |= {view.label(condition): condition for condition in conditions}
    baseline = choose("Baseline", baselines, "baseline", width=340, help="The judge to beat.")
    budget = st.number_input(
        "Most calls for an item",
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
    outcome.show_histograms(view, result, _TITLES, tuning.message)
    outcome.show_intervals(result, names, _TITLES)
    html.caption(tuning.basis)
    outcome.show_recipe(view, result, names, tuning)
    if st.toggle("Would more labels help?"):
        with html.progress_bar():
            gains = tuning.gain_by_labels
        colour = view.colours[tuning.recipe.members[0].source.judge]
        items = html.counted(result.after.answers.count(), "item")
        plot = Plot(
            f"Gain in {METRICS[tuning.metric].in_a_sentence}, on {items}",
            "Labels that the tuner learns from",
            [Series("Gain", gains, "labels", "gain", colour)],
            reference=(0, "baseline"),
            x_axis={"type": "log", "tickvals": gains["labels"].tolist()},
        )
        plots.chart(curves([plot], 290), "The gain by number of labels")
        html.caption("If the line is still rising on the right, more labels should gain more.")
