"""A saved recipe, applied to the open study."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.errors import InputError
from judgeviz.mitigate.apply import ChangedScoresError, apply_recipe
from judgeviz.mitigate.recipe import MOST_BYTES, Recipe, recipes_in
from judgeviz.ui import html
from judgeviz.ui.parts import one_page
from judgeviz.ui.view import View


def show_applying(view: View) -> None:
    answer = st.container()
    file = st.file_uploader("A saved recipe", "json", max_upload_size=MOST_BYTES // 10**6)
    if file is None:
        with answer:
            html.lead("Apply a saved recipe to this study's scores.", "The study is not changed.")
        return
    try:
        _show_scores(view, recipes_in(file.getvalue(), file.name), answer)
    except InputError as why:
        html.notice(str(why), kind="error")


def _show_scores(view: View, recipes: list[Recipe], answer: DeltaGenerator) -> None:
    judges, renamed = list(view.colours), {}
    for old in dict.fromkeys(source.judge for recipe in recipes for source in recipe.sources):
        label = f"{html.literal(old)} is now called"
        if old not in judges and (new := st.selectbox(label, judges, None, width=340)):
            renamed[old] = new
    with st.container(horizontal=True):
        rounded = st.toggle("Round to the nearest level")
        other_units = all(r.gold_scale for r in recipes) and any(
            r.gold_scale != r.scale for r in recipes
        )
        gold_units = other_units and st.toggle("Give scores on gold's scale")
    warnings: list[str] = []
    apply = partial(
        apply_recipe, recipes, view.study, rounded=rounded, gold_units=gold_units, renamed=renamed
    )
    try:
        scores = apply(warn=warnings.append)
    except ChangedScoresError as why:
        if not st.toggle("I expected the scores to change"):
            html.notice(f"{why.change} Tune again, unless you expected this.", kind="error")
            return
        scores = apply(warn=warnings.append, expect_change=True)
    shown, note = scores, ""
    if "sent_on" in scores:
        shown = scores.sort_values("sent_on", ascending=False, kind="stable")
        note = f"The first two judges disagree on {scores['sent_on'].sum():,}, which come first."
    with answer:
        items, unscored = (
            view.study.responses.count(view.study.items.index.isin(rows["item"]))
            for rows in (scores, scores[scores["score"].isna()])
        )
        html.lead(f"{items - unscored:,} of {html.counted(items, 'item')} have a score.", note)
    html.notice(*dict.fromkeys(warnings), kind="warning")
    html.table(one_page(shown, "applied").round(3), whole=lambda: scores)
