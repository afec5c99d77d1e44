"""A run on a server: its trial call, its failures, and going on after them."""

import json
import random
import subprocess
import sys
import time
from collections import Counter

import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.cli.main import main
from judgeviz.judges.items import read_items
from judgeviz.judges.plan import plan_run
from judgeviz.judges.run import started, try_one_call
from tests.support.mock_server import error, says
from tests.support.numbered_reviews import ITEMS, item_in, true, wrong_scores


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((400, {"error": {"code": "invalid_prompt", "message": "No."}}), "refused the prompt"),
        (
            error(403, "Requires moderation, and the seed of your input was flagged"),
            "refused the prompt",
        ),
        (error(400, "Something else"), "rejected the request"),
        (error(500, "Internal"), "kept failing on it"),
    ],
)
@pytest.mark.parametrize("bad", range(0, ITEMS, 2))
def test_one_items_fault_is_named_and_the_run_goes_on(
    server, numbered, tmp_path, fault, reason, bad
):
    server.answer = lambda body: fault if item_in(body) == bad else true(body)
    with started(numbered(), tmp_path / "study") as going:
        outcome = going.judge()

    assert outcome.summary == "21 of 24 decisions scored"
    assert outcome.unscored == [f'3 unscored, because the server {reason}: "{bad}".']
    assert outcome.worth_retrying == 3 * ("refused" not in reason)


def test_a_rerun_asks_only_for_what_failed(server, judge, numbered):
    server.answer = lambda body: error(500, "Down") if item_in(body) in (2, 3) else true(body)
    judge(numbered())
    server.bodies.clear()
    server.answer = true
    study = judge(numbered())
    assert (sorted(map(item_in, server.bodies)), len(wrong_scores(study))) == ([2] * 3 + [3] * 3, 0)


def test_many_items_that_always_fail_do_not_stop_every_resume_at_one_place(
    server, judge, numbered, tmp_path
):
    server.answer = lambda body: error(500, "No") if item_in(body) % 10 else true(body)
    for _ in range(8):
        try:
            study = judge(numbered(30, method="generate", runs=1, only=[str(n) for n in range(30)]))
            break
        except InputError:
            assert (tmp_path / "study").exists()
    assert study.decisions["score"].count() == 3


def test_a_trial_call_projects_the_run_and_is_not_paid_twice(server, numbered, tmp_path):
    server.answer, spec, receipts = true, numbered(method="generate"), {}
    first = try_one_call(plan_run(spec, read_items(spec, spec.items)), spec.judges[0], receipts)
    assert first.score == first.answer == str(1 + item_in(server.bodies[0]) % 5)
    assert first.projection.endswith(
        "needs 24 calls, about 15,000 tokens and a cost of about 0.024."
    )

    with started(spec, tmp_path / "study") as going:
        going.take_receipts(receipts)
        going.judge()
    assert len(server.bodies) == 24
    assert not (tmp_path / "study" / "receipts.sqlite").exists()


def spec_file(numbered, file, items):
    path = numbered(items).items
    return file(
        f'items = {json.dumps(str(path))}\ntask = "review_satisfaction"\nmethod = '
        f'"generate"\njudges = [{{ model = "m", server = "mock" }}]\n',
        "spec.toml",
    )


def test_the_command_shows_the_first_call_and_the_outcome(server, numbered, file, tmp_path, capsys):
    server.answer = lambda body: error(500, "No") if item_in(body) == 3 else true(body)
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(spec_file(numbered, file, ITEMS)), "--out", str(tmp_path / "study")])
    said = " ".join(capsys.readouterr().err.split())
    for part in (
        "Review number",
        "needs 24 calls",
        "27 of 27",  # Each failed call was made twice.
        "21 of 24 decisions",
        "tries 3 of them again",
    ):
        assert part in said


@pytest.mark.slow
def test_kills_and_faults_repeat_no_more_calls_than_the_concurrency(
    server, judge, numbered, file, tmp_path
):
    chance, paid = random.Random(0), Counter()

    def answer(body):
        time.sleep(0.01)
        if chance.random() < 0.02:
            return error(chance.choice([429, 500]), "Try later")
        paid[body["seed"]] += 1
        return says(str(1 + body["seed"] % 5), top=None)

    server.answer, out = answer, tmp_path / "killed"
    command = [
        sys.executable,
        "-m",
        "judgeviz",
        "run",
        spec_file(numbered, file, 200),
        "--out",
        out,
    ]
    for _ in range(kills := 4):
        goal = paid.total() + chance.randint(5, 120)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while paid.total() < goal and process.poll() is None:
                time.sleep(0.002)
            process.kill()
    server.answer = lambda body: (
        paid.update([body["seed"]]) or says(str(1 + body["seed"] % 5), top=None)
    )
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)

    assert len(paid) == 600
    assert paid.total() - 600 <= 2 * kills
    resumed, unbroken = (
        study.decisions.set_index(["item", "run"]).sort_index()["score"]
        for study in (read_study(out), judge(numbered(200, method="generate")))
    )
    pd.testing.assert_series_equal(resumed, unbroken)


def test_a_trial_call_with_no_score_is_not_replayed(server, numbered):
    spec, receipts = numbered(method="generate"), {}
    plan = plan_run(spec, read_items(spec, spec.items))
    server.answer = lambda body: true(body) if len(server.bodies) > 1 else says("Hm.", top=None)
    first, second = (try_one_call(plan, spec.judges[0], receipts) for _ in range(2))
    assert (first.score, second.score) == ("none, as the answer holds no score", second.answer)


def test_a_score_between_levels_is_not_cut_to_its_first_digit(server, judge, numbered):
    server.answer = lambda body: says("3", ".", "5")
    assert set(judge(numbered()).decisions["score"]) == {3.5}
