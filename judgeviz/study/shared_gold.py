"""The ratings that hold for each item, where several items are one response.

A study stores each rating once, as it was given. The other items are found on reading.
"""

from collections.abc import Sequence

import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.study.batch import Batch
from judgeviz.study.judged_again import Responses
from judgeviz.study.tables import GOLD_KEYS, flagged, has_keys_of, in_batches, stacked

_A_VOICE = ["criterion", "response", "rater"]
_TIME = pd.DatetimeTZDtype("us", "UTC")


def shared_gold(
    gold: pd.DataFrame, earlier: pd.DataFrame, batches: Sequence[Batch], responses: Responses
) -> pd.DataFrame:
    """`gold` with a row, flagged as `copied`, for each other item that a rating holds for.

    A settlement, a correction and a rating from the dashboard each hold for the whole response, and
    overrule that rater's earlier ones. Any other rating goes only to the items with none, since two
    files may have one rater under two names.
    """
    if gold.empty or responses.repeats is None:
        return gold
    rows, replaced = (
        table.reset_index(drop=True).assign(response=responses.repeats[table["item"].array.codes])
        for table in (gold, earlier)
    )
    # A file that only repeats such a rating, as the download of the ratings does, takes its place.
    repeated = has_keys_of(rows, replaced[_is_general(replaced, batches)], [*GOLD_KEYS, "score"])
    is_general = _is_general(rows, batches) | repeated
    turns = pd.DataFrame({"when": _when_given(rows, batches), "new": flagged(rows, "corrects")})
    in_turn = turns[is_general].sort_values(["when", "new"], kind="stable").index
    latest = rows.loc[in_turn].drop_duplicates(_A_VOICE, keep="last")
    overruled = has_keys_of(rows, latest, _A_VOICE) & ~rows.index.isin(latest.index)

    ids = pd.Categorical(responses.texts.index, dtype=gold["item"].dtype)
    items = pd.DataFrame({"item": ids, "response": responses.repeats})
    filed = rows[~is_general & rows["score"].notna()]
    first = filed.groupby(["criterion", "response"], observed=True)["item"].transform("first")
    lent = filed[filed["item"] == first].drop(columns="item").merge(items)
    lent = lent[~has_keys_of(lent, filed, ["criterion", "item"])]
    copies = (latest.drop(columns="item").merge(items), lent)
    shared = stacked([rows[~overruled], *(each.assign(copied=True) for each in copies)])
    shared = shared.drop_duplicates(GOLD_KEYS).drop(columns="response")
    return shared.assign(item=shared["item"].cat.set_categories(ids.categories))


def _is_general(rows: pd.DataFrame, batches: Sequence[Batch]) -> Bools:
    from_the_dashboard = in_batches(rows, batches, "labels")
    return from_the_dashboard | flagged(rows, "settlement") | flagged(rows, "corrects")


def _when_given(rows: pd.DataFrame, batches: Sequence[Batch]) -> pd.Series:
    """A file's ratings have the time at which it was added. With none, they are the oldest."""
    known = rows.reindex(columns=["time", "batch"]).reset_index(drop=True)
    added = pd.to_datetime(pd.Series({batch.id: batch.added for batch in batches}), utc=True)
    times = pd.to_datetime(known["time"], utc=True).astype(_TIME)
    of_batch = added.astype(_TIME).reindex(known["batch"].astype("str")).set_axis(known.index)
    return times.fillna(of_batch).fillna(pd.Timestamp(0, tz="UTC"))
