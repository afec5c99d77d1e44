"""The ids on a blind sheet, which tell a rater nothing, and the names of its other columns."""

import pandas as pd

from judgeviz.study.mapping import RESPONSE_ROLES
from judgeviz.study.responses import column_for
from judgeviz.study.same_text import evenly_spaced
from judgeviz.study.study import Study

# It begins with letters, so that no spreadsheet takes it for a number or a date.
SHEET_ID = r"jv-[0-9a-f]{16}"
RESPONSE_TITLES = {1: ("response",), 2: ("response A", "response B")}
INSTRUCTION = "what to write"
# Columns that are read when the sheet comes back.
READ_BACK = r"item|criterion|scale|rater|gold(_\d+)?"


def sheet_ids(study: Study, swapped: bool = False) -> pd.Index:
    """Each item's id on a sheet. A pair that is shown the other way round has another one.

    They follow from the study alone, so a sheet comes back with no key kept anywhere. Changing how
    they are made would orphan the sheets that are out with raters.
    """
    names = study.items.index.to_series()
    texts = [column for role in RESPONSE_ROLES if (column := column_for(study, role))]
    if study.numbered_by_row and texts:  # A row's number is no id: the file may be sorted.
        texts += filter(None, [column_for(study, "prompt")])
        names = study.items[texts].fillna("").apply(evenly_spaced).agg("\n".join, axis=1)
        names += "\n" + names.groupby(names).cumcount().astype("str")
    key = "judgeviz sheet B" if swapped else "judgeviz sheet A"
    hashes = pd.util.hash_array(names.to_numpy(object), hash_key=key, categorize=False)
    return pd.Index([f"jv-{number:016x}" for number in hashes.tolist()], dtype="str")
