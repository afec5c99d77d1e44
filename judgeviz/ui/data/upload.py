"""From uploaded files to a study: the preview, the problem rows, and opening it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz.analysis.summary import condition_table, matched_items
from judgeviz.errors import InputError
from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.ingest.template import TEMPLATE
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.study import Study
from judgeviz.ui import html, shelf
from judgeviz.ui.data.mapping import map_later_gold, map_tables
from judgeviz.ui.data.uploaded import forget_uploads, read_upload, read_uploads, remembered
from judgeviz.ui.navigation import page_file
from judgeviz.ui.view import View

_PREVIEW_CONDITIONS = 12


def show_upload(view: View) -> None:
    left, right = st.columns(2, gap="medium")
    files = left.file_uploader(
        "Scores",
        accept_multiple_files=True,
        key="scores_files",
        help="One file or several, with a row a score or a column a judge.",
    )
    gold_file = right.file_uploader(
        "Gold, if it has a file of its own",
        key="gold_file",
        help="Without a file of scores, it can be added to the open study.",
    )
    to_open_study = (
        gold_file
        and not files
        and st.checkbox("These are ratings of the open study's items, so add them to it")
    )
    if not (files or to_open_study):
        _say_what_opens()
        return
    try:
        if gold_file and to_open_study:
            reading = map_later_gold(
                view.shelved, read_upload(gold_file, "gold"), gold_file.file_id
            )
            study = replace(reading.study, name=f"{view.study.name} with gold")
            problems, remember = reading.problems, None
        elif any(file.name.endswith(store.SUFFIX) for file in files):
            study, problems, remember = _saved_study(files, gold_file), pd.DataFrame(), None
        else:
            tables = read_uploads(files, "scores")
            gold = read_upload(gold_file, "gold") if gold_file else None
            reading, remember = map_tables(tables, gold, files[0].file_id)
            study, problems = reading.study, reading.problems
    except InputError as why:
        html.notice(str(why), kind="error")
        if isinstance(why, ProblemRowsError):
            _offer_problems(why.rows)
        return
    _preview(study, problems)
    if _offer(study):
        if remember:
            remember()
        forget_uploads()
        st.switch_page(page_file("overview"))


def _say_what_opens() -> None:
    html.caption(
        "CSV, TSV, Excel, JSON, JSON Lines or Parquet, gzipped or not; an export of Inspect, "
        "promptfoo, DeepEval, FastChat, Langfuse or an OpenAI batch; TREC qrels; or a .judgeviz "
        "study. Only a column of scores is required. An upload stays private to this browser tab "
        "until you save it."
    )
    html.download("Download a template", "scores.csv", lambda: TEMPLATE)


def _saved_study(files: Sequence[UploadedFile], gold_file: UploadedFile | None) -> Study:
    if gold_file or not all(file.name.endswith(store.SUFFIX) for file in files):
        raise InputError("Upload studies apart from tables. You can combine them under Studies.")
    return remembered(
        "saved_study",
        [file.file_id for file in files],
        lambda: combine_studies([store.unpack_study(f.getvalue(), f.name) for f in files]),
    )


def _preview(study: Study, problems: pd.DataFrame) -> None:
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
    _offer_problems(problems)
    html.table(
        condition_table(study, html.one_page(study.conditions, _PREVIEW_CONDITIONS, "preview"))
    )


def _offer_problems(rows: pd.DataFrame) -> None:
    if len(rows):
        html.download_table(
            f"Download {html.counted(len(rows), 'problem row')}",
            "problem-rows",
            lambda: rows,
            help="Each with its file, row, column and reason.",
        )


def _offer(study: Study) -> bool:
    """Whether the study was taken, into this tab or the workspace."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", study.name, max_chars=120, width=340).strip() or study.name
        opened = st.button("Open study", type="primary", help="Private to this browser tab.")
        saved = st.button("Save to workspace", help="Kept on disk, and seen by all who use it.")
    if opened or saved:
        (shelf.save if saved else shelf.keep_in_tab)(replace(study, name=name))
    return opened or saved
