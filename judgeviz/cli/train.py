"""`judgeviz train`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.analysis.compare.training import training_differences, training_rows
from judgeviz.cli.output import print_table
from judgeviz.cli.run import judging_into
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.train import train_and_try
from judgeviz.storage.store import StudyFolder
from judgeviz.tables import readable, tidy


def train_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What learns from what.")],
    out: Annotated[Path, typer.Option(metavar="ADAPTER", help="The adapter's folder.")],
    study: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For its scores. By default, ADAPTER/study."),
    ] = None,
) -> None:
    spec, study = TrainSpec.read(spec_file), study or out / "study"
    with judging_into(study) as show:
        train_and_try(spec, out, study, show)
    tried = StudyFolder(study).read()
    print_table(
        "On unseen items",
        readable(tidy(training_rows(tried)).drop(columns="metric", errors="ignore")),
    )
    print_table("Paired differences", readable(tidy(training_differences(tried))))
