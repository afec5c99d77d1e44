"""The controls that make a run spec, with its experiment."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.config import Config
from judgeviz.errors import InputError
from judgeviz.judges.arms import MOST_CONTROL_LABELS
from judgeviz.judges.choices import (
    Preset,
    assistant_on_offer,
    judges_on_offer,
    served_models,
    twins_on_offer,
    typed_judge,
    why_not_on_offer,
)
from judgeviz.judges.estimate import Device
from judgeviz.judges.naming import settings_among
from judgeviz.judges.spec import USUAL_TEMPERATURE, JudgeSpec, NoiseKind, RunSpec
from judgeviz.judges.tasks import Harmless, task_from, task_of
from judgeviz.numerals import to_numbers
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Experiment
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.access import serves_a_team
from judgeviz.ui.rerun.machine import UNMEASURED
from judgeviz.ui.rerun.prompt import choose_task
from judgeviz.ui.rerun.state import UnfinishedFormError, kept, starting_condition, starting_preset

_RANGES = ("1-5", "1-10", "0-9", "1-100", "0-4", "2-6", "3-7", "poor,fair,good,excellent")
_TEMPERATURES = ("0", "0.3", "0.7", "1", "1.5")
_OFFERED, _LISTED = "rerun_offered", "models_on_servers"
_METHODS = {"probabilities": "Level probabilities", "generate": "Free generation"}

EXPERIMENTS = {"sweep": "2 to 14 levels", "order": "Option order", "noise": "Noise"}
_FOLLOWS_THE_TASK = "As the task says"


def choose_spec(
    study: Study,
    like: Sequence[Condition],
    sample: int | None,
    config: Config,
    device: Device | None,
) -> RunSpec:
    """It starts as the first of the conditions `like` was judged, as far as that is known."""
    known = [condition for condition in like if condition in study.design.conditions]
    earlier = min(known, key=lambda c: c != starting_condition(), default=None)
    preset = starting_preset()
    if preset.purpose and starting_condition() in like:
        html.notice(
            f"Set up to show {preset.purpose}. Check the settings, and start.", kind="success"
        )
    task, fields = choose_task(study, earlier, preset.own_prompt)
    if not (task["prompt"] or task["item"] or task["question"]):
        raise UnfinishedFormError("Paste the judge's prompt.")
    usual = task_from(task, "The prompt").scale or _RANGES[0]
    judges = choose_judges(study, earlier, preset, config, device)
    experiment = choose_experiment(study, fields, judges, preset.experiment)
    left, right = st.columns(2)
    used = [str(c.scale) for c in study.design.plain if c.variant == task["name"]]
    scales = left.multiselect(
        "Ranges",
        list(dict.fromkeys([usual, *used, *_RANGES, *preset.scales])),
        list(preset.scales) or [_first_range(usual, used)],
        disabled=experiment == {"kind": "sweep"},
        accept_new_options=True,
        select_all=False,
        help="Pick some, or type your own: 0-10, 1-5:0.5, or words from low to high.",
        **kept(f"scales_{usual}"),
    )
    heat = earlier.asked_temperature if earlier else None
    first = [] if heat is None else [numeral(heat)]
    temperatures = right.multiselect(
        "Temperatures",
        list(dict.fromkeys([*_TEMPERATURES, *first])),
        list(preset.temperatures) or first,
        placeholder=f"{USUAL_TEMPERATURE}, or the model's own",
        accept_new_options=True,
        select_all=False,
        **kept("temperatures"),
    )
    numbers = to_numbers(pd.Index(temperatures, dtype="str"))
    # An experiment's preset is for level probabilities, however the judge was asked before.
    as_before = earlier and task_of(earlier) and (preset.own_prompt or preset == Preset())
    before = settings_among(earlier.settings) if earlier and as_before else {}
    options = _choose_options(preset.runs, before) | {"experiment": experiment}
    if len(study.criteria) > 1 or any(study.criteria):
        named = [criterion for criterion in study.criteria if criterion]
        wanted = earlier.criterion if earlier else task["criterion"]
        index = named.index(wanted) if wanted in named else 0
        options["criterion"] = st.selectbox("Criterion to judge", named, index)
    for what, chosen in (("model", judges), ("range", scales)):
        if not chosen:
            raise UnfinishedFormError(f"Choose at least one {what}.")
    if np.isnan(numbers).any():
        raise InputError(f'"{temperatures[np.isnan(numbers).argmax()]}" is not a temperature.')
    asked = {"task": task, "fields": fields, "judges": judges, "scales": scales, "sample": sample}
    return RunSpec.of(asked | options | {"temperatures": numbers.tolist()})


def _first_range(usual: str, used: list[str]) -> str:
    """One that the study lacks, so that the page opens on something to run."""
    offered = [usual, *_RANGES] if Scale.parse(usual).size > 3 else [usual]
    return next((scale for scale in offered if scale not in used), usual)


def choose_judges(
    study: Study,
    earlier: Condition | None,
    preset: Preset,
    config: Config,
    device: Device | None,
    key: str = "models",
    one: bool = False,
) -> list[JudgeSpec]:
    team = serves_a_team()
    offered = judges_on_offer(study, config, device, team) | st.session_state.get(_LISTED, {})
    if device:  # What was chosen before the machine was measured stays on offer.
        offered |= judges_on_offer(study, config, UNMEASURED, team)
    # Never another judge in the user's place, and never a paid one unasked.
    default = [name for name, judge in offered.items() if judge.is_local and not one][:1]
    if earlier:
        default = [earlier.judge] if earlier.judge in offered else []
    lacking = why_not_on_offer(earlier, team) if earlier and not default else ""
    if preset.twins and (pair := twins_on_offer(offered, default, team)):
        offered, default = offered | pair, list(pair)
    if preset.assistant and default:
        default += assistant_on_offer(study, offered, default[0])
    hint = 'Pick from the list, or type a Hugging Face name, a folder or "gpt-5 on openai".'
    look: dict[str, Any] = kept(key) | {"accept_new_options": not team}
    look["help"] = None if team else hint
    if one:
        first = list(offered).index(default[0]) if default else None
        names = list(
            filter(None, [st.selectbox("Model or function", list(offered), first, **look)])
        )
    else:
        names = st.multiselect("Models", list(offered), default, select_all=False, **look)
    if not team:
        _offer_listing(config)
    if lacking and not names:
        html.notice(lacking)
    # A chosen name stays in the box when other items are chosen, whose study may not know it.
    known = st.session_state[_OFFERED] = st.session_state.get(_OFFERED, {}) | offered
    return [known.get(name) or typed_judge(name, config) for name in names]


def choose_writer(config: Config) -> JudgeSpec | None:
    """From those that `choose_judges` has offered."""
    offered: dict[str, JudgeSpec] = st.session_state[_OFFERED]
    name = st.selectbox(
        "Writer",
        list(offered),
        None,
        placeholder="Optional",
        accept_new_options=not serves_a_team(),
        help="A strong model that rewrites the instructions from the judge's mistakes.",
        **kept("writer"),
    )
    return (offered.get(name) or typed_judge(name, config)) if name else None


def _offer_listing(config: Config) -> None:
    """A server is asked only on a click, since drawing a page should call nobody."""
    listed: dict[str, JudgeSpec] = st.session_state.setdefault(_LISTED, {})
    asked = {judge.server for judge in listed.values()}
    with st.container(horizontal=True):
        for name, server in config.servers_on_offer(team=False).items():
            label = f"List the models on {html.literal(name)}"
            if not (server.models or name in asked) and st.button(label, type="tertiary"):
                listed |= {f"{j.model} on {name}": j for j in served_models(name, config)}
                st.rerun()


def _choose_options(first_runs: int, before: dict[str, Any]) -> dict[str, Any]:
    first = RunSpec.model_construct(**before)
    runs, method = st.columns([1, 2])
    options: dict[str, Any] = {
        "runs": runs.number_input("Runs", 1, 1000, first_runs, **kept("runs")),
        "method": method.selectbox(
            "How to judge",
            list(_METHODS),
            list(_METHODS).index(first.method),
            format_func=_METHODS.__getitem__,
            help="Probabilities answer every temperature and run from one pass. Free generation "
            "keeps the judge's own words, and is the only way for one that reasons first.",
            **kept("method"),
        ),
    }
    with st.expander("Advanced"):
        top_p, left, right = st.columns([2, 2, 3])
        options["top_p"] = round(
            top_p.number_input(
                "Top-p", 0.01, 1.0, max(float(first.top_p), 0.01), 0.05, **kept("top_p")
            ),
            4,
        )
        options["seed"] = left.number_input("Seed", 0, value=first.seed, **kept("seed"))
        options["max_new_tokens"] = right.number_input(
            "Longest answer, in tokens", 1, 32_768, first.max_new_tokens, **kept("max_new_tokens")
        )
        letters = st.checkbox(
            "Offer the levels as lettered options", first.levels == "letters", **kept("letters")
        )
        options["range_first"] = st.checkbox(
            "Put the range before the item (ranges then share no work)",
            first.range_first,
            **kept("range_first"),
        )
        shorten = st.checkbox(
            "Shorten items that are too long for a local model, and say so",
            first.too_long == "shorten",
            help="Otherwise they are unscored. The question is never cut.",
            **kept("shorten"),
        )
    return options | {
        "levels": "letters" if letters else "plain",
        "too_long": "shorten" if shorten else "skip",
    }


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
        "kinds": left.multiselect("Damage to the text", kinds, key="rerun_kinds", **usual),
        "harmless": right.multiselect(
            "Harmless changes", get_args(Harmless), key="rerun_harmless", **usual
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
    return {name: value for name, value in chosen.items() if value} | sources.get(str(source), {})
