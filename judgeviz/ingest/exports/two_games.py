"""Pairs that were judged in both orders, as Arena-Hard, JudgeBench and LLMBar write them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from judgeviz.ingest.exports.common import JUDGE_FAILED, Reader, export_table, message_text
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.customary import PAIR, is_tie, meaning
from judgeviz.study.scale import Scale

_TOOL = "Arena-Hard, JudgeBench or LLMBar"
_SWAPPED = "The second game showed them swapped, and its verdict is stated by response."
_OUTPUTS = {"1": "a", "2": "b"}
_VERDICTS = {-2: "A>>B", -1: "A>B", 0: "A=B", 1: "B>A", 2: "B>>A"}


def _wrote(first: Record) -> bool:
    arena = isinstance(first.get("games"), list) and "model" in first
    results = first.get("results")
    llmbar = isinstance(results, list) and results and "swap = False" in str(results[0])[:20]
    return bool(arena or llmbar) or (
        isinstance(first.get("judgments"), list) and "pair_id" in first
    )


def _read(pairs: Iterable[Record], name: str) -> Table:
    pairs = iter(pairs)
    first = next(pairs)
    if "games" in first:
        tool, said, scale = (
            "Arena-Hard",
            "A is the baseline, and B the model.",
            [*_VERDICTS.values()],
        )
        rows = (row for pair in chain([first], pairs) for row in _arena(pair))
        roles = {"item": ["question_id", "model"], "system_a": ["baseline"], "system_b": ["model"]}
        roles["group"] = ["question_id"]
    elif "results" in first:
        tool, said, scale = "LLMBar", "a is output_1, and the label is gold.", ["a", "b"]
        rows = (row for n, pair in enumerate(chain([first], pairs), 1) for row in _llmbar(n, pair))
        roles = {"item": ["pair"], "gold": ["label"], "prompt": ["input"]}
        roles |= {"response_a": ["output_1"], "response_b": ["output_2"]}
    else:
        tool, said, scale = "JudgeBench", "the label is gold.", [*_VERDICTS.values()][1:-1]
        rows = (row for pair in chain([first], pairs) for row in _bench(pair))
        roles = {
            "item": ["pair_id"],
            "gold": ["label"],
            "response_a": ["response_A"],
            "response_b": ["response_B"],
        }
    reading = f"{tool} judgments: {said} {_SWAPPED}"
    return export_table(name, tool, reading, rows, roles, {"": Scale.of_labels(scale)})


def _arena(pair: Record) -> Iterator[Record]:
    item = {
        "question_id": pair["uid" if "uid" in pair else "question_id"],
        "judge": pair.get("judge"),
    }
    item |= {key: pair.get(key) for key in ("model", "baseline", "category")}
    for order, game in zip(("ab", "ba"), pair["games"], strict=False):
        text = (game or {}).get("judgment")
        text = text.get("answer") if isinstance(text, dict) else text
        yield item | _turned_back((game or {}).get("score"), order) | {"answer": text}


def _bench(pair: Record) -> Iterator[Record]:
    item = {key: value for key, value in pair.items() if key not in ("judgments", "judge_name")}
    for order, game in zip(("ab", "ba"), pair["judgments"], strict=False):
        judgment = (game or {}).get("judgment") or {}
        judged = {"judge": pair.get("judge_name"), "answer": message_text(judgment.get("response"))}
        yield item | judged | _turned_back((game or {}).get("decision"), order)


def _llmbar(number: int, pair: Record) -> Iterator[Record]:
    """Its winner is turned back already. A prompt of several steps ends on the verdict."""
    item = {key: pair.get(key) for key in ("input", "output_1", "output_2")}
    item |= {"pair": number, "label": _OUTPUTS.get(str(pair.get("label")))}
    for order, swap in (("ab", "swap = False"), ("ba", "swap = True")):
        game = pair["results"][-1][swap]
        winner = _OUTPUTS.get(str(game.get("winner")))
        judged = {"order": order, "score": winner, "failure": None if winner else JUDGE_FAILED}
        yield item | judged | {"answer": next(iter(game.get("completion") or []), None)}


def _turned_back(verdict: str | None, order: str) -> Record:
    meant = meaning(verdict or "")
    if not (meant and (meant.family == PAIR or is_tie(verdict or ""))):
        return {"order": order, "score": None, "failure": JUDGE_FAILED}
    return {"order": order, "score": _VERDICTS[meant.rank if order == "ab" else -meant.rank]}


READER = Reader(_TOOL, _wrote, _read)
