"""The parts of the Noise page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.diagnose.correction import correct
from judgeviz.analysis.diagnose.noise import before_and_after, kind_of, step_name, strength
from judgeviz.analysis.findings import THRESHOLDS
from judgeviz.analysis.tables import estimate_in, quantity_of
from judgeviz.charts.curves import Plot, curves
from judgeviz.charts.forest import forest
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import (
    by_judge,
    choose_condition,
    figure_in,
    one_page,
    say_missing,
    show_pages,
    show_table,
)
from judgeviz.ui.view import View

_SAMPLES_A_PAGE = 4
_MOST_PANELS = 4
_UPLOAD = "Upload scores with {}, beside the clean ones, or run the experiment."


def show_responses(view: View) -> None:
    if not _probed(view, graded=True):
        columns = _UPLOAD.format("the columns noise and noise_level (or snr)")
        say_missing(view, "This needs the same items under rising noise.", columns, "noise")
    answer, lowers = st.container(), None
    if view.study.gold_for(view.conditions[0].criterion) is None:
        label = "Noise lowers the quality that is judged, so the scores should fall"
        lowers = st.toggle(label, key="lowers", bind="query-params") or None
    slopes, steps = view.diagnosis.slopes(lowers), view.diagnosis.responses(lowers)
    with answer:
        if slopes.empty:
            html.lead("The clean and the noisy scores have no item in common.")
            return
        _say_verdicts(slopes)
    y = "agreement" if steps["agreement"].notna().any() else "position"
    measure = next(iter(slopes["measure"].dropna()), "position")
    what = f"{quantity_of(measure).title} with gold" if y == "agreement" else "Mean position"
    span = min(steps[f"{y}_low"].min(), 0), 1
    steps = steps.drop_duplicates(["judge", "noise", "step"])
    panels = [
        Plot(kind.capitalize(), "Noise", by_judge(view, rows, "step", y), y == "position", span)
        for kind, rows in steps.groupby("noise", sort=False)
    ]
    html.caption(f"{what}, one run at a time, with its 95% band.")
    for start in range(0, len(panels), _MOST_PANELS):
        plots.chart(curves(panels[start : start + _MOST_PANELS]), f"{what} as noise rises")
    html.section(
        "The slope test",
        "The fall is that of the fitted line, from clean to the strongest noise. A judge does not "
        f"respond if its interval rules out a fall of {THRESHOLDS.deaf_to_noise:g}.",
    )
    show_table(slopes, ["label", "noise", "verdict", "fall", "p_value", "items"], "slopes")
    if (slopes["items"] < THRESHOLDS.too_few).any():
        html.caption(f"A test, and a line above, need {THRESHOLDS.too_few} items.")
    _show_samples(view, graded=True)


def show_harmless(view: View) -> None:
    table = view.diagnosis.harmless()
    if table.empty:
        _say_no_changes(view)
    ordered = table["shift"].notna().any()
    clear = table[(table["shift_low"] > 0) | (table["shift_high"] < 0)]
    among = clear if len(clear) else table
    worst = among.loc[among["shift" if ordered else "moved"].abs().idxmax()]
    if not ordered:
        title = (
            f"{worst['kind'].capitalize()} changes {worst['moved']:.0%} of the answers of "
            f"{worst['label']}."
        )
    elif len(clear):
        title = (
            f"{worst['kind'].capitalize()} alone {'raises' if worst['shift'] > 0 else 'lowers'} "
            f"{worst['label']} by {abs(worst['shift']):.1%} of the scale."
        )
    else:
        title = "No harmless change clearly moves the scores."
    html.lead(
        title, "These changes leave an item's quality as it was, so every dot should be at zero."
    )
    rows = one_page(table.assign(label=table["kind"] + ": " + table["label"]), "harmless")
    titles = {"shift": "Shift, as a share of the scale", "moved": "Scores that changed"}
    plots.chart(forest(rows, titles, view.colours, 0), "The effect of each harmless change")
    _show_samples(view, graded=False)


def show_correction(view: View) -> None:
    if not (probed := _probed(view, graded=False)):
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
        "shift for twice the words, among items with the same gold."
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


def _probed(view: View, graded: bool) -> dict[Condition, Sequence[Condition]]:
    found = {
        c: [p for p in view.study.design.probes(c, "noise") if (strength(p) is not None) == graded]
        for c in view.conditions
    }
    return {condition: probes for condition, probes in found.items() if probes}


def _say_no_changes(view: View) -> None:
    columns = _UPLOAD.format("a noise column that names each change")
    say_missing(view, "This needs the same items with harmless changes.", columns, "noise")


def _say_verdicts(slopes: pd.DataFrame) -> None:
    counts = slopes["verdict"].value_counts()
    if set(counts.index) == {"not tested"}:
        html.lead(
            "The slope cannot be tested.",
            "That needs 30 items and gold, or a task in which noise lowers quality.",
        )
        return
    tested = slopes.dropna(subset="fall")
    deaf = tested[tested["verdict"] == "does not respond"]
    row = deaf.loc[deaf["fall"].idxmin()] if len(deaf) else tested.loc[tested["fall"].idxmax()]
    said = {"inconclusive": "may or may not respond"}.get(row["verdict"], row["verdict"])
    tally = ", ".join(f"{verdict} ({count})" for verdict, count in counts.items())
    html.lead(
        f"{row['label']} {said} to noise ({row['noise']}), with a fall of "
        f"{figure_in(row, 'fall')}.",
        f"A judge that reads the item gets worse as the item is garbled. Verdicts: {tally}.",
    )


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
    probed = _probed(view, graded)
    with st.container(horizontal=True):
        clean = choose_condition(view, list(probed))
        probes = {f"{kind_of(p)}{f' at {step_name(p)}' * graded}": p for p in probed[clean]}
        probe = choose("Change", probes, "change", width=260)
    table = before_and_after(view.study, clean, probe)
    if table.empty:
        html.notice("To read samples, upload the changed text in a column named shown.")
        return
    show_pages(np.arange(len(table)), table.take, _SAMPLES_A_PAGE, "samples")
