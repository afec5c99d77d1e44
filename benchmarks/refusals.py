"""Input past each limit, given to `judgeviz audit` with 2 GB of address space (Linux)."""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from benchmarks.timing import report
from judgeviz import limits

CAP_BYTES, MOST_SECONDS = 2 * 1024**3, 10
ID_AS_JUDGE = "--map", "judge=item", "--map", "item="


def long_lines() -> Iterator[bytes]:
    yield b"item,score,text\n"
    yield from [(b"a,1," + b"x" * 1019 + b"\n") * 1024] * (limits.FILE_BYTES // 2**20 + 1)


def rows(count: int, pattern: str, header: str = "item,judge,variant,score\n") -> Iterator[bytes]:
    yield header.encode()
    for start in range(0, count, 100_000):
        yield "".join(
            pattern.format(n, n % 50, n % 49) for n in range(start, start + 100_000)
        ).encode()


def plain(chunks: Iterable[bytes]) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
            file.writelines(chunks)

    return write


def zipped(member: str, chunks: Iterable[bytes]) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(member, "w", force_zip64=True) as file,
        ):
            file.writelines(chunks)

    return write


def oversized(path: Path) -> None:
    path.touch()
    os.truncate(path, limits.FILE_BYTES + 1)


def parquet(count: int) -> Callable[[Path], object]:
    return lambda path: pd.DataFrame({"item": np.arange(count), "score": 1}).to_parquet(path)


def far_cell(path: Path) -> None:
    book = openpyxl.Workbook()
    for cell, value in (("A1", "score"), ("A2", 1), ("XFD1048576", 1)):
        book.worksheets[0][cell] = value
    book.save(path)


LINE, RECORD = "q{0},j{1},v{2},3\n", '{{"item": "q{0}", "score": 3}}\n'
WIDE = "item," + ",".join(f"score_{run}" for run in range(21)) + "\n"
CASES: list[tuple[str, str, Callable[[Path], object], tuple[str, ...]]] = [
    ("a file over 1 GB", "a.csv", oversized, ()),
    ("a gzip that unpacks past 1 GB", "a.csv.gz", plain(long_lines()), ()),
    ("a zip that unpacks past 1 GB", "a.zip", zipped("a.csv", long_lines()), ()),
    ("a study that unpacks past 1 GB", "a.judgeviz", zipped("manifest.json", long_lines()), ()),
    ("21 million rows", "a.csv", plain([b"item,score\n", *[b"a,1\n" * 10**6] * 21]), ()),
    ("21 million rows, zipped", "a.zip", zipped("a.csv", [b"a,1\n" * 10**6] * 21), ()),
    ("21 million rows of Parquet", "a.parquet", parquet(21 * 10**6), ()),
    ("1 million rows of 21 runs", "a.csv", plain(rows(10**6, "q{0}" + ",3" * 21 + "\n", WIDE)), ()),
    ("2,450 conditions in 5 million rows", "a.csv", plain(rows(5 * 10**6, LINE)), ()),
    ("ids as judges, 1 million rows", "a.csv", plain(rows(10**6, LINE)), ID_AS_JUDGE),
    ("ids as judges, 5 million rows", "a.csv", plain(rows(5 * 10**6, LINE)), ID_AS_JUDGE),
    ("ids as judges, 5 million zipped", "a.zip", zipped("a", rows(5 * 10**6, LINE)), ID_AS_JUDGE),
    ("ids as judges, 1 million of JSON", "a.jsonl", plain(rows(10**6, RECORD, "")), ID_AS_JUDGE),
    ("ids as judges, 15 million of Parquet", "a.parquet", parquet(15 * 10**6), ID_AS_JUDGE),
    ("a billion levels", "a.csv", plain([b"score\n1\n"]), ("--scale", "1-1000000000")),
    ("a sheet with a cell in its far corner", "a.xlsx", far_cell, ()),
]


def refuse(what: str, path: Path, options: tuple[str, ...]) -> None:
    before = sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, "-m", "judgeviz", "audit", path, *options],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES)),
    )
    taken, by_name = sum(os.times()[2:4]) - before, done.returncode == 2 and "limit" in done.stderr
    outcome = "refused" if by_name else f"exit {done.returncode}, {done.stderr.strip()[-200:]}"
    met = by_name and taken <= MOST_SECONDS
    report(f"{what}: {outcome} in {taken:.1f} s of CPU, with start-up", f"{MOST_SECONDS} s", met)


if __name__ == "__main__":
    for what, name, write, options in CASES:
        if all(word in what for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as scratch:
                write(Path(scratch, name))
                refuse(what, Path(scratch, name), options)
