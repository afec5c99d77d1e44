"""From a large CSV file to every interval, against `pandas.read_csv` on the same file.

Times are CPU time over all threads, which other work on the machine barely moves. Each audit has a
process of its own, so that its peak memory is its own.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar, get_args

import numpy as np
import pandas as pd

import judgeviz
from benchmarks.simulated import Kind, write_scores
from benchmarks.timing import cpu_seconds, report, seconds

T = TypeVar("T")

MILLION = 1_000_000


def audited(path: Path) -> tuple[float, float, float]:
    """Seconds, peak gigabytes, and the seconds of start-up: what a first file of six rows takes,
    which is mostly imports."""
    small = path.with_name("small.csv")
    small.write_text(
        "item,score,gold\n" + "".join(f"q{n},{n % 5 + 1},{n // 2 + 1}\n" for n in range(6))
    )
    start_up, taken = (cpu_seconds(partial(_audit, file)) for file in (small, path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return taken, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, start_up


def _audit(path: Path) -> None:
    judgeviz.audit(judgeviz.read_study(path)).to_dict()


def many_coders(path: Path) -> None:
    """Whole commands, on the clock and with start-up."""
    cases = (
        ("diagnose --table between", {"judges": 200, "runs": 3, "raters": 2}, 5),
        ("audit", {"judges": 1, "runs": 100, "raters": 100}, 3),
    )
    for command, coders, most in cases:
        path.unlink(missing_ok=True)
        write_scores(path, 300 * coders["judges"] * coders["runs"], "discrete", False, **coders)
        words = [sys.executable, "-m", "judgeviz", *command.split(), str(path)]
        times = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                fresh = os.environ | {"JUDGEVIZ_CACHE": cache}
                times.append(
                    seconds(
                        partial(subprocess.run, words, env=fresh, capture_output=True, check=True)
                    )
                )
        taken, pandas = statistics.median(times), read_by_pandas(path)
        figure = (
            f"{command}, 300 items, {coders}: {taken:.1f} s, {taken / pandas:.0f} times read_csv"
        )
        report(figure, f"{most} s", taken <= most)


def read_by_pandas(path: Path) -> float:
    return statistics.median(cpu_seconds(lambda: pd.read_csv(path)) for _ in range(3))


def apart(work: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def long_answers(path: Path) -> None:
    """Reasoning that is full of numbers, and then a score. The target is a fifth of what reading
    every word of it takes."""
    random = np.random.default_rng(0)
    steps = (
        f"Step {a} finds {b} slips in line {c}, which the reply puts right. "
        for a, b, c in random.integers(1, 99, (400, 3))
    )
    reasoning = "".join(steps)[:20_000]
    answers = [f"{row}: {reasoning}\n\nScore: {1 + row % 10}" for row in range(2700)]
    pd.DataFrame({"item": range(2700), "answer": answers}).to_csv(path, index=False)
    taken, pandas = cpu_seconds(lambda: judgeviz.read_study(path)), read_by_pandas(path)
    ratio, figure = taken / pandas, f"2,700 answers of 20 KB: {taken:.1f} s"
    report(f"{figure}, {ratio:.1f} times read_csv's {pandas:.2f} s", "80", ratio <= 80)


def main(folder: Path, largest: bool) -> None:
    times = {}
    for kind in get_args(Kind):
        write_scores(path := folder / f"{kind}.csv", MILLION, kind)
        pandas, (times[kind], peak, start_up) = apart(read_by_pandas, path), apart(audited, path)
        figure = f"1 million, {kind}: {times[kind]:.1f} s after {start_up:.1f} s of start-up"
        if kind == "discrete":
            ratio = times[kind] / pandas
            report(f"{figure}, {ratio:.1f} times read_csv's {pandas:.2f} s", "8", ratio <= 8)
        else:
            ratio = times[kind] / times["discrete"]
            report(f"{figure}, {ratio:.1f} times discrete", "4", ratio <= 4)
        report(f"1 million, {kind}: {peak:.2f} GB at its peak", "1.5 GB", peak < 1.5)
    if largest:
        write_scores(path := folder / "largest.csv", 10 * MILLION, "discrete")
        taken, peak, _ = apart(audited, path)
        ratio = taken / times["discrete"]
        report(
            f"10 million, discrete: {taken:.1f} s, {ratio:.1f} times 1 million", "12", ratio <= 12
        )
        report(f"10 million, discrete: {peak:.2f} GB at its peak", "8 GB", peak < 8)
    many_coders(folder / "coders.csv")
    long_answers(folder / "answers.csv")  # Last, since a child starts with this process's memory.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), largest="--quick" not in sys.argv)
