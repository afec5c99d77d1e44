"""Other tools' exports, each known by its content and read into the common table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from judgeviz.errors import InputError
from judgeviz.ingest.exports import (
    annotated,
    anthropic,
    deepeval,
    fastchat,
    inspect,
    langfuse,
    layouts,
    openai,
    promptfoo,
    trec,
    two_games,
)
from judgeviz.ingest.formats.packing import Archive
from judgeviz.ingest.formats.table import Table

__all__ = ["from_archive", "from_json", "from_table"]

_JSON_TOOLS: tuple[Any, ...] = (
    inspect,
    promptfoo,
    deepeval,
    fastchat,
    two_games,
    openai,
    anthropic,
    *annotated.IN_JSON,
)


def from_json(first: Any, values: Iterator[Any], name: str) -> Table | None:
    """`values` starts with `first`, and is left unread unless this is an export."""
    if isinstance(first, list) and first:
        first, values = first[0], (member for value in values for member in value)
    for tool in _JSON_TOOLS if isinstance(first, dict) else ():
        if tool.wrote(first):
            with _in_its_format(name, tool.TOOL):
                return tool.read(values, name)
    return None


def from_archive(archive: Archive) -> Table | None:
    with _in_its_format(archive.name, inspect.TOOL):
        return inspect.read_archive(archive)


def from_table(table: Table) -> Table | None:
    """Exports that are tables already."""
    for tool in annotated.IN_TABLES:
        if tool.wrote(dict.fromkeys(table.cells)):
            with _in_its_format(table.name, tool.TOOL):
                return tool.read(table.cells.to_dict("records"), table.name)
    return trec.read(table) or langfuse.read(table) or layouts.read(table)


@contextmanager
def _in_its_format(name: str, tool: str) -> Iterator[None]:
    """A reader takes its tool's schema for granted, so any failure is a departure from it."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as why:
        what = f"lacks {why}" if isinstance(why, KeyError) else "holds a value of another kind"
        raise InputError(
            f"{name} looks like an export of {tool}, but a record {what}. Export it again, or "
            "save its scores as a table."
        ) from why
