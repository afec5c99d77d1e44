"""`judgeviz diagnose`."""

import json
from typing import Annotated

import typer

from judgeviz.analysis.diagnosis import TABLES, Diagnosis, diagnose
from judgeviz.analysis.notices import all_notes_on
from judgeviz.analysis.questions import QUESTIONS, answers
from judgeviz.cli import options
from judgeviz.cli.output import plain, print_table, print_warnings, records, table_console
from judgeviz.errors import InputError
from judgeviz.tables import readable


@options.with_input
def diagnose_command(
    given: options.Input,
    files: options.Files,
    tables: Annotated[
        list[str] | None,
        typer.Option("--table", metavar="NAME", help=f"Repeatable: {', '.join(TABLES)}."),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Slices `alignment`.")] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    tables = tables or []
    if unknown := [name for name in tables if name not in TABLES]:
        raise InputError(f'"{unknown[0]}" is not a table. They are: {", ".join(TABLES)}.')
    study = given.read(files)
    diagnosis = diagnose(study, seed=seed)
    print_warnings(all_notes_on(study))
    if not tables:
        _print_answers(diagnosis, as_json)
        return
    frames = {
        name: diagnosis.alignment(by) if name == "alignment" else getattr(diagnosis, name)()
        for name in tables
    }
    if as_json:
        print(json.dumps({name: records(frame) for name, frame in frames.items()}, indent=1))
        return
    for name, frame in frames.items():
        print_table(TABLES[name], readable(frame))


def _print_answers(diagnosis: Diagnosis, as_json: bool) -> None:
    answered = {question: answers(diagnosis, question) for question in QUESTIONS}
    if as_json:
        rows = [
            {
                "question": q.text,
                "answers": said,
                "needs": None if said else q.needs,
                "tables": q.tables,
            }
            for q, said in answered.items()
        ]
        print(json.dumps({"questions": rows}, indent=1))
        return
    console = table_console(100)
    for question in filter(answered.__getitem__, QUESTIONS):
        console.print(plain(question.text, "bold"))
        for line in (*answered[question], f"More with --table {', '.join(question.tables)}\n"):
            console.print(plain(f"  {line}"), soft_wrap=True)
    if unanswered := [question for question in QUESTIONS if not answered[question]]:
        console.print(plain("This study cannot answer yet:", "bold"))
        for question in unanswered:
            console.print(plain(f"  {question.text} {question.needs}"), soft_wrap=True)
