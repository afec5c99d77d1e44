"""The `judgeviz` command. It loads only the command that was asked for, and `--help` none."""

import gc
import sys
from collections.abc import Callable
from importlib import import_module
from typing import NoReturn

import typer

import judgeviz
from judgeviz.cli.offers import InputQuestionError
from judgeviz.errors import InputError

BAD_INPUT = 2
_HELP = ["-h", "--help"]
_COMMANDS = {
    "serve": "Open the dashboard. This is what `judgeviz` alone does.",
    "audit": "Give each judge a scorecard, and say which to use.",
    "add": "Add scores or gold to a saved study, as a batch.",
    "mapping": "Print how files would be read, as a mapping to correct and keep.",
    "diagnose": "Say whether a judge's scores hold across runs, ranges and noise.",
    "check": "Fill a judge's scorecard by experiment, with or without labels.",
    "run": "Judge items with models or functions. The same command again resumes.",
    "improve": "Find a better prompt, prove it on unseen items, and save it as a judge file.",
    "score": "Score new items with a judge file.",
    "tune": "Find the fix that holds on unseen items.",
    "apply": "Apply a recipe to new scores from the same judge.",
    "sample": "Write a blind sheet of random items for people to label.",
    "mean": "Estimate mean gold where only a random sample of the items has it.",
    "systems": "Rank the systems under evaluation, with the judge's errors corrected.",
    "compare": "Say whether a judge changed from old scores to new ones, or only the responses.",
    "train": "Train a LoRA adapter and its control, and try them on unseen items.",
    "fetch": "Download a public study of real judges, and print where it is.",
}


def main(arguments: list[str] | None = None) -> None:
    alone, arguments = arguments is None, sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        print(f"judgeviz {judgeviz.__version__}")
        return
    if not arguments or arguments[0] not in (*_COMMANDS, *_HELP):
        arguments = ["serve", *arguments]
    if alone and arguments[0] not in ("serve", "check", "run", "improve", "score", "train"):
        gc.set_threshold(50_000)  # A short command need not sweep its imports again and again.
    try:
        _app(arguments[0])(arguments, prog_name="judgeviz")
    except InputQuestionError as question:
        _refuse(question.with_commands(arguments))
    except (InputError, OSError) as why:
        _refuse(str(why))
    except MemoryError:
        _refuse("there is not enough memory. Try a sample of the items.")


def _app(asked: str) -> typer.Typer:
    app = typer.Typer(
        help="Check an LLM judge, improve it and watch it.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP},
    )
    for name, about in _COMMANDS.items():
        app.command(name, help=about)(_loaded(name) if name == asked else lambda: None)
    return app


def _loaded(name: str) -> Callable[..., None]:
    from judgeviz.storage.result_cache import keep_results_on_disk

    keep_results_on_disk()
    return getattr(import_module(f"judgeviz.cli.{name}"), f"{name}_command")


def _refuse(cause: str) -> NoReturn:
    from judgeviz.cli.output import print_note

    print_note(f"judgeviz: {cause}")
    sys.exit(BAD_INPUT)
