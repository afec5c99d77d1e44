"""Level probabilities from ordinary forward passes, for models that cannot take a tree."""

from collections.abc import Sequence
from typing import Any

import torch

from judgeviz.judges.backend import LevelLogprobs
from judgeviz.judges.local.reading import read_levels
from judgeviz.judges.local.tokens import Tokens
from judgeviz.judges.prompts import Prompt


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
