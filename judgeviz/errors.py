"""The one error that users are meant to read."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown as it is."""


def explain(error: ValidationError) -> str:
    """Each setting at fault and why, without the values, which may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ).strip(":. ")


def validated(kind: type[Model], values: dict[str, Any], newest: int, source: str) -> Model:
    """The values of a versioned file, or an InputError that names `source`."""
    if isinstance(values.get("format"), int) and values["format"] > newest:
        raise InputError(f"{source} has format {values['format']}. Upgrade judgeviz to use it.")
    try:
        return kind.model_validate(values)
    except ValidationError as why:
        raise InputError(f"{source}: {explain(why)}.") from why
