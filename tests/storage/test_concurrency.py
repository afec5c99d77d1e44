"""Real processes: writers at once, and a kill at any point, lose nothing that was acknowledged."""

import itertools
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from judgeviz import read_study, save_study
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.trash import Trash
from tests.support.studies import FORMAT_2

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow

# Forks from one start, since importing takes longer than writing.
KILLED_AT_EACH_STEP = """
import itertools, os, shutil, sys, warnings
from pathlib import Path
import judgeviz.ingest.read
from tests.support import writer
start, work = Path(sys.argv[1]), sys.argv[2]
warnings.simplefilter("ignore")
for step in itertools.count():
    path = shutil.copytree(start, start.parent / str(step) / "study")
    print("step", step, flush=True)
    if not os.fork():
        writer.die_at(step)
        exec(work)
        os._exit(0)
    if (status := os.wait()[1]) != 9:
        sys.exit(status)
"""


def marks(study):
    return {
        *study.gold["rater"],
        *study.decisions["run"],
        *(pin.title for pin in study.review.pins),
    }


def writer(path, name, count):
    command = [sys.executable, "-m", "tests.support.writer", path, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)


def killed_at_each_step(start, work):
    """Each copy that the work was killed in, with the writes that it had acknowledged."""
    command = [sys.executable, "-c", KILLED_AT_EACH_STEP, start, work]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, check=True)
    for step in printed.stdout.split("step ")[1:]:
        number, *acknowledged = step.split()
        yield start.parent / number / "study", set(acknowledged)


@pytest.mark.parametrize("name", ["study", "one.judgeviz"])
def test_writers_at_once_lose_nothing_and_a_reader_never_sees_a_write_undone(read, tmp_path, name):
    save_study(read("item,score\na,1\nb,5\n", scale="1-5"), path := tmp_path / name)
    writers, seen = [writer(path, who, 12) for who in "xyz"], set()
    while any(process.poll() is None for process in writers):
        now = marks(read_study(path))
        assert now >= seen
        seen = now

    assert [process.returncode for process in writers] == [0] * 3
    written = {f"{who}-{number}" for who, number in itertools.product("xyz", range(12))}
    assert marks(read_study(path)) == written | {"1"}


def test_a_kill_before_any_step_of_a_write_loses_nothing_acknowledged(read, tmp_path):
    save_study(read("item,score\na,1\nb,5\n", scale="1-5"), tmp_path / "start")
    copies = list(killed_at_each_step(tmp_path / "start", "writer.write(path, 'x', 3)"))

    assert {len(acknowledged) for _, acknowledged in copies} == {0, 1, 2, 3}
    for path, acknowledged in copies:
        found = marks(read_study(path)) - {"1"}
        assert acknowledged <= found <= acknowledged | {f"x-{len(acknowledged)}"}
        StudyFolder(path).update(lambda study: study.described(name="still writable"))
        assert marks(read_study(path)) == found | {"1"}


def test_a_kill_while_an_earlier_format_is_written_over_leaves_it_in_place_or_in_the_trash(
    tmp_path,
):
    start = shutil.copytree(FORMAT_2 / "study", tmp_path / "start")
    work = "judgeviz.save_study(judgeviz.read_study('tests/data/format_1'), path)"
    outcomes = set()
    for path, _ in killed_at_each_step(start, work):
        places = [path, *(trashed.path for trashed in Trash(path.parent).entries())]
        studies = map(read_study, places)
        outcomes.add(tuple((len(study.decisions), len(study.review.pins)) for study in studies))
    old, new = (96, 2), (4, 0)
    assert outcomes == {(old,), (old, old), (new, old)}


def test_kills_at_random_moments_among_other_writers(read, tmp_path):
    save_study(read("item,score\na,1\nb,5\n", scale="1-5"), path := tmp_path / "study")
    acknowledged = set()
    for turn in range(4):
        writers = [writer(path, f"{who}{turn}", 60) for who in "xy"]
        for process in writers:
            acknowledged |= {process.stdout.readline().strip() for _ in range(2 + turn)}
        time.sleep(0.013 * turn)
        for process in writers:
            process.kill()
            acknowledged |= set(process.communicate()[0].split())
        assert acknowledged <= marks(read_study(path))
