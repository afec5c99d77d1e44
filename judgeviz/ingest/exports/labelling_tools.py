"""The exports of Label Studio and Argilla, in which people's ratings are gold."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import pandas as pd

from judgeviz.ingest.exports.annotations import (
    annotation_reader,
    rating,
)
from judgeviz.ingest.exports.common import LONGEST_CHOICE, MOST_CHOICES, having
from judgeviz.ingest.formats.records import Record, cell_text
from judgeviz.ingest.lists import list_members
from judgeviz.structured import structured

_LABEL_STUDIO_VALUES = ("rating", "number", "choices", "selected")
_LABEL_STUDIO_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SIDES = {"left": "a", "right": "b"}
_NOT_SUBMITTED = "drafts, discarded, or not known to have been submitted"


def _label_studio(tasks: list[Record]) -> Iterator[Record]:
    for task in tasks:
        item, described = task["data"].get("id", task["id"]), {"data": task["data"]}
        for annotation in (a for a in task["annotations"] if not a.get("was_cancelled")):
            rater = annotation["completed_by"]
            rater = rater["id"] if isinstance(rater, dict) else rater
            for result in annotation["result"]:
                if (value := _chosen(result["value"])) is not None:
                    yield rating(item, rater, result["from_name"], value) | described
        for guess in (p for p in task.get("predictions") or [] if isinstance(p, dict)):
            judged = {"item": item, "judge": guess.get("model_version") or "prediction"}
            for result in guess["result"]:
                yield judged | {"criterion": result["from_name"], "score": _chosen(result["value"])}


def _label_studio_flat(rows: list[Record]) -> Iterator[Record]:
    """A choice is a bare word, like the task's own fields, but only on rows with an annotator."""
    rows = [{title: cell_text(row.get(title)) for title in {**rows[0], **row}} for row in rows]
    frame = pd.DataFrame(rows).fillna("").drop(columns=list(_LABEL_STUDIO_OWN), errors="ignore")
    rated = [row["annotator"] != "" for row in rows]
    controls = [
        title
        for title, cells in frame.items()
        if (cells.str.startswith('[{"') | (cells == "")).all()
        or (
            cells[rated].nunique() <= min(MOST_CHOICES, max(sum(rated) / 2, 2))
            and (cells[~pd.Series(rated)] == "").all()
            and cells.str.len().max() <= LONGEST_CHOICE
        )
    ]
    for row in (row for row in rows if row["annotator"]):
        described = {"data": {title: row.get(title) for title in frame if title not in controls}}
        for title in (title for title in controls if row.get(title)):
            value = structured(row[title])
            value = _chosen(value[0]) if isinstance(value, list) else value
            yield rating(row["id"], row["annotator"], title, value) | described


def _chosen(value: Record) -> Any:
    given = next((value[key] for key in _LABEL_STUDIO_VALUES if key in value), None)
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    return _SIDES.get(str(given)) if "selected" in value else given


def _argilla(records: list[Record]) -> Iterator[Record]:
    """`to_json` does not say which responses are drafts or discarded. A response counts if its
    record is completed, and its user answered the questions that every completed record has."""
    completed = [record for record in records if record.get("status") != "pending"]
    answered = [set(record["responses"] or {}) for record in completed]
    required = set.intersection(*answered) if answered else set()
    for record in records:
        described = {"fields": record["fields"], "metadata": record.get("metadata")}
        responses = record["responses"] or {}
        users = [{each["user_id"] for each in responses.get(question, [])} for question in required]
        for question, listed in responses.items():
            for response in listed:
                user, status = response["user_id"], response.get("status")
                finished = record.get("status") != "pending" and all(user in u for u in users)
                submitted = status == "submitted" if status else finished
                row = rating(record["id"], user, question, response["value"]) | described
                yield row | {"left_out": None if submitted else _NOT_SUBMITTED}
        for question, guess in (record.get("suggestions") or {}).items():
            judged = {"judge": guess.get("agent") or "suggestion", "score": guess["value"]}
            yield {"item": record["id"], "criterion": question} | judged | described


def _argilla_flat(rows: list[Record]) -> Iterator[Record]:
    """Suggestions are left out, since `to_datasets` turns their labels into arbitrary numbers."""
    questions = [
        title.removesuffix(".responses") for title in rows[0] if title.endswith(".responses")
    ]
    for row in rows:
        described = {
            title: cell for title, cell in row.items() if "." not in title and title != "id"
        }
        for question in questions:
            cells = (
                row.get(f"{question}.responses{part}", "") for part in ("", ".users", ".status")
            )
            lists = (list_members(pd.Index([cell], dtype="str"), bare=True)[0] for cell in cells)
            for value, user, status in zip_longest(*lists):
                if value:
                    left_out = None if status in ("submitted", None) else _NOT_SUBMITTED
                    rated = rating(row["id"], user or "", question, value)
                    yield {"fields": described, "left_out": left_out} | rated


def _has_flat_responses(first: Record) -> bool:
    return "id" in first and any(title.endswith(".responses.users") for title in first)


LABEL_STUDIO = annotation_reader("Label Studio", having("id", "annotations", "data"), _label_studio)
LABEL_STUDIO_FLAT = annotation_reader(
    "Label Studio", having("id", "annotation_id", "annotator", "lead_time"), _label_studio_flat
)
ARGILLA = annotation_reader("Argilla", having("id", "fields", "responses"), _argilla)
ARGILLA_FLAT = annotation_reader("Argilla", _has_flat_responses, _argilla_flat)
