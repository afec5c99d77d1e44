"""A model behind an OpenAI-compatible server as a judge."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import numpy as np

from judgeviz.config import Server
from judgeviz.ingest.answers.verdicts import parse_answer
from judgeviz.ingest.logprobs import ABSENT, NO_LEVEL
from judgeviz.judges.backend import TOO_LONG, Answer, LevelLogprobs, Request, Unscored
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.served.client import Client, Reply, Token
from judgeviz.judges.spec import JudgeSpec
from judgeviz.study.condition import Judge, Provenance
from judgeviz.study.scale import Scale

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
    def provenance(self) -> Provenance:
        return Provenance(
            backend="server",
            server=self.spec.server,
            fingerprint=self.client.fingerprint,
            chat_template=self.client.chat,
        )

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        return True  # Only the server can count its tokens.

    def lacks_probabilities(self, prompts: Sequence[Prompt]) -> str | None:
        """The first reply with any text settles it. Replies are kept, so none is asked twice."""
        for prompt in prompts:
            reply = self._probed[prompt] = self._greedy(prompt)
            if isinstance(reply, Reply) and reply.text:
                return why_unreadable(reply, prompt.labels)
        return None

    def probabilities(
        self, prompts: Sequence[Sequence[Prompt]]
    ) -> list[list[LevelLogprobs | Unscored]]:
        readings = iter(
            self._each(self._read, [prompt for of_item in prompts for prompt in of_item])
        )
        return [[next(readings) for _ in of_item] for of_item in prompts]

    def generate(self, requests: Sequence[Request]) -> list[Answer | Unscored]:
        return [
            Answer(reply.text, reply.cut_off) if isinstance(reply, Reply) else reply
            for reply in self._each(self._ask, requests)
        ]

    def _read(self, prompt: Prompt) -> LevelLogprobs | Unscored:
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


def read_reply(reply: Reply, labels: tuple[str, ...]) -> LevelLogprobs | Unscored:
    token = _score_token(reply, labels)
    if isinstance(token, Unscored):
        return token
    level = {label.casefold(): index for index, label in enumerate(labels)}
    logprobs = np.full(len(labels), -np.inf)
    for text, logprob in token.alternatives:
        at = level.get(_bare(text))
        if at is not None and logprob is not None and logprob > ABSENT:
            logprobs[at] = np.logaddexp(logprobs[at], logprob)
    if _bare(token.text) not in level:
        return Unscored("the score is not a single token", reply.text)
    return (
        LevelLogprobs(logprobs) if np.isfinite(logprobs).any() else Unscored(NO_LEVEL, reply.text)
    )


def why_unreadable(reply: Reply, labels: tuple[str, ...]) -> str | None:
    """One position tells levels apart only if each is a whole token, which a reply has to show."""
    seen = {_bare(text) for token in reply.tokens for text, _ in token.alternatives}
    if not any(len(token.alternatives) > 1 for token in reply.tokens):
        return "the server returned no log-probabilities"
    longer = {label.casefold() for label in labels if len(label) > 1}
    short_numerals = all(label.isdigit() and len(label) <= 3 for label in longer)
    if longer <= seen or (short_numerals and longer & seen):
        return None
    return "the levels may take several tokens, and a server gives the alternatives to only one"


def _score_token(reply: Reply, labels: tuple[str, ...]) -> Token | Unscored:
    if reply.text and not reply.tokens:
        return Unscored("the reply has no log-probabilities", reply.text)
    scale = Scale.of_labels(list(labels))
    parsed = parse_answer(reply.text, scale, reply.cut_off)
    if parsed.span is None:
        return Unscored(str(parsed.reason), reply.text)
    # The tokens may also spell reasoning that the server took out of the text, or an end mark.
    start, written = parsed.span[0], "".join(token.text for token in reply.tokens)
    if (offset := written.rfind(reply.text)) >= 0:
        start += offset
    elif (span := parse_answer(written, scale).span) is not None:
        start = span[0]
    else:
        return Unscored("the reply's tokens do not spell its score", reply.text)
    ends = list(accumulate(len(token.text) for token in reply.tokens))
    return reply.tokens[bisect_right(ends, start)]


def _bare(token: str) -> str:
    return token.strip(' \t\n"(\u0120\u2581').casefold()
