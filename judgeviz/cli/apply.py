"""`judgeviz apply`."""

import codecs
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from judgeviz.cli import options
from judgeviz.cli.output import check_destination, print_note, print_warnings
from judgeviz.errors import InputError
from judgeviz.mitigate.apply import apply_recipe
from judgeviz.mitigate.recipe import read_recipes
from judgeviz.report.spreadsheet import runs_as_formula, spreadsheet
from judgeviz.storage.files import write_whole


@options.with_input
def apply_command(
    given: options.Input,
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE.json", help="A saved recipe.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="New scores.")],
    out: Annotated[Path, typer.Option(metavar="SCORES.csv", help="Where to write the scores.")],
    rounded: Annotated[bool, typer.Option("--round", help="Round to the nearest level.")] = False,
    gold_units: Annotated[
        bool, typer.Option("--gold-units", help="Score on gold's scale.")
    ] = False,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="A judge's new name. Repeatable.")
    ] = None,
    expect_change: Annotated[
        bool, typer.Option("--expect-change", help="Accept scores that have shifted.")
    ] = False,
) -> None:
    check_destination(out, [recipe, *files, *given.gold_files])
    recipes = read_recipes(recipe)
    sources = {source.levels for each in recipes for source in each.sources}
    levels = next(iter(sources))
    if (given.scale, given.pass_at) == (None, None) and len(sources) == 1 and levels.labels:
        # A few words do not show their order, and the recipe knows it.
        spelled = not any("," in label for label in levels.labels) and len(levels.labels) > 1
        scale = str(levels) if spelled else None
        given = replace(given, scale=scale, nominal=not (spelled and levels.ordered))
    study = given.read(files)
    if study.conditions and study.decisions["score"].isna().all():
        raise InputError(
            f"None of these answers is a score on {study.conditions[0].scale}. If the recipe was "
            "tuned with --pass-at, give that again."
        )
    warnings = list(study.warnings)
    scores = apply_recipe(
        recipes,
        study,
        rounded=rounded,
        gold_units=gold_units,
        renamed=dict(options.pairs("--rename", rename, "OLD=NEW")),
        expect_change=expect_change,
        warn=warnings.append,
    )
    write_whole(out, spreadsheet(scores).removeprefix(codecs.BOM_UTF8))
    if scores["item"].map(runs_as_formula).any():
        warnings.append("Ids that a spreadsheet would run as formulas start with an apostrophe.")
    print_warnings(dict.fromkeys(warnings))
    unscored = scores["score"].isna().sum()
    print_note(f"Wrote {len(scores):,} rows to {out}. Rows without a score: {unscored:,}.")
