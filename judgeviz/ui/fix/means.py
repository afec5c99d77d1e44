"""The corrected mean of a system or slice."""

import numpy as np
import streamlit as st

from judgeviz.analysis.systems.means import has_mean, mean_rows
from judgeviz.charts.forest import forest
from judgeviz.study.slices import slices_by, slicings
from judgeviz.tables import figure_in, tidy
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import page_file
from judgeviz.ui.parts import choose_condition, one_page, show_table
from judgeviz.ui.view import View

_TITLES = {
    "judge_mean": "The judge alone",
    "gold_mean": "Labels alone",
    "corrected_mean": "Corrected",
}


def show_means(view: View) -> None:
    study = view.study
    rated = [condition for condition in view.conditions if has_mean(study, condition)]
    if not rated:
        html.lead(
            "A corrected mean needs grades or pass/fail verdicts, and some labelled items.",
            "Label a random sample on the Label page.",
        )
        return
    answer = st.container()
    with st.container(horizontal=True, gap="medium"):
        condition = choose_condition(view, rated)
        columns = [name for name in slicings(study) if name in study.items]
        by = st.selectbox(
            "For each",
            columns,
            None,
            placeholder="All items",
            key="by",
            bind="query-params",
            width=220,
        )
    partitions = (slices_by(study, column) for column in dict.fromkeys([None, by]))
    table = tidy(row for parts in partitions for row in mean_rows(study, condition, parts))
    whole = table.iloc[0]
    if np.isnan(whole["corrected_mean"]):
        with answer:
            html.lead(f"There is no corrected mean, because {whole['withheld']}.")
            st.page_link(
                page_file("label"), label="Label a random sample", icon=":material/edit_note:"
            )
        return
    with answer:
        html.lead(
            f"The corrected mean score is {figure_in(whole, 'corrected_mean')}.",
            f"The judge alone says {whole['judge_mean']:.2f}. It was asked about "
            f"{whole['items']:,} items, and the {whole['labels']:,} that have a label "
            "correct its error.",
        )
    rows = one_page(table.assign(label=table["slice"], judge=condition.judge), "means")
    ends = rows[[name + end for name in _TITLES for end in ("", "_low", "_high")]]
    low, high = ends.min().min(), ends.max().max()
    span = low - (high - low) / 20, high + (high - low) / 20
    plots.chart(
        forest(rows, _TITLES, view.colours, x_range=span),
        f"The mean score by {view.label(condition)}, before and after correction",
    )
    html.caption(f"On {whole['items']:,} items. Each line is a 95% interval.")
    show_table(table, [], "mean_table")
