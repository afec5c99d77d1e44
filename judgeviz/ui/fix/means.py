"""The corrected mean of a system or slice."""

import numpy as np
import streamlit as st

from judgeviz.analysis.systems.means import has_mean, mean_rows
from judgeviz.charts.forest import forest
from judgeviz.metrics.sample import judged_items
from judgeviz.study.slices import slices_by, slicings
from judgeviz.tables import estimate_in, figure_in, tidy
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import page_file
from judgeviz.ui.parts import choose_condition, one_page, show_table
from judgeviz.ui.view import View

_TITLES = {"judge_mean": "The judge", "gold_mean": "Gold alone", "corrected_mean": "Corrected"}
_SHARE_TRIED = 4


def show_means(view: View) -> None:
    study = view.study
    rated = [condition for condition in view.conditions if has_mean(study, condition)]
    if not rated:
        html.lead(
            "A corrected mean needs ordered scores, and gold for some of the items.",
            "Rate a random sample on the Label page.",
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
        scored, gold = judged_items(study, condition), study.gold_for(condition.criterion)
        assert gold is not None
        known = np.random.default_rng(0).permutation(np.flatnonzero(scored & gold.covered))
        complete = len(known) == scored.sum()
        first = max(len(known) // _SHARE_TRIED, 2) if complete else len(known)
        # Left empty, it follows the study as gold is added.
        asked = st.number_input(
            "Gold labels to use",
            2,
            None,
            None,
            placeholder=f"{first:,}",
            key="labels",
            bind="query-params",
            width=180,
        )
        count = min(asked or first, len(known))
    labelled = np.isin(np.arange(len(scored)), known[:count])
    partitions = (slices_by(study, column) for column in dict.fromkeys([None, by]))
    table = tidy(
        row for parts in partitions for row in mean_rows(study, condition, parts, labelled)
    )
    whole = table.iloc[0]
    if np.isnan(whole["corrected_mean"]):
        with answer:
            html.lead(f"There is no corrected mean, because {whole['withheld']}.")
            st.page_link(
                page_file("label"), label="Label a random sample", icon=":material/edit_note:"
            )
        return
    alone, corrected = (estimate_in(whole, name) for name in ("gold_mean", "corrected_mean"))
    worth = count * ((alone.high - alone.low) / max(corrected.high - corrected.low, 1e-12)) ** 2
    said = f"The judge alone says {whole['judge_mean']:.2f}."
    if count < scored.sum() and worth > count:
        said += f" With its help, {count:,} gold labels are worth about {worth:,.0f}."
    if count < len(known):
        said += f" All {len(known):,} labels give {gold.means[known].mean():.2f}."
    with answer:
        html.lead(f"Mean gold is {figure_in(whole, 'corrected_mean')}, on {gold.scale}.", said)
    rows = one_page(table.assign(label=table["slice"], judge=condition.judge), "means")
    ends = rows[[name + end for name in _TITLES for end in ("", "_low", "_high")]]
    low, high = ends.min().min(), ends.max().max()
    span = low - (high - low) / 20, high + (high - low) / 20
    plots.chart(
        forest(rows, _TITLES, view.colours, x_range=span),
        f"Mean gold, with and without {view.label(condition)}",
    )
    html.caption(
        "The judge scores every item, and gold corrects its error (PPI++). This holds only if the "
        "items with gold were chosen at random."
    )
    show_table(table, [], "mean_table")
