"""From next-token logits to the probability of each whole label."""

import numpy as np
import torch

from judgeviz.judges.backend import LevelLogprobs
from judgeviz.judges.local.hardware import check_logits
from judgeviz.judges.local.tokens import Spelling, Tokens
from judgeviz.study.probabilities import STOP_POWERS

_SMALLEST = 1e-38
# Some GPUs round anything below this to zero.
_SMALLEST_NORMAL = torch.finfo(torch.float32).tiny


def read_levels(
    logits: torch.Tensor, trails: list[list[int]], spelling: Spelling, tokens: Tokens
) -> LevelLogprobs:
    """`trails` gives each path's rows of `logits`: before each token, and after the last."""
    used, rows = np.unique(np.concatenate(trails), return_inverse=True)
    check_logits(logits := logits[torch.from_numpy(used)])
    chances = logits.float().softmax(dim=-1)
    last = np.cumsum([len(trail) for trail in trails]) - 1
    before, after = np.delete(rows, last), rows[last]

    steps = chances[before, np.concatenate(spelling.paths)].cpu().double().numpy()
    written = np.multiply.reduceat(steps, np.r_[0, last[:-1] - np.arange(len(last) - 1)])
    endings = tokens.endings(spelling.numeric, logits.shape[-1]).to(logits.device)
    ended = written * (chances @ endings).cpu().double().numpy()[after]
    for shorter, longer in spelling.overlaps:
        ended[shorter] -= written[longer]

    levels = np.bincount(spelling.level, np.maximum(ended, _SMALLEST))
    stops = _stop_entropy(chances[after[spelling.forks]] * endings) if spelling.forks else None
    return LevelLogprobs(
        logprobs=np.log(levels).astype(np.float32).astype(float),
        paths=spelling.paths if spelling.one_path_a_level else None,
        stop_entropy=stops,
    )


def padded_paths(spelling: Spelling, device: torch.device) -> torch.Tensor:
    longest = max(map(len, spelling.paths))
    return torch.tensor([[*p, *[0] * (longest - len(p))] for p in spelling.paths], device=device)


def read_padded(logits: torch.Tensor, spelling: Spelling, tokens: Tokens) -> LevelLogprobs:
    """`logits` has the row before any label, and then a row for each cell of `padded_paths`."""
    longest = max(map(len, spelling.paths))
    trails = [
        [0, *range(1 + index * longest, 1 + index * longest + len(path))]
        for index, path in enumerate(spelling.paths)
    ]
    return read_levels(logits, trails, spelling, tokens)


def _stop_entropy(chances: torch.Tensor) -> np.ndarray:
    """Renyi entropy of the tokens that end each fork, at each of STOP_POWERS."""
    shares = chances / chances.sum(dim=-1, keepdim=True).clamp(min=_SMALLEST_NORMAL)
    logs = shares.clamp(min=_SMALLEST_NORMAL).log()
    entropies = [
        -(shares * logs).sum(dim=-1) if power == 1 else (logs * power).logsumexp(-1) / (1 - power)
        for power in STOP_POWERS
    ]
    return torch.stack(entropies, dim=-1).cpu().double().numpy().round(3)
