import pytest
from playwright.sync_api import expect

from tests.support.awkward import awkward_scores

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


def test_a_link_opens_on_its_condition_or_says_what_that_one_lacks(analyst, url):
    lead = analyst.page.locator(".jv-lead")
    analyst.visit(f"{url}/noise?{JUDGES}&scale=1-5&condition=SmolLM2-360M-Instruct+·+1-5")
    expect(lead).to_contain_text("SmolLM2-360M-Instruct · 1-5 notices noise")
    analyst.visit(f"{url}/noise?{JUDGES}&scale=1-5&condition=SmolLM2-360M+·+1-5")
    expect(lead).to_contain_text("SmolLM2-360M · 1-5 does not have that yet")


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
    analyst.switch("Order of a pair")
    expect(analyst.page.locator(".jv-lead")).to_contain_text("16%")


@pytest.mark.parametrize("items", [20, pytest.param(300, marks=pytest.mark.slow)])
def test_every_view_answers_on_an_awkward_study(analyst, url, file, items):
    page, answers = analyst.page, {}
    analyst.visit(f"{url}/data")
    analyst.upload(file(awkward_scores(items).to_csv(index=False), "awkward.csv"))
    analyst.change()
    analyst.type("Gold's scale", "1-5")
    analyst.press("Open study")
    for name in ("Ranges", "Reliability", "Noise", "Fix"):
        analyst.go_to(name)
        views = page.locator(".st-key-part").get_by_role("radio")
        expect(views.first).to_be_visible()
        for view in views.all():
            view.click()
            analyst.settle()
            answers[view.inner_text()] = page.locator(".jv-lead").first.inner_text()
    assert "places the same items" not in answers["Width and shift"]
    assert "with 3 levels" in answers["Number of levels"]
    assert "notices noise (typos)" in answers["Damaged answers"]
    assert not answers["Harmless changes"].startswith("A harmless change")
    assert answers["Try a fix"].startswith("Choose a fix.")


def test_a_columns_values_stand_side_by_side(analyst, url):
    analyst.visit(f"{url}/distributions?judge=flan-t5-base&scale=1-100&slice=category&apart=true")
    chart = analyst.page.locator(".js-plotly-plot").first
    expect(chart).to_contain_text("app (40)")
    expect(chart).to_contain_text("1\u201310")
