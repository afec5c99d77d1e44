"""The one error that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown as it is."""
