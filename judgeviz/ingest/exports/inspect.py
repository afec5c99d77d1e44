"""Inspect's logs, as `.eval` archives or JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from judgeviz.ingest.exports.common import JUDGE_FAILED, Reader, export_table, message_text
from judgeviz.ingest.formats.packing import Archive
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

_TOOL = "Inspect"
_READING = (
    "an Inspect log: an item is a model's answer to a sample, and a scorer is a criterion. The "
    "model answers anew in each epoch, so a sample's epochs are items of one group."
)
_EDITED = (
    " Where a score was edited by hand, the scorer's own is read, and the edit is kept beside it."
)


def _wrote(first: Record) -> bool:
    return isinstance(first.get("eval"), dict) and {"task", "model"} <= first["eval"].keys()


def _read(logs: Iterable[Record], name: str) -> Table:
    rows, scales = list[Record](), dict[str, Scale]()
    for log in logs:
        scored = [row for sample in log.get("samples") or [] for row in _rows(log["eval"], sample)]
        rows, scales = rows + scored, scales | _scales(log["eval"], scored)
    roles = {"item": ["task", "model", "id"], "system": ["model"], "response": ["output"]}
    if any(row["epoch"] > 1 for row in rows):
        roles |= {"item": [*roles["item"], "epoch"], "group": ["id"]}
    reading = _READING + _EDITED if any(row["edited"] for row in rows) else _READING
    return export_table(name, _TOOL, reading, rows, roles | {"prompt": ["input"]}, scales)


def read_archive(archive: Archive) -> Table | None:
    """A log that was interrupted has no header, and only the journal's record of its start."""
    headers = [name for name in ("header.json", "_journal/start.json") if name in archive.names]
    if not headers:
        return None
    names = (name for name in archive.names if name.startswith("samples/"))
    samples = (json.loads(archive.read(name)) for name in names)
    return _read([json.loads(archive.read(headers[0])) | {"samples": samples}], archive.name)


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
    scores = sample.get("scores") or {scorer["name"]: {} for scorer in spec.get("scorers") or []}
    # A score that was edited by hand has the scorer's own first in its history. One that was added
    # by hand has only that edit. Corrections are no fair sample, so they are not taken for gold.
    histories = {scorer: score.get("history") or [] for scorer, score in scores.items()}
    described["edited"] = {s: scores[s].get("value") for s, edits in histories.items() if edits}
    originals = {
        scorer: edits[0] if edits else scores[scorer]
        for scorer, edits in histories.items()
        if not edits or (len(edits) > 1 and not edits[0].get("provenance"))
    }
    graders = _graders(sample)
    for place, (scorer, score) in enumerate(originals.items()):
        value = score.get("value")
        for key, grade in value.items() if isinstance(value, dict) else [("", value)]:
            failure = _failure(sample, score, grade)
            judged = {
                "judge": (graders[place] if len(graders) == len(originals) else "") or scorer,
                "criterion": f"{scorer}: {key}" if key else scorer,
                "score": None if failure else grade,
                "reasoning": score.get("explanation"),
                "failure": failure,
                "time": sample.get("completed_at") or spec.get("created"),
            }
            yield item | judged | described


def _failure(sample: Record, score: Record, value: Any) -> str | None:
    if value is None and sample.get("error"):
        return "the sample ended in an error"
    # Inspect marks an unscored sample with NaN. Earlier versions called it incorrect.
    marked = value != value or score.get("reason") in ("grader_failed", "scoring_failed")
    no_grade = (score.get("explanation") or "").startswith("Grade not found in model output")
    return JUDGE_FAILED if marked or no_grade else None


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


READER = Reader(_TOOL, _wrote, _read)
