"""`judgeviz compare`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from judgeviz.analysis.compare import sentences
from judgeviz.analysis.compare.change import ChangeOutcome
from judgeviz.analysis.compare.drift import Drift, compare_studies
from judgeviz.analysis.notices import all_notes_on
from judgeviz.cli import options
from judgeviz.cli.output import plain, print_table, print_warnings
from judgeviz.errors import InputError
from judgeviz.study.study import Study


@options.with_input
def compare_command(
    given: options.Input,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier scores.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later ones.")],
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD_JUDGE=NEW_JUDGE", help="Compare only these. Repeatable."),
    ] = None,
    fail_on_drift: Annotated[
        bool, typer.Option("--fail-on-drift", help="Exit 1 if a judge changed in any way.")
    ] = False,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if a judge is worse.")
    ] = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    pairs = dict(options.pairs("--pair", pair, "OLD_JUDGE=NEW_JUDGE"))
    before = given.read([old])
    after = before if new == old else given.read([new])
    drifts = compare_studies(before, after, pairs=pairs, seed=seed)
    warnings = []
    if not pairs and (alone := list(_without_counterpart(before, after, drifts))):
        warnings.append(f"With no counterpart, and not compared: {', '.join(alone)}.")
    print_warnings(dict.fromkeys([*all_notes_on(before), *all_notes_on(after), *warnings]))
    if as_json:
        _print_json(drifts, warnings)
    else:
        _print_text(drifts)
    worse = any(drift.outcome is ChangeOutcome.WORSE for drift in drifts)
    if (fail_if_worse and worse) or (fail_on_drift and any(drift.drifted for drift in drifts)):
        raise typer.Exit(1)
    if fail_if_worse or fail_on_drift:
        _refuse_if_untested(drifts, needs_random_gold=fail_if_worse)


def _without_counterpart(old: Study, new: Study, drifts: list[Drift]) -> Iterator[str]:
    sides = [side for drift in drifts for side in (drift.head_to_head.old, drift.head_to_head.new)]
    for study in (old, new):
        compared = {side.condition for side in sides if side.study is study}
        yield from (study.labels.full(c) for c in study.design.plain if c not in compared)


def _print_json(drifts: list[Drift], warnings: list[str]) -> None:
    told = {drift.drifted for drift in drifts}
    result = {
        "drift": True if True in told else None if None in told else False,
        "comparisons": [drift.to_dict() for drift in drifts],
        "warnings": warnings,
    }
    print(json.dumps(result, indent=1, allow_nan=False))


def _print_text(drifts: list[Drift]) -> None:
    console = Console()
    for drift in drifts:
        headline, *rest = sentences.paragraphs(drift.head_to_head)
        console.print(plain(headline, "bold"), soft_wrap=True)
        for paragraph in rest:
            console.print(plain(paragraph), soft_wrap=True)
        if len(table := drift.table()):
            print_table("", table)


def _refuse_if_untested(drifts: list[Drift], needs_random_gold: bool) -> None:
    """A gate that could test nothing must not read as a pass."""
    for compared in (drift.head_to_head for drift in drifts):
        if not compared.change.tested or (needs_random_gold and not compared.change.random_gold):
            raise InputError(
                f"The gate could not test {compared.new.name}. {sentences.evidence(compared)}"
            )
