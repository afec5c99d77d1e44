"""The escaping templates and the assets that the pages and the report share."""

from pathlib import Path
from typing import Any

import jinja2

from judgeviz.markup import typeset
from judgeviz.structured import parts_of

ASSETS = Path(__file__).with_name("assets")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {
    "unbroken": typeset.unbroken,
    "cell": typeset.cell,
    "as_typed": typeset.as_typed,
    "formatted": typeset.formatted,
    "parts": parts_of,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")
