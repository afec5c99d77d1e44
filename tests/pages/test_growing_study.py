"""A saved study is corrected, grows and shrinks on the Studies page."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import audit, read_study
from judgeviz.storage.workspace import Workspace

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def figures(study):
    return [(c["scale"], c["items"], c["metrics"]) for c in audit(study).to_dict()["conditions"]]


@pytest.mark.slow
def test_each_step_leaves_the_figures_of_a_fresh_reading(analyst, start_dashboard, tmp_path, file):
    page, scores, gold = analyst.page, STUDIES / "harsh.csv", STUDIES / "harsh-gold.csv"
    april = file(
        pd.read_csv(scores)[:90].eval("score = 5 - score").to_csv(index=False), "april.csv"
    )

    def expect_as_read(*files, **options):
        assert figures(Workspace(tmp_path).study("harsh").read()) == figures(
            read_study(*files, **options)
        )

    def add(path, box):
        analyst.visit(f"{server.url}/data?study=harsh")
        analyst.upload(path, box)
        analyst.click("add them to it")
        analyst.press("Add to the study")

    def open_batches():
        analyst.visit(f"{server.url}/data?study=harsh&tab=The+open+study")

    def batch(name):
        return page.locator('[class*="st-key-study_row"]').filter(has_text=name)

    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/data")
        analyst.upload(scores)
        analyst.press("Save to workspace")
        expect_as_read(scores)

        add(gold, "Gold, if")
        expect(page.locator(".jv-heading").first).to_contain_text("gold on 1-5")
        expect_as_read(scores, gold=gold)

        open_batches()
        analyst.type("The judges were offered", "1-6")
        analyst.press("Correct the study")
        expect(page.locator(".jv-heading").first).to_contain_text("gold on 1-6")
        expect_as_read(scores, gold=gold, scale="1-6")

        add(april, "Scores")
        # April scored 90 of the same responses again.
        expect(page.locator(".jv-heading").first).to_contain_text("200 items")
        assert len(Workspace(tmp_path).study("harsh").read().items) == 290
        expect_as_read(scores, april, gold=gold, scale="1-6")

        open_batches()
        batch("harsh-gold.csv").get_by_role("button", name="Take out").click()
        analyst.press("Take it out")
        expect(page.locator(".jv-heading").first).to_contain_text("no gold")
        expect_as_read(scores, april, scale="1-6")
        (before,) = Workspace(tmp_path).trash.entries()
        assert len(read_study(before.path).batches) == 3

        batch("april.csv").get_by_role("button", name="Change its mapping").click()
        analyst.settle()
        analyst.change()
        analyst.choose("Role of judge", "Variant")
        analyst.press("Replace the batch")
        assert {c.variant for c in Workspace(tmp_path).study("harsh").read().conditions} == {
            None,
            "gpt-4o",
        }

        open_batches()
        analyst.type("This study's name", "Support")
        analyst.press("Rename")
        expect(page.locator("h1")).to_have_text("Support")


@pytest.mark.slow
def test_each_tab_saves_its_own_upload_and_unsaved_work_outlasts_a_restart(
    analyst, start_dashboard, tmp_path, file
):
    page, other = analyst.page, type(analyst)(analyst.page.context.new_page())
    with start_dashboard(tmp_path) as server:
        for tab in (analyst, other):
            tab.visit(f"{server.url}/data")
        for tab, name in ((analyst, "mine"), (other, "other")):
            tab.upload(file(f"item,judge,score\na,{name},1\nb,{name},5\n", f"{name}.csv"))
        analyst.press("Open study")
        expect(page.locator("h1")).to_have_text("mine")
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/data?study=mine+%28not+saved%29")
        expect(page.locator("h1")).to_have_text("mine")
        expect(page.get_by_text('Still here: "other.csv"')).to_be_visible()
    assert Workspace(tmp_path).names() == {}
