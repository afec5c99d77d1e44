import re

from playwright.sync_api import expect

import judgeviz
from judgeviz import Scale
from judgeviz.storage.workspace import Workspace
from tests.support.function_judges import Planted, items_for
from tests.support.loopback import JUDGEVIZ
from tests.support.mock_server import mock_server, says

PROMPT = "Rate the response from 1 to 5.\nQuestion: {prompt}\nResponse: {response}"


def served(judge):
    def answer(body):
        asked = re.fullmatch(
            r"(?s).* to (\d+)\.\nQuestion: (.*)\nResponse: (.*)", body["messages"][-1]["content"]
        )
        score = judge({"prompt": asked[2], "response": asked[3]}, Scale(1, int(asked[1])))
        return says(f"Score: {score:g}", top=None)

    return answer


def test_one_button_leads_from_a_table_and_a_pasted_prompt_to_filled_pages(
    new_tab, start_dashboard, file, tmp_path
):
    analyst = new_tab()
    page = analyst.page
    with mock_server() as mock:
        mock.answer, mock.models = served(Planted(fault="markdown", spread=0.03)), ["grader"]
        file(f'[servers.mock]\nurl = "{mock.url}"\n', "config.toml")
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/rerun")
            analyst.upload(file("prompt,response\nIs it the wrong file?,Yes it is.\n"), "A table")
            analyst.type("System message", "You are strict.")
            analyst.type("Prompt", PROMPT)
            analyst.upload(file(items_for("graded", 40).to_csv(index=False), "mine.csv"), "A table")
            analyst.go_to("Data")
            analyst.go_to("Rerun")
            analyst.press("List the models on mock")
            analyst.choose("Model or function", "grader on mock")
            expect(page.get_by_test_id("stCode")).to_contain_text("Question: Tell me about topic")
            analyst.press("Check this judge")

            expect(page.get_by_text(re.compile("^Done"))).to_be_visible(timeout=120_000)
            expect(page.locator(".jv-scorecard")).to_contain_text("swayed by Markdown")
            expect(page.get_by_text(f"Done · {len(mock.bodies)} calls")).to_be_visible()
            assert {body["messages"][0]["content"] for body in mock.bodies} == {"You are strict."}
            for title, said in (
                ("Ranges", "range"),
                ("Reliability", "changes its score"),
                ("Noise", "notices"),
            ):
                analyst.go_to(title)
                expect(page.locator(".js-plotly-plot").first).to_be_visible()
                expect(page.locator(".jv-lead")).to_contain_text(said)


def test_a_folder_that_is_opened_takes_the_check_itself(analyst, start_dashboard, file, tmp_path):
    folder, page = tmp_path / "elsewhere" / "mine", analyst.page
    judgeviz.add(folder, items_for("graded", 30).assign(score=[2, 3, 4] * 10), scale="1-5")
    with mock_server() as mock:
        mock.answer = served(Planted(spread=0))
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["grader"]\n', "config.toml")
        with start_dashboard(tmp_path, [*JUDGEVIZ[:3], str(folder), *JUDGEVIZ[3:]]) as server:
            analyst.visit(f"{server.url}/rerun")
            analyst.type("Prompt", PROMPT)
            analyst.choose("Model or function", "grader on mock")
            analyst.press("Check this judge")
            expect(page.get_by_text(re.compile("^Done"))).to_be_visible(timeout=120_000)
            analyst.visit(f"{server.url}/data")
            page.get_by_role("tab", name="Studies").click()
            expect(page.get_by_role("button", name="Download")).to_have_count(2)
            expect(page.get_by_role("button", name="Delete")).to_have_count(0)
    assert len(judgeviz.read_study(folder).decisions) == 30 + len(mock.bodies)
    assert Workspace(tmp_path).names() == {}


def test_an_unchecked_line_starts_a_check_and_the_prompt_is_offered_for_the_next_file(
    new_tab, start_dashboard, file, tmp_path
):
    analyst = new_tab()
    page = analyst.page
    with mock_server() as mock:
        mock.answer = served(Planted(spread=0))
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["grader"]\n', "config.toml")
        once = {"name": "replies", "judges": ["grader on mock"], "method": "generate", "runs": 1}
        task, folder = {"name": "mine", "prompt": PROMPT}, tmp_path / "studies" / "replies"
        judgeviz.run(once | {"items": items_for("graded", 40), "task": task}, folder)
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/?study=replies")
            expect(page.locator(".jv-lead")).to_contain_text("grader on mock")
            repeats = page.locator('[data-line="repeats"]')
            expect(repeats).to_have_attribute("data-status", "unchecked")
            repeats.get_by_role("button", name="Check it").click()
            analyst.press("Check this judge")
            expect(page.get_by_text(re.compile("^Done"))).to_be_visible(timeout=120_000)
            expect(repeats).to_have_attribute("data-status", "pass")
            study = judgeviz.read_study(folder)
            assert len(study.decisions) == len(mock.bodies)
            assert [str(c.scale) for c in study.design.plain] == ["1-5", "1-10"]

            next_day = new_tab()
            next_day.visit(f"{server.url}/rerun")
            next_day.switch("An upload")
            next_day.upload(file("prompt,response\nIs it new?,Yes it is.\n"), "A table")
            next_day.choose("Task", "mine: Rate the response from 1 to 5. Question: {prompt} [...]")
            next_day.choose("Model or function", "grader on mock")
            expect(next_day.page.get_by_test_id("stCode")).to_contain_text("Question: Is it new?")
