"""A disk that fills while a served judge is at work."""

import errno
import sqlite3

import pytest

from judgeviz import InputError
from judgeviz.storage import receipts
from judgeviz.storage.store import StudyFolder
from tests.support.mock_server import says

SERVED = [{"model": "m", "server": "mock"}]


def test_answers_that_the_study_had_no_room_for_are_not_paid_for_again(
    server, judge, spec, monkeypatch
):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    server.answer, run = lambda _: says("4"), spec(judges=SERVED, sample=6)
    with monkeypatch.context() as disk:
        disk.setattr(StudyFolder, "append", no_room)
        for _ in range(2):
            with pytest.raises(InputError, match="The disk is full"):
                judge(run)
    assert (judge(run).decisions["score"].count(), len(server.bodies)) == (18, 6)


def test_a_receipt_with_no_room_stops_the_run_and_it_resumes(server, judge, spec, monkeypatch):
    def full_after_three_answers(path):
        class Database(sqlite3.Connection):
            def execute(self, *statement):
                if len(server.bodies) > 3:
                    super().execute("PRAGMA max_page_count = 1")
                return super().execute(*statement)

        return sqlite3.connect(path, 5, 0, None, False, Database)

    # A long answer needs new pages of the file.
    server.answer = lambda _: says("Fine. " * 2000 * (len(server.bodies) > 3), "Score:", " 4")
    run = spec(judges=SERVED, sample=12)
    with monkeypatch.context() as disk:
        disk.setattr(receipts, "_connect", full_after_three_answers)
        with pytest.raises(InputError, match="The disk is full"):
            judge(run)
    paid = len(server.bodies)
    assert judge(run).decisions["score"].count() == 36
    assert len(server.bodies) - paid <= 10
