"""The parts of the Reliability page."""

from functools import partial

import pandas as pd

from judgeviz.analysis.distributions import item_table
from judgeviz.analysis.ranges import orders
from judgeviz.analysis.ranges.sentences import NEEDS_PAIRS, of_pair_orders
from judgeviz.analysis.reliability import agreement, sentences
from judgeviz.analysis.reliability.agreement import Partner
from judgeviz.analysis.reliability.runs import Decoding
from judgeviz.analysis.reliability.temperature import has_temperatures
from judgeviz.arrays import Ints
from judgeviz.charts.pictures import temperature_picture
from judgeviz.metrics.table import METRICS
from judgeviz.stats.agreement import LEAST_ITEMS_A_RATER
from judgeviz.study.condition import Condition
from judgeviz.tables import quantity_of, tidy
from judgeviz.ui import html
from judgeviz.ui.held_out import quotable
from judgeviz.ui.parts import (
    Needs,
    choose_subject,
    draw_picture,
    say,
    say_missing,
    show_forest,
    show_pages,
    show_picture,
    show_table,
)
from judgeviz.ui.view import View

_RUNS = Needs(sentences.NEEDS_RUNS, "Upload scores with a run column, or run it again.", "runs")
_PARTNERS = Needs(sentences.NEEDS_PARTNERS, "Upload them, or run another judge.", "runs")
_TEMPERATURES = Needs(
    sentences.NEEDS_TEMPERATURES,
    "Upload scores with a temperature column or logprob columns, or run it again.",
    "temperature",
)
_PAIRS = Needs(NEEDS_PAIRS, "Upload verdicts with an order column of ab and ba.", "runs")
_DECODINGS = {Decoding.SAMPLED: "as it was run", Decoding.GREEDY: "at temperature 0"}
_ITEMS_A_PAGE = 12


def with_runs(view: View) -> list[Condition]:
    return [c for c in view.ranked if agreement.has_runs(view.study, c)]


def with_temperatures(view: View) -> list[Condition]:
    return [c for c in view.ranked if has_temperatures(view.study, c)]


def with_both_orders(view: View) -> list[Condition]:
    return [c for c in view.ranked if view.diagnosis.only(c).each(orders.pair_orders)]


def show_self_agreement(view: View) -> None:
    # At temperature 0 a judge repeats itself by design, which says little.
    able = sorted(with_runs(view), key=lambda condition: condition.temperature == 0)
    subject, answer = choose_subject(view, able, _RUNS)
    limits = view.diagnosis.thresholds
    reliable = limits.unreliable
    (runs,) = view.diagnosis.only(subject).each(agreement.self_agreement, limits)
    say(answer, sentences.of_self_agreement(view.study, runs, limits))

    table = view.diagnosis.self_agreement().sort_values("alpha", ascending=False)
    if len(people := view.diagnosis.people()):
        table = pd.concat([people.assign(label="Raters with each other", judge=None), table])
    if table["alpha"].notna().any():
        title = METRICS["self_alpha"].title
        show_forest(view, table, {"alpha": title}, title, reliable, _alpha_axis(table))
        html.caption(
            f"A condition is reliable if its whole interval is to the right of the dashed line, "
            f"at {reliable:g}."
        )
    html.section("How much of that is luck?", "A judge that mostly gives one score agrees by luck.")
    shown = ["label", "items", "raw_agreement", "chance_agreement", "runs_to_be_reliable"]
    show_table(table, shown, "raw")
    if len(items := agreement.flipping_items(view.study.scores(subject))):
        html.section(f"Where {view.label(subject)} changes its score", "The widest gaps are first.")
        items = quotable(view, items, "flips")
        show_pages(items, partial(item_table, view.study, subject), _ITEMS_A_PAGE, "flips")


def show_with_others(view: View) -> None:
    subject, answer = choose_subject(view, view.ranked, _PARTNERS)
    alphas = view.diagnosis.only(subject).each(agreement.partner_alphas, tuple(view.conditions))
    if (takeaway := sentences.of_partners(view.study, alphas)) is None:
        with answer:
            say_missing(view, subject, _PARTNERS)
    say(answer, takeaway)
    judges = {view.label(c): c.judge for c in view.conditions}
    rows = (
        {
            "label": sentences.partner_name(view.study, one),
            "judge": subject.judge
            if one.between is Partner.ITSELF
            else judges.get(one.other or "", one.other),
            "alpha": one.alpha,
            "items": one.alpha.items,
        }
        for one in alphas
        if one.alpha.defined
    )
    description = f"Agreement of {view.label(subject)} with people and other judges"
    table = tidy(rows)
    show_forest(view, table, {"alpha": "Agreement (alpha)"}, description, None, _alpha_axis(table))
    if view.diagnosis.across(agreement.rater_agreement):
        _show_annotator_test(view, subject)


def show_votes(view: View) -> None:
    subject = show_picture(view, "self-agreement", _RUNS)
    shown = ["readout", "runs", "cost", "by_vote", "by_mean", "gain", "stability"]
    if len(table := view.diagnosis.only(subject).votes()):
        table["readout"] = table["readout"].map(_DECODINGS)
        known = table[["by_vote", "by_mean", "stability"]].notna().any(axis=1)
        show_table(table[known | (table["runs"] == 1)], shown, "votes")


def show_temperature(view: View) -> None:
    subject, answer = choose_subject(view, with_temperatures(view), _TEMPERATURES)
    title = f"{view.label(subject)} at each temperature"
    draw_picture(answer, temperature_picture(view.diagnosis, subject), title)


def show_pair_order(view: View) -> None:
    subject, answer = choose_subject(view, with_both_orders(view), _PAIRS)
    (figures,) = view.diagnosis.only(subject).each(orders.pair_orders)
    say(answer, of_pair_orders(figures))
    titles = {name: quantity_of(name).title for name in ("flips", "first_shown")}
    table = view.diagnosis.pairs().sort_values("flips", ascending=False)
    show_forest(view, table, titles, "What swapping a pair's responses changes")
    pair = orders.both_orders(view.study, subject)
    assert pair is not None

    def in_both_orders(items: Ints) -> pd.DataFrame:
        rows, swapped = (item_table(view.study, c, items) for c in pair.scores)
        rows.insert(2, "in the other order", swapped.iloc[:, 1])
        return rows

    if len(flipping := orders.flipping_pairs(pair)):
        html.section(f"Where {view.label(subject)} changes its verdict")
        show_pages(
            quotable(view, flipping, "pair_flips"), in_both_orders, _ITEMS_A_PAGE, "pair_flips"
        )


def _alpha_axis(table: pd.DataFrame) -> tuple[float, float]:
    """From chance, or the lowest figure, to perfect agreement."""
    return min(0, table[["alpha", "alpha_low"]].min(axis=None)) - 0.03, 1.03


def _show_annotator_test(view: View, subject: Condition) -> None:
    alone = view.diagnosis.only(subject)
    outcomes = [
        sentences.of_stand_in(test, raters)
        for raters, allowance in agreement.ALLOWANCES.items()
        for test in alone.each(agreement.annotator_test, allowance)
    ]
    too_few = f"To tell, two raters must share {LEAST_ITEMS_A_RATER} of the judged items."
    html.section(
        f"Could {view.label(subject)} stand in for a rater?", " ".join(outcomes) or too_few
    )
