"""The `judgeviz` command."""

import sys
from collections.abc import Callable
from importlib.metadata import version

import typer

from judgeviz.cli.apply import apply_command
from judgeviz.cli.audit import audit_command
from judgeviz.cli.diagnose import diagnose_command
from judgeviz.cli.fetch import fetch_command
from judgeviz.cli.mean import mean_command
from judgeviz.cli.output import print_note
from judgeviz.cli.run import run_command
from judgeviz.cli.serve import serve_command
from judgeviz.cli.train import train_command
from judgeviz.cli.tune import tune_command
from judgeviz.errors import InputError

BAD_INPUT = 2
_COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve_command,
    "audit": audit_command,
    "diagnose": diagnose_command,
    "run": run_command,
    "tune": tune_command,
    "apply": apply_command,
    "mean": mean_command,
    "train": train_command,
    "fetch": fetch_command,
}

app = typer.Typer(
    help="See how LLM judges use a scale, against gold.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        print(f"judgeviz {version('judgeviz')}")
        return
    if not arguments or arguments[0] not in (*_COMMANDS, "-h", "--help"):
        arguments = ["serve", *arguments]
    try:
        app(arguments, prog_name="judgeviz")
    except (InputError, OSError) as why:
        print_note(f"judgeviz: {why}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        print_note("judgeviz: there is not enough memory. Try a sample of the items.")
        sys.exit(BAD_INPUT)
