"""Damaged files for the readers, and odd text for the answer parser. Anything but a result or an
`InputError` is a fault. `python -m benchmarks.fuzz SECONDS [FIRST_SEED]`; a seed is a case."""

import faulthandler
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path

from benchmarks.timing import report
from tests.support.fuzz import ROOT, try_answer, try_file

HANG_SECONDS = 30


def main(seconds: float, first: int, folder: Path) -> None:
    warnings.filterwarnings("error", category=RuntimeWarning, module="judgeviz")
    outcomes, faults, slowest = Counter[str](), set[str](), (0.0, first)
    for seed in count(first):
        if (start := time.process_time()) > seconds:
            break
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcomes[try_file(seed, folder)] += 1
            for case in range(20 * seed, 20 * seed + 20):
                try_answer(case)
        except KeyboardInterrupt:
            raise
        except BaseException as why:  # A panic in a library's Rust is no `Exception`.
            outcomes["faulty"] += 1
            frames = traceback.extract_tb(why.__traceback__)
            last = [frame for frame in frames if frame.filename.startswith(str(ROOT))][-1]
            if (place := f"{last.filename}:{last.lineno}") not in faults:
                faults.add(place)
                print(f"Seed {seed}, {place}: {why!r:.200}", flush=True)
        slowest = max(slowest, (time.process_time() - start, seed))
    faulthandler.cancel_dump_traceback_later()
    figure = (
        f"{outcomes['read']:,} files read and {outcomes['refused']:,} refused, with 20 answers "
        f"each; {outcomes['faulty']} faults; slowest {slowest[0]:.1f} s (seed {slowest[1]})"
    )
    report(figure, "no fault", not faults)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        seconds, first = (*map(int, sys.argv[1:]), 0, 0)[:2]
        main(seconds or 180, first, Path(scratch))
