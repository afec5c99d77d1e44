"""How near a function judge comes to what its concurrency allows, with a fixed latency."""

import asyncio
import tempfile
import time
from collections.abc import Callable
from typing import Any

import judgeviz
from benchmarks.timing import report
from tests.support.function_judges import items_for

ITEMS, RUNS, CONCURRENCY, LATENCY = 200, 3, 8, 0.25
arrivals: list[float] = []


def plain(item: dict[str, str]) -> int:
    arrivals.append(time.monotonic())
    time.sleep(LATENCY)
    return 4


async def awaited(item: dict[str, str]) -> int:
    arrivals.append(time.monotonic())
    await asyncio.sleep(LATENCY)
    return 4


def measure(judge: Callable[..., Any]) -> None:
    arrivals.clear()
    judges = [{"function": judge, "concurrency": CONCURRENCY}]
    spec = {"items": items_for("graded", ITEMS), "judges": judges, "scales": ["1-5"], "runs": RUNS}
    with tempfile.TemporaryDirectory() as folder:
        judgeviz.run(spec, folder)
    share = len(arrivals) * LATENCY / CONCURRENCY / (arrivals[-1] + LATENCY - arrivals[0])
    calls = f"{len(arrivals)} {judge.__name__} calls of {LATENCY} s, {CONCURRENCY} at once"
    report(f"{calls}: {share:.0%} of the limit", "95%", share >= 0.95)


if __name__ == "__main__":
    measure(plain)
    measure(awaited)
