import re

from playwright.sync_api import expect

from judgeviz import Scale
from tests.support.function_judges import Planted, items_for
from tests.support.mock_server import mock_server, says

PROMPT = "Rate the response from 1 to 5.\nQuestion: {prompt}\nResponse: {response}"


def test_one_button_leads_from_a_table_and_a_pasted_prompt_to_filled_pages(
    new_tab, start_dashboard, file, tmp_path
):
    analyst, judge = new_tab(), Planted(fault="markdown", spread=0.03)
    page = analyst.page

    def answer(body):
        asked = re.fullmatch(
            r"(?s).* to (\d+)\.\nQuestion: (.*)\nResponse: (.*)", body["messages"][-1]["content"]
        )
        score = judge({"prompt": asked[2], "response": asked[3]}, Scale(1, int(asked[1])))
        return says(f"Score: {score:g}", top=None)

    with mock_server() as mock:
        mock.answer, mock.models = answer, ["grader"]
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
                ("Reliability", "Asked again"),
                ("Noise", "notices"),
            ):
                analyst.go_to(title)
                expect(page.locator(".js-plotly-plot").first).to_be_visible()
                expect(page.locator(".jv-lead")).to_contain_text(said)
