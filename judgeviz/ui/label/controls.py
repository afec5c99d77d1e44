"""What rating and settling share: the person's name, the item, and a button for each level."""

import string
from collections.abc import Callable

import streamlit as st

from judgeviz.labelling.shown import ShownColumns
from judgeviz.labelling.task import RatingTask
from judgeviz.study.responses import chat_columns
from judgeviz.study.study import Study
from judgeviz.ui import browser, html
from judgeviz.ui.access import has_sign_in, signed_in_as

_NAME = "rater_name"
# Streamlit keeps C and R. S, B and N skip, go back and write a note.
_KEYS = "1234567890" + "".join(key for key in string.ascii_uppercase if key not in "CRSBN")


def rater_name(key: str = "") -> str:
    """The signed-in name, or one that is typed once. Empty while it is being asked for.

    A typed name stays with the browser. In the link, it would go to every colleague too.
    """
    if has_sign_in():
        return signed_in_as()
    kept, box = browser.kept(), f"{_NAME}_{key}"

    def keep() -> None:
        kept[_NAME] = " ".join(st.session_state[box].split())

    if not kept.get(_NAME):
        with st.container(key=f"focused_name_{key}"):
            st.text_input("Your name", max_chars=80, key=box, on_change=keep, width=280)
        html.caption("Ratings are saved under your name. Type it, and press Enter.")
        html.run_script("focus_box")
    return kept.get(_NAME, "")


def offer_other_name(rater: str) -> None:
    if not has_sign_in():
        kept = browser.kept()
        st.button(f"Not {html.literal(rater)}?", type="tertiary", on_click=lambda: kept.pop(_NAME))


def show_item(
    study: Study, shown: ShownColumns, item: str, place: int, swapped: bool = False
) -> None:
    """Without its id or its responses' column names, which may name the system."""
    cells = study.items.loc[item].fillna("")
    columns = shown.responses[::-1] if swapped else shown.responses
    is_chat = any(column in chat_columns(study) for column in columns)
    alone = "Conversation: rate its last answer" if is_chat else "Response"
    titles = {1: [alone], 2: ["First", "Second"]}.get(len(columns), columns)
    responses = [(title, cells[column]) for title, column in zip(titles, columns, strict=True)]
    context = [(column, cells[column]) for column in shown.context]
    html.show("rated_item", place=place, context=context, responses=responses)


def offer_levels(
    task: RatingTask,
    key: str,
    record: Callable[[float], None],
    swapped: bool = False,
    chosen: float | None = None,
    has_keys: bool = True,
) -> None:
    """A button and a key for each level, or a box where there are too many."""
    scale = task.scale
    if scale.continuous or scale.size > len(_KEYS) * (1 if scale.labels else 0.5):
        _offer_box(task, key, record, chosen)
        return
    levels = scale.levels[::-1] if swapped else scale.levels
    titles, keys = [scale.name_of(level) for level in levels], list(_KEYS)
    if task.is_pair:
        titles = task.preferences()
    elif digits := [title for title in titles if title in _KEYS[:10] and len(title) == 1]:
        # A numeral is its own key, wherever it stands on the scale.
        spare = (key for key in _KEYS if key not in digits)
        keys = [title if title in digits else next(spare) for title in titles]
    for at, (level, title) in enumerate(zip(levels.tolist(), titles, strict=True)):
        st.button(
            html.literal(title),
            shortcut=keys[at] if has_keys else None,
            key=f"level_{at}_{key}" + ("_own_key" if title == keys[at] else ""),
            on_click=record,
            args=[level],
            type="primary" if level == chosen else "secondary",
        )


def _offer_box(
    task: RatingTask, key: str, record: Callable[[float], None], chosen: float | None
) -> None:
    scale, name = task.scale, f"score_{key}"

    def submit() -> None:
        if (given := st.session_state[name]) is not None:
            record(float(scale.labels.index(given) if scale.labels else given))

    with (
        st.form(f"form_{key}", border=False, width=320),
        st.container(key=f"focused_{key}", horizontal=True, vertical_alignment="bottom"),
    ):
        if scale.labels:
            st.selectbox("Rating", scale.labels, None if chosen is None else int(chosen), key=name)
        else:
            label = f"Rating, {scale.low:g} to {scale.high:g}"
            st.number_input(
                label,
                float(scale.low),
                float(scale.high),
                chosen,
                float(scale.step or scale.width / 100),
                "%g",
                key=name,
            )
        st.form_submit_button("Save", on_click=submit)
    html.run_script("focus_box", again=key)
