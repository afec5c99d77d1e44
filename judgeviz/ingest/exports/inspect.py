"""Inspect's logs, as `.eval` archives or JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from judgeviz.ingest.exports.common import JUDGE_FAILED, export_table, message_text
from judgeviz.ingest.formats.packing import Archive
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

TOOL = "Inspect"
_READING = (
    "an Inspect log: an item is a model's answer to a sample, and a scorer is a criterion. The "
    "model answers anew in each epoch, so a sample's epochs are items of one group."
)


def wrote(first: Record) -> bool:
    return isinstance(first.get("eval"), dict) and {"task", "model"} <= first["eval"].keys()


def read(logs: Iterable[Record], name: str) -> Table:
    rows, scales = list[Record](), dict[str, Scale]()
    for log in logs:
        scored = [row for sample in log.get("samples") or [] for row in _rows(log["eval"], sample)]
        rows, scales = rows + scored, scales | _scales(log["eval"], scored)
    roles = {"item": ["task", "model", "id"], "system": ["model"], "response": ["output"]}
    if any(row["epoch"] > 1 for row in rows):
        roles |= {"item": [*roles["item"], "epoch"], "group": ["id"]}
    return export_table(name, TOOL, _READING, rows, roles | {"prompt": ["input"]}, scales)


def read_archive(archive: Archive) -> Table | None:
    """A log that was interrupted has no header, and only the journal's record of its start."""
    headers = [name for name in ("header.json", "_journal/start.json") if name in archive.names]
    if not headers:
        return None
    names = (name for name in archive.names if name.startswith("samples/"))
    samples = (json.loads(archive.read(name)) for name in names)
    return read([json.loads(archive.read(headers[0])) | {"samples": samples}], archive.name)


def _rows(spec: Record, sample: Record) -> Iterator[Record]:
    choices = (sample.get("output") or {}).get("choices") or [{}]
    item = {
        "task": spec["task"],
        "model": spec["model"],
        "id": sample["id"],
        "epoch": sample["epoch"],
    }
    described = {
        "input": message_text(sample.get("input")),
        "target": message_text(sample.get("target")),
        "output": message_text(choices[0].get("message")),
        "metadata": sample.get("metadata"),
    }
    graders = _graders(sample)
    scores = sample.get("scores") or {scorer["name"]: {} for scorer in spec.get("scorers") or []}
    for place, (scorer, score) in enumerate(scores.items()):
        value = score.get("value")
        for key, grade in value.items() if isinstance(value, dict) else [("", value)]:
            judged = {
                "judge": (graders[place] if len(graders) == len(scores) else "") or scorer,
                "criterion": f"{scorer}: {key}" if key else scorer,
                "score": grade,
                "reasoning": score.get("explanation"),
                "failure": _failure(sample, grade),
            }
            yield item | judged | described


def _failure(sample: Record, value: Any) -> str | None:
    if value is None and sample.get("error"):
        return "the sample ended in an error"
    return JUDGE_FAILED if value != value else None  # Inspect marks an unscored sample with NaN.


def _graders(sample: Record) -> list[str]:
    """For each scorer in turn, the models that it called before it gave its score."""
    graders, called = [], dict[str, None]()
    for event in sample.get("events") or []:
        if event.get("type") == "scorer" and event.get("action") != "end":
            called = {}
        elif event["event"] == "model":
            called[event["model"]] = None
        elif event["event"] == "score" and not event.get("intermediate"):
            graders.append(" + ".join(called))
    return graders


def _scales(spec: Record, rows: list[Record]) -> dict[str, Scale]:
    """Incorrect and correct, with partly correct between them where that was on offer."""
    partial = {
        scorer["name"]
        for scorer in spec.get("scorers") or []
        if (scorer.get("options") or {}).get("partial_credit")
        or "partial_credit = T" in scorer["name"]  # As R's vitals package writes it.
    }
    partial |= {row["criterion"] for row in rows if row["score"] == "P"}
    return {
        row["criterion"]: Scale.parse("I,P,C" if row["criterion"] in partial else "I,C")
        for row in rows
        if row["score"] in ("I", "P", "C")
    }
