"""The controls that make a training spec, and starting its job."""

from typing import Any

import streamlit as st

from judgeviz.config import Config, load_config
from judgeviz.errors import InputError
from judgeviz.judges.choices import has_text, judges_on_offer
from judgeviz.judges.connect import NEEDS_LOCAL_EXTRA, has_local_extra
from judgeviz.judges.jobs.queue import (
    adapter_folder,
    check_training_allowed,
    jobs_in,
    submit_training,
)
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.training.lesson import plan_lesson
from judgeviz.judges.training.record import Record
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.train import trial_of
from judgeviz.study.workspace import Workspace
from judgeviz.ui import html, shelf
from judgeviz.ui.access import serves_a_team
from judgeviz.ui.rerun.form import choose_task
from judgeviz.ui.view import View

_SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
_RANGES = ("1-5", "0-9", "0-4", "1-7", "1-100")


def show_form(view: View) -> None:
    if not has_local_extra():
        html.notice(NEEDS_LOCAL_EXTRA)
        return
    if not has_text(view.study) or view.study.gold.empty:
        html.notice(
            "Training needs the items' text, and gold. On the Data page, upload a file of gold "
            "with a column of text."
        )
        return
    config, workspace = load_config(), Workspace()
    form, outcome = st.columns([11, 9], gap="large")
    with form:
        spec = _choose_spec(view, config)
    lesson = plan_lesson(spec, view.study)
    check_training_allowed(lesson, config, serves_a_team())
    folder, key = adapter_folder(workspace, lesson), view.shelved.key
    trial = Plan(trial_of(lesson, folder), view.study)
    made = {judge.judge_name: judge.model for judge in spec.adapters(folder).values()}
    for condition in view.study.conditions:
        if made.get(condition.judge) not in (None, condition.provenance.get("model")):
            with outcome:
                html.notice(f'"{condition.judge}" is a judge here. Give the next another name.')
            return
    with outcome:
        html.tiles(
            [
                html.Tile("Learns from", f"{len(lesson.prompts):,}", "items"),
                html.Tile("Tried on", f"{len(lesson.held_out):,}", "other items"),
                html.Tile(
                    "Steps", f"{lesson.steps * len(made):,}", html.counted(len(made), "adapter")
                ),
            ]
        )
        orders = (job.order for job in jobs_in(workspace) if job.state().active)
        if any((order.study, order.adapter) == (key, folder) for order in orders):
            html.notice("This training is under way, above.")
            return
        label = "Train" if key else "Save a copy and train"
        if st.button(label, type="primary", icon=":material/model_training:"):
            key = key or str(shelf.save(view.study, instead_of=view.shelved).key)
            submit_training(workspace, key, lesson, trial)
            st.rerun()
        html.caption("It runs in the background. The adapters then join the Rerun page's models.")


def _choose_spec(view: View, config: Config) -> TrainSpec:
    task, fields = choose_task(view.study)
    team = serves_a_team()
    offered = {
        name: judge
        for name, judge in judges_on_offer(view.study, config, None, team).items()
        if not judge.server and not Record.of(judge.model)
    }
    if not team and all(judge.model != _SMALLEST for judge in offered.values()):
        offered[JudgeSpec(model=_SMALLEST).judge_name] = JudgeSpec(model=_SMALLEST)
    if not offered:
        raise InputError("No local model is on offer. The operator lists them in the config.")
    left, right = st.columns(2)
    names = sorted(offered, key=lambda name: offered[name].model != _SMALLEST)
    name = left.selectbox("Model", names, accept_new_options=not team, **_kept("model")) or ""
    model = offered.get(name) or JudgeSpec(model=name.strip() or "?")
    own_name = right.text_input("Name", placeholder=f"{model.judge_name} + LoRA", **_kept("name"))
    first, second, third = st.columns(3)
    scale = first.selectbox("Train on", _RANGES[:-1], accept_new_options=True, **_kept("scale"))
    others = [other for other in _RANGES if other != scale]
    other = second.selectbox("Also try on", others, accept_new_options=True, **_kept("other"))
    epochs = third.number_input("Epochs", 1, 100, 4, **_kept("epochs"))
    control = st.checkbox("Train a control with plain cross-entropy", True, **_kept("control"))
    criterion = view.conditions[0].criterion
    asked = {"task": task, "fields": fields, "model": model, "criterion": criterion}
    return TrainSpec.of(
        asked
        | {"name": own_name.strip() or None, "scale": scale, "other_scales": [other]}
        | {"epochs": epochs, "control": control}
    )


def _kept(name: str) -> dict[str, Any]:
    return {"key": f"train_{name}", "persist_state": "session"}
