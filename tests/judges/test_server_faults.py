"""What servers do wrong, from a mock on loopback."""

import time

import numpy as np
import pytest

from judgeviz import InputError, audit, read_study
from judgeviz.config import Server
from judgeviz.judges.backend import WORTH_RETRYING
from judgeviz.judges.served.client import Client
from tests.support.mock_server import TOP, error, says

SERVED = [{"model": "m", "server": "mock"}]


def test_probabilities_are_read_at_the_scores_own_position_and_spellings_add_up(
    server, judge, spec
):
    server.answer = lambda _: says("4", " slips", ". Score", ":", " 4", top=TOP | {"5": 0})
    study = judge(spec(judges=SERVED, temperatures=[0.5, 1], runs=10))

    stored = study.probabilities_of(study.conditions[0])
    assert np.exp(stored.logprobs[0]) == pytest.approx([0, 0.4, 0, 0.5, 0])
    assert (len(server.bodies), len(study.decisions)) == (4, 80)
    assert server.keys == {"Bearer secret-123"}


@pytest.mark.parametrize(
    ("scale", "top", "why"),
    [("1-5", None, "returned no log-probabilities"), ("1-100", TOP, "may take several tokens")],
)
def test_it_samples_where_probabilities_cannot_be_read_and_says_so(
    server, judge, spec, scale, top, why
):
    server.answer = lambda _: says("4", top=top)
    study = judge(spec(judges=SERVED, scales=[scale]))

    assert (study.decisions["score"].tolist(), study.probabilities) == ([4] * 12, {})
    assert {body["temperature"] for body in server.bodies[1:]} == {0.7}
    assert len({body["seed"] for body in server.bodies[1:]}) == 12
    assert any("was sampled" in note and why in note for note in audit(study).warnings)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (says(), "the answer is empty"),
        ((200, {"choices": []}), "the server kept failing on it"),
        (says(message={"content": None, "refusal": "No."}), "the model refused"),
        (says("I cannot", " rate this"), "the answer holds no score"),
        (says("4", top={"x": 0.5, "y": 0.5}), "no level has a log-probability"),
        (
            error(400, "This model's maximum context length is 10"),
            "the prompt is too long for the model",
        ),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_a_bad_reply_makes_one_item_unscored_wherever_it_comes(
    server, judge, spec, file, reply, reason, first
):
    items = file(
        "item,review\na,Bad one.\nb,A fine soup.\n" if first else "item,review\na,Bad one.\nb,Ok\n"
    )
    server.answer = lambda body: reply if "Bad one" in body["messages"][0]["content"] else says("4")
    study = judge(spec(judges=SERVED, items=items))

    assert audit(study).conditions[0].reasons == {reason: 3}
    assert list(study.probabilities_of(study.conditions[0]).items) == ["b"]


def test_options_that_a_server_rejects_are_replaced_or_named(server, judge, spec):
    def strict(body):
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        rejected = [name for name in ("temperature", "logprobs") if name in body]
        return (
            error(400, f"Unsupported parameter: '{rejected[0]}'")
            if rejected
            else says("3", top=None)
        )

    server.answer = strict
    assert judge(spec(judges=SERVED, temperatures=[1])).decisions["score"].tolist() == [3] * 12
    with pytest.raises(InputError, match="runs only at its own temperature"):
        judge(spec(judges=SERVED, temperatures=[0.7]), folder="warm")


def test_a_429_is_retried_and_concurrency_is_bounded(server, judge, spec):
    seen, busy, most = set(), [], []

    def limited(body):
        busy.append(1)
        most.append(len(busy))
        time.sleep(0.03)
        busy.pop()
        text = body["messages"][0]["content"]
        again = text in seen
        seen.add(text)
        return says("4") if again else error(429, "slow down")

    server.answer = limited
    assert judge(spec(judges=SERVED, sample=12)).decisions["score"].count() == 36
    assert (len(server.bodies), max(most)) == (24, 2)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (lambda: error(429, "quota"), "rate limit or quota"),
        (lambda: time.sleep(1.2) or says("4"), "timed out"),
        (lambda: error(401, "bad key secret-123"), "refused the key"),
        (lambda: error(500, "crashed on secret-123"), r"crashed on \[key\]"),
        (lambda: (200, {"hello": 1}), "usually ends in /v1"),
    ],
)
def test_a_failing_server_stops_the_run_with_a_remedy_and_it_resumes(
    server, judge, spec, tmp_path, fault, remedy
):
    run = spec(judges=SERVED, sample=12)
    server.answer = lambda _: says("4") if len(server.bodies) <= 4 else fault()
    with pytest.raises(InputError, match=remedy):
        judge(run)
    assert read_study(tmp_path / "study").decisions["score"].count() == 12

    server.bodies.clear()
    server.answer = lambda _: says("4")
    assert (judge(run).decisions["score"].count(), len(server.bodies)) == (36, 8)
    assert "secret-123" not in (tmp_path / "study" / "manifest.json").read_text()


def test_a_dead_server_names_its_remedy(server, judge, spec):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r'"mock" cannot be reached\. Start it'):
        judge(spec(judges=SERVED))


def test_a_key_is_sent_without_the_line_end_of_its_file(server, judge, spec, monkeypatch):
    monkeypatch.setenv("MOCK_KEY", "secret-123\n")
    server.answer = lambda _: says("4")
    judge(spec(judges=SERVED, sample=1))
    assert server.keys == {"Bearer secret-123"}


@pytest.mark.parametrize(("variable", "named"), [("UNSET_KEY", True), ("sk-secret", False)])
def test_a_missing_key_names_its_variable_but_never_a_pasted_key(
    server, judge, spec, tmp_path, variable, named
):
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("MOCK_KEY", variable))
    with pytest.raises(InputError, match='to the key of the server "mock"') as raised:
        judge(spec(judges=SERVED))
    assert (variable in str(raised.value)) == named


@pytest.fixture
def openai_account(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    headers = "authorization: Bearer private-token\nX-Team: private-team\napi-key: private-azure"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)


@pytest.mark.parametrize("key", ["secret-123", "none"])
def test_the_variables_of_an_openai_account_reach_no_other_server(
    server, judge, spec, tmp_path, openai_account, key
):
    if key == "none":
        config = tmp_path / "config.toml"
        config.write_text(config.read_text().replace('key_variable = "MOCK_KEY"', ""))
    server.answer = lambda _: says("4")
    judge(spec(judges=SERVED, sample=1))
    assert server.keys == {f"Bearer {key}"}
    assert [header for header in server.headers if "private" in header[1]] == []


def test_openai_itself_is_told_the_organization_and_keeps_its_key(openai_account):
    server = Server(url="https://api.openai.com/v1", key_variable="OPENAI_API_KEY")
    headers = Client("openai", server, "m", chat=True)._openai.default_headers  # Nothing is sent.
    assert headers["OpenAI-Organization"] == "private-ORG_ID"
    assert [value for name, value in headers.items() if name.lower() == "authorization"] == [
        "Bearer private-API_KEY"
    ]


def test_the_failures_that_earlier_releases_stored_are_still_tried_again():
    assert set(WORTH_RETRYING) >= {
        "the server kept failing on it",
        "the server rejected the request",
        "the answer was cut off, with all the room that it could be given",
        "the answer was cut off",
        "the answer is empty",
    }
