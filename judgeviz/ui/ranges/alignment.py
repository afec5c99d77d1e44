"""The Ranges page: base against instruct."""

import streamlit as st

from judgeviz.analysis.diagnose.alignment import COMPARED
from judgeviz.analysis.metrics import METRICS
from judgeviz.charts.forest import forest
from judgeviz.ui import html, plots
from judgeviz.ui.choosing import choose
from judgeviz.ui.parts import one_page, say_missing, show_table
from judgeviz.ui.view import View

_MOST_SLICES = 24


def show_alignment(view: View) -> None:
    table = view.diagnosis.alignment()
    if table.empty:
        say_missing(
            view,
            "This needs a base model and its instruction-tuned twin, on the same items and range.",
            "In uploads, twins are known by name, as llama-8b and llama-8b-instruct.",
            "alignment",
        )
    more, less = (table["kurtosis_low"] > 0).sum(), (table["kurtosis_high"] < 0).sum()
    html.lead(
        f"Instruction tuning clearly raises kurtosis in {more} of "
        f"{html.counted(len(table), 'pair')}"
        f", and clearly lowers it in {less}.",
        "Each dot is the tuned model less its base twin, on the same items and as many runs.",
    )
    counts = view.study.items.head(5000).nunique()
    with st.container(horizontal=True):
        column = st.selectbox(
            "Slice by",
            list(counts.index[counts.between(2, _MOST_SLICES)]),
            None,
            placeholder="All items",
            key="slice",
            bind="query-params",
            width=240,
        )
        if column:
            labels = dict(zip(table["label"], table["id"], strict=True))
            chosen = choose("Pair", labels, "pair", width=400)
            tuned = next(c for c in view.study.conditions if c.id == chosen)
            table = view.diagnosis.only(tuned).alignment(column)
            table["label"] = table["slice"] + " (" + table["items"].astype("str") + " items)"
    titles = {name: METRICS[name].title for name in COMPARED}
    figure = forest(one_page(table, "twins"), titles, view.colours, 0)
    plots.chart(figure, "Instruct less base, as paired differences")
    with st.expander("The figures"):
        show_table(
            table, ["label", "base", "base_kurtosis", "tuned_kurtosis", *COMPARED], "twin_rows"
        )
