"""The Rerun page: improve a prompt, by hand beside the items that it gets wrong, or by a search."""

from typing import Any

import streamlit as st

from judgeviz.arrays import Ints
from judgeviz.config import Config, load_config
from judgeviz.errors import InputError
from judgeviz.improving import versions
from judgeviz.improving.examples import as_examples, item_texts, shown_columns
from judgeviz.improving.improvement import good_scores_in
from judgeviz.improving.run import plan_search
from judgeviz.improving.sentences import plan_in_words
from judgeviz.judges.choices import Preset, task_like
from judgeviz.judges.estimate import Device
from judgeviz.judges.jobs.job import USUAL_BUDGET, ImproveOrder
from judgeviz.judges.naming import settings_among
from judgeviz.judges.plan import plan_run
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.tasks import Task, task_of
from judgeviz.metrics.sample import usable_gold
from judgeviz.study.condition import Condition
from judgeviz.study.held_out import out_of_sight
from judgeviz.study.responses import has_text
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.held_out import set_hidden
from judgeviz.ui.navigation import choose
from judgeviz.ui.rerun.form import choose_judges, choose_writer
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.rerun.machine import this_machine
from judgeviz.ui.rerun.prompt import edit_task
from judgeviz.ui.rerun.start import offer_search, show_start
from judgeviz.ui.rerun.state import UnfinishedFormError, kept, say_why_not
from judgeviz.ui.rerun.versions import choose_version, show_items, show_version
from judgeviz.ui.view import View

_MOST_EXAMPLES, _EXAMPLES_OFFERED = 12, 200


def show_improve(view: View) -> None:
    study = view.study
    rated = [condition for condition in view.conditions if usable_gold(study, condition)]
    if not (rated and has_text(study)):
        html.lead(
            "Improving a prompt needs scores, gold and the items' text.",
            "Add gold on the Data page, or bring the texts under Other settings.",
        )
        return
    set_hidden(view, True)
    answer, config = st.container(), load_config()
    with st.container(horizontal=True):
        old = choose("Start from", {view.label(c): c for c in rated}, "condition", width=420)
        version = choose_version(view, old)
    wrong, every = versions.to_work_on(study, old, good_scores_in(study, old.criterion))
    if version:
        show_version(view, old, version, answer)
    else:
        with answer:
            html.lead(
                f"{view.label(old)} is wrong on {study.responses.count(wrong):,} of "
                f"{html.counted(study.responses.count(every), 'item')} to work on.",
                "The others are held out to test a new version, so the pages no longer list them.",
            )
    show_jobs(view, brief=True)
    items, form = st.columns([11, 9], gap="large")
    with items:
        search = st.container()
        of_runs = " Versions are compared on their first run." if study.most_runs(old) > 1 else ""
        html.section("Where it is wrong", f"The furthest from gold first.{of_runs}")
        show_items(study, [old], wrong, "wrong")
    with form, this_machine() as device:
        html.section("The next version")
        chosen = choose_judges(study, old, Preset(), config, device, f"judge_{old.id}", one=True)
        try:
            spec = _edit_version(study, old, every, chosen)
        except InputError as why:
            say_why_not(why)
            return
        with search.container(border=True):
            _offer_search(view, spec, config)
        _offer_run(view, old, spec, config, device)


def _offer_search(view: View, spec: RunSpec, config: Config) -> None:
    with st.container(horizontal=True):
        usual = min(USUAL_BUDGET, config.budget)
        budget = st.number_input("Most calls", 0, config.budget, usual, 100, **kept("search_calls"))
        try:
            order = ImproveOrder.of(budget, choose_writer(config))
        except InputError as why:
            say_why_not(why)
            return
    try:
        plan = plan_search(spec, view.study, order)
        said = plan_in_words(plan.first, plan.split, order)
        html.caption(" ".join(["A search starts from the prompt in the editor.", *said]))
        offer_search(view, plan.first, order, config)
    except InputError as why:
        html.notice(str(why))


def _offer_run(
    view: View, old: Condition, spec: RunSpec, config: Config, device: Device | None
) -> None:
    study = view.study
    try:
        only = list(versions.items_to_try(study, old))
        plan = plan_run(spec.model_copy(update={"only": only}), study)
        if not any(question.missing.any() for question in plan.all_questions):
            raise UnfinishedFormError("Edit the prompt to try a version of your own.")
        show_start(view, plan, config, device)
    except InputError as why:
        say_why_not(why)


def _edit_version(study: Study, old: Condition, workable: Ints, judges: list[JudgeSpec]) -> RunSpec:
    """Every box is drawn whatever is missing, so that none loses what was typed in it."""
    stored, is_function = task_of(old), any(judge.function for judge in judges)
    base, fields = (stored, dict(old.provenance.fields)) if stored else task_like(study, old)
    if is_function and not stored:
        base, fields = Task(scale=base.scale, pair=base.pair), fields if base.pair else {}
    elif not stored:
        html.caption("These scores came without their prompt. Paste it here.")
    suggested = versions.unused_name(study)
    name = st.text_input("Name", placeholder=suggested, max_chars=60, **kept(f"version_{old.id}"))
    task, fields = _edit_prompt(study, base, fields, old.id)
    examples = _choose_examples(study, base, workable, old.id)
    if not judges:
        raise UnfinishedFormError("Choose a model.")
    asked = {
        "task": task | {"examples": (), "nominal": not old.scale.ordered},
        "fields": fields,
        "criterion": old.criterion,
        "judges": judges,
        "scales": [str(old.scale) if stored else base.scale],
        "temperatures": [] if old.asked_temperature is None else [old.asked_temperature],
        "runs": 1,
    }
    spec = RunSpec.of(asked | (settings_among(old.settings) if stored else {}))
    gold = good_scores_in(study, old.criterion).gold_to_show(study, old).answerable_on(old.scale)
    ids = study.items.index
    texts = item_texts(study, shown_columns(spec, study), ids[ids.get_indexer(examples)])
    spec = spec.with_task(examples=as_examples(study, gold, old.scale, texts))
    return spec.with_task(name=versions.version_name(study, spec.task, name.strip()))


def _edit_prompt(
    study: Study, base: Task, fields: dict[str, str], key: str
) -> tuple[dict[str, Any], dict[str, str]]:
    if base.item or base.question:
        return edit_task(study, base, fields, key)
    instructions = st.text_area(
        "Instructions",
        base.instructions,
        height="content",
        help="They go before the prompt, or to a function's parameter of that name.",
        **kept(f"instructions_{key}"),
    )
    task = base.model_dump()
    if base.prompt:
        task, fields = edit_task(study, base, fields, key)
    return task | {"instructions": instructions}, fields


def _choose_examples(study: Study, base: Task, workable: Ints, key: str) -> list[str]:
    ids = study.items.index
    open_ids = ids[~out_of_sight(study)]
    before = [example.item for example in base.examples if example.item in open_ids]
    return st.multiselect(
        "Worked examples",
        list(dict.fromkeys([*before, *ids[workable[:_EXAMPLES_OFFERED]]])),
        before,
        max_selections=max(_MOST_EXAMPLES, len(before)),
        select_all=False,
        placeholder="Items to show with their gold",
        help="An example is left out of the run, since the judge is told its answer.",
        **kept(f"examples_{key}"),
    )
