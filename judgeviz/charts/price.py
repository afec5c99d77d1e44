"""Quality against price, for each way to judge."""

import pandas as pd
import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.errors import InputError
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.price import Prices, PriceSearch
from judgeviz.mitigate.sentences import FixWords
from judgeviz.mitigate.tuner import price_search
from judgeviz.numerals import counted
from judgeviz.study.study import Study


def study_price_figure(study: Study, criterion: str | None) -> go.Figure | None:
    """A criterion's ranking metric against price. None without prices and a random gold sample."""
    conditions = [condition for condition in study.design.plain if condition.criterion == criterion]
    metric = ranking_metric(*(condition.scale for condition in conditions))
    try:
        search = price_search(conditions, metric, Prices(study, {}))
    except InputError:
        return None
    options = FixWords.of(study, criterion).price_table(search)
    return price_figure(search, options) if len(options) > 1 else None


def price_figure(search: PriceSearch, options: pd.DataFrame) -> go.Figure:
    """`options` is the search's `FixWords.price_table`."""
    metric, items = search.metric, counted(search.pool.answers.size, "labelled item")
    series = [
        Series(str(way), rows, "cost", metric.name, theme.JUDGE_COLOURS[style], style, "points")
        for style, (way, rows) in enumerate(options.groupby("way", sort=False))
    ]
    cost, axis = options["cost"], {"tickformat": "~g", "dtick": None, "type": "linear"}
    if (cost > 0).all():
        # At 1, 2 and 5. Left alone, a short axis labels every digit, and they overprint.
        axis |= {"type": "log", "dtick": "D2" if cost.max() < 200 * cost.min() else "1"}
    target = (search.target.bound, "target") if search.target else None
    title = f"{metric.title}, on {items}"
    plot = Plot(title, "Price of one item", series, metric.percent, None, target, axis)
    return curves([plot], 440)
