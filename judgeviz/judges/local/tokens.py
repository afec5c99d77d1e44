"""Prompts and labels as one model's tokens."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import torch
from jinja2 import TemplateError

from judgeviz.errors import InputError
from judgeviz.judges.local.tree import common_start
from judgeviz.judges.prompts import Prompt
from judgeviz.study.probabilities import Paths, forks

_BODY = "\ue000"
# A template that holds the date gets the same one every day, so that a resumed run has its prompts.
_TODAY, _DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""), datetime(2024, 7, 26)


@dataclass(frozen=True)
class Spelling:
    """How a scale's labels follow a prompt.

    A path is a label's tokens. Words have two, as typed and capitalised, so `level` gives each
    path's level. `retyped` counts the prompt's last tokens that merge with a label, and so belong
    to the paths.
    """

    paths: Paths
    level: tuple[int, ...]
    texts: tuple[str, ...]
    retyped: int

    @cached_property
    def numeric(self) -> bool:
        return all(text[-1].isdigit() for text in self.texts)

    @cached_property
    def one_path_a_level(self) -> bool:
        return len(self.level) == len(set(self.level))

    @cached_property
    def forks(self) -> list[int]:
        return forks(self.paths) if self.one_path_a_level else []

    @cached_property
    def overlaps(self) -> list[tuple[int, int]]:
        """Pairs like "4" and "4.5", where what seems to end the first path leads to the second."""
        index = {path: at for at, path in enumerate(self.paths)}
        pairs = []
        for longer, path in enumerate(self.paths):
            # Only the nearest: what "4" loses to "4.2" includes "4.25".
            starts = (path[:length] for length in range(len(path) - 1, 0, -1))
            shorter = next((index[start] for start in starts if start in index), None)
            if shorter is not None:
                following = self.texts[longer][len(self.texts[shorter]) :][:1]
                if not _continues(following, self.numeric):
                    pairs.append((shorter, longer))
        return pairs


class Tokens:
    def __init__(self, tokenizer: Any, chat: bool, seq2seq: bool) -> None:
        self.tokenizer, self.chat, self.seq2seq = tokenizer, chat, seq2seq
        self._spellings: dict[tuple[str, tuple[str, ...]], Spelling] = {}
        self._frames: dict[bool, tuple[str, str, str]] = {}
        self._endings: dict[tuple[bool, int], torch.Tensor] = {}

    def text(self, prompt: Prompt, cued: bool = True) -> str:
        """Exactly what the model reads. Without the cue, a chat model starts its own answer."""
        if not self.chat:
            return prompt.for_a_base_model
        head, between, tail = self._frame(bool(prompt.system))
        # The cue begins the answer, so any reasoning that the template opened ends before it.
        closing = "\n</think>\n\n" if self.opened_reasoning else ""
        return (
            head
            + prompt.system
            + between
            + prompt.text
            + tail
            + (closing + prompt.cue if cued else "")
        )

    @cached_property
    def opened_reasoning(self) -> str:
        is_open = self.chat and self._frame(False)[2].rstrip().endswith("<think>")
        return "<think>" if is_open else ""

    def encode(self, prompt: Prompt, cued: bool = True) -> list[int]:
        text = self.text(prompt, cued)
        if self.chat and any(mark in prompt.as_one_text for mark in self._control_marks):
            # An item that quotes a control token must not end the turn.
            head, between, _ = self._frame(bool(prompt.system))
            parts = [head, prompt.system, between, prompt.text]
            parts.append(text[len("".join(parts)) :])
            return [
                t for at, part in enumerate(parts) for t in self._ids(part, literal=at % 2 == 1)
            ]
        return self._ids(text, literal=not self.chat, framed=not self.chat)

    def stem(self, prompt: Prompt) -> list[int]:
        """The prompt's tokens up to where its labels' paths begin."""
        ids = self.encode(prompt)
        return ids[: len(ids) - self.spelling(prompt).retyped]

    def spelling(self, prompt: Prompt) -> Spelling:
        key = prompt.cue, prompt.labels
        if key not in self._spellings:
            self._spellings[key] = self._spell(prompt)
        return self._spellings[key]

    def endings(self, numeric: bool, size: int) -> torch.Tensor:
        """1 for each token that ends a label: a non-digit after numerals, else a non-letter too."""
        if (numeric, size) not in self._endings:
            mask = torch.zeros(size)
            starts = self._first_characters[:size]
            mask[: len(starts)] = torch.tensor([not _continues(c, numeric) for c in starts])
            self._endings[numeric, size] = mask
        return self._endings[numeric, size]

    def _spell(self, prompt: Prompt) -> Spelling:
        written = [
            (level, text)
            for level, label in enumerate(prompt.labels)
            for text in dict.fromkeys([label, label[0].upper() + label[1:]])
        ]
        # A label's tokens depend on the cue before it, and on nothing further back.
        lead = "" if self.seq2seq else prompt.cue
        before = self._ids(lead)
        whole = [self._ids(f"{lead} {text}" if lead else text) for _, text in written]
        kept = len(common_start([before, *whole]))
        paths = tuple(tuple(ids[kept:]) for ids in whole)
        unknown = self.tokenizer.unk_token_id
        if len(set(paths)) < len(paths) or any(unknown in path for path in paths):
            raise InputError(
                f"This model cannot write the levels {', '.join(prompt.labels[:8])}. "
                "Offer them as letters, or choose another model."
            )
        levels, texts = zip(*written, strict=True)
        return Spelling(paths, levels, texts, len(before) - kept)

    def _ids(self, text: str, literal: bool = False, framed: bool = False) -> list[int]:
        # A chat template writes its own BOS, so only other prompts are framed by the tokenizer.
        return self.tokenizer.encode(
            text, add_special_tokens=framed, split_special_tokens=literal, verbose=False
        )

    def _frame(self, with_system: bool) -> tuple[str, str, str]:
        """What the template writes before the system message, after it, and after the user's."""
        if with_system not in self._frames:
            head, tail = self._templated("user")
            frame = head, "\n\n" if with_system else "", tail
            if with_system:
                with suppress(TemplateError, ValueError):  # It has no system turn.
                    before, between, after = self._templated("system", "user")
                    frame = before, between, after
            self._frames[with_system] = frame
        return self._frames[with_system]

    def _templated(self, *roles: str) -> list[str]:
        template = self.tokenizer.get_chat_template()
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": _BODY} for role in roles],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            chat_template=_TODAY.sub(lambda call: repr(_DATE.strftime(call[2])), template),
        ).split(_BODY)

    @cached_property
    def _control_marks(self) -> list[str]:
        return [t.content for t in self.tokenizer.added_tokens_decoder.values() if t.special]

    @cached_property
    def _first_characters(self) -> list[str]:
        # Word-initial pieces begin with a marker for the space (U+2581 or U+0120), and the
        # byte-level markers for other white space lie in the same block as the latter.
        pieces = self.tokenizer.convert_ids_to_tokens(list(range(len(self.tokenizer))))
        return [" " if not p or "\u0100" <= p[0] <= "\u0120" else p[0] for p in pieces]


def _continues(character: str, numeric: bool) -> bool:
    return character.isascii() and character.isdigit() if numeric else character.isalnum()
