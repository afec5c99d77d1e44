"""Charts on the page."""

import plotly.graph_objects as go
import streamlit as st

_CONFIG = {"displayModeBar": False, "scrollZoom": False}
_SELECTED, _RESETS = "selected_point", "chart_resets"


def chart(figure: go.Figure, description: str, key: str | None = None) -> None:
    st.plotly_chart(figure, config=_CONFIG, alt=description, key=key)


def selectable_chart(figure: go.Figure, description: str, name: str) -> list[int] | None:
    """The `customdata` of the point that was just clicked, once."""
    key = f"{name}_{st.session_state.get(_RESETS, 0)}"

    def remember() -> None:
        points = [
            p["customdata"] for p in st.session_state[key].selection.points if "customdata" in p
        ]
        if points:
            st.session_state[f"{_SELECTED}_{name}"] = points[0]

    st.plotly_chart(
        figure,
        config=_CONFIG,
        alt=description,
        key=key,
        on_select=remember,
        selection_mode="points",
    )
    return st.session_state.pop(f"{_SELECTED}_{name}", None)


def clear_selections() -> None:
    """A chart under a new key has no selection, so that the same bar can be clicked again."""
    st.session_state[_RESETS] = st.session_state.get(_RESETS, 0) + 1
