"""What the terminal shows while models work on a study, and when they stop."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich import progress
from rich.console import Console

from judgeviz.cli.output import print_note
from judgeviz.judges.engine import Progress
from judgeviz.study.store import load_study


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
    decisions = load_study(study).decisions
    print_note(
        f"{study} holds {len(decisions):,} decisions, {decisions['score'].isna().sum():,} of them "
        f"unscored. See them with: judgeviz {study}"
    )
