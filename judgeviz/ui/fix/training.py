"""What training an adapter did, and training another."""

from typing import Any

import pandas as pd
import streamlit as st

from judgeviz.analysis.compare.training import PLAIN, training_differences, training_rows
from judgeviz.charts.forest import forest
from judgeviz.config import Config, load_config
from judgeviz.errors import InputError
from judgeviz.judges.choices import judges_on_offer
from judgeviz.judges.connect import NEEDS_LOCAL_EXTRA, has_local_extra
from judgeviz.judges.jobs.queue import (
    adapter_folder,
    check_training_allowed,
    jobs_in,
    submit_training,
)
from judgeviz.judges.plan import plan_run
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.train import evaluation_of
from judgeviz.judges.training.training_set import training_set_of
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import listed
from judgeviz.stats.resampling import Estimate
from judgeviz.storage.workspace import Workspace
from judgeviz.study.responses import has_text
from judgeviz.tables import figure_in, quantity_of, tidy
from judgeviz.ui import html, plots, studies
from judgeviz.ui.access import require_editor, serves_a_team
from judgeviz.ui.parts import one_page, show_table
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.rerun.prompt import choose_task
from judgeviz.ui.view import View

_SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
_RANGES = ("1-5", "0-9", "0-4", "1-7", "1-100")


def show_training(view: View) -> None:
    require_editor()
    table = tidy(training_rows(view.whole))
    if table.empty:
        html.lead(
            "Train a local model to score as your labels do.",
            "A small add-on to the model (a LoRA adapter) learns from some of the labelled items, "
            "and is tested on the rest.",
        )
    else:
        _show_outcome(view, table)
        html.section("Train another")
    show_jobs(view, only_training=True)
    try:
        show_form(view)
    except InputError as why:
        html.notice(str(why), kind="error")


def _show_outcome(view: View, table: pd.DataFrame) -> None:
    table = table.sort_values("trained_on_range", ascending=False, kind="stable")
    differences = tidy(training_differences(view.whole))
    accuracy = table["metric"].iloc[0]
    keys = [name for name in ("model", "range", "criterion") if name in table]
    title, first = quantity_of(accuracy).title, table.merge(table[keys].head(1))
    before, after = first.iloc[0], first.iloc[-1]
    controls = first.loc[first["training"] == PLAIN, "judge"]
    meanings = {accuracy: f"agreement with gold ({title})"}
    if first["utilization"].notna().any():  # A scale of two levels has none.
        meanings["utilization"] = "use of the scale (utilization)"
    note = f"Measured on {html.counted(after['items'], 'held-out item')}."
    if len(differences):
        of_last = differences.merge(first[[*keys, "judge"]].tail(1))
        for _, row in of_last[of_last["against"].isin(controls)].head(1).iterrows():
            changes = [
                f"{METRICS[name].in_a_sentence} by {figure_in(row, f'{name}_difference')}"
                for name in meanings
            ]
            note += f" Compared with plain training, this method changes {listed(changes)}."
    moves = []
    for name, what in meanings.items():
        old, new = (METRICS[name].text(Estimate(row[name])) for row in (before, after))
        moves.append(f"{what} from {old} to {new}")
    html.lead(f"On {after['range']}, training takes {', and '.join(moves)}.", note)
    mark = table["trained_on_range"].map({True: "", False: " (new)"})
    rows = one_page(table.assign(label=table["range"] + mark + ": " + table["judge"]), "trained")
    titles = {name: quantity_of(name).title for name in reversed(meanings)}
    plots.chart(forest(rows, titles, view.colours), "Each model on held-out items")
    html.caption(
        f"On {after['items']:,} items. A new range is one that the model was not trained on."
    )
    with st.expander("All the figures"):
        show_table(table.drop(columns="metric"), [], "training_figures")
        show_table(differences, [], "training_differences")


def show_form(view: View) -> None:
    if not has_local_extra():
        html.notice(NEEDS_LOCAL_EXTRA)
        return
    if not has_text(view.whole) or view.whole.gold.empty:
        html.notice("Training needs labelled items with their text. Add both on the Studies page.")
        return
    config, workspace = load_config(), Workspace()
    form, outcome = st.columns([11, 9], gap="large")
    with form:
        spec = _choose_spec(view, config)
    examples = training_set_of(spec, view.whole)
    check_training_allowed(examples, config, serves_a_team())
    folder, key = adapter_folder(workspace, examples), view.listed.key
    evaluation = plan_run(evaluation_of(examples, folder), view.whole)
    made = {judge.judge_name: judge.model for judge in spec.adapters(folder).values()}
    for condition in view.whole.conditions:
        if made.get(condition.judge) not in (None, condition.provenance.model):
            with outcome:
                html.notice(f'"{condition.judge}" already exists. Choose another name.')
            return
    with outcome:
        html.tiles(
            [
                html.Tile("Learns from", f"{examples.sizes[0]:,}", "items"),
                html.Tile("Tried on", f"{examples.sizes[1]:,}", "other items"),
                html.Tile(
                    "Steps", f"{examples.steps * len(made):,}", html.counted(len(made), "adapter")
                ),
            ]
        )
        orders = (job.order for job in jobs_in(workspace) if job.state().active)
        if any((order.study, order.adapter) == (key, folder) for order in orders):
            html.notice("This training is under way, above.")
            return
        label = "Train" if key else "Save a copy and train"
        if st.button(label, type="primary", icon=":material/model_training:"):
            key = str(studies.in_workspace(view.listed).key)
            submit_training(workspace, key, examples, evaluation)
            st.rerun()
        html.caption("Training runs in the background. The result then appears on the Rerun page.")


def _choose_spec(view: View, config: Config) -> TrainSpec:
    task, fields = choose_task(view.whole)
    team = serves_a_team()
    offered = {
        name: judge
        for name, judge in judges_on_offer(view.whole, config, None, team).items()
        if judge.is_local and not TrainingRecord.of(judge.model)
    }
    if not team and all(judge.model != _SMALLEST for judge in offered.values()):
        offered[JudgeSpec(model=_SMALLEST).judge_name] = JudgeSpec(model=_SMALLEST)
    if not offered:
        raise InputError("No local model is on offer. The operator lists them in the config.")
    left, right = st.columns(2)
    names = sorted(offered, key=lambda name: offered[name].model != _SMALLEST)
    name = left.selectbox("Model", names, accept_new_options=not team, **_kept("model")) or ""
    model = offered.get(name) or JudgeSpec(model=name.strip() or "?")
    typed_name = right.text_input("Name", placeholder=f"{model.judge_name} + LoRA", **_kept("name"))
    first, second, third = st.columns(3)
    scale = first.selectbox("Train on", _RANGES[:-1], accept_new_options=True, **_kept("scale"))
    others = [other for other in _RANGES if other != scale]
    other = second.selectbox("Also try on", others, accept_new_options=True, **_kept("other"))
    epochs = third.number_input("Epochs", 1, 100, 4, **_kept("epochs"))
    control = st.checkbox("Also train it the plain way, to compare", True, **_kept("control"))
    criterion = view.conditions[0].criterion
    asked = {"task": task, "fields": fields, "model": model, "criterion": criterion}
    return TrainSpec.of(
        asked
        | {"name": typed_name.strip() or None, "scale": scale, "other_scales": [other]}
        | {"epochs": epochs, "control": control}
    )


def _kept(name: str) -> dict[str, Any]:
    return {"key": f"train_{name}", "persist_state": "session"}
