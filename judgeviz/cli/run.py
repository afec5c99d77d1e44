"""`judgeviz run`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from rich import progress
from rich.console import Console

from judgeviz.cli.audit_text import plain
from judgeviz.judges.engine import Progress, judge_items
from judgeviz.judges.prepare import prepare_study
from judgeviz.judges.spec import RunSpec
from judgeviz.study.store import load_study


def run_command(
    spec_file: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="What to judge, and how.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The study's folder.")],
) -> None:
    """Judge items with models. The same command again resumes."""
    # torch's threads would spin while they wait for a core that another program has.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    spec, console = RunSpec.read(spec_file), Console(stderr=True)
    prepare_study(spec, out)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    try:
        with progress.Progress(*columns, console=console, speed_estimate_period=120) as bar:
            task = bar.add_task("Checking what is done", total=None)

            def show(now: Progress) -> None:
                doing = f"Loading {now.judge}" if now.loading else now.judge
                bar.update(task, description=doing, completed=now.done, total=now.total)

            judge_items(spec, out, show)
    except KeyboardInterrupt:
        console.print("Stopped. What was finished is saved, and the same command resumes.")
        raise typer.Exit(130) from None
    decisions = load_study(out).decisions
    summary = (
        f"{out} holds {len(decisions):,} decisions, {decisions['score'].isna().sum():,} of them "
        f"unscored. See them with: judgeviz {out}"
    )
    console.print(plain(summary), soft_wrap=True)
