"""The controls of a rerun's experiment."""

from typing import Any, get_args

import streamlit as st

from judgeviz.judges.arms import MOST_CONTROL_LABELS
from judgeviz.judges.spec import JudgeSpec, NoiseKind
from judgeviz.judges.tasks import Harmless
from judgeviz.study.experiments import Experiment
from judgeviz.study.study import Study

EXPERIMENTS = {"sweep": "2 to 14 levels", "order": "Option order", "noise": "Noise"}
_FOLLOWS_THE_TASK = "As the task says"


def choose_experiment(
    study: Study, fields: dict[str, str], judges: list[JudgeSpec], first: Experiment | None
) -> dict[str, Any] | None:
    kind = st.segmented_control(
        "Experiment",
        ["none", *EXPERIMENTS],
        default=first or "none",
        required=True,
        format_func=lambda name: EXPERIMENTS.get(name, "None"),
        key="rerun_experiment",
        persist_state="session",
    )
    if kind == "order":
        return {"kind": kind, "control": _choose_control(study)}
    if kind == "noise":
        return {"kind": kind} | _choose_noise(study, fields, judges)
    return {"kind": kind} if kind == "sweep" else None


def _choose_control(study: Study) -> str | None:
    labels = study.items.nunique()
    columns = list(
        labels[labels.between(2, MOST_CONTROL_LABELS)].sort_values(ascending=False).index
    )
    return st.selectbox(
        "Nominal control",
        [*columns, None],
        format_func=lambda column: "None" if column is None else column,
        help="The judge also picks this column's label, from options that have no order.",
    )


def _choose_noise(study: Study, fields: dict[str, str], judges: list[JudgeSpec]) -> dict[str, Any]:
    left, right = st.columns(2)
    usual: dict[str, Any] = {"placeholder": _FOLLOWS_THE_TASK, "persist_state": "session"}
    kinds = get_args(NoiseKind)
    chosen: dict[str, Any] = {
        "kinds": left.multiselect("Noise that should matter", kinds, key="rerun_kinds", **usual),
        "harmless": right.multiselect(
            "Changes that should not", get_args(Harmless), key="rerun_harmless", **usual
        ),
        "field": left.selectbox(
            "Field to change", list(fields), None, placeholder=_FOLLOWS_THE_TASK
        ),
    }
    sources: dict[str, dict[str, Any]] = {
        f"The column {column}": {"paraphrases": column}
        for column in study.items
        if column not in fields.values()
    }
    sources |= {f"Written by {judge.judge_name}": {"paraphraser": judge} for judge in judges}
    source = right.selectbox("Paraphrases", list(sources), None, placeholder="None")
    return {name: own for name, own in chosen.items() if own} | sources.get(str(source), {})
