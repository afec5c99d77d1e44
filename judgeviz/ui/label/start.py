"""What rating needs first: a saved study with texts, its desk, and the rater's name."""

from functools import partial

import streamlit as st

from judgeviz.labelling.desk import Desk
from judgeviz.labelling.ratings import blind_sheet, unlabelled
from judgeviz.labelling.task import RatingTask, rating_task
from judgeviz.report.spreadsheet import spreadsheet, workbook
from judgeviz.storage.files import file_stem
from judgeviz.storage.store import StudyFolder
from judgeviz.study.periods import latest_period, periods_of
from judgeviz.study.study import HUMAN, Study
from judgeviz.ui import browser, html, studies
from judgeviz.ui.access import has_sign_in, signed_in_as
from judgeviz.ui.view import View

_NAME, _LATEST, _MOST_DESKS = "rater_name", "latest", 24


def task_of(view: View) -> RatingTask:
    return rating_task(view.study, view.conditions[0].criterion)


def choose_period(view: View) -> None:
    if periods := periods_of(view.study):
        label = f"Only the latest period ({html.literal(periods.names[-1])})"
        st.toggle(label, key=_LATEST, bind="query-params", help="To see whether the judge changed.")


def _to_label(view: View) -> Study:
    latest = latest_period(view.study) if st.session_state.get(_LATEST) else None
    return latest or view.study


def require_saved_study(view: View) -> None:
    if not task_of(view).responses:
        html.lead(
            "A rater needs the judged texts, and this study has none.",
            "Upload the scores with a column named response, or label a sheet of ids.",
        )
    elif not view.listed.key:
        html.lead(
            "Ratings are kept with their study, so it goes to the workspace first.",
            "All who use this dashboard can then open it, and rate from this page's link.",
        )
        if st.button("Save the study and start", type="primary", shortcut="Enter"):
            studies.save(view.study, instead_of=view.listed)
            st.rerun()
    else:
        return
    offer_sheet(view)
    st.stop()


def offer_sheet(view: View) -> None:
    html.section(
        "In a spreadsheet",
        "The next items, with no judge's score. Add it on the Data page as gold.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sheet = partial(
            blind_sheet, _to_label(view), st.number_input("Items", 1, None, 50, width=140)
        )
        done = all(ids.empty for _, ids in unlabelled(_to_label(view)))
        name = f"{file_stem(view.study.name)}-to-label"
        html.download(
            "Blind sheet, CSV", f"{name}.csv", lambda: spreadsheet(sheet()), disabled=done
        )
        html.download(
            "Blind sheet, Excel", f"{name}.xlsx", lambda: workbook(sheet()), disabled=done
        )


def desk_of(view: View, task: RatingTask) -> Desk:
    study, folder = _to_label(view), view.listed.folder
    assert folder is not None
    extent = len(study.items), len(study.decisions)
    desk = _desk(
        folder,
        study,
        task,
        (folder.path, study.origins[0].id, task.criterion, str(task.scale), extent),
    )
    desk.take_in(study)
    return desk


@st.cache_resource(max_entries=_MOST_DESKS, show_spinner=False)
def _desk(_folder: StudyFolder, _study: Study, _task: RatingTask, key: object) -> Desk:
    return Desk(_folder, _study, _task)


def rater_name(desk: Desk) -> str:
    """A typed name stays with the browser. In the link, it would go to every colleague too."""
    if has_sign_in():
        return desk.known_as(signed_in_as())
    kept = browser.kept()
    with st.container(
        key="named" if kept.get(_NAME) or st.session_state.get(_NAME) else "focused_name"
    ):
        typed = st.text_input("Your name", kept.get(_NAME, ""), max_chars=80, key=_NAME, width=280)
    kept[_NAME] = name = desk.known_as(typed)
    if not name:
        html.caption("Ratings are saved under your name. Type it, and press Enter.")
        html.run_script("focus_box")
        st.stop()
    return name


def credit_people(view: View) -> None:
    """Gold that came from a model is no longer all there is."""
    source = view.study.gold_source
    if source and source != HUMAN and not source.startswith("partly "):
        studies.add_to(view.listed, lambda study: study.described(gold_source=f"partly {source}"))
