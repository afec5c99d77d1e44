import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import read_study
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.study.held_out import held_out
from tests.support.mock_server import error, mock_server, says

MODEL = "SmolLM2-135M-Instruct"
A_REAL_RUN = 400_000  # Milliseconds. A local model gives way to whatever else is running.


def replace_choice(analyst, label, option):
    box = analyst.page.get_by_test_id("stMultiSelect").filter(has_text=label).last
    box.get_by_role("button", name="Clear all").click()
    analyst.settle()
    analyst.choose(label, option)


@pytest.mark.slow
def test_a_real_rerun_survives_a_page_change_and_a_killed_dashboard(
    new_tab, start_dashboard, tmp_path
):
    analyst = new_tab()
    page = analyst.page
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/rerun?judge={MODEL}&part=Other+settings")
        expect(page.get_by_test_id("stCode")).to_contain_text("one whole number from 1 to 10.")
        expect(page.locator(".jv-tiles")).to_contain_text(
            re.compile(r"Model calls\s+100.*Time", re.S)
        )
        analyst.press("Save a copy and start")
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        expect(page.get_by_role("status")).to_contain_text("under way")

        analyst.go_to("Data")
        expect(page.locator(".jv-lead")).to_contain_text("Bring your own")
        analyst.go_to("Rerun")
        chart = page.locator(".js-plotly-plot").last
        expect(chart).to_contain_text("New: 1-10", timeout=A_REAL_RUN)
        expect(chart).to_contain_text("Before: 0-9")
        link = page.url.removeprefix(server.url)
        server.kill()

    with start_dashboard(tmp_path) as server:
        later = new_tab()
        later.visit(server.url + link)
        expect(later.page.get_by_text("Done · 100 calls")).to_be_visible(timeout=A_REAL_RUN)
        later.go_to("Overview")
        expect(later.page.locator(".jv-heading")).to_contain_text("49 conditions")


def test_a_new_temperature_appears_at_once(analyst, url):
    analyst.visit(f"{url}/distributions")
    analyst.choose("Condition", "flan-t5-base · 1-5")
    analyst.press("Rerun this judge")
    replace_choice(analyst, "Ranges", "1-5")
    expect(analyst.page.get_by_role("status")).to_contain_text("has all of this already")
    replace_choice(analyst, "Temperatures", "1.5")
    analyst.press("Save a copy and start")

    expect(analyst.page.get_by_text("from stored probabilities, with no model")).to_be_visible()
    for shown in ("flan-t5-base", "Before: 1-5 · T 0.7", "New: 1-5 · T 1.5"):
        expect(analyst.page.locator(".js-plotly-plot")).to_contain_text(shown)


@pytest.mark.slow
def test_uploaded_items_pick_their_task_and_a_missing_model_gets_its_remedy(
    analyst, url, file, tmp_path
):
    page = analyst.page
    analyst.visit(f"{url}/rerun?part=Other+settings")
    analyst.switch("An upload")
    analyst.upload(file("id,original,translation\n1,Hallo,Hello\n"), "A table")
    expect(page.get_by_test_id("stCode")).to_contain_text("Source: Hallo\nTranslation: Hello")

    page.get_by_test_id("stMultiSelect").filter(has_text="Models").get_by_role(
        "button", name="Clear all"
    ).click()
    analyst.settle()
    page.get_by_role("combobox", name="Models").fill(str(tmp_path / "no-model"))
    page.keyboard.press("Enter")
    analyst.leave_the_box()
    analyst.press("Save a copy and start")

    expect(page.get_by_role("alert")).to_contain_text("could not be loaded", timeout=A_REAL_RUN)
    expect(page.get_by_role("button", name="Resume")).to_be_visible()


def uploaded_scores(file, judge):
    """A judge that says 4 to nearly everything, on 40 of the bundled reviews."""
    reviews = pd.read_csv(BUNDLED_STUDY.with_suffix(".csv"))[::5]
    table = pd.DataFrame({"item": range(40), "judge": judge, "response": reviews["review"].array})
    table = table.assign(
        score=[4] * 39 + [5], gold=1 + table["item"] // 8, reasoning="It sounds fine to me."
    )
    return file(table.to_csv(index=False), "mine.csv")


def test_an_upload_is_rerun_on_its_own_judge_and_what_failed_is_retried(
    new_tab, start_dashboard, file, tmp_path
):
    analyst, scores = new_tab(), uploaded_scores(file, "m")
    page, down = analyst.page, {pd.read_csv(scores)["response"][7]}
    with mock_server() as mock:
        mock.answer = lambda body: (
            error(500, "Down")
            if any(t in body["messages"][0]["content"] for t in down)
            else says("4")
        )
        file(
            f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["other", "m"]\nretries = 0\n',
            "config.toml",
        )
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/data")
            analyst.upload(scores)
            analyst.press("Open study")
            analyst.go_to("Ranges")
            analyst.press("Set up the experiment")
            expect(page.get_by_test_id("stCode").first).to_contain_text(
                "Rate the quality of a response."
            )
            analyst.press("Try one call first")
            expect(
                page.get_by_role("status").filter(has_text="Read as the score: 4.")
            ).to_be_visible()
            analyst.press("Save a copy and start")
            expect(page.get_by_text('because the server kept failing on it: "7"')).to_be_visible()
            assert {body["model"] for body in mock.bodies} == {"m"}

            down.clear()
            mock.bodies.clear()
            analyst.press("Retry 18")
            expect(page.get_by_text("720 of 720 decisions scored")).to_be_visible()
            expect(
                page.get_by_role("status").filter(has_text="has all of this already")
            ).to_be_visible()
            assert len({body["messages"][0]["content"] for body in mock.bodies}) == 6
            analyst.go_to("Ranges")
            expect(page.locator(".jv-lead")).to_contain_text("places the same items")


def test_a_judge_that_cannot_be_called_is_not_swapped_for_another(analyst, url, file):
    analyst.visit(f"{url}/data")
    analyst.upload(uploaded_scores(file, "our-grader"))
    analyst.press("Open study")
    analyst.go_to("Noise")
    analyst.press("Set up the experiment")
    expect(analyst.page.get_by_text('does not say how to call "our-grader"')).to_be_visible()
    expect(analyst.page.get_by_text("Choose at least one model")).to_be_visible()


@pytest.mark.slow
def test_a_prompt_is_edited_and_judged_on_items_that_were_never_shown(analyst, url, file):
    page, scores = analyst.page, uploaded_scores(file, f"HuggingFaceTB/{MODEL}")
    study = read_study(scores)
    hidden, workable = (study.items[held_out(study) == side] for side in (True, False))
    analyst.visit(f"{url}/data")
    analyst.upload(scores)
    analyst.press("Open study")
    analyst.go_to("Rerun")
    analyst.switch("Improve the prompt")
    expect(page.locator(".jv-items")).to_contain_text("It sounds fine to me.")
    analyst.type("Name", "satisfaction")
    analyst.type("Instructions", "Rate how satisfied the customer is.")
    analyst.choose("Worked examples", workable.index[0])
    expect(page.get_by_test_id("stCode")).to_contain_text(
        f"Example 1\nResponse: {workable['response'].iloc[0]}"
    )
    analyst.press("Save a copy and start")

    expect(page.get_by_text("39 of 39 decisions scored")).to_be_visible(timeout=A_REAL_RUN)
    expect(page.locator(".jv-lead")).to_contain_text(f"on {len(hidden)} items that it never saw")
    expect(page.get_by_test_id("stCode").first).to_contain_text(
        "+ Rate how satisfied the customer is."
    )
    assert not [text for text in hidden["response"] if text in page.locator("body").text_content()]
