"""Any two conditions side by side, from the open study or from another."""

from collections.abc import Sequence

import streamlit as st

from judgeviz.analysis.head_to_head import HeadToHead, Moves, Side, moves, study_against_study
from judgeviz.charts.head_to_head import differences_chart, moves_chart
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, plots, studies
from judgeviz.ui.navigation import choose
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_ROWS_A_PAGE = 10


def show_head_to_head(view: View) -> None:
    if not view.conditions:
        html.notice("There is nothing to compare: no condition passes the filters, or has scores.")
        return
    first, other, second = st.columns(3)
    with first:
        ranked = [rank.condition for rank in view.audit().verdicts[0].ranking.ranks]
        a = _choose("A", "a", view.study, [*ranked, *view.conditions])
    with other:
        listed = _choose_study(view)
    within = listed == view.listed
    study = view.study if within else listed.latest()
    if within:
        likeliest = [c for c in (*ranked, *study.design.conditions) if c != a]
    else:
        likeliest = sorted(study.design.conditions, key=lambda c: (c != a, c.judge != a.judge))
    if not likeliest:
        html.notice(f"{listed.label} has no other condition. Take B from another study.")
        return
    with second:
        b = _choose("B", "b", study, likeliest)
    names = view.study.labels.full(a), study.labels.full(b)
    if not within:
        names = f"{names[0]} in {view.listed.label}", f"{names[1]} in {listed.label}"
    contest = HeadToHead(Side(view.study, a, names[0]), Side(study, b, names[1]))
    _show_contest(contest, view.colours[a.judge])
    if not within:
        _show_shared_conditions(view, study)


def _choose(title: str, key: str, study: Study, conditions: Sequence[Condition]) -> Condition:
    return choose(title, {study.labels.full(c): c for c in conditions}, key)


def _choose_study(view: View) -> ListedStudy:
    others = {
        label: listed for label, listed in studies.listed_studies().items() if listed != view.listed
    }
    linked = st.query_params.get("against")
    if linked and linked not in studies.listed_studies() and "against" not in st.session_state:
        html.notice(f'The link compares with "{linked}", which is not here.', kind="warning")
    label = st.selectbox(
        "Take B from",
        list(others),
        index=None,
        placeholder="This study",
        key="against",
        bind="query-params",
        help="Last month's study, for one. Items with the same id count as the same item.",
    )
    return view.listed if label is None else others[label]


def _show_contest(contest: HeadToHead, colour: str) -> None:
    html.section(contest.headline, f"{contest.detail} {contest.pairing.basis}")
    both = f"{contest.a.name} (A) against {contest.b.name} (B)"
    moved = moves(contest)
    left, right = st.columns([6, 5], gap="large")
    with left:
        if figure := differences_chart(contest, colour):
            plots.chart(figure, both, note=f"{contest.headline} {contest.detail}")
    if moved:
        with right:
            plots.chart(moves_chart(moved, colour), f"Items by level: {both}")
    html.table(contest.to_frame())
    if moved:
        _show_moves(moved)


def _show_moves(moved: Moves) -> None:
    count = len(moved.items)
    html.section(
        "The items that moved most",
        f"{moved.changed_level:,} of {html.counted(len(moved.matched.items), 'item')} changed "
        "level, by the vote of their runs.",
    )
    if count:
        page = html.one_page(range(count), _ROWS_A_PAGE, "moved")
        html.table(moved.table(slice(page[0], page[-1] + 1)), 400, whole=moved.table)


def _show_shared_conditions(view: View, other: Study) -> None:
    theirs = set(other.conditions)
    shared = [condition for condition in view.conditions if condition in theirs]
    if len(shared) < 2:
        return
    html.section("Every condition that both studies have", "A is this study, and B the other.")
    page = html.one_page(shared, _ROWS_A_PAGE, "shared")
    both = view.study, other
    html.table(study_against_study(*both, page), whole=lambda: study_against_study(*both, shared))
