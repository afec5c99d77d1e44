import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

APP = Path(__file__).parents[2] / "app.py"
STREAMLIT = [
    sys.executable,
    "-m",
    "streamlit",
    "run",
    str(APP),
    "--server.headless=true",
    "--server.port",
]


def test_it_opens_on_the_verdict_and_calls_no_other_host(analyst, url):
    page, requested = analyst.page, []
    page.on("request", lambda request: requested.append(request.url))
    analyst.visit(url)

    expect(page.locator(".jv-lead h2")).to_contain_text("Use SmolLM2-1.7B-Instruct")
    expect(page.locator(".jv-heading")).to_contain_text("model-labelled gold")
    expect(page.locator(".jv-grid th.metric")).to_have_text(
        ["Kurtosis", "Utilization", "Self alpha"]
    )
    expect(page.locator(".jv-grid td.cell")).to_have_count(3 * 48)
    expect(page.locator(".jv-ranking .spark")).to_have_count(40)
    page.set_viewport_size({"width": 1280, "height": 800})
    for first_screen in (".jv-lead", ".jv-scorecard", ".jv-grid table"):
        expect(page.locator(first_screen)).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=0.99)
    analyst.press("Open a public study")
    expect(page.get_by_role("tab", name="Public data")).to_have_attribute("aria-selected", "true")
    assert all(address.startswith((url, "data:", "blob:")) for address in requested)


@pytest.mark.slow
def test_filters_hold_across_pages_and_in_the_url(new_tab, url):
    analyst, colleague = new_tab(), new_tab()
    analyst.visit(url)
    analyst.choose("Judges", "flan-t5-base")
    expect(analyst.page.locator(".jv-lead h2")).to_contain_text("flan-t5-base")
    analyst.go_to("Distributions")
    analyst.choose("Slice by", "category")
    analyst.choose("Keep", "hotel")

    colleague.visit(analyst.page.url)

    expect(colleague.page.locator(".jv-heading")).to_contain_text("6 of 48 conditions")
    expect(colleague.page.locator(".jv-lead")).to_contain_text("That is on 40 items")


@pytest.mark.slow
def test_a_confusion_cell_opens_its_items_again_after_closing(analyst, url):
    analyst.visit(f"{url}/distributions?judge=SmolLM2-1.7B-Instruct&scale=1-5")
    for _ in range(2):
        dialog = analyst.click_mark(chart=2, index=0)
        expect(dialog).to_contain_text(re.compile('says "1" and gold "0.19"'))
        analyst.page.keyboard.press("Escape")
        expect(dialog).to_have_count(0)
        analyst.settle()


@pytest.mark.parametrize("path", ["distributions", "overview"])
@pytest.mark.slow
def test_a_deep_link_to_a_server_that_has_just_started(analyst, start_dashboard, tmp_path, path):
    with start_dashboard(tmp_path, STREAMLIT) as server:
        analyst.visit(f"{server.url}/{path}?judge=SmolLM2-360M&scale=1-5&scale=0-9")

        expect(analyst.page.locator(".jv-heading")).to_contain_text("2 of 48 conditions")
        expect(analyst.page.locator(".js-plotly-plot").first).to_be_visible()
        expect(analyst.page.get_by_test_id("stTopNavLink").first).to_contain_text("Overview")
        expect(analyst.page).to_have_url(re.compile("judge=SmolLM2-360M"))
        expect(analyst.page.get_by_text("Page not found")).to_have_count(0)


def test_sign_in_holds_on_a_deep_link(analyst, start_dashboard, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text('[auth]\ncookie_secret = "for a test"\n')
    (tmp_path / "config.toml").write_text('[access]\ndomains = ["example.org"]\n')
    with start_dashboard(tmp_path, STREAMLIT) as server:
        analyst.visit(f"{server.url}/data")

        expect(analyst.page.get_by_role("button", name="Sign in")).to_be_visible()
        expect(analyst.page.get_by_text("Customer reviews")).to_have_count(0)


def test_the_keyboard_alone_reads_a_bars_items_and_pins_a_chart(analyst, start_dashboard, tmp_path):
    page, keys = analyst.page, analyst.page.keyboard

    def tab_to(name):
        target = page.get_by_role("button", name=name).first
        for _ in range(60):
            keys.press("Tab")
            if target.evaluate("own => own === document.activeElement"):
                keys.press("Enter")
                return analyst.settle()
        pytest.fail(f"Tab never reached {name}")

    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/distributions?judge=flan-t5-base&scale=3-7")
        tab_to(re.compile("Pin$"))
        tab_to("pin it")
        expect(page).to_have_url(re.compile("study=Customer"))
        analyst.settle()
        tab_to("Read these items")
        expect(page.get_by_role("dialog")).to_contain_text('scored "3"')


def test_filters_stay_in_the_link_when_a_page_is_left_before_its_widgets_load(analyst, url):
    page = analyst.page
    page.route("**/Multiselect*.js", lambda route: None)
    page.goto(f"{url}/noise?judge=SmolLM2-135M", wait_until="commit")
    expect(page.locator(".jv-lead")).to_be_visible()
    analyst.go_to("Review")
    expect(page.locator(".jv-lead")).to_contain_text("Which judge")
    expect(page).to_have_url(f"{url}/review?judge=SmolLM2-135M")


def test_a_choice_follows_the_analyst_and_a_default_does_not(analyst, url):
    page, chosen = analyst.page, "flan-t5-base \u00b7 0-9"
    condition = page.get_by_role("combobox", name="Condition")
    analyst.visit(f"{url}/noise?judge=flan-t5-base&judge=SmolLM2-1.7B-Instruct&scale=1-5&scale=0-9")
    expect(condition).to_have_value("flan-t5-base \u00b7 1-5")
    analyst.go_to("Fix")
    expect(condition).to_have_value("SmolLM2-1.7B-Instruct \u00b7 0-9")
    analyst.choose("Condition", "flan-t5-base \u00b7 1-5")
    expect(page.get_by_role("combobox", name="Range")).to_have_value("1-5")
    analyst.choose("Condition", chosen)
    analyst.go_to("Distributions")
    expect(condition).to_have_value(chosen)
