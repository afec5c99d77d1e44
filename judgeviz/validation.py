"""Settings and versioned files, checked and explained in the user's terms."""

import json
import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from judgeviz.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
_A_TYPE = re.compile(r"str|int|float|bool|.*\[.*\]")


def explain(error: ValidationError) -> str:
    """Each setting at fault and why, without the values, which may be secret."""
    return "; ".join(dict.fromkeys(map(_in_words, error.errors()))).strip(":. ")


def _in_words(problem: Mapping[str, Any]) -> str:
    # A union's own name, such as list[str], is no part of the file.
    path = [at for at in problem["loc"] if isinstance(at, int) or not _A_TYPE.fullmatch(at)]
    places: list[str] = []
    for numbered, run in groupby(path, lambda at: isinstance(at, int)):
        parts = list(run)
        places += [f"entry {at + 1}" for at in parts] if numbered else [f'"{".".join(parts)}"']
    where, said = " of ".join(places[::-1]), problem["msg"].removeprefix("Value error, ")
    match problem["type"]:
        case "extra_forbidden":
            return f"{where} is not a known key"
        case "missing":
            return f"{where} is missing"
        case "too_short" | "string_too_short":
            return f"{where} is empty"
    if wanted := re.match(r"\w+ should ([^,]+(?:, '.*)?)", said):
        return (
            f"{where} should "
            f"{wanted[1].replace('a valid dictionary', 'a table').replace('a valid', 'a')}"
        ).replace("a integer", "a whole number")
    return f"in {where}, {said}" if where else said


def check_format(values: Any, newest: int, source: str) -> None:
    """Before anything else, since a later format need not validate as this one."""
    stated = values.get("format") if isinstance(values, dict) else None
    if isinstance(stated, int) and stated > newest:
        raise InputError(
            f"{source} has format {stated}, and this judgeviz reads up to {newest}. "
            "Upgrade judgeviz."
        )


def validated(kind: type[Model], values: Any, newest: int, source: str) -> Model:
    """The values of a versioned file, or an InputError that names `source`."""
    check_format(values, newest, source)
    try:
        return kind.model_validate(values)
    except ValidationError as why:
        raise InputError(f"{source}: {explain(why)}.") from why


def validated_json(kind: type[Model], content: bytes, newest: int, source: str) -> Model:
    try:
        values = json.loads(content)
    except (ValueError, RecursionError) as why:
        raise InputError(f"{source} is damaged: {why}.") from why
    return validated(kind, values, newest, source)
