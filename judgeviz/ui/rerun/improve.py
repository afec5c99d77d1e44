"""The Rerun page: edit the prompt beside the items that it gets wrong, and try the new version."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.compare import versions
from judgeviz.analysis.compare.sentences import revision_sentences
from judgeviz.analysis.distributions import item_table
from judgeviz.arrays import Ints
from judgeviz.config import Config, load_config
from judgeviz.errors import InputError
from judgeviz.judges.choices import Preset, has_text, task_like
from judgeviz.judges.estimate import Device
from judgeviz.judges.plan import plan_run
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.tasks import Example, task_of
from judgeviz.metrics.sample import usable_gold
from judgeviz.numerals import listed
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.navigation import choose
from judgeviz.ui.rerun.form import choose_judges
from judgeviz.ui.rerun.jobs import show_jobs
from judgeviz.ui.rerun.machine import this_machine
from judgeviz.ui.rerun.prompt import edit_task
from judgeviz.ui.rerun.start import show_start
from judgeviz.ui.rerun.state import UnfinishedFormError, kept, say_why_not
from judgeviz.ui.view import View

_ITEMS_A_PAGE, _MOST_EXAMPLES, _EXAMPLES_OFFERED, _MOST_ITEMS = 3, 12, 200, 400
_KEPT_SETTINGS = ("method", "levels", "range_first", "too_long", "top_p", "seed", "max_new_tokens")


def show_improve(view: View) -> None:
    study = view.study
    rated = [condition for condition in view.conditions if usable_gold(study, condition)]
    if not (rated and has_text(study)):
        html.lead(
            "Improving a prompt needs scores, gold and the items' text.",
            "Add gold on the Data page, or bring the texts under Other settings.",
        )
        return
    answer, config = st.container(), load_config()
    with st.container(horizontal=True):
        old = choose("Start from", {view.label(c): c for c in rated}, "condition", width=420)
        tried = {view.label(c): c for c in versions.versions_of(study, old)}
        new = choose("Version", tried, "version", width=420) if tried else None
    wrong, every = versions.to_work_on(study, old)
    if new:
        _show_revision(view, old, new, len(tried), answer)
    else:
        with answer:
            html.lead(
                f"{view.label(old)} is wrong on {len(wrong):,} of "
                f"{html.counted(len(every), 'item')} to work on.",
                "The others are held out: they are not shown here, and they decide on a new "
                "version.",
            )
    show_jobs(view, drawn=False)
    items, form = st.columns([11, 9], gap="large")
    with items:
        html.section("Where it is wrong", "The furthest from gold first.")
        _show_items(study, [old], wrong, "wrong")
    with form, this_machine() as device:
        html.section("The next version")
        try:
            plan = plan_run(_choose_version(study, old, every, config, device), study)
            open_to_view = ~versions.held_out(study)[
                study.items.index.get_indexer(plan.items.index)
            ]
            if not open_to_view.any():
                raise InputError("Every item to work on is an example or is missing. Add gold.")
            show_start(view, plan, config, device, int(open_to_view.argmax()))
        except InputError as why:
            say_why_not(why)


def _show_revision(view: View, old: Condition, new: Condition, tried: int, answer: Any) -> None:
    found = versions.revision(view.study, old, new)
    with answer:
        html.lead(*revision_sentences(found, old.variant or old.judge, str(new.variant)))
    notes = [f"Held equal: {found.held}."]
    notes += [f"They also differ in {listed(found.also_differs)}."] * bool(found.also_differs)
    notes += [
        f"{tried} versions have been tried on these items, so the best looks a little better "
        "than it is."
    ] * (tried > 2)
    html.caption(" ".join(notes))
    titles = ["What changed", f"Fixed ({len(found.fixed):,})", f"Broken ({len(found.broken):,})"]
    changed, fixed, broken = st.tabs(titles)
    changed.code(versions.prompt_diff(old, new), language="diff", wrap_lines=True)
    for tab, shown, key in ((fixed, found.fixed, "fixed"), (broken, found.broken, "broken")):
        with tab:
            html.caption("Among the items to work on.")
            _show_items(view.study, [old, new], shown, key)


def _show_items(study: Study, conditions: list[Condition], items: Ints, key: str) -> None:
    page = items[list(html.one_page(range(len(items)), _ITEMS_A_PAGE, key))]
    first, *others = map(partial(item_table, study, items=page), conditions)
    for other in others:
        first = pd.concat(
            [
                first,
                other.filter(like="judge's").rename(
                    columns=lambda name: name.replace("judge's", "new")
                ),
            ],
            axis=1,
        )
    html.show("items", items=first.astype("str").fillna("").to_dict("records"))


def _choose_version(
    study: Study, old: Condition, workable: Ints, config: Config, device: Device | None
) -> RunSpec:
    stored = task_of(old)
    base, used = (stored, dict(old.provenance.fields)) if stored else task_like(study, old)
    if not stored:
        html.caption("These scores came without their prompt. Paste it here.")
    taken = {condition.variant for condition in study.conditions}
    suggested = next(
        name for n in range(2, len(taken) + 3) if (name := f"version {n}") not in taken
    )
    name = st.text_input("Name", placeholder=suggested, max_chars=60, **kept(f"version_{old.id}"))
    task, fields = edit_task(study, base, used, old.id)
    gold, ids = study.gold_for(old.criterion), study.items.index
    assert gold is not None
    offered = list(ids[workable[:_EXAMPLES_OFFERED]])
    before = [
        example.item
        for example in base.examples
        if not versions.held_out(study)[ids.get_loc(example.item)]
    ]
    chosen = st.multiselect(
        "Worked examples",
        list(dict.fromkeys([*before, *offered])),
        before,
        max_selections=_MOST_EXAMPLES,
        select_all=False,
        placeholder="Items to show with their gold",
        help="An example is left out of the run, since the judge is told its answer.",
        **kept(f"examples_{old.id}"),
    )
    task["examples"] = [
        Example(
            item=item,
            fields={
                name: str(study.items[column].fillna("")[item]) for name, column in fields.items()
            },
            position=float(gold.scale.position(gold.means[ids.get_loc(item)]).clip(0, 1)),
        )
        for item in chosen
    ]
    scores, fixed = study.scores(old), old.temperature is None or old.provenance.own_temperature
    rated = np.flatnonzero(scores.covered & gold.covered)
    asked = {
        "task": task | {"name": name.strip() or suggested},
        "fields": fields,
        "criterion": old.criterion,
        "judges": choose_judges(study, old, Preset(), config, device, f"models_{old.id}"),
        "scales": [str(old.scale) if stored else base.scale],
        "temperatures": [] if fixed else [old.temperature],
        "runs": scores.usual_runs,
        "only": list(ids[np.sort(np.random.default_rng(0).permutation(rated)[:_MOST_ITEMS])]),
    }
    if not asked["judges"]:
        raise UnfinishedFormError("Choose a model.")
    return RunSpec.of(
        asked | {key: old.settings[key] for key in _KEPT_SETTINGS if stored and key in old.settings}
    )
