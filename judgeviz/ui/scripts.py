"""The little that only the browser can do. No user's text ever goes into a script."""

import streamlit as st

from judgeviz.markup import asset


def run_script(name: str) -> None:
    source = asset(f"{name}.js")
    st.html(f'<script class="jv-script">{source}</script>', unsafe_allow_javascript=True)
