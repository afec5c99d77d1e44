"""A million decisions, uploaded in a browser: each control change, and what each page sends.

A change is timed from the click until the script has ended, with the server's CPU time beside it
(Linux), which other work on the machine barely moves. Each is made for the first time.
`python -m benchmarks.large_dashboard [discrete|continuous|grouped]`.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from playwright.sync_api import Page, WebSocket, sync_playwright

from benchmarks.simulated import Kind, write_scores
from benchmarks.timing import report
from tests.support.loopback import chromium, dashboard, go_to

MOST_SECONDS, MOST_BYTES = 1, 5_000_000


class Watched:
    """A tab, and what the server spends on it and sends to it."""

    def __init__(self, page: Page, server: int) -> None:
        self.page, self.server, self.sent, self.last_sent = page, server, 0, 0.0
        page.on("websocket", self._listen)

    def _listen(self, socket: WebSocket) -> None:
        def count(frame: bytes | str) -> None:
            self.sent, self.last_sent = self.sent + len(frame), time.perf_counter()

        socket.on("framereceived", count)

    def _server_seconds(self) -> float:
        fields = Path(f"/proc/{self.server}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def measure(self, action: Callable[[], object]) -> tuple[float, float]:
        """Seconds until the last message, and the server's CPU seconds."""
        self.sent, before, start = 0, self._server_seconds(), time.perf_counter()
        action()
        while not self.sent or time.perf_counter() - self.last_sent < 1.5:
            self.page.wait_for_timeout(200)
            self.page.wait_for_selector('[data-test-script-state="notRunning"]')
        if self.page.get_by_test_id("stException").count():
            raise RuntimeError(self.page.get_by_test_id("stException").first.inner_text())
        return self.last_sent - start, self._server_seconds() - before

    def load(self, what: str, action: Callable[[], object]) -> None:
        _, cpu = self.measure(action)
        figure = f"{what}: {self.sent / 1e6:.2f} MB sent, {cpu:.1f} s of CPU"
        report(figure, "5 MB", self.sent <= MOST_BYTES)

    def change(self, what: str, action: Callable[[], object]) -> None:
        waited, cpu = self.measure(action)
        figure = f"  {what}: {cpu:.2f} s of CPU, {waited:.2f} s waited, {self.sent / 1e6:.2f} MB"
        report(figure, "1 s of CPU", cpu <= MOST_SECONDS and self.sent <= MOST_BYTES)

    def choose(self, label: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.change(f"{label} {option}", self.page.get_by_role("option", name=option).first.click)
        self.page.evaluate("document.activeElement.blur()")


def tour(tab: Watched, url: str, scores: Path) -> None:
    page = tab.page
    tab.measure(lambda: page.goto(f"{url}/data"))
    upload = page.locator("input[type=file]").first
    tab.load("Upload", lambda: upload.set_input_files(scores))
    tab.change("Name", partial(_rename, page))
    tab.load("Overview", page.get_by_role("button", name="Open study").click)
    tab.choose("Condition", "judge-4")
    tab.load("Distributions", partial(go_to, page, "Distributions"))
    tab.choose("Condition", "judge-7")
    tab.choose("Slice by", "topic")
    tab.choose("Keep", "topic 1")
    for title in (
        "Errors",
        "Ranges",
        "Reliability",
        "Noise",
        "Fix",
        "Rerun",
        "Review",
        "Data",
        "Overview",
    ):
        tab.load(title, partial(go_to, page, title))
    for judge in ("judge-3", "judge-12", "judge-5"):
        tab.choose("Judges", judge)


def _rename(page: Page) -> None:
    page.get_by_role("textbox", name="Name", exact=True).fill("A million")
    page.keyboard.press("Tab")


def main(kind: Kind, folder: Path) -> None:
    write_scores(scores := folder / "scores.csv", 1_000_000, kind, topics=True)
    with dashboard(folder / "workspace") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_page(viewport={"width": 1800, "height": 1000})
        page.set_default_timeout(120_000)
        tour(Watched(page, server.pid), server.url, scores)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(cast(Kind, (*sys.argv[1:], "discrete")[0]), Path(scratch))
