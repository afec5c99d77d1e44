"""The one error that users are meant to read."""

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown as it is."""


def explain(error: ValidationError) -> str:
    """Each setting at fault and why, without the values, which may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ).strip(":. ")
