"""From uploaded files to a study: columns, scales, a preview, and opening it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz.analysis.summary import condition_table, matched_items
from judgeviz.errors import InputError
from judgeviz.ingest.read import gold_roles_beside, study_from_tables
from judgeviz.ingest.roles import ROLES, TAKES_SEVERAL, Roles, score_roles
from judgeviz.ingest.series import Declared
from judgeviz.ingest.tables import Table, is_workbook, parse_table, sheet_names
from judgeviz.ingest.template import TEMPLATE
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.study import Study
from judgeviz.ui import html, shelf
from judgeviz.ui.navigation import page_file

T = TypeVar("T")

_TITLES = {"score": "Score, or runs", "judges": "One column a judge", "answer": "Raw answer"}
_GOLD_TITLES = {
    "item": "Gold's item",
    "gold": "Ratings",
    "judge": "Rater",
    "criterion": "Gold's criterion",
    "scale": "Gold's column of scales",
    "group": "Gold's group",
}
_MAIN_ROLES = ("item", "judge", "score", "judges", "gold", "run")
_MOST_PEOPLE_OFFERED = 2000
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CONDITIONS = 5, 30, 12


def show_upload() -> None:
    left, right = st.columns(2, gap="medium")
    files = left.file_uploader(
        "Scores",
        accept_multiple_files=True,
        key="scores_files",
        help="CSV, TSV or Excel, with a row a score or a column a judge. Or a .judgeviz study.",
    )
    gold_file = right.file_uploader("Gold, if it has a file of its own", key="gold_file")
    if not files:
        html.caption(
            "Only a column of scores is required. An upload stays private to this browser tab "
            "until you save it."
        )
        st.download_button(
            "Download a template",
            TEMPLATE,
            "scores.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
        )
        return
    try:
        study = _saved_study(files, gold_file) or _study_from_tables(files, gold_file)
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    _preview(study)
    _offer(study)


def read_upload(file: UploadedFile, slot: str) -> Table:
    sheet = None
    if is_workbook(file.name):
        names = remembered(
            f"{slot}_sheets", file.file_id, lambda: sheet_names(file.getvalue(), file.name)
        )
        if len(names) > 1:
            sheet = st.selectbox("Sheet", names, key=f"sheet_{file.file_id}", width=300)
    return remembered(
        slot, (file.file_id, sheet), lambda: parse_table(file.getvalue(), file.name, sheet)
    )


def remembered(slot: str, inputs: object, make: Callable[[], T]) -> T:
    """One result a slot, kept in this tab alone and made again when its inputs change."""
    kept: dict[str, tuple[object, Any]] = st.session_state.setdefault("upload_results", {})
    if slot not in kept or kept[slot][0] != inputs:
        with st.spinner("Reading"):
            kept[slot] = inputs, make()
    return kept[slot][1]


def _saved_study(files: Sequence[UploadedFile], gold_file: UploadedFile | None) -> Study | None:
    saved = [file for file in files if file.name.endswith(store.SUFFIX)]
    if not saved:
        return None
    if gold_file or len(saved) < len(files):
        raise InputError("Upload studies apart from tables. You can combine them under Studies.")
    return remembered(
        "study",
        [file.file_id for file in saved],
        lambda: combine_studies([store.unpack_study(f.getvalue(), f.name) for f in saved]),
    )


def _study_from_tables(files: Sequence[UploadedFile], gold_file: UploadedFile | None) -> Study:
    if len({file.name for file in files}) < len(files):
        raise InputError("Two of the files have the same name. Rename or remove one.")
    tables = [read_upload(file, f"scores_{index}") for index, file in enumerate(files)]
    first, key = tables[0], f"{files[0].file_id}_{hash(tuple(tables[0].cells.columns))}"
    html.section("Columns", "Guessed from their names and contents. Correct any that is wrong.")
    _show_rows(first)
    guess = remembered("guess", first, lambda: score_roles(first, {}))
    roles = choose_roles(first, guess, _MAIN_ROLES, _TITLES, key)
    others = [role for role in ROLES if role not in _MAIN_ROLES]
    with st.expander("More roles", expanded=any(guess[role] for role in others)):
        roles |= choose_roles(first, guess, others, _TITLES, key)

    gold, for_gold = None, {}
    if gold_file:
        gold = read_upload(gold_file, "gold")
        _show_rows(gold)
        guessed = gold_roles_beside(gold, {}, roles)
        gold_key = f"{gold_file.file_id}_{hash((*gold.cells.columns, *roles['item']))}"
        for_gold = choose_roles(gold, guessed, list(guessed), _GOLD_TITLES, gold_key)
    declared = _declare(tables, roles, key)
    # Files whose columns differ can each keep their own guess, until one is corrected.
    chosen = {} if len(tables) > 1 and roles == guess else roles
    inputs = tables, chosen, gold, for_gold, declared
    return remembered("study", inputs, lambda: study_from_tables(*inputs))


def _show_rows(table: Table) -> None:
    html.caption(f"The start of {table.name}, which has {html.counted(len(table.cells), 'row')}.")
    head = table.cells.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    html.table(head.reset_index(names="row", allow_duplicates=True), most_characters=48)


def choose_roles(
    table: Table, guess: Roles, roles: Sequence[str], titles: dict[str, str], key: str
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


def _declare(tables: Sequence[Table], roles: Roles, key: str) -> Declared:
    html.section("People and scales")
    people, judged, rated = st.columns(3)
    judges = roles["judges"] or [table.stem for table in tables]
    if roles["judge"]:
        columns = [t.cells[roles["judge"][0]] for t in tables if roles["judge"][0] in t.cells]
        judges = list(pd.concat(columns).unique()[:_MOST_PEOPLE_OFFERED])
    humans = people.multiselect(
        "Judges who are people",
        judges,
        key=f"humans_{key}",
        placeholder="None",
        select_all=False,
        help="Their scores become gold.",
    )
    spelling = (
        "1-5, 1-5:0.5 (a step), 0..1 (continuous), or labels from low to high: poor,fair,good."
    )
    scale, gold_scale = (
        place.text_input(title, key=f"{title}_{key}", placeholder="Inferred", help=spelling)
        for place, title in ((judged, "Judges' scale"), (rated, "Gold's scale"))
    )
    nominal = st.checkbox("The levels have no order (nominal)", key=f"nominal_{key}")
    return Declared(scale.strip() or None, gold_scale.strip() or None, nominal, humans)


def _preview(study: Study) -> None:
    html.section("Preview")
    scored = int(study.decisions["score"].count())
    gold = ", ".join(dict.fromkeys(map(str, study.gold_scales.values())))
    html.tiles(
        [
            html.Tile("Rows read", f"{study.rows_read:,}"),
            html.Tile("Scored", f"{scored:,}", html.counted(len(study.conditions), "condition")),
            html.Tile(
                "Unscored",
                f"{len(study.decisions) - scored:,}",
                fault=scored < len(study.decisions),
            ),
            html.Tile("Gold ratings", f"{len(study.gold):,}", f"on {gold}" if gold else "no gold"),
            html.Tile("Items matched", f"{matched_items(study):,}", f"of {len(study.items):,}"),
        ]
    )
    html.notice(*study.warnings, kind="warning")
    html.table(
        condition_table(study, html.one_page(study.conditions, _PREVIEW_CONDITIONS, "preview"))
    )


def _offer(study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", study.name, max_chars=120, width=340).strip() or study.name
        opened = st.button("Open study", type="primary", help="Private to this browser tab.")
        saved = st.button("Save to workspace", help="Kept on disk, and seen by all who use it.")
    if opened or saved:
        (shelf.save if saved else shelf.keep_in_tab)(replace(study, name=name))
        del st.session_state["upload_results"]
        st.switch_page(page_file("overview"))
