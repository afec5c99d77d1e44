"""The public studies, each a click away."""

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.ingest.public import PUBLIC_STUDIES, read_public_study, save_once
from judgeviz.study.workspace import Workspace
from judgeviz.ui import html, shelf
from judgeviz.ui.navigation import page_file
from judgeviz.ui.waiting import progress_bar


def show_public_studies() -> None:
    html.caption(
        "Real judges, as their publishers released them. Each is downloaded once, checked against "
        "its checksum and saved to the workspace."
    )
    for name, listed in PUBLIC_STUDIES.items():
        with st.container(border=True, key=f"public_{name}"):
            words, source, button = st.columns([10, 1.2, 3], vertical_alignment="center")
            with words:
                html.show("public_study", study=listed)
            source.link_button("Source", listed.home, type="tertiary", key=f"source_{name}")
            if button.button(f"Open {listed.title}", width="stretch"):
                _open(name)


def _open(name: str) -> None:
    try:
        with progress_bar():
            key = save_once(read_public_study(name), Workspace())
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    shelf.open_next(next(own.label for own in shelf.shelf().values() if own.key == key))
    st.switch_page(page_file("overview"))
