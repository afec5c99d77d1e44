"""Uploaded files as tables, read once and kept in their browser tab."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest.tables import Table, is_workbook, parse_table, sheet_names
from judgeviz.ui import html
from judgeviz.ui.waiting import progress_bar

T = TypeVar("T")

_KEPT = "upload_results"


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
    """One result or refusal a slot, kept in this tab and made again when its inputs change."""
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
