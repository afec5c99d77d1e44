"""Quality against price, for each way to judge."""

import pandas as pd
import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import usable_gold
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.candidates import gather_pool
from judgeviz.mitigate.price import Prices, PriceSearch
from judgeviz.mitigate.tuner import LEAST_LABELS, namer
from judgeviz.study.prices import call_prices
from judgeviz.study.study import Study


def study_price_figure(study: Study, criterion: str | None) -> go.Figure | None:
    """A criterion's ranking metric against price. None without prices and a random gold sample."""
    gold, plain = study.gold_for(criterion), study.design.plain
    rated = [c for c in plain if c.criterion == criterion and usable_gold(study, c, LEAST_LABELS)]
    if not (gold and gold.random and rated and call_prices(study).keys() >= set(rated)):
        return None
    metric = ranking_metric(*(condition.scale for condition in rated))
    search = PriceSearch(gather_pool(study, rated, (), None, 0, True), metric, Prices(study, {}))
    return price_figure(search.options(namer(study, criterion)), metric)


def price_figure(options: pd.DataFrame, metric: Metric, bar: float | None = None) -> go.Figure:
    """`options` has a `label`, a `way`, a `cost` and the metric for each."""
    series = [
        Series(str(way), rows, "cost", metric.name, theme.JUDGE_COLOURS[style], style, "points")
        for style, (way, rows) in enumerate(options.groupby("way", sort=False))
    ]
    cost, axis = options["cost"], {"tickformat": "~g", "dtick": None, "type": "linear"}
    if (cost > 0).all():
        # At 1, 2 and 5. Left alone, a short axis labels every digit, and they overprint.
        axis |= {"type": "log", "dtick": "D2" if cost.max() < 200 * cost.min() else "1"}
    reference = None if bar is None else (bar, "the bar")
    return curves(
        [Plot(metric.title, "Price an item", series, metric.percent, None, reference, axis)], 440
    )
