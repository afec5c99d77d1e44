"""`judgeviz compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from judgeviz.analysis.compare.drift import compare_studies
from judgeviz.cli import options
from judgeviz.cli.output import plain, print_table, print_warnings
from judgeviz.errors import InputError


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
        bool, typer.Option("--fail-on-drift", help="Exit 1 on drift.")
    ] = False,
    seed: options.Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    pairs = dict(options.pairs("--pair", pair, "OLD_JUDGE=NEW_JUDGE"))
    before = given.read([old])
    after = before if new == old else given.read([new])
    found = compare_studies(before, after, pairs=pairs, seed=seed)
    paired = {
        (id(s.study), s.condition) for drift in found for s in (drift.contest.a, drift.contest.b)
    }
    alone = [
        s.labels.full(c)
        for s in (before, after)
        for c in s.design.plain
        if (id(s), c) not in paired
    ]
    warnings = [f"With no counterpart, and not compared: {', '.join(alone)}."] * bool(
        alone and not pairs
    )
    print_warnings(dict.fromkeys([*before.warnings, *after.warnings, *warnings]))
    outcomes = [drift.drifted for drift in found]
    drifted = True if any(outcomes) else None if None in outcomes else False
    if as_json:
        said = {
            "drift": drifted,
            "comparisons": [drift.to_dict() for drift in found],
            "warnings": warnings,
        }
        print(json.dumps(said, indent=1, allow_nan=False))
    for drift in [] if as_json else found:
        Console().print(plain(drift.message, "bold"), soft_wrap=True)
        print_table("", drift.table())
    if fail_on_drift and drifted is None:
        untold = next(drift for drift in found if drift.drifted is None)
        raise InputError(f"{untold.headline} {untold.detail}")
    raise typer.Exit(1 if fail_on_drift and drifted else 0)
