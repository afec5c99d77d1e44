"""The Ranges page: the number of levels, and the order of the options."""

import pandas as pd
import streamlit as st

from judgeviz.analysis.findings import THRESHOLDS
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import by_judge, figure_in, say_missing, show_table
from judgeviz.ui.view import View


def show_sweep(view: View) -> None:
    table = view.diagnosis.sweep().dropna(axis=1, how="all")
    if "decision_utilization" not in table:
        say_missing(
            view,
            "This needs one judge on scales of three sizes or more.",
            "Upload scores with a scale column, or run the sweep from 2 to 14 levels.",
            "sweep",
        )
    means = table.groupby(["judge", "levels"], sort=False, as_index=False).mean(numeric_only=True)
    ends = means.groupby("judge")["decision_utilization"].agg(
        lambda use: use.iloc[0] - use.iloc[-1]
    )
    steepest = means[means["judge"] == ends.idxmax()]
    first, last = steepest.iloc[0], steepest.iloc[-1]
    soft = last.get("soft_utilization")
    html.lead(
        f"{first['judge']} uses {first['decision_utilization']:.0%} of {first['levels']} levels, "
        f"and {last['decision_utilization']:.0%} of {last['levels']}.",
        ""
        if pd.isna(soft)
        else f"Its probabilities spread over {soft:.0%} of those {last['levels']}. "
        "The gap is what taking the likeliest level loses.",
    )
    titles = {
        "decision_utilization": "Utilization of decisions",
        "soft_utilization": "Of probabilities",
        "spearman": "Spearman with gold",
    }
    panels = [
        Plot(
            title,
            "Levels on offer",
            by_judge(view, means, "levels", name),
            percent=name != "spearman",
            y_range=None if name == "spearman" else (0, 1.05),
            x_axis={"dtick": 2},
        )
        for name, title in titles.items()
        if name in table
    ]
    plots.chart(curves(panels, 440), "Utilization against the number of levels")
    html.caption("Gold is cut into equally filled levels, so a faithful judge stays at 100%.")
    with st.expander("The figures"):
        show_table(table, ["label", "levels", *titles], "sweep")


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
    judge = choose("Judge", {judge: judge for judge in most_first["judge"]}, "focus", width=400)
    worst = most_first[most_first["judge"] == judge].iloc[0]
    if worst["slot_excess_low"] > THRESHOLDS.slot_preference:
        title = f"{judge} picks option {worst['favourite_slot']}, whatever it holds."
    else:
        title = f"{judge} does not clearly prefer a slot."
    with answer:
        html.lead(
            title,
            f"On {worst['task']} in {worst['design']} order, {worst['favourite_slot']} takes "
            f"{figure_in(worst, 'slot_excess')} of the decisions more than a taste for "
            "levels explains.",
        )
    slots = view.diagnosis.slots()
    for task, rows in slots[slots["judge"] == judge].groupby("task", sort=False):
        even = 1 / rows["slot"].nunique(), "even"
        top = 0, 1.1 * max(rows["slot_share_high"].max(), rows["level_share"].max())
        panels = [
            Plot(f"{task}: by {x}", "", _bars(view, rows, x), True, top, even)
            for x in ("slot", "level")
        ]
        plots.chart(curves(panels, 320), f"{judge} on {task}, by slot and by level")
    html.section(
        "Slots, and the middle level",
        "A slot taste that the nominal control shares is not about the scale. A middle level that "
        "takes more of the errors than of gold is where the judge hides.",
    )
    shown = ["label", "task", "design", "items", "favourite_slot", "slot_excess", "right"]
    middle = [f"middle_of_{what}" for what in ("decisions", "gold", "errors")]
    show_table(table, shown + middle, "orders")


def _bars(view: View, rows: pd.DataFrame, x: str) -> list[Series]:
    colour, designs = (
        view.colours[rows["judge"].iloc[0]],
        rows.groupby(["design", "label"], sort=False),
    )
    several = rows["label"].nunique() > 1
    return [
        Series(
            f"{design} order" + f", {label}" * several,
            shares,
            x,
            f"{x}_share",
            colour,
            style,
            "bars",
        )
        for style, ((design, label), shares) in enumerate(designs)
    ]
