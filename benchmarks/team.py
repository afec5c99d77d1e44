"""Ten browsers move through the pages of one study while a real model adds to it.

A redraw lasts from the click on a page's name until the browser has the whole page and
draws its next frame. One browser with no rerun goes first, on the same server, as the baseline.
Ten browsers on one machine mostly wait for each other, where a team's would not. So ten sessions
that draw nothing follow, and give the server's part of the wait.

Usage: python -m benchmarks.team [SECONDS_A_MEETING]
"""

import asyncio
import itertools
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import psutil
from playwright.async_api import async_playwright

from benchmarks.timing import report
from benchmarks.visitors import PATIENCE_SECONDS, BareSession, BrowserTab, Visitor
from judgeviz import read_study, resources
from judgeviz.judges.jobs.job import Job
from judgeviz.judges.jobs.queue import submit
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import RunSpec
from judgeviz.storage.workspace import Workspace
from judgeviz.ui.navigation import RATERS_PAGE
from tests.support.loopback import chromium, dashboard

BROWSERS = 10
READING_SECONDS = (5, 15)
RERUN = {
    "task": "review_satisfaction",
    "judges": [{"model": "HuggingFaceTB/SmolLM2-360M-Instruct"}],
    "scales": [f"{low}-{low + 9}" for low in range(1, 25)],
    "temperatures": [0.7],
    "runs": 3,
    "range_first": True,
}

_PAGES = sorted(
    path.stem for path in resources.PAGES.glob("*.py") if path.stem not in ("overview", RATERS_PAGE)
)


@dataclass
class Record:
    """`memory` is the server's resident MB after each redraw."""

    server: psutil.Process
    seconds: list[float] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)

    @property
    def p95(self) -> float:
        return float(np.percentile(self.seconds, 95))

    def __str__(self) -> str:
        return (
            f"{len(self.seconds)} redraws, median {np.median(self.seconds):.2f} s, "
            f"95th percentile {self.p95:.2f} s"
        )


def route(chance: random.Random) -> list[str]:
    """Every page, ending on the one that a visitor opens on."""
    return [*chance.sample(_PAGES, len(_PAGES)), "overview"]


async def redraw(visitor: Visitor, page: str, record: Record) -> None:
    start = time.perf_counter()
    try:
        await asyncio.wait_for(visitor.go_to(page), PATIENCE_SECONDS)
    except TimeoutError:
        visitor.errors.append(f"{page} never finished")
    record.seconds.append(time.perf_counter() - start)
    record.pages.append(page)
    record.memory.append(record.server.memory_info().rss / 2**20)


async def browse(visitor: Visitor, record: Record, seed: int, seconds: int) -> None:
    chance, end = random.Random(seed), time.monotonic() + seconds
    for page in itertools.cycle(route(chance)):
        await asyncio.sleep(chance.uniform(*READING_SECONDS))
        if time.monotonic() > end:
            return
        await redraw(visitor, page, record)


async def meet(
    who: str, visitors: Sequence[Visitor], job: Job, alone: Record, seconds: int
) -> None:
    server, team = alone.server, Record(alone.server)
    before, busy = job.state(), sum(server.cpu_times()[:2])
    await asyncio.gather(
        *(browse(visitor, team, seed, seconds) for seed, visitor in enumerate(visitors))
    )
    after, busy = job.state(), sum(server.cpu_times()[:2]) - busy
    figure = f"{len(visitors)} {who} and a rerun: {team}, {team.p95 / alone.p95:.1f} times as long"
    report(figure, "1.2 s", team.p95 <= 1.2)
    by_page = pd.Series(team.seconds).groupby(team.pages).median().sort_values()
    print(f"Medians: {', '.join(f'{page} {taken:.2f}' for page, taken in by_page.items())}")
    print(
        f"The server used {busy / len(team.seconds):.2f} s of CPU a redraw, at a load average of "
        f"{psutil.getloadavg()[1]:.1f}"
    )
    calls = f"The rerun made {after.done - before.done:,} calls meanwhile"
    report(calls, "still running at the end", after.status == "running")
    errors = [error for visitor in visitors for error in visitor.errors]
    report(f"Errors: {len(errors)} {sorted(set(errors)) or ''}", "none", not errors)


def start_rerun(workspace: Workspace, key: str) -> Job:
    job = submit(workspace, key, Plan(RunSpec.of(RERUN), workspace.study(key).read()))
    while (state := job.state()).active and not state.done:
        time.sleep(1)
    if not state.active:
        raise RuntimeError(f"The rerun did not start: {state.error}")
    return job


async def main(folder: Path, seconds: int) -> None:
    workspace, study = Workspace(folder), read_study(resources.BUNDLED_STUDY)
    key = workspace.save(study)
    with dashboard(folder) as server:
        url = f"{server.url}/?{urlencode({'study': study.name})}"
        alone = Record(psutil.Process(server.pid))
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium())
            tabs = [await BrowserTab.open(browser, url)]
            for page in route(random.Random(0)):
                await redraw(tabs[0], page, alone)
            print(f"One browser, no rerun: {alone}", flush=True)

            more = (BrowserTab.open(browser, url) for _ in range(BROWSERS - 1))
            tabs += await asyncio.gather(*more)
            job = start_rerun(workspace, key)
            try:
                await meet("browsers", tabs, job, alone, seconds)
                await browser.close()
                sessions = await asyncio.gather(*(BareSession.open(url) for _ in range(BROWSERS)))
                await meet("sessions that draw nothing", sessions, job, alone, seconds)
                await asyncio.gather(*(session.close() for session in sessions))
            finally:
                job.cancel()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 900))
