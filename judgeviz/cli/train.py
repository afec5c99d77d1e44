"""`judgeviz train`."""

from pathlib import Path
from typing import Annotated

import typer

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.readable import readable
from judgeviz.analysis.tidy import tidy
from judgeviz.analysis.training import training_differences, training_rows
from judgeviz.cli.judging import judging_into
from judgeviz.cli.output import print_table
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.train import train_and_try
from judgeviz.study.store import load_study


def train_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What learns from what.")],
    out: Annotated[Path, typer.Option(metavar="ADAPTER", help="The adapter's folder.")],
    study: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For its scores. By default, ADAPTER/study."),
    ] = None,
) -> None:
    """Train a LoRA adapter and its control, and try them on unseen items."""
    spec, study = TrainSpec.read(spec_file), study or out / "study"
    with judging_into(study) as show:
        train_and_try(spec, out, study, show)
    auditor = Auditor(load_study(study))
    print_table("On unseen items", readable(tidy(training_rows(auditor))))
    print_table("Paired differences", readable(tidy(training_differences(auditor))))
