"""Level probabilities from ordinary forward passes, for models that cannot take a tree."""

import copy
from collections.abc import Sequence
from typing import Any

import torch

from judgeviz.judges.backend import LevelLogprobs
from judgeviz.judges.local.reading import padded_paths, read_levels, read_padded
from judgeviz.judges.local.tokens import Tokens
from judgeviz.judges.prompts import Prompt

# Each holds a copy of the prompt's cache.
_LABELS_AT_ONCE = 16


class PlainScorer:
    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.model, self.tokens = model, tokens

    def __call__(self, prompts: Sequence[Sequence[Prompt]]) -> list[list[LevelLogprobs]]:
        return [[self._read(prompt) for prompt in item] for item in prompts]

    def _read(self, prompt: Prompt) -> LevelLogprobs:
        ids, spelling = self.tokens.stem(prompt), self.tokens.spelling(prompt)
        logits: list[torch.Tensor] = []
        trails = []
        for path in spelling.paths:
            whole = torch.tensor([[*ids, *path]], device=self.model.device)
            trails.append(list(range(len(logits), len(logits) + len(path) + 1)))
            logits += self.model(whole).logits[0, len(ids) - 1 :].clone()
        return read_levels(torch.stack(logits), trails, spelling, self.tokens)


class CachedScorer(PlainScorer):
    """For a prompt past a sliding window. It is read once, and its labels go on from its cache."""

    def _read(self, prompt: Prompt) -> LevelLogprobs:
        spelling, device = self.tokens.spelling(prompt), self.model.device
        stem = torch.tensor([self.tokens.stem(prompt)], device=device)
        read = self.model(stem, use_cache=True, logits_to_keep=1)
        logits = [read.logits[0]]
        for labels in padded_paths(spelling, device).split(_LABELS_AT_ONCE):
            cache = copy.deepcopy(read.cache)
            cache.batch_repeat_interleave(len(labels))
            logits.append(self.model(labels, cache=cache, use_cache=True).logits.flatten(0, 1))
        return read_padded(torch.cat(logits), spelling, self.tokens)
