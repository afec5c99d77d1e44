"""DeepEval's test runs."""

import re
from collections.abc import Iterable, Iterator

from judgeviz.ingest.exports.common import JUDGE_FAILED, export_table, message_text
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

TOOL = "DeepEval"
_READING = "a DeepEval test run: an item is a test case, and a metric is a criterion."
_REPEAT = re.compile(r"\[\d+-\d+\]$")
_KINDS = ("testCases", "conversationalTestCases")


def wrote(first: Record) -> bool:
    return "testRunData" in first or ("testCases" in first and "metricsScores" in first)


def read(runs: Iterable[Record], name: str) -> Table:
    runs = (run.get("testRunData", run) for run in runs)
    cases = [case for run in runs for kind in _KINDS for case in run.get(kind) or []]
    rows = [row for case in cases for row in _rows(case)]
    # DeepEval's own metrics run from 0 to 1, and a custom one need not.
    wider = {row["criterion"] for row in rows if not 0 <= (row["score"] or 0) <= 1}
    scales = {row["criterion"]: Scale(0, 1, 0) for row in rows if row["criterion"] not in wider}
    roles = {"item": ["name"], "prompt": ["input"], "response": ["output"], "cost": ["cost"]}
    return export_table(name, TOOL, _READING, rows, roles, scales, "runs")


def _rows(case: Record) -> Iterator[Record]:
    for metric in case.get("metricsData") or []:
        yield {
            # Under pytest, cases without a name all take the test's, and a repeat adds its number.
            "name": _REPEAT.sub("", case["name"]),
            "judge": metric.get("evaluationModel") or metric["name"],
            "criterion": metric["name"],
            "score": metric.get("score"),
            "reasoning": metric.get("reason") or metric.get("error"),
            "cost": metric.get("evaluationCost"),
            "failure": JUDGE_FAILED if metric.get("error") else None,
            "input": case.get("input") or message_text(case.get("turns")),
            "output": case.get("actualOutput"),
            "expected": case.get("expectedOutput"),
            "metadata": case.get("metadata") or case.get("additionalMetadata"),
        }
