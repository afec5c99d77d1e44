"""`judgeviz serve`."""

import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from judgeviz import resources, serving
from judgeviz.cli import options
from judgeviz.errors import InputError
from judgeviz.storage.store import StudyFolder, save_study
from judgeviz.storage.workspace import OUTSIDE_VARIABLE, WORKSPACE_VARIABLE, Workspace
from judgeviz.ui.access import has_sign_in


@options.with_input
def serve_command(
    given: options.Input,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Tables or studies to open.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501 if free.")] = None,
    address: Annotated[str, typer.Option(help="Any other needs sign-in or --open.")] = "127.0.0.1",
    open_to_all: Annotated[
        bool, typer.Option("--open", help="Let in anyone who can reach the address.")
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
    workspace: Annotated[Path | None, typer.Option(help="The folder of saved studies.")] = None,
) -> None:
    if open_to_all:
        os.environ[serving.OPEN_VARIABLE] = "1"
    if workspace:
        os.environ[WORKSPACE_VARIABLE] = str(workspace.resolve())
    if not (serving.is_loopback(address) or serving.declared_open() or has_sign_in()):
        raise InputError(serving.NEEDS_SIGN_IN)
    flags = [f"--server.address={address}", "--browser.gatherUsageStats=false"]
    flags += ["--server.fileWatcherType=none"]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    with tempfile.TemporaryDirectory(prefix="judgeviz-") as scratch:
        if files and len(files) == 1 and given == options.Input() and _opens_in_place(files[0]):
            os.environ[serving.STUDY_VARIABLE] = folder = str(files[0].resolve())
            if not Workspace().key_of(files[0]):
                os.environ[OUTSIDE_VARIABLE] = folder
        elif files:
            save_study(given.read(files), scratch)
            os.environ[serving.STUDY_VARIABLE] = scratch
        sys.argv = ["streamlit", "run", str(resources.APP), *flags]
        # The server passes this signal on when it has stopped, and the scratch folder must go.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        runpy.run_module("streamlit", run_name="__main__")


def _opens_in_place(path: Path) -> bool:
    """Labels, pins and reruns then go into the study itself, where the commands find them."""
    is_ours = path.resolve() == resources.BUNDLED_STUDY.resolve()
    return StudyFolder(path).exists and os.access(path, os.W_OK) and not is_ours
