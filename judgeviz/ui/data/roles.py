"""A table's first rows, and the boxes that give its columns their roles."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from judgeviz.ingest.roles import ROLES, TAKES_SEVERAL, Roles
from judgeviz.ingest.tables import Table
from judgeviz.ui import html

_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 30


def show_start(table: Table) -> None:
    html.caption(f"The start of {table.name}, which has {html.counted(len(table.cells), 'row')}.")
    head = table.cells.iloc[:_ROWS_SHOWN, :_COLUMNS_SHOWN]
    html.table(head.reset_index(names="row", allow_duplicates=True), most_characters=48)


def choose_roles(
    table: Table, guess: Roles, roles: Sequence[str], titles: Mapping[str, str], key: str
) -> Roles:
    chosen, columns = {}, list(table.cells.columns)
    places = [place for _ in range(0, len(roles), 3) for place in st.columns(3)]
    for role, place in zip(roles, places, strict=False):
        title = titles.get(role, role.title())
        shared: dict[str, Any] = {
            "key": f"{role}_{key}",
            "help": ROLES[role],
            "placeholder": "None",
        }
        if role in TAKES_SEVERAL:
            chosen[role] = place.multiselect(
                title, columns, guess[role], select_all=False, **shared
            )
        else:
            # Only a box that starts empty can be cleared, so the guess goes in through its state.
            st.session_state.setdefault(shared["key"], next(iter(guess[role]), None))
            column = place.selectbox(title, columns, index=None, **shared)
            chosen[role] = [] if column is None else [column]
    return chosen
