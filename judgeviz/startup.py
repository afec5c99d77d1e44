"""Loading the dashboard's code quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def first_imports() -> Iterator[None]:
    """Rests the garbage collector, the first time only. Modules last as long as the server, and to
    sweep them again and again would take an eighth of the time to the first page."""
    if "judgeviz.ui.shell" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
