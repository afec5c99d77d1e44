"""Several studies as one. Items with the same id are the same item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.scale import Scale
from judgeviz.study.store import with_reviews_of
from judgeviz.study.study import Study, natural_order

GOLD_KEYS = ["criterion", "item", "rater"]


def combine_studies(studies: Sequence[Study]) -> Study:
    """What the studies have in common is kept once, and where they disagree they are refused."""
    if len(studies) == 1:
        return studies[0]
    pieces: dict[str, list[Probabilities]] = {}
    for study in studies:
        for key, stored in study.probabilities.items():
            known = [item for piece in pieces.get(key, []) for item in piece.items]
            pieces.setdefault(key, []).append(stored.keep(~pd.Index(stored.items).isin(known)))
    combined = replace(
        studies[0],
        name=" + ".join(dict.fromkeys(study.name for study in studies)),
        description="",
        items=_items(studies),
        conditions=tuple(dict.fromkeys(c for study in studies for c in study.conditions)),
        decisions=_scores([study.decisions for study in studies], ["condition", "item", "run"]),
        gold_scales=_gold_scales(studies),
        gold=_scores([study.gold for study in studies], GOLD_KEYS),
        probabilities={key: Probabilities.join(found) for key, found in pieces.items()},
        judges={name: judge for study in studies for name, judge in study.judges.items()},
        gold_source=", ".join(dict.fromkeys(filter(None, (s.gold_source for s in studies)))),
        sources=tuple(dict.fromkeys(name for study in studies for name in study.sources)),
        rows_read=sum(study.rows_read for study in studies),
        warnings=tuple(dict.fromkeys(note for study in studies for note in study.warnings)),
    )
    return with_reviews_of(studies, combined)


def disagreements(known: pd.Series, values: pd.Series) -> pd.Series:
    """The items for which two columns both have a value, and not the same one."""
    return known.notna() & values.notna() & (known != values)


def pooled(tables: list[pd.DataFrame], keys: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every distinct score, and those among them whose `keys` already have another."""
    joined = pd.concat(tables, ignore_index=True).drop_duplicates([*keys, "score"])
    return joined, joined[joined.duplicated(keys)]


def _items(studies: Sequence[Study]) -> pd.DataFrame:
    ids = pd.Index(np.concatenate([study.items.index for study in studies]), dtype="str").unique()
    items = pd.DataFrame(index=natural_order(ids))
    for study in studies:
        for name, values in study.items.reindex(items.index).items():
            known = items[name].fillna(values) if name in items else values
            if (differs := disagreements(known, values)).any():
                raise InputError(
                    f'Item "{differs.idxmax()}" has another {name} in {study.name}, so the studies '
                    "use one id for different items. Give them distinct ids."
                )
            items[name] = known
    return items


def _scores(tables: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    joined, clashes = pooled(tables, keys)
    if len(clashes):
        where = ", ".join(f"{key} {value}" for key, value in clashes.iloc[0][keys].items() if value)
        raise InputError(
            f"The studies give different scores for {where}. Rename the {keys[-1]}s in one of them."
        )
    return joined


def _gold_scales(studies: Sequence[Study]) -> dict[str, Scale]:
    scales: dict[str, Scale] = {}
    for study in studies:
        for criterion, scale in study.gold_scales.items():
            if scales.setdefault(criterion, scale) != scale:
                raise InputError(
                    f"The studies have gold on different scales, {scales[criterion]} and {scale}, "
                    "and a study has one for each criterion."
                )
    return scales
