"""Cells that hold JSON: a chat as its turns, and a list of retrieved texts as passages."""

import ast
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

ASSISTANT, TOOL, _STRANGER = "Assistant", "Tool", "Speaker"

_NO_LITERAL = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
_LONGEST_LITERAL = 1_000_000
_SPEAKERS = {
    role: speaker
    for speaker, roles in {
        "User": "user human customer prompter",
        ASSISTANT: "assistant ai gpt model bot chatbot agent",
        "System": "system developer",
        TOOL: "tool function observation ipython function_call",
    }.items()
    for role in roles.split()
}
_ROLE_KEYS = ("role", "from", "speaker", "sender", "author")
_CONTENT_KEYS = ("content", "text", "value", "message", "parts")
_CALL_KEYS = ("function", "function_call", "functionCall", "functionResponse")
_PASSAGE_KEYS = ("text", "content", "page_content", "passage", "chunk", "snippet", "body")
# A message may bring the passages that were retrieved for it.
_SOURCE_KEYS = ("retrieval_context", "context", "contexts", "citations", "documents", "sources")
_JUDGES = ("judge", "evaluator", "grader")
# These are judges too, if they speak after the assistant.
_CRITICS = ("critic", "reviewer", "rater", "verifier", "scorer")
_HEADING_KEYS = ("id", "doc_id", "title", "source", "url")


@dataclass(frozen=True)
class TextPart:
    """A turn under its speaker, or a passage under its number. A tool's part is `folded`."""

    heading: str
    text: str
    folded: bool = False


def structured(cell: str) -> Any:
    """What pandas wrote into a cell, as JSON or as Python writes it. Else the cell itself."""
    if cell[:1] in ("{", "[") and len(cell) < _LONGEST_LITERAL:
        for parse in (json.loads, ast.literal_eval):
            with suppress(*_NO_LITERAL), warnings.catch_warnings(action="ignore"):
                return parse(cell)
    return cell


def turns_of(cell: str) -> list[TextPart]:
    """Empty unless the cell is a list of messages.

    Only who spoke, what they said and the passages that they drew on are kept. A message's other
    keys, and a speaker's own name, may tell a rater which model wrote it. A judge's verdict at the
    end is no part of the chat.
    """
    messages = structured(cell)
    if isinstance(messages, dict):
        messages = messages.get("messages")
    if not (isinstance(messages, list) and all(isinstance(m, dict) for m in messages)):
        return []
    roles = [_role(message) for message in messages]
    while roles and _is_a_judge(roles[-1], roles[:-1]):
        roles.pop()
    if not any(roles):
        return []
    others = dict.fromkeys(role for role in roles if role and role not in _SPEAKERS)
    speakers = _SPEAKERS | {role: f"{_STRANGER} {n}" for n, role in enumerate(others, 1)}
    return [
        part
        for message, role in zip(messages, roles, strict=False)
        for part in _message_parts(message, speakers.get(role, TOOL))
    ]


def parts_of(cell: str, is_response: bool = False) -> list[TextPart]:
    """A chat's turns, a list's passages, or the text as one part. A response that is some other
    list stays as it was written, since its format may be what is judged."""
    return (
        turns_of(cell)
        or ([] if is_response else _passages(structured(cell)))
        or [TextPart("", cell)]
    )


def last_turn(cell: str) -> TextPart:
    """What was last said in a chat. Any other text is its own last turn."""
    spoken = [turn for turn in turns_of(cell) if not turn.folded]
    return spoken[-1] if spoken else TextPart("", cell)


def ends_on_a_stranger(cell: str) -> bool:
    """Whether a speaker of an unknown role speaks only once, at the end, after the assistant."""
    speakers = [turn.heading for turn in turns_of(cell) if not turn.folded]
    follows_the_answer = speakers[-2:-1] == [ASSISTANT] and speakers.count(speakers[-1]) == 1
    return follows_the_answer and speakers[-1].startswith(_STRANGER)


def with_last_turn(cell: str, change: Callable[[str], str]) -> str:
    """The cell with the text of `last_turn` changed. A chat keeps its form and its other turns."""
    last = last_turn(cell)
    if not last.heading:
        return change(cell)
    chat = structured(cell)
    for holder, key in reversed(list(_places_of_text(chat))):
        if isinstance(holder[key], str) and _as_text(holder[key]) == last.text:
            holder[key] = change(holder[key])
            break
    is_python = cell.lstrip("[{ \n").startswith("'")
    return repr(chat) if is_python else json.dumps(chat, ensure_ascii=False)


def _places_of_text(chat: Any) -> Iterator[tuple[Any, Any]]:
    """Each dict or list in a chat that may hold what was said, with the key to it."""
    for message in chat["messages"] if isinstance(chat, dict) else chat:
        for key in (key for key in _CONTENT_KEYS if key in message):
            yield message, key
            blocks = _as_list(message[key])
            for at, block in enumerate(blocks):
                if isinstance(block, dict) and "text" in block:
                    yield block, "text"
                elif blocks is message[key]:
                    yield blocks, at


def plain_text(cell: str, is_response: bool = False) -> str:
    parts = parts_of(cell, is_response)
    return "\n\n".join(f"{p.heading}: {p.text}" if p.heading else p.text for p in parts)


def _is_a_judge(role: str, earlier: list[str]) -> bool:
    if role in _CRITICS:
        return role not in earlier and ASSISTANT in map(_SPEAKERS.get, earlier)
    return role in _JUDGES


def _role(message: dict[Any, Any]) -> str:
    """Empty for a record that is no message, such as a passage with an author."""
    if not any(key in message for key in (*_CONTENT_KEYS, "tool_calls", "function_call")):
        return ""
    roles = [str(message[key]).lower() for key in (*_ROLE_KEYS, "type") if key in message]
    unknown = str(_first(message, ("role", "speaker")) or "").lower()
    return next((role for role in roles if role in _SPEAKERS), unknown)


def _message_parts(message: dict[Any, Any], speaker: str) -> Iterator[TextPart]:
    if speaker == TOOL:
        yield _tool_part(message)
        return
    sources = _first(message, _SOURCE_KEYS)
    if isinstance(sources, dict):
        sources = _first(sources, _SOURCE_KEYS) or sources
    yield from _passages(_as_list(sources))
    for block in _as_list(_first(message, _CONTENT_KEYS)):
        if not isinstance(block, dict):
            yield TextPart(speaker, _as_text(block))
        elif "text" in block:
            yield TextPart(speaker, _as_text(block["text"]))
        elif str(block.get("type")).startswith(("image", "input_image")):
            yield TextPart(speaker, "[an image]")
        else:
            yield _tool_part(block)
    yield from map(_tool_part, _as_list(_first(message, ("tool_calls", "function_call"))))


def _tool_part(record: Any) -> TextPart:
    call = (_first(record, _CALL_KEYS) or record) if isinstance(record, dict) else record
    if not isinstance(call, dict):
        return TextPart("Tool call", _as_text(call), folded=True)
    if (asked := _first(call, ("arguments", "args", "input"))) is not None:
        return TextPart(f"Tool call: {call.get('name', '')}", _as_text(asked), folded=True)
    if "thinking" in call:
        return TextPart("Thinking", _as_text(call["thinking"]), folded=True)
    result = _first(call, (*_CONTENT_KEYS, "output", "response"))
    return TextPart("Tool result", _as_text(call if result is None else result), folded=True)


def _passages(members: Any) -> list[TextPart]:
    passages = []
    for number, member in enumerate(members if isinstance(members, list) else [], 1):
        record = member if isinstance(member, dict) else {"text": member}
        if isinstance(record.get("node"), dict):  # LlamaIndex wraps each with its score.
            record = record["node"]
        if not isinstance(text := _first(record, _PASSAGE_KEYS), str):
            return []
        facts = [str(record[key]) for key in _HEADING_KEYS if record.get(key) is not None]
        passages.append(TextPart(" \u00b7 ".join([f"Passage {number}", *facts]), _as_text(text)))
    return passages


def _first(record: dict[Any, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "", [])), None)


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _as_text(value: Any) -> str:
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, indent=2, default=str, skipkeys=True)
    return value.encode(errors="replace").decode()  # JSON can spell half of an emoji.
