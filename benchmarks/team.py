"""Ten browsers move through the pages of one study while a real model adds to it.

A redraw lasts from the click on a page's name until the browser has the whole page and
draws its next frame. One browser with no rerun goes first, on the same server, as the baseline.
"""

import asyncio
import itertools
import random
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast
from urllib.parse import urlencode

import numpy as np
import psutil
from playwright.async_api import Browser, Page, async_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.loopback import chromium, dashboard
from benchmarks.timing import report
from judgeviz import read_study, resources
from judgeviz.judges.jobs.job import Job
from judgeviz.judges.jobs.queue import submit
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import RunSpec
from judgeviz.study.workspace import Workspace

BROWSERS, SECONDS = 10, 300
READING_SECONDS = (5, 15)
RERUN = {
    "task": "review_satisfaction",
    "judges": [{"model": "HuggingFaceTB/SmolLM2-360M-Instruct"}],
    "scales": [f"{low}-{low + 9}" for low in range(1, 13)],
    "temperatures": [0.7],
    "runs": 3,
}

_PAGES = '[data-testid="stTopNavLink"]'
_FAULTS = '[data-testid="stException"], .jv-notice.error'
_PATIENCE_SECONDS = 300


@dataclass
class Record:
    """`memory` is the server's resident MB after each redraw."""

    server: psutil.Process
    seconds: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def p95(self) -> float:
        return float(np.percentile(self.seconds, 95))

    def __str__(self) -> str:
        return (
            f"{len(self.seconds)} redraws, median {np.median(self.seconds):.2f} s, "
            f"95th percentile {self.p95:.2f} s"
        )


class Tab:
    def __init__(self, page: Page) -> None:
        self.page, self.links = page, page.locator(_PAGES).filter(visible=True)
        self._finished = asyncio.Event()
        page.set_default_timeout(1000 * _PATIENCE_SECONDS)
        page.on("websocket", lambda socket: socket.on("framereceived", self._hear))

    @classmethod
    async def open(cls, browser: Browser, url: str) -> "Tab":
        tab = cls(await browser.new_page(viewport={"width": 1440, "height": 800}))
        await tab.page.goto(url)
        await tab.page.wait_for_selector('[data-test-script-state="notRunning"] .jv-verdict')
        return tab

    async def order(self, chance: random.Random) -> list[int]:
        """Every page, ending on the one that the tab opened on."""
        others = range(1, await self.links.count())
        return [*chance.sample(others, len(others)), 0]

    async def go_to(self, index: int, record: Record) -> None:
        self._finished.clear()
        start = time.perf_counter()
        await self.links.nth(index).dispatch_event("click")
        try:
            await asyncio.wait_for(self._finished.wait(), _PATIENCE_SECONDS)
        except TimeoutError:
            record.errors.append(f"{self.page.url} never finished")
        await self.page.evaluate("new Promise(requestAnimationFrame)")
        record.seconds.append(time.perf_counter() - start)
        record.errors += await self.page.locator(_FAULTS).all_inner_texts()
        record.memory.append(record.server.memory_info().rss / 2**20)

    def _hear(self, frame: bytes | str) -> None:
        """The page's own "running" mark will not do: polling a job keeps it on."""
        message = ForwardMsg.FromString(cast(bytes, frame))
        ended = message.HasField("script_finished")
        if ended and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            self._finished.set()


async def browse(tab: Tab, record: Record, seed: int) -> None:
    chance, end = random.Random(seed), time.monotonic() + SECONDS
    tab.page.on("pageerror", lambda error: record.errors.append(error.message))
    for index in itertools.cycle(await tab.order(chance)):
        await asyncio.sleep(chance.uniform(*READING_SECONDS))
        if time.monotonic() > end:
            return
        await tab.go_to(index, record)


def start_rerun(workspace: Workspace, key: str) -> Job:
    job = submit(workspace, key, Plan(RunSpec.of(RERUN), workspace.open(key)))
    while (state := job.state()).active and not state.done:
        time.sleep(1)
    if not state.active:
        raise RuntimeError(f"The rerun did not start: {state.error}")
    return job


async def main(folder: Path) -> None:
    workspace, study = Workspace(folder), read_study(resources.BUNDLED_STUDY)
    key = workspace.save(study)
    with dashboard(folder) as server:
        url, process = (
            f"{server.url}/?{urlencode({'study': study.name})}",
            psutil.Process(server.pid),
        )
        alone, team = Record(process), Record(process)
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium())
            tabs = [await Tab.open(browser, url)]
            for index in await tabs[0].order(random.Random(0)):
                await tabs[0].go_to(index, alone)
            print(f"One browser, no rerun: {alone}", flush=True)

            tabs += await asyncio.gather(*(Tab.open(browser, url) for _ in range(BROWSERS - 1)))
            job = start_rerun(workspace, key)
            try:
                before, busy, began = job.state(), sum(process.cpu_times()[:2]), time.monotonic()
                await asyncio.gather(*(browse(tab, team, seed) for seed, tab in enumerate(tabs)))
                after, busy = job.state(), sum(process.cpu_times()[:2]) - busy
                took = time.monotonic() - began
            finally:
                job.cancel()

    print(f"{BROWSERS} browsers and a rerun: {team}, {team.p95 / alone.p95:.1f} times as long")
    print(
        f"In {took:.0f} s the server used {busy:.0f} s of CPU, "
        f"{busy / len(team.seconds):.2f} s a redraw"
    )
    print(f"The machine's load average was {psutil.getloadavg()[1]:.1f}")
    calls = f"The rerun made {after.done - before.done:,} calls meanwhile"
    report(calls, "still running at the end", after.status == "running")
    errors = alone.errors + team.errors
    report(f"Errors: {len(errors)} {sorted(set(errors)) or ''}", "none", not errors)
    peaks = [third.max() for third in np.array_split(team.memory, 3)]
    report(
        f"The server's memory: {max(alone.memory):.0f} MB with one browser, then at most "
        f"{', '.join(f'{peak:.0f}' for peak in peaks)} MB in each third of the redraws; the last "
        f"is {peaks[2] / peaks[1]:.2f} times the second",
        "1.15 times",
        peaks[2] <= 1.15 * peaks[1],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
