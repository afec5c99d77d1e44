"""A long step's progress on the page."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from judgeviz.progress import reported_to
from judgeviz.ui import html


@contextmanager
def progress_bar() -> Iterator[None]:
    """Nothing is drawn until the work reports a step, and nothing is left when it ends."""
    place = st.empty()

    def draw(step: str, share: float) -> None:
        with place.container(gap="xsmall"):
            html.caption(step)  # It may name a file, and the bar's own text is Markdown.
            st.progress(share)

    try:
        with reported_to(draw):
            yield
    finally:
        place.empty()
