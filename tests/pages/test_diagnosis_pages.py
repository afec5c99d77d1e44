import pytest
from playwright.sync_api import expect

JUDGES = "judge=flan-t5-base&judge=SmolLM2-360M-Instruct&judge=SmolLM2-360M"


@pytest.mark.parametrize("name", ["ranges", "reliability", "noise"])
def test_no_view_of_the_bundled_study_is_empty(analyst, url, name):
    page = analyst.page
    analyst.visit(f"{url}/{name}?{JUDGES}")
    views = page.locator(".st-key-part").get_by_role("radio")
    expect(views.first).to_be_visible()  # The browser loads a kind of widget on its first use.
    answers = set()
    for index in range(views.count()):
        views.nth(index).click()
        analyst.settle()
        expect(page.locator(".js-plotly-plot, .jv table").first).to_be_visible()
        expect(page.get_by_role("button", name="Set up the experiment")).to_have_count(0)
        answers.add(page.locator(".jv-lead").inner_text())
    assert len(answers) == views.count() >= 3


@pytest.mark.slow
def test_a_missing_experiment_is_set_up_by_one_button(analyst, url):
    analyst.visit(f"{url}/noise?judge=SmolLM2-135M-Instruct&scale=1-5")
    analyst.press("Set up the experiment")
    expect(analyst.page.get_by_role("status").first).to_contain_text("the response to noise")
    expect(analyst.page.get_by_role("button", name="Save a copy and start")).to_be_visible()


@pytest.mark.slow
def test_pairwise_verdicts_show_how_often_the_order_flips_them(analyst, url, public_data):
    analyst.visit(f"{url}/data")
    analyst.upload(public_data / "mtbench" / "gpt4_verdicts.csv")
    analyst.press("Open study")
    analyst.go_to("Reliability")
    analyst.page.get_by_role("radio", name="Order of a pair").click()
    expect(analyst.page.locator(".jv-lead")).to_contain_text("16%")
