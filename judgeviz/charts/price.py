"""Quality against price, for each way to judge."""

import math
from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.errors import InputError
from judgeviz.metrics.metric import Metric
from judgeviz.mitigate.price import Prices, PriceSearch
from judgeviz.mitigate.recipe import Recipe
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.tuner import price_search
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


def study_price_figure(
    study: Study, conditions: Sequence[Condition], metric: Metric
) -> go.Figure | None:
    """These conditions' metric against price. None without prices and a random gold sample."""
    try:
        search = price_search(conditions, metric, Prices(study, {}))
    except InputError:
        return None
    options = price_table(search)
    return price_figure(search, options) if len(options) > 1 else None


def price_table(search: PriceSearch) -> pd.DataFrame:
    """A row for each way to judge. `frontier` marks those that nothing cheaper matches."""
    words = RecipeWords.of(search.prices.study, search.pool.criterion)
    options = [o for o in search.options(search.pool.gold.covered) if math.isfinite(o.merit)]
    merit = pd.Series([option.merit for option in options], dtype=float)
    return pd.DataFrame(
        {
            "label": [words.recipe(option.plan) for option in options],
            "way": [_way(option.plan) for option in options],
            "cost": [option.cost for option in options],
            search.metric.name: merit * search.metric.better,
            "frontier": merit > merit.cummax().shift(fill_value=-math.inf),
        }
    )


def price_figure(search: PriceSearch, options: pd.DataFrame) -> go.Figure:
    """`options` is the search's `price_table`."""
    metric, items = search.metric, counted(search.pool.answers.count(), "labelled item")
    series = [
        Series(str(way), rows, "cost", metric.name, theme.JUDGE_COLOURS[style], style, "points")
        for style, (way, rows) in enumerate(options.groupby("way", sort=False))
    ]
    cost, axis = options["cost"], {"tickformat": "~g", "dtick": None, "type": "linear"}
    if (cost > 0).all():
        # At 1, 2 and 5. Left alone, a short axis labels every digit, and they overprint.
        axis |= {"type": "log", "dtick": "D2" if cost.max() < 200 * cost.min() else "1"}
    target = (search.target.bound, "target") if search.target else None
    title = f"{metric.title}{', unscored at chance' if search.at_chance else ''}, on {items}"
    plot = Plot(title, "Price of one item", series, metric.percent, None, target, axis)
    return curves([plot], 440)


def _way(plan: Recipe) -> str:
    if plan.sends_to_people:
        return "Two judges, measured only where they agree"
    if plan.blend == "cascade":
        return "Two judges, and a third if they disagree"
    if len(plan.members) > 1:
        return "Three judges"
    return "One judge" if plan.as_given else "One judge, several runs"
