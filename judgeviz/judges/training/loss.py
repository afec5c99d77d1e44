"""The loss on a batch of level logits."""

import torch
from torch.nn import functional

_SOFTENING = 2.0
_STAY_CLOSE = 0.025
_SPREAD = 0.005
_MAIN_DIRECTIONS = 0.005


def training_loss(
    logits: torch.Tensor, frozen: torch.Tensor, levels: torch.Tensor, regularised: bool
) -> torch.Tensor:
    """Cross-entropy and, if `regularised`, the three terms of docs/fixing.md."""
    loss = functional.cross_entropy(logits, levels)
    if not regularised:
        return loss
    softened = [(own / _SOFTENING).log_softmax(dim=-1) for own in (logits, frozen)]
    drift = functional.kl_div(softened[0], softened[1], reduction="batchmean", log_target=True)
    entropy = -(logits.softmax(dim=-1) * logits.log_softmax(dim=-1)).sum(dim=-1).mean()
    # On the CPU, since Apple's GPUs have no SVD and the matrix is tiny.
    singular = torch.linalg.svdvals(logits.cpu()).to(logits.device)
    main = singular[: logits.shape[-1] // 2].sum() / singular.norm()
    return loss + _STAY_CLOSE * _SOFTENING**2 * drift - _SPREAD * entropy - _MAIN_DIRECTIONS * main
