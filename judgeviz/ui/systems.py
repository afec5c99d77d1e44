"""The Systems page."""

import pandas as pd
import streamlit as st

from judgeviz.analysis.systems import sentences
from judgeviz.analysis.systems.ranking import fullest_first, leaderboard
from judgeviz.charts.decisions import leaderboard_figure
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.parts import one_page
from judgeviz.ui.view import View


def show_systems(view: View) -> None:
    if not (usable := fullest_first(view.audit())):
        html.lead("This study does not say which system wrote each response.", sentences.NEEDS)
        return
    answer, condition = (
        st.container(),
        choose("Condition", {view.label(c): c for c in usable}, "condition", width=400),
    )
    board = leaderboard(view.study, condition)
    with answer:
        html.lead(board.headline, " ".join(board.notes))
        if any(system.labelled < system.items for system in board.systems):
            st.page_link(page_file("label"), label="Label items", icon=":material/edit_note:")
    title = f"{board.measure.title}, by {view.label(condition)}"
    plots.chart(
        leaderboard_figure(board, view.colours[condition.judge]), title, verdict=board.message
    )
    html.caption(f"{board.measure.title}, with 95% intervals.")
    plots.table(one_page(board.table(), "systems"), title, board.to_frame)
    if board.withheld:
        return
    html.section(
        "Each pair", "An order is called clear only after allowing for how many pairs there are."
    )
    written = board.measure.with_interval
    orders = pd.DataFrame(
        {"First": order.a, "Second": order.b, "Difference": written(order.difference, "")}
        | {"By the judge alone": written(order.raw, "")}
        | {"Order": sentences.outcome(order)}
        for order in board.orders
    )
    plots.table(one_page(orders, "orders"), whole=lambda: orders)
