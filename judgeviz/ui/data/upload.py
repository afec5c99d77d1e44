"""From uploaded files to a study: how they were read, the preview, and opening it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from judgeviz.analysis.inventory import condition_table, matched_items
from judgeviz.errors import InputError
from judgeviz.ingest.add import Delivery, with_delivery
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.mapping_file import mapping_text, parse_mapping
from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.ingest.proposal import mapping_used, remarks_on
from judgeviz.ingest.propose.files import gold_among
from judgeviz.ingest.questions import UnsureError, quoted
from judgeviz.ingest.read import part_of, read_files
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.remembered import Remembered
from judgeviz.ingest.scales import UnorderedLabelsError
from judgeviz.storage.contents import unpack_study
from judgeviz.storage.damage import DamagedStudyError
from judgeviz.storage.store import SUFFIX
from judgeviz.study.batch import Batch
from judgeviz.study.mapping import Mapping
from judgeviz.study.study import Study
from judgeviz.ui import html, studies
from judgeviz.ui.data import form, questions
from judgeviz.ui.data.uploaded import (
    HeldFile,
    UnansweredError,
    Upload,
    forget_upload,
    held,
    hold,
    remembered,
    show_start,
    store,
    tables_in,
)
from judgeviz.ui.navigation import page_file
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_MAPPING = ".toml"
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
    if not upload.files:
        _say_what_opens()
        return
    replaced = next((b for b in view.whole.batches if b.id == upload.replaces), None)
    if replaced:
        html.caption(f'This takes the place of the batch "{replaced.name}".')
    joins = bool(replaced) or st.checkbox("These belong to the open study, so add them to it")
    try:
        taken = _add_to_open_study(upload, view, replaced) if joins else _open_files(upload)
    except UnansweredError:
        taken = False
    except InputError as why:
        taken = False
        _explain(why)
        if not isinstance(why, DamagedStudyError) and upload.scores:
            form.show_how_it_is_written(upload)
    if taken:
        forget_upload()
        st.switch_page(page_file("overview"))
    store(upload)


def _take_files() -> Upload:
    """The boxes are empty after a reload, and the files are still here."""
    state, (left, right) = st.session_state, st.columns(2, gap="medium")

    def take_scores() -> None:
        hold(Upload(scores=[HeldFile.of(file) for file in state["scores_files"]], gold=held().gold))

    def take_gold() -> None:
        file, said = state["gold_file"], held().mapping
        unsaid: dict[str, object] = {"gold_columns": {}, "gold_criterion": None, "rater": None}
        changes = {"gold": file and HeldFile.of(file), "mapping": said.model_copy(update=unsaid)}
        hold(held().model_copy(update=changes))

    files = left.file_uploader(
        "Scores",
        accept_multiple_files=True,
        key="scores_files",
        on_change=take_scores,
        help="One file or several, with a row a score or a column a judge, and any mapping.toml.",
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
            upload.files[len(upload.scores) :],
            Upload(scores=upload.scores),
        ),
    ):
        if kept and {file.file_id for file in shown} != {file.id for file in kept}:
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


def _open_files(upload: Upload) -> bool:
    if not upload.scores:
        html.lead(
            "Which scores is this gold for?",
            "Add their file too, or tick the box above to add the gold to the open study.",
        )
        return False
    saved, tables, gold = _contents(upload)
    before = form.recall(upload, tables, gold) if tables else Remembered()
    ratings = [gold] if gold else []
    reading, change = _read(
        upload, partial(read_files, [*saved, *tables], ratings), (saved, tables, gold), before
    )
    if reading:
        html.lead(reading.sentence or f"{reading.study.name}, a saved study.")
        if listed := _offer(reading.study):
            _keep_sources(upload, listed, reading.study, [*tables, *ratings])
            if tables:
                form.remember(upload, tables, gold)
            return True
    _show_details(upload, reading, tables, gold, change)
    return False


def _add_to_open_study(upload: Upload, view: View, replaced: Batch | None) -> bool:
    saved, tables, gold = _contents(upload)
    if gold and not tables:
        form.show_rater(upload)
    delivery = Delivery(
        tables, [gold] if gold else [], saved, replaces=replaced.id if replaced else None
    )

    def added(study: Study, mapping: Mapping) -> Reading:
        return with_delivery(study, delivery, mapping)

    inputs = view.whole, saved, tables, gold, replaced
    reading, change = _read(upload, partial(added, view.whole), inputs, Remembered())
    if reading and not replaced and len(reading.study.batches) == len(view.whole.batches):
        html.lead("The study has this already.", "The same file counts once.")
    elif reading:
        html.lead(reading.sentence)
        is_fixed = not (view.listed.key or view.listed.unsaved)
        title = "Replace the batch" if replaced else "Add to the study"
        if st.button("Open a copy with these" if is_fixed else title, type="primary"):
            # Read again, into the study as it is then: a colleague or a rerun may have added to it.
            write = studies.take_from if replaced else studies.add_to
            listed = write(view.listed, lambda study: added(study, upload.mapping).study)
            _keep_sources(upload, listed, reading.study, [*tables, *delivery.gold], replaced)
            return True
    _show_details(upload, reading, tables, gold, change)
    return False


def _contents(upload: Upload) -> tuple[list[Study], list[Table], Table | None]:
    """The saved studies, the tables of scores and the table of gold. A mapping is taken up once."""
    if upload.as_before is None:
        for file in (file for file in upload.scores if file.name.endswith(_MAPPING)):
            upload.mapping, upload.as_before = parse_mapping(file.content, file.name), False
    saved = _saved_studies([file for file in upload.scores if file.name.endswith(SUFFIX)])
    files = _tables_among(upload.scores)
    tables = tables_in(files, "scores", part_of(upload.mapping))
    if upload.gold:
        return saved, tables, tables_in([upload.gold], "gold")[0]
    if gold := next(reversed(gold_among(tables, upload.mapping)), None):
        # It goes last, where a file of gold is among the upload's files. Any other files of gold
        # stay among the tables, and so are read before it, in the order that they came.
        upload.scores.sort(key=lambda file: file is files[tables.index(gold)])
    return saved, [table for table in tables if table is not gold], gold


def _tables_among(files: Sequence[HeldFile]) -> list[HeldFile]:
    return [file for file in files if not file.name.endswith((SUFFIX, _MAPPING))]


def _keep_sources(
    upload: Upload,
    listed: ListedStudy,
    study: Study,
    tables: Sequence[Table],
    replaced: Batch | None = None,
) -> None:
    """So that a batch's mapping can be changed later."""
    latest = {batch.name: batch for batch in study.batches}
    for file, table in zip(_tables_among(upload.files), tables, strict=True):
        if batch := latest.get(replaced.name if replaced else table.name):
            with suppress(OSError):  # The study is whole without it.
                listed.keep_source(batch, file.content)


def _read(
    upload: Upload, read: Callable[[Mapping], Reading], inputs: object, before: Remembered
) -> tuple[Reading | None, bool]:
    """Without a reading there is a question, or an error that the form has to mend."""
    try:
        return remembered("study", (inputs, upload.mapping), lambda: read(upload.mapping)), False
    except UnsureError as unsure:
        order = before.order_of(unsure.labels) if isinstance(unsure, UnorderedLabelsError) else []
        if isinstance(unsure, UnorderedLabelsError) and order and order not in upload.orders:
            questions.order_labels(upload, unsure, order)
            return _read(upload, read, inputs, before)
        questions.ask(upload, unsure, read, inputs)
    except InputError as why:
        _explain(why)
        return None, True
    return None, False


def _show_details(
    upload: Upload,
    reading: Reading | None,
    tables: Sequence[Table],
    gold: Table | None,
    needed: bool,
) -> None:
    """The form is keyed, so that it stays open while the reading above it changes."""
    key, study = f"change_{upload.key}", reading.study if reading else None
    if needed and st.session_state.get(f"{key}_opened_for") != upload.mapping:
        st.session_state[key], st.session_state[f"{key}_opened_for"] = True, upload.mapping
    if tables or gold:
        with st.expander("Change", icon=":material/tune:", key=key, on_change="rerun"):
            form.show_form(upload, tables, gold, study)
            if study:
                used = partial(mapping_used, study, upload.mapping, tables)
                html.download(
                    "Download the mapping",
                    f"mapping{_MAPPING}",
                    lambda: mapping_text(used(), remarks_on(study)),
                    help="Upload it with the next file, or give it to a command as --mapping.",
                )
    html.section("Preview")
    if reading:
        _show_study(reading)
    for table in (*tables[:1], *filter(None, [gold])):
        show_start(table)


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
            html.Tile(
                "Gold ratings",
                f"{study.gold['score'].count():,}",
                f"on {gold}" if gold else "no gold",
            ),
            html.Tile(
                "Items matched", f"{matched_items(study):,}", f"of {study.responses.count():,}"
            ),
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


def _offer(study: Study) -> ListedStudy | None:
    """The study once it has been taken, into this browser or the workspace."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", study.name, max_chars=120, width=340).strip() or study.name
        opened = st.button("Open study", type="primary", help="Private to this browser.")
        saved = st.button("Save to workspace", help="Kept on disk, and seen by all who use it.")
    if not (opened or saved):
        return None
    named = study.described(name=name)
    return studies.save(named) if saved else studies.keep_unsaved(named)
