"""One button that searches every fix, and says what holds on unseen items."""

import hashlib

import streamlit as st

from judgeviz.analysis.metrics import METRICS
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.errors import InputError
from judgeviz.mitigate.goals import GOALS
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.mitigate.tuning import Tuning
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.choosing import choose
from judgeviz.ui.fix import outcome
from judgeviz.ui.view import View
from judgeviz.ui.waiting import progress_bar

_TITLES = "Baseline", "Tuned"
_ASKED = "tuned"


def show_tuner(view: View) -> None:
    answer = st.container()
    # In the study's order, which the search and its link's digest depend on.
    shown = set(view.conditions)
    conditions = [c for c in view.auditor.plain if c in shown and len(view.study.scores(c))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        metric, baseline, budget = _choose_settings(view, conditions)
        # In the URL, so that a link shows this search and a changed setting waits for the button.
        settings = metric, baseline and baseline.id, budget, [own.id for own in conditions]
        asked = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
        if st.button("Find the best fix", type="primary", icon=":material/auto_fix_high:"):
            st.query_params[_ASKED] = asked
    if st.query_params.get(_ASKED) != asked or not conditions:
        with answer:
            html.lead(
                "Which fix holds on unseen items?",
                f"The tuner searches {html.counted(len(conditions), 'condition')} and every fix "
                "that their scores allow, then measures its choice on items that it did not see.",
            )
        return
    try:
        with progress_bar():
            tuning = view.auditor.remember(
                ("tuning", asked),
                lambda: tune_conditions(
                    view.auditor, conditions, metric, baseline, budget, view.auditor.plain
                ),
            )
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    with answer:
        html.lead(*tuning.sentences)
    _show_tuning(view, tuning)


def _choose_settings(
    view: View, conditions: list[Condition]
) -> tuple[str, Condition | None, int | None]:
    ordered = any(condition.scale.ordered for condition in conditions)
    goals = {METRICS[name].title: name for name in GOALS if ordered or name == "balanced_accuracy"}
    baselines: dict[str, Condition | None] = {"The best as given": None}
    baselines |= {view.label(condition): condition for condition in conditions}
    goal = choose("Aim for", goals, "goal", width=190)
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
    trial = tuning.trial
    names = list(dict.fromkeys([tuning.metric, *trial.shown]))
    html.notice(*tuning.warnings, kind="warning")
    outcome.show_figures(trial, names)
    histograms, growth = st.columns([3, 2], gap="medium")
    with histograms:
        outcome.show_histograms(view, trial, _TITLES, tuning.message)
    outcome.show_intervals(trial, names, _TITLES)
    html.caption(tuning.basis)
    note = f"It costs {html.counted(tuning.calls, 'model call')} an item. "
    outcome.show_recipe(view, trial, tuning.name, note)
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
