"""FastChat's judgments, as MT-Bench writes them: of single answers, or of pairs."""

from collections.abc import Iterable, Iterator
from itertools import chain

from judgeviz.ingest.exports.common import JUDGE_FAILED, Reader, export_table
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

_TOOL = "FastChat"
_WINNERS = {"model_1": "a", "tie": "tie", "model_2": "b"}


def _wrote(first: Record) -> bool:
    judged = {"judgment", "score"} <= first.keys() or "g1_winner" in first
    return (
        judged
        and "question_id" in first
        and (isinstance(first.get("judge"), list) or "g2_winner" in first)
    )


def _read(judgments: Iterable[Record], name: str) -> Table:
    judgments = iter(judgments)
    first = next(judgments)
    if "g1_winner" in first:
        reading = "FastChat judgments: an item is a pair of answers, a is model_1 and b model_2."
        rows = (row for judgment in chain([first], judgments) for row in _both_orders(judgment))
        models, scale = ["model_1", "model_2"], "a,tie,b"
        roles = {
            "system_a": ["model_1"],
            "system_b": ["model_2"],
            "response_a": ["answer_1"],
            "response_b": ["answer_2"],
        }
    else:
        reading = "FastChat judgments: an item is a model's answer in one turn of a question."
        rows = (_single(judgment) for judgment in chain([first], judgments))
        models, scale = ["model"], "1-10"
        roles = {"system": ["model"], "prompt": ["prompt"]}
    roles |= {
        "item": ["question_id", *models, "turn"],
        "group": ["question_id"],
    }
    # Judging again adds to the file, so a key that comes twice is the same answer's.
    return export_table(name, _TOOL, reading, rows, roles, {"": Scale.parse(scale)}, "runs")


def _single(judgment: Record) -> Record:
    failed = judgment["score"] == -1
    return _asked(judgment, "model") | {
        "score": None if failed else judgment["score"],
        "answer": judgment["judgment"],
        "failure": JUDGE_FAILED if failed else None,
        "prompt": judgment.get("user_prompt"),
    }


def _both_orders(judgment: Record) -> Iterator[Record]:
    """A verdict that was worked out from two single scores has no order."""
    games = {"g1": ""} if "m1_score" in judgment else {"g1": "ab", "g2": "ba"}
    for game, order in games.items():
        winner = _WINNERS.get(judgment[f"{game}_winner"])
        yield _asked(judgment, "model_1", "model_2") | {
            "order": order,
            "score": winner,
            "answer": judgment.get(f"{game}_judgment"),
            "failure": None if winner else JUDGE_FAILED,
            "prompt": judgment.get("g1_user_prompt"),
            **{key: judgment.get(key) for key in ("question", "answer_1", "answer_2")},
        }


def _asked(judgment: Record, *models: str) -> Record:
    """The template follows from the question and the turn, so it describes the item."""
    judge, template = judgment.get("judge") or (
        judgment.get("judge_model"),
        judgment.get("judge_prompt", ""),
    )
    named = {key: judgment[key] for key in ("question_id", *models)}
    turn = judgment.get("turn", 2 if "multi-turn" in template else 1)
    return named | {
        "turn": turn,
        "judge": judge,
        "template": template,
        "time": judgment.get("tstamp"),
    }


READER = Reader(_TOOL, _wrote, _read)
