"""Other tools' exports, each known by its content and read into the common table."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from judgeviz.errors import InputError
from judgeviz.ingest.exports import (
    azure,
    batches,
    deepeval,
    fastchat,
    inspect,
    labelling_tools,
    langfuse,
    layouts,
    promptfoo,
    traces,
    trec,
    two_games,
)
from judgeviz.ingest.formats.packing import Archive
from judgeviz.ingest.formats.records import Record, cell_text
from judgeviz.ingest.formats.table import Table

__all__ = ["from_archive", "from_json", "from_records", "from_table"]

_IN_EITHER = (labelling_tools.LABEL_STUDIO_FLAT, traces.MLFLOW)
_IN_JSON = (
    inspect.READER,
    promptfoo.READER,
    deepeval.READER,
    fastchat.READER,
    two_games.READER,
    batches.OPENAI,
    batches.ANTHROPIC,
    *_IN_EITHER,
    labelling_tools.LABEL_STUDIO,
    labelling_tools.ARGILLA,
    traces.PHOENIX_EXPERIMENT,
    traces.BRAINTRUST,
)
_IN_TABLES = (*_IN_EITHER, labelling_tools.ARGILLA_FLAT, traces.PHOENIX_SPANS)


def from_json(first: Any, values: Iterator[Any], name: str) -> Table | None:
    """`values` starts with `first`, and is left unread unless this is an export."""
    if isinstance(first, list) and first:
        first, values = first[0], (member for value in values for member in value)
    for reader in _IN_JSON if isinstance(first, dict) else ():
        if reader.wrote(first):
            with _in_its_format(name, reader.tool):
                return reader.read(values, name)
    return None


def from_records(records: Iterable[Record], name: str) -> Table | None:
    """A DataFrame's rows or a Parquet file's, from a tool that exports tables with nested cells."""
    values = (json.loads(cell_text(record), parse_constant=lambda _: None) for record in records)
    first: Record = next(values, {})
    if not any(reader.wrote(first) for reader in _IN_EITHER):
        return None
    return from_json(first, chain([first], values), name)


def from_archive(archive: Archive) -> Table | None:
    with _in_its_format(archive.name, inspect.READER.tool):
        return inspect.read_archive(archive)


def from_table(table: Table) -> Table | None:
    """Exports that are tables already."""
    for reader in _IN_TABLES:
        if reader.wrote(dict.fromkeys(table.cells)):
            with _in_its_format(table.name, reader.tool):
                return reader.read(table.cells.to_dict("records"), table.name)
    return trec.read(table) or langfuse.read(table) or layouts.read(table) or azure.read(table)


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
