"""The results of OpenAI's Batch API and of Anthropic's Message Batches."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from judgeviz.ingest.answers.criteria import criteria_in
from judgeviz.ingest.answers.verdicts import USUAL_SCALES, Unread, parse_answer
from judgeviz.ingest.exports.common import Reader, export_table, having, message_text
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.logprobs import bare_token, chances_of_words, is_shifted, tokens_in

_OPENAI, _ANTHROPIC = "OpenAI's Batch API", "Anthropic's Message Batches"
_REQUEST_FAILED, _REFUSED = "the request failed", "the model refused"
_AT_THE_LIMIT = ("length", "max_tokens", "max_output_tokens")
# After these, whatever part of an answer there is does not count.
_FAILURES = {
    "refusal": _REFUSED,
    "content_filter": _REFUSED,
    "model_context_window_exceeded": Unread.CUT_OFF,
    "pause_turn": Unread.CUT_OFF,
    "schema_enforcement_failed": _REQUEST_FAILED,
    "error": _REQUEST_FAILED,
    "failed": _REQUEST_FAILED,
}
_LEVEL = re.compile(r"0|[1-9][0-9]?|100")
_ONE_WORD = re.compile(r"\W*(\w+)\W*")
_MOST_WORDS = 26


@dataclass(frozen=True)
class _Reply:
    """`text` is a tool call's arguments, if the judge answered with one."""

    text: str = ""
    finish_reason: str | None = "error"
    tokens: list[Record] = field(default_factory=list)
    reasoning: str = ""

    @property
    def failure(self) -> str | None:
        if self.finish_reason not in _AT_THE_LIMIT:
            return _FAILURES.get(self.finish_reason or "")
        # A limit of a token or two is how a judge is held to a bare score.
        text = self.text
        settled = _ONE_WORD.fullmatch(text) or _score_span(text, cut_off=True) or criteria_in(text)
        return None if settled else Unread.CUT_OFF

    def row(self) -> Record:
        return {"answer": self.text, "reasoning": self.reasoning, "failure": self.failure}


def _read_openai(lines: Iterable[Record], name: str) -> Table:
    rows, replies = [], []
    for line in lines:
        body = (line["response"] or {}).get("body") or {}
        request = {"custom_id": line["custom_id"], "judge": body.get("model")}
        request["time"] = body.get("created") or body.get("created_at")
        for run, reply in enumerate(list(_openai_replies(body)) or [_Reply()], 1):
            rows.append(request | {"run": run} | reply.row())
            replies.append(reply)
    rows = [row | columns for row, columns in zip(rows, _logprob_columns(replies), strict=True)]
    reading = (
        "OpenAI batch output: custom_id is the item, and each choice is a run. Probabilities are "
        "kept where the score is one token."
    )
    return export_table(name, _OPENAI, reading, _with_judge(rows), {"item": ["custom_id"]})


def _openai_replies(body: Record) -> Iterator[_Reply]:
    """Of a chat completion, which has choices, or of a response, which has output."""
    for choice in body.get("choices") or []:
        message = choice.get("message") or {"content": choice["text"]}
        calls = [call["function"] for call in message.get("tool_calls") or [] if "function" in call]
        call = calls[-1] if calls else message.get("function_call")
        yield _Reply(
            message.get("refusal") or (call["arguments"] if call else message_text(message)),
            "refusal" if message.get("refusal") else choice.get("finish_reason"),
            [] if call else (choice.get("logprobs") or {}).get("content") or [],
            message.get("reasoning_content") or message.get("reasoning") or "",
        )
    if outputs := body.get("output"):
        calls = [output["arguments"] for output in outputs if output["type"] == "function_call"]
        messages = [output["content"] for output in outputs if output["type"] == "message"]
        parts = messages[-1] if messages and not calls else []
        refusals = [part["refusal"] for part in parts if part.get("refusal")]
        stopped = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        yield _Reply(
            (refusals or calls or [message_text(parts)])[-1],
            "refusal" if refusals else "length" if stopped == "incomplete" else stopped,
            [token for part in parts for token in part.get("logprobs") or []],
        )


def _read_anthropic(lines: Iterable[Record], name: str) -> Table:
    rows = []
    for line in lines:
        message = line["result"].get("message")
        reply = _anthropic_reply(message) if message else _Reply()
        request = {"custom_id": line["custom_id"], "judge": message and message.get("model")}
        rows.append(request | reply.row())
    reading = "Anthropic batch results: custom_id is the item. Thinking is not read for a score."
    return export_table(name, _ANTHROPIC, reading, _with_judge(rows), {"item": ["custom_id"]})


def _anthropic_reply(message: Record) -> _Reply:
    def blocks(kind: str, key: str) -> list[str]:
        return [block[key] for block in message.get("content") or [] if block["type"] == kind]

    calls = blocks("tool_use", "input")
    return _Reply(
        json.dumps(calls[-1], ensure_ascii=False) if calls else "".join(blocks("text", "text")),
        message.get("stop_reason"),
        reasoning="\n".join(blocks("thinking", "thinking")),
    )


def _with_judge(rows: list[Record]) -> list[Record]:
    """A request that failed names no model, and counts against the usual one."""
    models = Counter(row["judge"] for row in rows if row["judge"])
    usual = max(models, key=models.__getitem__, default="unknown model")
    return [row | {"judge": row["judge"] or usual} for row in rows]


def _logprob_columns(replies: list[_Reply]) -> Iterator[Record]:
    scores = [_score_tokens([] if reply.failure else reply.tokens) for reply in replies]
    # Of the words that a judge might have begun with, only those that it gave can be levels.
    given = Counter(bare_token(tokens[0]["token"]) for tokens in scores if len(tokens) == 1)
    words = {word for word, _ in given.most_common(_MOST_WORDS)}
    # Where 10 is written as two tokens, the token "1" is not surely a 1.
    split = {
        bare_token("".join(t["token"] for t in tokens)) for tokens in scores if len(tokens) > 1
    }
    beginnings = {n[:end] for n in split if n.isdecimal() for end in range(1, len(n) + 1)}
    for tokens in scores:
        chances = _chances(tokens[0]) if len(tokens) == 1 else {}
        yield {
            f"logprob_{level}": math.log(min(chance, 1))
            for level, chance in chances.items()
            if chance and beginnings.isdisjoint(chances)
            if _LEVEL.fullmatch(level) or level in words
        }


def _score_tokens(tokens: list[Record]) -> list[Record]:
    """The tokens that spell the score."""
    written = "".join(token["token"] for token in tokens)
    word = _ONE_WORD.fullmatch(written)
    span = _score_span(written) or (word.span(1) if word else (0, 0))
    return tokens[tokens_in(span, [token["token"] for token in tokens])]


def _score_span(text: str, cut_off: bool = False) -> tuple[int, int] | None:
    """Where the text states a number or a customary verdict."""
    return next(filter(None, (parse_answer(text, s, cut_off).span for s in USUAL_SCALES)), None)


def _chances(token: Record) -> dict[str, float]:
    """The probability of each word that the judge might have written in this token's place."""
    others = {other["token"]: other["logprob"] for other in token.get("top_logprobs") or []}
    listed = {token["token"]: token["logprob"]} | others
    is_usable = len(listed) > 1 and not is_shifted(token["token"], listed)
    return chances_of_words(listed.items()) if is_usable else {}


def _from_openai(first: Record) -> bool:
    has_reply = "error" in first or isinstance(first.get("response"), dict)
    return having("custom_id", "response")(first) and has_reply


def _from_anthropic(first: Record) -> bool:
    result = first.get("result")
    return "custom_id" in first and isinstance(result, dict) and "type" in result


OPENAI = Reader(_OPENAI, _from_openai, _read_openai)
ANTHROPIC = Reader(_ANTHROPIC, _from_anthropic, _read_anthropic)
