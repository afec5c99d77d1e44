"""Wide charts, redrawn for a phone."""

import pandas as pd

from judgeviz import audit, charts, read_study
from judgeviz.charts.forest import forest
from judgeviz.charts.phone import for_phone
from judgeviz.charts.snapshot import restore, snapshot

NAMES = ["a judge with a long name", "another judge with a long name"]


def test_each_panel_gets_the_whole_width_with_its_names_above_its_rows():
    rows = pd.DataFrame({"label": NAMES, "judge": NAMES, "mae": [1, 2], "bias": [-1, -2]})
    rows = rows.assign(mae_low=0, mae_high=3, bias_low=-3, bias_high=0)
    figure = restore(snapshot(forest(rows, {"mae": "Error", "bias": "Bias"}, {}, reference=0)))

    error, bias = for_phone(figure)

    assert [list(part.data[-1].x) for part in (error, bias)] == [[1, 2], [-1, -2]]
    assert [note.text for note in bias.layout.annotations] == ["<b>Bias</b>", *NAMES]
    assert (bias.layout.xaxis.domain, bias.layout.shapes[0].xref) == ((0, 1), "x")


def test_each_metric_of_the_grid_gets_the_whole_width():
    scores = pd.DataFrame(
        {"judge": NAMES * 20, "score": [1, 2, 3, 4, 5] * 8, "gold": [1, 2, 3, 4] * 10}
    )
    grid = charts.grid_chart(
        audit(read_study(scores.assign(item=range(40), gold=[1, 2, 3, 4] * 10))),
        ["kurtosis", "bias"],
    )

    parts = for_phone(restore(snapshot(grid)))

    assert [part.layout.annotations[0].text for part in parts] == ["<b>Kurtosis</b>", "<b>Bias</b>"]
    assert parts[0].layout.xaxis.range == (-0.5, 0.5)


def test_each_column_of_histograms_keeps_the_names_of_its_rows():
    scores = pd.DataFrame(
        {"item": item, "judge": name, "scale": scale, "score": item % 3 + 1}
        for name in NAMES
        for scale in ("1-3", "1-5")
        for item in range(30)
    )
    parts = for_phone(restore(snapshot(charts.distribution_chart(read_study(scores)))))

    for column, part in enumerate(parts):
        (titles,) = (t for t in part.data if t.type == "scatter" and "<b>" in str(t.text))
        low, high = part.layout.xaxis.range
        assert (list(titles.x), low < column < high) == ([column, column], True)
    assert len(parts) == 2
