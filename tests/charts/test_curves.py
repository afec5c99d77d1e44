import pandas as pd

from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves


def series(name, ranges, style=0):
    rows = pd.DataFrame({"scale": ranges, "position": 0.5})
    colour = theme.JUDGE_COLOURS[style % len(theme.JUDGE_COLOURS)]
    return Series(name, rows, "scale", "position", colour, style)


def test_a_range_that_only_a_later_judge_has_takes_its_place_on_the_axis():
    lines = [series("a", ["1-5", "0-9", "1-100"]), series("b", ["1-3", "1-5", "1-7", "1-100"])]
    order = list(curves([Plot("", "", lines)]).layout.xaxis.categoryarray)

    for line in lines:
        assert [name for name in order if name in set(line.rows["scale"])] == list(
            line.rows["scale"]
        )


def test_the_lines_of_33_judges_differ_without_their_colours():
    figure = curves([Plot("", "", [series(str(n), ["1-5", "0-9"], n) for n in range(33)])])
    assert len({(line.marker.symbol, line.line.dash) for line in figure.data}) == 33
