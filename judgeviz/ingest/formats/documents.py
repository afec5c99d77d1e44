"""JSON and JSON Lines, and the usual ways to lay a table out in them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from judgeviz.errors import InputError
from judgeviz.ingest.formats.records import Record, cell_text, records_table
from judgeviz.ingest.formats.rows import rows_table
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.names import is_known_name

# White space and comments.
_GAP = re.compile(r"(?s)(?:\s++|(?:#|//)[^\r\n]*+|/\*.*?\*/)*+")
_TITLE_OVER_RECORD = re.compile(r'([^\n\t,;|]*+)\n\s*+\{\s*"[^\n]*,[^\n]*\}\s*\n')
_OPENING = re.compile(r'(?:\{\s*["\'}/]|\[\s*(?:[{\["\]]|/[/*]|-?[\d.]+\s*[,\]]|null\b))')
_SAMPLE_CHARACTERS = 8_000


def is_json(text: str) -> bool:
    """Records under a title count too, so that the title is what they are refused for."""
    start = _past_gap(text, 0)
    if text.count('"', 0, start) % 2:
        return False  # Those were rows that start with #, and this is inside a quoted cell.
    titled = _TITLE_OVER_RECORD.match(text[start : start + _SAMPLE_CHARACTERS])
    return bool(_OPENING.match(text, start) or (titled and not is_known_name(titled[1])))


def documents(text: str, name: str) -> Iterator[Any]:
    """The one value of a JSON file, or each line's in JSON Lines."""
    decoder, end = json.JSONDecoder(), 0
    while (start := _past_gap(text, end)) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as why:
            found = text[why.pos : why.pos + 30].partition("\n")[0].strip()
            raise InputError(
                f"{name}, line {why.lineno}, character {why.colno}: this is not valid JSON "
                f"({why.msg.removesuffix(' at')} at {repr(found) if found else 'the end'}). "
                "Correct it, or export the file again."
            ) from why
        except (RecursionError, ValueError) as why:
            raise InputError(f"{name} nests too deeply, or holds an endless number.") from why
        yield value


def json_table(values: Iterable[Any], name: str) -> Table:
    values = iter(values)
    start = list(islice(values, 2))
    if len(start) != 1:
        return _listed(chain(start, values), name)
    return _listed(start[0] if isinstance(start[0], list) else _unwrapped(start[0], name), name)


def _past_gap(text: str, start: int) -> int:
    return _GAP.match(text, start).end()  # type: ignore[union-attr]


def _listed(values: Iterable[Any], name: str) -> Table:
    values = iter(values)
    start = list(islice(values, 1))
    if start and isinstance(start[0], list):
        return rows_table(name, map(_row, chain(start, values)))
    return records_table(name, map(_record, chain(start, values)))


def _unwrapped(whole: Record, name: str) -> Iterable[Any]:
    """The rows of a table that is written as one object."""
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    if {"columns", "data"} <= set(lists):
        return _split(lists["columns"], lists["data"], lists.get("index", []))
    tables = [key for key, members in lists.items() if members and isinstance(members[0], dict)]
    if len(tables) > 1:
        raise InputError(f"{name} holds several tables: {', '.join(tables[:9])}. Keep one a file.")
    if tables:
        # What stands beside the table, such as the judge's name, holds for each row.
        shared = {key: value for key, value in whole.items() if not isinstance(value, list | dict)}
        shared = {key: value for key, value in shared.items() if is_known_name(key) and key != "id"}
        return (shared | _record(row) for row in lists[tables[0]])
    names_roles = any(map(is_known_name, islice(whole, 100)))
    if names_roles and len(lists) == len(whole):
        return (dict(zip(whole, row, strict=True)) for row in zip_longest(*lists.values()))
    if whole and all(isinstance(value, dict) for value in whole.values()):
        return _keyed(whole, names_roles)
    if names_roles:
        return [whole]
    return ({"key": key} | _record(value) for key, value in whole.items())


def _split(columns: list[Any], rows: list[Any], index: list[Any]) -> list[Any]:
    """pandas' "split" orient, whose index may hold the ids."""
    unsaid = index == list(range(len(index))) or _are_row_numbers(index, columns)
    if unsaid or len(index) != len(rows) or "key" in columns:
        return [columns, *rows]
    return [["key", *columns], *([key, *_row(row)] for key, row in zip(index, rows, strict=True))]


def _keyed(whole: Record, names_roles: bool) -> Iterator[Record]:
    """Objects in an object: rows by their ids, or columns that each give a cell by its id."""
    inner = list(dict.fromkeys(key for value in whole.values() for key in value))
    if not names_roles and (any(map(is_known_name, inner[:100])) or len(inner) <= len(whole)):
        rows = whole
    else:
        rows = {key: {title: column.get(key) for title, column in whole.items()} for key in inner}
    numbered = _are_row_numbers(rows, (*whole, *inner[:100]))
    return (row if numbered else {"key": key} | row for key, row in rows.items())


def _are_row_numbers(keys: Iterable[Any], titles: Iterable[Any]) -> bool:
    """pandas writes them as keys, and they say nothing beside a column of ids."""
    has_ids = any(re.fullmatch(r"(?i)item|id|.*_id", str(title)) for title in titles)
    return has_ids and all(str(key).isdecimal() for key in keys)


def _record(value: Any) -> Record:
    return value if isinstance(value, dict) else {"score": value}


def _row(value: Any) -> list[str]:
    cells = value if isinstance(value, list) else [value]
    return [cell_text(cell) for cell in cells]
