"""The open study's jobs: progress, and the new histograms beside the old as they fill."""

import streamlit as st

from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.notices import notices_on
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.charts.theme import judge_colours
from judgeviz.judges.jobs.job import Job, State
from judgeviz.judges.jobs.queue import jobs_in
from judgeviz.judges.tasks import AS_GIVEN, built_in_tasks
from judgeviz.metrics.table import METRICS
from judgeviz.storage.workspace import Workspace
from judgeviz.study.condition import Condition
from judgeviz.study.labels import probe_name, scale_name
from judgeviz.study.study import Study
from judgeviz.ui import html, plots
from judgeviz.ui.held_out import hidden_items
from judgeviz.ui.navigation import page_file
from judgeviz.ui.rerun.form import EXPERIMENTS
from judgeviz.ui.rerun.start import show_first_call
from judgeviz.ui.view import View

_POLL_SECONDS = 2
_COLUMNS, _MOST_NEW, _MOST_OLD = 4, 12, 2
_MOST_JOBS = 6
_WHERE = {
    None: "The other pages show new conditions as they are measured.",
    "sweep": "Read the sweep on the Ranges page.",
    "order": "Read the option orders on the Ranges page.",
    "noise": "Read the responses on the Noise page.",
}
_WORDS = {
    "starting": "Starting",
    "queued": "Waiting for an earlier job",
    "done": "Done",
    "cancelled": "Cancelled; what was finished is kept",
    "failed": "Stopped; what was finished is kept",
    "interrupted": "Interrupted; what was finished is kept",
}


def show_jobs(view: View, only_training: bool = False, brief: bool = False) -> None:
    """A `brief` list has the active jobs and the latest, and shows no item and no chart."""
    every = jobs_in(Workspace(), lambda why: html.notice(why, kind="warning"))
    jobs = [job for job in every if job.order.study == view.listed.key]
    jobs = [job for job in jobs if job.order.training or not only_training]
    active = {job for job in jobs if job.state().active}
    most = 1 if brief else _MOST_JOBS
    jobs = [job for index, job in enumerate(jobs) if job in active or index < most]

    @st.fragment(run_every=_POLL_SECONDS if active else None)
    def watch() -> None:
        states = {job: job.state() for job in jobs if job.folder.exists()}
        if {job for job, state in states.items() if state.active} != active:
            st.rerun()
        for index, (job, state) in enumerate(states.items()):
            with st.container(border=True):
                _show_job(job, state)
                if brief:
                    continue
                if (first := state.first_call) and hidden_items(view).empty:
                    with st.expander("The first call", expanded=state.active):
                        st.code(first.prompt, language=None, wrap_lines=True, height=160)
                        show_first_call(first)
                if job.order.check:
                    _show_scorecards(view.listed.latest(), state if index == 0 else None)
                elif not only_training and (index == 0 or state.status == "running"):
                    _show_histograms(view, view.listed.latest(), job, state)

    watch()


def _show_job(job: Job, state: State) -> None:
    spec, name = job.order.spec, job.folder.name
    asked = "; ".join(spec.scales)
    if spec.experiment and not job.order.check:
        kind = spec.experiment.kind
        asked = (
            EXPERIMENTS[kind].lower()
            if kind == "sweep"
            else f"{asked}: {EXPERIMENTS[kind].lower()}"
        )
    title = f"{', '.join(judge.judge_name for judge in spec.judges)} on {asked}"
    if spec.task.name not in (AS_GIVEN, *built_in_tasks()):
        title += f": {spec.task.name}"
    if job.order.improve:
        title = f"Search for a better prompt for {spec.judges[0].judge_name}"
    if job.order.check:
        title = f"Check of {spec.judges[0].judge_name}"
    if training := job.order.training:
        title = f"Train {training.model.judge_name} on {training.scale}, and try it on {asked}"
    facts = [_WORDS.get(state.status, state.doing)]
    if state.total:
        total = html.counted(state.total, "step" if state.training else "call")
        facts.append(total if state.status == "done" else f"{state.done:,} of {total}")
    elif state.status == "done":
        facts.append("from stored probabilities, with no model")
    facts += [state.outcome.summary] if state.outcome and not job.order.improve else []
    if state.status == "running" and state.seconds_left:
        facts.append(f"about {html.duration(state.seconds_left)} left")
    with st.container(horizontal=True, vertical_alignment="center"):
        html.show("heading", title=title, facts=facts, tag="b")
        if state.active:
            st.button("Cancel", key=f"cancel_{name}", on_click=job.cancel, disabled=job.cancelled)
        else:
            again = state.outcome.worth_retrying if state.outcome else 0
            label = f"Retry {again:,}" if again else "Resume"
            if (again or state.status != "done") and st.button(
                label, key=f"resume_{name}", type="primary"
            ):
                job.start()
                st.rerun()
            if st.button("Dismiss", key=f"dismiss_{name}", help="Its results stay in the study."):
                job.remove()
                st.rerun()
    if state.active:
        st.progress(state.done / max(state.total, 1))
    if state.error:
        html.notice(state.error, kind="error")
    if state.outcome:
        html.notice(*state.outcome.unscored, kind="warning")


def _show_scorecards(study: Study, state: State | None) -> None:
    """A check's conditions begin with the judge as given."""
    if not (state and state.outcome):
        return
    stored = {condition.id: condition for condition in study.conditions}
    asked = [stored[key] for key in state.outcome.conditions if key in stored]
    for criterion in dict.fromkeys(condition.criterion for condition in asked):
        first = next(condition for condition in asked if condition.criterion == criterion)
        if criterion:
            html.section(criterion)
        lines = ConditionAudit(study, study.design.joined.get(first, first)).scorecard
        html.show("scorecard", lines=lines, steps={}, metrics=METRICS, linked=False)
    st.page_link(page_file("overview"), label="See the evidence on the Overview")


def _show_histograms(view: View, study: Study, job: Job, state: State) -> None:
    ids = set(state.outcome.conditions if state.outcome else job.order.conditions)
    new = [condition for condition in study.conditions if condition.id in ids][:_MOST_NEW]
    if not new:
        return
    experiment = job.order.spec.experiment
    shown = new if experiment else [*_most_alike(study, new, ids), *new]
    panels = []
    for index, condition in enumerate(shown):
        scale, corner = scale_name(condition.scale), condition.judge
        if experiment:
            title, corner = probe_name(condition), f"{scale}, {corner}"
        else:
            when = "New" if condition.id in ids else "Before"
            title = f"{when}: {study.labels.details(condition) or scale}"
        place = divmod(index, _COLUMNS if len(shown) > 6 else 3)
        panels.append(Panel(distribution(study, condition), *place, title, corner=corner))
    figure = small_multiples(panels, judge_colours(study.conditions), 140)
    plots.chart(
        figure, "The new conditions' decisions beside earlier ones", f"job_{job.folder.name}"
    )
    with_gold = any(panel.distribution.gold_counts is not None for panel in panels)
    more = f"The first {_MOST_NEW} of {len(ids)} are drawn. " if len(ids) > _MOST_NEW else ""
    html.caption(
        f"{more}{_WHERE[experiment.kind if experiment else None]}",
        f"{view.gold_name} on the same items." if with_gold else "",
    )
    judges = {condition.judge for condition in new}
    sampled = (n for n in notices_on(study) if n.code == "sampled" and n.judge in judges)
    html.notice(*(notice.message for notice in sampled), kind="warning")


def _most_alike(study: Study, new: list[Condition], ids: set[str]) -> list[Condition]:
    others = [c for c in study.design.plain if c.id not in ids and c.criterion == new[0].criterion]
    return sorted(others, key=lambda other: -max(_likeness(other, added) for added in new))[
        :_MOST_OLD
    ]


def _likeness(other: Condition, new: Condition) -> float:
    """The same judge counts most, then the same prompt, then a scale of a like size."""
    sizes = sorted((other.scale.size, new.scale.size))
    alike = 8 * (other.judge == new.judge) + 4 * (other.variant == new.variant)
    return alike + 2 * (other.scale == new.scale) + sizes[0] / sizes[1]
