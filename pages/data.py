import streamlit as st

from judgeviz.ui import html
from judgeviz.ui.data.open_study import show_open_study
from judgeviz.ui.data.studies import show_public_studies, show_studies
from judgeviz.ui.data.upload import show_upload
from judgeviz.ui.view import open_page

view = open_page(needs_conditions=False)
html.lead(
    "Bring your own judge scores.", "The open study stays as it is until you open the new one."
)
tabs, linked = ["Upload", "Public data", "Studies", "The open study"], st.query_params.get("tab")
upload, public, studies, contents = st.tabs(
    tabs, default=linked if linked in tabs else None, key="data_tab", on_change="rerun"
)
with upload:
    show_upload(view)
with public:
    show_public_studies()
with contents:
    show_open_study(view)
with studies:
    show_studies(view)
