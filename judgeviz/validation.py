"""Settings and versioned files, checked and explained in the user's terms."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from judgeviz.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def explain(error: ValidationError) -> str:
    """Each setting at fault and why, without the values, which may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ).strip(":. ")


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
