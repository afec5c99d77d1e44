"""One item at a time, rated with one key."""

import string
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.labelling.desk import Desk, GivenRating
from judgeviz.labelling.task import RatingTask
from judgeviz.results import digest
from judgeviz.study.kinds import TIE, side_of
from judgeviz.ui import html
from judgeviz.ui.label.start import credit_people, desk_of, rater_name, task_of
from judgeviz.ui.view import View

# Streamlit keeps C and R, and the others are this page's.
_KEYS = "1234567890" + "".join(key for key in string.ascii_uppercase if key not in "CRSBN")


@dataclass
class _Seat:
    """This tab's place at the desk. `back` counts steps into the rater's own ratings."""

    back: int = 0
    noting: bool = False
    notes: dict[int, str] = field(default_factory=dict)
    trouble: str = ""
    credited: bool = False


def show_rating(view: View) -> None:
    task = task_of(view)
    desk = desk_of(view, task)
    rater = rater_name(desk)
    asked = f"Rate {task.criterion}" if task.criterion else "Rate this item"
    html.section("Which response is better?" if task.is_pair else asked, task.rubric)
    _rate(view, task, desk, rater)


@st.fragment
def _rate(view: View, task: RatingTask, desk: Desk, rater: str) -> None:
    """A fragment, so that a rating does not read the study again."""
    scope = digest(view.listed.key, task.criterion, rater).hex()[:8]
    seat, mine = st.session_state.setdefault(f"seat_{scope}", _Seat()), desk.of(rater)
    place = list(mine)[-seat.back] if 0 < seat.back <= len(mine) else desk.next_for(rater)
    html.notice(*filter(None, [seat.trouble]), kind="error")
    saved = sum(rating.score is not None for rating in mine.values())
    done = (
        f"You have saved {html.counted(saved, 'rating')}. {desk.labelled:,} of {len(desk.ids):,} "
        "items have one."
    )

    def go_back() -> None:
        seat.back, seat.noting = min(seat.back + 1, len(mine)), False

    if place is None:
        html.lead("There is nothing left for you to rate.", done)
        st.button("Back", shortcut="B", on_click=go_back, disabled=not mine)
        return
    earlier = mine.get(place, GivenRating(None))
    note = seat.notes.get(place, earlier.note)
    swapped = task.is_pair and digest(rater, desk.ids[place])[0] % 2 == 1

    def record(score: float | None) -> None:
        try:
            if not seat.credited:
                credit_people(view)
            desk.record(rater, place, GivenRating(score, seat.notes.pop(place, earlier.note)))
        except (InputError, OSError) as why:
            seat.trouble = f"That rating was not saved. {why}"
        else:
            seat.back, seat.noting, seat.trouble, seat.credited = (
                max(seat.back - 1, 0),
                False,
                "",
                True,
            )

    def toggle_note() -> None:
        seat.noting = not seat.noting

    # Keys name the item, so that a key pressed twice never rates one that was not yet on show.
    key = f"{scope}_{place}_{seat.back}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        offer_levels(task, key, record, swapped, earlier.score)
        passing = "Keep" if earlier.score is not None else "Skip"
        st.button(
            passing,
            shortcut="S",
            key=f"skip_{key}",
            on_click=record,
            args=[earlier.score],
            type="tertiary",
        )
        st.button(
            "Back", shortcut="B", on_click=go_back, disabled=seat.back >= len(mine), type="tertiary"
        )
        st.button("Note", shortcut="N", on_click=toggle_note, type="tertiary")
    if seat.noting:

        def keep_note() -> None:
            seat.notes[place], seat.noting = st.session_state[f"note_{key}"].strip(), False

        with (
            st.form(f"focused_note_{key}", border=False),
            st.container(key="focused_note", horizontal=True, vertical_alignment="bottom"),
        ):
            st.text_input("Note", note, max_chars=2000, key=f"note_{key}")
            st.form_submit_button("Add it to this rating", on_click=keep_note)
        html.run_script("focus_box")
    html.caption(done + f" Your note: {note}" * bool(note))
    show_item(view, task, desk.ids[place], place, swapped)


def offer_levels(
    task: RatingTask,
    key: str,
    record: Callable[[float], None],
    swapped: bool = False,
    chosen: float | None = None,
) -> None:
    """A button and a key for each level, or a box where there are too many."""
    scale = task.scale
    if scale.continuous or scale.size > len(_KEYS) * (1 if scale.labels else 0.5):
        _offer_box(task, key, record, chosen)
        return
    levels = scale.levels[::-1] if swapped else scale.levels
    titles, keys = [scale.name_of(level) for level in levels], list(_KEYS)
    if task.is_pair:
        sides = side_of(scale.levels, scale)
        much = [scale.size > 3 and at in (0, scale.size - 1) for at in range(scale.size)]
        titles = [
            "Tie"
            if side == TIE
            else f"{'First' if side < TIE else 'Second'} is {'much ' * far}better"
            for side, far in zip(sides, much, strict=True)
        ]
    elif own := [title for title in titles if title in _KEYS[:10] and len(title) == 1]:
        # A numeral is its own key, wherever it stands on the scale.
        spare = (key for key in _KEYS if key not in own)
        keys = [title if title in own else next(spare) for title in titles]
    for at, (level, title) in enumerate(zip(levels.tolist(), titles, strict=True)):
        st.button(
            html.literal(title),
            shortcut=keys[at],
            key=f"level_{at}_{key}",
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


def show_item(
    view: View, task: RatingTask, item: str, place: int, swapped: bool = False, said: object = ()
) -> None:
    """Not its id or a pair's column names, which may name the system."""
    cells = view.study.items.loc[item].fillna("")
    columns = task.responses[::-1] if swapped else task.responses
    titles = ("First", "Second") if task.is_pair else columns
    responses = [(title, cells[column]) for title, column in zip(titles, columns, strict=True)]
    context = [(column, cells[column]) for column in task.context]
    html.show("rated_item", place=place, context=context, responses=responses, said=said)
