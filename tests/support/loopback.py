"""Starting a server on loopback, for the tests and benchmarks that need one."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from judgeviz.ui.navigation import ENTRIES

QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
JUDGEVIZ = (sys.executable, "-m", "judgeviz", "--no-browser", "--port")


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


@contextmanager
def dashboard(
    workspace: Path,
    command: Sequence[str] = JUDGEVIZ,
    cwd: Path | None = None,
    port: int | None = None,
    **variables: str,
) -> Iterator[Any]:
    """A server that has just started, with its `url`. `command` ends with its flag for the port."""
    port = port or free_port()
    workspace.mkdir(exist_ok=True)
    places = {
        "JUDGEVIZ_WORKSPACE": str(workspace),
        "JUDGEVIZ_CONFIG": str(workspace / "config.toml"),
        "JUDGEVIZ_CACHE": str(workspace / "cache"),
    }
    url, environment = f"http://127.0.0.1:{port}", os.environ | places | variables
    health = f"{url}{variables.get('STREAMLIT_SERVER_BASE_URL_PATH', '')}/_stcore/health"
    with serving([*command, str(port)], health, cwd=cwd or workspace, env=environment) as server:
        vars(server)["url"] = url
        yield server


def chromium() -> str | None:
    return os.environ.get("CHROMIUM") or shutil.which("chromium")


def go_to(page: Any, title: str) -> None:
    """By the navigation, as a user does."""
    entry = next((entry for entry, names in ENTRIES.items() if title.lower() in names), None)
    if entry is None:
        page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        return
    page.get_by_test_id("stTopNavSection").filter(has_text=entry).first.click()
    shown = "Studies" if title == "Data" else title
    page.get_by_test_id("stTopNavDropdownLink").filter(has_text=shown).first.click()
