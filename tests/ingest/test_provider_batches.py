"""The files that OpenAI's and Anthropic's batch APIs return."""

import math

import numpy as np
import pytest

from judgeviz import read_study
from tests.support.cases import case
from tests.support.exports import brief, lines, scores


def batch_line(item, tokens, finish="stop"):
    """Each token is a text, or its alternatives' probabilities with the chosen one first."""
    tokens = [{token: 1} if isinstance(token, str) else token for token in tokens]
    listed = [
        [{"token": t, "logprob": math.log(p)} for t, p in choices.items()] for choices in tokens
    ]
    choice = {
        "message": {"content": "".join(token[0]["token"] for token in listed)},
        "logprobs": {"content": [token[0] | {"top_logprobs": token} for token in listed]},
        "finish_reason": finish,
    }
    body = {"model": "m", "choices": [choice]}
    return {"custom_id": item, "response": {"status_code": 200, "body": body}, "error": None}


def test_batch_probabilities_are_read_at_the_scores_own_position(read):
    reasoned = [{"4": 0.9, "3": 0.1}, " slips. Score:", {" 4": 0.5, "4": 0.2, " 2": 0.3}]
    study = read(
        lines(
            batch_line("a", reasoned),
            batch_line("b", [{"5": 0.6, "Five": 0.4}], "length"),
            batch_line("c", ["There", " are", " 2"], "length"),
            {"custom_id": "d", "response": None, "error": {"code": "batch_expired"}},
        ),
        scale="1-5",
    )
    expected = ["4", "5", "the answer was cut off", "the request failed"]
    assert scores(study) == {("m", None, "1-5"): expected}
    stored = np.exp(study.probabilities_of(study.conditions[0]).logprobs)
    assert stored == pytest.approx(np.array([[0, 0.3, 0, 0.7, 0], [0, 0, 0, 0, 0.6]]))


def test_batch_answers_may_be_words(read):
    given = ({"Yes": 0.7, " no": 0.2, "I": 0.1}, {"No": 0.6, "Yes": 0.4})
    study = read(lines(*(batch_line(i, [value]) for i, value in enumerate(given))), scale="no,yes")
    stored = np.exp(study.probabilities_of(study.conditions[0]).logprobs)
    assert stored == pytest.approx(np.array([[0.2, 0.7], [0.6, 0.4]]))


def test_published_batch_output_whose_score_is_not_the_first_token(public_data):
    folder = public_data / "exports" / "openai_batch"
    wrapped = read_study(folder / "v04_return_json_output.jsonl", scale="1-7")
    stored = wrapped.probabilities_of(wrapped.conditions[0])
    assert wrapped.decisions["score"].tolist() == (stored.logprobs.argmax(axis=1) + 1).tolist()
    assert stored.mass == pytest.approx([1, 1], abs=1e-3)

    # "4.00" takes three tokens, and the first one's alternatives say nothing of 4.50.
    decimals = read_study(folder / "v07_decimals_output.jsonl", scale="1-7")
    assert decimals.decisions["score"].tolist() == [4, 5]
    assert len(decimals.probabilities_of(decimals.conditions[0]).items) == 1


def test_alternatives_that_are_another_tokens_give_no_probabilities():
    study = read_study(case("39"), scale="1-5")
    with_probabilities = set(study.probabilities_of(study.conditions[0]).items)
    assert study.decisions["score"].notna().all()
    assert set(study.items.index) - with_probabilities == set(study.items.index[::5])


def test_batch_answers_may_be_tool_calls_and_a_refusal_is_never_scored(read):
    call = {"type": "function", "function": {"name": "grade", "arguments": '{"score": 4}'}}
    text = [{"type": "message", "content": [{"type": "output_text", "text": "Score: 2\n\nBut"}]}]
    bodies = [
        {"choices": [{"message": {"content": None, "tool_calls": [call]}}]},
        {"choices": [{"message": {"content": None, "refusal": "I give no score of 5."}}]},
        {"choices": [{"message": {"content": "Score: 2\n"}, "finish_reason": "content_filter"}]},
        {"output": [{"type": "function_call", "arguments": '{"score": 3}'}]},
        {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]},
        {
            "output": text,
            "status": "incomplete",
            "incomplete_details": {"reason": "content_filter"},
        },
        {"output": [{"type": "reasoning"}], "status": "incomplete"},
    ]
    records = (
        {"custom_id": f"q{n}", "response": {"body": {"model": "m"} | body}}
        for n, body in enumerate(bodies)
    )
    refused = "the model refused"
    assert scores(read(lines(*records), scale="1-5")) == {
        ("m", None, "1-5"): ["4", refused, refused, "3", refused, refused, "the answer was cut off"]
    }


def test_an_anthropic_answer_that_did_not_end_by_itself_is_unscored(read):
    content = [{"type": "text", "text": "Score: 4\n\nThe"}]
    records = (
        {"custom_id": f"q{n}", "result": {"type": "succeeded", "message": message}}
        for n, reason in enumerate(["end_turn", "refusal", "model_context_window_exceeded"])
        for message in [{"model": "m", "content": content, "stop_reason": reason}]
    )
    assert brief(read(lines(*records), scale="1-5")) == {None: "4 - -"}


def test_a_verdict_after_a_heading_keeps_its_probabilities(read):
    verdicts = [{" pass": 0.8, " fail": 0.2}, {" fail": 0.7, " pass": 0.3}]
    study = read(
        lines(*(batch_line(n, ["Verdict", ":", v]) for n, v in zip("ab", verdicts, strict=True)))
    )
    stored = study.probabilities_of(study.conditions[0])
    assert np.exp(stored.logprobs) == pytest.approx(np.array([[0.2, 0.8], [0.7, 0.3]]))


def test_scores_stand_where_only_the_reasoning_after_them_was_cut_off(read):
    cut = '{"facts": 4, "tone": 2, "reasoning": "It is mostly'
    study = read(lines(*(batch_line(item, [cut], "length") for item in "ab")), scale="1-5")
    assert sorted(study.decisions["score"]) == [2, 2, 4, 4]
