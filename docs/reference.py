"""Writes reference.md from the library's docstrings. Run it with `make reference`."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import judgeviz
from judgeviz.analysis.diagnosis import TABLES

PAGE = Path(__file__).with_suffix(".md")
# Other types' fields, and other methods, serve the pages and may change.
_RECORDS = {"Condition", "Estimate", "Finding", "Judgement", "Notice", "Scale", "Thresholds"}
_PUBLIC = {
    *("by", "drifted", "gain", "message", "reliable", "save", "score", "steps", "table"),
    *("to_dict", "to_frame", "where"),
}


def reference() -> str:
    functions = [*_members(judgeviz, inspect.isfunction)]
    blocks = [
        "# Library reference",
        "`make reference` writes this page from the docstrings. [Python](python.md) shows the "
        "library in use.",
        "## Functions",
        *(_function(name, member) for name, member in functions),
        "## Charts",
        *(_function(f"charts.{n}", m) for n, m in _members(judgeviz.charts, inspect.isfunction)),
        "## Types",
        *(_type(name, member) for name, member in _members(judgeviz, inspect.isclass)),
    ]
    return "\n\n".join(blocks) + "\n"


def _members(package: ModuleType, wanted: Any) -> Iterator[tuple[str, Any]]:
    return ((n, getattr(package, n)) for n in package.__all__ if wanted(getattr(package, n)))


def _function(name: str, function: Any) -> str:
    about, parameters, example = re.split(r"\n\n\w+\n-{4,}\n", inspect.getdoc(function) or "")
    described = re.findall(r"(?m)^(\S.*)\n((?:    .*\n?)+)", parameters)
    listed = "\n".join(f"- `{names}`: {' '.join(text.split())}" for names, text in described)
    call = f"`judgeviz.{name}{_signature(function)}`"
    return f"### {name}\n\n{call}\n\n{about}\n\n{listed}\n\n```pycon\n{example}\n```"


def _type(name: str, kind: type) -> str:
    blocks = [f"### {name}", inspect.getdoc(kind) or ""]
    if name in _RECORDS and dataclasses.is_dataclass(kind):
        blocks.append(f"Fields: {', '.join(f'`{f.name}`' for f in dataclasses.fields(kind))}.")
    members = []
    for title, member in vars(kind).items():
        if title in _PUBLIC or (kind is judgeviz.Diagnosis and title in TABLES):
            call = _signature(member) if inspect.isfunction(member) else ""
            about = " ".join((member.__doc__ or "").split())
            members.append(f"- `{title}{call}`" + f": {about}" * bool(about))
    return "\n\n".join(filter(None, [*blocks, "\n".join(members)]))


def _signature(function: Any) -> str:
    """Without the types, which an editor shows better."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_default(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _default(value: Any) -> Any:
    return ... if callable(value) and value is not inspect.Parameter.empty else value


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
