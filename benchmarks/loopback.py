"""Starting a server on loopback, for the tests and benchmarks that need one."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str], health: str, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Waits until the `health` URL answers. `options` are those of `subprocess.Popen`."""
    with subprocess.Popen(command, **options) as server:
        try:
            for _ in range(600):
                with suppress(OSError), urllib.request.urlopen(health, timeout=5):
                    break
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()
