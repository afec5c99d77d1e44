"""The escaping templates and the assets that the pages and the report share."""

from pathlib import Path
from typing import Any

import jinja2

_UI = Path(__file__).parents[1] / "ui"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([_UI / "templates", Path(__file__).with_name("layout")]),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def asset(name: str) -> str:
    return (_UI / "assets" / name).read_text("utf-8")
