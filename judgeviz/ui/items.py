"""The items behind a bar or a cell."""

import pandas as pd
import streamlit as st

from judgeviz.analysis.distributions import item_table
from judgeviz.arrays import Ints
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.view import View

_ITEMS_A_PAGE = 15


@st.dialog("Items", width="large", on_dismiss=plots.clear_selections)
def show_items(view: View, condition: Condition, items: Ints, what: str, note: str = "") -> None:
    html.lead(f"{html.counted(len(items), 'item')} {what}", note)
    page = html.one_page(range(len(items)), _ITEMS_A_PAGE, "items")

    def table(of: Ints) -> pd.DataFrame:
        named = {"gold ratings": view.gold_name.lower()}
        return item_table(view.study, condition, of).rename(columns=named)

    html.table(table(items[list(page)]), whole=lambda: table(items))
