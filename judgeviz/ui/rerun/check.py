"""The Rerun page: check a judge with one button."""

from typing import Any

import streamlit as st

from judgeviz.checking.run import check_spec, planned, with_columns
from judgeviz.checking.sentences import calls_in_words, experiments_in_words
from judgeviz.config import Config, load_config
from judgeviz.errors import InputError
from judgeviz.judges.choices import Preset
from judgeviz.judges.estimate import Device
from judgeviz.judges.fields import WhichFieldError, with_judged_field
from judgeviz.judges.items import item_table
from judgeviz.judges.jobs.job import USUAL_BUDGET, CheckOrder
from judgeviz.judges.naming import settings_among
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.tasks import Task, task_from, task_of
from judgeviz.study.condition import Condition
from judgeviz.study.mapping import Mapping
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.rerun.form import choose_judges
from judgeviz.ui.rerun.items import choose_study
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.rerun.machine import this_machine
from judgeviz.ui.rerun.prompt import choose_fields, choose_prompt
from judgeviz.ui.rerun.start import show_start
from judgeviz.ui.rerun.state import UnfinishedFormError, kept, say_why_not, starting_condition
from judgeviz.ui.view import View


def show_check(view: View) -> None:
    html.lead(
        "Can you trust your judge? Check it in one step.",
        "It is asked again, on another range and on changed answers. You need no labels.",
    )
    show_jobs(view)
    config = load_config()
    form, outcome = st.columns([11, 9], gap="large")
    with this_machine() as device:
        try:
            with form:
                spec, study, order = _choose_check(view, config, device)
            plan = planned(spec, study, order, None)
            with outcome:
                html.section("What the check does", " ".join(experiments_in_words(plan)))
                html.caption(calls_in_words(plan, order))
                show_start(view, plan, config, device, check=order)
        except InputError as why:
            with outcome:
                say_why_not(why)


def _choose_check(
    view: View, config: Config, device: Device | None
) -> tuple[RunSpec, Study, CheckOrder]:
    """Every box is drawn whatever is missing, so that none loses what was typed in it."""
    like = starting_condition()
    study = choose_study(view, upload_first=like is None)
    like = like if study and like in study.design.conditions else None
    judges = choose_judges(study or view.study, like, Preset(), config, device, "judge", one=True)
    is_function = any(judge.function for judge in judges)
    keys, used = (
        ({}, {}) if is_function else choose_prompt(study or view.study, like, pasted_first=True)
    )
    details = st.container()
    with st.container(horizontal=True):
        scale = st.text_input(
            "Scale",
            str(like.scale) if like and not like.scale_inferred else "",
            placeholder="As it answers" if is_function else "As the prompt says",
            help="Such as 1-5, 0..1 or fail,pass.",
            **kept("check_scale"),
        )
        usual = min(USUAL_BUDGET, config.budget)
        budget = st.number_input("Most calls", 0, config.budget, usual, 100, **kept("budget"))
    if study is None:
        raise UnfinishedFormError("Bring a table with a row for each item that is judged.")
    if not judges:
        raise UnfinishedFormError("Choose a judge.")
    if not (is_function or keys.get("prompt") or keys.get("item") or keys.get("question")):
        raise UnfinishedFormError("Paste the judge's prompt.")
    task = task_from(keys, "The prompt")
    with details:
        spec = _spec(study, judges[0], task, used, scale, like)
    return spec, study, CheckOrder.of(budget, full=False)


def _spec(
    study: Study,
    judge: JudgeSpec,
    task: Task,
    used: dict[str, str],
    scale: str,
    like: Condition | None,
) -> RunSpec:
    spec = check_spec(judge, task, Mapping.of(scale=scale.strip() or None))
    spec = with_columns(spec.model_copy(update={"fields": used}), study)
    lacking = [name for name in task.fields if spec.fields.get(name, name) not in item_table(study)]
    changes: dict[str, Any] = {"fields": spec.fields | choose_fields(study, lacking, {}, "check")}
    if like:
        changes |= _as_it_was_run(like, judge)
    spec = spec.model_copy(update=changes)
    try:
        return with_judged_field(spec, study)
    except WhichFieldError as unsure:
        label = "Which one is the text that is judged?"
        if judged := st.selectbox(label, unsure.candidates, None, **kept("judged")):
            return spec.with_task(judged=judged)
        raise UnfinishedFormError("Say which text is the one that is judged.") from unsure


def _as_it_was_run(like: Condition, judge: JudgeSpec) -> dict[str, Any]:
    """So that the experiments fill this condition's scorecard, and not a new one's."""
    stored = task_of(like)
    changes: dict[str, Any] = {} if stored and stored.criteria else {"criterion": like.criterion}
    if stored is None or like.judge != judge.judge_name:
        return changes
    if like.asked_temperature is not None:
        changes["temperatures"] = [like.asked_temperature]
    method = "generate" if stored.needs_whole_answer else "probabilities"
    return changes | {"method": method} | settings_among(like.settings)
