"""What was just read, fitted to the study that it joins.

A batch is never a run: where it scores an item again, that is another item of the same group.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import PurePath

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.checks import check_earlier_gold
from judgeviz.ingest.direction import turned_as, was_reversed
from judgeviz.ingest.items import ask_of_cut_texts, describe_otherwise, disagree
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.ingest.raters import with_raters_settled
from judgeviz.numerals import counted
from judgeviz.study.batch import batch_id
from judgeviz.study.batches import in_batch, noted
from judgeviz.study.combine import clashing, with_addition
from judgeviz.study.corrections import with_gold_scale
from judgeviz.study.judged_again import NO_ID
from judgeviz.study.mapping import RESPONSE_ROLES, Mapping, Oddity
from judgeviz.study.responses import column_for
from judgeviz.study.same_items import ItemMatch, match_items
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study
from judgeviz.study.tables import GOLD_KEYS, is_in, natural_order, stacked
from judgeviz.study.versions import without_version


def joined(study: Study, piece: Study, mapping: Mapping) -> Study:
    """The study with the piece's batches. One that it has already counts once."""
    if is_known(study, piece):
        if len(piece.decisions) or _all_stand(study, piece):
            return study
        # This gold has been corrected since, and adding it again undoes that.
        batch = piece.batches[0]
        piece = in_batch(piece, replace(batch, id=batch_id(batch.id, study.size)))
    addition = _as_addition(study, piece, mapping)
    for criterion in sorted(study.gold_scales.keys() & addition.gold_scales.keys()):
        check_gold_scale(study, criterion, mapping)
        check_earlier_gold(study, addition, criterion)
        study, addition = _on_one_gold_scale(study, addition, criterion)
    addition = with_raters_settled(study, addition, mapping, _suffix(addition)[1:])
    return with_addition(study, addition)


def quick_addition(study: Study, piece: Study, mapping: Mapping) -> Study | None:
    """What `joined` would add, if adding it changes nothing that the study has."""
    addition = _as_addition(study, piece, mapping)
    for criterion in study.gold_scales.keys() & addition.gold_scales.keys():
        inferred = [criterion in each.inferred_gold for each in (study, addition)]
        if (
            study.gold_scales[criterion] != addition.gold_scales[criterion]
            or inferred[0] != inferred[1]
            or was_reversed(study, criterion) != was_reversed(addition, criterion)
        ):
            return None
    if len(addition.gold) and not (study.rated_by_people and addition.rated_by_people):
        return None
    return with_raters_settled(study, addition, mapping, _suffix(addition)[1:])


def is_known(study: Study, piece: Study) -> bool:
    return {batch.id for batch in piece.batches} <= {batch.id for batch in study.batches}


def _all_stand(study: Study, piece: Study) -> bool:
    standing, replaced = (
        rows[rows.reindex(columns=["batch"])["batch"] == piece.batches[0].id]
        for rows in (study.gold, study.earlier_gold)
    )
    in_force = study.gold_in_force
    is_intact = replaced.empty and clashing(standing, in_force, GOLD_KEYS).empty
    return is_intact or clashing(in_force, piece.gold, GOLD_KEYS).empty


def possible_ids(study: Study, piece: Study) -> pd.Index:
    """Every id of the study's that the piece's items may turn out to have."""
    start = _suffix(piece)
    suffixes = {batch.suffix for batch in study.batches if batch.suffix.startswith(start)}
    return piece.items.index.append([piece.items.index + suffix for suffix in suffixes])


def _as_addition(study: Study, piece: Study, mapping: Mapping) -> Study:
    _check_criteria(study, piece)
    piece = turned_as(piece, study)
    if len(piece.decisions):
        ids, overlooked = _same_ids(study, piece, mapping)
        batches = tuple(replace(batch, overlooked=overlooked) for batch in piece.batches)
        piece = _with_items_told_apart(study, piece.described(batches=batches), ids)
        piece = _with_roles_titled_alike(study, piece)
    roles = {role: name for role, name in piece.item_roles.items() if role not in study.item_roles}
    directions = {
        k: v for k, v in piece.declared_criteria.items() if k not in study.declared_criteria
    }
    return _with_columns_kept_apart(study, piece).described(
        item_roles=roles, declared_criteria=directions
    )


def _with_items_told_apart(study: Study, piece: Study, ids: pd.Series) -> Study:
    if ids.isna().all() and not is_in(ids.index, study.items.index).any():
        return piece
    repeats = _repeats(study, piece, ids)
    # Without times, only a file that repeats every score is an export that overlaps the last one.
    exact = repeats["exact"].groupby(repeats["item"]).transform("all")
    copies = repeats[exact & (repeats["timed"] | repeats["exact"].all())]
    if len(copies):
        # They are kept aside, to stand in if the batch that first had them is taken out.
        rows = copies["row"].unique()
        aside = stacked([piece.earlier_decisions, piece.decisions.loc[rows]])
        piece = replace(piece, decisions=piece.decisions.drop(index=rows), earlier_decisions=aside)
        said = f"{counted(len(copies), 'score')} that the study had already count once."
        piece = noted(piece, "repeats", said)
    again = is_in(ids.index, repeats["item"].drop(index=copies.index))
    first, other = (
        ids.fillna(ids.index.to_series()),
        ids.isna() & is_in(ids.index, study.items.index),
    )
    related = other | again
    if study.numbered_by_row or piece.numbered_by_row:  # A row's number is no id.
        first, related = first.mask(other, NO_ID + first), pd.Series(again, ids.index)
    for suffix in _suffixes(piece):
        renamed = first.mask(other | again, first + suffix)
        taken = is_in(renamed[other | again], study.items.index).any()
        if not taken or (not other.any() and _repeats(study, piece, renamed[again]).empty):
            break
    piece = _renamed(piece, renamed)
    if not related.any():
        return piece
    said = (
        f"{counted(int(related.sum()), 'id')} came before. This batch's scores are kept apart from "
        f'the earlier ones, under ids that end in "{suffix}", and do not count as repeated runs.'
    )
    piece = piece.described(batches=tuple(replace(b, suffix=suffix) for b in piece.batches))
    return noted(_grouped(study, piece, first[related], suffix), "repeats", said)


def _same_ids(study: Study, piece: Study, mapping: Mapping) -> tuple[pd.Series, Oddity | None]:
    """The study's id for each of the piece's items, where it has that item, and the difference in
    their texts that the user has said to overlook."""
    match, ids = match_items(piece, study), piece.items.index
    place = match.place
    if overlooked := _overlooked(study, piece, match, mapping):
        place = study.items.index.get_indexer(ids)
    judges = [{c.id_without_scale for c in each.conditions} for each in (study, piece)]
    by_row = study.numbered_by_row and piece.numbered_by_row
    if by_row and (place < 0).all() and ids.equals(study.items.index) and not judges[0] & judges[1]:
        texts = piece.items.columns.intersection([*piece.item_roles.values()])
        if not any(disagree(study.items[c], piece.items[c]) for c in texts if c in study.items):
            # Another judge's rows, lined up as they are when read together.
            return ids.to_series(), None
    known = study.items.index.array.take(place, allow_fill=True)
    return pd.Series(known, ids, "str"), overlooked


def _overlooked(study: Study, piece: Study, match: ItemMatch, mapping: Mapping) -> Oddity | None:
    """The doubtful difference in texts, if there is one. It is asked about until it is accepted."""
    if mapping.repeats == "items":
        return None
    if doubt := match.doubt:
        ask = _ask_of_prompts if doubt == "other-texts" else ask_of_cut_texts
    elif match.rewritten and match.by_text and _may_hold_its_own_calls(piece, study):
        doubt, ask = "other-texts", _ask_of_chats
    else:
        return None
    if doubt not in mapping.accept:
        who_has = f"{piece.batches[0].name} and the study have"
        raise ask(who_has, match.rewritten + match.cut_short, mapping)
    return doubt


def _may_hold_its_own_calls(piece: Study, study: Study) -> bool:
    """A new judge's chats may be its calls to the model, unless a column is named as the response
    or the study's ids are known to come again."""
    old, new = ({without_version(c.judge) for c in each.conditions} for each in (study, piece))
    has_response = any(column_for(piece, role) for role in RESPONSE_ROLES)
    return old.isdisjoint(new) and not (has_response or any(b.suffix for b in study.batches))


def _ask_of_chats(who_has: str, count: int, mapping: Mapping) -> UnsureError:
    return UnsureError(
        f"{who_has} {counted(count, 'id')} with another chat. Are they the same items?",
        [
            Choice(
                "Yes, each chat is a judge's own call", {"accept": [*mapping.accept, "other-texts"]}
            ),
            Choice("No, the chats end on other responses", {"repeats": "items"}),
        ],
    )


def _ask_of_prompts(who_has: str, count: int, mapping: Mapping) -> UnsureError:
    return UnsureError(
        f"{who_has} {counted(count, 'id')} with the same response and another prompt. Are they "
        "the same items?",
        [
            Choice(
                "Yes, the prompts are only written otherwise",
                {"accept": [*mapping.accept, "other-texts"]},
            ),
            Choice("No, they are other items", {"repeats": "items"}),
        ],
    )


def _repeats(study: Study, piece: Study, ids: pd.Series) -> pd.DataFrame:
    """The piece's decisions for which the study has one too, and whether that is `exact`ly it."""

    def keyed(of: Study, rows: pd.DataFrame, item: pd.Series) -> pd.DataFrame:
        by_id = {c.id: c for c in of.conditions}
        judged = rows["condition"].map(lambda key: by_id[key].id_without_scale)
        scales = {key: "" if c.scale_inferred else str(c.scale) for key, c in by_id.items()}
        keys = {
            "judged": judged,
            "id": item,
            "run": rows["run"],
            "scale": rows["condition"].map(scales),
        }
        table = pd.DataFrame(keys).astype("str").assign(score=rows["score"].fillna(np.inf))
        return table.assign(time=rows["time"].astype("str").fillna("") if "time" in rows else "")

    theirs = study.decisions[is_in(study.decisions["item"], ids.dropna())]
    mine = piece.decisions[is_in(piece.decisions["item"], ids.dropna().index)]
    items = mine["item"].astype("str")
    both = (
        keyed(piece, mine, items.map(ids))
        .assign(item=items, row=mine.index)
        .merge(keyed(study, theirs, theirs["item"]), on=["judged", "id", "run"])
    )
    # The same judge on two declared scales is two conditions.
    both = both[
        (both["scale_x"] == both["scale_y"]) | (both[["scale_x", "scale_y"]] == "").any(axis=1)
    ]
    exact = (both["score_x"] == both["score_y"]) & (both["time_x"] == both["time_y"])
    return both[["item", "row"]].assign(exact=exact, timed=both["time_x"] != "")


def _suffix(piece: Study) -> str:
    return f"@{PurePath(piece.batches[0].name).stem}"


def _suffixes(piece: Study) -> Iterator[str]:
    yield _suffix(piece)
    yield from (f"{_suffix(piece)} ({number})" for number in count(2))


def _renamed(piece: Study, ids: pd.Series) -> Study:
    if (ids == ids.index).all():
        return piece
    tables = {
        name: table.assign(item=table["item"].cat.rename_categories(ids.to_numpy()))
        for name in ("decisions", "gold", "earlier_decisions", "earlier_gold")
        if len(table := getattr(piece, name))
    }
    probabilities = {
        key: replace(stored, items=ids[stored.items].to_numpy(object))
        for key, stored in piece.probabilities.items()
    }
    items = piece.items.set_axis(pd.Index(ids))
    return replace(piece, items=items, probabilities=probabilities, **tables)


def _grouped(study: Study, piece: Study, first: pd.Series, suffix: str) -> Study:
    """An item and its later scorings share a group, so that intervals count them once."""
    old, new = pd.Index(first), pd.Index(first + suffix)
    groups = study.items.reindex(index=old, columns=["group"])["group"].astype("str")
    if "group" in piece.items:
        groups = groups.fillna(piece.items["group"][new].set_axis(old))
    groups = groups.fillna(old.to_series())
    items = piece.items.reindex(natural_order(piece.items.index.append(old).unique()))
    shared = pd.concat([groups, groups.set_axis(new)]).reindex(items.index)
    return replace(piece, items=items.assign(group=shared.fillna(items.get("group", shared))))


def _with_roles_titled_alike(study: Study, piece: Study) -> Study:
    """A study has one column for a role, such as the response, whatever a later file calls it."""
    titles = {title: study.item_roles.get(role, "") for role, title in piece.item_roles.items()}
    names = {
        title: known
        for title, known in titles.items()
        if known in study.items
        and known not in piece.items
        and title in piece.items
        and not disagree(study.items[known].reindex(piece.items.index), piece.items[title])
    }
    return _retitled(piece, names)


def _with_columns_kept_apart(study: Study, piece: Study) -> Study:
    """A column that disagrees with the study's of that name is kept beside it."""
    shared = piece.items.columns.intersection(study.items.columns)
    known, items, names = study.items[shared].reindex(piece.items.index), piece.items.copy(), {}
    for name in shared:
        if describe_otherwise(known[name], items[name]):
            names[name] = f"{name} ({_suffix(piece)[1:]})"
        else:
            items[name] = known[name].fillna(items[name])
    return _retitled(piece.described(items=items), names)


def _retitled(piece: Study, names: dict[str, str]) -> Study:
    batches = tuple(
        replace(batch, item_columns=tuple(names.get(name, name) for name in batch.item_columns))
        for batch in piece.batches
    )
    return piece.described(items=piece.items.rename(columns=names), batches=batches)


def check_gold_scale(study: Study, criterion: str, mapping: Mapping) -> None:
    """New ratings on another scale must not change what the earlier ones mean."""
    stated, known = mapping.parsed(mapping.gold_scale), study.gold_scales[criterion]
    if stated and criterion not in study.inferred_gold and _levels(stated) != _levels(known):
        raise InputError(
            f"The study's gold is on {known}, and a criterion has one scale of gold. Write the new "
            f"ratings on that scale. If the study's are on {stated} too, correct its scale first, "
            "by giving that alone."
        )


def _levels(scale: Scale) -> set[str]:
    return {str(scale)} if scale.continuous else {name.casefold() for name in scale.names}


def _on_one_gold_scale(study: Study, piece: Study, criterion: str) -> tuple[Study, Study]:
    """A declared scale stands. Two inferred ones give way to one that holds all the ratings."""
    sides = (study, piece)
    scales = [side.gold_scales[criterion] for side in sides]
    declared = [
        side.gold_scales[criterion] for side in sides if criterion not in side.inferred_gold
    ]
    # A later one may put the same levels in the other order, as reversed gold does.
    declared = [scale for scale in declared if _levels(scale) == _levels(declared[0])]
    scale = declared[-1] if declared else scales[0].joined(scales[1])
    if scale is None and not any(each.ordered for each in scales):
        scale = Scale.of_categories([*scales[0].names, *scales[1].names])
    first, second = (
        with_gold_scale(side, criterion, scale or scales[0], inferred=not declared)
        for side in sides
    )
    return first, second


def _check_criteria(study: Study, piece: Study) -> None:
    sides_differ = (ANY_CRITERION in study.gold_scales) != (ANY_CRITERION in piece.gold_scales)
    if study.gold_scales and piece.gold_scales and sides_differ and study.criteria != (None,):
        sides = "the study's gold", piece.batches[-1].name
        has, lacks = sides if ANY_CRITERION in piece.gold_scales else sides[::-1]
        raise InputError(
            f"There are criteria in {has} and none in {lacks}, so one would hide the other. "
            "Name them in both, or in neither."
        )
