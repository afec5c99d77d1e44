"""Saved studies on the pages: the trash, damage, later gold, a colleague's edits and new scores."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import read_study
from judgeviz.analysis.audit import ConditionAudit
from judgeviz.metrics.table import METRICS
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.storage.workspace import Workspace
from judgeviz.study.review import Pin
from tests.support.loopback import dashboard
from tests.support.probabilities import probability_scores


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    with dashboard(folder) as server:
        yield server.url, Workspace(folder)


def save(workspace, name, table=None):
    table = pd.DataFrame({"item": list("abc"), "score": [1, 3, 5]}) if table is None else table
    return workspace.study(workspace.save(read_study(table, scale="1-5").described(name=name)))


def row(page, name):
    return page.locator('[class*="st-key-study_row"]').filter(has_text=name)


def test_a_second_click_deletes_nothing_more_and_the_trash_restores(analyst, served):
    (url, workspace), page = served, analyst.page
    for name in ("first", "second"):
        save(workspace, name)
    analyst.visit(f"{url}/data")
    page.get_by_role("tab", name="Studies").click()
    row(page, "first").get_by_role("button", name="Delete").click()
    analyst.settle()
    box = page.get_by_role("button", name="Move it to the trash").bounding_box()
    for _ in range(3):
        page.mouse.click(box["x"] + 20, box["y"] + 10)
        analyst.settle()
    assert ("first" in workspace.names(), "second" in workspace.names()) == (False, True)

    page.keyboard.press("Escape")
    row(page, "first").get_by_role("button", name="Restore").click()
    expect(page.locator("h1")).to_have_text("first")
    assert workspace.trash.entries() == []


def test_a_study_that_a_colleague_deletes_is_not_swapped_in_silence(analyst, served):
    (url, workspace), page = served, analyst.page
    save(workspace, "fleeting")
    analyst.visit(f"{url}/?study=fleeting")
    page.get_by_test_id("stTopNavSection").filter(has_text="Decide").first.click()
    links = page.get_by_test_id("stTopNavDropdownLink")
    expect(links.filter(has_text="Systems").first).to_have_css("opacity", "0.55")
    expect(links.filter(has_text="Review").first).to_have_css("opacity", "1")
    workspace.delete("fleeting")
    links.filter(has_text="Review").first.click()
    expect(page.locator(".jv-notice.warning")).to_contain_text('"fleeting" has been deleted')
    workspace.erase(*workspace.trash.entries())


def test_the_grid_of_one_study_does_not_shape_the_next(analyst, served):
    (url, workspace), page = served, analyst.page
    save(
        workspace,
        "bare",
        pd.DataFrame({"judge": ["a", "b"] * 20, "score": [1, 2, 4, 5] * 10, "item": range(40)}),
    )
    analyst.visit(url)
    analyst.choose("Study", "bare")
    expect(page.locator(".jv-grid th.metric")).to_have_text(["Kurtosis", "Scale utilization"])
    analyst.choose("Study", "Customer reviews (bundled)")
    expect(page.locator(".jv-grid th.metric")).to_have_text(
        ["Kurtosis", "Utilization", "Self alpha"]
    )


def test_a_damaged_part_is_named_and_the_rest_opens(analyst, served):
    (url, workspace), page = served, analyst.page
    part = next((save(workspace, "torn", probability_scores(40)).path / "parts").glob("gold-*"))
    part.write_bytes(part.read_bytes()[:50])
    analyst.visit(f"{url}/?study=torn")
    expect(page.get_by_role("alert")).to_contain_text(part.name)
    analyst.press("Open the rest")
    expect(page.locator(".jv-lead")).to_contain_text("Without people's labels")
    expect(page.get_by_role("status").first).to_contain_text(part.name)


def test_gold_joins_the_saved_study_twice_and_a_correction_is_asked_about(analyst, served, file):
    (url, workspace), page = served, analyst.page
    folder = save(workspace, "rated")
    for name, ratings in (("one.csv", "a,1\nb,3\nc,5\n"), ("two.csv", "a,2\n")):
        analyst.visit(f"{url}/data?study=rated")
        analyst.upload(file(f"item,gold\n{ratings}", name), "Gold")
        analyst.click("add them to it")
        analyst.type("Who gave these ratings?", "QA")
        if name == "two.csv":
            expect(page.get_by_role("button", name="Add to the study")).to_have_count(0)
            analyst.answer("The same person's corrections")
        analyst.press("Add to the study")
        expect(page.locator(".jv-heading")).to_contain_text(
            re.compile(r"rated\s.*gold on 1-5", re.S)
        )

    study = folder.read()
    assert (study.name, study.gold_for(None).means.tolist()) == ("rated", [2, 3, 5])
    assert study.earlier_gold[["item", "rater", "score"]].to_numpy().tolist() == [["a", "QA", 1]]
    assert [name for name in workspace.names() if "rated" in name] == ["rated"]


def test_an_edit_that_was_opened_before_keeps_a_colleagues_note(analyst, served):
    (url, workspace), page = served, analyst.page
    pin = Pin(title="Shape", note="Old.", page="overview", figure={"data": [], "layout": {}})
    (folder := save(workspace, "pinned")).change_review(lambda review: review.pinned(pin))
    analyst.visit(f"{url}/review?study=pinned")
    analyst.press("Edit")
    page.keyboard.press("Escape")
    folder.change_review(lambda review: review.edited(pin, "Shape", "Theirs."))
    analyst.press("Edit")
    page.get_by_label("Title").fill("Mine")
    analyst.press("Save")
    expect(page.locator(".jv-pin h3")).to_contain_text("Mine")
    assert [(pin.title, pin.note) for pin in folder.review().pins] == [("Mine", "Theirs.")]


def test_the_tuners_answer_stays_when_a_judge_arrives(analyst, served):
    (url, workspace), page = served, analyst.page
    scores = probability_scores(60, judges=2)
    folder = save(workspace, "growing", scores[:60])
    analyst.visit(f"{url}/fix?study=growing&part=Tuner")
    analyst.press("Find the best fix")
    expect(page.locator(".jv-lead")).to_contain_text("Spearman")
    answer = page.locator(".jv-lead").inner_text()

    folder.append(read_study(scores[60:], scale="1-5"), folder.read().origins[0])
    page.keyboard.press("r")
    analyst.switch("Tuner")
    expect(page.locator(".jv-heading")).to_contain_text("2 judges")
    expect(page.get_by_role("status")).to_contain_text("have changed since this search")
    assert page.locator(".jv-lead").inner_text() == answer
    analyst.press("Find the best fix")
    expect(page.get_by_role("status")).to_have_count(0)


def test_pages_show_one_estimate_and_interval_for_one_thing(analyst, served):
    (url, _), page = served, analyst.page
    chosen = "judge=135M+%2B+LoRA&scale=1-5"
    study = read_study(BUNDLED_STUDY)
    (condition,) = (
        c for c in study.design.plain if (c.judge, str(c.scale)) == ("135M + LoRA", "1-5")
    )
    found = ConditionAudit(study, condition).metrics

    def shown(address, where, *names):
        analyst.visit(f"{url}/{address}")
        for name in names:
            metric = METRICS[name]
            figure = re.escape(metric.text(found[name])), re.escape(metric.interval(found[name]))
            expect(page.locator(where).last).to_contain_text(re.compile(r"\s*\(?".join(figure)))

    shown(f"?{chosen}", ".jv-ranking", "spearman", "kurtosis", "utilization", "mae", "self_alpha")
    shown(f"distributions?{chosen}", ".jv-tiles", "kurtosis", "utilization", "mae")
    shown(f"reliability?{chosen}", ".jv-lead", "self_alpha")
    shown(f"ranges?{chosen}&part=Kurtosis+guide", ".jv-table", "kurtosis", "spearman")
    shown(
        f"fix?{chosen}&map=Quantiles",
        ".jv-table >> nth=0",
        "spearman",
        "kurtosis",
        "utilization",
        "mae",
    )
