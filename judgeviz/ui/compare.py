"""Any two conditions side by side, from the open study or from another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.compare.drift import Drift, counterpart
from judgeviz.analysis.compare.head_to_head import HeadToHead, Moves, Side, moves
from judgeviz.analysis.compare.timeline import timeline
from judgeviz.charts.decisions import timeline_figure
from judgeviz.charts.head_to_head import differences_chart, moves_chart
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, plots, studies
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import choose_condition, show_table
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_ROWS_A_PAGE = 10


def show_pair(view: View) -> None:
    answer, (first, other, second) = st.container(), st.columns(3)
    with first:
        a = _choose("A", "a", view.study, view.ranked)
    with other:
        listed = _choose_study(view)
    within = listed == view.listed
    study = view.study if within else listed.latest()
    lone = len(study.criteria) == len(view.study.criteria) == 1 and None in (
        a.criterion,
        *study.criteria,
    )
    offered = [c for c in study.design.conditions if lone or c.criterion == a.criterion]
    if within:
        # Against one order, a judge with both would be cut to its first.
        halves = study.design.joined if a in study.design.orders else {}
        likeliest = [c for c in (*view.ranked, *offered) if c != a and c not in halves]
    else:
        same = counterpart(view.study, a, study, a.judge)
        likeliest = sorted(
            offered, key=lambda c: (c != same, not study.design.is_plain(c), c.judge != a.judge)
        )
    if not likeliest:
        with answer:
            html.lead(
                f"{listed.label} has no other condition on this criterion.",
                "Take B from another study, such as last month's.",
            )
        return
    with second:
        b = _choose("B", "b", study, likeliest)
    names = view.study.labels.full(a), study.labels.full(b)
    if not within:
        names = _placed(names[0], view.study, view.listed), _placed(names[1], study, listed)
    shared = [] if within else _shared_conditions(view, study)
    # One of several tests, as its row below and `judgeviz compare` count it.
    among = len(shared) if (a, b) in shared else 1
    drift = Drift(HeadToHead(Side(view.study, a, names[0]), Side(study, b, names[1])), among)
    contest = drift.contest
    said = (
        (contest.headline, f"{contest.detail} {drift.repairs}")
        if within
        else (drift.headline, f"{drift.detail} {contest.detail * contest.main.gap.defined}")
    )
    with answer:
        html.lead(said[0], f"{said[1]} {contest.pairing.basis}")
    _show_contest(drift, " ".join(said), view.colours[a.judge])
    if len(shared) > 1:
        _show_shared_conditions(view, study, shared)


def show_timeline(view: View) -> None:
    answer, condition = st.container(), choose_condition(view)
    found = timeline(view.study, condition)
    with answer:
        html.lead(found.message if found else "This needs decisions from two days or more.")
    if found:
        figure = timeline_figure(found, view.colours[condition.judge])
        plots.chart(figure, f"{view.label(condition)} over time", verdict=found.message)
        show_table(found.table, [], "periods")


def _placed(name: str, study: Study, listed: ListedStudy) -> str:
    """A judge that took its file's name has the study's name too."""
    return listed.label if name == study.name else f"{name} in {listed.label}"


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
        help="Last month's study, for one. Items with the same id and response are the same item.",
    )
    return view.listed if label is None else others[label]


def _show_contest(drift: Drift, said: str, colour: str) -> None:
    contest = drift.contest
    both = f"{contest.a.name} (A) against {contest.b.name} (B)"
    moved = moves(contest)
    left, right = st.columns([6, 5], gap="large")
    with left:
        if figure := differences_chart(contest, colour):
            plots.chart(figure, both, verdict=said)
    if moved and not contest.in_both_orders:
        with right:
            plots.chart(moves_chart(moved, colour), f"Items by level: {both}")
    plots.table(contest.to_frame(), both)
    if moved:
        _show_moves(moved, drift)


def _show_moves(moved: Moves, drift: Drift) -> None:
    how = (
        "verdict, over both orders"
        if drift.contest.in_both_orders
        else "level, by the vote of their runs"
    )
    html.section(
        "The items that moved most",
        f"{moved.changed_level:,} of {html.counted(len(moved.matched.items), 'item')} changed "
        f"{how}.",
    )
    if drift.contest.with_gold:
        fixed, broken = drift.fixed_and_broken
        offered = {"All that moved": moved.items, "Fixed in A": fixed, "Broken in A": broken}
        kept = np.isin(moved.items, choose("Show", offered, "moved", width=240))
        moved = replace(moved, items=moved.items[kept], by=moved.by[kept])
    if count := len(moved.items):
        page = html.one_page(range(count), _ROWS_A_PAGE, "moved")
        rows = moved.table(slice(page[0], page[-1] + 1))
        plots.table(rows, whole=moved.table, quotes_items=True, most_characters=400)


def _shared_conditions(view: View, other: Study) -> list[tuple[Condition, Condition]]:
    return [
        (c, same) for c in view.conditions if (same := counterpart(view.study, c, other, c.judge))
    ]


def _show_shared_conditions(
    view: View, other: Study, pairs: Sequence[tuple[Condition, Condition]]
) -> None:
    def table(some: Sequence[tuple[Condition, Condition]]) -> pd.DataFrame:
        rows = []
        for a, b in some:
            drift = Drift(HeadToHead(Side(view.study, a, "A"), Side(other, b, "B")), len(pairs))
            named = {"Condition": view.label(a), "Metric": drift.contest.main.metric.title}
            said = {True: "yes", False: "no", None: "cannot tell"}[drift.drifted]
            rows.append(named | drift.contest.main.cells() | {"Drift": said})
        return pd.DataFrame(rows)

    html.section("Every condition that both studies have", "A is this study, and B the other.")
    plots.table(table(html.one_page(pairs, _ROWS_A_PAGE, "shared")), whole=lambda: table(pairs))
