"""The Ranges page: the number of levels, and the order of the options."""

import pandas as pd
import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.pictures import by_condition
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import say_missing, show_picture, show_table
from judgeviz.ui.view import View


def show_sweep(view: View) -> None:
    upload = "Upload scores with a scale column, or run the sweep from 2 to 14 levels."
    show_picture(view, "utilization", upload, "sweep", "focus")
    shown = ["decision_utilization", "soft_utilization", "gold_utilization", "spearman"]
    with st.expander("The figures, for every condition"):
        table = view.diagnosis.sweep()
        show_table(table.assign(label=table["comparison"]), ["label", "levels", *shown], "sweep")


def show_option_order(view: View) -> None:
    table = view.diagnosis.orders()
    if table.empty:
        say_missing(
            view,
            "This needs the levels offered as options, in several orders.",
            "Upload scores with an options column that lists each order, as 3,1,2, or "
            "run the orders.",
            "order",
        )
    answer, most_first = st.container(), table.sort_values("slot_excess", ascending=False)
    label = choose("Condition", {name: name for name in most_first["label"]}, "focus", width=400)
    said = conclusions.of_orders(table[table["label"] == label])
    with answer:
        html.lead(said.headline, said.note)
    slots = view.diagnosis.slots()
    for task, rows in slots[slots["label"] == label].groupby("task", sort=False):
        even = 1 / rows["slot"].nunique(), "even"
        top = 0, 1.1 * max(rows["slot_share_high"].max(), rows["level_share"].max())
        panels = [
            Plot(f"{task}: by {x}", "", _bars(view, rows, x), True, top, even)
            for x in ("slot", "level")
        ]
        plots.chart(curves(panels, 320), f"{label} on {task}, by slot and by level")
    html.section(
        "Slots, and the middle level",
        "A slot taste that the nominal control shares is not about the scale. A middle level that "
        "takes more of the errors than of gold is where the judge hides.",
    )
    shown = ["label", "task", "design", "items", "favourite_slot", "slot_excess", "right"]
    middle = [f"middle_of_{what}" for what in ("decisions", "gold", "errors")]
    show_table(table, shown + middle, "orders")


def _bars(view: View, rows: pd.DataFrame, x: str) -> list[Series]:
    named = rows.assign(design=rows["design"] + " order")
    return by_condition(view.diagnosis, named, "design", x, f"{x}_share", "bars")
