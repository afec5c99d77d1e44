"""From uploaded files to a study: how they were read, the preview, and opening it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.analysis.summary import condition_table, matched_items
from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.later_gold import RatingsClashError, roles_of
from judgeviz.ingest.mappings import Remembered
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.ingest.questions import UnsureError, quoted
from judgeviz.ingest.read import read_files
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.scales import UnorderedLabelsError
from judgeviz.storage.contents import unpack_study
from judgeviz.storage.damage import DamagedStudyError
from judgeviz.storage.store import SUFFIX
from judgeviz.study.study import Study
from judgeviz.ui import html, studies
from judgeviz.ui.data import mapping, questions
from judgeviz.ui.data.uploaded import (
    HeldFile,
    UnansweredError,
    Upload,
    forget_upload,
    held,
    hold,
    remembered,
    show_start,
    tables_in,
)
from judgeviz.ui.navigation import page_file
from judgeviz.ui.view import View

_PREVIEW_CONDITIONS, _ANSWERS_A_PAGE = 12, 10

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
    upload = _take_files()
    to_open_study = (
        upload.gold
        and not upload.scores
        and st.checkbox("These are ratings of the open study's items, so add them to it")
    )
    if not (upload.scores or to_open_study):
        _say_what_opens()
        return
    try:
        taken = _add_to_open_study(upload, view) if to_open_study else _open_files(upload)
    except UnansweredError:
        return
    except InputError as why:
        _explain(why)
        if not isinstance(why, DamagedStudyError) and upload.scores:
            mapping.show_header_row(upload)
        return
    if taken:
        forget_upload()
        st.switch_page(page_file("overview"))


def _take_files() -> Upload:
    """The boxes are empty after a reload, and the files are still here."""
    state, (left, right) = st.session_state, st.columns(2, gap="medium")

    def take_scores() -> None:
        hold(Upload([HeldFile.of(file) for file in state["scores_files"]], held().gold))

    def take_gold() -> None:
        upload, file = held(), state["gold_file"]
        columns = {
            role: titles for role, titles in upload.options.columns.items() if role != "gold"
        }
        options = replace(
            upload.options, columns=columns, gold_columns={}, gold_criterion=None, corrects=False
        )
        hold(replace(upload, gold=file and HeldFile.of(file), options=options))

    files = left.file_uploader(
        "Scores",
        accept_multiple_files=True,
        key="scores_files",
        on_change=take_scores,
        help="One file or several, with a row a score or a column a judge.",
    )
    gold = right.file_uploader(
        "Gold, if it has a file of its own",
        key="gold_file",
        on_change=take_gold,
        help="Without a file of scores, it can be added to the open study.",
    )
    upload = held()
    for place, shown, kept, without in (
        (left, files, upload.scores, Upload(gold=upload.gold)),
        (
            right,
            [gold] if gold else [],
            [upload.gold] if upload.gold else [],
            Upload(upload.scores),
        ),
    ):
        if kept and [file.file_id for file in shown] != [file.id for file in kept]:
            with place.container(horizontal=True, vertical_alignment="center"):
                html.caption(f"Still here: {quoted([file.name for file in kept])}.")
                st.button(
                    "Remove",
                    key=f"remove_{kept[0].id}",
                    on_click=hold,
                    args=(without,),
                    type="tertiary",
                )
    return upload


def _add_to_open_study(upload: Upload, view: View) -> bool:
    assert upload.gold is not None
    (gold,) = tables_in([upload.gold], "gold")
    mapping.show_rater(upload)
    reading, change = _read(upload, [view.study], gold, Remembered())
    if reading:
        html.lead(reading.sentence)
        as_a_copy = not (view.listed.key or view.listed.unsaved)
        title = "Open a copy with this gold" if as_a_copy else "Add to the study"
        if st.button(title, type="primary"):
            # Read again, into the study as it is then: a colleague or a rerun may have added to it.
            studies.add_to(
                view.listed, lambda study: read_files([study], gold, upload.options).study
            )
            return True
    with _changes(upload, change):
        _show_gold_form(upload, gold, view.study)
    _preview(reading, [gold])
    return False


def _open_files(upload: Upload) -> bool:
    saved = _saved_studies([file for file in upload.scores if file.name.endswith(SUFFIX)])
    unsaved = [file for file in upload.scores if not file.name.endswith(SUFFIX)]
    tables = tables_in(unsaved, "scores", upload.options.header_row)
    gold = tables_in([upload.gold], "gold")[0] if upload.gold else None
    before = mapping.recall(upload, tables, gold) if tables else Remembered()
    reading, change = _read(upload, [*saved, *tables], gold, before)
    if reading:
        html.lead(reading.sentence or f"{reading.study.name}, a saved study.")
        if _offer(reading.study):
            if tables:
                mapping.remember(upload, tables, gold)
            return True
    if tables or gold:
        with _changes(upload, change):
            if tables:
                mapping.show_form(upload, tables, gold)
            elif gold:
                _show_gold_form(upload, gold, saved[0])
    _preview(reading, [*tables[:1], *filter(None, [gold])])
    return False


def _read(
    upload: Upload, files: Sequence[Study | Table], gold: Table | None, before: Remembered
) -> tuple[Reading | None, bool]:
    """Without a reading there is a question, or an error that the form has to mend."""

    def read(options: ReadOptions) -> Reading:
        return read_files(files, gold, options)

    try:
        return remembered(
            "study", (files, gold, upload.options), lambda: read(upload.options)
        ), False
    except UnsureError as unsure:
        order = before.order_of(unsure.labels) if isinstance(unsure, UnorderedLabelsError) else []
        if isinstance(unsure, UnorderedLabelsError) and order and order not in upload.orders:
            questions.order_labels(upload, unsure, order)
            return _read(upload, files, gold, before)
        questions.ask(upload, unsure, read, (files, gold))
    except RatingsClashError as clash:
        questions.ask_of_clash(upload, clash)
    except InputError as why:
        _explain(why)
        return None, True
    return None, False


def _changes(upload: Upload, needed: bool) -> DeltaGenerator:
    """Keyed, so that it stays open while the reading above it changes."""
    key = f"change_{upload.key}"
    if needed and st.session_state.get(f"{key}_opened_for") != upload.options:
        st.session_state[key], st.session_state[f"{key}_opened_for"] = True, upload.options
    return st.expander("Change", icon=":material/tune:", key=key, on_change="rerun")


def _show_gold_form(upload: Upload, gold: Table, study: Study) -> None:
    options = upload.options
    mapping.show_gold_columns(
        upload, gold, roles_of(study), {**options.columns, **options.gold_columns}
    )
    with st.container(width=340):
        mapping.show_gold_scale(upload)


def _explain(why: InputError) -> None:
    html.notice(why.cause if isinstance(why, DamagedStudyError) else str(why), kind="error")
    if isinstance(why, ProblemRowsError):
        _offer_problems(why.rows)


def _say_what_opens() -> None:
    html.caption(
        "CSV, TSV, Excel, JSON, JSON Lines or Parquet, gzipped or not; an export of a common "
        "evaluation or labelling tool; an OpenAI or Anthropic batch; or a .judgeviz study. Only a "
        "column of scores is required. An upload stays private to this browser until you save it."
    )
    html.download("Download a template", "scores.csv", lambda: TEMPLATE)


def _saved_studies(files: Sequence[HeldFile]) -> list[Study]:
    def unpacked(salvage: bool) -> list[Study]:
        return remembered(
            f"saved_studies_{salvage}",
            [file.id for file in files],
            lambda: [unpack_study(file.content, file.name, salvage) for file in files],
        )

    try:
        return unpacked(salvage=False)
    except DamagedStudyError as why:
        if why.salvageable and st.checkbox("Open the rest", key=f"salvage_{files[0].id}"):
            return unpacked(salvage=True)
        raise


def _preview(reading: Reading | None, tables: Sequence[Table]) -> None:
    html.section("Preview")
    if reading:
        _show_study(reading)
    for table in tables:
        show_start(table)


def _show_study(reading: Reading) -> None:
    study = reading.study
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
    html.data_notes(study.warnings)
    _offer_problems(reading.problems)
    html.table(
        condition_table(study, html.one_page(study.conditions, _PREVIEW_CONDITIONS, "preview"))
    )
    if reading.answered:
        _show_answers(reading)


def _show_answers(reading: Reading) -> None:
    answers = remembered("answers", reading, reading.answers)
    html.section(
        "How each answer was read",
        "The doubtful ones come first. Under Change you can give a pattern of your own.",
    )
    rows = html.one_page(range(len(answers)), _ANSWERS_A_PAGE, "answers")
    html.table(answers.iloc[rows].drop(columns="file"), whole=lambda: answers)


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
        opened = st.button("Open study", type="primary", help="Private to this browser.")
        saved = st.button("Save to workspace", help="Kept on disk, and seen by all who use it.")
    if opened or saved:
        (studies.save if saved else studies.keep_unsaved)(study.described(name=name))
    return opened or saved
