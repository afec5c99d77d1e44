"""Langfuse's scores: from its table's export, its blob storage export or its API."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.ingest.names import plain_name
from judgeviz.numerals import to_numbers
from judgeviz.study.customary import customary_scale
from judgeviz.study.scale import Scale

_READING = (
    "read as Langfuse scores: an item is an observation or a trace, and a score's name is a "
    "criterion. Annotations are gold for the scores of the same name."
)
_SUBJECTS = ("subject_id", "observation_id", "trace_id", "session_id", "dataset_run_id")
_ROLES = {role: [role] for role in ("item", "judge", "criterion", "score", "reasoning", "time")}
_JUDGES = {"EVAL": "Langfuse evaluator", "API": "API"}
_NOT_SCORES = ("TEXT", "CORRECTION")


def read(table: Table) -> Table | None:
    cells = {plain_name(title): column for title, column in table.cells.items()}
    subjects = [cells[title] for title in _SUBJECTS if title in cells]
    if not (subjects and {"name", "value", "source", "data_type"} <= cells.keys()):
        return None
    blank = pd.Series("", table.cells.index, "str")
    kind, is_note = cells["data_type"], cells["data_type"].isin(_NOT_SCORES)
    if is_note.all():
        raise InputError(f"{table.name} holds Langfuse's texts and corrections, and no scores.")
    label = cells.get("string_value", blank)
    rows = pd.DataFrame(
        {
            "item": _first_filled(subjects),
            "judge": cells["source"].replace(_JUDGES),
            "criterion": cells["name"],
            "score": label.where((kind == "CATEGORICAL") & (label != ""), cells["value"]),
            "reasoning": cells.get("comment", blank),
            "time": cells.get("timestamp", cells.get("created_at", blank)),
            "environment": cells.get("environment", blank),
            "trace": _first_filled([cells.get("trace_name", blank), cells.get("trace_id", blank)]),
        }
    )[~is_note]
    truth = rows["score"].str.lower().map({"true": "1", "false": "0"})
    rows["score"] = truth.where(kind == "BOOLEAN").fillna(rows["score"]).astype("str")
    people = _name_annotators(rows, cells.get("author_user_id", blank))
    notes = [*table.notes, _READING]
    if is_note.any():
        notes.append(f"{is_note.sum():,} texts and corrections were left out.")
    roles = {
        role: titles for role, titles in _ROLES.items() if role != "time" or rows["time"].any()
    }
    scales = dict(_scales(rows, kind, cells["value"]))
    return Table(
        table.name,
        rows,
        notes=tuple(notes),
        export=Export("Langfuse", roles, scales, people, repeats="runs"),
    )


def _first_filled(columns: list[pd.Series]) -> pd.Series:
    filled = columns[0]
    for column in columns[1:]:
        filled = filled.where(filled != "", column)
    return filled


def _name_annotators(rows: pd.DataFrame, author: pd.Series) -> list[str]:
    """Returns those who are gold. An annotation with no score to compare stays a condition."""
    by_hand = rows["judge"] == "ANNOTATION"
    keys = ["item", "criterion"]
    compared = rows[by_hand][keys].merge(rows[~by_hand][keys].drop_duplicates())["criterion"]
    is_gold = by_hand & rows["criterion"].isin(compared)
    rows.loc[by_hand, "judge"] = ("annotator " + author).str.strip()
    rows.loc[is_gold, "judge"] = ("rater " + author).str.strip()
    return list(rows["judge"][is_gold].unique())


def _scales(rows: pd.DataFrame, kind: pd.Series, value: pd.Series) -> Iterator[tuple[str, Scale]]:
    """A config numbers its categories. Without one they are all 0, and have no order."""
    for criterion, scores in rows.assign(kind=kind, value=value).groupby("criterion"):
        if (scores["kind"] == "BOOLEAN").all():
            yield criterion, Scale(0, 1)
        elif (scores["kind"] == "CATEGORICAL").all() and (scores["score"] != "").any():
            scores = scores[scores["score"] != ""].sort_values("score")
            scores = scores[~scores["score"].str.casefold().duplicated()]
            labels, numbers = scores["score"].to_numpy(), to_numbers(scores["value"])
            if len(np.unique(numbers[np.isfinite(numbers)])) == len(labels) > 1:
                yield criterion, Scale.of_labels(list(labels[numbers.argsort()]))
            else:
                yield (
                    criterion,
                    customary_scale(dict.fromkeys(labels, 1))
                    or Scale.of_labels(list(labels), False),
                )
