"""The parts of the Noise page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.analysis.noise.correction import correct
from judgeviz.analysis.noise.responses import before_and_after, kind_of, step_name, strength
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.charts.forest import forest
from judgeviz.charts.pictures import TITLES, noise_picture
from judgeviz.study.condition import Condition
from judgeviz.tables import estimate_in, quantity_of
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import (
    choose_condition,
    draw_picture,
    one_page,
    say_missing,
    show_pages,
    show_table,
)
from judgeviz.ui.view import View

_SAMPLES_A_PAGE = 4
_UPLOAD = "Upload scores with {}, beside the clean ones, or run the experiment."


def show_responses(view: View) -> None:
    if not probes_of(view, graded=True):
        columns = _UPLOAD.format("the columns noise and noise_level (or snr)")
        say_missing(view, "This needs the same items under rising noise.", columns, "noise")
    answer, lowers = st.container(), None
    if view.study.gold_for(view.conditions[0].criterion) is None:
        label = "Noise lowers the quality that is judged, so the scores should fall"
        lowers = st.toggle(label, key="lowers", bind="query-params") or None
    found, slopes = noise_picture(view.diagnosis, lowers), view.diagnosis.slopes(lowers)
    with answer:
        html.lead(found.headline, found.note)
    draw_picture(found, TITLES["noise"])
    if slopes.empty:
        return
    html.section(
        "The slope test",
        "The fall is that of the fitted line, from clean to the strongest noise. A judge does not "
        f"respond if its interval rules out a fall of {THRESHOLDS.deaf_to_noise:g}.",
    )
    show_table(slopes, ["label", "noise", "verdict", "fall", "p_value", "held"], "slopes")
    _show_samples(view, graded=True)


def show_harmless(view: View) -> None:
    table = view.diagnosis.harmless()
    if table.empty:
        _say_no_changes(view)
    said = conclusions.of_harmless(table)
    zero = "These changes leave an item's quality as it was, so every shift should be zero."
    html.lead(said.headline, f"{said.note} {zero}".strip())
    rows = one_page(table.assign(label=table["kind"] + ": " + table["label"]), "harmless")
    titles = {"shift": "Shift, as a share of the scale", "moved": "Scores that changed"}
    plots.chart(
        forest(rows, titles, view.colours, 0),
        "The effect of each harmless change",
        verdict=said.headline,
    )
    with st.expander("The figures"):
        show_table(table, ["label", "kind", "shift", "moved", "moved_anyway", "held"], "changes")
    _show_samples(view, graded=False)


def show_correction(view: View) -> None:
    if not (probed := probes_of(view, graded=False)):
        _say_no_changes(view)
    answer, condition = st.container(), choose_condition(view, list(probed))
    table = view.diagnosis.only(condition).correction()
    with answer:
        if table.empty:
            title = (
                f"This needs an ordered scale, and the changed text of {THRESHOLDS.too_few} items."
            )
            say_missing(
                view, title, _UPLOAD.format("that text in a column named shown"), "noise", condition
            )
        _say_what_it_did(table.set_index("measure"))
    shifts = table[table["measure"].str.endswith((" shift", "_bias"))]
    shifts = shifts.assign(label=[quantity_of(name).title for name in shifts["measure"]])
    reach = 1.1 * shifts.filter(regex="^(before|after)_").abs().max().max()
    titles = {"before": "Before", "after": "After the correction"}
    figure = forest(shifts, titles, view.colours, 0, (-reach, reach), percent=True)
    plots.chart(figure, f"Surface effects on {view.label(condition)}, before and after")
    html.caption(
        "Shares of the scale, on items that the fit did not see. Length bias is the "
        "shift for twice the words at equal quality. With one rater, gold\u2019s own error "
        "adds to it."
    )
    if len(accuracy := table.drop(shifts.index)):
        show_table(accuracy, ["measure", "before", "after", "change"], "correction")

    def corrected() -> pd.DataFrame:
        found = correct(view.study, condition, probed[condition], 0, view.diagnosis.seed)
        assert found is not None
        scores = {
            "item": view.study.items.index,
            "score": found.before.means,
            "corrected": found.after.means,
        }
        return pd.DataFrame(scores).dropna()

    html.download_table("Download the corrected scores", "corrected", corrected)


def probes_of(view: View, graded: bool) -> dict[Condition, Sequence[Condition]]:
    found = {
        c: [p for p in view.study.design.probes(c, "noise") if (strength(p) is not None) == graded]
        for c in view.conditions
    }
    return {condition: probes for condition, probes in found.items() if probes}


def _say_no_changes(view: View) -> None:
    columns = _UPLOAD.format("a noise column that names each change")
    say_missing(view, "This needs the same items with harmless changes.", columns, "noise")


def _say_what_it_did(table: pd.DataFrame) -> None:
    shifts = table[table.index.str.endswith(" shift")]
    worst = shifts.loc[shifts["before"].abs().idxmax()]
    note = "Without gold, whether it helps or harms the ranking is not known."
    if "spearman" in table.index:
        row = table.loc["spearman"]
        change = estimate_in(row, "change")
        verb = (
            "rises"
            if change.low > 0
            else "falls, so do not use it"
            if change.high < 0
            else "does not clearly change"
        )
        note = (
            f"Spearman with gold {verb}: {row['before']:.2f} before, and {row['after']:.2f} after."
        )
    html.lead(
        f"On unseen items, the correction takes the {worst.name} from {worst['before']:z.1%} of "
        f"the scale to {worst['after']:z.1%}.",
        note,
    )


def _show_samples(view: View, graded: bool) -> None:
    html.section("Before and after", "The items whose score moved most come first.")
    probed = probes_of(view, graded)
    with st.container(horizontal=True):
        clean = choose_condition(view, list(probed))
        probes = {f"{kind_of(p)}{f' at {step_name(p)}' * graded}": p for p in probed[clean]}
        probe = choose("Change", probes, "change", width=260)
    table = before_and_after(view.study, clean, probe)
    if table.empty:
        html.notice("To read samples, upload the changed text in a column named shown.")
        return
    show_pages(np.arange(len(table)), table.take, _SAMPLES_A_PAGE, "samples")
