"""Filters that lay out users' text. Each escapes it, so that it loads and runs nothing."""

import re
from collections.abc import Callable
from functools import cache

from markupsafe import Markup, escape

_HYPHENATED = re.compile(r"(?<!\S)(?=\S{0,32}(?!\S))\S*-\S+")
_ESTIMATE = re.compile(r"([-+\d.,%]+) (\([-+\d.,%]+ to [-+\d.,%]+\))")
_CODE = re.compile(r"(?ms)(^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]+`)")
_LONGEST_FORMATTED = 100_000


def as_typed(text: str) -> Markup:
    """Every character as it is, with code in a fixed-width font."""
    pieces = enumerate(_CODE.split(text))
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in pieces)


def formatted(text: str) -> Markup:
    """Its Markdown, without links, images or HTML. Empty where that would change nothing."""
    rendered = _markdown()(text) if len(text) < _LONGEST_FORMATTED else ""
    return Markup(rendered if re.search(r"<(?!/?p>|br)", rendered) else "")


def unbroken(text: object) -> Markup:
    """A line would otherwise end inside 1-100, or inside a model's name."""
    return Markup(_HYPHENATED.sub(r'<span class="whole">\g<0></span>', str(escape(text))))


def cell(text: str) -> Markup:
    """An estimate stands out from its interval."""
    if found := _ESTIMATE.fullmatch(text):
        return Markup('{} <small class="whole soft">{}</small>').format(*found.groups())
    return unbroken(text)


@cache
def _markdown() -> Callable[[str], str]:
    from markdown_it import MarkdownIt  # Most pages show no item, and start sooner without it.

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable(["link", "image", "autolink", "reference"])
    return parser.render
