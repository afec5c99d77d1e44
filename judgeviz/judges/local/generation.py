"""Free generation, with each answer's randomness its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList, TopPLogitsWarper

from judgeviz.judges.backend import Answer, Request
from judgeviz.judges.local.hardware import check_logits
from judgeviz.judges.local.tokens import Tokens


def generate_batch(model: Any, tokens: Tokens, requests: Sequence[Request]) -> list[Answer]:
    tokenizer = tokens.tokenizer
    batch = tokenizer.pad(
        {"input_ids": [tokens.encode(request.prompt, cued=False) for request in requests]},
        padding_side="right" if tokens.seq2seq else "left",
        return_tensors="pt",
    ).to(model.device)
    defaults = model.generation_config
    ends = {tokenizer.eos_token_id, *np.atleast_1d(defaults.eos_token_id).tolist()} - {None}
    # A model's own defaults may add top-k or a repetition penalty, which nobody asked for.
    model.generation_config = GenerationConfig(
        eos_token_id=sorted(ends),
        pad_token_id=tokenizer.pad_token_id,
        decoder_start_token_id=defaults.decoder_start_token_id,
    )
    output = model.generate(
        **batch,
        max_new_tokens=requests[0].max_new_tokens,
        logits_processor=LogitsProcessorList([_SeededChoice(requests)]),
    )
    answers = []
    for ids in output[:, 1 if tokens.seq2seq else batch["input_ids"].shape[1] :].tolist():
        end = next((at for at, token in enumerate(ids) if token in ends), None)
        text = tokenizer.decode(ids[:end], skip_special_tokens=True)
        answers.append(Answer(tokens.opened_reasoning + text, end is None))
    return answers


class _SeededChoice(LogitsProcessor):
    """Samples each row from its own seed, so that an answer does not depend on its batch."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self.rows = [(request, np.random.default_rng(request.seed)) for request in requests]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        check_logits(scores)
        for row, (request, random) in enumerate(self.rows):
            if request.temperature > 0:
                logits = scores[[row]] / request.temperature
                if request.top_p < 1:
                    logits = TopPLogitsWarper(request.top_p)(input_ids, logits)
                edges = logits[0].softmax(-1).cumsum(-1)
                chosen = (edges < random.random() * edges[-1]).sum()
                scores[row] = -torch.inf
                scores[row, chosen] = 0
        return scores
