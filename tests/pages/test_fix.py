import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import apply_recipe, read_study, save_study
from judgeviz.resources import BUNDLED_STUDY
from tests.support.probabilities import probability_scores

JUDGE = "judge=SmolLM2-360M-Instruct&scale=1-5"


def test_a_fix_is_judged_and_its_saved_recipe_gives_the_pages_scores(analyst, url, tmp_path):
    page = analyst.page
    analyst.visit(f"{url}/fix?{JUDGE}")
    expect(page.locator(".jv-lead")).to_contain_text("Choose a fix")
    analyst.choose("Which score to use", "Expected score")
    expect(page.locator(".jv-lead")).to_contain_text("makes the judge better")
    analyst.choose("Which score to use", "One draw")
    page.get_by_role("slider", name="Temperature").press("End")
    expect(page.locator(".jv-lead")).to_contain_text("makes the judge worse")
    expect(page).to_have_url(re.compile("heat=10"))
    analyst.choose("Map to gold", "Isotonic")
    expect(page.get_by_text("Each item is held out")).to_be_visible()

    recipe, scores = (
        analyst.download(page.get_by_role("button", name=name), tmp_path / name)
        for name in ("Save the recipe", "Download its scores")
    )
    shown = pd.read_csv(scores)
    assert (
        shown["score"].tolist() == apply_recipe(recipe, read_study(BUNDLED_STUDY))["score"].tolist()
    )
    assert shown["score"].nunique() > 1

    button = page.get_by_role("button", name="Download the held-out scores")
    held_out = pd.read_csv(analyst.download(button, tmp_path / "held-out.csv"))
    spearman = held_out["spearman_score"].corr(held_out["spearman_gold"])
    expect(page.locator(".jv-lead")).to_contain_text(
        re.compile(rf"Spearman goes from \S+ to {spearman:.2f}")
    )


def test_the_tuner_on_uploaded_log_probabilities(analyst, url, tmp_path):
    page = analyst.page
    probability_scores(60).to_csv(tmp_path / "scores.csv", index=False)
    analyst.visit(f"{url}/data")
    analyst.upload(tmp_path / "scores.csv")
    analyst.press("Open study")
    analyst.go_to("Fix")
    expect(page.get_by_role("slider", name="Temperature")).to_be_enabled()
    analyst.switch("Tuner")
    analyst.choose("Aim for", "MAE")
    analyst.press("Find the best fix")
    expect(page.locator(".jv-lead")).to_contain_text("Use judge-0")
    analyst.click("Would more labels help?")
    expect(page.locator(".js-plotly-plot").last).to_contain_text("Gain in MAE, on 60 items")


@pytest.mark.slow
def test_the_corrected_mean_and_the_trained_adapters(analyst, url):
    page = analyst.page
    analyst.visit(f"{url}/fix?part=Corrected+mean&by=category&{JUDGE}")
    expect(page.locator(".jv-lead")).to_contain_text("The corrected mean score is 50.00")
    expect(page.locator(".js-plotly-plot")).to_contain_text("restaurant")
    analyst.switch("Training")
    expect(page.locator(".jv-lead")).to_contain_text("Compared with plain training")
    expect(page.locator(".js-plotly-plot").filter(has_text="0-9 (new)")).to_have_count(1)
    expect(page.get_by_role("button", name="Save a copy and train")).to_be_visible()


def test_typed_prices_are_saved_with_the_study(analyst, start_dashboard, tmp_path):
    page, folder = analyst.page, tmp_path / "studies" / "two"
    table = pd.DataFrame({"item": range(40), "score": [0, 1] * 20, "gold": [0, 1] * 20})
    study = read_study(pd.concat([table.assign(judge=judge) for judge in ("low", "high")]))
    save_study(study.described(name="two"), folder)
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/fix?study=two&part=Cheapest&bar=0.9")
        analyst.type("high", "5")
        expect(page.get_by_text("no price, so they were left out: low")).to_be_visible()
        analyst.type("low", "2")
        expect(page.locator(".jv-lead")).to_contain_text("is low, asked once")
        expect(page.locator(".js-plotly-plot")).to_contain_text("on 40 labelled items")
        assert read_study(folder).review.prices == {"high": 5, "low": 2}
        analyst.type("low", "")
        expect(page.locator(".jv-lead")).to_contain_text("is high, asked once")
        assert read_study(folder).review.prices == {"high": 5}


def test_an_assistant_acts_at_once_and_stays_on_another_range(analyst, url):
    page = analyst.page
    analyst.visit(f"{url}/fix?judge=SmolLM2-360M-Instruct&readout=Greedy")
    analyst.choose("Range", "1-5")
    analyst.click("Advanced: top-p and contrast")
    analyst.choose("Contrast with", "SmolLM2-135M-Instruct")
    expect(page.get_by_text("To show the fix alone, Before is")).to_be_visible()
    expect(
        page.get_by_role("cell", name="contrasted with SmolLM2-135M-Instruct · 1-5")
    ).to_be_visible()
    analyst.choose("Range", "2-6")
    expect(
        page.get_by_role("cell", name="contrasted with SmolLM2-135M-Instruct · 2-6")
    ).to_be_visible()


def test_a_finding_starts_the_tuner_on_its_own_goal(analyst, url):
    analyst.visit(f"{url}/?judge=flan-t5-base&scale=1-100")
    analyst.page.locator('[data-line="agreement"]').get_by_role("button", name="Find a fix").click()
    expect(analyst.page.locator(".jv-lead")).to_contain_text("MAE goes from")
    expect(analyst.page).to_have_url(re.compile("judge=flan-t5-base"))
