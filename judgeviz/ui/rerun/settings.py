"""The Rerun page: another range, temperature or model, or an experiment."""

import streamlit as st

from judgeviz.config import load_config
from judgeviz.errors import InputError
from judgeviz.judges.plan import plan_run
from judgeviz.ui import html
from judgeviz.ui.rerun.form import choose_spec
from judgeviz.ui.rerun.items import choose_items
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.rerun.machine import this_machine
from judgeviz.ui.rerun.start import show_start
from judgeviz.ui.rerun.state import say_why_not
from judgeviz.ui.view import View


def show_settings(view: View) -> None:
    html.lead("What if it were another range, another temperature or another model?")
    show_jobs(view)
    config = load_config()
    form, outcome = st.columns([11, 9], gap="large")
    with this_machine() as device:
        try:
            with form:
                if (items := choose_items(view)) is None:
                    return
                study, sample = items
                spec = choose_spec(study, view.conditions, sample, config, device)
            with outcome:
                show_start(view, plan_run(spec, study), config, device)
        except InputError as why:
            with outcome:
                say_why_not(why)
