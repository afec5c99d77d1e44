"""The items behind a bar or a cell."""

import streamlit as st

from judgeviz.analysis.distributions import item_table
from judgeviz.arrays import Ints
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.view import View

_ITEMS_A_PAGE = 15


@st.dialog("Items", width="large", on_dismiss=plots.clear_selections)
def show_items(view: View, condition: Condition, items: Ints, what: str, note: str = "") -> None:
    html.lead(f"{html.counted(len(items), 'item')} {what}", note)
    page = html.one_page(range(len(items)), _ITEMS_A_PAGE, "items")
    table = item_table(view.study, condition, items[list(page)])
    html.table(table.rename(columns={"gold ratings": view.gold_name.lower()}))
    st.download_button(
        "Download these items",
        lambda: spreadsheet(item_table(view.study, condition, items)),
        "items.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
