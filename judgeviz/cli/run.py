"""`judgeviz run`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli.judging import judging_into
from judgeviz.judges.engine import judge_items
from judgeviz.judges.prepare import prepare_study
from judgeviz.judges.spec import RunSpec


def run_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What to judge, and how.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The study's folder.")],
) -> None:
    """Judge items with models. The same command again resumes."""
    spec = RunSpec.read(spec_file)
    prepare_study(spec, out)
    with judging_into(out) as show:
        judge_items(spec, out, show)
