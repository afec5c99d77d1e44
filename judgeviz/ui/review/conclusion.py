"""What the team decided."""

import streamlit as st

from judgeviz.study.review import Conclusion, Review
from judgeviz.ui import html
from judgeviz.ui.access import signed_in_as
from judgeviz.ui.pinning import LONGEST_NOTE, say_where_it_is_kept
from judgeviz.ui.review.pins import change_and_close
from judgeviz.ui.view import View


def show_conclusion(review: Review) -> None:
    if review.conclusions:
        html.show("conclusion", conclusions=review.conclusions)
    else:
        pinned = html.counted(len(review.pins), "chart") if review.pins else "Nothing"
        html.lead("Which judge does the team trust?", f"{pinned} pinned, and no decision yet.")


def offer_to_conclude(view: View) -> None:
    if st.button("Record the decision", icon=":material/gavel:"):
        _conclude(view)


@st.dialog("Record the decision", width="medium")
def _conclude(view: View) -> None:
    with st.form("conclusion", border=False):
        labels = [view.auditor.labels.full(condition) for condition in view.conditions]
        chosen = st.selectbox(
            "The condition to use", labels, index=None, placeholder="None of them"
        )
        text = st.text_area("Why, and what comes next", max_chars=LONGEST_NOTE).strip()
        author = signed_in_as() or st.text_input("Recorded by", max_chars=120).strip()
        html.caption("Earlier decisions stay on record.")
        say_where_it_is_kept(view.shelved)
        if not st.form_submit_button("Record it", type="primary"):
            return
    if chosen or text:
        conclusion = Conclusion(chosen=chosen or "", text=text, author=author)
        change_and_close(view.shelved, lambda review: review.concluded(conclusion))
    else:
        html.notice("Choose a condition, or write what was decided.", kind="error")
