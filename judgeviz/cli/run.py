"""`judgeviz run`, and what the terminal shows while models work and when they stop."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich import progress
from rich.console import Console

from judgeviz.cli.output import print_note
from judgeviz.judges.run import Progress, started
from judgeviz.judges.spec import RunSpec
from judgeviz.storage.store import StudyFolder


def run_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What to judge, and how.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The study's folder.")],
) -> None:
    spec = RunSpec.read(spec_file)
    with started(spec, out) as run, judging_into(out) as show:
        run.judge(show)


@contextmanager
def judging_into(study: Path) -> Iterator[Callable[[Progress], None]]:
    # torch's threads would spin while they wait for a core that another program has.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    try:
        with progress.Progress(*columns, console=console, speed_estimate_period=120) as bar:
            task = bar.add_task("Checking what is done", total=None)
            yield lambda now: bar.update(
                task, description=now.doing, completed=now.done, total=now.total
            )
    except KeyboardInterrupt:
        print_note("Stopped. What was finished is saved, and the same command resumes.")
        raise typer.Exit(130) from None
    decisions = StudyFolder(study).read().decisions
    print_note(
        f"{study} holds {len(decisions):,} decisions, {decisions['score'].isna().sum():,} of them "
        f"unscored. See them with: judgeviz {study}"
    )
