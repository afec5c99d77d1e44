import numpy as np
import pytest

from judgeviz import read_study
from judgeviz.judges.backend import Answer, LevelLogprobs
from judgeviz.judges.run import started
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.study.condition import Judge, Provenance
from tests.support.mock_server import mock_server
from tests.support.numbered_reviews import ITEMS, SERVED

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def chat_model():
    from judgeviz.judges.local.model import LocalModel

    return LocalModel(JudgeSpec(model=SMALLEST))


class EvenJudge:
    """Finds every level as likely, at once. It has room for `room` characters."""

    items_at_once, room = 4, 10_000

    def __init__(self):
        self.judge, self.provenance, self.read = Judge(), Provenance(), []

    def fits(self, prompt, answer_tokens):
        return len(prompt.text) <= self.room

    def count_tokens(self, text):
        return len(text.split())

    def probabilities(self, prompts):
        self.read += [prompt.text for of_item in prompts for prompt in of_item]
        return [
            [LevelLogprobs(np.full(len(p.labels), -5.0)) for p in of_item] for of_item in prompts
        ]

    def generate(self, requests):
        self.read += [request.prompt.text for request in requests]
        return [Answer("3") for _ in requests]


@pytest.fixture
def even_judge():
    return EvenJudge()


@pytest.fixture
def spec():
    """A spec for the bundled reviews, with any setting changed."""
    usual = {
        "items": BUNDLED_STUDY.with_suffix(".csv"),
        "task": "review_satisfaction",
        "judges": [SMALLEST],
        "sample": 4,
    }
    return lambda **changes: RunSpec.of(usual | changes)


@pytest.fixture
def judge(tmp_path):
    """Run a spec into a folder, with a model that is already open if one is given."""

    def run(spec, backend=None, folder="study"):
        with started(spec, tmp_path / folder) as going:
            going.judge(**({"connect": lambda *_: backend} if backend else {}))
        return read_study(tmp_path / folder)

    return run


@pytest.fixture
def server(file, monkeypatch):
    monkeypatch.setattr("judgeviz.judges.served.client._FIRST_WAIT", 0.005)
    with mock_server() as mock:
        monkeypatch.setenv("MOCK_KEY", "secret-123")
        file(
            f'[servers.mock]\nurl = "{mock.url}"\nkey_variable = "MOCK_KEY"\n'
            "concurrency = 2\nretries = 1\ntimeout = 1\nprices.m = { input = 1, output = 40 }\n",
            "config.toml",
        )
        yield mock


@pytest.fixture
def numbered(spec, file):
    """A spec for numbered reviews, on the mock server."""

    def of(items=ITEMS, **changes):
        rows = "".join(f"{n},Review number {n}.\n" for n in range(items))
        return spec(judges=SERVED, items=file(f"item,review\n{rows}"), sample=None, **changes)

    return of
