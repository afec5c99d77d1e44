"""`judgeviz tune`."""

import json
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from rich.console import Console

from judgeviz.analysis.notices import all_notes_on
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
from judgeviz.mitigate.sentences import calls_taken, table_title
from judgeviz.mitigate.tuner import Tuning, tune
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
    budget: Annotated[
        int | None, typer.Option(metavar="CALLS", help="The most model calls for an item.")
    ] = None,
    price: Annotated[
        list[str] | None, typer.Option(metavar="JUDGE=COST", help="One call's price. Repeatable.")
    ] = None,
    cheapest: Annotated[
        str | None,
        typer.Option(metavar="'accuracy>=0.95'", help="Find the cheapest judge that meets this."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RECIPE.json", help="Save the recipe.")
    ] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Show how the gain grows with the labels.")
    ] = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    if out:
        check_destination(out, [*files, *given.gold_files])
    stated = dict(options.pairs("--price", price, "JUDGE=COST, as in --price gpt-4o=0.002"))
    costs = to_numbers(pd.Index(stated.values(), dtype="str")).tolist()
    prices = dict(zip(stated, costs, strict=True))
    study = given.read(files)
    warnings = all_notes_on(study)
    with progress_bar():
        tunings = tune(
            study,
            metric=metric,
            baseline=baseline,
            budget=budget,
            prices=prices,
            cheapest=cheapest,
            seed=seed,
            warn=warnings.append,
        )
        curves = [tuning.gain_by_labels if curve else None for tuning in tunings]
    if out:
        write_whole(out, recipes_as_json([tuning.recipe for tuning in tunings]).encode())
    if as_json:
        criteria = [
            tuning.to_dict() | ({} if gains is None else {"curve": records(gains)})
            for tuning, gains in zip(tunings, curves, strict=True)
        ]
        print(json.dumps({"criteria": criteria, "warnings": warnings}, indent=1, allow_nan=False))
        return
    print_warnings(warnings)
    for tuning, gains in zip(tunings, curves, strict=True):
        _print_tuning(tuning)
        if gains is not None:
            print_table("Gain by number of gold labels", readable(gains))


def _print_tuning(tuning: Tuning) -> None:
    about = f"{tuning.criterion}: " if tuning.criterion else ""
    Console().print(plain(f"{about}{tuning.message}\n", "bold"), soft_wrap=True)
    print_warnings(tuning.warnings)
    print_table(table_title(tuning.outcome, tuning.shown), tuning.table())
    Console().print(plain(f"{tuning.basis}\n"), soft_wrap=True)
    print_table(f"The recipe. {calls_taken(tuning)}", tuning.words.steps(tuning.recipe))
