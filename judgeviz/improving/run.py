"""`improve`, from a judge and its labelled items to a proven judge file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from judgeviz.checking.planner import harmless_arms
from judgeviz.checking.run import check_spec, given_task, with_columns
from judgeviz.errors import InputError
from judgeviz.improving.examples import with_notes_on_gold
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.improvement import Improvement, SearchRecord
from judgeviz.improving.search import PromptSearch
from judgeviz.improving.split import LEAST_TO_IMPROVE, ItemSplit, split_items
from judgeviz.improving.trials import Trials, on_items, retry
from judgeviz.ingest.read import File, mapping_of
from judgeviz.judges.backend import BudgetSpentError
from judgeviz.judges.connect import Connect, open_backend
from judgeviz.judges.criteria_gold import with_named_gold
from judgeviz.judges.fields import WhichFieldError, with_judged_field
from judgeviz.judges.items import Items, items_study, note_columns, with_items
from judgeviz.judges.jobs.job import USUAL_BUDGET, ImproveOrder
from judgeviz.judges.plan import Plan, plan_run
from judgeviz.judges.run import Progress, Report, Run, started
from judgeviz.judges.sampling import may_be_judged
from judgeviz.judges.spec import GivenJudge, JudgeSpec, Noise, RunSpec, judge_named
from judgeviz.judges.tasks import Harmless, Task, task_from
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.mitigate.tuner import HOW_TO_LABEL
from judgeviz.numerals import listed
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.workspace import Workspace
from judgeviz.study import mapping as mappings
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study

# The share of a server's budget that is kept for calls that have to be made again.
_FOR_RETRIES = 0.05
_MOST_PROBED = 100


def improve(
    judge: GivenJudge,
    items: Items,
    *,
    task: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    instructions: str | None = None,
    writer: GivenJudge | None = None,
    budget: int = USUAL_BUDGET,
    out: str | os.PathLike[str] | None = None,
    study: str | os.PathLike[str] | None = None,
    criterion: str | None = None,
    scale: str | Scale | None = None,
    nominal: bool = False,
    gold: File | None = None,
    gold_scale: str | Scale | None = None,
    columns: mappings.Columns | None = None,
    lower_is_better: str | Sequence[str] | None = None,
    pass_at: str | float | None = None,
    temperature: float | None = None,
    concurrency: int | None = None,
) -> Improvement:
    """Search for a better prompt, and test it on labelled items that the search never saw.

    Parameters
    ----------
    judge, task, scale, temperature, concurrency
        As for `check`. A function is varied only in what it accepts of `instructions`, `scale` and
        `temperature`.
    items
        A DataFrame, a table's path or a study, with gold for 40 items or more. A `note`
        column holds the raters' reasons.
    instructions
        The judge's present instructions, in place of the task's or the function's default.
    writer
        A model that writes new instructions, named as a judge is, or a function that takes a
        prompt and returns text. Left out, the instructions stay as they are.
    budget
        The most calls to make, to the judge and the writer together.
    out
        Where to write the judge file. With no reliable gain, it holds the judge as given.
    study
        The folder that keeps every version and its answers. The same call again resumes it. Left
        out, it is `items` if that is a study's folder, or is beside `out`, or is new.
    criterion
        The one to improve, where there are several.
    nominal, gold, gold_scale, columns, lower_is_better, pass_at
        As for `read_study`.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> def judge(item, instructions="Pass a polite reply."):
    ...     return "sorry" not in instructions or "Sorry" in item["response"]
    >>> def writer(prompt):
    ...     return "Pass a polite reply that says sorry."
    >>> responses = [f"{'Sorry' if n % 2 else 'Hello'}, order {n} is late." for n in range(100)]
    >>> items = pd.DataFrame({"response": responses, "gold": ["fail", "pass"] * 50})
    >>> improved = judgeviz.improve(judge, items, writer=writer)
    >>> improved.reliable, improved.instructions
    (True, 'Pass a polite reply that says sorry.')
    """
    given = {"gold_scale": gold_scale, "columns": columns, "lower_is_better": lower_is_better}
    mapping = mapping_of(None, scale=scale, nominal=nominal, **given)
    labelled = items_study(items, mapping, [] if gold is None else [gold])
    named = judge_named(judge, concurrency=concurrency)
    spec = first_spec(named, given_task(task), mapping, instructions, temperature)
    spec = spec.model_copy(update={"criterion": criterion})
    order = ImproveOrder.of(budget, None if writer is None else judge_named(writer))
    file, folder = (None if path is None else Path(path) for path in (out, study))
    if file and not file.parent.is_dir():
        raise InputError(f"{file} cannot be written. Name a file in a folder that exists.")
    planned = plan_search(spec, labelled, order)
    good = good_scores(planned, mapping, pass_at)
    with searching(planned, folder or usual_folder(items, file)) as run:
        improvement = run_search(run, order, good)
    if file:
        improvement.save(file)
    return improvement


def first_spec(
    judge: JudgeSpec,
    task: Task,
    mapping: mappings.Mapping,
    instructions: str | None = None,
    temperature: float | None = None,
) -> RunSpec:
    """The judge as its owner runs it, asked once for each item."""
    if instructions is None and judge.function and task.is_for_a_function:
        instructions = task.instructions or judge.function.usual_instructions
    if instructions is not None:
        task = task_from(task.model_dump() | {"instructions": instructions}, "The instructions")
    # Whether the labels have an order is settled later, by gold.
    spec = check_spec(judge, task, mapping.changed(nominal=False), temperature)
    changes: dict[str, object] = {"runs": 1, "gold_scale": str(mapping.gold_scale or "") or None}
    task = spec.task
    # A server that turns out to give no probabilities is sampled, which here costs no more.
    if judge.server and not (task.prompt or task.criteria or task.answer_pattern):
        changes["method"] = "generate" if Scale.parse(task.scale).continuous else "probabilities"
    return spec.model_copy(update=changes)


@dataclass(frozen=True, eq=False)
class SearchPlan:
    """`first` is the judge as given, planned on one of the items that its spec allows."""

    first: Plan
    split: ItemSplit
    order: ImproveOrder


def plan_search(spec: RunSpec, items: Study, order: ImproveOrder) -> SearchPlan:
    """It raises whatever would stop the search, short of its models. Nothing is written."""
    if named := spec.criterion or spec.task.criterion:
        items = with_named_gold(items, [named, *spec.task.criteria], spec.gold_scale, named)
    spec = with_columns(spec, items).model_copy(update={"criterion": _criterion(spec, items)})
    spec = _on_golds_labels(spec, items)
    if items.origins:  # A saved study's columns are its owner's to change.
        spec = spec.model_copy(update={"hidden": note_columns(items, spec)})
    else:
        items = with_notes_on_gold(items, spec)
    with suppress(WhichFieldError):  # It is enough to know whether the items are pairs.
        spec = spec.with_task(pair=with_judged_field(spec, items).task.pair)
    # The study that it runs in may hold other items too.
    spec = spec.model_copy(update={"only": spec.only or list(items.items.index), "sample": 1})
    first = plan_run(spec, items)
    return SearchPlan(first, _split(first, order), order)


def good_scores(
    plan: SearchPlan, mapping: mappings.Mapping, pass_at: str | float | None
) -> GoodScores:
    """A name or a mark that does not fit is refused now, as far as the judge's scale is known."""
    first, criterion = plan.first, plan.first.spec.criterion
    known = [
        *first.study.gold_scales,
        *first.spec.task.criteria,
        criterion,
        mappings.EVERY_CRITERION,
    ]
    for name in (*mapping.lower_is_better, *mapping.higher_is_better):
        if name not in known:
            raise InputError(f'"{name}" is not a criterion here. Name one, or "all".')
    good = GoodScores(
        lower_is_better=mapping.is_lower_better(criterion or ANY_CRITERION),
        pass_at=None if pass_at is None else str(pass_at),
    )
    if first.spec.task.scale and not first.spec.task.criteria:
        good.study_of(first.study, {first.conditions[0]: None})
    return good


def usual_folder(items: Items, out: Path | None) -> Path | None:
    if isinstance(items, str | os.PathLike) and StudyFolder(Path(items)).exists:
        return Path(items)
    return out and out.with_name(f"{out.stem}-study")


@contextmanager
def searching(plan: SearchPlan, folder: Path | None) -> Iterator[Run]:
    """The only run on the study in `folder`, or on a new one in the workspace."""
    items: Study | None = plan.first.study
    if folder is None:
        workspace = Workspace()
        folder, items = workspace.study(workspace.save(plan.first.study)).path, None
    elif (stored := StudyFolder(folder)).exists:
        try:
            with_items(stored.read(), plan.first.study)
        except InputError as why:
            raise InputError(
                f"{folder} holds an earlier search, on other items or labels. {why} Name a new "
                "folder with --study."
            ) from why
    with started(plan.first.spec, folder, items, plan.order.budget) as run:
        yield run


def run_search(
    run: Run,
    order: ImproveOrder,
    good: GoodScores,
    report: Report = lambda _: None,
    connect: Connect = open_backend,
) -> Improvement:
    """Go on from a run of a search plan's first spec."""
    split, changes = _split(run.plan, order), _harmless_changes(run.plan)
    connect, spec = _once_a_model(connect), run.plan.spec
    (judge,) = spec.judges
    to_prove = 2 * spec.task.orders * len(split.held_out)
    to_probe_one = 2 * spec.task.orders * len(changes)
    to_search = order.budget - to_prove - to_probe_one * split.to_probe
    spare = min(int(order.budget * _FOR_RETRIES), to_prove // 4) if judge.server else 0

    def while_searching(now: Progress) -> None:
        """The engine knows only of the present step, and not of the whole search."""
        first = now.first_call and replace(now.first_call, calls=order.budget, at_most=True)
        loading = now.loading and not now.done
        report(replace(now, total=order.budget, loading=loading, first_call=first))

    def while_proving(now: Progress) -> None:
        """The first call would show a held-out item."""
        while_searching(replace(now, first_call=None))

    def ask_held_out(versions: Sequence[RunSpec], count: int) -> None:
        """Retries come last, so that they cannot take the calls of the second version."""
        asked = [on_items(version, split.held_out[:count]) for version in versions]
        for version in asked:
            run.ask_next(version)
            run.judge(while_proving, connect)
        for version in asked:
            run.ask_next(version)
            retry(run, while_proving, connect)

    run.ask_next(spec.model_copy(update={"sample": None}))
    run.budget.limit = to_search
    trials = Trials(run, split, to_search - spare, good, while_searching, connect)
    # A judge that had to be asked again on these items will have to be on the held-out ones.
    retries = max(run.budget.spent / (spec.task.orders * len(split.choose)) - 1, 0)
    run.budget.limit = to_search - min(
        round(2 * retries * (order.budget - to_search)), to_prove // 4
    )
    search = PromptSearch(trials)
    recipe = search.find_best(order.writer)

    affordable = split.to_probe + trials.calls_left // to_probe_one if changes else 0
    to_probe = min(affordable, len(split.held_out), _MOST_PROBED)
    record = SearchRecord(
        old=recipes_as_json([trials.first.plan]),
        new=recipes_as_json([recipe]),
        steps=search.steps,
        chosen_on=len(split.choose),
        held_out=len(split.held_out),
        to_probe=to_probe if to_probe >= ENOUGH_ITEMS else 0,
        good=good,
    )
    # Before the held-out items are scored, so that a look at them counts even if it is cut short.
    run.folder.change_review(lambda review: record.added_to(review, search.best.condition))
    run.budget.limit = order.budget
    versions = [trials.first.spec]
    if search.best.condition != trials.first.condition:
        versions.append(search.best.spec)
    ask_held_out(versions, record.held_out)
    if record.to_probe and Improvement.of_search(run.read(), record).proof.agrees_better:
        experiment = {"experiment": Noise(kinds=[], harmless=changes, repetitions=1)}
        # Retries may use up the last few calls, and a function may raise on any changed response.
        with suppress(InputError if judge.function else BudgetSpentError):
            ask_held_out([one.model_copy(update=experiment) for one in versions], record.to_probe)
    spent = run.budget.spent
    report(Progress(judge.judge_name, spent, spent))
    if len(versions) > 1:
        kept = Improvement.of_search(run.read(), record).reliable
        run.folder.change_review(lambda now: now.with_verdict_on(search.best.condition.id, kept))
    return Improvement.of_search(run.folder.read(), record, spent, run.folder.path)


def _once_a_model(connect: Connect) -> Connect:
    """A function is opened anew each time, or it would not be called again where it has raised."""
    loaded = cache(connect)
    return lambda judge: connect(judge) if judge.function else loaded(judge)


def _harmless_changes(first: Plan) -> list[Harmless]:
    """Those that a check would make. There are none where it is unclear which text is judged."""
    try:
        return harmless_arms(with_judged_field(first.spec, first.study).task)
    except WhichFieldError:
        return []


def _split(first: Plan, order: ImproveOrder) -> ItemSplit:
    spec, study = first.spec, first.study
    gold, ids = study.gold_for(spec.criterion), study.items.index
    assert gold is not None
    if not gold.random:
        raise InputError(
            "The labelled items are no random sample, so a prompt that suits them may not suit the "
            f"rest. {HOW_TO_LABEL}"
        )
    labelled = gold.covered & may_be_judged(spec, ids)
    return split_items(study, labelled, spec, order, len(_harmless_changes(first)))


def _on_golds_labels(spec: RunSpec, items: Study) -> RunSpec:
    """Labels with no order can be held against gold only on gold's own list of them."""
    gold = items.gold_for(spec.criterion)
    if gold is None or gold.scale.ordered:
        return spec
    stated = Scale.parse(spec.task.scale).labels if spec.task.scale else ()
    if lacking := [f'"{label}"' for label in stated if label not in gold.scale.names]:
        raise InputError(
            f"The judge may answer {listed(lacking, 'or')}, which gold's scale lacks. List every "
            "label with --gold-scale."
        )
    return spec.with_task(scale=str(gold.scale), nominal=True).model_copy(update={"scales": []})


def _criterion(spec: RunSpec, items: Study) -> str | None:
    """The one that is named, or else the only one with gold."""
    rated: Sequence[str] = [name for name in items.gold_scales if items.gold_for(name)]
    if not rated:
        raise InputError(
            f"Improving a judge needs people's labels (gold) for {LEAST_TO_IMPROVE} items or more. "
            "Put them in a column named gold, or give a file of them with --gold."
        )
    named = spec.criterion or spec.task.criterion
    if named and items.gold_for(named):
        return named
    if len(rated) > 1 or spec.criterion:
        choices = listed([f'"{name}"' for name in rated], "or")
        raise InputError(f"Name the criterion to improve with --criterion: {choices}.")
    return rated[0] or None
