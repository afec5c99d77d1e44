"""The results of Anthropic's Message Batches."""

import json
from collections import Counter
from collections.abc import Iterable

from judgeviz.ingest.answers.verdicts import Unread, parse_answer
from judgeviz.ingest.exports.common import export_table
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table

TOOL = "Anthropic's Message Batches"
_READING = (
    "Anthropic batch results: custom_id is the item. Thinking is kept, and not read for a score."
)


def wrote(first: Record) -> bool:
    return (
        "custom_id" in first and isinstance(first.get("result"), dict) and "type" in first["result"]
    )


def read(lines: Iterable[Record], name: str) -> Table:
    rows = [_row(line) for line in lines]
    models = Counter(row["judge"] for row in rows if row["judge"])
    usual = next((model for model, _ in models.most_common(1)), "unknown model")
    rows = [row | {"judge": row["judge"] or usual} for row in rows]
    return export_table(name, TOOL, _READING, rows, {"item": ["custom_id"]})


def _row(line: Record) -> Record:
    message = line["result"].get("message") or {}
    blocks: dict[str, list[Record]] = {}
    for block in message.get("content") or []:
        blocks.setdefault(block["type"], []).append(block)
    text = "".join(block["text"] for block in blocks.get("text", []))
    if calls := blocks.get("tool_use"):
        text = json.dumps(calls[-1]["input"], ensure_ascii=False)
    stopped = message.get("stop_reason") == "max_tokens" and len(text.split()) != 1
    lost = stopped and not parse_answer(text, None, cut_off=True).span
    return {
        "custom_id": line["custom_id"],
        "judge": message.get("model"),
        "answer": text,
        "reasoning": "\n".join(block["thinking"] for block in blocks.get("thinking", [])),
        "failure": Unread.CUT_OFF if lost else None if message else "the request failed",
    }
