"""The button that downloads the report."""

import streamlit as st

from judgeviz.report.document import html_report
from judgeviz.study.store import review_of
from judgeviz.study.workspace import file_stem
from judgeviz.ui import html
from judgeviz.ui.view import View


@st.fragment
def offer_report(view: View) -> None:
    source = view.shelved.source
    with st.popover("Report", icon=":material/description:"):
        html.caption("One HTML file that opens offline, and prints to PDF.")
        conditions = view.auditor.plain
        if 0 < len(view.conditions) < len(conditions) and st.checkbox(
            f"Only the {html.counted(len(view.conditions), 'condition')} now shown"
        ):
            conditions = view.conditions
        item_text = st.checkbox(
            "Include item text", help="Lists the items on which the leader is furthest from gold."
        )
        html.download(
            "Download the report",
            f"{file_stem(view.study.name)}.html",
            lambda: html_report(view.auditor, review_of(source), conditions, item_text=item_text),
            type="primary",
        )
