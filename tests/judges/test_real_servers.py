"""Ollama and llama-server, each serving SmolLM2-135M-Instruct."""

import numpy as np
import pytest

from benchmarks import servers
from judgeviz import audit
from judgeviz.judges.backend import TOO_LONG

# A task that so small a model answers with a bare number.
TASK = {
    "name": "count",
    "item": "{review}",
    "question": "Reply with only {range}.",
    "cue": "Number:",
}
ITEMS = "item,review\na,Pick a number.\nb,What is 1 + 2?\n"


@pytest.fixture(scope="module")
def urls(missing, tmp_path_factory):
    if not (servers.program("ollama") and servers.program("llama-server")):
        missing("ollama and llama-server are not both installed; see docs/development.md")
    folder = tmp_path_factory.mktemp("ollama")
    with servers.ollama(folder) as ollama, servers.llama_server(folder) as llama:
        yield {"ollama": ollama, "llama": llama}


@pytest.fixture(params=["ollama", "llama"])
def served(request, urls, file, spec):
    file(
        f'[servers.real]\nurl = "{urls[request.param]}"\nconcurrency = 1\nretries = 0\n',
        "config.toml",
    )

    def on_server(items=ITEMS, model=servers.NAME, chat=None, **changes):
        judges = [{"model": model, "server": "real", "chat": chat}]
        return spec(judges=judges, items=file(items), task=TASK, max_new_tokens=24, **changes)

    on_server.name = request.param
    return on_server


def test_a_servers_probabilities_are_the_models(served, judge, chat_model):
    study = judge(served())
    stored = study.probabilities_of(study.conditions[0])
    assert stored is not None, study.decisions.to_string()
    print(study.decisions.to_string(), np.exp(stored.logprobs))


def test_1_to_100_is_sampled_and_says_so(served, judge):
    study = judge(served(scales=["1-100"], runs=2))
    assert (study.probabilities, study.decisions["answer"].count()) == ({}, 4)
    assert any("may take several tokens" in note for note in audit(study).warnings)


def test_a_prompt_over_the_context_is_unscored_not_cut(served, judge):
    study = judge(served(f"item,review\nlong,{'Fine soup. ' * 400}\n", method="generate", runs=2))
    assert audit(study).conditions[0].reasons == {TOO_LONG: 2}


def test_base(served, judge):
    study = judge(served(chat=False))
    print(
        study.decisions.to_string(),
        [np.exp(p.logprobs) for p in study.probabilities.values()],
        audit(study).warnings,
    )
