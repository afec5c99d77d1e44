"""The Ranges page: base against instruct, and choosing a judge without gold."""

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.analysis.ranges.alignment import COMPARED
from judgeviz.charts.curves import Plot, curves
from judgeviz.charts.forest import forest
from judgeviz.charts.pictures import by_condition
from judgeviz.metrics.table import METRICS
from judgeviz.study.slices import slicings
from judgeviz.tables import estimate_in, figure_in
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import one_page, show_picture, show_table
from judgeviz.ui.view import View

_KURTOSIS_TICKS = np.array([-2, -1, 0, 1, 3, 10, 30, 100, 300, 1000])


def show_alignment(view: View) -> None:
    upload = "In uploads, twins are known by name, as llama-8b and llama-8b-instruct."
    subject = show_picture(view, "alignment", upload, "alignment")
    if len(remedies := view.diagnosis.only(subject).remedies()):
        with st.expander("The figures"):
            show_table(remedies, ["label", "remedy", "choice", "spearman", "gain"], "remedies")
    if len(table := view.diagnosis.alignment()):
        _show_twins(view, table)


def _show_twins(view: View, table: pd.DataFrame) -> None:
    said = conclusions.of_twins(table)
    html.section("Instruct less base, under every setting", f"{said.headline} {said.note}")
    if (column := st.session_state.get("slice")) in slicings(view.study):
        labels = dict(zip(table["label"], table["id"], strict=True))
        chosen = choose("Pair", labels, "pair", width=400)
        tuned = next(c for c in view.study.design.conditions if c.id == chosen)
        table = view.diagnosis.only(tuned).alignment(column)
        table["label"] = table["slice"] + " (" + table["items"].astype("str") + " items)"
    else:
        html.caption("Slice by, in the sidebar, gives each slice's difference.")
    titles = {name: METRICS[name].title for name in COMPARED}
    figure = forest(one_page(table, "twins"), titles, view.colours, 0)
    plots.chart(figure, "Instruct less base, as paired differences", verdict=said.headline)
    with st.expander("The differences"):
        shown = ["label", "base", "base_kurtosis", "tuned_kurtosis", *COMPARED, "held"]
        show_table(table, shown, "twin_rows")


def show_guides(view: View) -> None:
    ranking, guides = view.diagnosis.gold_free(), view.diagnosis.guides()
    first = ranking.iloc[0]
    if len(ranking) == 1:
        html.lead("With one condition, there is nothing to choose.", "Add a judge or a range.")
    elif first["unreliable"] == "yes" or not estimate_in(first, "level_use").defined:
        html.lead(
            "Without gold, no condition can be recommended.", "None is both reliable and varied."
        )
    else:
        html.lead(
            f"Without gold, you would choose {first['label']}.", _against_gold(ranking, guides)
        )
    if len(guides):
        _show_scatter(view, ranking.dropna(subset="spearman"), guides.set_index("guide"))
        html.section(
            "How well each guide foretells agreement with gold",
            "Its correlation with Spearman over the conditions, and the Spearman of its "
            "first choice.",
        )
        show_table(guides.drop(columns="criterion"), (), "guides")
    html.section(
        "The ranking without gold",
        "By level use on one grid. A coin flip would win that, so unreliable conditions go last.",
    )
    shown = ["place", "label", "level_use", "unreliable", "self_alpha", "kurtosis", "spearman"]
    show_table(ranking, shown, "gold_free")


def _against_gold(ranking: pd.DataFrame, guides: pd.DataFrame) -> str:
    if pd.isna(ranking["spearman"].iloc[0]):
        return "This is weak evidence: a full use of the scale says nothing of being right."
    said = (
        f"Gold gives it a Spearman of {ranking['spearman'].iloc[0]:.2f}, and the best condition "
        f"{ranking['spearman'].max():.2f}."
    )
    for _, row in guides.iterrows():
        if row["guide"] == "gold_free_ranking":
            said += f" The two rankings correlate {figure_in(row, 'spearman')}."
    return said


def _show_scatter(view: View, rated: pd.DataFrame, guides: pd.DataFrame) -> None:
    rated = rated.assign(stretched=np.arcsinh(rated["kurtosis"]))
    stretched = {
        "tickvals": np.arcsinh(_KURTOSIS_TICKS).tolist(),
        "ticktext": list(map(str, _KURTOSIS_TICKS)),
    }
    panels = [
        Plot(
            f"Spearman against {name}"
            + (f": {guides['spearman'][guide]:.2f} by rank" if guide in guides.index else ""),
            name.capitalize(),
            by_condition(view.diagnosis, rated, "judge", x, "spearman", "points"),
            x_axis=axis,
        )
        for guide, name, x, axis in (
            ("kurtosis", "kurtosis", "stretched", stretched),
            ("level_use", "level use", "level_use", {"tickformat": ".0%"}),
        )
    ]
    plots.chart(curves(panels, 470), "Kurtosis and level use against Spearman, for each condition")
