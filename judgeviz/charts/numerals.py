"""Judges' favourite numerals, as a grid of discs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.study.scale import numeral

_MOST_NUMERALS = 14
_WIDEST = 44


def favourites_grid(favourites: pd.DataFrame, colours: Mapping[str, str]) -> go.Figure:
    """A disc's area is the excess. A ring is a numeral that the judge avoids."""
    strongest = favourites.groupby("numeral").agg(short=("short", "any"), most=("excess", "max"))
    strongest = strongest[strongest["short"] | (strongest["most"] > 0.05)]
    shown = sorted(strongest.sort_values(["short", "most"]).index[-_MOST_NUMERALS:])
    rows = favourites[favourites["numeral"].isin(shown)].sort_values("family", kind="stable")
    judges, excess = list(dict.fromkeys(rows["comparison"])), rows["excess"].to_numpy()
    discs = {
        "type": "scatter",
        "mode": "markers",
        "x": [shown.index(value) for value in rows["numeral"]],
        "y": [judges.index(name) for name in rows["comparison"]],
        "marker": {
            "color": [colours[judge] for judge in rows["judge"]],
            "symbol": np.where(excess > 0, "circle", "circle-open").tolist(),
            "size": _WIDEST * np.sqrt(np.abs(excess) / max(np.abs(excess).max(), 1e-9)),
            "opacity": 1,
            "line": {"width": np.where(excess > 0, 0, 1.5)},
        },
        "hoverinfo": "text",
        "hovertext": [
            f"{theme.literal(judge)}<br>{numeral(value)}: <b>{100 * above:+.0f} points</b>"
            for judge, value, above in zip(rows["comparison"], rows["numeral"], excess, strict=True)
        ],
    }
    return theme.figure(
        [discs],
        44 + len(judges) * (_WIDEST + 4),
        margin={"l": 10, "r": 10, "t": 34, "b": 6},
        xaxis=theme.axis(
            side="top",
            range=[-0.6, len(shown) - 0.4],
            tickvals=list(range(len(shown))),
            ticktext=[f"<b>{numeral(value)}</b>" for value in shown],
            showgrid=False,
        ),
        yaxis=theme.named_rows(judges),
    )
