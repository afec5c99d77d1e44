"""What the team decided, and the report that it takes away."""

from collections.abc import Callable

import streamlit as st

from judgeviz.analysis.audit import audit
from judgeviz.errors import InputError
from judgeviz.report.document import html_report
from judgeviz.storage.files import file_stem
from judgeviz.study.condition import Condition
from judgeviz.study.review import Conclusion, Review
from judgeviz.ui import html, studies
from judgeviz.ui.access import signed_in_as
from judgeviz.ui.held_out import hidden_items
from judgeviz.ui.pinning import LONGEST_NOTE, say_where_it_is_kept
from judgeviz.ui.review.pins import change_and_close
from judgeviz.ui.view import View

_LONGEST_TITLE = 120


def show_conclusion(review: Review) -> None:
    if review.conclusions:
        html.show("conclusion", conclusions=review.conclusions)
        if recipe := review.conclusions[-1].recipe:
            html.download("Download its recipe", "recipe.json", lambda: recipe, type="tertiary")
        if judge := review.conclusions[-1].judge_file:
            html.download("Download its judge", "judge.json", lambda: judge, type="tertiary")
    else:
        pinned = html.counted(len(review.pins), "pin") if review.pins else "No pins"
        html.lead("Which judge does the team trust?", f"{pinned}, and no decision yet.")


def offer_to_conclude(view: View) -> None:
    if st.button("Record the decision", icon=":material/gavel:"):
        _conclude(view, None)


def offer_to_adopt(view: View, adopted: Conclusion) -> None:
    if st.button("Make it the decision", icon=":material/gavel:"):
        _conclude(view, adopted)


def offer_to_adopt_judge(
    view: View, condition: Condition, judge_file: Callable[[], str], gain: str, metric: str
) -> None:
    """`judge_file` makes the condition's file."""
    if st.button("Make it the decision", icon=":material/gavel:"):
        adopted = Conclusion(
            chosen=view.study.labels.full(condition),
            condition=condition.id,
            judge_file=judge_file(),
            gain=gain,
            metrics=[metric],
        )
        _conclude(view, adopted)


@st.dialog("Record the decision", width="medium")
def _conclude(view: View, adopted: Conclusion | None) -> None:
    with st.form("conclusion", border=False):
        labels = {view.study.labels.full(c): c.id for c in view.conditions}
        if adopted:
            chosen, file = adopted.chosen, "judge file" if adopted.judge_file else "recipe"
            html.notice(f"Use {chosen}. The {file} is kept with the decision.")
        else:
            offered = [*labels, "none of these judges"]
            about = "To decide on a recipe, open it on the Fix page."
            chosen = (
                st.selectbox("The judge to use", offered, None, placeholder="Optional", help=about)
                or ""
            )
        text = st.text_area(
            "What was decided",
            max_chars=LONGEST_NOTE,
            help="The first line heads the slides and the report. Say why on the next.",
        ).strip()
        author = signed_in_as() or st.text_input("Recorded by", max_chars=120).strip()
        html.caption("Earlier decisions stay on record.")
        say_where_it_is_kept(view.listed)
        if not st.form_submit_button("Record it", type="primary"):
            return
    if chosen or text:
        about_it = adopted or Conclusion(condition=labels.get(chosen, ""))
        kept = about_it.model_dump(exclude_unset=True, exclude={"chosen"})
        conclusion = Conclusion(chosen=chosen, text=text, author=author, **kept)
        change_and_close(view.listed, lambda review: review.concluded(conclusion), bool(adopted))
    else:
        html.notice("Choose a judge, or write what was decided.", kind="error")


@st.fragment
def offer_report(view: View) -> None:
    listed, priced = view.listed.reviewed_in(), view.priced
    review = listed.folder.review if listed.folder else lambda: view.study.review
    with st.popover("Report", icon=":material/description:"):
        html.caption("One HTML file that opens offline. Its first page prints on one sheet.")
        kept = review().title
        title = st.text_input("Title", kept, _LONGEST_TITLE, placeholder=view.study.name).strip()
        if title != kept and listed.folder:
            try:
                studies.change_review(listed, lambda now: now.model_copy(update={"title": title}))
            except (InputError, OSError) as why:
                html.notice(str(why), kind="error")
        conditions = view.study.design.plain
        if 0 < len(view.conditions) < len(conditions) and st.checkbox(
            f"Only the {html.counted(len(view.conditions), 'condition')} now shown"
        ):
            conditions = view.conditions
        item_text = st.checkbox(
            "Include item text",
            help="Pinned items, and those on which the judge is furthest from the labels.",
        )
        hidden = hidden_items(view) if item_text else None
        html.download(
            "Download the report",
            f"{file_stem(view.study.name)}.html",
            lambda: html_report(
                audit(priced, conditions=conditions),
                review(),
                title,
                item_text=item_text,
                hidden=hidden,
            ),
            type="primary",
        )
