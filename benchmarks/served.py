"""How near a run comes to what its concurrency allows, against a server with a fixed latency."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import judgeviz
from benchmarks.timing import report
from tests.support.mock_server import mock_server, says

ITEMS, RUNS, CONCURRENCY, LATENCY = 200, 3, 8, 0.25


def main(folder: Path) -> None:
    arrivals: list[float] = []
    with mock_server() as server:
        server.answer = lambda _: (
            arrivals.append(time.monotonic()) or time.sleep(LATENCY) or says("4", top=None)
        )
        os.environ["JUDGEVIZ_CONFIG"] = str(config := folder / "config.toml")
        config.write_text(f'[servers.mock]\nurl = "{server.url}"\nconcurrency = {CONCURRENCY}\n')
        (items := folder / "items.csv").write_text(
            "item,review\n" + "".join(f"{n},Review {n}.\n" for n in range(ITEMS))
        )
        judges = [{"model": "m", "server": "mock"}]
        spec = {"items": items, "task": "review_satisfaction", "judges": judges, "runs": RUNS}
        run = multiprocessing.get_context("spawn").Process(
            target=judgeviz.run, args=(spec, folder / "study")
        )
        run.start()
        run.join()
    share = len(arrivals) * LATENCY / CONCURRENCY / (arrivals[-1] + LATENCY - arrivals[0])
    report(
        f"{len(arrivals)} calls of {LATENCY} s, {CONCURRENCY} at once: {share:.0%} of the limit",
        "90%",
        share >= 0.9,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
