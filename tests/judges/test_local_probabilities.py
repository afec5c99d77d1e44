"""Shared and batched passes against one plain forward pass a label, on real models."""

import numpy as np
import pytest
import torch
import transformers

from judgeviz.judges.local.model import LocalModel
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.tasks import built_in_tasks
from judgeviz.study.scale import Scale

TASK = built_in_tasks()["review_satisfaction"]
REVIEWS = ["Awful.", "The room was fine, the staff were kind, and we would probably stay again."]
CHAT, BASE = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-135M"
T5 = "google/flan-t5-small"


class OnePassALabel:
    """The definition, written with nothing but transformers."""

    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        kind = (
            transformers.AutoModelForSeq2SeqLM if name == T5 else transformers.AutoModelForCausalLM
        )
        self.model = kind.from_pretrained(name, dtype=torch.float32).eval()
        pieces = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))
        self.digits = [index for index, piece in enumerate(pieces) if piece[0] in "0123456789"]

    @torch.inference_mode()
    def __call__(self, text, label, ended=True):
        encode = self.tokenizer.encode
        if self.model.config.is_encoder_decoder:
            target = encode(label, add_special_tokens=False)
            source = torch.tensor([encode(f"{text}\n\nRating:")])
            logits = self.model(source, decoder_input_ids=torch.tensor([[0, *target]])).logits[0]
        else:
            lead = f"{text}\n\n"
            if self.tokenizer.chat_template:
                lead = self.tokenizer.apply_chat_template(
                    [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True
                )
            start, whole = len(encode(f"{lead}Rating:")), encode(f"{lead}Rating: {label}")
            target, logits = whole[start:], self.model(torch.tensor([whole])).logits[0, start - 1 :]
        chances = logits.double().softmax(-1)
        written = np.prod([chances[at, token].item() for at, token in enumerate(target)])
        return written * (1 - chances[-1, self.digits].sum().item() * ended)


@pytest.mark.parametrize("name", [CHAT, BASE, T5])
def test_shared_and_batched_probabilities_equal_one_plain_pass_a_label(name):
    checked = {"0-4": ["0", "2", "4"], "1-100": ["1", "7", "10", "75", "100"]}
    forms = [Form(TASK, Scale.parse(scale)) for scale in checked]
    prompts = [[form.prompt({"review": review}) for form in forms] for review in REVIEWS]
    judge, plain = LocalModel(JudgeSpec(model=name)), OnePassALabel(name)

    readings = judge.probabilities(prompts)

    assert name == T5 or judge.shared.tokens_computed > 0
    for of_item, got in zip(prompts, readings, strict=True):
        for prompt, reading, labels in zip(of_item, got, checked.values(), strict=True):
            ours = np.exp([reading.logprobs[prompt.labels.index(label)] for label in labels])
            expected = [plain(prompt.text, label) for label in labels]
            # Relative, which is stricter than 1e-4 absolute for any probability under a fifth.
            np.testing.assert_allclose(ours, expected, rtol=5e-4)
            np.testing.assert_allclose(ours, expected, atol=1e-4, rtol=0)


def test_a_whole_level_does_not_count_the_half_point_above_it(chat_model):
    prompt = Form(TASK, Scale.parse("1-5:0.5")).prompt({"review": REVIEWS[1]})
    plain = OnePassALabel(CHAT)

    ours = np.exp(chat_model.probabilities([[prompt]])[0][0].logprobs)

    four = plain(prompt.text, "4") - plain(prompt.text, "4.5", ended=False)
    assert ours[[6, 7]] == pytest.approx([four, plain(prompt.text, "4.5")], rel=1e-3)
