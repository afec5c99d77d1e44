"""Sheets, several files, the order of labels, remembered mappings, problem rows, public studies."""

import gzip
import re

import pandas as pd
import pytest
from playwright.sync_api import expect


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
    analyst.choose("Score, or runs", "said")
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
    page.get_by_text("Map it as the last file").click()
    expect(page.get_by_role("alert")).to_contain_text("no column of scores")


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
    analyst.upload(file(labels, "people.csv"), "Gold")
    page.get_by_text("add them to it").click()
    expect_tiles(page, Gold_ratings=35, Items_matched=35)
    analyst.press("Add to the study")
    expect(page.locator("h1")).to_have_text("j")
    expect(page.locator(".jv-verdict h2")).to_have_text("j follows gold.")

    analyst.settle()
    page.get_by_role("button", name=re.compile("Pin$")).last.click()
    analyst.press("pin it")
    analyst.go_to("Review")
    expect(page.locator(".jv-pin")).to_contain_text("Ranked on 35 common items")
    expect(page.locator(".js-plotly-plot")).to_contain_text("1.00 (1.00 to 1.00)")
