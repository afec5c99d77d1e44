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
from judgeviz.errors import InputError
from judgeviz.judges.estimate import cost_in_words
from judgeviz.judges.outcome import Outcome
from judgeviz.judges.run import Progress, check_budget, plan_into, started
from judgeviz.judges.spec import RunSpec
from judgeviz.storage.store import StudyFolder

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the calls and the cost, and stop.")]


def run_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What to judge, and how.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The study's folder.")],
    budget: Annotated[
        int | None, typer.Option(metavar="CALLS", min=0, help="The most calls to make.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    spec = RunSpec.read(spec_file)
    if dry_run:
        print(cost_in_words(plan := plan_into(spec, out)))
        check_budget(plan, budget)
        return
    with started(spec, out, budget=budget) as run, judging_into(out) as show:
        outcome = run.complete(show)
    print_outcome(outcome)


def print_outcome(outcome: Outcome) -> None:
    said = " ".join([f"{outcome.summary}.", *outcome.unscored])
    if not outcome.scored:
        raise InputError(f"Nothing was scored. {said}")
    print_note(said)
    if outcome.worth_retrying:
        print_note(f"The same command tries {outcome.worth_retrying:,} of them again.")


@contextmanager
def judging_into(study: Path, resumes: bool = True) -> Iterator[Callable[[Progress], None]]:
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
        again = "the same command" if resumes else f"the same command with --out {study}"
        print_note(f"Stopped. What was finished is saved, and {again} resumes.")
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
        say(plain(f"The first call was sent:\n{first.prompt}\n\nIts answer:\n{first.answer}\n"))
        say(plain(f"Score: {first.score}. {first.projection}"))
    if (
        not bar.console.is_terminal
        and (step := (now.doing, 10 * now.done // max(now.total, 1))) not in told
    ):
        told.add(step)
        say(plain(f"{now.doing}: {now.done:,} of {now.total:,}"))
