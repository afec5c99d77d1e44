"""A study after its batches have changed: all that follows from them is worked out again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.study.batch import Batch, batch_id
from judgeviz.study.corrections import with_gold_running_as_grades
from judgeviz.study.inferred_scales import with_scales_inferred
from judgeviz.study.mapping import Mapping
from judgeviz.study.matching import with_gold_matched
from judgeviz.study.notice import Code, Notice
from judgeviz.study.study import Study
from judgeviz.study.tables import DECISION_KEYS, GOLD_KEYS, has_keys_of, is_in, stacked


def refreshed(study: Study) -> Study:
    """With its inferred scales, and the notices on those and on its gold."""
    study = with_gold_running_as_grades(with_scales_inferred(study))
    rated = (study.gold_scales[criterion] for criterion in sorted(study.inferred_gold))
    inferred = [
        *(f"The scale {c.scale}" for c in study.conditions if c.scale_inferred),
        *(f"Gold's scale {scale}" for scale in rated),
    ]
    notices = [notice for notice in with_gold_matched(study) if notice.code != "inferred_scale"]
    notices += [
        Notice("inferred_scale", f"{scale} was inferred. If another was on offer, set it.")
        for scale in dict.fromkeys(inferred)
    ]
    return study.described(notices=tuple(notices))


def in_batch(study: Study, batch: Batch) -> Study:
    """The study with all its decisions and ratings in this one batch."""
    tables = {
        name: table.assign(batch=pd.Categorical([batch.id]).repeat(len(table)))
        for name in ("decisions", "gold", "earlier_decisions", "earlier_gold")
        if len(table := getattr(study, name))
    }
    return study.described(batches=(batch,), **tables)


def noted(piece: Study, code: Code, said: str) -> Study:
    """With a notice that belongs to its batches, and goes when they are taken out."""
    ids = tuple(batch.id for batch in piece.batches)
    notice = Notice(code, f"{piece.batches[0].name}: {said}", batches=ids)
    return piece.described(notices=(*piece.notices, notice))


def as_one_batch(study: Study) -> Study:
    """The study with a batch for all that it holds, unless it says how it was put together."""
    if study.batches or not len(study.items):
        return study
    name = ", ".join(study.sources) or study.name
    batch = Batch(
        batch_id(study.name, name, study.size),
        name,
        "scores" if len(study.decisions) else "items",
        rows=study.rows_read,
        item_columns=tuple(study.items.columns),
    )
    notices = tuple(replace(notice, batches=(batch.id,)) for notice in study.notices)
    return in_batch(study, batch).described(notices=notices)


def without_batch(study: Study, removed: str) -> Study:
    """The study as if the batch with this id had never been added."""
    batch = next((batch for batch in study.batches if batch.id == removed), None)
    if batch is None:
        raise InputError("Someone has just taken this batch out.")
    others = tuple(other for other in study.batches if other is not batch)
    decisions, earlier_decisions = _without(
        study.decisions, study.earlier_decisions, removed, DECISION_KEYS
    )
    gold, earlier_gold = _without(study.gold, study.earlier_gold, removed, GOLD_KEYS)
    items = study.items.drop(columns=_columns_only_of(batch, others), errors="ignore")
    items = _without_its_cells(items, study, batch)
    if not any(other.kind == "items" for other in others):
        used = [table["item"] for table in (decisions, earlier_decisions, gold, earlier_gold)]
        items = items[np.any([is_in(items.index, ids) for ids in used], axis=0)]
    decided = {*decisions["condition"].unique(), *earlier_decisions["condition"].unique()}
    conditions = tuple(condition for condition in study.conditions if condition.id in decided)
    rated = {*gold["criterion"].unique(), *earlier_gold["criterion"].unique()}
    left = {other.id for other in others}
    rest = replace(
        study,
        items=items,
        conditions=conditions,
        decisions=decisions,
        earlier_decisions=earlier_decisions,
        gold=gold,
        earlier_gold=earlier_gold,
        gold_scales={name: scale for name, scale in study.gold_scales.items() if name in rated},
        inferred_gold=study.inferred_gold & rated,
        gold_source=study.gold_source if rated else "",
        item_roles={role: name for role, name in study.item_roles.items() if name in items},
        sources=tuple(name for name in study.sources if name not in _names_only_of(batch, others)),
        rows_read=max(study.rows_read - batch.rows, 0),
        notices=tuple(n for n in study.notices if not n.batches or left.intersection(n.batches)),
        batches=others,
    )
    return refreshed(_without_its_scales(_without_spare_probabilities(rest), batch))


def _without(
    standing: pd.DataFrame, earlier: pd.DataFrame, removed: str, keys: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An entry that the batch had replaced stands again."""
    gone = standing.reindex(columns=["batch"])["batch"] == removed
    earlier = earlier[earlier.reindex(columns=["batch"])["batch"] != removed]
    back = has_keys_of(earlier, standing[gone], keys) & ~earlier.duplicated(keys, keep="last")
    return stacked([standing[~gone], earlier[back]]), earlier[~back]


def _without_its_cells(items: pd.DataFrame, study: Study, batch: Batch) -> pd.DataFrame:
    """An item that stays for its gold loses what only this batch said of it."""
    tables = (study.decisions, study.earlier_decisions, study.gold, study.earlier_gold)

    def items_of(batches: list[Batch]) -> Bools:
        if any(one.kind == "items" for one in batches):
            return np.ones(len(items), bool)
        ids = [one.id for one in batches]
        rows = (table[table["batch"].isin(ids)] for table in tables if "batch" in table)
        return np.any(
            [np.zeros(len(items), bool), *(is_in(items.index, r["item"]) for r in rows)], 0
        )

    scoring = [one for one in study.batches if one is not batch and one.kind in ("scores", "run")]
    items, its_own = items.copy(), items_of([batch]) & ~items_of(scoring)
    for name in items.columns.intersection(batch.item_columns):
        others = [one for one in study.batches if one is not batch and name in one.item_columns]
        items[name] = items[name].mask(its_own & ~items_of(others))
    return items


def _without_its_scales(study: Study, batch: Batch) -> Study:
    """A numeric scale that only this batch declared is inferred again."""
    said = batch.mapping or Mapping()
    others = [one for one in study.batches if one.mapping]
    scale, gold_scale = said.parsed(said.scale), said.parsed(said.gold_scale)
    if len(others) < len(study.batches):  # A run or a rater was offered the scale as it stood.
        return study
    if scale and not scale.labels and not any(_declares(one, "scale") for one in others):
        conditions = (
            replace(c, scale_inferred=c.scale_inferred or c.scale == scale)
            for c in study.conditions
        )
        study = study.described(conditions=tuple(conditions))
    if gold_scale and not gold_scale.labels and not any(_declares(b, "gold_scale") for b in others):
        names = {name for name, rated in study.gold_scales.items() if rated == gold_scale}
        study = study.described(inferred_gold=study.inferred_gold | names)
    return study


def _declares(batch: Batch, key: str) -> bool:
    said = batch.mapping
    return bool(said and (getattr(said, key) or said.scales or said.columns.get("scale")))


def _columns_only_of(batch: Batch, others: tuple[Batch, ...]) -> list[str]:
    shared = {name for other in others for name in other.item_columns}
    return [name for name in batch.item_columns if name not in shared]


def _names_only_of(batch: Batch, others: tuple[Batch, ...]) -> set[str]:
    return {batch.name} - {other.name for other in others}


def _without_spare_probabilities(study: Study) -> Study:
    decided: dict[str, list[pd.Series]] = {}
    for condition in study.conditions:
        for key in {condition.id, condition.prompt_id} & study.probabilities.keys():
            decided.setdefault(key, []).append(study.decisions_of(condition)["item"])
    return study.described(
        probabilities={
            key: stored.keep(pd.Index(stored.items).isin(pd.concat(decided[key])))
            for key, stored in study.probabilities.items()
            if key in decided
        }
    )
