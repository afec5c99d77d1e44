"""Systems, Compare, the cheapest judge, and a recipe applied on the page."""

import pandas as pd
from playwright.sync_api import expect

import judgeviz
from judgeviz.storage.workspace import Workspace
from tests.analysis.test_decisions import three_judges
from tests.analysis.test_systems import flattered


def test_each_decision_is_answered_and_can_be_pinned(analyst, start_dashboard, tmp_path):
    march = flattered().assign(
        judge="mine", time=lambda t: [f"2026-03-{n // 200 + 1:02d}" for n in t["item"]]
    )
    april = march.assign(score=(march["score"] - 1).clip(1, 5)).drop(columns="gold")
    tables = {"March": (march, "1-5"), "April": (april, "1-5"), "Three": (three_judges(), "0-1")}
    for name, (table, scale) in tables.items():
        Workspace(tmp_path).save(judgeviz.read_study(table, scale=scale).described(name=name))
    page, lead = analyst.page, analyst.page.locator(".jv-lead")
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/systems?study=March")
        expect(lead).to_contain_text("plain is ahead of every other system.")
        expect(page.get_by_role("row").filter(has_text="has it backwards")).to_have_count(1)
        analyst.pin("Ship plain.")
        analyst.choose("Study", "April")
        expect(lead).to_contain_text("not corrected for that, because there is no gold")

        analyst.visit(f"{server.url}/fix?study=Three&part=Cheapest")
        for label, number in {
            "small": "1",
            "mid": "2",
            "dear": "100",
            "Target": "0.96",
        }.items():
            analyst.type(label, number)
        expect(lead).to_contain_text("is small and mid, then dear where they disagree.")
        recipe = analyst.download(
            page.get_by_role("button", name="Save the recipe"), tmp_path / "r.json"
        )
        analyst.switch("Apply a recipe")
        analyst.upload(recipe, "A saved recipe")
        expect(lead).to_contain_text("800 of 800 items have a score.")
        scores = analyst.download(page.get_by_role("button", name="CSV"), tmp_path / "scores.csv")
        assert 100 < pd.read_csv(scores)["sent_on"].sum() < 200

        analyst.visit(f"{server.url}/review?study=March")
        expect(page.locator(".jv-pin")).to_contain_text("Ship plain.")
