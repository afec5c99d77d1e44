import re

import pytest
from playwright.sync_api import expect

MODEL = "SmolLM2-135M-Instruct"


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
        analyst.visit(f"{server.url}/rerun?judge={MODEL}")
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
        chart = page.locator(".js-plotly-plot")
        expect(chart).to_contain_text("New: 1-10", timeout=120_000)
        expect(chart).to_contain_text("Before: 0-9")
        link = page.url.removeprefix(server.url)
        server.kill()

    with start_dashboard(tmp_path) as server:
        later = new_tab()
        later.visit(server.url + link)
        expect(later.page.get_by_text("Done · 100 of 100 calls")).to_be_visible(timeout=120_000)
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
    analyst.visit(f"{url}/rerun")
    page.get_by_role("radio", name="An upload").click()
    analyst.upload(file("id,original,translation\n1,Hallo,Hello\n"), "A table")
    expect(page.get_by_test_id("stCode")).to_contain_text("Source: Hallo\nTranslation: Hello")

    page.get_by_test_id("stMultiSelect").filter(has_text="Models").get_by_role(
        "button", name="Clear all"
    ).click()
    analyst.settle()
    page.get_by_role("combobox", name="Models").fill(str(tmp_path / "no-model"))
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Models").blur()
    analyst.settle()
    analyst.press("Save a copy and start")

    expect(page.get_by_role("alert")).to_contain_text("could not be loaded", timeout=90_000)
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
