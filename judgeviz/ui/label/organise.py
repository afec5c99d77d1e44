"""For whoever organises the labelling: progress, agreement, and settling differences."""

from dataclasses import replace

import streamlit as st

from judgeviz.labelling import ratings
from judgeviz.labelling.desk import EVERY_SHARED, GivenRating
from judgeviz.metrics.table import METRICS
from judgeviz.storage.files import file_stem
from judgeviz.study.study import Criterion, Study
from judgeviz.ui import html, studies
from judgeviz.ui.label.rate import offer_levels, show_item
from judgeviz.ui.label.start import desk_of, offer_sheet, rater_name, task_of
from judgeviz.ui.view import View


def show_progress(view: View) -> None:
    study, task, audit = view.study, task_of(view), view.audit()
    desk, more = desk_of(view, task), audit.verdicts[0].labels_needed
    html.lead(
        f"{desk.labelled:,} of {html.counted(len(desk.ids), 'item')} have gold.",
        more,
    )
    html.caption(
        "Send colleagues this page's link. Each gets other items, in one random order, so the "
        "figures "
        f"hold whenever you stop. One item in {EVERY_SHARED} goes to two raters."
    )
    if gold := audit.gold.get(task.criterion):
        alpha, rated = gold.metrics["human_alpha"], study.gold_for(task.criterion)
        twice = int((rated.raters.counts > 1).sum()) if rated else 0
        html.tiles(
            [
                html.Tile("Rated twice", f"{twice:,}"),
                replace(
                    html.Tile.of_metric("human_alpha", alpha),
                    title="Agreement",
                    help=METRICS["human_alpha"].help,
                ),
                html.Tile("To settle", f"{len(ratings.disputed(study, task)):,}"),
            ]
        )
    if len(table := ratings.progress(study, task)):
        html.table(table)
        read = view.listed.reader()
        html.download_table(
            "Download the ratings",
            f"{file_stem(study.name)}-ratings",
            lambda: ratings.ratings_table(read()),
        )
    html.section("The rubric", "Raters see it above each item.")
    with st.form(f"rubric_{task.key}_{task.rubric}", border=False):
        rubric = st.text_area("Rubric", task.rubric, max_chars=10_000, label_visibility="collapsed")
        if st.form_submit_button("Save the rubric"):

            def with_rubric(stored: Study) -> Study:
                declared = stored.declared_criteria.get(task.key, Criterion())
                changed = {task.key: replace(declared, rubric=rubric.strip())}
                return stored.described(declared_criteria={**stored.declared_criteria, **changed})

            studies.add_to(view.listed, with_rubric)
            st.rerun()
    offer_sheet(view)


def show_disputes(view: View) -> None:
    study, task = view.study, task_of(view)
    desk = desk_of(view, task)
    items = study.items.index[ratings.disputed(study, task)]
    if (items := items[items.isin(desk.ids)]).empty:
        html.lead("The raters differ on no item that is still open.")
        return
    html.lead(
        f"The raters differ on {html.counted(len(items), 'item')}.",
        "Your rating becomes the item's gold. Theirs are kept, and still give their agreement.",
    )
    rater = rater_name(desk)
    (item,) = html.one_page(list(items), 1, "disputes")
    place = int(desk.ids.get_loc(item))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        offer_levels(
            task,
            f"settle_{place}",
            lambda score: desk.record(rater, place, GivenRating(score, settles=True)),
        )
    show_item(view, task, item, place, said=ratings.said_of(study, task, item))
    if task.is_pair:
        html.caption("The first is a, and the second is b.")
