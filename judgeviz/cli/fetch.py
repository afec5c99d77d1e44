"""`judgeviz fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli.output import progress_bar
from judgeviz.ingest.public import PUBLIC_STUDIES, read_public_study
from judgeviz.storage.store import store_at
from judgeviz.storage.workspace import Workspace


def fetch_command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help=f"{', '.join(PUBLIC_STUDIES)}. None lists them."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder or a .judgeviz file, in place of the workspace.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(help="A folder or URL that stands in for the publishers.")
    ] = None,
    workspace: Annotated[Path | None, typer.Option(help="The folder of saved studies.")] = None,
) -> None:
    if name is None:
        for key, listed in PUBLIC_STUDIES.items():
            typer.echo(f"{key}\n  {listed.summary}\n  {listed.attribution}\n  {listed.home}")
        return
    with progress_bar():
        study = read_public_study(name, mirror)
    if out is None:
        saved = Workspace(workspace)
        out = saved.study(saved.save_once(study)).path
    elif trashed := store_at(out).save(study):
        typer.echo(f"The study that was at {out} is now at {trashed}.", err=True)
    typer.echo(study.description, err=True)
    typer.echo(out)
