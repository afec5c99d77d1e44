"""The INPUT options, which every command that reads scores shares."""

import csv
import inspect
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from judgeviz.cli.offers import InputQuestionError, Offer
from judgeviz.cli.output import print_note, progress_bar
from judgeviz.errors import InputError
from judgeviz.ingest.options import ReadOptions, Repeats
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.ingest.read import read_files, ways_to_read
from judgeviz.ingest.reading import Reading
from judgeviz.study.study import Study

_PANEL = "Input"

Gold = Annotated[
    list[Path] | None,
    typer.Option("--gold", help="A file of gold ratings. Repeatable.", rich_help_panel=_PANEL),
]
ScaleText = Annotated[
    str | None,
    typer.Option(
        "--scale",
        metavar="SCALE",
        help="1-5, 1-5:0.5 (a step), 0..1 (continuous) or low,mid,high.",
        rich_help_panel=_PANEL,
    ),
]
GoldScale = Annotated[
    str | None,
    typer.Option("--gold-scale", metavar="SCALE", help="Gold's scale.", rich_help_panel=_PANEL),
]
Nominal = Annotated[
    bool, typer.Option("--nominal", help="The levels have no order.", rich_help_panel=_PANEL)
]
Sheet = Annotated[
    str | None,
    typer.Option(
        "--sheet",
        metavar="NAME",
        help="A workbook's sheet, or a JSON file's list.",
        rich_help_panel=_PANEL,
    ),
]
Humans = Annotated[
    str | None,
    typer.Option(
        "--humans",
        metavar="1,2",
        help="Values of the judge column that are people.",
        rich_help_panel=_PANEL,
    ),
]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="ROLE=COLUMN[,COLUMN...]",
        help="Give columns a role. ROLE= alone turns a guess off. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
HeaderRow = Annotated[
    int | None,
    typer.Option(
        "--header-row",
        metavar="N",
        help="The row of column names; 0 for none.",
        rich_help_panel=_PANEL,
    ),
]
ScaleOf = Annotated[
    list[str] | None,
    typer.Option(
        "--scale-of",
        metavar="NAME=SCALE",
        help="One criterion's or judge's scale. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
GoldCriterion = Annotated[
    str | None,
    typer.Option(
        "--gold-criterion",
        metavar="NAME",
        help="The criterion that gold is for, or all.",
        rich_help_panel=_PANEL,
    ),
]
RepeatsAre = Annotated[
    Repeats | None,
    typer.Option(
        "--repeats",
        help="Rows that score an item again are runs, or other items, or the last stands.",
        rich_help_panel=_PANEL,
    ),
]
AnswerPattern = Annotated[
    str | None,
    typer.Option(
        "--answer-pattern",
        metavar="REGEX",
        help="Its one group is the score in a judge's text.",
        rich_help_panel=_PANEL,
    ),
]
PassAt = Annotated[
    str | None,
    typer.Option(
        "--pass-at",
        metavar="SCORE",
        help="Read grades as pass/fail: this score and those above it pass.",
        rich_help_panel=_PANEL,
    ),
]
Salvage = Annotated[
    bool,
    typer.Option(
        "--salvage", help="Open what is whole of a damaged study.", rich_help_panel=_PANEL
    ),
]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables or studies.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds intervals and folds.")]


@dataclass(frozen=True)
class Input:
    """Each field is an option of every command that takes an `Input`."""

    gold: Gold = None
    scale: ScaleText = None
    gold_scale: GoldScale = None
    nominal: Nominal = False
    sheet: Sheet = None
    humans: Humans = None
    mapped: Map = None
    header_row: HeaderRow = None
    scale_of: ScaleOf = None
    gold_criterion: GoldCriterion = None
    repeats: RepeatsAre = None
    answer_pattern: AnswerPattern = None
    salvage: Salvage = False
    pass_at: PassAt = None

    @property
    def gold_files(self) -> list[Path]:
        return self.gold or []

    def read(self, files: list[Path]) -> Study:
        reading = self.reading(files)
        if reading.sentence:
            print_note(reading.sentence)
        return reading.study

    def reading(self, files: list[Path]) -> Reading:
        options = self._options()

        def read(options: ReadOptions) -> Reading:
            gold = self.gold_files
            return read_files(files, gold[0] if gold else None, options, gold[1:])

        try:
            with progress_bar():
                return read(options)
        except UnsureError as unsure:
            with progress_bar():
                ways = [
                    (chain, found.sentence) for chain, found in ways_to_read(read, options, unsure)
                ]
            raise InputQuestionError(
                unsure.question, [_offer(options, *way) for way in ways]
            ) from unsure

    def _options(self) -> ReadOptions:
        columns: dict[str, list[str]] = {}
        for role, names in pairs("--map", self.mapped, "ROLE=COLUMN, as in --map score=rating"):
            columns.setdefault(role.lower(), []).extend(_commas(names))
        return ReadOptions(
            self.scale,
            self.gold_scale,
            self.nominal,
            _commas(self.humans or ""),
            columns,
            self.sheet,
            self.header_row,
            dict(pairs("--scale-of", self.scale_of, "NAME=SCALE, as in --scale-of clarity=1-5")),
            self.gold_criterion,
            self.repeats,
            self.answer_pattern,
            self.salvage,
            self.pass_at,
        )


def with_input(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads options off a signature, so this spells `given: Input` out there."""
    signature = inspect.signature(command)
    shared = inspect.signature(Input).parameters

    @wraps(command)
    def spelled_out(**values: Any) -> None:
        command(given=Input(**{name: values.pop(name) for name in shared}), **values)

    kept = [parameter for name, parameter in signature.parameters.items() if name != "given"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*kept, *shared.values())]
    vars(spelled_out)["__signature__"] = signature.replace(parameters=parameters)
    spelled_out.__annotations__ = {p.name: p.annotation for p in parameters}
    return spelled_out


def _offer(options: ReadOptions, chain: Sequence[Choice], sentence: str) -> Offer:
    chosen = options
    for choice in chain:
        chosen = chosen.changed(**choice.options)
    flags = [
        word
        for role, names in chosen.columns.items()
        for word in ("--map", f"{role}={_listed(names)}")
    ]
    flags += ["--nominal"] * (chosen.nominal and not options.nominal)
    for name, scale in chosen.scales.items():
        flags += ["--scale-of", f"{name}={scale}"] * (options.scales.get(name) != scale)
    for name in ("scale", "gold_scale", "sheet", "gold_criterion", "repeats"):
        if (value := getattr(chosen, name)) != getattr(options, name):
            flag = "--" + name.replace("_", "-")
            flags += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return Offer(". ".join(choice.words for choice in chain), sentence, flags)


def pairs(flag: str, given: list[str] | None, form: str) -> Iterator[tuple[str, str]]:
    for text in given or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f'{flag} "{text}" is not {form}.')
        yield name.strip(), value


def _listed(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _commas(text: str) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    names = next(csv.reader([text], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]
