"""One call to an OpenAI-compatible server. What a server takes is learned from its replies."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from time import sleep
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from judgeviz.config import Server
from judgeviz.errors import InputError
from judgeviz.judges.backend import (
    Budget,
    Failure,
    FixedTemperatureError,
    Request,
    Unscored,
    Usage,
)

_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum (model|context) length|too long")
_REFUSED = re.compile(r"content[ _](filter|policy|management)|invalid_prompt|moderation|flagged")
_UNFINISHED = re.compile(r"could not (finish|be finished)|output limit was reached")
_BY_THE_MINUTE = re.compile(r"per minute|\btpm\b|rate.limit")
_CONTEXT = re.compile(r"context length (?:is|of) (?:only )?(\d+)")
_PROMPT_TOKENS = re.compile(
    r"(\d+) (?:input tokens|(?:tokens )?(?:in|from) (?:the|your) (?:input|messages|prompt))"
)
_ENDED_EARLY = {
    "content_filter": "the model refused",
    "refusal": "the model refused",
    "model_context_window_exceeded": str(Failure.TOO_LONG),
}
_JSON, _ANY_JSON = "application/json", json.dumps({"type": "json_object"})
_TOP_LOGPROBS = (20, 5, 0)
_SAMPLING = ("temperature", "top_p")
_FIRST_WAIT, _LONGEST_WAIT, _MINUTE, _SECONDS_TO_LIST = 0.25, 8.0, 60.0, 10


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: list[tuple[str, float]]
    logprob: float | None = None


@dataclass(frozen=True)
class Reply:
    """`refusal` is why there is no answer, where the model or a filter declined."""

    text: str
    cut_off: bool = False
    tokens: list[Token] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    refusal: str | None = None


@dataclass(frozen=True)
class _RateLimit:
    """`wait` is in seconds, if the server says."""

    wait: float | None


class _OtherProvider(openai.OpenAI):
    """Sends only the headers that it is given. The package adds others from `OPENAI_ORG_ID`,
    `OPENAI_PROJECT_ID` and `OPENAI_CUSTOM_HEADERS`, which are meant for OpenAI alone."""

    def __init__(self, default_headers: dict[str, str], **options: Any) -> None:
        super().__init__(**options)
        self._given_headers = default_headers

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        usual = {"Accept": _JSON, "Content-Type": _JSON, "User-Agent": self.user_agent}
        return {**usual, **self._given_headers}


class Client:
    def __init__(self, name: str, server: Server, model: str, chat: bool) -> None:
        self.name, self.server, self.model, self.chat = name, server, model, chat
        self.fingerprint: str | None = None
        self._key, address = _key_of(name, server), urlsplit(server.url)
        query, path = (
            dict(parse_qsl(address.query)),
            re.sub(r"(/chat)?/completions/?$", "", address.path),
        )
        key = self._key or "none"
        headers = {"Authorization": f"Bearer {key}"}
        if self._key and "api-version" in query:  # Azure takes its key in another header.
            headers["api-key"] = key
        is_openai = f".{address.hostname}".endswith(".api.openai.com")
        self._openai = (openai.OpenAI if is_openai else _OtherProvider)(
            base_url=address._replace(path=path, query="").geturl(),
            api_key=key,
            timeout=server.timeout,
            max_retries=0,  # Each try counts against the budget, so `ask` makes them.
            default_query=query,
            default_headers=headers,
        )
        self._rejected: set[str] = set()
        self.budget = Budget()

    def ask(self, request: Request, logprobs: bool = False) -> Reply | Unscored:
        """What may be this prompt's fault makes it unscored. Any other stops the run."""
        self._check_temperature(request)
        failures, waited, retries = 0, 0.0, self.server.retries
        for attempt in count():
            options = self._options(request, logprobs)
            if logprobs and "logprobs" not in options:
                break
            self.budget.spend()
            reply = self._try(request, options, logprobs)
            if isinstance(reply, Reply):
                return replace(reply, usage=reply.usage + Usage(attempt))
            if isinstance(reply, Request):
                request = reply
                continue
            wait, may_retry = min(_FIRST_WAIT * 2**failures, _LONGEST_WAIT), failures < retries
            match reply:
                case _RateLimit(wait=None) if waited <= _MINUTE:  # Most limits are by the minute.
                    wait = min(2**failures, _MINUTE / 2)
                case _RateLimit(wait=float(stated)) if may_retry and stated <= 2 * _MINUTE:
                    wait = stated
                case _RateLimit():
                    raise self._over_the_limit()
                case InputError() if not may_retry:
                    raise reply
                case Unscored() if reply.reason != Failure.SERVER_ERROR or not may_retry:
                    return reply
            sleep(wait)
            failures, waited = failures + 1, waited + wait
        return Unscored(Failure.NO_LOGPROBS)

    def models(self) -> list[str]:
        """Those that the server says it has."""
        try:
            listing = self._openai.with_options(timeout=_SECONDS_TO_LIST).get(
                "/models", cast_to=str
            )
            return sorted(str(model["id"]) for model in json.loads(listing)["data"])
        except (openai.APIError, ValueError, LookupError, TypeError):
            raise InputError(
                f'The server "{self.name}" did not list its models. Check its url and its key, or '
                "type a model's name."
            ) from None

    def _try(
        self, request: Request, options: dict[str, Any], reading: bool
    ) -> "Reply | Unscored | Request | _RateLimit | InputError":
        """A request comes back where it is worth sending again at once, in another way."""
        try:
            return self._reply(self._send(request, options), options, reading)
        except openai.APIStatusError as why:
            return self._objection(why, request, options, reading)
        except openai.APITimeoutError:
            advice = "It timed out. Raise its timeout or lower its concurrency."
            return Unscored(Failure.SERVER_ERROR, advice)
        except openai.APIError:
            return InputError(
                f'The server "{self.name}" cannot be reached. Start it, or correct its url in the '
                "config."
            )

    def _check_temperature(self, request: Request) -> None:
        highest = self.server.highest_temperature
        if highest is not None and request.temperature > highest:
            raise InputError(
                f'"{self.name}" would run a temperature of {request.temperature:g} at {highest:g}, '
                f"its highest. Choose {highest:g} or less."
            )

    def _fixed_temperature(self) -> FixedTemperatureError:
        return FixedTemperatureError(
            f'{self.model} on "{self.name}" runs only at its own temperature. Give no '
            "temperature, or 1."
        )

    def _over_the_limit(self) -> InputError:
        return InputError(
            f'The server "{self.name}" is over its rate limit or quota. Wait, or lower its '
            "concurrency."
        )

    def _options(self, request: Request, logprobs: bool) -> dict[str, Any]:
        """Even a value of 1 is sent until it is rejected, since llama.cpp's defaults are others."""
        limit = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        options: dict[str, Any] = {limit: request.max_new_tokens}
        options |= {} if "seed" in self._rejected else {"seed": request.seed % 2**31}
        for name in _SAMPLING:
            value = getattr(request, name)
            if not (f"{name} {value:g}" in self._rejected and (value == 1 or logprobs)):
                options[name] = value
        wanted = request.prompt.response_format
        for kind in filter(None, (wanted, wanted and _ANY_JSON)):
            if self.chat and kind not in self._rejected:
                options.setdefault("response_format", json.loads(kind))
        top = next(top for top in _TOP_LOGPROBS if f"top {top}" not in self._rejected)
        if logprobs and top:
            options |= {"logprobs": True, "top_logprobs": top} if self.chat else {"logprobs": top}
        return options

    def _objection(
        self, why: openai.APIStatusError, request: Request, sent: dict[str, Any], reading: bool
    ) -> "Reply | Unscored | Request | _RateLimit":
        status, server = why.status_code, f'The server "{self.name}"'
        said = json.dumps(why.body).lower() if why.body else why.message.lower()
        if status == 429 and "insufficient_quota" in said:
            raise self._over_the_limit() from None
        if status == 429 or (status == 413 and _BY_THE_MINUTE.search(said)):
            return _RateLimit(_retry_after(why.response.headers))
        if status == 404 and "requested parameters" in said:
            # OpenRouter does not say which, so the least needed goes first.
            spare = ("logprobs", "response_format", "seed", "top_p", "temperature")
            status, said = 400, f"unsupported {next((n for n in spare if n in sent), '')}"
        if status in (400, 403, 413, 422):
            if _REFUSED.search(said):
                return Unscored("the server refused the prompt", self._quoted(why.body))
            if _UNFINISHED.search(said):
                return Reply("", cut_off=True)
            if _TOO_LONG.search(said) or status == 413:
                return _with_less_room(request, said) or Unscored(Failure.TOO_LONG)
            if self._learn(said, sent, reading):
                return request
        remedies = {
            401: f"{server} refused the key. Check its key_variable, and the key in it.",
            402: f"{server} says that the account is out of credit.",
            404: (
                f"{server} has no model {self.model}. Check the name, and that its url ends in /v1."
            ),
        }
        if status in remedies:
            raise InputError(remedies[status]) from None
        return Unscored(
            Failure.SERVER_ERROR if status >= 500 or status in (408, 409) else Failure.REJECTED,
            self._quoted(why.body or why.message),
        )

    def _learn(self, said: str, sent: dict[str, Any], reading: bool) -> bool:
        """Note the option that the server objects to, if it names one that was sent."""
        named = {
            name
            for name in (*_SAMPLING, "seed")
            if name in sent and re.search(rf"\b{name}\b", said)
        }
        if "logprobs" in sent and re.search("logprob|log.probab", said):
            self._rejected.add(f"top {sent.get('top_logprobs', sent['logprobs'])}")
        elif "response_format" in sent and re.search("response_format|json|schema", said):
            self._rejected.add(json.dumps(sent["response_format"]))
        elif "max_tokens" in sent and "max_completion_tokens" in said and self.chat:
            self._rejected.add("max_tokens")
        elif "seed" in named:
            self._rejected.add("seed")
        elif spare := [n for n in named if sent[n] == 1] or (list(named) if reading else []):
            self._rejected |= {f"{name} {sent[name]:g}" for name in spare}
        elif named == {"temperature"} and re.search(
            "default|unsupported|not support|deprecated", said
        ):
            raise self._fixed_temperature()
        elif named:
            both = " and ".join(f"a {name} of {sent[name]:g}" for name in sorted(named))
            raise InputError(f'{self.model} on "{self.name}" does not take {both}. Set one to 1.')
        else:
            return False
        return True

    def _send(self, request: Request, options: dict[str, Any]) -> str:
        prompt, body = request.prompt, {"model": self.model} | self.server.extra | options
        if self.chat:
            turns = {"system": prompt.system, "user": prompt.text}
            body["messages"] = [{"role": r, "content": text} for r, text in turns.items() if text]
        else:
            body["prompt"] = prompt.for_a_base_model
        # As text, since servers stray from the client's types, and at times from JSON.
        path = "/chat/completions" if self.chat else "/completions"
        return self._openai.post(path, body=body, cast_to=str)

    def _reply(self, text: str, sent: dict[str, Any], reading: bool) -> Reply | Unscored:
        """A reply with an error in it is no answer, whatever part of one it holds."""
        try:
            reply = json.loads(text)
            choice = (reply.get("choices") or [{}])[0]
            error = reply.get("error") or choice.get("error")
        except (ValueError, AttributeError, LookupError):
            reply, choice, error = {}, {}, None
        if error and _REFUSED.search(json.dumps(error).lower()):
            return Unscored("the server refused the prompt", self._quoted(error))
        if error or choice.get("finish_reason") == "error":
            return Unscored(
                Failure.SERVER_ERROR, self._quoted(error or "The answer ended in an error.")
            )
        if not choice:
            return Unscored(
                Failure.SERVER_ERROR,
                "Its reply is not that of OpenAI's API. Check its url, which usually ends in /v1.",
            )
        self.fingerprint = reply.get("system_fingerprint") or self.fingerprint
        message = choice.get("message") or {}
        content = message.get("content") or choice.get("text") or ""
        if isinstance(content, list):
            content = "".join(
                part.get("text") or "" for part in content if part.get("type") == "text"
            )
        thought = message.get("reasoning_content") and self.server.thinking_ignores_temperature
        if thought and not reading and sent.get("temperature", 1) != 1:
            raise self._fixed_temperature()
        refusal = "the model refused" if message.get("refusal") else None
        return Reply(
            _encodable(message.get("refusal") or content),
            choice.get("finish_reason") == "length",
            _tokens(choice.get("logprobs") or {}),
            self._usage(reply.get("usage") or {}),
            refusal or _ENDED_EARLY.get(choice.get("finish_reason")),
        )

    def _usage(self, usage: dict[str, Any]) -> Usage:
        read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
        if read is not None:  # Some leave the thinking out of the answer's count.
            written = max(written or 0, (usage.get("total_tokens") or 0) - read)
        cost = usage.get("cost") if isinstance(usage.get("cost"), int | float) else None
        if (price := self.server.prices.get(self.model)) and read is not None:
            details = usage.get("prompt_tokens_details") or {}
            cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
            saved = 0 if price.cached_input is None else price.input - price.cached_input
            cost = (price.input * read - saved * cached + price.output * (written or 0)) / 1e6
        return Usage(1, read, written, cost)

    def _quoted(self, error: object) -> str:
        said = error.get("message", error) if isinstance(error, dict) else error
        return _encodable(str(said).replace(self._key, "[key]") if self._key else str(said))[:300]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", stated := headers.get(name, "")):
            return float(stated) * unit
    return None


def _with_less_room(request: Request, said: str) -> Request | None:
    """Where the prompt fits the context, and only the room for its answer does not."""
    context, prompt = _CONTEXT.search(said), _PROMPT_TOKENS.search(said)
    room = int(context[1]) - int(prompt[1]) if context and prompt else 0
    return replace(request, max_new_tokens=room) if 0 < room < request.max_new_tokens else None


def _encodable(text: str) -> str:
    """JSON can spell half of a character, which no file can hold."""
    return text.encode(errors="replace").decode()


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
                _encodable(token["token"]),
                [
                    (_encodable(t["token"]), t["logprob"])
                    for t in token.get("top_logprobs") or []
                    if t["logprob"] is not None
                ],
                token.get("logprob"),
            )
            for token in logprobs["content"]
        ]
    pairs = zip(logprobs.get("tokens") or [], logprobs.get("top_logprobs") or [], strict=False)
    return [Token(text, list((top or {}).items())) for text, top in pairs]
