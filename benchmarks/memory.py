"""The server's memory while ten visitors move through a study that does not grow.

Every five minutes they all leave, and ten new ones arrive.

Usage: python -m benchmarks.memory [MINUTES]
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.team import BROWSERS, Record, browse
from benchmarks.timing import report
from benchmarks.visitors import BareSession
from tests.support.loopback import dashboard

MINUTES_A_VISIT = 5


async def peak_of_a_visit(url: str, server: psutil.Process) -> float:
    record = Record(server)
    sessions = await asyncio.gather(*(BareSession.open(url) for _ in range(BROWSERS)))
    await asyncio.gather(
        *(browse(one, record, seed, 60 * MINUTES_A_VISIT) for seed, one in enumerate(sessions))
    )
    await asyncio.gather(*(session.close() for session in sessions))
    if errors := [error for session in sessions for error in session.errors]:
        raise RuntimeError(errors[0])
    return max(record.memory)


def main(folder: Path, minutes: int) -> None:
    with dashboard(folder) as server:
        process = psutil.Process(server.pid)
        visits = range(minutes // MINUTES_A_VISIT)
        peaks = [asyncio.run(peak_of_a_visit(server.url, process)) for _ in visits]
    # The first visit imports the pages and fills the caches.
    growth = peaks[-1] / peaks[1]
    figure = f"Peak MB in each visit: {', '.join(f'{peak:.0f}' for peak in peaks)}"
    report(f"{figure}. The last is {growth:.2f} times the second", "1.05", growth <= 1.05)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 30)
