"""The Errors page, and the slice and pass mark that every page shares."""

import pytest
from playwright.sync_api import expect

import judgeviz
from judgeviz.ingest.public import read_public_study
from judgeviz.storage.workspace import Workspace
from tests.support.swayed import Responses


@pytest.fixture(scope="module")
def url(tmp_path_factory, start_dashboard, public_data):
    folder = tmp_path_factory.mktemp("workspace")
    Workspace(folder).save_once(read_public_study("llmbar", public_data))
    graded = Responses(3, items=400).graded()
    Workspace(folder).save_once(judgeviz.read_study(graded).described(name="Graded"))
    with start_dashboard(folder) as server:
        yield server.url


def test_pairs_from_the_verdict_to_the_items_and_on_a_slice(analyst, url):
    page, lead = analyst.page, analyst.page.locator(".jv-lead")
    page.set_viewport_size({"width": 1280, "height": 900})
    analyst.visit(f"{url}/?study=LLMBar&judge=ChatGPT&judge=GPT-4")
    expect(page.locator(".jv-lead h2")).to_contain_text("Use GPT-4 · Vanilla")
    page.locator(".jv-ranking").get_by_role("button", name="ChatGPT · Vanilla", exact=True).click()
    expect(page.locator('[data-line="surface"]')).to_contain_text("favours longer answers")
    expect(page.get_by_text("Kurtosis")).to_have_count(0)

    analyst.go_to("Errors")
    analyst.choose("Condition", "ChatGPT · Vanilla")
    expect(lead).to_contain_text("favours longer answers, favours the answer shown first")
    expect(page.locator(".js-plotly-plot").last).to_contain_text("62%")
    expect(page.locator(".js-plotly-plot").last).to_contain_text("32%")
    first = page.locator(".jv-reader article").first
    left, right = (side.bounding_box() for side in first.locator(".sides section").all())
    assert left["y"] == right["y"]
    assert first.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")
    analyst.switch("Where it fails")
    expect(page.get_by_role("row").filter(has_text="Neighbor")).to_contain_text("19%")

    analyst.choose("Slice by", "subset")
    analyst.choose("Keep", "Neighbor")
    analyst.go_to("Distributions")
    analyst.choose("Condition", "ChatGPT · Vanilla")
    expect(page.locator(".jv-heading").first).to_contain_text("LLMBar, where subset is Neighbor")
    expect(page.locator(".tile").filter(has_text="Accuracy")).to_contain_text("19%")
    for title in ("Reliability", "Ranges", "Noise", "Fix", "Review", "Data"):
        analyst.go_to(title)
    expect(page.locator(".jv-heading").first).to_contain_text("419 items")


def test_grades_are_read_as_pass_fail_and_every_view_opens(analyst, url):
    page, lead = analyst.page, analyst.page.locator(".jv-lead")
    analyst.visit(f"{url}/errors?study=Graded&condition=qwen-72b")
    expect(lead).to_contain_text("qwen-72b favours qwen-7b, a model of its own family")
    analyst.choose("Condition", "fair")
    expect(lead).to_contain_text("fair shows no clear bias, and no clearly weak group")
    for part, shown in {
        "Wrong items": "items that it gets wrong",
        "Doubtful gold": "on which every judge disagrees with the labels",
        "Pass mark": "A higher mark passes fewer bad answers",
    }.items():
        analyst.switch(part)
        expect(page.get_by_text(shown)).to_be_visible()

    analyst.choose("Pass from", "3")
    analyst.go_to("Overview")
    analyst.choose("Condition", "narrow")
    expect(page.locator('[data-line="agreement"]')).to_contain_text("It passes 61% of bad answers")
    analyst.press("Find a fix")
    expect(page.locator(".jv-lead")).to_contain_text("false pass goes from", ignore_case=True)


def test_filters_and_a_slice_stay_behind_with_their_study(analyst, url):
    analyst.visit(f"{url}/?study=Graded&judge=fair&slice=topic&value=law&pass_at=3")
    expect(analyst.page.locator(".jv-heading")).to_contain_text(
        "where topic is law, passing from 3"
    )
    analyst.choose("Study", "LLMBar")
    analyst.choose("Study", "Graded")
    expect(analyst.page.locator(".jv-heading")).to_contain_text(
        "400 items · 8 judges · 8 conditions"
    )
    expect(analyst.page).to_have_url(f"{url}/?study=Graded")
