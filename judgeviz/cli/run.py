"""`judgeviz run`, and what the terminal shows while models work and when they stop."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich import progress
from rich.console import Console

from judgeviz.cli.output import plain, print_note
from judgeviz.judges.run import Progress, started
from judgeviz.judges.spec import RunSpec
from judgeviz.storage.store import StudyFolder


def run_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What to judge, and how.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The study's folder.")],
) -> None:
    spec = RunSpec.read(spec_file)
    with started(spec, out) as run, judging_into(out) as show:
        outcome = run.judge(show)
    print_note(" ".join([f"{outcome.summary}.", *outcome.unscored]))
    if outcome.worth_retrying:
        print_note(f"The same command tries {outcome.worth_retrying:,} of them again.")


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
            yield partial(_show, bar, task, set())
    except KeyboardInterrupt:
        print_note("Stopped. What was finished is saved, and the same command resumes.")
        raise typer.Exit(130) from None
    decisions = StudyFolder(study).read().decisions
    print_note(
        f"{study} holds {len(decisions):,} decisions, {decisions['score'].isna().sum():,} of them "
        f"unscored. See them with: judgeviz {study}"
    )


def _show(bar: progress.Progress, task: progress.TaskID, told: set[object], now: Progress) -> None:
    """A log shows no bar, so it gets a line at each tenth."""
    bar.update(task, description=now.doing, completed=now.done, total=now.total)
    say = partial(bar.console.print, soft_wrap=True)
    if (first := now.first_call) and first.judge not in told:
        told.add(first.judge)
        say(plain(f"The first prompt:\n{first.prompt}\n\nIts answer:\n{first.answer}\n"))
        say(plain(f"Score: {first.score}. {first.projection}"))
    if (
        not bar.console.is_terminal
        and (step := (now.doing, 10 * now.done // max(now.total, 1))) not in told
    ):
        told.add(step)
        say(plain(f"{now.doing}: {now.done:,} of {now.total:,}"))
