"""The output of OpenAI's Batch API, for chat completions and for responses."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from judgeviz.ingest.answers.verdicts import Unread, parse_answer
from judgeviz.ingest.exports.common import export_table, message_text
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.logprobs import ABSENT

TOOL = "OpenAI's Batch API"
_READING = (
    "OpenAI batch output: custom_id is the item, and each choice is a run. Probabilities are kept "
    "where the score is one token."
)
_LEVEL = re.compile(r"0|[1-9][0-9]?|100")
_ONE_WORD = re.compile(r"\W*(\w+)\W*")
_MOST_WORDS = 26


def wrote(first: Record) -> bool:
    return {"custom_id", "response"} <= first.keys() and (
        "error" in first or isinstance(first["response"], dict)
    )


def read(lines: Iterable[Record], name: str) -> Table:
    rows = [row for line in lines for row in _rows(line)]
    models = Counter(row["judge"] for row in rows if row["judge"])
    usual = next((model for model, _ in models.most_common(1)), "unknown model")
    # Of the words that a judge might have begun with, only those that it gave can be levels.
    said = Counter(_bare(row["answer"]) for row in rows if row["chances"])
    words = {word for word, _ in said.most_common(_MOST_WORDS)}
    split = {numeral for row in rows if (numeral := row.pop("split", "")).isdecimal()}
    for row in rows:
        row["judge"] = row["judge"] or usual  # A request that failed names none.
        # Where 10 is written as two tokens, the token "1" is not surely a 1.
        chances = row.pop("chances")
        if any(numeral.startswith(level) for numeral in split for level in chances if level):
            continue
        for level, chance in chances.items():
            if chance and (_LEVEL.fullmatch(level) or level in words):
                row[f"logprob_{level}"] = math.log(chance)
    return export_table(name, TOOL, _READING, rows, {"item": ["custom_id"]})


def _rows(line: Record) -> Iterator[Record]:
    body = (line["response"] or {}).get("body") or {}
    request = {"custom_id": line["custom_id"], "judge": body.get("model")}
    replies = list(_replies(body))
    if not replies:
        yield request | {"run": 1, "answer": "", "chances": {}, "failure": "the request failed"}
    for run, (text, tokens, stopped) in enumerate(replies, 1):
        # A limit of a token or two is how a judge is held to a bare score.
        lost = stopped and not _ONE_WORD.fullmatch(text) and not parse_answer(text, None, True).span
        failure = Unread.CUT_OFF if lost else None
        chances = {} if lost else _chances(tokens)
        split = _split_score(tokens)
        yield request | {
            "run": run,
            "answer": text,
            "chances": chances,
            "split": split,
            "failure": failure,
        }


def _replies(body: Record) -> Iterator[tuple[str, list[Record], bool]]:
    """Each reply's text and tokens, and whether it ran into the limit on its length."""
    for choice in body.get("choices") or []:
        tokens = (choice.get("logprobs") or {}).get("content") or []
        yield message_text(choice["message"]), tokens, choice.get("finish_reason") == "length"
    for output in body.get("output") or []:
        if output["type"] == "message":
            tokens = [token for part in output["content"] for token in part.get("logprobs") or []]
            yield message_text(output), tokens, body.get("status") == "incomplete"


def _chances(tokens: list[Record]) -> dict[str, float]:
    """What else the judge might have written where its score stands."""
    span = _score_span("".join(token["token"] for token in tokens))
    chances, end = dict[str, float](), 0
    for token in tokens if span else ():
        start, end = end, end + len(token["token"])
        if span and start <= span[0] and span[1] <= end:
            listed = {token["token"]: token["logprob"]}
            listed |= {
                choice["token"]: choice["logprob"] for choice in token.get("top_logprobs") or []
            }
            for text, logprob in listed.items() if len(listed) > 1 else ():
                if logprob > ABSENT:
                    chances[_bare(text)] = chances.get(_bare(text), 0) + math.exp(logprob)
    return {level: min(chance, 1) for level, chance in chances.items()}


def _score_span(written: str) -> tuple[int, int] | None:
    word = _ONE_WORD.fullmatch(written)
    return parse_answer(written, None).span or (word.span(1) if word else None)


def _split_score(tokens: list[Record]) -> str:
    """The score, if it took several tokens."""
    written = "".join(token["token"] for token in tokens)
    start, end = _score_span(written) or (0, 0)
    ends = accumulate(len(token["token"]) for token in tokens)
    return written[start:end] if any(start < at < end for at in ends) else ""


def _bare(token: str) -> str:
    return token.strip(' \t\n"(.').casefold()
