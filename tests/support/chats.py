"""Multi-turn RAG chats, scored on two criteria. SECRET marks what no rater may see."""

import json

import pandas as pd


def messages(number):
    call = {"id": "SECRET-1", "function": {"name": "search", "arguments": '{"q": "refunds"}'}}
    answer = f"Text {number}: **yes**.\n```python\nrefund(order)\n```\n<b>![x](http://localhost/x)"
    return [
        {"role": "user", "content": "Can I get a refund?\nIt broke. " + "It is a long tale. " * 90},
        {"role": "assistant", "content": None, "tool_calls": [call], "model": "SECRET-model"},
        {"role": "tool", "content": "Refunds take 30 days."},
        {"role": "assistant", "name": "SECRET-bot", "content": answer},
    ]


def chat_scores(questions=10):
    rows = [
        {
            "id": f"q{number // 2}",
            "system": f"SECRET-{'xy'[number % 2]}",
            "messages": json.dumps(messages(number)),
            "retrieved_passages": json.dumps([f"Policy {number} says so.", "Ask the shop."]),
            "why": f"SECRET: it cites passage {number} well enough.",
            "notes": f"SECRET: a little long for case {number}.",
            "context": f"The response is SECRET, and fair on case {number}.",
            "source": f"SECRET {'xy'[number % 2]} pipeline",
            "helpfulness": 1 + number % 5,
            "grounded": ["PASS", "FAIL"][number % 3 == 0],
        }
        for number in range(2 * questions)
    ]
    return pd.DataFrame(rows)
