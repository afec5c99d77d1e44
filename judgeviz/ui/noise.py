"""The parts of the Noise page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.analysis.noise import sentences
from judgeviz.analysis.noise.correction import correct, corrected_figures
from judgeviz.analysis.noise.damage import damage_probes
from judgeviz.analysis.noise.responses import harmless_probes, noise_probes
from judgeviz.analysis.noise.texts import before_and_after
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.pictures import damage_picture, harmless_picture, response_picture
from judgeviz.metrics.table import METRICS
from judgeviz.study.condition import Condition
from judgeviz.study.labels import probe_name
from judgeviz.tables import quantity_of, tidy
from judgeviz.ui import html, plots
from judgeviz.ui.held_out import may_quote
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import (
    Needs,
    choose_subject,
    draw_picture,
    say,
    say_missing,
    show_pages,
    show_table,
)
from judgeviz.ui.view import View

_UPLOAD = "Upload such scores with {}, or run the experiment."
_NOISE = Needs(sentences.NEEDS_NOISE, _UPLOAD.format("the columns noise and noise_level"), "noise")
_CHANGES = Needs(sentences.NEEDS_CHANGES, _UPLOAD.format("a noise column that names it"), "noise")
_TEXTS = Needs(sentences.NEEDS_TEXTS, _UPLOAD.format("the text in a column named shown"), "noise")
_SAMPLES_A_PAGE = 4


def with_harmless_changes(view: View) -> list[Condition]:
    return [c for c in view.ranked if harmless_probes(view.study, c)]


def show_responses(view: View) -> None:
    able = [c for c in view.ranked if noise_probes(view.study, c) or damage_probes(view.study, c)]
    subject, answer = choose_subject(view, able, _NOISE)
    if damaged := damage_probes(view.study, subject):
        drawn = damage_picture(view.diagnosis, subject)
        draw_picture(answer, drawn, f"How {view.label(subject)} scores damaged answers")
        answer = st.container()
    if noisy := noise_probes(view.study, subject):
        _show_rising_noise(view, subject, answer)
    _show_samples(view, subject, [*damaged, *noisy])


def _show_rising_noise(view: View, subject: Condition, answer: DeltaGenerator) -> None:
    lowers = None
    if view.study.gold_for(subject.criterion) is None:
        label = "Noise makes an answer worse, so its score should fall"
        lowers = st.toggle(label, key="lowers", bind="query-params") or None
    drawn = response_picture(view.diagnosis, subject, lowers)
    draw_picture(answer, drawn, f"The response of {view.label(subject)} to noise")
    if len(slopes := view.diagnosis.slopes(lowers)) > 1:
        html.section(
            "Every test",
            "The fall is from clean items to the strongest noise, in agreement or in the mean "
            "score as a share of the scale, whichever falls more clearly.",
        )
        show_table(slopes, ["label", "noise", "items", "verdict", "measure", "fall"], "slopes")


def show_harmless(view: View) -> None:
    subject, answer = choose_subject(view, with_harmless_changes(view), _CHANGES)
    drawn = harmless_picture(view.diagnosis, subject)
    draw_picture(answer, drawn, f"The effect of harmless changes on {view.label(subject)}")
    if len(changes := view.diagnosis.harmless()):
        html.section("Every change", "The shift is in the mean score, as a share of the scale.")
        show_table(changes, ["label", "kind", "items", "shift", "moved", "moved_anyway"], "changes")
    _show_samples(view, subject, harmless_probes(view.study, subject))


def show_correction(view: View) -> None:
    subject, answer = choose_subject(view, with_harmless_changes(view), _CHANGES)
    if not (figures := view.diagnosis.only(subject).each(corrected_figures)):
        with answer:
            say_missing(view, subject, _TEXTS)
    say(answer, sentences.of_correction(view.study, figures))
    shifts = {
        f.kind or quantity_of(f.measure).title: f for f in figures if f.measure not in METRICS
    }
    colour = view.colours[subject.judge]
    bars = [
        Series.of("Before", [(name, f.before) for name, f in shifts.items()], colour, 1, "bars"),
        Series.of("After", [(name, f.after) for name, f in shifts.items()], colour, 0, "bars"),
    ]
    figure = curves([Plot("Shift, as a share of the scale", "Change", bars, True)])
    plots.chart(figure, f"Harmless changes to {view.label(subject)}, before and after correction")
    html.caption(
        "The correction subtracts what length, Markdown, spacing, case and claims of confidence "
        "add to a score. Length bias is the shift for twice the words at equal quality."
    )
    if metrics := [figure for figure in figures if figure.measure in METRICS]:
        table = tidy(view.diagnosis.rows(metrics))
        show_table(table, ["measure", "before", "after", "change"], "correction")

    def corrected() -> pd.DataFrame:
        correction = correct(view.study, subject, view.diagnosis.seed)
        assert correction is not None
        scores = {"score": correction.before.means, "corrected": correction.after.means}
        return pd.DataFrame({"item": view.study.items.index} | scores).dropna()

    html.download_table("Download the corrected scores", "corrected", corrected)


def _show_samples(view: View, clean: Condition, probes: Sequence[Condition]) -> None:
    html.section("Before and after", "The items whose score moved most come first.")
    offered = {probe_name(probe): probe for probe in probes}
    probe = choose("Change", offered, "change", width=260) if len(offered) > 1 else probes[0]
    if (table := before_and_after(view.study, clean, probe)).empty:
        html.notice("To read samples, upload the changed text in a column named shown.")
        return
    rows = np.flatnonzero(may_quote(view, pd.Index(table["Item"]), "samples"))
    show_pages(rows, table.take, _SAMPLES_A_PAGE, "samples")
