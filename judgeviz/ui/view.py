"""The open study and the filters, which hold across pages and live in the URL."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from judgeviz.analysis.audit import Audit, Auditor
from judgeviz.analysis.diagnose.diagnosis import Diagnosis
from judgeviz.analysis.labels import in_reading_order
from judgeviz.charts.theme import judge_colours
from judgeviz.errors import InputError
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, shelf
from judgeviz.ui.access import has_sign_in
from judgeviz.ui.choosing import keep_choices_for
from judgeviz.ui.navigation import enter_through_app, keep_in_link, page_file
from judgeviz.ui.waiting import progress_bar

_FILTERS = {
    "judge": "Judges",
    "variant": "Variants",
    "scale": "Scales",
    "temperature": "Temperatures",
}
_NO_CRITERION = "(none)"
_VIEW = "view"


@dataclass(frozen=True)
class View:
    """`conditions` are those that the filters leave, all of one criterion and none a probe."""

    shelved: shelf.Shelved
    auditor: Auditor
    conditions: list[Condition]

    @property
    def study(self) -> Study:
        return self.auditor.study

    @cached_property
    def colours(self) -> dict[str, str]:
        return judge_colours(self.study.conditions)

    @property
    def gold_name(self) -> str:
        return f"Gold ({self.study.gold_source})" if self.study.gold_source else "Gold"

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.auditor, self.conditions)

    def label(self, condition: Condition) -> str:
        return self.auditor.labels.within_criterion(condition)

    def audit(self) -> Audit:
        with progress_bar():
            return self.auditor.audit(self.conditions)


def open_page(needs_conditions: bool = True) -> View:
    """Every page starts here, and never gets past it without app.py and its sign-in."""
    enter_through_app()
    view: View = st.session_state[_VIEW]
    html.show("heading", title=view.study.name, facts=_facts(view))
    if needs_conditions and not view.conditions:
        _say_what_is_missing(view.study)
    return view


def choose_view() -> None:
    keep_in_link("study", "criterion", *_FILTERS)
    shelved = _choose_study()
    try:
        auditor = shelved.steady_auditor()
    except InputError as why:
        html.notice(str(why), kind="error")
        if shelved.key and st.button("Delete this study"):
            shelf.discard(shelved)
            st.rerun()
        st.stop()
    keep_choices_for(auditor.study.name)
    with st.sidebar:
        st.session_state[_VIEW] = View(shelved, auditor, in_reading_order(_filter(auditor.plain)))
        if auditor.study.description:
            html.caption(auditor.study.description)
        if has_sign_in():
            st.button("Sign out", on_click=st.logout, type="tertiary")


def _choose_study() -> shelf.Shelved:
    studies, linked = shelf.shelf(), st.query_params.get("study")
    if label := shelf.take_next():
        st.session_state["study"] = label
    elif linked and linked not in studies and "study" not in st.session_state:
        html.notice(
            f'The link is to "{linked}", which is not here, so another study is shown. An upload '
            "stays in its own browser tab until it is saved on the Data page.",
            kind="warning",
        )
    return studies[st.sidebar.selectbox("Study", list(studies), key="study", bind="query-params")]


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
    study, shown, plain = view.study, len(view.conditions), len(view.auditor.plain)
    conditions = html.counted(plain, "condition")
    facts = [
        html.counted(len(study.items), "item"),
        html.counted(len(view.colours), "judge"),
        conditions if shown == plain else f"{shown} of {conditions}",
    ]
    gold = study.gold_for(view.conditions[0].criterion if view.conditions else None)
    if gold is None:
        return [*facts, "no gold"]
    return [*facts, f"{study.gold_source} gold on {gold.scale}".strip()]


def _say_what_is_missing(study: Study) -> None:
    if study.conditions:
        html.lead("No condition passes these filters.", "Remove one in the sidebar.")
    else:
        html.lead("This study has items, and no scores yet.", "Bring scores, or run a judge on it.")
        st.page_link(page_file("data"), label="Upload scores", icon=":material/upload:")
        st.page_link(page_file("rerun"), label="Run a judge", icon=":material/replay:")
    st.stop()
