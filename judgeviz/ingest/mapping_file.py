"""A mapping as a short TOML file, to keep beside the scores and to give with `--mapping`."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from judgeviz.errors import InputError
from judgeviz.ingest.questions import MOST_CHOICES, UnsureError
from judgeviz.study.mapping import Mapping
from judgeviz.study.scale import Scale
from judgeviz.validation import check_format, validated

FORMAT = 1


def read_mapping(path: Path) -> Mapping:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    return parse_mapping(path.read_bytes(), path.name)


def parse_mapping(content: bytes, name: str) -> Mapping:
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as why:
        raise InputError(f"{name} is not a mapping in TOML: {why}.") from why
    check_format(values, FORMAT, name)
    values.pop("format", None)
    return validated(Mapping, values, FORMAT, name)


def mapping_text(
    mapping: Mapping, remarks: Iterable[str] = (), doubt: UnsureError | None = None
) -> str:
    """With the remarks, and each answer to the doubt, as comments."""
    comments = list(remarks)
    if doubt:
        comments.append(f"In doubt: {doubt.question}")
        for choice in doubt.choices[:MOST_CHOICES]:
            comments += [
                "",
                f"{choice.words}:",
                *(f"  {line}" for line in _lines(choice.options) if line),
            ]
    # Any line break or control character in a user's text would end the comment.
    lines = ["# " + re.sub(r"[\x00-\x1f\x7f]", " ", comment) for comment in comments]
    lines += [f"format = {FORMAT}", *_lines(mapping.said)]
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _lines(values: dict[str, Any]) -> Iterator[str]:
    tables = {key: value for key, value in values.items() if isinstance(value, dict)}
    yield from (_line(key, value) for key, value in values.items() if key not in tables)
    for title, table in tables.items():
        yield from ("", f"[{title}]", *(_line(key, value) for key, value in table.items()))


def _line(key: str, value: object) -> str:
    """JSON writes strings, numbers and lists as TOML does, but for the character DEL."""

    def written(each: object) -> str:
        return json.dumps(each, ensure_ascii=False).replace("\x7f", "\\u007f")

    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else written(key)
    return f"{name} = {written(str(value) if isinstance(value, Scale) else value)}"
