"""Uploaded files as tables, read once and kept for their browser, and the boxes for their roles."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Part, Table
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.questions import UnsureError
from judgeviz.ingest.roles.catalogue import ROLES, TAKES_SEVERAL, Roles
from judgeviz.ingest.tables import parse_table
from judgeviz.ui import browser, html
from judgeviz.ui.html import progress_bar

T = TypeVar("T")

_UPLOAD, _KEPT = "upload", "upload_results"
_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 30


class UnansweredError(Exception):
    """The page has asked something, and there is nothing to show until it is answered."""


@dataclass(eq=False)
class HeldFile:
    id: str
    name: str
    content: bytes
    sheet: str | None = None

    @classmethod
    def of(cls, file: UploadedFile) -> "HeldFile":
        return cls(file.file_id, file.name, file.getvalue())


@dataclass
class Upload:
    """The files on the Data page, and all that the user has said of them. `as_before` is whether
    a remembered mapping is in use, and None until one has been looked for."""

    scores: list[HeldFile] = field(default_factory=list)
    gold: HeldFile | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    orders: list[list[str]] = field(default_factory=list)
    as_before: bool | None = None

    @property
    def key(self) -> str:
        return "_".join(file.id for file in (*self.scores[:1], self.gold) if file)

    def say(self, **changes: Any) -> None:
        self.options = self.options.changed(**changes)

    def start_again(self) -> None:
        self.options, self.orders = ReadOptions(header_row=self.options.header_row), []


def held() -> Upload:
    return browser.kept().setdefault(_UPLOAD, Upload())


def hold(upload: Upload) -> None:
    browser.kept()[_UPLOAD] = upload


def forget_upload() -> None:
    hold(Upload())
    st.session_state.pop(_KEPT, None)


def read_upload(file: UploadedFile, slot: str) -> Table:
    return tables_in([remembered(f"{slot}_file", file.file_id, lambda: HeldFile.of(file))], slot)[0]


def tables_in(files: Sequence[HeldFile], slot: str, header_row: int | None = None) -> list[Table]:
    tables = []
    for at, (file, name) in enumerate(zip(files, _names(files), strict=True)):
        with progress.part(at, len(files)):
            tables.append(_table_in(file, name, f"{slot}_{at}", header_row))
    return tables


def _table_in(file: HeldFile, name: str, slot: str, header_row: int | None) -> Table:
    """A file that holds several tables gets a choice of them."""

    def read(sheet: str | None) -> Table:
        part = Part(sheet, header_row)
        parse = partial(parse_table, file.content, name, part)
        return remembered(f"{slot}_{sheet is None}", (file.id, name, part), parse)

    try:
        if len(sheets := read(None).sheets) > 1:
            _choose_sheet(file, sheets, sheets[0])
    except UnsureError as unsure:
        if file.sheet is None:
            html.lead("One thing is unclear.", unsure.question)
        _choose_sheet(file, [choice.options["sheet"] for choice in unsure.choices], None)
        if file.sheet is None:
            raise UnansweredError from unsure
    return read(file.sheet)


def _choose_sheet(file: HeldFile, sheets: Sequence[str], found: str | None) -> None:
    def choose(sheet: str | None) -> None:
        file.sheet = sheet
        held().start_again()  # Another table has other columns.

    st.selectbox(
        "Sheet",
        sheets,
        index=None,
        width=340,
        **bound(f"sheet_{file.id}", file.sheet or found, choose),
    )


def bound(key: str, value: object, changed: Callable[[Any], object]) -> dict[str, Any]:
    """For a widget that shows a value kept elsewhere, which a reload does not take away."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: changed(st.session_state[key])}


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


def _names(files: Sequence[HeldFile]) -> list[str]:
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
    roles: Roles,
    table: Table,
    titles: Mapping[str, str],
    key: str,
    changed: Callable[[Roles], object],
) -> None:
    columns = list(table.cells.columns)
    places = [place for _ in range(0, len(roles), 4) for place in st.columns(4)]
    for (role, given), place in zip(roles.items(), places, strict=False):
        title = titles.get(role, role.replace("_", " ").capitalize())
        look: dict[str, Any] = {"help": ROLES[role], "placeholder": "None"}
        if role in TAKES_SEVERAL:
            look |= bound(f"{role}_{key}", list(given), partial(_several, changed, role))
            place.multiselect(title, columns, select_all=False, **look)
        else:
            look |= bound(f"{role}_{key}", next(iter(given), None), partial(_one, changed, role))
            place.selectbox(title, columns, index=None, **look)


def _several(changed: Callable[[Roles], object], role: str, columns: list[str]) -> None:
    changed({role: columns})


def _one(changed: Callable[[Roles], object], role: str, column: str | None) -> None:
    changed({role: [] if column is None else [column]})
