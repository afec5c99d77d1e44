"""Uploaded files as tables, read once and kept in their tab, and the boxes for their roles."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.formats.workbooks import is_workbook
from judgeviz.ingest.roles import ROLES, TAKES_SEVERAL, Roles
from judgeviz.ingest.tables import parse_table, sheet_names
from judgeviz.ui import html
from judgeviz.ui.html import progress_bar

T = TypeVar("T")

_KEPT = "upload_results"

_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 30


def read_upload(file: UploadedFile, slot: str) -> Table:
    return read_uploads([file], slot)[0]


def read_uploads(files: Sequence[UploadedFile], slot: str) -> list[Table]:
    """A workbook with several sheets gets a choice of them."""
    sheets = [_choose_sheet(file, f"{slot}_sheets_{at}") for at, file in enumerate(files)]

    def read() -> list[Table]:
        tables = []
        for at, (file, name, sheet) in enumerate(zip(files, _names(files), sheets, strict=True)):
            with progress.part(at, len(files)):
                tables.append(parse_table(file.getvalue(), name, sheet))
        return tables

    return remembered(slot, ([file.file_id for file in files], sheets), read)


def remembered(slot: str, inputs: object, make: Callable[[], T]) -> T:
    """One result or refusal a slot, kept in this tab and made again when its inputs change.

    Streamlit's caches would hash the inputs, which here are whole tables, on every redraw, and
    would not keep a refusal.
    """
    kept: dict[str, tuple[object, Any]] = st.session_state.setdefault(_KEPT, {})
    with progress_bar():
        if slot not in kept or kept[slot][0] != inputs:
            kept.pop(slot, None)  # First, so that two large results are never held at once.
            try:
                kept[slot] = inputs, make()
            except InputError as why:
                kept[slot] = inputs, why.with_traceback(None)
    if isinstance(result := kept[slot][1], InputError):
        raise result
    return result


def forget_uploads() -> None:
    st.session_state.pop(_KEPT, None)


def _choose_sheet(file: UploadedFile, slot: str) -> str | None:
    if not is_workbook(file.name):
        return None
    names = remembered(slot, file.file_id, lambda: sheet_names(file.getvalue(), file.name))
    if len(names) < 2:
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sheet = st.selectbox("Sheet", names, key=f"sheet_{file.file_id}", width=300)
        html.caption(f"{file.name} has {len(names)} sheets.")
    return sheet


def _names(files: Sequence[UploadedFile]) -> list[str]:
    """A browser does not say which folder a file is from, so namesakes are numbered."""
    names, counts, seen = [], Counter(file.name for file in files), Counter[str]()
    for file in files:
        seen[file.name] += 1
        stem, suffix = os.path.splitext(file.name.removesuffix(".gz"))
        names.append(f"{stem} ({seen[file.name]}){suffix}" if counts[file.name] > 1 else file.name)
    return names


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
