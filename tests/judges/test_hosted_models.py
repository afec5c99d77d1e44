"""Replies as hosted and thinking models are reported to give them, each with the default spec."""

import json
from collections import Counter

import pytest

from judgeviz import InputError, audit
from judgeviz.judges.backend import Failure, Request
from judgeviz.judges.connect import open_backend
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.served import client
from judgeviz.judges.spec import JudgeSpec
from tests.support.mock_server import error, says
from tests.support.numbered_reviews import ITEMS, SERVED, item_in, true, wrong_scores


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
def test_the_default_spec_ends_with_the_true_scores(server, judge, numbered, name):
    counts = Counter()

    def answer(body):
        counts[key := json.dumps(body)] += 1
        return REPLIES[name](body, counts[key] > 1)

    server.answer = answer
    study = judge(numbered())

    assert (len(study.decisions), len(wrong_scores(study)), study.probabilities) == (
        3 * ITEMS,
        0,
        {},
    )
    assert [c.temperature for c in study.conditions] == [1 if name == "gpt_5" else 0.7]
    assert any("its own" in note for note in audit(study).warnings) == (name == "gpt_5")
    server.bodies.clear()
    assert (len(judge(numbered()).decisions), server.bodies) == (3 * ITEMS, [])


def test_room_to_think_is_found_once_and_every_token_is_counted(server, judge, numbered):
    server.answer = lambda body: thinker(body, False)
    decisions = judge(numbered(method="generate")).decisions

    assert [body["max_tokens"] for body in server.bodies] == [32, 1024] + [4096] * 3 * ITEMS
    assert decisions[["attempts", "input_tokens"]].sum().tolist() == [26, 26 * 600]
    assert decisions["cost"].sum() == pytest.approx(26 * (600 + 40 * 10) / 1e6)


def test_an_azure_url_keeps_its_version(server, judge, numbered, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(
        config.read_text().replace(
            "/v1", "/openai/deployments/d/chat/completions?api-version=2024-10-21"
        )
    )
    server.answer = true
    assert not len(wrong_scores(judge(numbered())))
    assert server.paths == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}


def named(tmp_path, provider):
    """The mock under a provider's name, which gives it that provider's ways and not its address."""
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("servers.mock", f"servers.{provider}"))
    return {"judges": [JudgeSpec(model="m", server=provider)], "method": "generate", "runs": 1}


def test_a_temperature_that_would_be_capped_is_refused_unpaid(server, judge, numbered, tmp_path):
    with pytest.raises(InputError, match=r"would run a temperature of 1\.5 at 1"):
        judge(numbered(temperatures=[1.5]).model_copy(update=named(tmp_path, "anthropic")))
    assert server.bodies == []


@pytest.mark.parametrize("provider", ["deepseek", "openrouter"])
def test_a_temperature_that_is_ignored_or_dropped_is_not_recorded(
    server, judge, numbered, tmp_path, provider
):
    def answer(body):
        if body.get("provider") == {"require_parameters": True} and "temperature" in body:
            return error(404, "No endpoints found that can handle the requested parameters.")
        return says(top=None, message={"content": "4", "reasoning_content": "Hm."})

    server.answer, served = answer, named(tmp_path, provider)
    (condition,) = judge(numbered().model_copy(update=served)).conditions
    assert (condition.temperature, condition.provenance.own_temperature) == (1, True)
    with pytest.raises(InputError, match="only at its own temperature"):
        judge(numbered(temperatures=[0.2]).model_copy(update=served))


def test_an_answer_gets_more_room_or_less_as_the_server_says(server, judge, numbered):
    def answer(body):
        if (room := body["max_tokens"]) < 100:
            return error(400, "Could not finish the message because max_tokens was reached.")
        counts = (
            f"you requested {600 + room} tokens (600 in the messages, {room} in the completion)"
        )
        too_long = error(400, f"This model's maximum context length is 1000 tokens. But {counts}.")
        return too_long if room > 400 else true(body)

    server.answer = answer
    study = judge(numbered(2, method="generate", runs=1))
    assert ([body["max_tokens"] for body in server.bodies[:3]], len(wrong_scores(study))) == (
        [32, 1024, 400],
        0,
    )


@pytest.mark.parametrize(
    "limit", [error(429, "Slow down"), error(413, "Too large on tokens per minute (TPM)")]
)
def test_a_limit_by_the_minute_is_waited_out(server, judge, numbered, monkeypatch, limit):
    waits = []
    monkeypatch.setattr(client, "sleep", waits.append)
    server.answer, server.retry_after = lambda b: limit if sum(waits) < 60 else true(b), False
    assert judge(numbered(1, method="generate", runs=1)).decisions["score"].tolist() == [1]
    assert 60 <= sum(waits) < 90


@pytest.mark.parametrize("reason", ["refusal", "content_filter", "model_context_window_exceeded"])
def test_part_of_a_text_that_was_ended_early_is_unscored(server, judge, numbered, reason):
    server.answer = lambda body: true(body, finish_reason=reason if item_in(body) else "stop")
    assert judge(numbered(2, method="generate", runs=1)).decisions["score"].count() == 1


def test_ollama_cutting_a_prompt_to_half_its_context_is_found_after_a_longer_count(server):
    def answer(body):
        words = len(body["messages"][0]["content"].split())
        usage = {"prompt_tokens": words if words < 1000 else 500}
        return 200, says("4")[1] | {"usage": usage, "system_fingerprint": "fp_ollama"}

    server.answer, model = answer, open_backend(JudgeSpec(**SERVED[0]))
    whole, cut = (model.ask(Request(Prompt("so " * n, "", ()), 0, 1, 8, 0)) for n in (900, 1200))
    assert (whole.text, cut.reason) == ("4", Failure.TOO_LONG)


def test_cached_tokens_cost_their_own_price(server, judge, numbered, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("output = 40", "output = 40, cached_input = 0.1"))
    usage = {"prompt_tokens": 600, "prompt_tokens_details": {"cached_tokens": 500}}
    server.answer = lambda body: (200, true(body)[1] | {"usage": usage})
    cost = judge(numbered(1, method="generate", runs=1)).decisions["cost"].sum()
    assert cost == pytest.approx((100 + 500 * 0.1) / 1e6)
