"""The form behind "Change": the mapping as one table of columns, and what is remembered of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, get_args

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.lists import longest_list
from judgeviz.ingest.names import FILE_ROLES, named_by_files
from judgeviz.ingest.propose.files import gold_roles_so_far, roles_so_far, with_members_as_items
from judgeviz.ingest.remembered import EarlierMappings, Remembered
from judgeviz.storage.workspace import Workspace
from judgeviz.study.mapping import (
    EVERY_CRITERION,
    FILE,
    GOLD_FILE_ROLES,
    MEMBER,
    ROLES,
    Repeats,
    Roles,
    with_role,
)
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import Upload, bound, remembered

SCALE_HELP = "1-5, 1-5:0.5 (a step), 0..1 (continuous), or labels from low to high: poor,fair,good."

_TITLES = {role: role.replace("_", " ").capitalize() for role in ROLES} | {
    "score": "Score, or a run",
    "judges": "One judge's scores",
    "criteria": "One criterion's scores",
    "systems": "One system's scores",
    "orders": "Verdicts in one order",
    "answer": "Judge's raw answer",
    "failed": "Marks a failed call",
    "other": "No role",
    **{role: f"{role[:-2].title()} {role[-1].upper()}" for role in ROLES if role[-2] == "_"},
}
_GOLD_TITLES = {role: _TITLES[role] for role in GOLD_FILE_ROLES} | {"judge": "Rater"}
_REPEATS = {"runs": "Runs of the judge", "items": "Other items", "last": "Replaced by the last"}
_MOST_PEOPLE_OFFERED, _COLUMNS_A_PAGE, _CELLS_SHOWN, _ROWS_SAMPLED = 2000, 15, 3, 50


def recall(upload: Upload, tables: Sequence[Table], gold: Table | None) -> Remembered:
    """Maps the files as the last ones with their columns were, unless the user says not to."""
    mappings = EarlierMappings(Workspace().folder)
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
    earlier, said = EarlierMappings(Workspace().folder), upload.mapping
    earlier.keep(
        tables[0], "scores", Remembered.of(tables[0], said.columns, said.humans, upload.orders)
    )
    if gold:
        earlier.keep(gold, "gold", Remembered.of(gold, said.gold_columns))


def show_form(
    upload: Upload, tables: Sequence[Table], gold: Table | None, study: Study | None
) -> None:
    """For files of scores, a file of gold, or both. `study` is what they were read as."""
    roles = _roles(upload, tables, gold) if tables else {}
    if tables:
        table = _as_mapped(upload, tables[0])
        _show_columns(
            table, roles, _TITLES, upload.key, lambda changed: upload.say(columns=changed)
        )
    if gold:
        _show_gold_columns(upload, gold, study)
    html.section("Scales")
    with st.container(horizontal=True):
        if tables:
            _text_box(upload, "scale", "Judges' scale", "Inferred", SCALE_HELP)
        _text_box(upload, "gold_scale", "Gold's scale", "Inferred", SCALE_HELP)
        if tables:
            _show_direction(upload, study)
    if tables:
        nominal = _option(upload, "nominal", upload.mapping.nominal)
        st.checkbox("The levels have no order (nominal)", **nominal)
        _show_layout(upload, tables, roles)
    st.button(
        "Forget my changes", on_click=upload.start_again, type="tertiary", icon=":material/undo:"
    )


def show_rater(upload: Upload) -> None:
    _text_box(upload, "rater", "Who gave these ratings?", "As the file's columns say")


def show_how_it_is_written(upload: Upload) -> None:
    """Each of these gives the table other columns, so all else that was said is forgotten."""

    def rewritten(key: str, value: object) -> None:
        upload.say(**{key: None if value == "" else value})
        upload.start_again()

    def option(key: str, value: object) -> dict[str, Any]:
        return bound(f"{key}_{upload.key}", value, partial(rewritten, key))

    said, look = upload.mapping, dict[str, Any](placeholder="Found by itself", width=200)
    with st.container(horizontal=True):
        st.number_input(
            "Header row",
            min_value=0,
            max_value=200,
            value=None,
            help="The row that names the columns, or 0 if none does.",
            **look | option("header_row", said.header_row),
        )
        st.text_input("Separator", **look | option("separator", said.separator or ""))
        st.text_input(
            "Encoding",
            help="Such as utf-8, cp1252 or cp932.",
            **look | option("encoding", said.encoding or ""),
        )


def _show_columns(
    table: Table, roles: Roles, titles: dict[str, str], key: str, changed: Callable[[Roles], object]
) -> None:
    html.section(f"Columns of {table.name}", "A column with no role is kept, to read and slice by.")
    role_of = {title: role for role in reversed(roles) for title in roles[role]}

    def give(title: str, role: str) -> None:
        changed(with_role(roles, title, role))

    for title in html.one_page(list(table.cells), _COLUMNS_A_PAGE, f"columns_{key}"):
        name, role = st.columns([3, 2], vertical_alignment="center")
        cells = dict.fromkeys(filter(None, table.cells[title][:_ROWS_SAMPLED].str[:40]))
        with name:
            html.show("heading", title=title, facts=list(cells)[:_CELLS_SHOWN], tag="b")
        role.selectbox(
            f"Role of {html.literal(title)}",
            list(titles),
            format_func=lambda role: titles[role],
            label_visibility="collapsed",
            **bound(
                f"role_{title}_{key}",
                role_of.get(title, "other"),
                partial(give, title),
            ),
        )


def _show_gold_columns(upload: Upload, gold: Table, study: Study | None) -> None:
    said, roles = upload.mapping, Roles()
    with suppress(InputError):
        roles = remembered("gold_roles", (gold, said), lambda: gold_roles_so_far(gold, study, said))
    _show_columns(
        _as_mapped(upload, gold),
        roles,
        _GOLD_TITLES,
        f"gold_{upload.key}",
        lambda changed: upload.say(gold_columns=changed),
    )


def _show_direction(upload: Upload, study: Study | None) -> None:
    declared = study.declared_criteria if study else {}
    criteria = [name or EVERY_CRITERION for name in study.criteria] if study else [EVERY_CRITERION]
    lower = [name or EVERY_CRITERION for name, known in declared.items() if known.lower_is_better]
    lower = lower if study else upload.mapping.lower_is_better
    criteria = list(dict.fromkeys([*criteria, *lower]))

    def say(names: list[str]) -> None:
        upload.say(lower_is_better=names, higher_is_better=[n for n in lower if n not in names])

    st.multiselect(
        "Lower is better for",
        criteria,
        placeholder="None",
        select_all=False,
        width=280,
        help="As it is for toxicity, or for the share of hallucinations.",
        **bound(f"lower_{upload.key}", lower, say),
    )


def _show_layout(upload: Upload, tables: Sequence[Table], roles: Roles) -> None:
    html.section("Layout")
    said, first, judges = upload.mapping, tables[0], _judges(upload, tables, roles)
    with st.container(horizontal=True):
        st.multiselect(
            "Judges who are people",
            judges,
            placeholder="None",
            select_all=False,
            width=280,
            help="Their scores become gold.",
            **_option(upload, "humans", [name for name in said.humans if name in judges]),
        )
        _text_box(
            upload,
            "answer_pattern",
            "Answer pattern",
            "Found by itself",
            "A regular expression whose one group is the score, such as `Score: (\\d+)`.",
        )
        st.selectbox(
            "Rows that score an item again are",
            get_args(Repeats),
            index=None,
            format_func=_REPEATS.__getitem__,
            placeholder="As the file shows",
            width=280,
            **_option(upload, "repeats", said.repeats),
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
                    f"each_file_{upload.key}", said.each_file, partial(_map_only, upload, FILE)
                ),
            )
    show_how_it_is_written(upload)
    if not first.export and remembered("lists", first, lambda: longest_list(first, first.cells)):
        st.checkbox(
            "Each member of a list is an item of its own, not a run or a rater",
            **bound(
                f"members_{upload.key}",
                said.by_member is not None,
                lambda on: _map_only(upload, MEMBER, "item" if on else None),
            ),
        )


def _map_only(upload: Upload, token: str, role: str | None) -> None:
    columns = {r: titles for r, titles in upload.mapping.columns.items() if token not in titles}
    columns |= {role: [token]} if role else {}
    upload.mapping = upload.mapping.model_copy(update={"columns": columns})


def _option(upload: Upload, name: str, value: object) -> dict[str, Any]:
    return bound(f"{name}_option_{upload.key}", value, lambda given: upload.say(**{name: given}))


def _text_box(upload: Upload, name: str, title: str, unsaid: str, about: str | None = None) -> None:
    def say(text: str) -> None:
        upload.say(**{name: text.strip() or None})

    shown = bound(f"{name}_option_{upload.key}", str(getattr(upload.mapping, name) or ""), say)
    st.text_input(title, placeholder=unsaid, help=about, width=280, **shown)


def _as_mapped(upload: Upload, table: Table) -> Table:
    said = upload.mapping
    with suppress(InputError):
        slot, inputs = f"members_{table.name}", (table, said.by_member)
        return remembered(slot, inputs, lambda: with_members_as_items(table, said))
    return table


def _roles(upload: Upload, tables: Sequence[Table], gold: Table | None) -> Roles:
    """As far as they are settled. A scale that is mistyped is the reading's to explain."""
    said = upload.mapping

    def find() -> Roles:
        for tried in (said, said.changed(scale=None)):
            with suppress(InputError):
                return roles_so_far(tables[0], gold, tried)
        return {
            role: [t for t in said.chosen.get(role, []) if t in tables[0].cells] for role in ROLES
        }

    return remembered("roles", (tables[0], gold, said), find)


def _judges(upload: Upload, tables: Sequence[Table], roles: Roles) -> list[str]:
    if roles["judges"]:
        return roles["judges"]
    column, judges = next(iter(roles["judge"]), ""), dict[str, None]()
    by_file = named_by_files([table.stem for table in tables], upload.mapping.each_file)
    for table, named in zip(tables, by_file, strict=True):
        names = table.coded(column).cat.categories if column in table.cells else [named["judge"]]
        judges |= dict.fromkeys(names[:_MOST_PEOPLE_OFFERED])
    return list(judges)[:_MOST_PEOPLE_OFFERED]
