"""Quality against price, and the cheapest way to judge that is good enough."""

from collections.abc import Mapping

import streamlit as st

from judgeviz.charts.price import price_figure
from judgeviz.errors import InputError
from judgeviz.metrics.table import METRICS, goals, ranking_metric
from judgeviz.mitigate.price import PEOPLE
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.results import digest
from judgeviz.study.kinds import kind_of
from judgeviz.study.prices import call_prices
from judgeviz.ui import html, plots
from judgeviz.ui.fix import outcome
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import show_table
from judgeviz.ui.view import View

_COLUMNS = 4


def show_cheapest(view: View) -> None:
    answer, scales = st.container(), [condition.scale for condition in view.conditions]
    usual = (
        METRICS["accuracy"]
        if all(map(METRICS["accuracy"].suits, scales))
        else ranking_metric(*scales)
    )
    aims = [usual, *(METRICS[name] for name in goals() if all(map(METRICS[name].suits, scales)))]
    with st.container(horizontal=True):
        metric = choose("It must reach", {aim.title: aim for aim in aims}, "goal", width=220)
        bound = st.number_input(
            "This figure",
            0.0,
            None,
            None,
            0.01,
            placeholder="0.9",
            key="bar",
            bind="query-params",
            width=180,
        )
    prices = _ask_prices(view)
    if bound is None or not (prices or call_prices(view.study)):
        with answer:
            html.lead(
                "Which is the cheapest judge that is good enough?",
                "Give the figure that it must reach, and the judges' prices.",
            )
        return
    bar = f"{metric.name}{'>=' if metric.better > 0 else '<='}{bound:f}"
    try:
        tuning = tune_conditions(view.study, view.conditions, prices=prices, cheapest=bar)
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    with answer:
        html.lead(*tuning.sentences)
        html.notice(*tuning.warnings, kind="warning")
    assert tuning.bill is not None
    assert tuning.bill.search is not None
    options = tuning.bill.search.options(tuning.name)
    plots.chart(
        price_figure(options, metric, bound),
        f"{metric.title} against price",
        verdict=tuning.message,
    )
    html.caption(
        "Each mark is measured on all the items, so the best of them look a little too good."
    )
    best = options[options["frontier"]].sort_values("cost")
    show_table(best, ["label", "cost", metric.name], "frontier")
    outcome.show_recipe(view, tuning.outcome, tuning.name)


def _ask_prices(view: View) -> Mapping[str, float]:
    """An empty box leaves a judge the cost that was recorded."""
    recorded, prices = call_prices(view.study), dict[str, float]()
    names = [*dict.fromkeys(condition.judge for condition in view.conditions)]
    names += [PEOPLE] * (kind_of(view.conditions[0].scale) != "graded" and PEOPLE not in names)
    with st.expander("The price of one call", expanded=not recorded):
        columns = st.columns(_COLUMNS)
        for at, name in enumerate(names):
            price = columns[at % _COLUMNS].number_input(
                html.literal(name),
                0.0,
                None,
                None,
                1e-6,
                "%g",
                placeholder=_range([p for c, p in recorded.items() if c.judge == name]),
                key=f"price_{digest(name).hex()[:6]}",
                bind="query-params",
            )
            prices |= {} if price is None else {name: price}
    return prices


def _range(prices: list[float]) -> str:
    ends = (f"{end(prices):.3g}" for end in (min, max) if prices)
    return " to ".join(dict.fromkeys(ends)) or "No price"
