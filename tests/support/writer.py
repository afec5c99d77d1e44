"""A program that writes to a study, and prints each write once it is acknowledged.

Usage: python -m tests.support.writer STUDY NAME COUNT
"""

import itertools
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from judgeviz import read_study, save_study
from judgeviz.storage import store
from judgeviz.storage.store import StudyFolder
from judgeviz.study.review import Pin

KINDS = ("decision", "pin", "rating")


def write(path, name, count):
    folder = StudyFolder(path)
    for number in range(count):
        mark, kind = f"{name}-{number}", KINDS[number % 3] if path.is_dir() else "rating"
        if kind == "rating":
            gold = pd.DataFrame({"item": ["a"], "rater": mark, "gold": 3})
            save_study(read_study(path, gold=gold), path)
        elif kind == "decision":
            study = folder.read()
            addition = replace(
                study, decisions=study.decisions[:1].assign(run=mark), gold=pd.DataFrame()
            )
            folder.append(addition, study.origins[0])
        else:
            pin = Pin(title=mark, page="overview", figure={})
            folder.change_review(lambda review, pin=pin: review.pinned(pin))
        print(mark, flush=True)


def die_at(step):
    """Before that call to the file system or to SQLite, with no chance to tidy up."""
    steps = itertools.count()

    def watch(frame, event, called):
        touches = event == "c_call" and called.__name__ in ("fsync", "replace", "unlink", "execute")
        in_storage = called.__module__ in ("posix", None) if touches else False
        if in_storage and not isinstance(called.__self__, str | bytes) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


if __name__ == "__main__":
    store._FEWEST_ENTRIES_TO_FOLD = 4
    write(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
