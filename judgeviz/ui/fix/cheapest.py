"""Quality against price, and the cheapest way to judge that is good enough."""

from collections.abc import Mapping

import streamlit as st

from judgeviz.charts.price import price_figure
from judgeviz.errors import InputError
from judgeviz.mitigate.price import PEOPLE, PriceSearch
from judgeviz.mitigate.sentences import calls_taken, money
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.results import digest
from judgeviz.study.kinds import kind_of
from judgeviz.study.prices import call_prices
from judgeviz.ui import html, plots
from judgeviz.ui.fix import outcome
from judgeviz.ui.fix.tuner import choose_goal
from judgeviz.ui.parts import show_table
from judgeviz.ui.view import View

_COLUMNS = 4


def show_cheapest(view: View) -> None:
    answer = st.container()
    with st.container(horizontal=True):
        metric = choose_goal("Measure", view, preferred="accuracy")
        bound = st.number_input(
            "Target",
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
                "Type the target that it must reach, such as 0.9 for 90%, and the judges' prices.",
            )
        return
    target = f"{metric.name}{'>=' if metric.better > 0 else '<='}{bound:f}"
    try:
        tuning = tune_conditions(view.study, view.conditions, prices=prices, cheapest=target)
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    with answer:
        html.lead(*tuning.words.advice(tuning))
        html.notice(*tuning.warnings, kind="warning")
    assert isinstance(tuning.search, PriceSearch)
    options = tuning.words.price_table(tuning.search)
    figure = price_figure(tuning.search, options)
    plots.chart(figure, f"{metric.title} against price", verdict=tuning.message)
    html.caption(
        "Some mix of judges always does well by luck, so a mix must clear the target easily."
    )
    html.section(
        "The best at each price", tuning.words.basis(tuning) if tuning.outcome.capped else ""
    )
    best = options[options["frontier"]].rename(columns={"label": "how to judge", "cost": "price"})
    show_table(
        best.assign(price=best["price"].map(money)),
        ["how to judge", "price", metric.name],
        "frontier",
    )
    outcome.show_recipe(view, tuning.outcome, [metric.name], tuning.words, calls_taken(tuning))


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
