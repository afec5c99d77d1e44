"""Try a fix: each control redraws the judge before and after, with no model."""

import streamlit as st

from judgeviz.analysis.draws import usable_gold
from judgeviz.errors import InputError
from judgeviz.mitigate.bench import try_plan
from judgeviz.mitigate.judgement import judge_fix
from judgeviz.mitigate.tuner import LEAST_LABELS, namer
from judgeviz.ui import html
from judgeviz.ui.fix import outcome
from judgeviz.ui.fix.controls import choose_plan
from judgeviz.ui.parts import choose_condition
from judgeviz.ui.view import View

_TITLES = "Before", "After"


@st.fragment
def show_fix(view: View) -> None:
    answer = st.container()
    controls, results = st.columns([7, 12], gap="medium")
    with controls, st.container(border=True, gap="xsmall"):
        condition = choose_condition(view)
        with_gold = usable_gold(view.study, condition, LEAST_LABELS) is not None
        plan = choose_plan(view, condition, with_gold)
    try:
        trial = try_plan(view.auditor, condition, plan)
    except InputError as why:
        with results:
            html.notice(str(why), kind="error")
        return
    with results:
        outcome.show_figures(trial.without_intervals(), trial.shown)
        outcome.show_histograms(view, trial, _TITLES, lambda: " ".join(judge_fix(trial)))
    with answer:
        html.lead(*judge_fix(trial))
    outcome.show_intervals(trial, trial.shown, _TITLES)
    outcome.show_recipe(view, trial, namer(view.auditor, condition.criterion))
