"""The result of Azure AI evaluation's `evaluate`, whose columns are `outputs.EVALUATOR.KEY`."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.ingest.exports.common import stated_direction
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.numerals import mostly_numeric, to_numbers
from judgeviz.study.customary import meaning
from judgeviz.study.scale import Scale

_TOOL = "Azure AI evaluation"
_TITLE = re.compile(r"(?:in|out)puts\..+|line_number|column 1")  # The last is pandas' index.
_OUTPUT = re.compile(r"outputs\.([^.]+)\.([^.]+)")
_ABOUT_A_SCORE = re.compile(
    r"line_number|.+_(?:reason|result|passed|status|threshold|tokens|model|properties|details"
    r"|sample_input|sample_output|higher_is_better)"
)
_HARMS = ("violence", "sexual", "self_harm", "hate_unfairness")
# Where these are true, a fault was found.
_FAULTS = re.compile(
    r"xpia_.+|(?:protected_material|code_vulnerability|ungrounded_attributes)_label"
)
_QUALITIES = ("coherence", "fluency", "groundedness", "relevance", "retrieval", "similarity")
_SCALES = dict.fromkeys(_HARMS, Scale(0, 7)) | dict.fromkeys(_QUALITIES, Scale(1, 5))
_TEXTS = {"prompt": ("query", "question"), "response": ("response", "answer")}
_PASSED = {"pass": True, "fail": False}


def read(table: Table) -> Table | None:
    cells = table.cells
    if not (all(map(_TITLE.fullmatch, cells)) and (metrics := _metrics(cells))):
        return None
    # The user's data and the target's outputs keep their names, less the prefix.
    columns = {
        title.removeprefix("inputs.").removeprefix("outputs."): cells[title]
        for title in cells
        if not re.match(r"outputs\.[^.]+\.|line_number|column 1$", title)
    }
    blank, keys = pd.Series("", cells.index, "str"), Counter(map(_key, metrics))
    criteria, scales, lower_is_better, models = [], {}, {}, set[str]()
    for stem, title in metrics.items():
        evaluator, key = stem.split(".")[1], _key(stem)
        name = key if keys[key] == 1 and key not in ("score", *columns) else f"{evaluator}.{key}"
        criteria.append(name)
        columns[name] = cells[title]
        if (reasons := cells.get(f"{stem}_reason", blank)).any():
            columns[f"{name}_reason"] = reasons
        named = cells.get(f"{stem}_model", cells.get(f"{stem}_properties.model", blank))
        models |= set(named) - {""} or {""}
        scores, thresholds = (
            to_numbers(cells[title]),
            to_numbers(cells.get(f"{stem}_threshold", blank)),
        )
        passes = map(_PASSED.get, cells.get(f"{stem}_result", blank))
        lower = stated_direction(zip(scores, thresholds, passes, strict=True))
        # A user's evaluator may take the name of a built-in one, and another scale.
        if (scale := _SCALES.get(key)) and scale.contains(scores[np.isfinite(scores)]).all():
            scales[name] = scale
        if key in _HARMS or _FAULTS.fullmatch(key):
            lower = True
        if lower is not None:
            lower_is_better[name] = lower
    roles = {
        "criteria": criteria,
        "reasoning": [t for c in criteria if (t := f"{c}_reason") in columns],
    }
    for role, titles in _TEXTS.items():
        if present := [title for title in titles if title in columns]:
            roles[role] = present[:1]
    if len(models) == 1 and (model := models.pop()):
        columns["judge"], roles["judge"] = blank + model, ["judge"]
    export = Export(
        _TOOL,
        roles,
        scales,
        criteria={name: name for name in criteria},
        has_users_columns=True,
        lower_is_better=lower_is_better,
    )
    notes = (*table.notes, f"read as an export of {_TOOL}.")
    return replace(table, cells=pd.DataFrame(columns), notes=notes, export=export)


def _metrics(cells: pd.DataFrame) -> dict[str, str]:
    """The column of each metric's scores, by the stem of its columns' names. A metric may have
    both `x` and `x_score`, of which the first is a copy or a word for the second. Earlier
    versions write `gpt_x`, alone or as another copy."""
    outputs = [
        t for t in cells if (m := _OUTPUT.fullmatch(t)) and not _ABOUT_A_SCORE.fullmatch(m[2])
    ]
    stems = [
        t for t in outputs if not (t.endswith("_score") and t.removesuffix("_score") in outputs)
    ]
    stems = [t for t in stems if ".gpt_" not in t or t.replace(".gpt_", ".") not in outputs]
    titles = {stem: f"{stem}_score" if f"{stem}_score" in outputs else stem for stem in stems}
    return {stem: title for stem, title in titles.items() if _holds_scores(cells[title])}


def _key(stem: str) -> str:
    return stem.split(".")[2].removeprefix("gpt_")


def _holds_scores(cells: pd.Series) -> bool:
    filled = cells[cells != ""][:1000]
    return mostly_numeric(filled) or (len(filled) > 0 and all(map(meaning, filled.unique())))
