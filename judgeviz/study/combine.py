"""Several studies as one. Items with the same id are the same item."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.study.condition import distinct_conditions
from judgeviz.study.gold_source import is_people, joined_source
from judgeviz.study.matching import with_gold_matched
from judgeviz.study.notice import once_each
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.review import Review
from judgeviz.study.same_text import texts_differ
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.study.tables import (
    DECISION_KEYS,
    GOLD_KEYS,
    is_in,
    natural_order,
    stacked,
    superseded,
)

# The entries that stand, and those that later ones replaced.
Tables = tuple[pd.DataFrame, pd.DataFrame]


def combine_studies(studies: Sequence[Study]) -> Study:
    """What the studies have in common is kept once. Where they disagree they are refused, unless
    one has the other's entry among those that it replaced."""
    return studies[0] if len(studies) == 1 else _combined(studies, _entries, studies)


def _combined(
    studies: Sequence[Study],
    merged: Callable[[list[Tables], list[str]], Tables],
    preferred: Sequence[Study],
) -> Study:
    """An item has the probabilities of the first of `preferred` that has any for it."""
    pieces: dict[str, list[Probabilities]] = {}
    for study in preferred:
        for key, stored in study.probabilities.items():
            known = [item for piece in pieces.get(key, []) for item in piece.items]
            pieces.setdefault(key, []).append(stored.keep(~pd.Index(stored.items).isin(known)))
    items = _items(studies)
    decisions, earlier_decisions = merged(
        [(study.decisions, study.earlier_decisions) for study in studies], DECISION_KEYS
    )
    gold_scales = _gold_scales(studies)
    gold, earlier_gold = merged([(s.gold, s.earlier_gold) for s in studies], GOLD_KEYS)
    return Study(
        name=" + ".join(dict.fromkeys(study.name for study in studies)),
        items=items,
        conditions=tuple(distinct_conditions(c for study in studies for c in study.conditions)),
        decisions=decisions,
        gold=gold,
        gold_scales=gold_scales,
        probabilities={key: Probabilities.join(some) for key, some in pieces.items()},
        judges={name: judge for study in studies for name, judge in study.judges.items()},
        gold_source=_gold_source(studies),
        sources=tuple(dict.fromkeys(name for study in studies for name in study.sources)),
        rows_read=sum(study.rows_read for study in studies),
        notices=once_each(notice for study in studies for notice in study.notices),
        declared_criteria=dict(pair for s in studies for pair in s.declared_criteria.items()),
        item_roles=dict(pair for study in studies for pair in study.item_roles.items()),
        earlier_decisions=earlier_decisions,
        earlier_gold=earlier_gold,
        review=reduce(Review.joined, (study.review for study in studies)),
        batches=tuple({batch.id: batch for s in studies for batch in s.batches}.values()),
        inferred_gold=frozenset(
            criterion
            for criterion in gold_scales
            if all(criterion in s.inferred_gold for s in studies if criterion in s.gold_scales)
        ),
        shown_to_raters=next((s.shown_to_raters for s in studies if s.shown_to_raters), None),
        origins=tuple(origin for study in studies for origin in study.origins),
    )


def _gold_source(studies: Sequence[Study]) -> str:
    """A study that names no source has people's ratings, unless it only repeats the others'."""
    named = [study for study in studies if study.gold_source]
    sources = [study.gold_source for study in named]
    if not all(map(is_people, sources)):
        keys = [*GOLD_KEYS, "score"]
        known = {row for s in named for row in s.gold[keys].dropna().itertuples(index=False)}
        unnamed = (study.gold[keys].dropna() for study in studies if not study.gold_source)
        if any(row not in known for gold in unnamed for row in gold.itertuples(index=False)):
            sources.append("")
    return joined_source(sources)


def extended(study: Study, more: Study) -> Study:
    """The study under its own name, with whatever only `more` has."""
    return _as_successor(combine_studies([study, more]), study, more)


def with_addition(study: Study, addition: Study) -> Study:
    """As `extended`, except that the addition's entries replace any with the same key, as they do
    when a stored study's journal is read."""
    both = _as_successor(_combined([study, addition], _latest, [addition, study]), study, addition)
    return both.described(rows_read=study.rows_read + addition.rows_read)


def _as_successor(both: Study, study: Study, more: Study) -> Study:
    stated = any(notice.code == "unmatched_gold" for notice in both.notices)
    outdated = stated or len(both.gold) > len(study.gold)
    return both.described(
        name=study.name,
        description=study.description,
        rows_read=study.rows_read + len(both.decisions) - len(study.decisions),
        notices=with_gold_matched(both) if outdated else both.notices,
    )


def holds_all(study: Study, other: Study) -> bool:
    """Whether writing `study` over `other` would lose no item, score, rating or probability."""
    try:
        both = combine_studies([study, other])
    except InputError:
        return False

    def extent(of: Study) -> tuple[int, ...]:
        rows = sum(len(stored.items) for stored in of.probabilities.values())
        return (*of.size, int(of.items.count().sum()), rows)

    return extent(both) == extent(study)


def clashing(earlier: pd.DataFrame, later: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The earlier entries for which a later one has another score."""
    return earlier[_among(earlier, later, keys) & ~_among(earlier, later, [*keys, "score"])]


def disagreements(known: pd.Series, values: pd.Series) -> pd.Series:
    """The items for which two columns both have a text, and not the same one."""
    differs = known.notna() & values.notna() & (known != values)
    if differs.any():
        differs[differs] = texts_differ(known[differs], values[differs])
    return differs


def _items(studies: Sequence[Study]) -> pd.DataFrame:
    ids = studies[0].items.index
    for other in (study.items.index for study in studies[1:]):
        if len(new := other[~is_in(other, ids)]):
            ids = natural_order(ids.append(new))
    items = pd.DataFrame(index=ids)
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


def _latest(tables: list[Tables], keys: list[str]) -> Tables:
    (standing, earlier), (added, added_earlier) = tables
    both = stacked([standing, added])
    replaced = superseded(both, np.repeat([0, 1], [len(standing), len(added)]), keys)
    kept = both[~replaced] if replaced.any() else both
    return kept, stacked([earlier, both[replaced], added_earlier])


def _entries(tables: list[Tables], keys: list[str]) -> Tables:
    """Of each study's standing and earlier entries, those that stand and those that do not."""
    if len(filled := [pair for pair in tables if any(map(len, pair))]) == 1:
        return filled[0]
    identity = [*keys, "score", "time", "batch"]
    replaced = stacked([past[~_among(past, now, identity)] for now, past in tables])
    standing = stacked([now[~_among(now, replaced, identity)] for now, _ in tables])
    standing = standing.drop_duplicates([*keys, "score"])
    if len(clashes := standing[standing.duplicated(keys)]):
        where = ", ".join(f"{key} {value}" for key, value in clashes.iloc[0][keys].items() if value)
        raise InputError(
            f"The studies give different scores for {where}. Rename the {keys[-1]}s in one of them."
        )
    earlier = tables[0][1]
    for _, past in tables[1:]:
        earlier = stacked([earlier, past[~_among(past, earlier, identity)]])
    return standing, earlier


def _among(rows: pd.DataFrame, others: pd.DataFrame, columns: list[str]) -> Bools:
    among = np.zeros(len(rows), dtype=bool)
    if rows.empty or others.empty:
        return among
    near = is_in(rows["item"], others["item"])
    if near.any():
        mine, theirs = (
            pd.MultiIndex.from_frame(table.reindex(columns=columns).astype("str").fillna(""))
            for table in (rows[near], others)
        )
        among[near] = mine.isin(theirs)
    return among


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
