"""Timing and reporting that the benchmarks share."""

import time
from collections.abc import Callable

from judgeviz import results


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cpu_seconds(work: Callable[[], object]) -> float:
    """With no result left over from earlier work."""
    results.forget()
    start = time.process_time()
    work()
    return time.process_time() - start


def report(figure: str, target: str, met: bool) -> None:
    print(f"{figure}  [target {target}: {'met' if met else 'MISSED'}]", flush=True)
