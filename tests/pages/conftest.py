import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
JUDGEVIZ = [sys.executable, "-m", "judgeviz", "--no-browser", "--port"]

expect.set_options(timeout=30_000)


@contextmanager
def dashboard(workspace, command=JUDGEVIZ, cwd=None, **variables):
    """A server that has just started. `command` ends with its flag for the port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    workspace.mkdir(exist_ok=True)
    own = {"JUDGEVIZ_WORKSPACE": str(workspace), "JUDGEVIZ_CONFIG": str(workspace / "config.toml")}
    server = subprocess.Popen(
        [*command, str(port)], cwd=cwd or workspace, env=os.environ | own | variables
    )
    server.url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(300):
            with suppress(OSError), urllib.request.urlopen(f"{server.url}/_stcore/health"):
                break
            time.sleep(0.2)
        yield server
    finally:
        server.send_signal(signal.SIGTERM)
        server.wait()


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
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        self.settle()

    def upload(self, path, label="Scores"):
        box = self.page.get_by_test_id("stFileUploader").filter(has_text=label).first
        box.locator("input[type=file]").set_input_files(path)
        expect(box.get_by_test_id("stFileChipName").last).to_be_visible()
        self.settle()

    def choose(self, label, *options):
        for option in options:
            box = self.page.get_by_role("combobox", name=label).first
            box.click()
            box.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            box.blur()
            self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea"))
        box.fill(text)
        box.press("Tab")
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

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
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        missing("chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_tab(browser):
    contexts = []

    def open_tab():
        contexts.append(browser.new_context(viewport={"width": 1440, "height": 1000}))
        contexts[-1].set_default_timeout(30_000)
        return Analyst(contexts[-1].new_page())

    yield open_tab
    for context in contexts:
        context.close()


@pytest.fixture
def analyst(new_tab):
    return new_tab()
