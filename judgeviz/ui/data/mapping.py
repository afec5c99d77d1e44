"""The form that says how tables are read: columns, people, scales and the order of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.ingest.build import Reading
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.later_gold import RatingsClashError
from judgeviz.ingest.lists import longest_list, members_as_items
from judgeviz.ingest.mappings import Mappings, Remembered
from judgeviz.ingest.names import FILE_ROLES, named_by_files
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.read import gold_roles_beside, read_files
from judgeviz.ingest.roles import ROLES, Chosen, Roles, gold_roles, score_roles
from judgeviz.ingest.scales import UnorderedLabelsError
from judgeviz.storage.workspace import Workspace
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import choose_roles, remembered, show_start

_TITLES = {"score": "Score, or runs", "judges": "One column a judge", "answer": "Raw answer"}
_GOLD_TITLES = {
    "item": "Gold's item",
    "gold": "Ratings",
    "judge": "Rater",
    "criterion": "Gold's criterion",
    "scale": "Gold's column of scales",
    "group": "Gold's group",
}
_MAIN_ROLES = ("item", "judge", "score", "judges", "gold", "run")
_SPELLING = "1-5, 1-5:0.5 (a step), 0..1 (continuous), or labels from low to high: poor,fair,good."
_MOST_PEOPLE_OFFERED, _MOST_LABELS_TO_ORDER = 2000, 30


class UnansweredError(Exception):
    """The form has asked something, and there is nothing to show until it is answered."""


@dataclass(frozen=True)
class _Columns:
    """One file's part of the form. `key` changes when its boxes have to start afresh."""

    table: Table
    key: str
    before: Remembered
    guess: Roles
    roles: Roles


def map_tables(
    saved: Sequence[Study], tables: Sequence[Table], gold: Table | None, key: str
) -> tuple[Reading, Callable[[], None]]:
    """What the form reads, and what to call to have it remembered. `key` names the upload."""
    mappings = Mappings(Workspace().folder)
    html.section("Columns", "Guessed from their names and contents. Correct any that is wrong.")
    tables, gold = _with_lists_settled(tables, gold, key)
    scores = _score_columns(tables[0], mappings, key)
    rated = gold and _gold_columns(gold, scores, mappings)
    options = _declare(tables, scores)
    chosen: Chosen = scores.roles
    if any(set(table.cells) != set(scores.table.cells) for table in tables):
        # Files whose columns differ each keep their own guess, for the roles left as they were.
        chosen = {
            role: columns for role, columns in chosen.items() if columns != scores.guess[role]
        }

    def read(options: ReadOptions, slot: str) -> Reading:
        mapped = replace(options, columns=chosen, gold_columns=rated.roles if rated else {})
        files: list[Study | Table] = [*saved, *tables]
        return remembered(slot, (files, gold, mapped), lambda: read_files(files, gold, mapped))

    reading, orders = _with_labels_ordered(read, options, scores)

    def remember() -> None:
        mapping = Remembered.of(scores.roles, scores.guess, options.humans, orders)
        mappings.keep(scores.table, "scores", mapping)
        if rated:
            mappings.keep(rated.table, "gold", Remembered.of(rated.roles, rated.guess))

    return reading, remember


def map_later_gold(saved: Sequence[Study], table: Table, key: str) -> tuple[Reading, ReadOptions]:
    """The studies with this gold, and how it was read."""
    show_start(table)
    guess = remembered("gold_guess", table, lambda: gold_roles(table, {}))
    roles = choose_roles(table, guess, list(guess), _GOLD_TITLES, key)
    with st.container(horizontal=True):
        scale = st.text_input("Gold's scale", placeholder="Inferred", help=_SPELLING, width=340)
        rater = st.text_input(
            "Who gave these ratings?",
            placeholder="As the file's columns say",
            disabled=bool(roles["judge"]),
            max_chars=120,
            key=f"rater_{key}",
            width=340,
        )
    options = ReadOptions(
        gold_scale=scale.strip() or None, columns=roles, rater=rater.strip() or None
    )

    def read(slot: str) -> Reading:
        return remembered(slot, (saved, table, options), lambda: read_files(saved, table, options))

    try:
        return read("later_gold"), options
    except RatingsClashError as why:
        html.notice(f"{why.cause} If it is another rater's, name them above.", kind="warning")
        if not st.checkbox(
            "These are corrections: let them stand, and keep the earlier ones",
            key=f"corrects_{key}_{rater}",
        ):
            raise UnansweredError from why
    options = replace(options, corrects=True)
    return read("corrected_gold"), options


def _with_lists_settled(
    tables: Sequence[Table], gold: Table | None, key: str
) -> tuple[Sequence[Table], Table | None]:
    first = tables[0]
    listed = not first.export and remembered(
        "lists", first, lambda: longest_list(first, first.cells)
    )
    title = "Each member of a list is an item of its own, not a run or a rater"
    if not (listed and st.checkbox(title, key=f"members_{key}")):
        return tables, gold
    return remembered(
        "members",
        (tables, gold),
        lambda: ([members_as_items(table) for table in tables], gold and members_as_items(gold)),
    )


def _score_columns(table: Table, mappings: Mappings, upload: str) -> _Columns:
    show_start(table)
    before, key = _recall(table, "scores", mappings, upload)
    guess = remembered("guess", table, lambda: score_roles(table, {}))
    start = guess | before.roles_in(table)
    roles = choose_roles(table, start, _MAIN_ROLES, _TITLES, key)
    others = [role for role in ROLES if role not in _MAIN_ROLES]
    with st.expander("More roles", expanded=any(start[role] for role in others)):
        roles |= choose_roles(table, start, others, _TITLES, key)
    return _Columns(table, key, before, guess, roles)


def _gold_columns(table: Table, scores: _Columns, mappings: Mappings) -> _Columns:
    show_start(table)
    item = tuple(scores.roles["item"])
    before, key = _recall(table, "gold", mappings, f"gold_{hash((table.name, item))}")
    guess = remembered(
        "gold_guess", (table, item), lambda: gold_roles_beside(table, {}, scores.roles)
    )
    roles = choose_roles(table, guess | before.roles_in(table), list(guess), _GOLD_TITLES, key)
    return _Columns(table, key, before, guess, roles)


def _recall(table: Table, kind: str, mappings: Mappings, upload: str) -> tuple[Remembered, str]:
    key = f"{upload}_{hash(tuple(table.cells.columns))}"
    before = remembered(f"{kind}_mapping", table, lambda: mappings.recall(table, kind))
    if before == Remembered():
        return before, key
    title = f"Map it as the last file of {kind} with these columns was mapped"
    if st.checkbox(title, value=True, key=f"as_before_{key}"):
        return before, f"{key}_as_before"
    return Remembered(), key


def _declare(tables: Sequence[Table], scores: _Columns) -> ReadOptions:
    html.section("People and scales")
    key, each_file = scores.key, None
    if len(tables) > 1:
        each_file = st.selectbox(
            "Each file is a",
            FILE_ROLES,
            index=None,
            key=f"each_file_{key}",
            placeholder="As its name and columns say",
            help="Without a choice, gpt-4o_run2.csv is a run of gpt-4o, and any other a judge.",
            width=340,
        )
    people, judged, rated = st.columns(3)
    judges = _judges(tables, scores.roles, each_file)
    humans = people.multiselect(
        "Judges who are people",
        judges,
        scores.before.humans_among(judges),
        key=f"humans_{key}",
        placeholder="None",
        select_all=False,
        help="Their scores become gold.",
    )
    scale, gold_scale = (
        place.text_input(title, key=f"{title}_{key}", placeholder="Inferred", help=_SPELLING)
        for place, title in ((judged, "Judges' scale"), (rated, "Gold's scale"))
    )
    nominal = st.checkbox("The levels have no order (nominal)", key=f"nominal_{key}")
    return ReadOptions(
        scale.strip() or None, gold_scale.strip() or None, nominal, humans, each_file=each_file
    )


def _judges(tables: Sequence[Table], roles: Roles, each_file: str | None) -> list[str]:
    if roles["judges"]:
        return roles["judges"]
    column = next(iter(roles["judge"]), "") if each_file != "judge" else ""
    judges: dict[str, None] = {}
    for table, named in zip(
        tables, named_by_files([t.stem for t in tables], each_file), strict=True
    ):
        names = table.coded(column).cat.categories if column in table.cells else [named["judge"]]
        judges |= dict.fromkeys(names[:_MOST_PEOPLE_OFFERED])
    return list(judges)[:_MOST_PEOPLE_OFFERED]


def _with_labels_ordered(
    read: Callable[[ReadOptions, str], Reading], options: ReadOptions, scores: _Columns
) -> tuple[Reading, list[list[str]]]:
    """Asks for an order each time the reading wants one: the judges', and then perhaps gold's."""
    orders: list[list[str]] = []
    while True:
        try:
            return read(options, f"study_{len(orders)}"), orders
        except UnorderedLabelsError as why:
            field = "gold_scale" if why.of_gold else "scale"
            if getattr(options, field) or not 1 < len(why.labels) <= _MOST_LABELS_TO_ORDER:
                raise
            orders.append(_choose_order(why, scores))
            options = replace(options, **{field: ",".join(orders[-1])})  # type: ignore[arg-type]


def _choose_order(why: UnorderedLabelsError, scores: _Columns) -> list[str]:
    if listed := [label for label in why.labels if "," in label]:
        raise InputError(
            f'The scores are words, and a label cannot hold a comma: "{listed[0][:60]}". '
            "Rename it, or if this is a judge's raw text, map the column as the raw answer."
        )
    order = st.multiselect(
        "Gold's labels, lowest first" if why.of_gold else "Labels, lowest first",
        why.labels,
        scores.before.order_of(why.labels),
        key=f"order_{why.of_gold}_{scores.key}",
        placeholder="Choose each in turn",
        select_all=False,
        help="To add a level that nobody used, or leave a word unscored, write the scale above.",
    )
    if len(order) < len(why.labels):
        raise why
    return order
