"""Choosing a prompt, pasting one, or editing one, and the columns that fill it."""

from typing import Any

import streamlit as st

from judgeviz.judges.choices import guess_columns, saved_tasks, tasks_on_offer
from judgeviz.judges.items import item_table
from judgeviz.judges.pasted import with_single_braces
from judgeviz.judges.tasks import Task, fields_in
from judgeviz.storage.workspace import Workspace
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui.rerun.state import kept

_PASTED = "Paste your own"
_EDITED = "rerun_edited"
_BLOCKS = {"instructions": "Instructions", "item": "Item", "question": "Question"}
_WHOLE = {"system": "System message", "prompt": "Prompt"}
_EXAMPLE = "Rate the response from 1 to 5.\n\nQuestion: {prompt}\nResponse: {response}"


def choose_task(
    study: Study, like: Condition | None = None, pasted_first: bool = False
) -> tuple[dict[str, Any], dict[str, str]]:
    """A task's keys, and the column for each of its fields."""
    task, used = choose_prompt(study, like, pasted_first)
    return task, choose_fields(study, _fields_of(task), used, task["name"])


def choose_prompt(
    study: Study, like: Condition | None, pasted_first: bool = False
) -> tuple[dict[str, Any], dict[str, str]]:
    """A task's keys, and the columns that it has been used with."""
    offered = tasks_on_offer(study, like, saved_tasks(Workspace()))
    pasted = {_PASTED: (Task(name="own prompt"), dict[str, str]())}
    offered = (
        pasted | offered
        if pasted_first and not (like and like.provenance.task)
        else offered | pasted
    )
    # What has been edited stays first when other items come, though they suggest another task.
    offered = st.session_state.get(_EDITED, {}) | offered
    place = "check" if pasted_first else list(study.items)
    title = st.selectbox("Task", list(offered), **kept(f"task_{place}"))
    base, used = offered[title]
    is_new = title == _PASTED
    box = st.container() if is_new else st.expander("Edit the prompt", base.name.startswith("own"))
    with box:
        task = _edit_text(base, title)
        name = st.text_input(
            "Name this version", placeholder=base.name, max_chars=60, **kept(f"name_{title}")
        )
    task["name"] = name.strip() or base.name
    if task != base.model_dump():
        st.session_state[_EDITED] = {title: (base, used)}
    if is_new or task["prompt"] != base.prompt or task["system"] != base.system:
        task["scale"] = "" if task["prompt"] else task["scale"]  # The new text may state another.
    return task, {name: column for name, column in used.items() if column in study.items}


def edit_task(
    study: Study, base: Task, used: dict[str, str], title: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """`used` are its fields' columns so far. The boxes keep their text under `title`."""
    task = _edit_text(base, title)
    return task, choose_fields(study, _fields_of(task), used, title)


def choose_fields(study: Study, names: list[str], used: dict[str, str], key: str) -> dict[str, str]:
    columns = list(item_table(study))
    guess = guess_columns(study, names) | {n: c for n, c in used.items() if c in columns}
    fields = {
        name: st.selectbox(
            f"Column for `{name}`",
            columns,
            columns.index(guess[name]) if name in guess else None,
            **kept(f"field_{name}_{key}_{columns}"),
        )
        for name in names
    }
    return {name: column for name, column in fields.items() if column}


def _edit_text(base: Task, title: str) -> dict[str, Any]:
    task = base.model_dump()
    for part, label in (_BLOCKS if base.item or base.question else _WHOLE).items():
        task[part] = st.text_area(
            label,
            task[part],
            height="content",
            placeholder={"prompt": _EXAMPLE, "system": "If it has one"}.get(part),
            **kept(f"{part}_{title}"),
        )
    st.caption("A name in braces is a column. {range}, {low} and {high} come from the scale.")
    return task


def _fields_of(task: dict[str, Any]) -> list[str]:
    whole = (with_single_braces(task[part]) for part in _WHOLE)
    return fields_in(*whole, *(task[part] for part in _BLOCKS))
