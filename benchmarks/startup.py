"""What is not done twice: imports for `--help`, results after one more decision, a second start.

Usage: python -m benchmarks.startup [CHECKOUT_OF_AN_EARLIER_RELEASE]
"""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import report, seconds
from judgeviz import audit, read_study, results
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.storage.store import StudyFolder
from judgeviz.study.study import Study

TIMES = 5
FIRST_OVERVIEW = """
import os, time
from streamlit.testing.v1 import AppTest
start = time.perf_counter()
app = AppTest.from_file(os.path.abspath("app.py"), default_timeout=120).run()
print(time.perf_counter() - start)
assert any("jv-ranking" in part.proto.body for part in app.get("html")[2:])
"""


def python(*arguments: str, checkout: Path = Path(), **variables: str) -> str:
    return subprocess.check_output(
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | variables | {"PYTHONPATH": str(checkout.resolve())},
        text=True,
        stderr=subprocess.DEVNULL,
    )


def help_alone() -> None:
    ours, theirs = (
        statistics.median(seconds(partial(python, *arguments)) for _ in range(TIMES))
        for arguments in (("-m", "judgeviz", "--help"), ("-c", "import pandas, scipy.stats"))
    )
    figure = f"--help: {ours:.2f} s, {ours / theirs:.2f} of importing pandas and scipy.stats"
    report(figure, "0.5", ours < theirs / 2)


class Counted:
    """A disk that holds nothing, and counts the results that had to be computed."""

    computed = 0

    def get(self, key: bytes) -> None:
        return None

    def put(self, key: bytes, value: bytes) -> None:
        self.computed += 1


def one_more_decision(scratch: Path) -> None:
    folder, counter = StudyFolder(scratch / "study"), Counted()
    folder.save(read_study(BUNDLED_STUDY))

    def measure() -> tuple[float, int]:
        study, counter.computed = folder.read(), 0
        return seconds(lambda: audit(study, conditions=study.design.plain)), counter.computed

    results.keep_on(counter)
    whole, every = measure()
    study = folder.read()
    plain = study.design.plain
    decision = study.decisions_of(plain[0])[:1].assign(run="4")
    addition = Study("", study.items, (plain[0],), decision)
    folder.append(addition, study.origins[0])
    again, some = measure()
    figure = (
        f"One more decision among {len(plain)} conditions: {some} of {every:,} results computed "
        f"again, in {again / whole:.2f} of the time ({again:.2f} s)"
    )
    report(figure, "one condition's share, and its ranges' shifts", some <= every / len(plain) + 6)


def starts(scratch: Path, checkouts: list[Path]) -> None:
    """The checkouts take turns, so that the machine's load falls on them alike."""

    def start(turn: int, checkout: Path) -> float:
        cache = scratch / f"cache-{turn}-{checkouts.index(checkout)}"
        places = {"JUDGEVIZ_CACHE": str(cache), "JUDGEVIZ_WORKSPACE": str(cache)}
        return float(python("-c", FIRST_OVERVIEW, checkout=checkout, **places))

    for which in ("first", "second"):
        times = [[start(turn, checkout) for checkout in checkouts] for turn in range(TIMES)]
        now, *earlier = map(statistics.median, zip(*times, strict=True))
        print(f"The bundled Overview at a {which} start: {now:.2f} s")
        for then in earlier:
            figure = f"That is {now / then:.2f} of the earlier release's {then:.2f} s"
            report(figure, "two thirds", now <= 2 * then / 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        help_alone()
        one_more_decision(Path(temporary))
        starts(Path(temporary), [Path(), *map(Path, sys.argv[1:])])
