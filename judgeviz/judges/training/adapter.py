"""Fit a LoRA adapter to rated examples."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import peft
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import get_linear_schedule_with_warmup

from judgeviz.errors import InputError
from judgeviz.judges.local import hardware
from judgeviz.judges.local.loading import load_model, positions_of, revision_of
from judgeviz.judges.local.tokens import Tokens
from judgeviz.judges.local.tree import common_start
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.training_set import TrainingSet

_SOFTENING = 2.0
_STAY_CLOSE = 0.025
_SPREAD = 0.005
_MAIN_DIRECTIONS = 0.005


def fit_adapter(
    examples: TrainingSet,
    folder: Path,
    regularised: bool,
    stepped: Callable[[], None],
    device: str | None = None,
) -> None:
    """Both losses start from the same weights and see the same batches."""
    spec, device = examples.spec, device or hardware.best_device()
    model, tokens = load_model(spec.model, device)
    reader = LevelLogits(model, tokens, examples.prompts)
    torch.manual_seed(spec.seed)
    config = peft.LoraConfig(r=spec.rank, lora_alpha=2 * spec.rank, target_modules="all-linear")
    adapted = peft.get_peft_model(model, config)
    with hardware.memory_refused_with("Training does not fit in memory. Lower `batch_size`."):
        losses = _descend(adapted, reader, examples, regularised, stepped)
    adapted.save_pretrained(str(folder), save_embedding_layers=False)
    TrainingRecord(
        model=spec.model.model,
        revision=revision_of(spec.model),
        base_judge=spec.model.judge_name,
        scale=spec.scale,
        regularised=regularised,
        settings=examples.settings,
        losses=losses,
        lesson=examples.digest,
        seen=examples.seen,
    ).save(folder)


class LevelLogits:
    """Each level's logit, at the token where the levels' spellings part."""

    def __init__(self, model: Any, tokens: Tokens, prompts: Sequence[Prompt]) -> None:
        self.model, self.tokens = model, tokens
        spelling = tokens.spelling(prompts[0])
        self.shared = common_start([list(path) for path in spelling.paths])
        firsts = [path[len(self.shared) :][:1] for path in spelling.paths]
        if not all(firsts) or len(set(firsts)) < len(firsts):
            raise InputError(
                "Training needs levels that this model tells apart by one token, such as 1-5 or "
                "0-9. The adapter can then be tried on any range."
            )
        self.firsts = [first[0] for first in firsts]
        self.spellings = [
            np.flatnonzero(np.equal(spelling.level, level)).tolist()
            for level in range(len(prompts[0].labels))
        ]
        self.rows = [
            tokens.encode(prompt) if tokens.seq2seq else [*tokens.stem(prompt), *self.shared]
            for prompt in prompts
        ]
        if (longest := max(map(len, self.rows))) > (room := positions_of(model, tokens)):
            raise InputError(
                f"A training prompt has {longest:,} tokens, and the model reads {room:,}. "
                "Shorten the longest items, or leave them out."
            )

    def __call__(self, batch: Sequence[int]) -> torch.Tensor:
        rows = [torch.tensor(self.rows[at], device=self.model.device) for at in batch]
        ids = pad_sequence(rows, True, self.tokens.tokenizer.pad_token_id)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
        if self.tokens.seq2seq:
            begun = ids.new_tensor([self.model.config.decoder_start_token_id, *self.shared])
            logits = self.model(**inputs, decoder_input_ids=begun.repeat(len(rows), 1)).logits
            last = logits[:, -1]
        else:
            ends, place = (mask.sum(dim=1) - 1).unique(return_inverse=True)
            last = self.model(**inputs, logits_to_keep=ends).logits[range(len(rows)), place]
        spelled = last[:, self.firsts].float()
        return torch.stack(
            [spelled[:, spelling].logsumexp(dim=1) for spelling in self.spellings], dim=1
        )


def _descend(
    adapted: Any,
    reader: LevelLogits,
    examples: TrainingSet,
    regularised: bool,
    stepped: Callable[[], None],
) -> list[float]:
    """Returns each epoch's mean loss."""
    spec, count = examples.spec, len(examples.prompts)
    batches = examples.steps // spec.epochs
    with torch.no_grad():  # A new adapter changes nothing, so these are the frozen model's.
        frozen = torch.cat([reader(b.tolist()) for b in np.array_split(np.arange(count), batches)])
    levels = torch.tensor(examples.levels, device=frozen.device)
    weights = [weight for weight in adapted.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=spec.learning_rate)
    schedule = get_linear_schedule_with_warmup(optimiser, examples.steps // 10, examples.steps)
    random, losses = np.random.default_rng(spec.seed), []
    for _ in range(spec.epochs):
        total = 0.0
        for batch in np.array_split(random.permutation(count), batches):
            loss = training_loss(reader(batch.tolist()), frozen[batch], levels[batch], regularised)
            if not loss.isfinite():
                raise InputError("The loss is no longer finite. Lower `learning_rate`.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            total += loss.item()
            stepped()
        losses.append(round(total / batches, 4))
    return losses


def training_loss(
    logits: torch.Tensor, frozen: torch.Tensor, levels: torch.Tensor, regularised: bool
) -> torch.Tensor:
    """Cross-entropy and, if `regularised`, the three terms of docs/fixing.md."""
    loss = functional.cross_entropy(logits, levels)
    if not regularised:
        return loss
    softened = [(side / _SOFTENING).log_softmax(dim=-1) for side in (logits, frozen)]
    drift = functional.kl_div(softened[0], softened[1], reduction="batchmean", log_target=True)
    entropy = -(logits.softmax(dim=-1) * logits.log_softmax(dim=-1)).sum(dim=-1).mean()
    # On the CPU, since Apple's GPUs have no SVD and the matrix is tiny.
    singular = torch.linalg.svdvals(logits.cpu()).to(logits.device)
    main = singular[: logits.shape[-1] // 2].sum() / singular.norm()
    return loss + _STAY_CLOSE * _SOFTENING**2 * drift - _SPREAD * entropy - _MAIN_DIRECTIONS * main
