"""How far a long read or audit has come, for whoever is waiting on it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_SECONDS_UNREPORTED = 0.2

Listener = Callable[[str, float], object]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """Within this, on this thread, `listener` hears each step and the share that is done."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(number: int, of: int) -> Iterator[None]:
    """Within this, shares are of one among several equal parts, counted from 0."""
    whole = _listener.get()
    with reported_to(lambda step, share: whole and whole(step, (number + share) / of)):
        yield


def report(step: str, share: float) -> None:
    if listener := _listener.get():
        listener(step, share)


def steps(things: Sequence[T], doing: str) -> Iterator[T]:
    """Go through the things, and report each once the work has taken long enough to notice."""
    began = time.monotonic()
    for done, thing in enumerate(things):
        if time.monotonic() - began > _SECONDS_UNREPORTED:
            report(f"{doing} {done + 1:,} of {len(things):,}", done / len(things))
        yield thing
