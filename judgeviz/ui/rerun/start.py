"""What a rerun will ask and cost, and starting it."""

import streamlit as st

from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.config import Config
from judgeviz.judges.estimate import Cost, Device, estimate_cost
from judgeviz.judges.jobs.job import CheckOrder, ImproveOrder
from judgeviz.judges.jobs.queue import (
    check_allowed,
    check_search_allowed,
    jobs_in,
    submit,
    submit_search,
)
from judgeviz.judges.outcome import FirstCall
from judgeviz.judges.plan import Plan
from judgeviz.judges.run import try_one_call
from judgeviz.storage.workspace import Workspace
from judgeviz.study.combine import extended
from judgeviz.study.study import Study
from judgeviz.study.tables import is_in
from judgeviz.ui import html, studies
from judgeviz.ui.access import serves_a_team
from judgeviz.ui.held_out import hidden_items
from judgeviz.ui.rerun.machine import UNMEASURED
from judgeviz.ui.rerun.state import keep_form_after_start
from judgeviz.ui.view import View

_DEVICES = {"cpu": "CPU", "cuda": "GPU", "mps": "Apple GPU"}
_LONGEST_PROMPT_SHOWN = 6000


def show_start(
    view: View,
    plan: Plan,
    config: Config,
    device: Device | None,
    check: CheckOrder | None = None,
) -> None:
    cost = estimate_cost(plan, device)
    is_hidden = plan.items.index.isin(hidden_items(view))
    if not is_hidden.all():
        _show_prompt(plan, int(is_hidden.argmin()))
    if not check or cost.local_calls:
        html.tiles(_tiles(plan, cost, device))
    check_allowed(plan, config, serves_a_team())
    if not (cost.instant or cost.local_calls or cost.requests):
        more = (
            "Raise the calls to check it further."
            if check
            else "Add a range, a temperature, a model or runs."
        )
        html.notice(f"The study has all of this already. {more}")
        return
    key = view.listed.key if plan.study.origins == view.study.origins else None
    orders = (job.order for job in jobs_in(Workspace()) if job.state().active)
    if any((order.study, order.spec) == (key, plan.spec) for order in orders):
        html.notice("This rerun is under way, above. Change a setting to queue another.")
        return
    if (most := plan.most_calls) > plan.all_calls:
        html.caption(f"If the server gives no usable probabilities, this takes {most:,} calls.")
    if plan.study.responses.count(is_in(plan.study.items.index, plan.items.index)) < (
        least := THRESHOLDS.too_few
    ):
        html.caption(
            f"With under {least} items, intervals are wide and a fault is at most possible."
        )
    receipts = {} if is_hidden.any() else _offer_first_call(plan)
    label = "Check this judge" if check else "Start" if key else "Save a copy and start"
    started = st.button(label, type="primary", icon=":material/play_arrow:")
    if not key:
        html.caption("The items and their results will be saved as a study in the workspace.")
    if started:
        with st.spinner("Starting"):
            if key is None:
                key = _saved(view, plan.study)
            elif plan.study is not view.study:
                studies.add_to(view.listed, lambda stored: extended(stored, plan.study))
            submit(Workspace(), key, plan, receipts, check)
        receipts.clear()
        keep_form_after_start()
        st.rerun()


def offer_search(view: View, first: Plan, order: ImproveOrder, config: Config) -> None:
    """`first` is the judge to start from."""
    check_search_allowed(first, order, config, serves_a_team())
    key, active = view.listed.key, (job.order for job in jobs_in(Workspace()) if job.state().active)
    if any(other.improve and other.study == key for other in active):
        html.notice("A search is under way, above.")
    elif st.button("Improve it for me", type="primary", icon=":material/auto_fix_high:"):
        with st.spinner("Starting"):
            submit_search(Workspace(), key or _saved(view, view.study), first, order)
        keep_form_after_start()
        st.rerun()


def _saved(view: View, study: Study) -> str:
    is_open = study is view.study
    return str((studies.in_workspace(view.listed) if is_open else studies.save(study)).key)


def _offer_first_call(plan: Plan) -> dict[str, str]:
    """What was paid for here goes to the run."""
    receipts: dict[str, str] = st.session_state.setdefault("trial_receipts", {})
    served = [judge for judge in plan.spec.judges if not judge.is_local and plan.calls(judge)]
    if served and st.button(
        "Try one call first", icon=":material/call:", help="The run keeps its answer."
    ):
        for judge in served:
            with st.spinner("Asking"):
                if first := try_one_call(plan, judge, receipts):
                    show_first_call(first)
    return receipts


def show_first_call(first: FirstCall) -> None:
    html.notice(f"Read as the score: {first.score}. {first.projection}")
    st.code(first.answer[:_LONGEST_PROMPT_SHOWN] or "(no text)", language=None, wrap_lines=True)


def _show_prompt(plan: Plan, item: int) -> None:
    if plan.spec.task.is_for_a_function:
        return
    arms = {arm.title: arm for arm in plan.arms}
    name = next(iter(arms))
    if len(arms) > 1:
        probes = (at for at, arm in enumerate(arms.values()) if arm.settings and not arm.sizes)
        name = st.selectbox("The prompt on", list(arms), next(probes, 0), width=360)
    presented = plan.present(arms[name], item)
    prompt = presented.form.prompt(
        {n: t if isinstance(t, str) else "" for n, t in presented.fields.items()}
    )
    text = prompt.as_one_text
    if len(text) > _LONGEST_PROMPT_SHOWN:
        half = _LONGEST_PROMPT_SHOWN // 2
        text = (
            f"{text[:half]}\n[not shown here: {len(text) - 2 * half:,} characters]\n{text[-half:]}"
        )
    st.code(text, language=None, wrap_lines=True)
    said = "This is the prompt for one item."
    if any(judge.is_local for judge in plan.spec.judges):
        local = "A local" if plan.spec.method == "probabilities" else "A base"
        said += f' {local} model\'s answer is begun for it with "{prompt.cue}".'
    html.caption(said)


def _tiles(plan: Plan, cost: Cost, device: Device | None) -> list[html.Tile]:
    items = html.counted(len(plan.items), "item")
    tiles = [html.Tile("Conditions", f"{len(plan.conditions):,}", f"on {items}")]
    if cost.instant:
        tiles.append(html.Tile("At once", f"{cost.instant:,}", "decisions, with no model"))
    if cost.local_calls:
        time = "unknown" if cost.seconds is None else html.duration(cost.seconds)
        where = f"on this {_DEVICES[device.kind]}, after any download" if device else ""
        if device is UNMEASURED:
            time, where = "\u2026", "measuring this machine"
        tiles += [
            html.Tile("Model calls", f"{cost.local_calls:,}"),
            html.Tile("Time, roughly", time, where),
        ]
    if cost.requests:
        tiles.append(html.Tile("Calls", f"{cost.requests:,}", "to servers and functions"))
    return tiles
