"""DeepEval's test runs."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from judgeviz.ingest.exports.common import (
    JUDGE_FAILED,
    Reader,
    export_table,
    stated_direction,
)
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

_TOOL = "DeepEval"
_READING = "a DeepEval test run: an item is a test case, and a metric is a criterion."
_REPEAT = re.compile(r"\[\d+-\d+\]$")
_KINDS = ("testCases", "conversationalTestCases")


def _wrote(first: Record) -> bool:
    return "testRunData" in first or ("testCases" in first and "metricsScores" in first)


def _read(runs: Iterable[Record], name: str) -> Table:
    runs = (run.get("testRunData", run) for run in runs)
    cases = [case for run in runs for kind in _KINDS for case in run.get(kind) or []]
    rows = [row for case in cases for row in _rows(case)]
    # Toxicity, bias and hallucination changed direction between versions, so only the file can say.
    outcomes: dict[str, list[tuple[Any, Any, bool | None]]] = {}
    for row in rows:
        outcomes.setdefault(row["criterion"], []).append(row.pop("outcome"))
    lower = {criterion: stated_direction(each) for criterion, each in outcomes.items()}
    rows = [row | {"lower_is_better": lower[row["criterion"]]} for row in rows]
    # DeepEval's own metrics run from 0 to 1, and a custom one need not.
    wider = {row["criterion"] for row in rows if not 0 <= (row["score"] or 0) <= 1}
    scales = {row["criterion"]: Scale(0, 1, 0) for row in rows if row["criterion"] not in wider}
    roles = {"item": ["name"], "prompt": ["input"], "response": ["output"], "cost": ["cost"]}
    return export_table(name, _TOOL, _READING, rows, roles, scales, "runs")


def _rows(case: Record) -> Iterator[Record]:
    turns = [turn for turn in case.get("turns") or [] if "role" in turn]
    for metric in case.get("metricsData") or []:
        passed = None if metric.get("error") else metric.get("success")
        # In strict mode a score is 0 or 1, and the threshold is whichever passes.
        threshold = 0.5 if metric.get("strictMode") else metric.get("threshold")
        yield {
            # Under pytest, cases without a name all take the test's, and a repeat adds its number.
            "name": _REPEAT.sub("", case["name"]),
            "judge": metric.get("evaluationModel") or metric["name"],
            "criterion": metric["name"],
            "score": metric.get("score"),
            "reasoning": metric.get("reason") or metric.get("error"),
            "outcome": (metric.get("score"), threshold, passed),
            "cost": metric.get("evaluationCost"),
            "failure": JUDGE_FAILED if metric.get("error") else None,
            "input": case.get("input"),
            "output": case.get("actualOutput") or turns or None,
            "expected": case.get("expectedOutput"),
            "metadata": case.get("metadata") or case.get("additionalMetadata"),
        }


READER = Reader(_TOOL, _wrote, _read)
