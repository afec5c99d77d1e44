"""A model behind an OpenAI-compatible server as a judge."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from judgeviz.config import Server
from judgeviz.judges.backend import TOO_LONG, Answer, Reading, Request, Unscored
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.served.client import Client, Reply
from judgeviz.judges.served.levels import read_reply, why_unreadable
from judgeviz.judges.spec import JudgeSpec
from judgeviz.study.condition import Judge

T = TypeVar("T")
R = TypeVar("R")

_SMALLEST_CONTEXT = 500


class ServedModel:
    def __init__(self, spec: JudgeSpec, server: Server, max_new_tokens: int) -> None:
        self.spec, self.server, self.max_new_tokens = spec, server, max_new_tokens
        self.client = Client(str(spec.server), server, spec.model, chat=spec.chat is not False)
        self.judge = Judge(family=spec.family, twin=spec.twin)
        self.items_at_once = 2 * server.concurrency
        self._probed: dict[Prompt, Reply | Unscored] = {}
        self._whole_up_to, self._cut_at = _SMALLEST_CONTEXT - 1, -1
        self._checking_length = threading.Lock()

    @property
    def provenance(self) -> dict[str, Any]:
        return {
            "backend": "server",
            "server": self.spec.server,
            "fingerprint": self.client.fingerprint,
            "chat_template": self.client.chat,
        }

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        return True  # Only the server can count its tokens.

    def lacks_probabilities(self, prompts: Sequence[Prompt]) -> str | None:
        """The first reply with any text settles it. Replies are kept, so none is asked twice."""
        for prompt in prompts:
            reply = self._probed[prompt] = self._greedy(prompt)
            if isinstance(reply, Reply) and reply.text:
                return why_unreadable(reply, prompt.labels)
        return None

    def probabilities(self, prompts: Sequence[Sequence[Prompt]]) -> list[list[Reading | Unscored]]:
        readings = iter(self._each(self._read, [prompt for own in prompts for prompt in own]))
        return [[next(readings) for _ in own] for own in prompts]

    def generate(self, requests: Sequence[Request]) -> list[Answer | Unscored]:
        return [
            Answer(reply.text, reply.cut_off) if isinstance(reply, Reply) else reply
            for reply in self._each(self._ask, requests)
        ]

    def _read(self, prompt: Prompt) -> Reading | Unscored:
        reply = self._probed.pop(prompt, None) or self._greedy(prompt)
        return read_reply(reply, prompt.labels) if isinstance(reply, Reply) else reply

    def _greedy(self, prompt: Prompt) -> Reply | Unscored:
        return self._ask(Request(prompt, 0, 1, self.max_new_tokens, 0), logprobs=True)

    def _ask(self, request: Request, logprobs: bool = False) -> Reply | Unscored:
        reply = self.client.ask(request, logprobs)
        cut = isinstance(reply, Reply) and self._was_cut(request, reply.prompt_tokens or 0)
        return Unscored(TOO_LONG) if cut else reply

    def _was_cut(self, request: Request, length: int) -> bool:
        """Ollama drops what exceeds its context, and says nothing. So each prompt that is the
        longest yet goes again with more words: if the count does not grow, it was at the limit."""
        if length <= self._whole_up_to and length != self._cut_at:
            return False
        with self._checking_length:
            if length > self._whole_up_to and length != self._cut_at:
                longer = replace(request.prompt, text=request.prompt.text + " and so on" * 3)
                again = self.client.ask(replace(request, prompt=longer, temperature=1, top_p=1))
                if isinstance(again, Reply) and again.prompt_tokens == length:
                    self._cut_at = length
                else:
                    self._whole_up_to = length
        return length == self._cut_at

    def _each(self, call: Callable[[T], R], work: Sequence[T]) -> list[R]:
        with ThreadPoolExecutor(self.server.concurrency) as pool:
            return list(pool.map(call, work))
