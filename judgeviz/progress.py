"""How far a long read or audit has come, for whoever is waiting on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
