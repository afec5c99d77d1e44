"""A model behind an OpenAI-compatible server as a judge."""

import re
import threading
from collections.abc import MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from pydantic import TypeAdapter

from judgeviz.config import Server
from judgeviz.errors import InputError
from judgeviz.ingest.answers.asides import after_reasoning
from judgeviz.ingest.answers.verdicts import parse_answer
from judgeviz.ingest.logprobs import (
    ABSENT,
    NO_LEVEL,
    bare_token,
    chances_of_words,
    is_shifted,
    tokens_in,
)
from judgeviz.judges.backend import (
    Answer,
    Failure,
    LevelLogprobs,
    Request,
    Unscored,
)
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.served.client import Client, Reply, Token
from judgeviz.judges.spec import JudgeSpec
from judgeviz.results import digest
from judgeviz.study.condition import Judge, Provenance
from judgeviz.study.scale import Scale

_SHORTEST_CUT = 250
_ROOM_TO_THINK, _MORE_ROOM = 1024, 4
# So many answers that more room did not help show a model that rambles.
_MOST_IN_VAIN = 3
_SEVERAL_TOKENS = "the score is not a single token"
_ADDS_NOTHING = re.compile(r"(?:\.0+)?\W*")  # 4.0 is the level 4, and 4.5 is none.
_STORED = TypeAdapter(Reply)


class ServedModel:
    """Its calls are safe on any thread. `receipts` has the replies that are not yet in the
    study."""

    def __init__(self, spec: JudgeSpec, server: Server) -> None:
        self.spec, self.server = spec, server
        self.client = Client(str(spec.server), server, spec.model, chat=spec.chat is not False)
        self.judge = Judge(family=spec.family, twin=spec.twin)
        self.receipts: MutableMapping[str, str] = {}
        self._room, self._in_vain = 0, 0
        self._longest_whole, self._cut_at = np.zeros(2), -1  # In tokens, and in bytes.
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

    def receipt_for(self, request: Request, logprobs: bool) -> str:
        return digest(self.server.url, self.spec.model, self.client.chat, request, logprobs).hex()

    def ask(self, request: Request, logprobs: bool = False) -> Reply | Unscored:
        if kept := self.receipts.get(key := self.receipt_for(request, logprobs)):
            return _STORED.validate_json(kept)
        reply = self._with_room(request, logprobs)
        if isinstance(reply, Unscored):
            return reply
        self.receipts[key] = _STORED.dump_json(reply).decode()
        return reply

    def answer(self, request: Request) -> Answer | Unscored:
        """For a caller with no study, and so no use for receipts."""
        return answer_in(self._with_room(request, False))

    def level_logprobs(self, request: Request) -> LevelLogprobs | Unscored:
        """As `answer`, for the probability of each level."""
        reply = self._with_room(request, True)
        return read_reply(reply, request.prompt.labels) if isinstance(reply, Reply) else reply

    def generate(self, requests: Sequence[Request]) -> list[Answer | Unscored]:
        with ThreadPoolExecutor(self.server.concurrency) as pool:
            replies = list(pool.map(self.ask, requests))
        for failed in (
            r for r in replies if isinstance(r, Unscored) and r.reason == Failure.SERVER_ERROR
        ):
            raise InputError(f'The server "{self.spec.server}" kept failing: {failed.answer}')
        return [answer_in(reply) for reply in replies]

    def _with_room(self, request: Request, logprobs: bool) -> Reply | Unscored:
        """A model that thinks first needs more tokens than a score does. What sufficed is kept."""
        room, most = max(request.max_new_tokens, self._room), self.server.most_tokens
        first = reply = self.client.ask(replace(request, max_new_tokens=room), logprobs)
        if isinstance(reply, Reply) and self._was_cut(request, reply.usage.input_tokens or 0):
            return Unscored(Failure.TOO_LONG)
        while isinstance(reply, Reply) and reply.cut_off and room < most:
            if _score_in(reply, request.prompt):
                break
            # Once it is talking, and has had room to, more would only buy more talk.
            thinks = not after_reasoning(reply.text)
            if not thinks and (
                room >= _ROOM_TO_THINK * _MORE_ROOM or self._in_vain >= _MOST_IN_VAIN
            ):
                break
            room = min(max(room * _MORE_ROOM, _ROOM_TO_THINK), most)
            again = self.client.ask(replace(request, max_new_tokens=room), logprobs)
            if isinstance(again, Unscored):
                return again if again.reason == Failure.SERVER_ERROR else reply
            reply = replace(again, usage=reply.usage + again.usage)
        if isinstance(reply, Reply) and reply is not first:
            helped = _score_in(reply, request.prompt)
            self._room = max(self._room, room) if helped else self._room
            self._in_vain = 0 if helped else self._in_vain + 1
        return reply

    def _was_cut(self, request: Request, tokens: int) -> bool:
        """Ollama drops what exceeds its context, and says nothing. It leaves every such prompt the
        same count, which may be only half of the context. So each prompt that is the longest yet
        goes again with more words: if its count does not grow, it was cut."""
        if self.client.fingerprint != "fp_ollama" or tokens < _SHORTEST_CUT:
            return False
        sizes = tokens, len(request.prompt.as_one_text.encode())
        with self._checking_length:
            if tokens != self._cut_at and np.greater(sizes, self._longest_whole).any():
                longer = replace(request.prompt, text=request.prompt.text + " and so on" * 3)
                again = self.client.ask(replace(request, prompt=longer, max_new_tokens=1))
                if isinstance(again, Reply) and again.usage.input_tokens == tokens:
                    self._cut_at = tokens
                else:
                    self._longest_whole = np.maximum(sizes, self._longest_whole)
        return tokens == self._cut_at


def answer_in(reply: Reply | Unscored) -> Answer | Unscored:
    if isinstance(reply, Unscored):
        return reply
    if reply.refusal or (reply.cut_off and not reply.text):
        return Unscored(reply.refusal or Failure.NO_ROOM, reply.text or None)
    return Answer(reply.text, reply.cut_off)


def _score_in(reply: Reply, prompt: Prompt) -> bool:
    if prompt.read_whole:
        return not reply.cut_off
    if not prompt.labels:
        return bool(reply.text)
    return parse_answer(reply.text, _scale_of(prompt.labels), reply.cut_off).span is not None


def read_reply(reply: Reply, labels: tuple[str, ...]) -> LevelLogprobs | Unscored:
    if isinstance(answer := answer_in(reply), Unscored):
        return answer
    token = _score_token(reply, labels)
    if isinstance(token, Unscored):
        return token
    with_its_own = {token.text: token.logprob or 0} | dict(token.alternatives)
    if token.logprob is not None and is_shifted(token.text, with_its_own):
        return Unscored("the server gave the score another token's probabilities", reply.text)
    is_unlisted = token.alternatives and token.text not in dict(token.alternatives)
    its_own = [(token.text, token.logprob)] if is_unlisted else []
    chances = chances_of_words([*token.alternatives, *its_own])
    words = [label.casefold() for label in labels]
    with np.errstate(divide="ignore"):
        logprobs = np.log([chances.get(word, 0) for word in words])
    if bare_token(token.text) not in words:
        return Unscored(_SEVERAL_TOKENS, reply.text)
    return (
        LevelLogprobs(logprobs) if np.isfinite(logprobs).any() else Unscored(NO_LEVEL, reply.text)
    )


def why_unreadable(reply: Reply, labels: tuple[str, ...]) -> str | None:
    """One position tells levels apart only if each is a whole token, which a reply has to show."""
    seen = {bare_token(text) for token in reply.tokens for text, _ in token.alternatives}
    if not any(len(token.alternatives) > 1 for token in reply.tokens):
        return "the server returned no log-probabilities"
    if not any(sum(p > ABSENT for _, p in token.alternatives) > 1 for token in reply.tokens):
        return "the server's log-probabilities are taken after temperature, and are no distribution"
    if (
        isinstance(token := _score_token(reply, labels), Unscored)
        and token.reason == _SEVERAL_TOKENS
    ):
        return "its score took several tokens, and a server gives the alternatives to only one"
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
    texts = [token.text for token in reply.tokens]
    if (offset := "".join(texts).rfind(reply.text)) >= 0:
        span = parsed.span[0] + offset, parsed.span[1] + offset
    elif (spelled := parse_answer("".join(texts), scale).span) is not None:
        span = spelled
    else:
        return Unscored("the reply's tokens do not spell its score", reply.text)
    first, *rest = reply.tokens[tokens_in(span, texts)]
    if not _ADDS_NOTHING.fullmatch("".join(token.text for token in rest)):
        return Unscored(_SEVERAL_TOKENS, reply.text)
    return first


def _scale_of(labels: tuple[str, ...]) -> Scale | None:
    """A continuous scale's labels name its bins, and any number answers it."""
    return None if ".." in labels[0] else Scale.of_labels(list(labels))
