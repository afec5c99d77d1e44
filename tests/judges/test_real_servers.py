"""Ollama and llama-server, each serving SmolLM2-135M-Instruct."""

import numpy as np
import pytest
import torch

from judgeviz import audit
from judgeviz.judges.backend import Failure, Request
from judgeviz.judges.connect import open_backend
from judgeviz.judges.prompts import Prompt
from tests.support import servers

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

    def on_server(items=ITEMS, chat=None, **changes):
        judges = [{"model": servers.NAME, "server": "real", "chat": chat}]
        return spec(
            **{"task": TASK, "max_new_tokens": 24} | changes, judges=judges, items=file(items)
        )

    on_server.name = request.param
    return on_server


def test_a_servers_probabilities_are_the_models_at_the_scores_own_position(
    served, judge, chat_model
):
    question = "Repeat this sentence: The score is 4."
    run = served(f"item,review\na,{question}\n", task=TASK | {"question": ""})
    study = judge(run)
    ours = np.exp(study.probabilities_of(study.conditions[0]).logprobs[0])

    client = open_backend(run.judges[0]).client
    reply = client.ask(Request(Prompt(question, "", ()), 0, 1, 24, 0))
    tokenizer, lead = chat_model.tokens.tokenizer, reply.text[: reply.text.rindex("4")]
    with_system = tokenizer.encode(chat_model.tokens.text(Prompt(question, "", ())))
    without = tokenizer.encode(f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n")
    ids = {len(form): form for form in (with_system, without)}[reply.usage.input_tokens]
    with torch.inference_mode():
        local = (
            chat_model.model(torch.tensor([ids + tokenizer.encode(lead)])).logits[0, -1].softmax(-1)
        )
    assert ours == pytest.approx(
        local[tokenizer.convert_tokens_to_ids(list("12345"))].numpy(), abs=0.03
    )


def test_1_to_100_is_sampled_and_says_so(served, judge):
    study = judge(served(scales=["1-100"], runs=2))
    assert (study.probabilities, study.decisions["answer"].count()) == ({}, 4)
    assert any("may take several tokens" in note for note in audit(study).warnings)


def test_a_prompt_over_the_context_is_unscored_not_cut(served, judge):
    study = judge(served(f"item,review\nlong,{'Fine soup. ' * 400}\n", method="generate", runs=2))
    assert audit(study).conditions[0].reasons == {Failure.TOO_LONG: 2}


def test_a_base_prompt_goes_to_completions_where_only_llama_server_gives_probabilities(
    served, judge
):
    study = judge(served(chat=False, runs=1))
    assert bool(study.probabilities) == (served.name == "llama")
    assert any("was sampled" in note for note in audit(study).warnings) == (served.name == "ollama")
