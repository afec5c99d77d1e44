import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.loopback import chromium, dashboard, go_to

expect.set_options(timeout=60_000)


class Analyst:
    """What a person does on the pages."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_timeout(400)
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')
        expect(self.page.get_by_test_id("stException")).to_have_count(0)

    def visit(self, url):
        self.page.goto(url)
        self.page.wait_for_selector(".jv")
        self.settle()

    def go_to(self, title):
        go_to(self.page, title)
        self.settle()

    def upload(self, path, label="Scores"):
        box = self.page.get_by_test_id("stFileUploader").filter(has_text=label).first
        chooser = box.locator("input[type=file]")
        chooser.evaluate("input => input.value = ''")  # As a click does, or no file comes twice.
        chooser.set_input_files(path)
        expect(box.get_by_test_id("stFileChipName").last).to_be_visible()
        self.settle()

    def choose(self, label, *options):
        for option in options:
            box = self.page.get_by_role("combobox", name=label).first
            box.click()
            box.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            # Not `box.blur()`, which waits for a box that its last choice may have removed.
            self.page.evaluate("document.activeElement.blur()")
            self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea"))
        box.fill(text)
        box.press("Tab")
        self.settle()

    def change(self):
        self.page.get_by_text("Change", exact=True).click()
        self.settle()

    def answer(self, words):
        choice = self.page.locator('[class*="st-key-choice"]').filter(has_text=words)
        choice.get_by_role("button").click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

    def pin(self, note="", chart=0):
        self.page.get_by_role("button", name=re.compile("Pin$")).nth(chart).click()
        self.page.get_by_label("Note").fill(note)
        self.press(re.compile("[Pp]in it"))

    def download(self, control, path):
        with self.page.expect_download() as download:
            control.click()
        download.value.save_as(path)
        return path

    def click_mark(self, chart, index):
        """Click a bar or a cell: the marks of a chart's last bar trace."""
        plot = self.page.locator(".js-plotly-plot").nth(chart)
        mark = plot.locator(".trace.bars").last.locator(".point path").nth(index)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(*centre)
        self.page.wait_for_timeout(200)
        self.page.mouse.click(*centre)
        return self.page.get_by_role("dialog")


@pytest.fixture(scope="session")
def start_dashboard():
    return dashboard


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with dashboard(tmp_path_factory.mktemp("workspace")) as server:
        yield server.url


@pytest.fixture(scope="module")
def browser(missing):
    if not chromium():
        missing("chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture
def new_tab(browser):
    contexts = []

    def open_tab():
        contexts.append(browser.new_context(viewport={"width": 1440, "height": 1000}))
        contexts[-1].set_default_timeout(60_000)
        return Analyst(contexts[-1].new_page())

    yield open_tab
    for context in contexts:
        context.close()


@pytest.fixture
def analyst(new_tab):
    return new_tab()
