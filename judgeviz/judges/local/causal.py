"""Level probabilities from a decoder-only model, with each shared token computed once.

The tokens that all prompts begin with are cached. The rest of an item's prompts, and every label
after each, form a tree that goes through the model as one sequence, under a mask that lets a token
see only its own ancestors.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from judgeviz.judges.backend import LevelLogprobs
from judgeviz.judges.local.reading import read_levels
from judgeviz.judges.local.tokens import Spelling, Tokens
from judgeviz.judges.local.tree import TokenTree, common_start
from judgeviz.judges.prompts import Prompt


@dataclass(frozen=True)
class _Item:
    tree: TokenTree
    trails: list[list[list[int]]]  # prompt x path x the nodes whose logits it needs

    @property
    def read(self) -> np.ndarray:
        return np.unique([node for paths in self.trails for trail in paths for node in trail])


class SharedPrefixScorer:
    def __init__(self, model: Any, tokens: Tokens) -> None:
        self.model, self.tokens = model, tokens
        self.tokens_computed = 0
        self._cached: tuple[list[int], Any] = ([], None)

    def __call__(self, prompts: Sequence[Sequence[Prompt]]) -> list[list[LevelLogprobs]]:
        spellings = [[self.tokens.spelling(prompt) for prompt in item] for item in prompts]
        stems = [[self.tokens.stem(prompt) for prompt in item] for item in prompts]
        # Every prompt keeps its last token, whose logits start the label.
        shared = common_start([ids[:-1] for item in stems for ids in item])
        items = [
            _grow([ids[len(shared) :] for ids in item_stems], spelled)
            for item_stems, spelled in zip(stems, spellings, strict=True)
        ]
        readings = []
        for item, spelled, logits in zip(items, spellings, self._run(shared, items), strict=True):
            row = {node: index for index, node in enumerate(item.read.tolist())}
            rows = [[[row[node] for node in trail] for trail in paths] for paths in item.trails]
            readings.append(
                [
                    read_levels(logits, *pair, self.tokens)
                    for pair in zip(rows, spelled, strict=True)
                ]
            )
        return readings

    def _run(self, shared: list[int], items: list[_Item]) -> list[torch.Tensor]:
        """The logits of each item's `read` nodes. They go last, so that no others are computed."""
        width, start = max(len(item.tree) for item in items), len(shared)
        ids, positions = np.zeros((2, len(items), width), dtype=np.int64)
        visible = np.ones((len(items), 1, width, start + width), dtype=bool)
        visible[..., start:] = np.eye(width, dtype=bool)
        read = [item.read for item in items]
        for index, (item, last) in enumerate(zip(items, read, strict=True)):
            order = np.r_[np.setdiff1d(np.arange(len(item.tree)), last), last]
            nodes = slice(-len(order), None)
            ids[index, nodes] = np.array(item.tree.tokens)[order]
            positions[index, nodes] = start + np.array(item.tree.depths)[order]
            visible[index, 0, nodes, nodes] = item.tree.visibility()[np.ix_(order, order)]

        device, dtype = self.model.device, self.model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype, device=device)
        mask.masked_fill_(torch.from_numpy(~visible).to(device), torch.finfo(dtype).min)
        cache, kept = self._cache(shared, len(items)), max(map(len, read))
        with _last_layer_only_for(self.model, kept):
            logits = self.model(
                input_ids=torch.from_numpy(ids).to(device),
                position_ids=torch.from_numpy(positions).to(device),
                attention_mask=mask,
                cache=cache,
                use_cache=bool(shared),
                logits_to_keep=kept,
            ).logits
        self.tokens_computed += sum(len(item.tree) for item in items)
        return [item_logits[-len(last) :] for item_logits, last in zip(logits, read, strict=True)]

    def _cache(self, shared: list[int], batch: int) -> Any:
        if not shared:
            return None
        if self._cached[0] != shared:
            ids = torch.tensor([shared], device=self.model.device)
            self._cached = shared, self.model(ids, use_cache=True, logits_to_keep=1).cache
            self.tokens_computed += len(shared)
        cache = copy.deepcopy(self._cached[1])
        cache.batch_repeat_interleave(batch)
        return cache


@contextmanager
def _last_layer_only_for(model: Any, kept: int) -> Iterator[None]:
    """Nothing attends to the last layer's output, so its feed-forward part is needed only at the
    last `kept` positions, where labels are read."""
    layers = getattr(model.get_decoder(), "layers", [None])
    feed_forward: Any = getattr(layers[-1], "mlp", None)
    if not hasattr(feed_forward, "down_proj"):
        yield
        return
    whole = feed_forward.forward
    feed_forward.forward = lambda states: torch.nn.functional.pad(
        whole(states[:, -kept:]), (0, 0, states.shape[1] - kept, 0)
    )
    try:
        yield
    finally:
        del feed_forward.forward


def _grow(stems: list[list[int]], spellings: list[Spelling]) -> _Item:
    tree, trails = TokenTree(), []
    for ids, spelling in zip(stems, spellings, strict=True):
        end = tree.add(ids)[-1]
        trails.append([[end, *tree.add(path, end)] for path in spelling.paths])
    return _Item(tree, trails)
