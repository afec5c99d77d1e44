"""Alpha with a 1,000-resample interval, against a loop over the `krippendorff` package."""

import statistics
import tracemalloc
from collections.abc import Callable
from functools import partial

import krippendorff
import numpy as np

from benchmarks.timing import report, seconds
from judgeviz import krippendorff_alpha
from judgeviz.arrays import Floats


def runs(items: int, levels: int) -> Floats:
    random = np.random.default_rng(0)
    truth = random.uniform(1, levels, (items, 1))
    return np.clip((truth + random.normal(0, levels / 8, (items, 3))).round(), 1, levels)


def package_alpha(table: Floats) -> float:
    return float(krippendorff.alpha(table.T, level_of_measurement="ordinal"))


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed() -> None:
    table, random = runs(100_000, 5), np.random.default_rng(1)
    # A new seed each time, so that no timing reuses the weights of another.
    ours = statistics.median(
        seconds(partial(krippendorff_alpha, table, seed=seed)) for seed in range(1, 8)
    )
    draws: list[float] = []
    loop = seconds(
        lambda: draws.extend(
            package_alpha(table[random.integers(len(table), size=len(table))]) for _ in range(1000)
        )
    )
    estimate, (low, high) = krippendorff_alpha(table), np.quantile(draws, [0.025, 0.975])
    print(
        f"Intervals: {estimate.low:.4f} to {estimate.high:.4f}; the loop's {low:.4f} to {high:.4f}"
    )
    figure = (
        f"100,000 x 3: {ours * 1000:.0f} ms against {loop:.1f} s, {loop / ours:.0f} times faster"
    )
    report(figure, "200 times", loop / ours >= 200)


def memory() -> None:
    table = runs(20_000, 100)
    ours = peak_megabytes(lambda: krippendorff_alpha(table, seed=99))
    theirs = peak_megabytes(lambda: package_alpha(table))
    figure = (
        f"20,000 x 3, 100 levels: {ours:.0f} MB with the interval, against {theirs:,.0f} MB without"
    )
    report(figure, "200 MB", ours < 200)


def continuous() -> None:
    random = np.random.default_rng(2)
    table = random.normal(size=(20_000, 1)) + random.normal(size=(20_000, 3))
    taken = seconds(lambda: krippendorff_alpha(table, "interval", seed=98))
    report(f"20,000 x 3, continuous: {taken * 1000:.0f} ms", "1 s", taken < 1)


if __name__ == "__main__":
    speed()
    memory()
    continuous()
