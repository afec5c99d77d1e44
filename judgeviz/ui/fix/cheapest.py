"""Quality against price, and the cheapest way to judge that is good enough."""

import streamlit as st

from judgeviz.charts.price import price_figure, price_table
from judgeviz.errors import InputError
from judgeviz.mitigate.price import PriceSearch
from judgeviz.mitigate.sentences import luck_notes
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.numerals import money
from judgeviz.results import digest
from judgeviz.study.kinds import kind_of
from judgeviz.study.prices import PEOPLE, call_prices, recorded_costs
from judgeviz.study.review import Review
from judgeviz.ui import html, plots, studies
from judgeviz.ui.fix import outcome
from judgeviz.ui.fix.tuner import choose_goal
from judgeviz.ui.narrowing import with_prices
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
            None if metric.in_units else 1.0,
            None,
            0.01,
            placeholder="Type a target",
            key="bar",
            bind="query-params",
            width=180,
        )
    study = with_prices(view.study, _ask_prices(view))
    if bound is None or not call_prices(study):
        with answer:
            html.lead(
                "Which is the cheapest judge that is good enough?",
                "Type the target that it must reach, such as 0.9 for 90%, and the judges' prices.",
            )
        return
    target = f"{metric.name}{'>=' if metric.better > 0 else '<='}{bound:f}"
    try:
        tuning = tune_conditions(study, view.conditions, cheapest=target)
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    with answer:
        html.lead(*tuning.advice)
        html.notice(*tuning.warnings, kind="warning")
    assert isinstance(tuning.search, PriceSearch)
    options = price_table(tuning.search)
    figure = price_figure(tuning.search, options)
    plots.chart(figure, f"{metric.title} against price", verdict=tuning.message)
    guesses = ["Items with no score count as guesses here."] if tuning.search.at_chance else []
    html.section("The best at each price", " ".join([*guesses, *luck_notes(tuning.outcome)]))
    best = options[options["frontier"]].rename(columns={"label": "how to judge", "cost": "price"})
    show_table(
        best.assign(price=best["price"].map(money)),
        ["how to judge", "price", metric.name],
        "frontier",
    )
    outcome.show_recipe(view, tuning.outcome, [metric.name], tuning)


def _ask_prices(view: View) -> dict[str, float]:
    """A saved study keeps what is typed. An upload is saved only when its owner says so."""
    listed, recorded = view.listed.reviewed_in(), recorded_costs(view.study)
    saved, typed = listed.review().prices, {}
    names = dict.fromkeys(condition.judge for condition in view.conditions)
    if kind_of(view.conditions[0].scale) != "graded":
        names[PEOPLE] = None
    with st.expander("The price of one call", expanded=not recorded):
        columns = st.columns(_COLUMNS)
        for at, name in enumerate(names):
            costs = sorted(cost for condition, cost in recorded.items() if condition.judge == name)
            recorded_range = " to ".join(dict.fromkeys(map(money, costs[:1] + costs[-1:])))
            # A box outlives its value, so a price that a colleague changed needs a new box.
            key = f"price_{digest(listed.label, listed.key, name, saved.get(name)).hex()[:12]}"
            st.session_state.setdefault(key, saved.get(name))
            typed[name] = columns[at % _COLUMNS].number_input(
                html.literal(name),
                min_value=0.0,
                value=None,  # A box with any other default cannot be emptied.
                step=1e-6,
                format="%g",
                placeholder=recorded_range or "No price",
                key=key,
                persist_state=None if listed.key else "session",
            )
        changed = {name: price for name, price in typed.items() if price != saved.get(name)}

        def repriced(review: Review) -> Review:
            stated = (review.prices | changed).items()
            prices = {name: price for name, price in stated if price is not None}
            return review.model_copy(update={"prices": prices})

        if changed and (listed.key or st.button("Save the study with these prices")):
            studies.change_review(listed, repriced)
            st.rerun()
    return repriced(listed.review()).prices
