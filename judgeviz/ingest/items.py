"""Which rows are of one item, and what is known of it. Another system's response, or another
response, is another item, and the id that they share is their group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.columns import logprob_columns
from judgeviz.ingest.formats.table import categories
from judgeviz.ingest.keys import combined, turns
from judgeviz.ingest.mapped_table import KEY_ROLES, MappedTable, canonical_ids, joined_ids, numbered
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.ingest.times import read_times
from judgeviz.numerals import BLANK, counted
from judgeviz.study.combine import disagreements
from judgeviz.study.mapping import (
    RESPONSE_ROLES,
    SHAREABLE,
    SYSTEM_ROLES,
    TEXT_ROLES,
    Dates,
    Mapping,
)
from judgeviz.study.same_text import comparable_text, is_cut_short, plainly_spelled, texts_differ
from judgeviz.study.study import ItemRole, Study
from judgeviz.study.tables import natural_order

_ITEM_ROLES: tuple[ItemRole, ...] = (*SYSTEM_ROLES, *TEXT_ROLES)


def told_apart(sources: Sequence[MappedTable], mapping: Mapping) -> list[MappedTable]:
    """With ids that are lengthened, alike in all files, wherever one stood for several items."""
    apart = list(sources)
    for role in SYSTEM_ROLES:
        apart = _lengthened(apart, [_systems(source, role) for source in apart], by_name=True)
    if not any(map(_is_an_experiment, apart)):
        apart = [_with_whole_responses(source, mapping) for source in apart]
        for role in TEXT_ROLES:
            texts = [source.role(role) if source.roles.get(role) else None for source in apart]
            apart = _lengthened(apart, texts, by_name=False)
    days = [_days_rated_anew(source, mapping.dates) for source in apart]
    apart = _lengthened(apart, days, by_name=True)
    if mapping.repeats == "items":
        repeats = [
            pd.Series(numbered(_turns(source)))
            if source.scored or source.roles.get("answer")
            else None
            for source in apart
        ]
        apart = _lengthened(apart, repeats, by_name=False)
    return apart


def ask_of_cut_texts(who_has: str, count: int, mapping: Mapping) -> UnsureError:
    return UnsureError(
        f"{who_has} {counted(count, 'id')} with one response that is only the beginning of the "
        "other. Are they the same responses?",
        [
            Choice("Yes, one copy was cut short", {"accept": [*mapping.accept, "cut-short"]}),
            Choice("No, they are other items", {"repeats": "items"}),
        ],
    )


def _with_whole_responses(source: MappedTable, mapping: Mapping) -> MappedTable:
    """Where an id's texts differ only in that a response is cut short, they may be one item."""
    responses = source.columns(*RESPONSE_ROLES)
    if mapping.repeats == "items" or not responses or source.item.is_unique:
        return source
    keys = {title: source.table.coded(title).array for title in source.columns("prompt", "order")}
    alike = {t: pd.factorize(comparable_text(c.categories))[0][c.codes] for t, c in keys.items()}
    item = pd.DataFrame(alike | {"": source.item.cat.codes}).groupby([*alike, ""]).ngroup()
    for title in responses:
        rows = pd.DataFrame({"item": item, "text": source.table.coded(title)})
        rows = rows[rows["text"] != ""].drop_duplicates()
        if (rows := rows[rows["item"].duplicated(keep=False)].astype({"text": "str"})).empty:
            continue
        longest = rows.sort_values("text", key=lambda texts: texts.str.len()).groupby("item").last()
        whole = rows["item"].map(longest["text"])
        differs = texts_differ(rows["text"], whole)
        if not (differs.any() and is_cut_short(rows["text"][differs], whole[differs]).all()):
            continue
        if "cut-short" not in mapping.accept:
            cut = rows["item"][differs].nunique()
            raise ask_of_cut_texts(f"{source.table.name} has", cut, mapping)
        cells = source.table.cells
        texts = item.map(longest["text"]).fillna(cells[title]).astype("str")
        source = replace(source, table=replace(source.table, cells=cells.assign(**{title: texts})))
    return source


def with_systems(source: MappedTable) -> MappedTable:
    """With the ids that `told_apart` makes where one stood for several systems' responses."""
    parts = [part.array for role in SYSTEM_ROLES if (part := _systems(source, role)) is not None]
    return replace(
        source, item=pd.Series(joined_ids([source.item.array, *parts], True), source.item.index)
    )


def id_columns(study: Study) -> dict[str, str]:
    """The columns that the scores' ids were made of, less any that never changes, each with its
    name among the study's items."""
    mappings = (batch.mapping for batch in study.batches if batch.kind != "gold")
    roles = next(filter(None, mappings), Mapping()).chosen
    parts = {
        t: "group" if [t] == roles.get("group") and t not in study.items else t
        for t in roles.get("item", [])
    }
    return {
        title: name
        for title, name in parts.items()
        if len(parts) == 1 or name not in study.items or study.items[name].nunique() > 1
    }


def _days_rated_anew(source: MappedTable, dates: Dates | None) -> pd.Series | None:
    """Each row's day, where an id has other gold on other days: the response is then another."""
    table, times, gold = source.table, source.columns("time"), source.columns("gold")
    if not (times and gold and source.scored) or not source.item.duplicated().any():
        return None
    keys = {"item": source.item} | {c: table.coded(c) for c in source.columns("criterion")}
    rows = pd.DataFrame(
        keys | {"gold": table.coded(gold[0]), "score": table.coded(source.scored[0])}
    )
    rated = rows[~rows["gold"].str.lower().isin(BLANK)]

    def varies(column: str, among: pd.DataFrame, *within: str) -> bool:
        return bool(among.drop_duplicates([*within, column]).duplicated([*within]).any())

    texts, codes = table.coded(times[0]).cat.categories, table.coded(times[0]).cat.codes
    if not (varies("gold", rated, *keys) and varies("score", rows, *keys)):
        return None
    read = read_times(texts, dates, f'{table.name}, column "{times[0]}"')
    days = pd.Series(
        categories(pd.Series(read.strftime("%Y-%m-%d"), dtype="str").fillna(""))[codes], rows.index
    )
    return None if varies("gold", rated.assign(day=days), *keys, "day") else days


def _systems(source: MappedTable, role: str) -> pd.Series | None:
    index = source.item.index
    if columns := source.roles.get(role):
        parts = [spelled_alike(source.table.coded(column).array) for column in columns]
        return pd.Series(joined_ids(parts), index)
    return pd.Series(source.named[role], index, "category") if role in source.named else None


def _is_an_experiment(source: MappedTable) -> bool:
    """Noise changes an item's text, and it stays that item."""
    return any(
        names.plain_name(c) in names.EXPERIMENTAL for c in source.columns("settings", "shown")
    )


def _turns(source: MappedTable) -> Ints:
    keys = {column: source.table.coded(column) for column in source.columns(*KEY_ROLES)}
    return turns(combined(pd.DataFrame({**keys, "": source.item})))


def _lengthened(
    sources: list[MappedTable], parts: Sequence[pd.Series | None], by_name: bool
) -> list[MappedTable]:
    """A part is named in every id, or else numbered in those ids that need it."""
    having = [at for at, part in enumerate(parts) if part is not None]
    if not having:
        return sources
    union = pd.api.types.union_categoricals
    item, part = (
        union(s)
        for s in zip(*((sources[at].item.array, _as_text(parts[at])) for at in having), strict=True)
    )
    rows = pd.DataFrame({"item": item.codes, "part": part.codes})[np.asarray(part != "")]
    if not rows.drop_duplicates()["item"].duplicated().any():
        return sources
    if by_name:
        part = spelled_alike(part)
    else:
        rows["part"] = pd.factorize(comparable_text(part.categories))[0][rows["part"]]
        distinct = rows.drop_duplicates()
        distinct = distinct[distinct["item"].duplicated(keep=False)]
        if distinct.empty:
            return sources
        distinct["nth"] = (distinct.groupby("item").cumcount() + 1).astype("str")
        nth = rows.reset_index().merge(distinct).set_index("index")["nth"]
        part = categories(nth.reindex(range(len(item)), fill_value=""))
    ids, lengthened = joined_ids([item, part], first_is_whole=True), list(sources)
    ends = np.cumsum([len(sources[at].item) for at in having])
    for at, end in zip(having, ends, strict=True):
        source = sources[at]
        longer = pd.Series(
            ids[end - len(source.item) : end].remove_unused_categories(), source.item.index
        )
        lengthened[at] = replace(
            source, item=longer, group=source.item if source.group is None else source.group
        )
    return lengthened


def _as_text(part: pd.Series | None) -> pd.Categorical:
    assert part is not None
    return part.array.rename_categories(part.cat.categories.astype("str"))


def spelled_alike(cells: pd.Categorical, known: Sequence[str] = ()) -> pd.Categorical:
    """Names that differ only in case, width or spacing take one spelling: the `known` one, or else
    their commonest."""
    same, plain = pd.factorize(plainly_spelled(cells.categories))
    if len(plain) < len(same):
        counts = np.bincount(cells.codes, minlength=len(same))
        commonest = pd.Series(counts).groupby(same).idxmax().to_numpy()
        cells = pd.Categorical.from_codes(same[cells.codes], cells.categories[commonest])
    if not known:
        return cells
    spelled = dict(zip(plainly_spelled(pd.Index(known)), known, strict=True))
    pairs = zip(plain, cells.categories, strict=True)
    return cells.rename_categories(
        [name if name in known else spelled.get(key, name) for key, name in pairs]
    )


def as_known_raters(raters: pd.Categorical, study: Study) -> pd.Categorical:
    """A rater of the study's under another case or spacing takes the study's spelling. Where the
    file or the study has two such spellings, they may be ids, and stay apart."""
    new, known = (
        pd.Series(names, plainly_spelled(names))
        for names in (raters.categories, study.gold["rater"].cat.categories)
    )
    new, known = (names[~names.index.duplicated(keep=False)] for names in (new, known))
    both = new.index.intersection(known.index)
    return raters.rename_categories(dict(zip(new[both], known[both], strict=True)))


def item_roles_of(sources: Sequence[MappedTable], items: pd.DataFrame) -> dict[ItemRole, str]:
    titles = {
        role: "system" if len(columns) > 1 or role in source.named else columns[0]
        for source in reversed(sources)
        for role in _ITEM_ROLES
        if (columns := source.roles.get(role, [])) or role in source.named
    }
    return {role: title for role, title in titles.items() if title in items}


@dataclass(frozen=True)
class Items:
    """`described` has the columns that each source gave the items, and `varying` its columns that
    differ between the rows of an item, and so describe a decision instead."""

    table: pd.DataFrame
    described: dict[MappedTable, list[str]]
    varying: dict[MappedTable, list[str]]


def collect_items(sources: Sequence[MappedTable]) -> Items:
    """Columns without a role describe the item if they agree on all of its rows."""
    ids = pd.Index(
        pd.concat([pd.Series(source.item.cat.categories) for source in sources]).unique()
    )
    ids, items = natural_order(ids), dict[str, pd.Series]()
    described, varying = ({source: list[str]() for source in sources} for _ in range(2))
    for source in sources:
        item = source.item.cat.codes.to_numpy()
        place = source.item.cat.categories.get_indexer(ids)
        for name, cells in _descriptions(source).items():
            filled = np.flatnonzero(cells != "")
            first = np.full(len(source.item.cat.categories) + 1, -1)  # The last is for no item.
            first[item[filled[::-1]]] = filled[::-1]
            row = _first_clash(cells, filled, first[item[filled]])
            if row is not None and name == "group":
                raise InputError(
                    f"{source.table.place(row, source.roles['group'][0])}: item {source.item[row]} "
                    "is in more than one group. Correct it, or map no column as group."
                )
            if row is not None:
                varying[source].append(name)
            elif len(filled):
                values = pd.Series(cells.array.take(first[place], allow_fill=True), ids, "str")
                if name in items and describe_otherwise(items[name], values):
                    name = f"{name} ({source.table.stem})"
                items[name] = items[name].fillna(values) if name in items else values
                described[source].append(name)
    return Items(pd.DataFrame(items, ids), described, varying)


def _first_clash(cells: pd.Series, rows: Ints, firsts: Ints) -> object:
    """The first row whose cell says something else than its item's first. These are facts such as
    a topic, where case and spacing are only typing."""
    differs = np.flatnonzero(cells.array.take(rows) != cells.array.take(firsts))
    for some in (differs[:100], differs[100:]):
        mine, theirs = (
            plainly_spelled(pd.Index(cells.array.take(at[some]), dtype="str"))
            for at in (rows, firsts)
        )
        if (clash := mine != theirs).any():
            return cells.index[rows[some[clash.argmax()]]]
    return None


def disagree(known: pd.Series, values: pd.Series) -> bool:
    return bool(disagreements(known, values).any())


def describe_otherwise(known: pd.Series, values: pd.Series) -> bool:
    """As `disagree`, for facts such as a topic, where case is only typing."""
    differs = disagreements(known, values)
    return bool((plainly_spelled(known[differs]) != plainly_spelled(values[differs])).any())


def _descriptions(source: MappedTable) -> dict[str, pd.Series]:
    table, roles = source.table, source.roles
    taken = {
        c for role, columns in roles.items() if role not in (*SHAREABLE, "other") for c in columns
    }
    taken |= set(logprob_columns(table)) | set(roles["group"]) - set(source.columns(*_ITEM_ROLES))
    if (
        len(roles["item"]) == 1
        and table.coded(roles["item"][0]).cat.categories.str.len().max() < 40
    ):
        # A longer id is the item's text, which a rerun needs.
        taken |= set(roles["item"]) - set(source.columns(*_ITEM_ROLES))
    # `item` and `group` are the study's own names, whatever the file used them for.
    described = {
        f"{column} (column)" if column in ("item", "group") else column: table.cells[column]
        for column in table.cells.columns
        if column not in taken
    }
    if (systems := _systems(source, "system")) is not None:
        one = len(roles.get("system", [])) == 1
        described[roles["system"][0] if one else "system"] = systems
    if roles["group"]:
        described["group"] = pd.Series(
            canonical_ids(table.coded(roles["group"][0])), table.cells.index
        )
    elif source.group is not None:
        described["group"] = source.group
    return described
