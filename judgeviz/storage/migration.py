"""A study that was stored in format 1, 2 or 3, as format 4 has it.

Those formats kept some facts only in their wording. They no longer change, so it can be relied on.
"""

import re
from dataclasses import replace

import pandas as pd

from judgeviz.study.batches import as_one_batch
from judgeviz.study.notice import Notice
from judgeviz.study.study import SETTLED_BY, Study

_UNMATCHED = re.compile(r"There is no gold for |Gold names no criterion, |.* matched gold; ")
_INFERRED = re.compile(r"(The|Gold's) scale (.*) was inferred\. If another")
_MEAN = r"(?i)avg|mean|average"
_AVERAGED = "Gold looks like an average of raters."


def migrated(study: Study) -> Study:
    messages = [notice.message for notice in study.notices]
    # The notice was also given for one person's half points. Other values speak for themselves.
    named = study.gold["rater"].cat.categories.str.contains(_MEAN).any()
    averaged = bool(named) and any(message.startswith(_AVERAGED) for message in messages)
    inferred = {said[2] for said in map(_INFERRED.match, messages) if said and said[1] == "Gold's"}
    scales = study.gold_scales
    stated = study.described(
        gold=_with_facts(study.gold, averaged),
        earlier_gold=_with_facts(study.earlier_gold, averaged),
        inferred_gold=frozenset(name for name in scales if str(scales[name]) in inferred),
        notices=tuple(map(_coded, study.notices)),
    )
    return as_one_batch(stated)


def _with_facts(ratings: pd.DataFrame, averaged: bool) -> pd.DataFrame:
    settles = ratings["rater"].astype("str").str.startswith(SETTLED_BY).astype("boolean")
    if settles.any():
        ratings = ratings.assign(settlement=settles)
    return ratings.assign(averaged=~settles) if averaged and len(ratings) else ratings


def _coded(notice: Notice) -> Notice:
    if _UNMATCHED.match(notice.message):
        return replace(notice, code="unmatched_gold")
    return replace(notice, code="inferred_scale") if _INFERRED.match(notice.message) else notice
