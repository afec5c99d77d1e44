"""`judgeviz add`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from judgeviz import limits
from judgeviz.cli import options
from judgeviz.cli.output import print_note, print_warnings
from judgeviz.errors import InputError
from judgeviz.ingest.add import Delivery, add_to_stored
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.read import part_of
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.tables import parse_table
from judgeviz.study.batch import Batch, now
from judgeviz.study.mapping import Mapping

_PIPED = Path("-")


@options.with_input
def add_command(
    given: options.Input,
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="It is created if need be.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Tables; - is standard input.")
    ] = None,
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="The batch's name.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="WHEN", help="When the scores were given, as 2025-03-01.")
    ] = None,
    replaces: Annotated[
        str | None, typer.Option(metavar="BATCH", help="The batch that this takes the place of.")
    ] = None,
) -> None:
    if given.pass_at is not None or given.salvage:
        raise InputError(
            "A study keeps its grades and all its parts. Leave out --pass-at and --salvage."
        )
    if not (files or given.gold_files or given.mapping.said):
        raise InputError("Give a file to add, or a scale or a direction to correct.")
    piped = sys.stdin.buffer.read(limits.FILE_BYTES + 1) if _PIPED in (files or []) else b""
    added: list[Batch] = []

    def table(file: Path, mapping: Mapping) -> Path | Table:
        return parse_table(piped, f"{now():%Y-%m-%d}", part_of(mapping)) if file == _PIPED else file

    def deliver(mapping: Mapping, write: bool = True) -> Reading:
        tables = [table(file, mapping) for file in files or []]
        delivery = Delivery.of(tables, given.gold_files, mapping, batch, time, replaces)
        reading, added[:] = add_to_stored(study, delivery, mapping, write)
        return reading

    reading = given.asking(deliver, lambda mapping: deliver(mapping, write=False))
    ids = {each.id for each in added}
    print_warnings(n.message for n in reading.study.notices if ids.intersection(n.batches))
    if added:
        print_note(f"Added {quoted([each.name for each in added])} to {study}. {reading.sentence}")
    elif files or given.gold_files:
        print_note(
            f"{study} has this already, so nothing was added. To read it in another way, name its "
            "batch with --replaces."
        )
    else:
        print_note(f"{study} has been corrected.")
