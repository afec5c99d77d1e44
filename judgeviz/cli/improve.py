"""`judgeviz improve`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from judgeviz.analysis.scorecard.lines import Mark
from judgeviz.cli import options
from judgeviz.cli.check import Budget, Concurrency, JudgeName, TaskName, Temperature
from judgeviz.cli.output import check_destination, plain, print_note, print_table, table_console
from judgeviz.cli.run import DryRun, judging_into
from judgeviz.improving import sentences
from judgeviz.improving.improvement import Improvement
from judgeviz.improving.run import (
    first_spec,
    good_scores,
    plan_search,
    run_search,
    searching,
    usual_folder,
)
from judgeviz.ingest.reading import Reading
from judgeviz.judges.items import items_study
from judgeviz.judges.jobs.job import USUAL_BUDGET, ImproveOrder
from judgeviz.judges.spec import judge_named
from judgeviz.judges.tasks import Task, task_named
from judgeviz.storage.files import write_whole

_DIFF_STYLES = {"+": "green", "-": "red"}


@options.with_input
def improve_command(
    given: options.Input,
    judge: JudgeName,
    items: Annotated[
        Path, typer.Argument(metavar="ITEMS", help="A table with a row an item, and gold.")
    ],
    out: Annotated[Path, typer.Option(metavar="JUDGE.json", help="The judge file to write.")],
    task: TaskName = None,
    instructions: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The judge's present instructions.")
    ] = None,
    writer: Annotated[
        str | None, typer.Option(metavar="JUDGE", help="A model or function that writes new ones.")
    ] = None,
    budget: Budget = USUAL_BUDGET,
    dry_run: DryRun = False,
    criterion: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one to improve, of several.")
    ] = None,
    study: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keeps every version. It is usually beside --out."),
    ] = None,
    prompt_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the prompt, as plain text.")
    ] = None,
    temperature: Temperature = None,
    concurrency: Concurrency = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    inputs = [items, *given.gold_files, Path(task) if task else None]
    check_destination(out, inputs)
    if prompt_out:
        check_destination(prompt_out, [out, *inputs])
    labelled = given.asking(lambda m: Reading(items_study(items, m, given.gold_files))).study
    with redirect_stdout(sys.stderr):  # Whatever the judge's own code prints.
        named = judge_named(judge, concurrency=concurrency)
        asked = task_named(task) if task else Task()
        spec = first_spec(named, asked, given.mapping, instructions, temperature)
        order = ImproveOrder.of(budget, judge_named(writer) if writer else None)
        plan = plan_search(spec.model_copy(update={"criterion": criterion}), labelled, order)
    good = good_scores(plan, given.mapping, given.pass_at)
    said = [
        f"Improving {named.judge_name}.",
        *sentences.plan_in_words(plan.first, plan.split, order),
    ]
    if dry_run:
        counts = {"budget": budget, "held_out": len(plan.split.held_out), "message": " ".join(said)}
        print(json.dumps(counts, indent=1) if as_json else "\n".join(said))
        return
    print_note(" ".join(said))
    with (
        redirect_stdout(sys.stderr),
        searching(plan, study or usual_folder(items, out)) as run,
        judging_into(run.folder.path) as show,
    ):
        improvement = run_search(run, order, good, show)
    improvement.save(out)
    if prompt_out:
        write_whole(prompt_out, f"{improvement.prompt}\n".encode())
    if as_json:
        print(json.dumps(improvement.to_dict(), allow_nan=False, indent=1))
    else:
        _print(improvement)
    kept = "the improved judge" if improvement.reliable else "the judge as given"
    print_note(f"Wrote {kept} to {out}, after {improvement.calls:,} calls.")
    if not (improvement.reliable or writer) and named.takes("instructions"):
        print_note("Next: To try new instructions, name a model that writes them with --writer.")


def _print(improvement: Improvement) -> None:
    console, proof = table_console(100), improvement.proof
    headline, evidence = sentences.verdict(proof)
    console.print(plain(headline, "bold"))
    console.print(plain(evidence), end="\n\n")
    print_table("On the held-out items", improvement.table())
    assert improvement.search is not None
    print_table(sentences.steps_caption(improvement.search.chosen_on), improvement.steps())
    if proof.result.unchanged:
        return
    before, after = (audit.scorecard for audit in proof.audits)
    marks = [
        (name, before[name].status, line.status, line.message)
        for name, line in after.items()
        if name in before and line.status != Mark.UNCHECKED
    ]
    columns = ["Line", "Before", "After", "The new version"]
    print_table("The scorecard, on the held-out items", pd.DataFrame(marks, columns=columns))
    if diff := improvement.diff:
        console.print(plain("The prompt", "bold"))
    for line in diff.splitlines():
        console.print(plain(line, _DIFF_STYLES.get(line[0], "")), soft_wrap=True)
    if others := sentences.other_changes(proof):
        console.print(plain(others))
