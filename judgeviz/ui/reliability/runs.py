"""The Reliability page: how many runs to pay for, and at which temperature."""

import pandas as pd
import streamlit as st

from judgeviz.analysis.diagnose.runs import WORTHWHILE
from judgeviz.analysis.findings import THRESHOLDS
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.metrics.table import METRICS
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.parts import choose_condition, figure_in, say_missing, show_table
from judgeviz.ui.reliability.agreement import NEEDS_RUNS
from judgeviz.ui.view import View


def show_votes(view: View) -> None:
    answer, condition = st.container(), choose_condition(view)
    table = view.diagnosis.only(condition).votes()
    if table.empty:
        say_missing(view, *NEEDS_RUNS, condition)
    votes, greedy = (table[table["readout"] == name] for name in ("vote", "greedy"))
    metric, colour = METRICS[table["metric"].iloc[0]], view.colours[condition.judge]
    with answer:
        _say_how_many(view, condition, votes, greedy, metric.in_a_sentence)
    ticks = {"tickvals": votes["runs"].tolist()}
    accuracy = [
        Series(name, votes, "runs", column, colour, style, band=not style)
        for style, (name, column) in enumerate(
            {"Vote": "accuracy", "Mean": "accuracy_of_mean"}.items()
        )
        if votes[column].notna().any()
    ]
    cold = next(((value, "greedy") for value in greedy["accuracy"].dropna()), None)
    panels = [
        Plot(f"{metric.title} with gold", "Runs", accuracy, reference=cold, x_axis=ticks)
    ] * bool(accuracy)
    if votes["stability"].notna().any():
        stable = [Series("Vote", votes, "runs", "stability", colour)]
        line = THRESHOLDS.unreliable, "reliable"
        panels.append(
            Plot("Alpha between two such votes", "Runs", stable, reference=line, x_axis=ticks)
        )
    if panels:
        plots.chart(curves(panels), f"Greedy, one run and votes of {view.label(condition)}")
    if view.study.probabilities_of(condition):
        html.caption("These runs are drawn from the stored probabilities.")
    show_table(table, ["readout", "runs", "accuracy", "accuracy_of_mean", "stability"], "votes")


def show_temperature(view: View) -> None:
    answer, condition = st.container(), choose_condition(view)
    table = view.diagnosis.only(condition).temperatures().dropna(axis=1, how="all")
    if not {"self_alpha", "one_run"} & set(table):
        say_missing(
            view,
            "This needs level probabilities, or runs at two temperatures or more.",
            "Upload logprob columns or a temperature column, or run the judge again.",
            "temperature",
            condition,
        )
    colour, line = view.colours[condition.judge], THRESHOLDS.unreliable
    with answer:
        _say_the_trade(view.label(condition), table, line)
    panels, ticks = [], {"tickvals": table["temperature"].tolist()}
    if "self_alpha" in table:
        alpha = [Series("One run", table, "temperature", "self_alpha", colour)]
        panels.append(
            Plot("Self alpha", "Temperature", alpha, reference=(line, "reliable"), x_axis=ticks)
        )
    if "one_run" in table:
        names = {"one_run": "One run", "all_runs": f"Mean of {table['runs'].max()} runs"}
        accuracy = [
            Series(name, table, "temperature", column, colour, style)
            for style, (column, name) in enumerate(names.items())
        ]
        title = f"{METRICS[table['metric'].iloc[0]].title} with gold"
        panels.append(Plot(title, "Temperature", accuracy, x_axis=ticks))
    plots.chart(
        curves(panels), f"Reliability and accuracy of {view.label(condition)} by temperature"
    )
    show_table(table, ["temperature", "self_alpha", "one_run", "all_runs"], "temperatures")


def _say_how_many(
    view: View, condition: Condition, votes: pd.DataFrame, greedy: pd.DataFrame, title: str
) -> None:
    if not votes["enough"].any():
        needed = (
            view.diagnosis.only(condition)
            .self_agreement()
            .get("runs_to_be_reliable", pd.Series())
            .dropna()
        )
        html.lead(
            f"The mean of {html.counted(int(needed.iloc[0]), 'run')} would be reliable."
            if len(needed)
            else "No number of runs is known to make this judge reliable.",
            "Without gold, this says how steady it is and not how right.",
        )
        return
    enough, one = votes[votes["enough"]].iloc[0], votes.iloc[0]
    cold = "".join(f" Greedy reaches {value:.2f}." for value in greedy["accuracy"].dropna())
    if enough["runs"] == 1:
        title_line = (
            f"A vote adds nothing to one run, whose {title} is {figure_in(one, 'accuracy')}."
        )
    else:
        title_line = (
            f"Pay for {enough['runs']} runs: their vote lifts {title} from {one['accuracy']:.2f} "
            f"to {enough['accuracy']:.2f}."
        )
    most = votes["runs"].max()
    more = (
        f"Going on to {most} runs does not clearly gain another {WORTHWHILE}."
        if enough["runs"] < most
        else "More might add more."
    )
    last = votes.iloc[-1]
    if last["accuracy_of_mean_low"] > last["accuracy_high"]:
        more += f" Their mean does better: {last['accuracy_of_mean']:.2f} from {most} runs."
    html.lead(title_line, more + cold)


def _say_the_trade(label: str, table: pd.DataFrame, line: float) -> None:
    reliable = table[table.get("self_alpha", pd.Series(0, table.index)) >= line]["temperature"]
    steady = f"is reliable up to a temperature of {reliable.max():g}"
    if reliable.empty or not reliable.max():
        steady = "is not reliable at any temperature that samples"
    note = ""
    if "one_run" in table:
        one, many = (table.loc[table[name].idxmax()] for name in ("one_run", "all_runs"))
        note = (
            f"One run is most accurate at {one['temperature']:g} ({one['one_run']:.2f}), and the "
            f"mean of several at {many['temperature']:g} ({many['all_runs']:.2f})."
        )
    html.lead(f"{label} {steady}.", note)
