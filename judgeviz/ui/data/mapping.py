"""The form behind "Change": columns, people, scales and layout. And what is remembered of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.lists import MEMBER, longest_list
from judgeviz.ingest.mappings import Mappings, Remembered
from judgeviz.ingest.names import FILE, FILE_ROLES, named_by_files
from judgeviz.ingest.options import Repeats
from judgeviz.ingest.read import chosen_by_file, with_members_as_items
from judgeviz.ingest.roles.assign import gold_roles, score_roles
from judgeviz.ingest.roles.catalogue import ROLES, Chosen, Roles
from judgeviz.storage.workspace import Workspace
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import Upload, bound, choose_roles, remembered

_TITLES = {
    "score": "Score, or runs",
    "judges": "One column a judge",
    "criteria": "One column a criterion",
    "systems": "One column a system",
    "answer": "Judge's raw answer",
    "scale": "Column of scales",
    **{role: f"{role[:-2].title()} {role[-1].upper()}" for role in ROLES if role[-2] == "_"},
}
_GOLD_TITLES = {
    "item": "Gold's item",
    "gold": "Ratings",
    "judge": "Rater",
    "criterion": "Gold's criterion",
    "system": "Gold's system",
    "response": "Gold's response",
    "scale": "Gold's column of scales",
    "group": "Gold's group",
}
_MAIN_ROLES = ("item", "judge", "system", "gold", "score", "judges", "criteria", "answer")
_REPEATS = {"runs": "Runs of the judge", "items": "Other items", "last": "Replaced by the last"}
_SPELLING = "1-5, 1-5:0.5 (a step), 0..1 (continuous), or labels from low to high: poor,fair,good."
_MOST_PEOPLE_OFFERED = 2000


def recall(upload: Upload, tables: Sequence[Table], gold: Table | None) -> Remembered:
    """Maps the files as the last ones with their columns were, unless the user says not to."""
    mappings = Mappings(Workspace().folder)
    before, rated = remembered(
        "mapping",
        (tables[0], gold),
        lambda: (mappings.recall(tables[0], "scores"), gold and mappings.recall(gold, "gold")),
    )
    if before == Remembered() and rated in (None, Remembered()):
        return before

    def use(as_before: bool) -> None:
        upload.as_before = as_before
        upload.start_again()
        if as_before:
            # One at a time and gold last, so that no column is left with two roles.
            for role, columns in sorted(
                before.roles_in(tables[0]).items(), key=lambda p: p[0] == "gold"
            ):
                upload.say(columns={role: columns})
            upload.say(gold_columns=rated.roles_in(gold) if rated and gold else {})
            upload.say(
                humans=before.humans_among(_judges(upload, tables, _roles(upload, tables, gold)))
            )

    if upload.as_before is None:
        use(True)
    title = "Map it as the last file with these columns was mapped"
    st.checkbox(title, **bound(f"as_before_{upload.key}", upload.as_before, use))
    return before if upload.as_before else Remembered()


def remember(upload: Upload, tables: Sequence[Table], gold: Table | None) -> None:
    mappings, options = Mappings(Workspace().folder), upload.options
    mappings.keep(
        tables[0],
        "scores",
        Remembered.of(tables[0], options.columns, options.humans, upload.orders),
    )
    if gold:
        mappings.keep(
            gold,
            "gold",
            Remembered.of(gold, chosen_by_file(tables, gold, replace(options, scale=None))[1]),
        )


def show_form(upload: Upload, tables: Sequence[Table], gold: Table | None) -> None:
    key, roles = upload.key, _roles(upload, tables, gold)
    table = _as_mapped(upload, tables[0])

    def say(changed: Roles) -> None:
        upload.say(columns=changed)

    html.section("Columns", "A column has one role, so giving it another takes the first away.")
    shown = [role for role in ROLES if role in _MAIN_ROLES or roles[role]]
    shown.sort(key=lambda role: (*_MAIN_ROLES, role).index(role))
    if st.toggle("Show every role", key=f"every_role_{key}"):
        shown += [role for role in ROLES if role not in shown]
    choose_roles({role: roles[role] for role in shown}, table, _TITLES, key, say)
    if gold:
        show_gold_columns(
            upload,
            gold,
            roles,
            chosen_by_file(tables, gold, replace(upload.options, scale=None))[1],
        )
    html.section("People and scales")
    people, judged, rated, pattern = st.columns(4)
    judges = _judges(upload, tables, roles)
    people.multiselect(
        "Judges who are people",
        judges,
        placeholder="None",
        select_all=False,
        help="Their scores become gold.",
        **_option(upload, "humans", [name for name in upload.options.humans if name in judges]),
    )
    judged.text_input(
        "Judges' scale", placeholder="Inferred", help=_SPELLING, **_text(upload, "scale")
    )
    with rated:
        show_gold_scale(upload)
    pattern.text_input(
        "Answer pattern",
        placeholder="Found by itself",
        help="A regular expression whose one group is the score, such as `Score: (\\d+)`.",
        **_text(upload, "answer_pattern"),
    )
    st.checkbox(
        "The levels have no order (nominal)", **_option(upload, "nominal", upload.options.nominal)
    )
    _show_layout(upload, tables)
    st.button(
        "Forget my changes", on_click=upload.start_again, type="tertiary", icon=":material/undo:"
    )


def show_gold_columns(upload: Upload, gold: Table, beside: Chosen, chosen: Chosen) -> None:
    table, roles = _as_mapped(upload, gold), Roles()
    with suppress(InputError):
        roles = remembered(
            "gold_roles",
            (table, beside, chosen),
            lambda: gold_roles(table, chosen, beside, asking=False),
        )
    html.section(f"Columns of {gold.name}")
    shown = {role: roles.get(role, []) for role in _GOLD_TITLES}
    choose_roles(
        shown,
        table,
        _GOLD_TITLES,
        f"gold_{upload.key}",
        lambda changed: upload.say(gold_columns=changed),
    )


def show_gold_scale(upload: Upload) -> None:
    st.text_input(
        "Gold's scale", placeholder="Inferred", help=_SPELLING, **_text(upload, "gold_scale")
    )


def show_rater(upload: Upload) -> None:
    st.text_input(
        "Who gave these ratings?",
        placeholder="As the file's columns say",
        max_chars=120,
        width=340,
        **_text(upload, "rater"),
    )


def show_header_row(upload: Upload) -> None:
    def moved(row: int | None) -> None:
        upload.say(header_row=row)
        upload.start_again()  # The columns have other names now.

    st.number_input(
        "Header row",
        min_value=0,
        max_value=200,
        value=None,
        placeholder="Found by itself",
        help="The row that names the columns, or 0 if none does.",
        width=200,
        **bound(f"header_row_{upload.key}", upload.options.header_row, moved),
    )


def _show_layout(upload: Upload, tables: Sequence[Table]) -> None:
    html.section("Layout")
    options, first = upload.options, tables[0]
    with st.container(horizontal=True):
        show_header_row(upload)
        st.selectbox(
            "Rows that score an item again are",
            get_args(Repeats),
            index=None,
            format_func=_REPEATS.__getitem__,
            placeholder="As the file shows",
            width=280,
            **_option(upload, "repeats", options.repeats),
        )
        if len(tables) > 1:
            st.selectbox(
                "Each file is a",
                FILE_ROLES,
                index=None,
                placeholder="As its name and columns say",
                help="Without a choice, gpt-4o_run2.csv is a run of gpt-4o, and any other a judge.",
                width=280,
                **bound(
                    f"each_file_{upload.key}",
                    options.each_file,
                    lambda role: _map_only(upload, FILE, role),
                ),
            )
    if not first.export and remembered("lists", first, lambda: longest_list(first, first.cells)):
        st.checkbox(
            "Each member of a list is an item of its own, not a run or a rater",
            **bound(
                f"members_{upload.key}",
                options.by_member is not None,
                lambda on: _map_only(upload, MEMBER, "item" if on else None),
            ),
        )


def _map_only(upload: Upload, token: str, role: str | None) -> None:
    columns = {r: titles for r, titles in upload.options.columns.items() if token not in titles}
    upload.options = replace(upload.options, columns=columns | ({role: [token]} if role else {}))


def _option(upload: Upload, name: str, value: object) -> dict[str, Any]:
    return bound(f"{name}_option_{upload.key}", value, lambda given: upload.say(**{name: given}))


def _text(upload: Upload, name: str) -> dict[str, Any]:
    def say(text: str) -> None:
        upload.say(**{name: text.strip() or None})

    return bound(f"{name}_option_{upload.key}", str(getattr(upload.options, name) or ""), say)


def _as_mapped(upload: Upload, table: Table) -> Table:
    options = upload.options
    with suppress(InputError):
        slot = f"members_{table.name}"
        return remembered(
            slot, (table, options.by_member), lambda: with_members_as_items(table, options)
        )
    return table


def _roles(upload: Upload, tables: Sequence[Table], gold: Table | None) -> Roles:
    """As far as they are settled. A scale that is mistyped is the reading's to explain."""
    table, options = _as_mapped(upload, tables[0]), upload.options

    def find() -> Roles:
        for tried in (options, replace(options, scale=None)):
            with suppress(InputError):
                chosen, _, known = chosen_by_file([table, *tables[1:]], gold, tried)
                return score_roles(table, chosen, known, asking=False)
        return {
            role: [t for t in options.chosen.get(role, []) if t in table.cells] for role in ROLES
        }

    return remembered("roles", (table, gold, options), find)


def _judges(upload: Upload, tables: Sequence[Table], roles: Roles) -> list[str]:
    if roles["judges"]:
        return roles["judges"]
    column, judges = next(iter(roles["judge"]), ""), dict[str, None]()
    by_file = named_by_files([table.stem for table in tables], upload.options.each_file)
    for table, named in zip(tables, by_file, strict=True):
        names = table.coded(column).cat.categories if column in table.cells else [named["judge"]]
        judges |= dict.fromkeys(names[:_MOST_PEOPLE_OFFERED])
    return list(judges)[:_MOST_PEOPLE_OFFERED]
