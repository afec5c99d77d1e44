"""`judgeviz fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli.progress import progress_bar
from judgeviz.ingest.public import PUBLIC_STUDIES, read_public_study
from judgeviz.study.parts import encode
from judgeviz.study.store import read_manifest, save_study
from judgeviz.study.study import Study
from judgeviz.study.workspace import Workspace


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
    """Download a public study of real judges. Prints where it is, for other commands to read."""
    if name is None:
        for key, listed in PUBLIC_STUDIES.items():
            typer.echo(f"{key}\n  {listed.summary}\n  {listed.attribution}\n  {listed.home}")
        return
    with progress_bar():
        study = read_public_study(name, mirror)
    if out is None:
        saved = Workspace(workspace)
        out = saved.path(_saved_before(saved, study) or saved.save(study))
    else:
        save_study(study, out)
    typer.echo(study.description, err=True)
    typer.echo(out)


def _saved_before(workspace: Workspace, study: Study) -> str | None:
    """A manifest names each part by its content, so equal manifests are equal studies."""
    manifest, _ = encode(study)
    alike = (key for key, name in workspace.names().items() if name == study.name)
    return next((key for key in alike if read_manifest(workspace.path(key)) == manifest), None)
