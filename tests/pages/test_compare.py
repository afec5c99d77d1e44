"""Two months side by side, and a judge over time."""

import re
from pathlib import Path

from playwright.sync_api import expect

import judgeviz
from judgeviz.analysis.compare.timeline import time_check
from judgeviz.storage.workspace import Workspace
from tests.support.mock_server import mock_server, says
from tests.support.traffic import Period, traffic

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def test_the_outcome_holds_whichever_month_is_open(analyst, start_dashboard, tmp_path):
    for name, file in {"March": "march.csv", "April": "april-noisy-judge.csv"}.items():
        Workspace(tmp_path).save(judgeviz.read_study(STUDIES / file).described(name=name))
    page, lead = analyst.page, analyst.page.locator(".jv-lead")
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/compare?study=April")
        analyst.choose("Compare with", "March")
        expect(lead).to_contain_text("gpt-4o in April is worse than gpt-4o in March.")
        analyst.choose("Show", "Broken")
        analyst.visit(f"{server.url}/compare?study=March&against=April")
        expect(lead).to_contain_text("gpt-4o in April is worse than gpt-4o in March.")
        analyst.choose("Pass from", "4")
        expect(lead).to_contain_text("balanced accuracy went from 0.87 to 0.69")
        page.get_by_text("Swap", exact=True).click()
        expect(lead).to_contain_text("gpt-4o in March is better than gpt-4o in April.")


def test_a_change_is_dated_accepted_and_its_period_labelled(analyst, start_dashboard, tmp_path):
    table = traffic(0, [Period(labels=60)] * 4 + [Period(rise=0.9, labels=60)] * 4)
    table["response"] = "The answer to " + table["item"]
    workspace = Workspace(tmp_path)
    key = workspace.save(judgeviz.read_study(table, scale="1-5").described(name="Daily"))
    page, lead = analyst.page, analyst.page.locator(".jv-lead")
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/compare?study=Daily")
        expect(lead).to_contain_text("levels higher since 6 March 2026.")
        analyst.press("Accept the change of 6 March 2026")
        analyst.press("Accept it")
        expect(lead).to_contain_text("since its accepted change on 6 March 2026.")
        stored = workspace.study(key).read()
        assert time_check(stored, stored.conditions[0]).drifts == []
        analyst.press("Undo the acceptance of 6 March 2026")
        expect(lead).to_contain_text("levels higher since 6 March 2026.")

        analyst.choose("Slice by", "period in time")
        analyst.choose("Keep", "2026-03-02", "2026-03-03")
        expect(lead).to_contain_text("since 2 March 2026.")

        analyst.visit(f"{server.url}/label?study=Daily")
        analyst.click("Only the latest period")
        analyst.type("Your name", "Kim")
        expect(page.get_by_text("The answer to 7-")).to_be_visible()


def test_old_items_judged_again_show_what_unlabelled_traffic_cannot(
    analyst, start_dashboard, file, tmp_path
):
    table = traffic(0, [Period()] * 2 + [Period(rise=1)] * 2).drop(columns="gold")
    table["response"] = "The answer to " + table["item"]
    first = table.set_index("item")["score"]
    Workspace(tmp_path).save(judgeviz.read_study(table, scale="1-5").described(name="Daily"))
    page, lead, asked = analyst.page, analyst.page.locator(".jv-lead"), []

    def answer(body):
        asked.append(re.search(r"answer to (\S+)", body["messages"][-1]["content"])[1])
        return says(f"Score: {min(first[asked[-1]] + 1, 5):g}", top=None)

    with mock_server() as mock:
        mock.answer = answer
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["mine"]\n', "config.toml")
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/compare?study=Daily")
            expect(lead).to_contain_text("may have changed on 4 March 2026")
            analyst.press("Judge 100 old items again")
            analyst.type("Prompt", "Rate this from 1 to 5: {response}")
            analyst.press("Save a copy and start")
            expect(page.get_by_text(re.compile("^Done"))).to_be_visible(timeout=120_000)
            analyst.go_to("Compare")
            expect(lead).to_contain_text(re.compile("judges differently from .*old scores"))
            expect(lead).to_contain_text("levels higher")
    assert len(set(asked)) == 100
    assert {item.partition("-")[0] for item in asked} == {"0", "1"}
