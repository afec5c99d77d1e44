"""Level probabilities from an encoder-decoder model.

An encoder reads in both directions, so prompts share nothing. Each prompt is encoded once, and its
labels share that.
"""

from collections.abc import Sequence
from typing import Any

import torch

from judgeviz.judges.backend import LevelLogprobs
from judgeviz.judges.local.reading import padded_paths, read_padded
from judgeviz.judges.local.tokens import Tokens
from judgeviz.judges.prompts import Prompt

# Each label in flight holds a copy of the decoder's view of the prompt.
_PROMPT_TOKENS_IN_FLIGHT = 2048


class Seq2SeqScorer:
    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.model, self.tokens = model, tokens

    def __call__(self, prompts: Sequence[Sequence[Prompt]]) -> list[list[LevelLogprobs]]:
        ids = [self.tokens.encode(prompt) for item in prompts for prompt in item]
        batch = self.tokens.tokenizer.pad(
            {"input_ids": ids}, padding_side="right", return_tensors="pt"
        )
        states = self.model.get_encoder()(**batch.to(self.model.device)).last_hidden_state
        encoded = (
            state[None, : len(item_ids)] for state, item_ids in zip(states, ids, strict=True)
        )
        return [[self._read(prompt, next(encoded)) for prompt in item] for item in prompts]

    def _read(self, prompt: Prompt, encoded: torch.Tensor) -> LevelLogprobs:
        spelling, device = self.tokens.spelling(prompt), self.model.device
        start = torch.tensor([[self.model.config.decoder_start_token_id]], device=device)
        first = self.model(encoder_outputs=(encoded,), decoder_input_ids=start, use_cache=True)
        cache = first.cache
        padded = padded_paths(spelling, device)
        logits = [first.logits[0]]
        for labels in padded.split(max(1, _PROMPT_TOKENS_IN_FLIGHT // encoded.shape[1])):
            cache.batch_select_indices(torch.zeros(len(labels), dtype=torch.long, device=device))
            following = self.model(
                encoder_outputs=(encoded.expand(len(labels), -1, -1),),
                decoder_input_ids=labels,
                cache=cache,
                use_cache=True,
            )
            logits.append(following.logits.flatten(0, 1))
            cache.crop(-labels.shape[1])
        return read_padded(torch.cat(logits), spelling, self.tokens)
