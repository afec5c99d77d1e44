"""Blind sheets, from `judgeviz sample` back to gold."""

import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import judgeviz
from judgeviz.labelling.settlements import disputed
from judgeviz.labelling.sheet import blind_sheet
from judgeviz.labelling.shown import shown_columns
from judgeviz.labelling.task import rating_task
from judgeviz.study.sheet_ids import sheet_ids
from tests.support.chats import chat_scores
from tests.support.commands import command

read_excel = partial(pd.read_excel, engine="calamine")
EARLIER = Path(__file__).parents[1] / "data" / "format_3_sheet"


def number_in(text):
    return int(re.search(r"Text (\d+)", text)[1])


def gold_of(study, criterion=""):
    rows = study.gold[study.gold["criterion"] == criterion]
    return dict(
        zip(rows["item"], map(study.gold_scales[criterion].name_of, rows["score"]), strict=True)
    )


def answers(ratings, **columns):
    texts = [f"Text {n}" for n in range(len(ratings))]
    return pd.DataFrame({"item": range(len(texts)), "response": texts, "score": ratings} | columns)


def person_says(sheet):
    numbers = sheet["response"].map(number_in)
    verdicts = (numbers % 2).map({0: "no", 1: "Yes"})
    return verdicts.where(sheet["criterion"] == "grounded", 1 + (numbers + 1) % 5)


def assert_came_back(scores, filled):
    study = judgeviz.read_study(scores, gold=filled)
    numbers = study.items["messages"].map(number_in)
    grades, verdicts = gold_of(study, "helpfulness"), gold_of(study, "grounded")
    assert (len(grades), len(verdicts)) == (12, 12)
    assert grades == {item: str(1 + (numbers[item] + 1) % 5) for item in grades}
    assert verdicts == {item: ["FAIL", "PASS"][numbers[item] % 2] for item in verdicts}
    assert list(study.items) == list(judgeviz.read_study(scores).items)
    assert blind_sheet(study, 50).table["item"].nunique() == 8


@pytest.fixture
def scores(tmp_path):
    chat_scores().to_csv(path := tmp_path / "scores.csv", index=False)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_sheet_has_the_whole_item_and_only_the_item(scores, tmp_path, suffix):
    said = command("sample", scores, "--items", 12, "--out", out := tmp_path / f"sheet{suffix}")
    assert "why" in said.err
    sheet = (pd.read_csv if suffix == ".csv" else read_excel)(out, dtype="str")
    assert not re.search(r"SECRET|q\d", sheet.to_csv())
    assert sheet["response"][0].startswith("User: Can I get a refund?\nIt broke.")
    assert "Passage 2: Ask the shop." in sheet["retrieved_passages"][0]
    assert set(sheet["what to write"]) == {
        "Write a number from 1 to 5, where 5 is best.",
        "Write FAIL or PASS.",
    }
    sheet.assign(gold=person_says(sheet))[::-1].to_csv(filled := tmp_path / "back.csv", index=False)
    assert_came_back(scores, filled)
    judgeviz.add(tmp_path / "study", scores)
    judgeviz.add(tmp_path / "study", filled)
    assert len(judgeviz.read_study(tmp_path / "study").gold) == 24


def test_a_sheet_is_never_written_over_and_shows_what_it_is_told_to(scores, tmp_path):
    asked = ["sample", scores, "--items", 2, "--out", out := tmp_path / "sheet.csv"]
    command(*asked, "--show", "notes", "--show", "messages", "--show", "system")
    assert list(pd.read_csv(out))[:4] == ["item", "notes", "response", "criterion"]
    assert "may hold ratings" in command(*asked).err


SORTING = """
import os, sys, time, uno
from com.sun.star.beans import PropertyValue as Property
from com.sun.star.table import TableSortField

pipe, source, *outs = sys.argv[1:]
local = uno.getComponentContext()
resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
for _ in range(600):
    try:
        office = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        break
    except Exception:
        time.sleep(0.1)
desktop = office.ServiceManager.createInstance("com.sun.star.frame.Desktop")
book = desktop.loadComponentFromURL(source, "_blank", 0, [Property(Name="Hidden", Value=True)])
cells = book.Sheets.getByIndex(0).createCursor()
cells.gotoStartOfUsedArea(False)
cells.gotoEndOfUsedArea(True)
by = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=0, IsAscending=True),))
cells.sort([Property(Name="SortFields", Value=by), Property(Name="ContainsHeader", Value=True)])
for out, kind in zip(outs, ["Calc MS Excel 2007 XML", "calc8", "Text - txt - csv (StarCalc)"]):
    book.storeToURL(out, [Property(Name="FilterName", Value=kind)])
desktop.terminate()
os._exit(0)  # The bridge may crash if Python shuts down while LibreOffice does.
"""


@pytest.mark.slow
def test_a_sheet_that_libreoffice_has_sorted_and_saved_comes_back(scores, tmp_path, missing):
    if not shutil.which("soffice"):
        missing("LibreOffice is not on PATH")
    command("sample", scores, "--items", 12, "--out", out := tmp_path / "sheet.xlsx")
    sheet, book = read_excel(out, dtype="str"), openpyxl.load_workbook(out)
    for row, rating in enumerate(person_says(sheet), 2):
        book.active.cell(row, sheet.columns.get_loc("gold") + 1, rating)
    book.save(out)
    saved = [tmp_path / f"sorted.{suffix}" for suffix in ("xlsx", "ods", "csv")]
    pipe, profile = f"judgeviz{id(book)}", (tmp_path / "profile").as_uri()
    office = ["soffice", "--headless", f"-env:UserInstallation={profile}"]
    with subprocess.Popen([*office, f"--accept=pipe,name={pipe};urp;"]) as running:
        try:  # The system's Python has LibreOffice's own bridge.
            script = ["/usr/bin/python3", "-c", SORTING, pipe, *(p.as_uri() for p in (out, *saved))]
            subprocess.run(script, check=True, timeout=120)
            running.wait(60)
        finally:
            running.terminate()
    assert read_excel(saved[0])["item"].tolist() == sorted(sheet["item"]) != list(sheet["item"])
    drop_downs = openpyxl.load_workbook(saved[0]).active.data_validations.dataValidation
    assert {each.formula1 for each in drop_downs} == {'"1,2,3,4,5"', '"FAIL,PASS"'}
    for path in saved:
        assert_came_back(scores, path)


def test_pairs_are_shuffled_and_turned_back():
    sides = {"response_a": [f"Text {n} good" for n in range(30)], "response_b": "poor"}
    table = pd.DataFrame({"item": range(30), "score": ["a", "b", "tie"] * 10} | sides)
    sheet = blind_sheet(judgeviz.read_study(table), 30, raters=2).table
    is_first = sheet["response A"].str.contains("good")
    assert 5 < is_first.sum() < 25
    filled = sheet.assign(
        gold_1=is_first.map({True: "A", False: "B"}),
        gold_2=is_first.map({True: "second", False: "first"}),
    )
    study = judgeviz.read_study(table, gold=filled)
    given = study.gold.groupby("rater")["score"].agg(
        lambda s: [*map(study.gold_scales[""].name_of, s)]
    )
    assert given.to_dict() == {"gold_1": ["a"] * 30, "gold_2": ["b"] * 30}


def test_a_cell_that_is_no_rating_is_refused_by_its_row():
    table = answers([1, 3, 5])
    sheet = blind_sheet(judgeviz.read_study(table), 3).table
    with pytest.raises(judgeviz.InputError, match=r'row \d, column "gold": "7" is not on the sc'):
        judgeviz.read_study(table, gold=sheet.assign(gold=["2", "7", "skip"]))
    with pytest.raises(judgeviz.InputError, match="has no ratings yet"):
        judgeviz.read_study(table, gold=sheet)
    with pytest.raises(judgeviz.InputError, match="was not made from these scores"):
        judgeviz.read_study(table.assign(item=list("xyz")), gold=sheet.assign(gold="2"))
    assert len(judgeviz.read_study(table, gold=sheet.assign(gold=["2", "", "skip"])).gold) == 1


@pytest.mark.parametrize("declared", [None, "FAIL,PASS"])
def test_yes_and_no_beside_pass_and_fail_are_never_dropped_in_silence(declared):
    table = answers(["PASS", "FAIL"] * 3, gold=["PASS", "FAIL", *[""] * 4])
    study = judgeviz.read_study(table, gold_scale=declared)
    sheet = blind_sheet(study, 4).table
    filled = sheet.assign(
        gold=sheet["response"].map(lambda text: ["Yes", "no"][number_in(text) % 2])
    )
    expected = {str(n): ["PASS", "FAIL"][n % 2] for n in range(6)}
    assert gold_of(judgeviz.read_study(study, gold=filled)) == expected
    with pytest.raises(judgeviz.InputError, match="FAIL,PASS"):
        judgeviz.read_study(study, gold=pd.DataFrame({"item": [2, 3], "gold": ["Yes", "no"]}))


def test_scores_without_ids_may_be_sorted_while_their_sheet_is_out():
    table = answers([1, 2, 3, 4, 5]).drop(columns="item")
    sheet = blind_sheet(judgeviz.read_study(table), 5).table
    filled = sheet.assign(gold=sheet["response"].map(number_in) + 1)
    audit = judgeviz.audit(judgeviz.read_study(table[::-1], gold=filled))
    assert audit.conditions[0].metrics["mae"].value == 0


def test_ids_stay_as_they_are_on_the_sheets_that_are_out():
    study = judgeviz.read_study(answers([1, 5]))
    assert [sheet_ids(study, swapped)[0] for swapped in (False, True)] == [
        "jv-27cd0b3820abaff6",
        "jv-95f0337fb01b27a2",
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_from_the_last_release_comes_back(suffix):
    study = judgeviz.read_study(EARLIER / "scores.csv", gold=EARLIER / f"sheet.{suffix}")
    numbers = study.items["response"].map(number_in)
    assert len(study.gold) == 6
    assert gold_of(study) == {item: str(1 + numbers[item] % 4) for item in gold_of(study)}


@pytest.mark.parametrize(
    "title",
    [
        "conversation",
        "chat_history",
        "user_message",
        "user_input",
        "query",
        "contexts",
        "retrieved_contexts",
        "retrieval_context",
        "retrievedDocs",
        "chunks",
        "source_documents",
        "reference_answer",
    ],
)
def test_the_rest_of_an_item_is_shown_under_its_usual_names(title):
    texts = [f"Where is parcel number {n} now?" for n in range(4)]
    shown = shown_columns(judgeviz.read_study(answers([1, 2, 4, 5], **{title: texts})))
    assert (shown.context, shown.responses) == ((title,), ("response",))


@pytest.mark.parametrize("title", ["why", "notes", "review", "context_notes", "thinking", "col_7"])
def test_text_that_could_be_a_judges_is_hidden_even_where_there_is_no_other(title):
    texts = [f"Clear and well argued, though point {n} is rather thin." for n in range(4)]
    table = answers([1, 2, 4, 5], **{title: texts}).drop(columns="response")
    shown = shown_columns(judgeviz.read_study(table))
    assert (shown.context, shown.responses) == ((), ())


def records_as_study(record, folder):
    lines = (json.dumps({"id": f"q{number}"} | record(number)) for number in range(42))
    (folder / "scores.jsonl").write_text("\n".join(lines))
    return judgeviz.read_study(folder / "scores.jsonl")


def test_remarks_among_an_exports_scores_are_not_offered_as_levels(tmp_path):
    def record(number):
        feedback = {"correctness": number % 2, "why": f"SECRET: case {number} is well grounded."}
        texts = {"inputs": {"question": f"Why {number}?"}, "outputs": {"answer": f"As {number}."}}
        return texts | {"feedback": feedback}

    study = records_as_study(record, tmp_path)
    assert study.criteria == ("correctness",)
    assert "SECRET" not in blind_sheet(study, 5).table.to_csv()


def test_a_retrievers_nodes_are_passages_and_its_scores_are_no_judges(tmp_path):
    def record(number):
        texts = (f"Clause {part} of policy {number} allows a refund." for part in range(3))
        nodes = [{"node": {"text": text}, "score": 0.8} for text in texts]
        return {"answer": f"Text {number}.", "source_nodes": nodes, "faithfulness": number % 5 + 1}

    study = records_as_study(record, tmp_path)
    assert len(study.decisions) == 42
    assert blind_sheet(study, 1).table["source_nodes"][0].startswith("Passage 1: Clause 0")


def test_a_sheet_that_lost_its_criteria_is_refused_by_that_cause():
    sheet = blind_sheet(judgeviz.read_study(chat_scores()), 5).table
    with pytest.raises(judgeviz.InputError, match='lost its "criterion" column'):
        judgeviz.read_study(chat_scores(), gold=sheet.drop(columns="criterion").assign(gold="3"))


def test_a_numbered_preference_says_how_strong_it_is_and_only_sides_are_disputed():
    texts = {f"response_{side}": [f"Text {n}{side}" for n in range(4)] for side in "ab"}
    ratings = {"score": [1, 3, 5, 7], "gold_1": [1, 1, 7, None], "gold_2": [2, 6, 5, None]}
    study = judgeviz.read_study(
        pd.DataFrame({"item": [*"wxyz"]} | texts | ratings), scale="1=a,2,3,4,5,6,7=b"
    )
    said = blind_sheet(study, 1).table["what to write"][0]
    assert "3 (response A is slightly better), 4 (a tie), 5 (response B is" in said
    assert disputed(study, rating_task(study, None)) == ["x"]


@pytest.mark.parametrize(
    "label", [lambda n: ["correct", "incorrect", "Correct."][n % 2 if n else 2], "kind {}".format]
)
def test_an_exports_labels_are_no_remarks_for_one_odd_cell_or_for_being_many(label, tmp_path):
    def record(number):
        texts = {"inputs": {"question": f"Why {number}?"}, "outputs": {"answer": f"As {number}."}}
        return texts | {"feedback": {"tone": number % 2, "verdict": label(number % 14)}}

    assert records_as_study(record, tmp_path).criteria == ("tone", "verdict")
