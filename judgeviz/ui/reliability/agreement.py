"""The Reliability page: agreement with itself, with others, and between the orders of a pair."""

from functools import partial

import pandas as pd
import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.analysis.distributions import item_table
from judgeviz.analysis.ranges.orders import both_orders, flipping_pairs
from judgeviz.analysis.reliability.agreement import LEVELS, flipping_items, has_runs
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.analysis.subjects import NEEDS
from judgeviz.arrays import Ints
from judgeviz.charts.forest import forest
from judgeviz.stats.agreement import LEAST_ITEMS_A_RATER
from judgeviz.study.condition import Condition
from judgeviz.study.study import HUMAN
from judgeviz.tables import figure_in
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import (
    choose_condition,
    one_page,
    say_missing,
    show_pages,
    show_table,
)
from judgeviz.ui.view import View

NEEDS_RUNS = (
    NEEDS["self-agreement"],
    "Upload scores with a run column or a column a run, or run the judge again.",
    "runs",
)
_EPSILONS = {"Experts (0.2)": 0.2, "Crowd (0.1)": 0.1}
_ITEMS_A_PAGE = 12


def show_self_agreement(view: View) -> None:
    table, line = view.diagnosis.self_agreement(), THRESHOLDS.unreliable
    if table.empty:
        say_missing(view, *NEEDS_RUNS)
    usual = "alpha"
    table = table.sort_values(usual, ascending=False)
    reliable, last = (table[usual] >= line).sum(), table.dropna(subset=usual).tail(1)
    who = f"{reliable} of {len(table)} conditions {'reaches' if reliable == 1 else 'reach'}"
    if len(table) == 1:
        who = f"{table['label'].iloc[0]} {'reaches' if reliable else 'does not reach'}"
    html.lead(
        f"{who} a self alpha of {line:g}.",
        " ".join(
            (f"The lowest is {row['label']}, at " if len(table) > 1 else "It is ")
            + f"{figure_in(row, usual)}: two runs agree "
            f"{row['raw_agreement']:.0%} of the time, where luck gives "
            f"{row['chance_agreement']:.0%}."
            for _, row in last.iterrows()
        ),
    )
    people = view.diagnosis.people().assign(label="People with people", judge=None)
    page = pd.concat(
        [people, one_page(table, "alphas")] if len(people) else [one_page(table, "alphas")]
    )
    graded = any(c.scale.ordered and c.scale.size > 2 for c in view.conditions)
    every = graded and st.toggle(
        "At every level of measurement", key="every_alpha", bind="query-params"
    )
    levels = LEVELS if every else (usual,)
    lowest = min(0.5, page[[f"{level}_low" for level in levels]].min().min())
    titles = {str(level): f"{level.title() if every else 'Self'} alpha" for level in levels}
    figure = forest(page, titles, view.colours, line, (lowest - 0.05, 1.04))
    plots.chart(figure, "Self alpha")
    html.caption(
        "Nominal alpha counts every difference alike; the others count a near miss for less. "
        * graded
        + f"The dashed line is {line:g}."
    )
    html.section(
        "Raw agreement, beside luck",
        "A judge that sits on one score agrees with itself by luck. The last column is how many "
        f"runs' mean would reach {line:g}.",
    )
    shown = [
        "label",
        usual,
        "unanimous",
        "raw_agreement",
        "chance_agreement",
        "runs_to_be_reliable",
    ]
    show_table(page, shown, "raw")


def show_with_others(view: View) -> None:
    answer, condition = st.container(), choose_condition(view)
    table = view.diagnosis.only(condition).between(tuple(view.conditions))
    table = table.dropna(subset="alpha").reset_index(drop=True) if len(table) else table
    with answer:
        if table.empty or (table["between"] == "people with people").all():
            say_missing(
                view,
                "There is nothing to compare this judge with.",
                "Upload gold, another judge or a second run, on the same items and not all alike.",
                "runs",
                condition,
            )
        if view.study.gold_source not in ("", HUMAN):
            table["between"] = table["between"].str.replace("people", "gold")
        figures = {
            row["between"]: f"{row['alpha']:z.2f}"
            for _, row in table.iterrows()
            if row["between"] != "with"
        }
        people = figures.pop("people with people", figures.pop("gold with gold", None))
        said = " and ".join(f"{alpha} {whom}" for whom, alpha in figures.items())
        if not said:
            closest = table.loc[table["alpha"][table["between"] == "with"].idxmax()]
            said = f"{closest['alpha']:z.2f} with {closest['other']}, and no better with another"
        html.lead(
            f"{view.label(condition)} has an alpha of {said}.",
            f"Gold's raters have {people} with each other. " * bool(people)
            + "The same scores give 1, and chance 0. A shifted judge can fall below that.",
        )
    table["label"] = (table["between"] + " " + table["other"].fillna("").astype("str")).str.strip()
    table["label"] = table["label"].str[0].str.upper() + table["label"].str[1:]
    judges = {view.label(c): c.judge for c in view.conditions}
    table["judge"] = (
        table["other"]
        .replace(judges)
        .fillna(table["judge"])
        .where(~table["between"].str.contains("people|gold"))
    )
    span = min(table["alpha_low"].min(), 0) - 0.03, 1.03
    figure = forest(table, {"alpha": "Alpha"}, view.colours, THRESHOLDS.unreliable, span)
    plots.chart(figure, f"Agreement of {view.label(condition)} with people and other judges")
    _show_annotator_test(view)


def repeated(view: View) -> list[Condition]:
    return [condition for condition in view.conditions if has_runs(view.study, condition)]


def show_flips(view: View) -> None:
    if not (with_runs := repeated(view)):
        say_missing(view, *NEEDS_RUNS)
    answer, condition = st.container(), choose_condition(view, with_runs)
    scores = view.study.scores(condition)
    items = flipping_items(scores)
    with answer:
        html.lead(
            f"{view.label(condition)} changes its mind on {len(items):,} of "
            f"{html.counted(int((scores.counts > 1).sum()), 'item')}.",
            "The widest disagreements first." * bool(len(items)),
        )
    if len(items):
        show_pages(items, partial(item_table, view.study, condition), _ITEMS_A_PAGE, "flips")


def show_pair_order(view: View) -> None:
    table = view.diagnosis.pairs().dropna(subset="flips")
    if table.empty:
        html.lead("The two orders have no item in common.")
        return
    said, table = conclusions.of_pairs(table), table.sort_values("flips", ascending=False)
    html.lead(said.headline, said.note)
    titles = {
        "flips": "Verdicts that change",
        "reversals": "Reversals",
        "first_slot": "Go to the first shown",
    }
    figure = forest(one_page(table, "pairs"), titles, view.colours, x_range=(-0.03, 1.03))
    plots.chart(figure, "What swapping a pair's responses changes", verdict=said.headline)
    html.caption(
        "Each row holds its prompt and items equal. With ties split, a fair judge gives half "
        "to the first shown."
    )
    with st.expander("The figures"):
        show_table(table, ["label", *titles, "held"], "pair_rows")
    html.section("The items that flip")
    chosen = choose(
        "Condition", dict(zip(table["label"], table["id"], strict=True)), "focus", width=400
    )
    pair = both_orders(view.study, next(c for c in view.conditions if c.id == chosen))
    assert pair is not None
    items = flipping_pairs(pair)

    def in_both_orders(chosen: Ints) -> pd.DataFrame:
        rows, swapped = (item_table(view.study, c, chosen) for c in pair.scores)
        rows.insert(2, "in the other order", swapped["judge's scores"])
        return rows

    show_pages(items, in_both_orders, _ITEMS_A_PAGE, "pair_flips")


def _show_annotator_test(view: View) -> None:
    html.section(
        "Could it stand in for a rater?",
        "The alternative annotator test leaves out each rater in turn, and asks whether the judge "
        "is as close to the others. It passes if that holds for half of the raters.",
    )
    if view.diagnosis.people().empty:
        html.notice(
            "This needs gold from two raters or more on the same items, each in a "
            "column of its own."
        )
        return
    raters = st.segmented_control(
        "Allowance for being cheaper than",
        list(_EPSILONS),
        default=next(iter(_EPSILONS)),
        required=True,
        key="raters",
        bind="query-params",
    )
    table = view.diagnosis.annotator_test(_EPSILONS[raters])
    if table.empty:
        html.notice(f"No rater shares {LEAST_ITEMS_A_RATER} judged items with another.")
        return
    table = table.sort_values("advantage", ascending=False)
    html.notice(f"{table['passes'].sum()} of {html.counted(len(table), 'condition')} pass.")
    show_table(table, ["label", "passes", "beaten", "raters", "advantage"], "annotators")
    html.caption(
        "Advantage is how often the judge is at least as close as the rater who was left out."
    )
