"""The Reliability page: how many runs to pay for, and at which temperature."""

import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.metrics.table import METRICS
from judgeviz.ui import html, plots
from judgeviz.ui.parts import choose_condition, say_missing, show_picture, show_table
from judgeviz.ui.reliability.agreement import NEEDS_RUNS
from judgeviz.ui.view import View


def show_votes(view: View) -> None:
    subject = show_picture(view, "self-agreement", *NEEDS_RUNS[1:])
    shown = ["readout", "runs", "cost", "accuracy", "accuracy_of_mean", "gain", "stability"]
    show_table(view.diagnosis.only(subject).votes(), shown, "votes")


def show_temperature(view: View) -> None:
    answer, condition = st.container(), choose_condition(view)
    table = view.diagnosis.only(condition).temperatures()
    if len(table):
        own = table["comparison"][table["temperature"] == condition.temperature]
        table = table[table["comparison"] == next(iter(own), table["comparison"].iloc[0])]
    known = set(table.dropna(axis=1, how="all"))
    if not {"self_alpha", "one_run"} & known:
        say_missing(
            view,
            "This needs level probabilities, or runs at two temperatures or more.",
            "Upload logprob columns or a temperature column, or run the judge again.",
            "temperature",
            condition,
        )
    colour, line = view.colours[condition.judge], THRESHOLDS.unreliable
    said = conclusions.of_temperatures(table)
    with answer:
        html.lead(said.headline, said.note)
    panels, ticks = [], {"tickvals": table["temperature"].tolist()}
    if "self_alpha" in known:
        alpha = [Series("One run", table, "temperature", "self_alpha", colour)]
        panels.append(
            Plot("Self alpha", "Temperature", alpha, reference=(line, "reliable"), x_axis=ticks)
        )
    if "one_run" in known:
        names = {"one_run": "One run", "all_runs": "All runs together"}
        accuracy = [
            Series(name, table, "temperature", column, colour, style)
            for style, (column, name) in enumerate(names.items())
        ]
        title = f"{METRICS[table['metric'].iloc[0]].title} with gold"
        panels.append(Plot(title, "Temperature", accuracy, x_axis=ticks))
    title = f"Reliability and accuracy of {table['label'].iloc[0]} by temperature"
    plots.chart(curves(panels), title, verdict=said.headline)
    html.caption(f"Held equal: {table['held'].iloc[0]}.")
    show_table(table, ["temperature", "self_alpha", "one_run", "all_runs"], "temperatures")
