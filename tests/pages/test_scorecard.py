"""The Overview's scorecard, and the report's first page."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import judgeviz
from judgeviz.report.document import html_report
from judgeviz.storage.workspace import Workspace

GOLD = np.random.default_rng(0).integers(1, 6, 120)
JUDGES = {"fair": GOLD, "generous": np.minimum(GOLD + 2, 5)}


def scores(judges, **columns):
    return pd.concat(
        pd.DataFrame({"item": range(120), "judge": name, "score": given, "gold": GOLD} | columns)
        for name, given in judges.items()
    )


def study_of(table, name):
    return judgeviz.read_study(table, scale="1-5", gold_scale="1-5").described(name=name)


@pytest.fixture(scope="module")
def served(tmp_path_factory, start_dashboard):
    workspace = Workspace(folder := tmp_path_factory.mktemp("workspace"))
    by_criterion = [scores({"one": given}, criterion=name) for name, given in JUDGES.items()]
    workspace.save_once(study_of(scores(JUDGES), "two"))
    workspace.save_once(study_of(pd.concat(by_criterion), "criteria"))
    with start_dashboard(folder) as server:
        yield server.url, workspace


def test_the_grid_picks_a_judge_whose_lines_open_its_evidence_and_its_fix(analyst, served):
    page, scale = analyst.page, analyst.page.locator('[data-line="scale"]')
    analyst.visit(f"{served[0]}/?study=two")
    analyst.press("Agrees with people?")
    expect(page.get_by_role("radio", name="Wrong items")).to_be_checked()
    analyst.go_to("Overview")
    expect(scale).to_have_attribute("data-status", "pass")
    page.locator(".jv-grid tr", has_text="generous").get_by_role("button").first.click()
    expect(scale).to_have_attribute("data-status", "fail")
    expect(page).to_have_url(re.compile("condition=generous"))
    expect(page.locator(".jv-lead h2")).to_have_text("Use fair.")

    page.locator('[data-line="agreement"]').get_by_role("button", name="Find a fix").click()
    expect(page.locator(".jv-lead")).to_contain_text("MAE goes from")
    analyst.go_to("Overview")
    analyst.press("Uses the scale?")
    expect(page.locator(".jv-lead").first).to_contain_text('generous gives "5"')


def test_one_judge_has_no_grid_and_one_table_of_its_criteria(analyst, served):
    page = analyst.page
    analyst.visit(f"{served[0]}/?study=criteria")
    expect(page.locator(".jv-grid")).to_have_count(0)
    expect(page.locator(".jv-criteria tbody th")).to_have_text(list(JUDGES))
    for criterion, status in (("generous", "fail"), ("fair", "pass")):
        page.locator(".jv-criteria").get_by_role("button", name=criterion).click()
        expect(page.locator('[data-line="scale"]')).to_have_attribute("data-status", status)
        analyst.settle()


def test_a_note_survives_a_click_outside_and_a_double_click_makes_one_pin(analyst, served):
    (url, workspace), page = served, analyst.page
    analyst.visit(f"{url}/?study=two")
    for note in ("First", "Second"):
        analyst.press(re.compile("Pin$"))
        expect(page.get_by_label("Note")).to_have_value("")
        page.get_by_label("Note").fill(note)
        page.locator(".jv-lead h2").click()
        expect(page.get_by_label("Note")).to_be_hidden()
        analyst.press(re.compile("Pin$"))
        expect(page.get_by_label("Note")).to_have_value(note)
        page.get_by_role("button", name="Pin it").dblclick(delay=40)
        analyst.settle()
    assert [pin.note for pin in workspace.study("two").review().pins] == ["First", "Second"]


def test_a_second_click_that_reaches_the_server_late_makes_no_second_pin(analyst, served):
    (url, workspace), page, sent = served, analyst.page, []

    def relay(socket):
        server = socket.connect_to_server()
        socket.on_message(lambda frame: (sent.append((server, frame)), server.send(frame)))

    page.route_web_socket("**/_stcore/stream", relay)
    analyst.visit(f"{url}/?study=two")
    before = workspace.study("two").review().pins
    analyst.pin("Only once")
    server, click = next(s for s in reversed(sent) if b"pin_it_" in s[1])
    server.send(click)
    analyst.settle()
    pins = workspace.study("two").review().pins
    assert [pin.note for pin in pins[len(before) :]] == ["Only once"]


@pytest.mark.parametrize("judges", [1, 33])
def test_the_reports_first_page_prints_on_one_sheet(analyst, tmp_path, judges):
    named = {
        f"a judge with a rather long name, number {n}": JUDGES["generous"] for n in range(judges)
    }
    study = study_of(scores(named), "A study")
    (path := tmp_path / "report.html").write_text(html_report(judgeviz.audit(study), study.review))
    page = analyst.page
    page.goto(path.as_uri())
    expect(page.locator("#summary .js-plotly-plot")).to_be_visible()
    expect(page.locator("#summary")).to_contain_text("What a fix gains")
    page.evaluate(
        "for (const part of document.querySelectorAll('#summary ~ *')) part.hidden = true"
    )
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1
