"""A saved recipe, applied to the open study."""

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.mitigate.apply import apply_recipe
from judgeviz.mitigate.recipe import MOST_BYTES, recipes_in
from judgeviz.ui import html
from judgeviz.ui.parts import one_page
from judgeviz.ui.view import View


def show_applying(view: View) -> None:
    answer = st.container()
    file = st.file_uploader("A saved recipe", "json", max_upload_size=MOST_BYTES // 10**6)
    if file is None:
        with answer:
            html.lead("Apply a saved recipe to this study's scores.")
        return
    recipes, judges = recipes_in(file.getvalue(), file.name), list(view.colours)
    missing = dict.fromkeys(
        s.judge for recipe in recipes for s in recipe.sources if s.judge not in judges
    )
    renamed = {
        old: new
        for old in missing
        if (new := st.selectbox(f"{html.literal(old)} is now", judges, None, width=340))
    }
    with st.container(horizontal=True):
        choices = {
            "rounded": st.toggle("Nearest level"),
            "gold_units": st.toggle(
                "In gold's units", disabled=not all(r.gold_scale for r in recipes)
            ),
            "expect_change": st.toggle("A change in the scores is expected"),
        }
    warnings: list[str] = []
    try:
        scores = apply_recipe(recipes, view.study, renamed=renamed, warn=warnings.append, **choices)
    except InputError as why:
        html.notice(str(why).replace("give --expect-change", "say so above"), kind="error")
        return
    sent = (
        f"{scores['sent_on'].sum():,} are sent on, and come first." if "sent_on" in scores else ""
    )
    with answer:
        html.lead(
            f"{scores['score'].count():,} of {html.counted(len(scores), 'item')} have a score.",
            sent,
        )
    html.notice(*dict.fromkeys(warnings), kind="warning")
    shown = scores.sort_values("sent_on", ascending=False, kind="stable") if sent else scores
    html.table(one_page(shown, "applied").round(3), whole=lambda: scores)
