"""Sheets, several files, the order of labels, remembered mappings, problem rows, public studies."""

import gzip
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import read_study
from tests.support.cases import CASES, READINGS, WILD, case


@pytest.fixture(scope="module")
def url(start_dashboard, tmp_path_factory, public_data):
    """The mirror has TREC, and no other study."""
    mirror = tmp_path_factory.mktemp("mirror")
    (mirror / "trec").symlink_to(public_data / "trec")
    with start_dashboard(
        tmp_path_factory.mktemp("workspace"), JUDGEVIZ_MIRROR=str(mirror)
    ) as server:
        yield server.url


def expect_tiles(page, **counts):
    for title, count in counts.items():
        tile = page.locator(".tile").filter(has_text=re.compile(title.replace("_", " ")))
        expect(tile.locator("b").first).to_have_text(f"{count:,}")


def test_sheets_that_are_alike_are_read_as_one_table(analyst, url, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as sheets:
        for name, scores in (("north", [1, 2, 3]), ("south", [3, 4, 5])):
            pd.DataFrame({"score": scores}).to_excel(sheets, sheet_name=name, index=False)
    analyst.visit(f"{url}/data")
    analyst.upload(book)
    analyst.choose("Sheet", "All sheets, as one table")
    choice = analyst.page.locator("[class*=st-key-choice_]", has_text="Another judge's scores")
    choice.get_by_role("button", name="Choose").click()
    expect(analyst.page.get_by_text("3 items, 2 judges")).to_be_visible()
    expect_tiles(analyst.page, Rows_read=6, Scored=6)


@pytest.mark.slow
def test_a_sheet_is_mapped_once_and_the_next_file_of_its_shape_follows(
    analyst, url, file, tmp_path
):
    page, book = analyst.page, tmp_path / "book.xlsx"
    rows = pd.DataFrame({"id": list("abcd"), "said": ["meh", "wow", "N/A", "ugh"]})
    with pd.ExcelWriter(book) as sheets:
        pd.DataFrame({"notes": ["none"]}).to_excel(sheets, sheet_name="About", index=False)
        rows.to_excel(sheets, sheet_name="March", index=False)
    analyst.visit(f"{url}/data")
    analyst.upload(book)
    analyst.choose("Sheet", "March")
    analyst.change()
    analyst.choose("Role of said", "Score, or a run")
    analyst.choose("Labels, lowest first", "ugh", "meh", "wow")
    expect_tiles(page, Rows_read=4, Scored=3, Unscored=1)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download 1 problem row").click()
    (problem,) = pd.read_csv(download.value.path(), keep_default_na=False).itertuples()
    assert (problem.row, problem.item, problem.cell) == (4, "c", "N/A")
    assert problem.problem
    analyst.press("Open study")
    expect(page.locator("h1")).to_have_text("book")

    analyst.go_to("Data")
    analyst.upload(file("id,said\nx,wow\ny,ugh\nz,meh\n", "april.csv"))
    expect_tiles(page, Scored=3, Unscored=0)
    expect(page.get_by_role("cell", name=re.compile("ugh, ?meh, ?wow"))).to_be_visible()
    analyst.click("Map it as the last file")
    expect(page.locator(".jv-lead").last).to_contain_text("no column that is named as a score")


def test_files_of_different_formats_are_judges_or_runs(analyst, url, file):
    rows = pd.DataFrame({"item": list("abc"), "score": [1, 3, 5]})
    analyst.visit(f"{url}/data")
    analyst.upload(
        [
            file(rows.to_parquet(), "monday.parquet"),
            file(gzip.compress(rows.to_json(orient="records", lines=True).encode()), "t.jsonl.gz"),
        ]
    )
    expect_tiles(analyst.page, Rows_read=6)
    expect(analyst.page.get_by_role("row", name="(inferred) 3 1 0")).to_have_count(2)
    analyst.change()
    analyst.choose("Each file is a", "run")
    expect(analyst.page.get_by_role("row", name="(inferred) 3 2 0")).to_have_count(1)


@pytest.mark.slow
def test_a_public_study_opens_with_its_credit_and_an_absent_one_says_so(analyst, url):
    page = analyst.page
    analyst.visit(f"{url}/data")
    page.get_by_role("tab", name="Public data").click()
    analyst.press("Open GEMBA")
    expect(page.get_by_role("alert")).to_contain_text("The mirror has no")
    page.get_by_role("button", name="Open TREC").click()
    expect(page.locator(".jv-grid tbody tr")).to_have_count(33, timeout=90_000)
    left, right = page.locator(".jv-grid table").evaluate_all("t => t.map(own => own.offsetTop)")
    assert left == right
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Licence: MIT")


def test_gold_joins_an_open_study_whose_ranking_is_then_pinned(analyst, url, file):
    page, rows = analyst.page, [(f"i{n}", 1 + n % 5) for n in range(40)]
    analyst.visit(f"{url}/data")
    analyst.upload(file(pd.DataFrame(rows, columns=["item", "score"]).to_csv(index=False), "j.csv"))
    analyst.press("Open study")
    analyst.go_to("Data")
    labels = pd.DataFrame(rows[:35], columns=["item", "rating"]).to_csv(index=False)
    analyst.upload(file(labels, "people.csv"), "Gold, if")
    analyst.click("add them to it")
    expect_tiles(page, Gold_ratings=35, Items_matched=35)
    analyst.press("Add to the study")
    expect(page.locator("h1")).to_have_text("j")
    expect(page.locator(".jv-lead h2")).to_have_text("j agrees with people.")

    analyst.settle()
    page.get_by_role("button", name=re.compile("Pin$")).last.click()
    analyst.press("pin it")
    analyst.go_to("Review")
    expect(page.locator(".jv-pin")).to_contain_text("Measured on 35 labelled items")
    expect(page.locator(".js-plotly-plot")).to_contain_text("1.00 (1.00 to 1.00)")


def reading(page):
    return page.locator(".jv-lead h2").last


def test_a_question_is_answered_and_the_upload_and_the_study_survive_a_reload(new_tab, url, file):
    analyst, other = new_tab(), new_tab()
    page = analyst.page
    rows = "".join(
        f"q{n},{name},{1 + (n + at) % 5}\n"
        for n in range(9)
        for at, name in enumerate(["<b>old</b>", "new"])
    )
    analyst.visit(f"{url}/data")
    analyst.upload(file("item,**arm**,score\n" + rows, "arms.csv"))
    expect(page.locator(".jv-lead").last).to_contain_text('The column "**arm**" tells the rows')
    analyst.answer("is the system that was judged")
    expect(reading(page)).to_contain_text("18 items from 2 systems, 1 judge")

    page.reload()
    expect(reading(page)).to_contain_text("18 items from 2 systems, 1 judge")
    other.visit(f"{url}/data")
    expect(other.page.get_by_text("arms.csv")).to_have_count(0)

    analyst.press("Open study")
    expect(page).to_have_url(re.compile("study=arms"))
    page.reload()
    expect(page.locator("h1")).to_have_text("arms")
    analyst.go_to("Data")
    expect(page.get_by_text("Still here")).to_have_count(0)


def test_a_judge_that_is_made_gold_is_a_judge_no_more_nor_in_the_next_file(
    analyst, url, file, tmp_path
):
    page, content = analyst.page, "id,gpt-4o,claude,Kim\na,1,2,2\nb,5,3,4\nc,3,3,3\n"
    analyst.visit(f"{url}/data")
    analyst.upload(file(content, "marks.csv"))
    analyst.answer("More judges")
    expect(reading(page)).to_contain_text("3 judges")
    analyst.change()
    analyst.choose("Role of Kim", "Gold")
    expect(reading(page)).to_contain_text(re.compile('2 judges.*gold from "Kim"'))
    mapping = analyst.download(
        page.get_by_role("button", name="Download the mapping"), tmp_path / "m.toml"
    )
    assert len(read_study(file(content), mapping=mapping).conditions) == 2
    analyst.upload(file("id,expert\na,1\n", "expert.csv"), "Gold, if")
    expect(reading(page)).to_contain_text(re.compile('2 judges.*gold from "Kim" and "expert"'))
    page.get_by_test_id("stFileChipDeleteBtn").last.click()
    analyst.press("Open study")

    analyst.go_to("Data")
    analyst.upload(file(content + "d,4,4,5\n", "more.csv"))
    expect(reading(page)).to_contain_text(re.compile('4 items, 2 judges.*gold from "Kim"'))


def test_the_header_row_and_an_answer_pattern_can_be_given(analyst, url, file):
    page = analyst.page
    analyst.visit(f"{url}/data")
    analyst.upload(
        file("id,score\nname,answer\na,Noted <<2>>. Score: 4\nb,No idea <<5>>\n", "two.csv")
    )
    analyst.settle()
    if not page.get_by_label("Header row").first.is_visible():
        analyst.change()
    analyst.type("Header row", "2")
    expect(reading(page)).to_contain_text('read from "answer", no gold, 1 unscored')
    expect(page.get_by_role("row", name="unscored: the answer holds no score")).to_be_visible()
    analyst.type("Answer pattern", r"<<(\d)>>")
    expect(page.get_by_role("row", name="your pattern")).to_have_count(2)


@pytest.mark.slow
def test_every_case_and_every_other_projects_file_reads_on_the_page(new_tab, url, public_data):
    wild = {start: (gold, None, sentence) for start, (gold, sentence) in WILD.items()}
    analyst = new_tab()
    analyst.visit(f"{url}/data")
    for folder, readings in ((CASES, READINGS), (public_data / "wild", wild)):
        for start, (gold, scale, sentence) in readings.items():
            analyst.upload(case(start, folder))
            if gold:
                analyst.upload(case(gold, folder), "Gold, if")
            if scale:
                if not analyst.page.get_by_label("Judges' scale", exact=True).last.is_visible():
                    analyst.change()
                analyst.type("Judges' scale", scale)
            expect(reading(analyst.page)).to_contain_text(sentence)
            for _ in range(1 + bool(gold)):
                analyst.page.get_by_test_id("stFileChipDeleteBtn").first.click()
                analyst.settle()
    analyst.upload(case("33"))
    expect(analyst.page.get_by_role("alert")).to_contain_text("line 2:")


@pytest.mark.parametrize("redraws", [0, 1])
def test_the_later_of_two_files_of_gold_corrects_the_earlier(analyst, url, tmp_path, redraws):
    scores = pd.DataFrame({"item": [f"q{n}" for n in range(40)], "score": [1, 2, 4, 5] * 10})
    tables = {
        "scores.csv": scores,
        "gold_v1.csv": scores[["item"]].assign(gold=[3, 2, 4, 1] * 10),
        "gold_v2.csv": scores[["item"]].assign(gold=[2, 2, 5, 5] * 10),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / name, index=False)
    analyst.visit(f"{url}/data")
    analyst.upload([tmp_path / name for name in tables])
    analyst.answer("corrections")
    if redraws:
        analyst.type("Name", "Corrected")
    analyst.press("Open study")
    analyst.go_to("Distributions")
    expect(analyst.page.locator(".tile", has_text="MAE").locator("b").first).to_have_text("0.50")
