"""The open study and the filters, which hold across pages and live in the URL."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.systems.contest import has_systems
from judgeviz.charts.theme import judge_colours
from judgeviz.errors import InputError
from judgeviz.results import per_study
from judgeviz.storage.damage import DamagedStudyError
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.labels import in_reading_order
from judgeviz.study.responses import has_text
from judgeviz.study.study import Study
from judgeviz.ui import html, narrowing, studies
from judgeviz.ui.access import has_sign_in
from judgeviz.ui.html import progress_bar
from judgeviz.ui.navigation import (
    CONDITION,
    enter_through_app,
    here,
    keep_choices_for,
    keep_in_link,
    page_file,
    step_back,
)
from judgeviz.ui.studies import ListedStudy

_FILTERS = {
    "judge": "Judges",
    "variant": "Variants",
    "scale": "Scales",
    "temperature": "Temperatures",
}
_NO_CRITERION = "(none)"
_VIEW, _CATCHING_UP, _CAUGHT_UP = "view", "catching_up", "caught_up"
_WAS_OPEN = "study_was_open"
_SECONDS_TO_CATCH_UP, _MOST_ASKED = 0.5, 20
# These measure nothing and write to the study, so they take it as it is.
_LIVE_PAGES = ("data", "rerun", "label")


@dataclass(frozen=True)
class View:
    """`conditions` are those that the filters leave, all of one criterion and none a probe. `study`
    is what the slice and the pass mark leave of the `whole`, which is the one to write to."""

    listed: ListedStudy
    whole: Study
    study: Study
    conditions: list[Condition]
    is_latest: bool = True

    @cached_property
    def colours(self) -> dict[str, str]:
        return judge_colours(self.study.conditions)

    @property
    def gold_name(self) -> str:
        return f"Gold ({self.study.gold_source})" if self.study.gold_source else "Gold"

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.study, tuple(self.conditions))

    @property
    def priced(self) -> Study:
        """The study with the prices that are saved now, which decide among judges that tie."""
        review = self.listed.review() if self.listed.key else self.study.review
        return narrowing.with_prices(self.study, review.prices)

    @property
    def ranked(self) -> list[Condition]:
        return self.audit().best_first

    def label(self, condition: Condition) -> str:
        return self.study.labels.within_criterion(condition)

    def audit(self) -> Audit:
        with progress_bar():
            return Audit(self.priced, self.conditions).ranked()


def open_page(needs_conditions: bool = True) -> View:
    """Every page starts here, and never gets past it without app.py and its sign-in."""
    enter_through_app()
    view: View = st.session_state[_VIEW]
    html.said(anew=True)
    html.show("heading", title=view.study.name, facts=_facts(view))
    html.notice(*(n.message for n in view.study.notices if n.code == "damaged"), kind="warning")
    if not view.is_latest:
        _say_it_is_behind(view)
    if view.study.items.empty and not view.whole.items.empty:
        html.lead("No item is in this slice.", "Change it in the sidebar.")
        st.stop()
    if needs_conditions and not view.conditions:
        _say_what_is_missing(view.study)
    return view


def choose_view() -> None:
    keep_in_link("study", "criterion", *_FILTERS, *narrowing.BLANK)
    listed = _choose_study()
    try:
        with st.spinner("Opening the study"):
            study, is_latest = _study_to_show(listed)
    except InputError as why:
        _offer_remedies(listed, why)
        st.stop()
    keep_choices_for(
        # Saving a study changes its label, and two studies may have one name.
        " ".join([study.name, *(batch.id for batch in study.batches[:1])]),
        {key: [] for key in _FILTERS} | narrowing.BLANK,
    )
    with st.sidebar:
        filters, shown = st.container(), narrowing.narrowed(study)
        shown = study if here()[0] in _LIVE_PAGES else shown
        with filters:
            conditions = in_reading_order(_filter(shown.design.plain))
        st.session_state[_VIEW] = View(listed, study, shown, conditions, is_latest)
        if len(conditions) > 1:
            html.caption(CONDITION)
        if study.description:
            html.caption(study.description)
        step_back(_idle_pages(study))
        if has_sign_in():
            st.button("Sign out", on_click=st.logout, type="tertiary")


def only_verdicts(study: Study) -> bool:
    return not any(kind_of(c.scale) in SHAPED for c in study.conditions)


@per_study
def _idle_pages(study: Study) -> dict[str, str]:
    plain, idle = study.design.plain, {}
    if plain and only_verdicts(study):
        idle["ranges"] = "is for grades"
    elif len({c.scale for c in study.conditions}) == 1 and not has_text(study):
        idle["ranges"] = "needs more ranges"
    if not (has_text(study) or any(experiment_of(c) == "noise" for c in study.conditions)):
        idle["noise"] = "needs the items\u2019 text"
    if not any(has_systems(study, c) for c in plain[:_MOST_ASKED]):
        idle["systems"] = "needs a system column"
    return idle


def _study_to_show(listed: ListedStudy) -> tuple[Study, bool]:
    # A redraw that catching up began starts no more of it, or a long rerun would redraw for ever.
    catch_up = st.session_state[_CATCHING_UP] = not st.session_state.pop(_CAUGHT_UP, False)
    if listed.snapshots is None or here()[0] in _LIVE_PAGES:
        return listed.latest(), True
    return listed.snapshots.measured(_SECONDS_TO_CATCH_UP, catch_up)


def _say_it_is_behind(view: View) -> None:
    snapshots = view.listed.snapshots
    if not (snapshots and st.session_state[_CATCHING_UP]):
        html.caption("The study has grown since these figures. Your next click brings it in.")
        return

    @st.fragment(run_every=1)
    def watch() -> None:
        html.caption("The study has changed. These figures stand while the new ones are measured.")
        if not snapshots.measuring:
            st.session_state[_CAUGHT_UP] = True
            st.rerun()

    watch()


def _offer_remedies(listed: ListedStudy, why: InputError) -> None:
    damaged = why if isinstance(why, DamagedStudyError) else None
    html.notice(damaged.cause if damaged else str(why), kind="error")
    with st.container(horizontal=True):
        if (
            damaged
            and damaged.salvageable
            and listed.folder
            and st.button("Open the rest", type="primary")
        ):
            studies.keep_unsaved(listed.folder.read(salvage=True))
            st.rerun()
        if listed.key and not listed.is_outside and st.button("Move it to the trash"):
            studies.discard(listed)
            st.rerun()


def _choose_study() -> ListedStudy:
    offered, linked = studies.listed_studies(), st.query_params.get("study")
    if label := studies.take_next():
        st.session_state["study"] = label
    elif (was := st.session_state.get(_WAS_OPEN)) and was not in offered:
        html.notice(
            f'"{was}" has been deleted, so another study is shown. A saved study can be '
            "restored on the Data page.",
            kind="warning",
        )
    elif linked and linked not in offered and "study" not in st.session_state:
        html.notice(
            f'The link is to "{linked}", which is not here, so another study is shown. An upload '
            "stays in its own browser until it is saved on the Data page.",
            kind="warning",
        )
    label = st.sidebar.selectbox("Study", list(offered), key="study", bind="query-params")
    st.session_state[_WAS_OPEN] = label
    return offered[label]


def _filter(offered: list[Condition]) -> list[Condition]:
    conditions = offered
    names = list(dict.fromkeys(condition.criterion or _NO_CRITERION for condition in offered))
    if len(names) > 1:
        chosen = st.selectbox("Criterion", names, key="criterion", bind="query-params")
        conditions = [c for c in conditions if (c.criterion or _NO_CRITERION) == chosen]
    for key, title in _FILTERS.items():
        options = list(dict.fromkeys(_value(condition, key) for condition in offered))
        if len(options) > 1:
            kept = st.multiselect(title, options, key=key, bind="query-params", placeholder="All")
            conditions = [c for c in conditions if not kept or _value(c, key) in kept]
    return conditions


def _value(condition: Condition, key: str) -> str:
    value = getattr(condition, key)
    return "(none)" if value is None else str(value)


def _facts(view: View) -> list[str]:
    study, shown, plain = view.study, len(view.conditions), len(view.study.design.plain)
    conditions = html.counted(plain, "condition")
    facts = [
        html.counted(study.responses.count(), "item"),
        html.counted(len(view.colours), "judge"),
        conditions if shown == plain else f"{shown} of {conditions}",
    ]
    gold = study.gold_for(view.conditions[0].criterion if view.conditions else None)
    if gold is None:
        return [*facts, "no gold"]
    on = f" on {gold.scale}" if kind_of(gold.scale) == "graded" else ""
    some = (
        "" if gold.covered.all() else f" for {study.responses.count(gold.covered):,} of the items"
    )
    return [*facts, f"{study.gold_source} gold{on}{some}".strip()]


def _say_what_is_missing(study: Study) -> None:
    if study.conditions:
        html.lead("No condition passes these filters.", "Remove one in the sidebar.")
    else:
        html.lead("This study has items, and no scores yet.", "Bring scores, or run a judge on it.")
        st.page_link(page_file("data"), label="Upload scores", icon=":material/upload:")
        st.page_link(page_file("rerun"), label="Run a judge", icon=":material/replay:")
    st.stop()
