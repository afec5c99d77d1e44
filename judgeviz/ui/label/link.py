"""A rater's link, and the page that it opens. Neither names the study, since that may be named
after a system or a judge."""

from urllib.parse import urljoin

import pandas as pd
import streamlit as st

from judgeviz.labelling.shown import shown_columns
from judgeviz.results import digest, per_study
from judgeviz.study.periods import latest_period
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.label.rate import show_rating
from judgeviz.ui.navigation import RATERS_PAGE, link_to
from judgeviz.ui.studies import ListedStudy, listed_studies

LATEST, _QUEUE = "latest", "queue"


def raters_link(listed: ListedStudy, only_latest: bool) -> str:
    settings = {_QUEUE: [_queue_name(listed)], LATEST: ["true"] if only_latest else []}
    return urljoin(st.context.url or "", link_to(RATERS_PAGE, settings))


def show_raters_page() -> None:
    saved = {_queue_name(listed): listed for listed in listed_studies().values() if listed.key}
    listed = saved.get(st.query_params.get(_QUEUE, ""))
    if listed is None or not shown_columns(study := listed.latest()).responses:
        html.lead("There is nothing to rate at this link.", "Ask the organiser for a new one.")
        return
    show_rating(listed, latest_items(study) if st.query_params.get(LATEST) == "true" else None)


@per_study
def latest_items(study: Study) -> pd.Index:
    return (latest_period(study) or study).items.index


def _queue_name(listed: ListedStudy) -> str:
    return digest("queue", listed.key).hex()[:12]
