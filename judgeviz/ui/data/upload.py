"""From uploaded files to a study: the preview, the problem rows, and opening it."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeviz.analysis.summary import condition_table, matched_items
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.ingest.read import read_files
from judgeviz.storage.contents import unpack_study
from judgeviz.storage.damage import DamagedStudyError
from judgeviz.storage.store import SUFFIX
from judgeviz.study.study import Study
from judgeviz.ui import html, studies
from judgeviz.ui.data.mapping import UnansweredError, map_later_gold, map_tables
from judgeviz.ui.data.uploaded import forget_uploads, read_upload, read_uploads, remembered
from judgeviz.ui.navigation import page_file
from judgeviz.ui.view import View

_PREVIEW_CONDITIONS = 12

TEMPLATE = """\
item,judge,scale,run,score,gold_1,gold_2,text
q1,my-judge,1-5,1,4,4,5,Replace these rows with your own.
q1,my-judge,1-5,2,5,4,5,Replace these rows with your own.
q2,my-judge,1-5,1,3,2,2,Only the score column is required.
q2,my-judge,1-5,2,3,2,2,Only the score column is required.
q3,my-judge,1-5,1,2,1,,Leave a cell empty where there is no score.
q3,my-judge,1-5,2,,1,,Leave a cell empty where there is no score.
"""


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
        gold = read_upload(gold_file, "gold") if gold_file else None
        if gold and gold_file and to_open_study:
            taken = _add_to_open_study(view, gold, gold_file.file_id)
        else:
            taken = _open_files(files, gold, gold_file.file_id if gold_file else "")
    except UnansweredError:
        return
    except InputError as why:
        html.notice(why.cause if isinstance(why, DamagedStudyError) else str(why), kind="error")
        if isinstance(why, ProblemRowsError):
            _offer_problems(why.rows)
        return
    if taken:
        forget_uploads()
        st.switch_page(page_file("overview"))


def _add_to_open_study(view: View, gold: Table, key: str) -> bool:
    reading, options = map_later_gold([view.study], gold, key)
    _preview(reading.study, reading.problems)
    as_a_copy = not (view.listed.key or view.listed.unsaved)
    if not st.button(
        "Open a copy with this gold" if as_a_copy else "Add to the study", type="primary"
    ):
        return False
    # Read again, into the study as it is then: a colleague or a rerun may have added to it.
    studies.add_to(view.listed, lambda study: read_files([study], gold, options).study)
    return True


def _open_files(files: Sequence[UploadedFile], gold: Table | None, gold_key: str) -> bool:
    saved = _saved_studies([file for file in files if file.name.endswith(SUFFIX)])
    remember = None
    if unsaved := [file for file in files if not file.name.endswith(SUFFIX)]:
        tables = read_uploads(unsaved, "scores")
        reading, remember = map_tables(saved, tables, gold, unsaved[0].file_id)
    elif gold:
        reading = map_later_gold(saved, gold, gold_key)[0]
    else:
        reading = remembered("study", saved, lambda: read_files(saved, None, ReadOptions()))
    _preview(reading.study, reading.problems)
    taken = _offer(reading.study)
    if taken and remember:
        remember()
    return taken


def _say_what_opens() -> None:
    html.caption(
        "CSV, TSV, Excel, JSON, JSON Lines or Parquet, gzipped or not; an export of Inspect, "
        "promptfoo, DeepEval, FastChat, Langfuse or an OpenAI batch; TREC qrels; or a .judgeviz "
        "study. Only a column of scores is required. An upload stays private to this browser tab "
        "until you save it."
    )
    html.download("Download a template", "scores.csv", lambda: TEMPLATE)


def _saved_studies(files: Sequence[UploadedFile]) -> list[Study]:
    def unpacked(salvage: bool) -> list[Study]:
        return remembered(
            f"saved_studies_{salvage}",
            [file.file_id for file in files],
            lambda: [unpack_study(file.getvalue(), file.name, salvage) for file in files],
        )

    try:
        return unpacked(salvage=False)
    except DamagedStudyError as why:
        if why.salvageable and st.checkbox("Open the rest", key=f"salvage_{files[0].file_id}"):
            return unpacked(salvage=True)
        raise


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
        (studies.save if saved else studies.keep_in_tab)(study.described(name=name))
    return opened or saved
