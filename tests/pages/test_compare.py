"""Two months side by side, and a judge over time."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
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


def test_the_page_allows_for_every_criterion_as_the_command_does(
    analyst, start_dashboard, tmp_path
):
    random, months = np.random.default_rng(7), {"March": [], "April": []}
    for criterion in ("accuracy", "clarity", "tone", "safety", "depth", "style"):
        gold = random.integers(1, 6, 150)
        rows = pd.DataFrame(
            {"item": range(150), "judge": "mine", "criterion": criterion, "gold": gold}
        )
        old = new = (gold + random.normal(0, 0.7, 150)).round().clip(1, 5)
        if criterion == "accuracy":
            new = (gold + random.normal(0, 1.05, 150)).round().clip(1, 5)
        months["March"].append(rows.assign(score=old))
        months["April"].append(rows.assign(score=new))
    studies = [judgeviz.read_study(pd.concat(rows)).described(name=n) for n, rows in months.items()]
    alone = [judgeviz.read_study(rows[0]) for rows in months.values()]
    assert judgeviz.compare_studies(*alone)[0].outcome == "worse"
    assert judgeviz.compare_studies(*studies)[0].outcome == "unknown"
    for study in studies:
        Workspace(tmp_path).save(study)
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/compare?study=April&against=March")
        expect(analyst.page.locator(".jv-lead")).to_contain_text("The data cannot tell whether")


def test_a_rerun_starts_from_the_settings_that_the_judge_had(
    analyst, start_dashboard, file, tmp_path
):
    items = pd.DataFrame({"response": [f"This is answer {n}." for n in range(40)]})
    task = {"prompt": "Rate this from 1 to 5: {response}"}
    with mock_server() as mock:
        mock.answer = lambda body: says(str(len(mock.bodies) % 5 + 1), top=None)
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["mine"]\n', "config.toml")
        spec = {"items": items, "judges": ["mine on mock"], "task": task, "name": "replies"}
        spec |= {"method": "generate", "max_new_tokens": 512, "runs": 1}
        judgeviz.run(spec, tmp_path / "studies" / "replies")
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/distributions?study=replies")
            analyst.press("Rerun this judge with other settings")
            analyst.click("Advanced")
            expect(analyst.page.get_by_label("Longest answer, in tokens")).to_have_value("512")
