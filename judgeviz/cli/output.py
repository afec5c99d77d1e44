"""Text, tables, warnings, progress and files, as several commands give them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from judgeviz.errors import InputError
from judgeviz.progress import reported_to

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# Rich takes a millisecond a row.
_MOST_LAID_OUT = 300


def plain(text: str, style: str = "") -> Text:
    """Users' text, with no markup or control codes at work in it."""
    return Text(_CONTROL.sub(" ", text), style)


def print_note(text: str, style: str = "") -> None:
    """On stderr, so that stdout holds the result alone."""
    Console(stderr=True).print(plain(text, style), soft_wrap=True)


def table_console(piped_width: int) -> Console:
    console = Console()
    return console if console.is_terminal else Console(width=piped_width)


def print_table(title: str, rows: pd.DataFrame) -> None:
    console = table_console(260)
    console.print(plain(title, "bold"))
    if len(rows) > _MOST_LAID_OUT:
        cells = [[_CONTROL.sub(" ", cell) for cell in (name, *rows[name])] for name in rows]
        widths = [max(map(len, column)) for column in cells]
        for line in zip(*cells, strict=True):
            print("  ".join(map(str.ljust, line, widths)).rstrip())
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in rows:
        table.add_column(plain(column), overflow="fold")
    for row in rows.itertuples(index=False):
        table.add_row(*map(plain, row))
    console.print(table if len(rows) else "The study lacks the conditions for this table.")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, with null for what is undefined."""
    rows: list[dict[str, Any]] = json.loads(table.to_json(orient="records"))
    return rows


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print_note(f"Warning: {warning}", "yellow")


def check_destination(out: Path, inputs: Iterable[Path | None]) -> None:
    """Before the work is done."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out} cannot be written. Name a file in a folder that exists.")
    if any(path and path.resolve() == out.resolve() for path in inputs):
        raise InputError(f"{out} is one of the inputs. Name another file to write.")


@contextmanager
def progress_bar() -> Iterator[None]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        with reported_to(lambda step, share: bar.update(task, description=step, completed=share)):
            yield
