"""Where a model runs, and how it runs fastest there."""

import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from judgeviz.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_ROWS_WIDENED = 16_384


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def precision(device: str) -> torch.dtype:
    """Never float16: Gemma and T5 were trained in bfloat16, and overflow it."""
    native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def check_logits(logits: torch.Tensor) -> None:
    """NaN would otherwise read as the lowest level."""
    if not logits.amax(dim=-1).isfinite().all():
        raise InputError(
            f"The model's output is not a number in {str(logits.dtype).removeprefix('torch.')}, so "
            "nothing was scored. Its weights may be damaged; try another model, or a server."
        )


@contextmanager
def memory_refused_with(message: str) -> Iterator[None]:
    """Within this, running out of memory on any device is an InputError."""
    try:
        yield
    except (RuntimeError, MemoryError) as why:
        if not _out_of_memory(why):
            raise
        raise InputError(message) from why


class Batcher:
    """Runs work in batches, and halves them for good each time that memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __call__(self, run: Callable[[Sequence[T]], Sequence[R]], work: Sequence[T]) -> list[R]:
        results: list[R] = []
        while batch := work[len(results) : len(results) + self.size]:
            try:
                results += run(batch)
            except (RuntimeError, MemoryError) as why:
                if not _out_of_memory(why):
                    raise
                if len(batch) == 1:
                    raise InputError(
                        "One item does not fit in memory with this model. Choose a smaller "
                        "model, fewer ranges at once, or a server."
                    ) from why
                self.size = len(batch) // 2
        return results


def pack_weights(model: torch.nn.Module) -> None:
    """Lay each linear layer out once for oneDNN, which PyTorch's default path does every call."""
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return
    for parent in [module for module in model.modules() if any(module.children())]:
        for name in [n for n, child in parent.named_children() if type(child) is torch.nn.Linear]:
            setattr(parent, name, _PackedLinear(getattr(parent, name)))


def keep_logits_exact(model: Any) -> None:
    """In bfloat16, logits near 20 move in steps of an eighth, which can change the top level."""
    if model.dtype != torch.float32:
        model.set_output_embeddings(_Float32Linear(model.get_output_embeddings()))


class _Float32Linear(torch.nn.Module):
    """The weights are widened a part at a time, as a whole copy would take gigabytes."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        parts = [inputs.float() @ part.float().T for part in self.weight.split(_ROWS_WIDENED)]
        return torch.cat(parts, dim=-1) + (0 if self.bias is None else self.bias.float())


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def _out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception type for it; MPS and the CPU allocator say it in words.
    worded = "out of memory" in str(error) or "can't allocate memory" in str(error)
    return worded or isinstance(error, torch.OutOfMemoryError | MemoryError)
