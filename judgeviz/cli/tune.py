"""`judgeviz tune`."""

import json
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from rich.console import Console

from judgeviz.cli import options
from judgeviz.cli.output import (
    check_destination,
    plain,
    print_table,
    print_warnings,
    progress_bar,
    records,
)
from judgeviz.metrics.table import goals
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.mitigate.sentences import steps
from judgeviz.mitigate.tuner import tune
from judgeviz.mitigate.tuning import Tuning
from judgeviz.numerals import to_numbers
from judgeviz.storage.files import write_whole
from judgeviz.tables import readable


@options.with_input
def tune_command(
    given: options.Input,
    files: options.Files,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help=", ".join(goals()))] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="ID", help="The condition to beat, by its audit id.")
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="CALLS", help="For each item.")] = None,
    price: Annotated[
        list[str] | None, typer.Option(metavar="JUDGE=COST", help="Of one call. Repeatable.")
    ] = None,
    cheapest: Annotated[
        str | None, typer.Option(metavar="'accuracy>=0.95'", help="The cheapest that meets it.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="RECIPE.json", help="Save it.")] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also the gain with fewer gold labels.")
    ] = False,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    if out:
        check_destination(out, [*files, *given.gold_files])
    stated = dict(options.pairs("--price", price, "JUDGE=COST, as in --price gpt-4o=0.002"))
    prices = dict(
        zip(stated, to_numbers(pd.Index(stated.values(), dtype="str")).tolist(), strict=True)
    )
    study = given.read(files)
    with progress_bar():
        tunings = tune(
            study,
            metric=metric,
            baseline=baseline,
            budget=budget,
            prices=prices,
            cheapest=cheapest,
            seed=seed,
        )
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
    outcome = tuning.outcome
    print_table(
        f"On {outcome.after.answers.size:,} items, in units of {outcome.after.scale}",
        tuning.table(),
    )
    Console().print(plain(f"{tuning.basis}\n"), soft_wrap=True)
    print_table(
        f"The recipe. Model calls an item: {tuning.calls}", steps(tuning.recipe, tuning.name)
    )
