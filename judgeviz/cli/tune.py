"""`judgeviz tune`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from judgeviz.analysis.readable import readable
from judgeviz.cli import options
from judgeviz.cli.output import check_destination, plain, print_table, print_warnings, records
from judgeviz.cli.progress import progress_bar
from judgeviz.mitigate.describe import steps
from judgeviz.mitigate.goals import GOALS
from judgeviz.mitigate.recipe_file import recipes_as_json
from judgeviz.mitigate.tuner import tune
from judgeviz.mitigate.tuning import Tuning
from judgeviz.study.store import write_whole


def tune_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")],
    metric: Annotated[str, typer.Option(metavar="NAME", help=", ".join(GOALS))] = "spearman",
    baseline: Annotated[
        str | None, typer.Option(metavar="ID", help="The condition to beat, by its audit id.")
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="CALLS", help="For each item.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="RECIPE.json", help="Save it.")] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also the gain with fewer gold labels.")
    ] = False,
    gold: options.Gold = None,
    scale: options.ScaleText = None,
    gold_scale: options.GoldScale = None,
    nominal: options.Nominal = False,
    sheet: options.Sheet = None,
    humans: options.Humans = None,
    mapped: options.Map = None,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Find the fix that holds on unseen items."""
    if out:
        check_destination(out, [*files, gold])
    study = options.read_input(files, gold, scale, gold_scale, nominal, sheet, humans, mapped)
    with progress_bar():
        tunings = tune(study, metric=metric, baseline=baseline, budget=budget, seed=seed)
        curves = [tuning.gain_by_labels if curve else None for tuning in tunings]
    if out:
        write_whole(out, recipes_as_json([tuning.recipe for tuning in tunings]).encode())
    if as_json:
        criteria = [
            tuning.to_dict() | ({} if gains is None else {"curve": records(gains)})
            for tuning, gains in zip(tunings, curves, strict=True)
        ]
        found = {"criteria": criteria, "warnings": list(study.warnings)}
        print(json.dumps(found, indent=1, allow_nan=False))
        return
    print_warnings(study.warnings)
    for tuning, gains in zip(tunings, curves, strict=True):
        _print_tuning(tuning)
        if gains is not None and len(gains):
            print_table("Gain by number of gold labels", readable(gains))


def _print_tuning(tuning: Tuning) -> None:
    about = f"{tuning.criterion}: " if tuning.criterion else ""
    Console().print(plain(f"{about}{tuning.message}\n", "bold"), soft_wrap=True)
    print_warnings(tuning.warnings)
    trial = tuning.trial
    figures = trial.table(list(dict.fromkeys([tuning.metric, *trial.shown])), "Baseline", "Tuned")
    print_table(f"On {trial.after.answers.size:,} items, in units of {trial.after.scale}", figures)
    Console().print(plain(f"{tuning.basis}\n"), soft_wrap=True)
    print_table(
        f"The recipe. Model calls an item: {tuning.calls}", steps(tuning.recipe, tuning.name)
    )
