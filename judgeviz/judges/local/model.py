"""A transformers model as a judge."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np
import torch
import transformers

from judgeviz.judges.backend import Answer, LevelLogprobs, Request
from judgeviz.judges.local import hardware
from judgeviz.judges.local.causal import SharedPrefixScorer
from judgeviz.judges.local.generation import generate_batch
from judgeviz.judges.local.loading import load_model, positions_of, revision_of
from judgeviz.judges.local.plain import CachedScorer, PlainScorer
from judgeviz.judges.local.seq2seq import Seq2SeqScorer
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.study.condition import Judge, Provenance

_WINDOW_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size")


class LocalModel:
    def __init__(self, spec: JudgeSpec, device: str | None = None) -> None:
        self.spec, self.device = spec, device or hardware.best_device()
        self.model, self.tokens = load_model(spec, self.device)
        self.config = self.model.config.get_text_config()
        seq2seq, chat = self.tokens.seq2seq, self.tokens.chat
        self.judge = Judge(
            family=spec.family,
            parameters=self.model.num_parameters(),
            tuning=None if seq2seq else "instruct" if chat else "base",
            twin=spec.twin,
        )
        record = TrainingRecord.of(spec.model)
        self.provenance = Provenance(
            backend=f"transformers {transformers.__version__}",
            revision=revision_of(spec),
            device=self.device,
            precision=str(self.model.dtype).removeprefix("torch."),
            chat_template=chat,
            training=record.provenance if record else None,
        )
        self.items_at_once = 4 if self.device == "cpu" else 32
        self._reading = hardware.Batcher(self.items_at_once)
        self._writing = hardware.Batcher(4 * self.items_at_once)
        self.shared = SharedPrefixScorer(self.model, self.tokens)
        hardware.keep_logits_exact(self.model)
        if self.device == "cpu":
            hardware.pack_weights(self.model)

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        length = len(self.tokens.encode(prompt)) + (0 if self.tokens.seq2seq else answer_tokens)
        return length <= positions_of(self.model, self.tokens)

    def count_tokens(self, text: str) -> int:
        return len(self.tokens.tokenizer.tokenize(text, verbose=False))

    @torch.inference_mode()
    def probabilities(self, prompts: Sequence[Sequence[Prompt]]) -> list[list[LevelLogprobs]]:
        if self.tokens.seq2seq:
            return self._reading(Seq2SeqScorer(self.model, self.tokens), prompts)
        if not self._takes_trees:
            return self._reading(PlainScorer(self.model, self.tokens), prompts)
        inside = list(map(self._within_window, prompts))
        shared = iter(self._reading(self.shared, list(compress(prompts, inside))))
        alone = CachedScorer(self.model, self.tokens)
        return [
            next(shared) if fits else self._reading(alone, [item])[0]
            for item, fits in zip(prompts, inside, strict=True)
        ]

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request]) -> list[Answer]:
        return self._writing(partial(generate_batch, self.model, self.tokens), requests)

    @cached_property
    def _takes_trees(self) -> bool:
        """Recurrent layers and ALiBi go by a token's place in the batch, so try it and compare."""
        ends = ("9, where higher is better and lower is worse.", "2.")
        trial = [[Prompt(f"Pick a number from 1 to {end}", "Answer:", ("1", "2")) for end in ends]]
        try:
            shared = SharedPrefixScorer(self.model, self.tokens)(trial)[0]
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            return False
        plain = PlainScorer(self.model, self.tokens)(trial)[0]
        tolerance = 1e-3 if self.model.dtype == torch.float32 else 0.5
        pairs = zip(shared, plain, strict=True)
        return all(np.allclose(a.logprobs, b.logprobs, rtol=0, atol=tolerance) for a, b in pairs)

    def _within_window(self, item: Sequence[Prompt]) -> bool:
        """The tree's mask replaces a sliding window's, which is harmless only inside it. A token
        sees its own prompt alone, except in GPT-Neo, whose window goes by place in the whole
        tree."""
        windows = {
            name: size for name in _WINDOW_SETTINGS if (size := getattr(self.config, name, None))
        }
        spanned = sum if "window_size" in windows else max

        def length(prompt: Prompt) -> int:
            paths = map(len, self.tokens.spelling(prompt).paths)
            return len(self.tokens.encode(prompt)) + spanned(paths)

        return not windows or spanned(map(length, item)) < min(windows.values())
