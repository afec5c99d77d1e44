"""The items' gold, given to its criteria once the judge's answers have named those."""

from dataclasses import replace

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.names import words_of
from judgeviz.ingest.read import read_files
from judgeviz.judges.items import rating_columns
from judgeviz.numerals import listed
from judgeviz.study.mapping import EVERY_CRITERION, Mapping
from judgeviz.study.study import ANY_CRITERION, Study


def with_gold_by_criterion(study: Study, criteria: list[str], mapping: Mapping) -> Study:
    """A column such as `gold_tone` is that criterion's. Any other needs the user's word."""
    if len(criteria) < 2 or mapping.gold_criterion == EVERY_CRITERION:
        return study
    is_shared = study.gold["criterion"] == ANY_CRITERION
    ratings = [
        pd.DataFrame({"item": study.items.index, "rater": name, "gold": study.items[name].array})
        for name in rating_columns(study)
        if _criterion_in(name, criteria)
    ]
    if len(shared := study.gold[is_shared].dropna(subset="score")):
        levels = shared["score"].map(study.gold_scales[ANY_CRITERION].name_of)
        ratings.append(shared[["item", "rater"]].astype("str").assign(gold=levels))
    if not ratings:
        return study
    table = pd.concat(ratings).dropna(subset="gold")
    named = table["rater"].map(
        lambda rater: _criterion_in(rater, criteria) or mapping.gold_criterion
    )
    if not named.isin(criteria).all():
        raise InputError(
            f"The judge scores {listed(criteria)}, and the gold does not say which it is for. Name "
            f'its column as in "gold_{criteria[0]}", or give --gold-criterion with a name or all.'
        )
    scales = {name: scale for name, scale in study.gold_scales.items() if name != ANY_CRITERION}
    rest = replace(study, gold=study.gold[~is_shared], gold_scales=scales)
    rest = rest.described(inferred_gold=rest.inferred_gold - {ANY_CRITERION})
    gold = table.assign(criterion=named)
    return read_files([rest], [gold], Mapping(gold_scale=mapping.gold_scale)).study


def _criterion_in(column: str, criteria: list[str]) -> str | None:
    named = [name for name in criteria if set(words_of(name)) <= set(words_of(column))]
    return max(named, key=len, default=None)
