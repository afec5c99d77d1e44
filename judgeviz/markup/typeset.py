"""Filters that say where text may wrap. They escape it first, and change none of its characters."""

import re

from markupsafe import Markup, escape

_HYPHENATED = re.compile(r"(?<!\S)(?=\S{0,32}(?!\S))\S*-\S+")
_ESTIMATE = re.compile(r"([-+\d.,%]+) (\([-+\d.,%]+ to [-+\d.,%]+\))")


def unbroken(text: object) -> Markup:
    """A line would otherwise end inside 1-100, or inside a model's name."""
    return Markup(_HYPHENATED.sub(r'<span class="whole">\g<0></span>', str(escape(text))))


def cell(text: str) -> Markup:
    """An estimate stands out from its interval."""
    if found := _ESTIMATE.fullmatch(text):
        return Markup('{} <small class="whole soft">{}</small>').format(*found.groups())
    return unbroken(text)
