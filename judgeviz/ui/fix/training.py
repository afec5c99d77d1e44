"""What training an adapter did, and training another."""

import pandas as pd
import streamlit as st

from judgeviz.analysis.readable import metric_of
from judgeviz.analysis.tidy import tidy
from judgeviz.analysis.training import PLAIN, training_differences, training_rows
from judgeviz.charts.forest import forest
from judgeviz.errors import InputError
from judgeviz.ui import html, plots
from judgeviz.ui.fix.training_form import show_form
from judgeviz.ui.parts import figure_in, one_page, show_table
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.view import View


def show_training(view: View) -> None:
    table = tidy(training_rows(view.auditor))
    if table.empty:
        html.lead(
            "Teach a local model gold's use of the scale.",
            "A LoRA adapter learns from part of the gold. It is then tried on the rest, and on a "
            "range that it never saw, beside a control trained with plain cross-entropy.",
        )
    else:
        _show_outcome(view, table)
        html.section("Train another")
    show_jobs(view, only_training=True)
    try:
        show_form(view)
    except InputError as why:
        html.notice(str(why), kind="error")


def _show_outcome(view: View, table: pd.DataFrame) -> None:
    table = table.sort_values("trained_on_range", ascending=False, kind="stable")
    differences = tidy(training_differences(view.auditor))
    accuracy = "spearman" if "spearman" in table else "balanced_accuracy"
    keys = [name for name in ("model", "range", "criterion") if name in table]
    title, first = metric_of(accuracy).title, table.merge(table[keys].head(1))
    before, after = first.iloc[0], first.iloc[-1]
    controls = first.loc[first["training"] == PLAIN, "judge"]
    note = f"Measured on {html.counted(after['items'], 'unseen item')}."
    if len(differences):
        own = differences.merge(first[[*keys, "judge"]].tail(1))
        for _, row in own[own["against"].isin(controls)].head(1).iterrows():
            note += (
                f" Against plain cross-entropy, the regularisers change {title} by "
                f"{figure_in(row, f'{accuracy}_difference')} and utilization by "
                f"{figure_in(row, 'utilization_difference')}."
            )
    html.lead(
        f"On {after['range']}, training takes utilization from {before['utilization']:.2f} to "
        f"{after['utilization']:.2f}, and {title} from {before[accuracy]:.2f} to "
        f"{after[accuracy]:.2f}.",
        note,
    )
    new = table["trained_on_range"].map({True: "", False: " (new)"})
    rows = one_page(table.assign(label=table["range"] + new + ": " + table["judge"]), "trained")
    titles = {name: metric_of(name).title for name in ("utilization", accuracy)}
    plots.chart(forest(rows, titles, view.colours), "Each model on unseen items")
    html.caption("A new range is one that the adapter was not trained on.")
    with st.expander("The figures, and their paired differences"):
        show_table(table, [], "training_figures")
        show_table(differences, [], "training_differences")
