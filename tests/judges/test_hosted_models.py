"""Replies as hosted and thinking models are reported to give them, each with the default spec."""

import json
import random
import re
import subprocess
import sys
import time
from collections import Counter

import pandas as pd
import pytest

from judgeviz import InputError, audit, read_study
from judgeviz.cli.main import main
from judgeviz.config import Config
from judgeviz.judges.backend import Failure, Request
from judgeviz.judges.choices import judges_on_offer
from judgeviz.judges.connect import open_backend
from judgeviz.judges.items import read_items
from judgeviz.judges.plan import plan_run
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.run import started, try_one_call
from judgeviz.judges.served import client
from judgeviz.judges.spec import JudgeSpec
from tests.support.mock_server import error, says

SERVED = [{"model": "m", "server": "mock"}]
ITEMS = 8


def item_in(body):
    return int(re.search(r"number (\d+)", body["messages"][0]["content"])[1])


def true(body, **choice):
    return says(str(1 + item_in(body) % 5), top=None, **choice)


@pytest.fixture
def run(spec, file):
    def of(items=ITEMS, **changes):
        rows = "".join(f"{n},Review number {n}.\n" for n in range(items))
        return spec(judges=SERVED, items=file(f"item,review\n{rows}"), sample=None, **changes)

    return of


def wrong_scores(study):
    rows = study.decisions
    return rows[rows["score"] != 1 + rows["item"].astype(int) % 5]


def thinker(body, seen):
    if body["max_tokens"] < 3000:
        return says(
            top=None, message={"content": "", "reasoning": "Hm, 2?"}, finish_reason="length"
        )
    return true(body)


def preamble(body, seen):
    if body["max_tokens"] < 200:
        return says("I weigh the 3 points that it", top=None, finish_reason="length")
    return true(body)


def claude(body, seen):
    if {"temperature", "top_p"} <= body.keys():
        return error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    return true(body)


def gpt_5(body, seen):
    if "max_tokens" in body:
        return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if body.get("temperature", 1) != 1:
        return error(400, "'temperature' does not support that. Only the default (1) is supported.")
    if "logprobs" in body:
        return error(403, "You are not allowed to request logprobs from this model")
    return thinker(body | {"max_tokens": body["max_completion_tokens"]}, seen)


def gemini(body, seen):
    for name in body.keys() & {"seed", "logprobs"}:
        return 400, [
            {"error": {"code": 400, "message": f'Unknown name "{name}": Cannot find field.'}}
        ]
    return true(body)


def mistral(body, seen):
    for name in body.keys() & {"seed", "logprobs"}:
        return 422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", name]}]}}
    return true(body)


def once(fault):
    return lambda body, seen: true(body) if seen else fault


def after_temperature(body, seen):
    score = str(1 + item_in(body) % 5)
    return says(score, top={"9": 0, score: 1, "0": 0})


def in_parts(body, seen):
    parts = [
        {"type": "thinking", "text": "Score: 9"},
        {"type": "text", "text": f"Score: {1 + item_in(body) % 5}"},
    ]
    return says(top=None, message={"content": parts})


def lone_surrogate(body, seen):
    return says(f"Nice \ud83d. Score: {1 + item_in(body) % 5}", top=None)


REPLIES = {
    play.__name__: play
    for play in (
        thinker,
        preamble,
        claude,
        gpt_5,
        gemini,
        mistral,
        after_temperature,
        in_parts,
        lone_surrogate,
    )
} | {
    "error in a 200": once((200, {"error": {"code": 502, "message": "Provider is down"}})),
    "no choices": once((200, {"id": "x", "choices": []})),
    "part of a text": once(says("9", top=None, finish_reason="error")),
    "JSON cut off": once((200, '{"choices": [{"message": {"content": "9"')),
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_default_spec_ends_with_the_true_scores(server, judge, run, name):
    counts = Counter()

    def answer(body):
        counts[key := json.dumps(body)] += 1
        return REPLIES[name](body, counts[key] > 1)

    server.answer = answer
    study = judge(run())

    assert (len(study.decisions), len(wrong_scores(study)), study.probabilities) == (
        3 * ITEMS,
        0,
        {},
    )
    assert [c.temperature for c in study.conditions] == [1 if name == "gpt_5" else 0.7]
    assert any("its own" in note for note in audit(study).warnings) == (name == "gpt_5")
    server.bodies.clear()
    assert (len(judge(run()).decisions), server.bodies) == (3 * ITEMS, [])


def test_room_to_think_is_found_once_and_every_token_is_counted(server, judge, run):
    server.answer = lambda body: thinker(body, False)
    decisions = judge(run(method="generate")).decisions

    assert [body["max_tokens"] for body in server.bodies] == [32, 1024] + [4096] * 3 * ITEMS
    assert decisions[["attempts", "input_tokens"]].sum().tolist() == [26, 26 * 600]
    assert decisions["cost"].sum() == pytest.approx(26 * (600 + 40 * 10) / 1e6)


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
def test_one_items_fault_is_named_and_the_run_goes_on(server, run, tmp_path, fault, reason, bad):
    server.answer = lambda body: fault if item_in(body) == bad else true(body)
    with started(run(), tmp_path / "study") as going:
        outcome = going.judge()

    assert outcome.summary == "21 of 24 decisions scored"
    assert outcome.unscored == [f'3 unscored, because the server {reason}: "{bad}".']
    assert outcome.worth_retrying == 3 * ("refused" not in reason)


def test_a_rerun_asks_only_for_what_failed(server, judge, run):
    server.answer = lambda body: error(500, "Down") if item_in(body) in (2, 3) else true(body)
    judge(run())
    server.bodies.clear()
    server.answer = true
    study = judge(run())
    assert (sorted(map(item_in, server.bodies)), len(wrong_scores(study))) == ([2] * 3 + [3] * 3, 0)


def test_many_items_that_always_fail_do_not_stop_every_resume_at_one_place(
    server, judge, run, tmp_path
):
    server.answer = lambda body: error(500, "No") if item_in(body) % 10 else true(body)
    for _ in range(8):
        try:
            study = judge(run(30, method="generate", runs=1, only=[str(n) for n in range(30)]))
            break
        except InputError:
            assert (tmp_path / "study").exists()
    assert study.decisions["score"].count() == 3


def test_an_azure_url_keeps_its_version(server, judge, run, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(
        config.read_text().replace(
            "/v1", "/openai/deployments/d/chat/completions?api-version=2024-10-21"
        )
    )
    server.answer = true
    assert not len(wrong_scores(judge(run())))
    assert server.paths == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}


def test_a_trial_call_projects_the_run_and_is_not_paid_twice(server, run, tmp_path):
    server.answer, spec, receipts = true, run(method="generate"), {}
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


def spec_file(run, file, items):
    path = run(items).items
    return file(
        f'items = {json.dumps(str(path))}\ntask = "review_satisfaction"\nmethod = '
        f'"generate"\njudges = [{{ model = "m", server = "mock" }}]\n',
        "spec.toml",
    )


def test_the_command_shows_the_first_call_and_the_outcome(server, run, file, tmp_path, capsys):
    server.answer = lambda body: error(500, "No") if item_in(body) == 3 else true(body)
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(spec_file(run, file, ITEMS)), "--out", str(tmp_path / "study")])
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
    server, judge, run, file, tmp_path
):
    chance, paid = random.Random(0), Counter()

    def answer(body):
        time.sleep(0.01)
        if chance.random() < 0.02:
            return error(chance.choice([429, 500]), "Try later")
        paid[body["seed"]] += 1
        return says(str(1 + body["seed"] % 5), top=None)

    server.answer, out = answer, tmp_path / "killed"
    command = [sys.executable, "-m", "judgeviz", "run", spec_file(run, file, 200), "--out", out]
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
        for study in (read_study(out), judge(run(200, method="generate")))
    )
    pd.testing.assert_series_equal(resumed, unbroken)


def test_a_providers_key_is_all_the_set_up_but_never_a_teams(monkeypatch):
    study = read_study(pd.DataFrame({"judge": "gpt-4o", "score": [1, 2]}))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "gpt-4o" not in judges_on_offer(study, Config(), None, team=False)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert judges_on_offer(study, Config(), None, team=False)["gpt-4o"].server == "openai"
    assert judges_on_offer(study, Config(), None, team=True) == {}


def test_a_providers_key_goes_to_no_other_address():
    servers = {"openai": {"url": "http://127.0.0.1:1/v1"}, "groq": {"concurrency": 2}}
    config = Config.model_validate({"servers": servers})
    assert config.server("openai").key_variable is None
    assert (config.server("groq").key_variable, config.server("groq").concurrency) == (
        "GROQ_API_KEY",
        2,
    )


def named(tmp_path, provider):
    """The mock under a provider's name, which gives it that provider's ways and not its address."""
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("servers.mock", f"servers.{provider}"))
    return {"judges": [JudgeSpec(model="m", server=provider)], "method": "generate", "runs": 1}


def test_a_temperature_that_would_be_capped_is_refused_unpaid(server, judge, run, tmp_path):
    with pytest.raises(InputError, match=r"would run a temperature of 1\.5 at 1"):
        judge(run(temperatures=[1.5]).model_copy(update=named(tmp_path, "anthropic")))
    assert server.bodies == []


@pytest.mark.parametrize("provider", ["deepseek", "openrouter"])
def test_a_temperature_that_is_ignored_or_dropped_is_not_recorded(
    server, judge, run, tmp_path, provider
):
    def answer(body):
        if body.get("provider") == {"require_parameters": True} and "temperature" in body:
            return error(404, "No endpoints found that can handle the requested parameters.")
        return says(top=None, message={"content": "4", "reasoning_content": "Hm."})

    server.answer, served = answer, named(tmp_path, provider)
    (condition,) = judge(run().model_copy(update=served)).conditions
    assert (condition.temperature, condition.provenance.own_temperature) == (1, True)
    with pytest.raises(InputError, match="only at its own temperature"):
        judge(run(temperatures=[0.2]).model_copy(update=served))


def test_an_answer_gets_more_room_or_less_as_the_server_says(server, judge, run):
    def answer(body):
        if (room := body["max_tokens"]) < 100:
            return error(400, "Could not finish the message because max_tokens was reached.")
        counts = (
            f"you requested {600 + room} tokens (600 in the messages, {room} in the completion)"
        )
        too_long = error(400, f"This model's maximum context length is 1000 tokens. But {counts}.")
        return too_long if room > 400 else true(body)

    server.answer = answer
    study = judge(run(2, method="generate", runs=1))
    assert ([body["max_tokens"] for body in server.bodies[:3]], len(wrong_scores(study))) == (
        [32, 1024, 400],
        0,
    )


@pytest.mark.parametrize(
    "limit", [error(429, "Slow down"), error(413, "Too large on tokens per minute (TPM)")]
)
def test_a_limit_by_the_minute_is_waited_out(server, judge, run, monkeypatch, limit):
    waits = []
    monkeypatch.setattr(client, "sleep", waits.append)
    server.answer, server.retry_after = lambda b: limit if sum(waits) < 60 else true(b), False
    assert judge(run(1, method="generate", runs=1)).decisions["score"].tolist() == [1]
    assert 60 <= sum(waits) < 90


@pytest.mark.parametrize("reason", ["refusal", "content_filter", "model_context_window_exceeded"])
def test_part_of_a_text_that_was_ended_early_is_unscored(server, judge, run, reason):
    server.answer = lambda body: true(body, finish_reason=reason if item_in(body) else "stop")
    assert judge(run(2, method="generate", runs=1)).decisions["score"].count() == 1


def test_ollama_cutting_a_prompt_to_half_its_context_is_found_after_a_longer_count(server):
    def answer(body):
        words = len(body["messages"][0]["content"].split())
        usage = {"prompt_tokens": words if words < 1000 else 500}
        return 200, says("4")[1] | {"usage": usage, "system_fingerprint": "fp_ollama"}

    server.answer, model = answer, open_backend(JudgeSpec(**SERVED[0]))
    whole, cut = (model.ask(Request(Prompt("so " * n, "", ()), 0, 1, 8, 0)) for n in (900, 1200))
    assert (whole.text, cut.reason) == ("4", Failure.TOO_LONG)


def test_cached_tokens_cost_their_own_price(server, judge, run, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("output = 40", "output = 40, cached_input = 0.1"))
    usage = {"prompt_tokens": 600, "prompt_tokens_details": {"cached_tokens": 500}}
    server.answer = lambda body: (200, true(body)[1] | {"usage": usage})
    cost = judge(run(1, method="generate", runs=1)).decisions["cost"].sum()
    assert cost == pytest.approx((100 + 500 * 0.1) / 1e6)


def test_a_trial_call_with_no_score_is_not_replayed(server, run):
    spec, receipts = run(method="generate"), {}
    plan = plan_run(spec, read_items(spec, spec.items))
    server.answer = lambda body: true(body) if len(server.bodies) > 1 else says("Hm.", top=None)
    first, second = (try_one_call(plan, spec.judges[0], receipts) for _ in range(2))
    assert (first.score, second.score) == ("none, as the answer holds no score", second.answer)
