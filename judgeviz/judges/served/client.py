"""One request to an OpenAI-compatible server. What a server takes is learned from its replies."""

import os
import re
from dataclasses import dataclass
from typing import Any

import openai

from judgeviz.config import Server
from judgeviz.errors import InputError
from judgeviz.judges.backend import TOO_LONG, Request, Unscored

_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum (model|context) length|too long")
_REFUSED = re.compile(r"content[ _](filter|policy|management)")
_TOP_LOGPROBS = (20, 5, 0)


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: list[tuple[str, float]]


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool
    tokens: list[Token]
    prompt_tokens: int | None


class Client:
    def __init__(self, name: str, server: Server, model: str, chat: bool) -> None:
        self.name, self.server, self.model, self.chat = name, server, model, chat
        self.fingerprint: str | None = None
        self._key = _key_of(name, server)
        # Always given a key, or the client would send OPENAI_API_KEY to whichever server this is.
        self._openai = openai.OpenAI(
            base_url=server.url,
            api_key=self._key or "none",
            timeout=server.timeout,
            max_retries=server.retries,
        )
        self._rejected: set[str] = set()

    def ask(self, request: Request, logprobs: bool = False) -> Reply | Unscored:
        """A fault of this one prompt makes it unscored. Any other stops the run, to be resumed."""
        options = self._options(request, logprobs)
        try:
            return self._reply(self._send(request, options))
        except (openai.BadRequestError, openai.UnprocessableEntityError) as why:
            said = why.message.lower()
            if _TOO_LONG.search(said):
                return Unscored(TOO_LONG)
            if _REFUSED.search(said):
                return Unscored("the server refused the prompt")
            if self._learn(said, options):
                return self.ask(request, logprobs)
            raise InputError(self._remedy(why)) from None
        except openai.APIError as why:
            raise InputError(self._remedy(why)) from None

    def _options(self, request: Request, logprobs: bool) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        options: dict[str, Any] = {
            limit: request.max_new_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed % 2**31,
        }
        for name in self._rejected & {"temperature", "top_p", "seed"}:
            if name != "seed" and options[name] != 1 and not logprobs:
                raise InputError(
                    f'{self.model} on "{self.name}" does not take a {name}. Set it to 1.'
                )
            del options[name]
        top = next(top for top in _TOP_LOGPROBS if f"top {top}" not in self._rejected)
        if logprobs and top:
            options |= {"logprobs": True, "top_logprobs": top} if self.chat else {"logprobs": top}
        return options

    def _learn(self, said: str, sent: dict[str, Any]) -> bool:
        """Note the option that the server objects to, if it names one that was sent."""
        if "logprobs" in sent and re.search("logprob|log.probab", said):
            self._rejected.add(f"top {sent.get('top_logprobs', sent['logprobs'])}")
            return True
        named: set[str] = {n for n in ("temperature", "top_p", "seed") if n in sent and n in said}
        if "max_tokens" in sent and "max_completion_tokens" in said and self.chat:
            named.add("max_tokens")
        self._rejected |= named
        return bool(named)

    def _send(self, request: Request, options: dict[str, Any]) -> dict[str, Any]:
        prompt, body = request.prompt, {"model": self.model} | self.server.extra | options
        if self.chat:
            body["messages"] = [{"role": "user", "content": prompt.text}]
        else:
            body["prompt"] = f"{prompt.text}\n\n{prompt.cue}"
        # Plain JSON, since servers stray from the client's types.
        path = "/chat/completions" if self.chat else "/completions"
        reply: Any = self._openai.post(path, body=body, cast_to=object)
        if not isinstance(reply, dict) or "choices" not in reply:
            raise InputError(
                f'The server "{self.name}" does not answer as OpenAI\'s API does. Check its url, '
                "which usually ends in /v1."
            )
        return reply

    def _reply(self, reply: dict[str, Any]) -> Reply | Unscored:
        self.fingerprint = reply.get("system_fingerprint") or self.fingerprint
        choice = (reply["choices"] or [{}])[0]
        message = choice.get("message") or {}
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            return Unscored("the model refused", message.get("refusal"))
        return Reply(
            message.get("content") or choice.get("text") or "",
            choice.get("finish_reason") == "length",
            _tokens(choice.get("logprobs") or {}),
            (reply.get("usage") or {}).get("prompt_tokens"),
        )

    def _remedy(self, why: openai.APIError) -> str:
        server, tries = f'The server "{self.name}"', self.server.retries + 1
        if isinstance(why, openai.APITimeoutError):
            return f"{server} timed out {tries} times. Raise its timeout or lower its concurrency."
        if isinstance(why, openai.APIConnectionError):
            return f"{server} cannot be reached. Start it, or correct its url in the config."
        if isinstance(why, openai.AuthenticationError | openai.PermissionDeniedError):
            return f"{server} refused the key. Check its key_variable, and the key in it."
        if isinstance(why, openai.RateLimitError):
            return f"{server} is over its rate limit or quota. Wait, or lower its concurrency."
        if isinstance(why, openai.NotFoundError):
            return (
                f"{server} has no model {self.model}. Check the name, and that its url ends in /v1."
            )
        said = why.message.replace(self._key, "[key]") if self._key else why.message
        return f"{server} answered: {said[:300]}"


def _key_of(name: str, server: Server) -> str | None:
    if not (variable := server.key_variable):
        return None
    if key := os.environ.get(variable, "").strip():
        return key
    # Anything but a usual name may be the key itself, pasted there, and is not repeated.
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", variable):
        variable = "the environment variable that `key_variable` names"
    raise InputError(f'Set {variable} to the key of the server "{name}".')


def _tokens(logprobs: dict[str, Any]) -> list[Token]:
    """From the chat API's shape, or the older one of /completions."""
    if logprobs.get("content"):
        return [
            Token(
                token["token"],
                [(t["token"], t["logprob"]) for t in token.get("top_logprobs") or []],
            )
            for token in logprobs["content"]
        ]
    pairs = zip(logprobs.get("tokens") or [], logprobs.get("top_logprobs") or [], strict=False)
    return [Token(text, list((top or {}).items())) for text, top in pairs]
