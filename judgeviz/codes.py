"""The base of the enums that analysis returns in place of sentences."""

from enum import StrEnum


class PlainEnum(StrEnum):
    """An enum that prints, compares and goes to JSON as its plain value."""

    __repr__ = str.__repr__
