"""The ratings that hold for each item, where several items are one response.

A study stores each rating once, as it was given. Who else it holds for is worked out on reading.
"""

from collections.abc import Sequence

import pandas as pd

from judgeviz.study.batch import Batch
from judgeviz.study.judged_again import Responses
from judgeviz.study.tables import flagged, has_keys_of, in_batches, stacked

_A_VOICE = ["criterion", "response", "rater"]


def shared_gold(
    gold: pd.DataFrame, earlier: pd.DataFrame, batches: Sequence[Batch], responses: Responses
) -> pd.DataFrame:
    """`gold` with a row, flagged as `copied`, for each other item that a rating holds for.

    A settlement, or what a rater says in the dashboard, holds for the whole response and overrules
    that rater's other ratings of it. So does a later file of ratings that corrects it. Other
    ratings go only to the items with none, since two files may have one rater under two names.
    """
    if gold.empty or responses.repeats is None:
        return gold
    rows, replaced = (
        table.reset_index(drop=True).assign(response=responses.repeats[table["item"].array.codes])
        for table in (gold, earlier)
    )
    spoken = stacked([t[in_batches(t, batches, "labels")] for t in (rows, replaced)])
    corrects = in_batches(rows, batches, "gold") & has_keys_of(rows, spoken, _A_VOICE)
    is_general = in_batches(rows, batches, "labels") | flagged(rows, "settlement") | corrects
    latest = _in_order_of_time(rows[is_general]).drop_duplicates(_A_VOICE, keep="last")
    overruled = has_keys_of(rows, latest, _A_VOICE) & ~rows.index.isin(latest.index)

    ids = pd.Categorical(responses.texts.index, dtype=gold["item"].dtype)
    items = pd.DataFrame({"item": ids, "response": responses.repeats})
    filed = rows[~is_general & rows["score"].notna()]
    first = filed.groupby(["criterion", "response"], observed=True)["item"].transform("first")
    lent = filed[filed["item"] == first].drop(columns="item").merge(items)
    lent = lent[~has_keys_of(lent, filed, ["criterion", "item"])]
    copies = (latest.drop(columns="item").merge(items), lent)
    shared = stacked([rows[~overruled], *(each.assign(copied=True) for each in copies)])
    shared = shared.drop_duplicates(["criterion", "item", "rater"]).drop(columns="response")
    return shared.assign(item=shared["item"].cat.set_categories(ids.categories))


def _in_order_of_time(rows: pd.DataFrame) -> pd.DataFrame:
    """A file's ratings have no time, and stay behind the row that was added before them."""
    if "time" not in rows:
        return rows
    return rows.loc[rows["time"].ffill().sort_values(kind="stable", na_position="first").index]
