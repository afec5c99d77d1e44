"""The pages, and the choices that live in the URL."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from judgeviz import resources
from judgeviz.markup import ASSETS
from judgeviz.ui import html

_ICONS = {
    "overview": ":material/gavel:",
    "distributions": ":material/bar_chart:",
    "errors": ":material/troubleshoot:",
    "ranges": ":material/straighten:",
    "reliability": ":material/repeat:",
    "noise": ":material/graphic_eq:",
    "fix": ":material/tune:",
    "rerun": ":material/replay:",
    "data": ":material/database:",
    "label": ":material/edit_note:",
    "compare": ":material/compare_arrows:",
    "systems": ":material/leaderboard:",
    "review": ":material/co_present:",
}
ENTRIES = {
    "Data": ("data", "label"),
    "Explore": ("distributions", "errors", "ranges", "reliability", "noise"),
    "Improve": ("fix", "rerun"),
    "Decide": ("compare", "systems", "review"),
}
CONDITION = "A condition is one judge with one prompt, scale and temperature."
RATERS_PAGE = "rate"
_PAGE, _LINKED = "page_shown", "page_linked"

Option = TypeVar("Option")

_CHOICES = "choices"


def current_page() -> st.Page:
    # First, or the browser fetches the page's Material icon from Google as its favicon.
    configure = partial(
        st.set_page_config,
        page_icon=str(ASSETS / "icon.svg"),
        layout="wide",
        initial_sidebar_state=296,
    )
    configure()
    pages = {
        name: st.Page(
            page_file(name),
            title="Studies" if name == "data" else name.title(),
            icon=icon,
            url_path="home" if name == "overview" else name,
            default=name == "overview",
        )
        for name, icon in _ICONS.items()
    }
    home = pages["overview"]
    # The default page lives at /, and people also type its name.
    by_name = st.Page(
        lambda: st.switch_page(home), title="Overview", url_path="overview", visibility="hidden"
    )
    for_raters = st.Page(page_file(RATERS_PAGE), title="Rate", visibility="hidden")
    entries = {entry: [pages[name] for name in names] for entry, names in ENTRIES.items()}
    page = st.navigation({"": [home, by_name, for_raters]} | entries, position="top")
    st.session_state[_PAGE] = page.url_path or "overview"
    configure(page_title=f"{page.title} \u00b7 judgeviz")
    return page


def hide_navigation() -> None:
    st.html(ASSETS / "rater.css")


def step_back(pages: Mapping[str, str]) -> None:
    """Dims the pages that cannot answer for this study, each with what it needs. They still
    open."""
    link = '[data-testid="stTopNavDropdownLink"][href$="/{}"]'
    rules = (
        f"{link.format(name)} {{ opacity: 0.55; }} {link.format(name)}::after "
        f'{{ content: "{needs}"; font-size: 0.8rem; white-space: nowrap; }}'
        for name, needs in pages.items()
    )
    st.html(f"<style>/* Pages that step back */ {' '.join(rules)}</style>")


def enter_through_app() -> None:
    """A server that has just started runs a deep link's page without app.py, until
    `st.navigation` has been called once. Call it, and start again."""
    if _PAGE not in st.session_state:
        current_page()
        st.rerun()


def keep_in_link(*keys: str) -> None:
    """On a change of page, the browser drops the settings of widgets that it has yet to load.
    Setting a widget's value writes it to the URL again."""
    if st.session_state.get(_LINKED) != st.session_state[_PAGE]:
        st.session_state[_LINKED] = st.session_state[_PAGE]
        for key in keys:
            if key in st.session_state and key not in st.query_params:
                st.session_state[key] = st.session_state[key]


def here() -> tuple[str, dict[str, list[str]]]:
    """The page's name, and its settings other than the study."""
    settings = {name: st.query_params.get_all(name) for name in st.query_params if name != "study"}
    return st.session_state[_PAGE], settings


def link_to(page: str, settings: Mapping[str, Sequence[str]]) -> str:
    """Relative, so that it holds behind a proxy."""
    return f"./{'' if page == 'overview' else page}?{urlencode(settings, doseq=True)}"


def page_file(name: str) -> Path:
    return resources.PAGES / f"{name}.py"


def keep_choices_for(study: str, blank: Mapping[str, object]) -> None:
    """Choices follow the analyst from page to page, but not to another study. `blank` is what each
    filter holds when it leaves everything."""
    state = st.session_state
    if state.setdefault(_CHOICES, (study, {}))[0] != study:
        state[_CHOICES] = study, {}
        state.update({key: value for key, value in blank.items() if state.get(key)})


def set_choice(key: str, option: str) -> None:
    """Move a box that `choose` draws, as if the analyst had."""
    st.session_state[key] = st.session_state[_CHOICES][1][key] = option


def choose(label: str, offered: Mapping[str, Option], key: str, **look: Any) -> Option:
    """The first option is the default, and the URL leaves it out. So when another option comes
    first, a box that was never changed moves to it, as it would for whoever opens the link."""
    state, default = st.session_state, next(iter(offered))
    _, chosen = state[_CHOICES]
    if key in st.query_params:
        chosen[key] = st.query_params[key]
    elif state.get(key, default) not in (default, chosen.get(key)):
        state[key] = default
    look = {"help": CONDITION} | look if label == "Condition" else look
    name = st.selectbox(label, list(offered), key=key, bind="query-params", **look)
    if key == "condition":
        html.said().judge = name
    return offered[name]
