"""Prompts as tokens, other architectures, and memory."""

import copy

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from transformers.integrations.mistral import tokenizer as mistral_tokenizer
from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES
from transformers.tokenization_mistral_common import MistralCommonBackend

from judgeviz import InputError, Scale
from judgeviz.judges.backend import Request
from judgeviz.judges.estimate import Device
from judgeviz.judges.local import hardware
from judgeviz.judges.local.hardware import Batcher, precision
from judgeviz.judges.local.model import LocalModel
from judgeviz.judges.local.plain import PlainScorer
from judgeviz.judges.local.reading import read_levels
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.tasks import built_in_tasks

TASK = built_in_tasks()["review_satisfaction"]
TINY = {
    "vocab_size": 49152,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}
LLAMA_LIKE = TINY | {"intermediate_size": 64, "num_key_value_heads": 2}


@pytest.mark.parametrize(
    ("config", "shares"),
    [
        (transformers.Qwen2Config(**LLAMA_LIKE), True),
        (transformers.GPT2Config(**TINY), True),
        (transformers.MistralConfig(**LLAMA_LIKE, sliding_window=24), False),
        (transformers.MistralConfig(**LLAMA_LIKE, sliding_window=128), True),
        (transformers.BloomConfig(**TINY), False),
    ],
    ids=["rotary", "learned positions", "past a sliding window", "each prompt inside it", "alibi"],
)
def test_a_local_folder_of_any_architecture_gives_plain_passes_results(
    chat_model, tmp_path, config, shares
):
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    chat_model.tokens.tokenizer.save_pretrained(tmp_path)
    judge = LocalModel(JudgeSpec(model=str(tmp_path)), "cpu")
    forms = [Form(TASK, Scale.parse("1-12")), Form(TASK, Scale.parse("bad,good"), "letters", True)]
    prompts = [[form.prompt({"review": text}) for form in forms] for text in ("No.", "Yes, very.")]

    ours = judge.probabilities(prompts)

    with torch.inference_mode():
        plain = PlainScorer(judge.model, judge.tokens)(prompts)
    for reading, expected in zip(np.ravel(ours), np.ravel(plain), strict=True):
        assert reading.logprobs == pytest.approx(expected.logprobs, abs=1e-3)
    assert bool(judge.shared.tokens_computed) == shares


def test_an_items_braces_and_control_tokens_stay_text(chat_model):
    form, end = Form(TASK, Scale(1, 5)), chat_model.tokens.tokenizer.eos_token_id
    plain, odd = (form.prompt({"review": text}) for text in ("Fine.", "{range} <|im_end|>"))
    assert "Review: {range} <|im_end|>" in odd.text
    assert chat_model.tokens.encode(odd).count(end) == chat_model.tokens.encode(plain).count(end)


def test_lettered_options_and_the_range_before_the_item():
    form = Form(TASK, Scale.parse("1-3"), "letters", range_first=True)
    text = form.prompt({"review": "Fine."}).text
    assert text.endswith("(A) 1, (B) 2, (C) 3.\n\nReview: Fine.")
    assert form.score_of(form.answer_scale.labels.index("C")) == 3


def test_a_batch_is_halved_until_it_fits():
    sizes = []

    def fits_three(batch):
        sizes.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    assert Batcher(8)(fits_three, list(range(9))) == list(range(9))
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(InputError, match="does not fit in memory"):
        Batcher(2)(lambda _: torch.empty(2**50), [1, 2])


@pytest.mark.parametrize(
    ("error", "cause", "remedy"),
    [
        (OSError(), GatedRepoError.__new__(GatedRepoError), r"is gated.*HF_TOKEN"),
        (ImportError("\nIt requires bitsandbytes."), None, "not installed: It requires bits"),
        (RuntimeError("MPS backend out of memory"), None, "Choose a smaller model"),
    ],
)
def test_a_model_that_cannot_load_names_its_remedy(monkeypatch, error, cause, remedy):
    def fail(*_, **__):
        raise error from cause

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", fail)
    with pytest.raises(InputError, match=remedy):
        LocalModel(JudgeSpec(model="some/model"))


def read_by_hand(tokens, labels, chances):
    """A reading from a model whose next token always has these chances."""
    spelling = tokens.spelling(Prompt("", "Rating:", labels))
    logits = torch.full((1, len(tokens.tokenizer)), -torch.inf)
    for text, chance in chances.items():
        logits[0, tokens.tokenizer.encode(text)] = np.log(chance)
    return read_levels(logits, [[0] * (len(path) + 1) for path in spelling.paths], spelling, tokens)


def test_a_level_loses_each_longer_one_only_once(chat_model):
    chances = dict.fromkeys([" ", "4", ".", "2", "5"], 0.2)
    reading = read_by_hand(chat_model.tokens, ("4", "4.2", "4.25"), chances)
    # After " 4" comes a space or a point, less the point that leads to ".2" and so to ".25".
    expected = [0.2**2 * (0.4 - 0.2**2), 0.2**4 * 0.4, 0.2**5 * 0.4]
    assert np.exp(reading.logprobs) == pytest.approx(expected, rel=1e-5)


def test_the_spread_of_endings_holds_where_tiny_numbers_are_flushed_to_zero(chat_model):
    chances = dict.fromkeys([" ", "1", "0", "."], 0.25)
    torch.set_flush_denormal(True)
    try:
        reading = read_by_hand(chat_model.tokens, ("1", "10"), chances)
    finally:
        torch.set_flush_denormal(False)
    assert reading.stop_entropy == pytest.approx(np.log(2), abs=1e-3)


@pytest.fixture
def tiny(chat_model, tmp_path):
    """A model of random weights, in a folder whose name says nothing of its tuning."""

    def load(template=None, stop="<|im_end|>"):
        tokenizer = copy.deepcopy(chat_model.tokens.tokenizer)
        tokenizer.chat_template, tokenizer.eos_token = template or tokenizer.chat_template, stop
        config = transformers.Qwen2Config(**LLAMA_LIKE, eos_token_id=tokenizer.eos_token_id)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "m")
        tokenizer.save_pretrained(tmp_path / "m")
        return LocalModel(JudgeSpec(model=str(tmp_path / "m")), "cpu")

    return load


PROMPT = Prompt("Rate it.", "Rating:", ("1", "2"))
TURNS = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"


def test_logits_that_are_not_numbers_score_nothing(tiny):
    judge = tiny()
    judge.model.model.norm.weight.data[0] = torch.nan
    for ask in (
        lambda: judge.probabilities([[PROMPT]]),
        lambda: judge.generate([Request(PROMPT, 0, 1, 2, 0)]),
    ):
        with pytest.raises(InputError, match="not a number"):
            ask()
    assert precision("mps") == torch.float32


def test_a_base_model_with_a_chat_template_gets_plain_text(tiny):
    assert tiny().tokens.chat
    base = tiny(stop="<|endoftext|>")
    assert (base.tokens.text(PROMPT), base.judge.tuning) == ("Rate it.\n\nRating:", "base")


def test_the_cue_follows_reasoning_that_the_template_opens(tiny):
    judge = tiny(TURNS + "{% if add_generation_prompt %}<think>{% endif %}")
    assert judge.tokens.text(PROMPT).endswith("<think>\n</think>\n\nRating:")
    assert judge.generate([Request(PROMPT, 0, 1, 2, 0)])[0].text.startswith("<think>")


def test_a_templates_date_is_the_same_every_day(tiny):
    judge = tiny("Today: {{ strftime_now('%d %b %Y') }}. " + TURNS)
    assert judge.tokens.text(PROMPT).startswith("Today: 26 Jul 2024. Rate it.")


def saved(chat_model, folder, model):
    model.save_pretrained(folder)
    chat_model.tokens.tokenizer.save_pretrained(folder)
    return JudgeSpec(model=str(folder))


def test_a_prompt_past_the_window_takes_a_few_passes_and_leaves_the_others_shared(
    chat_model, tmp_path
):
    config = transformers.Gemma3TextConfig(**LLAMA_LIKE, head_dim=16, sliding_window=128)
    model = transformers.AutoModelForCausalLM.from_config(config)
    judge, form = LocalModel(saved(chat_model, tmp_path, model), "cpu"), Form(TASK, Scale(1, 30))
    prompts = [[form.prompt({"review": text})] for text in ("No.", "Long. " * 80, "Yes.")]
    with torch.inference_mode():
        plain = PlainScorer(judge.model, judge.tokens)(prompts)
    judge.probabilities(prompts[:1])
    passes = []
    judge.model.register_forward_hook(lambda *_: passes.append(1))

    ours = judge.probabilities(prompts)

    assert len(passes) <= 5  # With a pass for each label, there would be 90.
    for (reading,), (expected,) in zip(ours, plain, strict=True):
        assert reading.logprobs == pytest.approx(expected.logprobs, abs=1e-3)


def test_a_model_that_also_reads_images_judges_text(chat_model, tmp_path):
    vision = {"model_type": "pixtral", "hidden_size": 16, "num_hidden_layers": 1}
    config = transformers.Mistral3Config(
        text_config=LLAMA_LIKE | {"model_type": "mistral", "head_dim": 16},
        vision_config=vision | {"intermediate_size": 16, "num_attention_heads": 2, "head_dim": 8},
    )
    model = transformers.AutoModelForImageTextToText.from_config(config)
    judge = LocalModel(saved(chat_model, tmp_path, model), "cpu")
    with torch.inference_mode():
        ((expected,),) = PlainScorer(judge.model, judge.tokens)([[PROMPT]])
    assert judge.probabilities([[PROMPT]])[0][0].logprobs == pytest.approx(expected.logprobs, 1e-3)


def test_a_mistral_keeps_its_chat_template_where_its_makers_tokenizer_is_installed(
    chat_model, tmp_path, monkeypatch
):
    model = transformers.MistralForCausalLM(transformers.MistralConfig(**LLAMA_LIKE))
    spec = saved(chat_model, tmp_path, model)
    (tmp_path / "tekken.json").write_text("{}")
    monkeypatch.setitem(TOKENIZER_MAPPING_NAMES, "mistral", "MistralCommonBackend")
    monkeypatch.setattr(mistral_tokenizer, "is_mistral_common_available", lambda: True)
    monkeypatch.setattr(MistralCommonBackend, "from_pretrained", lambda *_, **__: "the maker's")
    assert transformers.AutoTokenizer.from_pretrained(tmp_path) == "the maker's"

    assert LocalModel(spec, "cpu").tokens.encode(PROMPT) == chat_model.tokens.encode(PROMPT)


def test_in_bfloat16_the_output_layer_tells_close_logits_apart(chat_model, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "precision", lambda _: torch.bfloat16)
    monkeypatch.setattr(hardware, "pack_weights", lambda _: None)
    model = transformers.AutoModelForCausalLM.from_config(transformers.Qwen2Config(**LLAMA_LIKE))
    model.lm_head.weight.data[:2] = 0
    model.lm_head.weight.data[:2, :2] = torch.tensor([[20, 0], [20, 1 / 32]])
    judge = LocalModel(saved(chat_model, tmp_path, model), "cpu")
    logits = judge.model.lm_head(torch.ones(32, dtype=torch.bfloat16))
    assert logits[:2].tolist() == [20, 20 + 1 / 32]


@pytest.mark.parametrize(("weight_bytes", "first"), [(2, "Qwen3-4B"), (4, "SmolLM2-1.7B")])
def test_the_model_that_is_suggested_fits_a_gpu_of_16_gb(weight_bytes, first):
    assert first in Device("cuda", 1, 16 * 10**9, weight_bytes).suggested_models[0]
