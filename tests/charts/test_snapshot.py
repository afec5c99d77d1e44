import json

import pytest

from judgeviz import InputError
from judgeviz.analysis.distributions import confusion, distribution
from judgeviz.charts.confusion import confusion_matrix
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.charts.phone import is_wide
from judgeviz.charts.snapshot import in_parts, restore, snapshot


def test_a_chart_comes_back_as_it_was_drawn(read):
    study = read("item,judge,score,gold\n1,<i>,1,2\n2,<i>,5,4\n3,<i>,5,5\n")
    shown = distribution(study, study.conditions[0])
    bars = small_multiples([Panel(shown, 0, 0, "<i>")], {"<i>": "#2b7bd0"})
    for figure in (bars, confusion_matrix(confusion(shown.matched), "#2b7bd0", 300)):
        # Against the figure itself: a snapshot that dropped something would drop it both times.
        back = restore(json.loads(json.dumps(snapshot(figure))))
        assert json.loads(back.to_json()) == json.loads(figure.to_json())
    assert restore(snapshot(bars)).layout.yaxis.ticktext == ("0%", "35%", "70%")


def test_a_tall_chart_is_cut_between_its_rows(read):
    study = read("item,score\n1,1\n2,5\n")
    shown = distribution(study, study.conditions[0])
    panels = [Panel(shown, row, 0, "judge") for row in range(5)]
    whole = snapshot(small_multiples(panels, {study.conditions[0].judge: "#2b7bd0"}, 132))
    parts = [restore(part).layout for part in in_parts(whole, 450)]
    assert [part.yaxis.range for part in parts] == [(-400, 0), (-800, -400), (-1000, -800)]
    assert [part.height for part in parts] == [400, 400, 200]
    assert in_parts(whole, 1000) == [whole]
    assert in_parts({"data": 3}, 450) == [{"data": 3}]


@pytest.mark.parametrize(
    ("layout", "wide"),
    [
        ({"xaxis": {"visible": False}}, False),
        ({"xaxis": {"visible": False, "range": [None, "a"]}}, False),
        ({"yaxis": {"ticktext": [1, None]}}, False),
        ({"xaxis": {"visible": False, "range": [0, 5.9]}}, True),
        ({"yaxis": {"ticktext": ["a judge with a long name"]}}, True),
        ({"xaxis2": {"domain": [0.5, 1]}}, True),
    ],
)
def test_any_stored_chart_is_wide_or_not(layout, wide):
    assert is_wide(restore({"data": [], "layout": layout})) is wide


def test_what_would_fetch_is_left_out():
    stored = {
        "data": [{"type": "image", "source": "x.png"}, {"type": "scattermap"}, {"type": "bar"}],
        "layout": {
            "images": [{"source": "x.png"}],
            "template": {"layout": {"images": [{"source": "x.png"}]}},
            "updatemenus": [{"buttons": [{"args": ["images[0].source", "x.png"]}]}],
            "map": {"style": "x.png"},
        },
    }
    figure = restore(stored)
    assert [trace.type for trace in figure.data] == ["bar"]
    assert "x.png" not in figure.to_json()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<b>a</b><br>b", "<b>a</b><br>b"),
        ('<span style="color:rgb(1, 2, 3)">a</span>', '<span style="color:rgb(1, 2, 3)">a</span>'),
        ('<a href="x">a</a>', '&lt;a href="x">a&lt;/a>'),
        ('<span style="fill:url(x)">', '&lt;span style="fill:url(x)">'),
        ('<b style="fill:url(x)">', '&lt;b style="fill:url(x)">'),
        ("<%{text}>", "&lt;%{text}>"),
    ],
)
def test_only_plain_markup_stays_markup(text, shown):
    stored = {"data": [{"hovertext": [text]}], "layout": {"annotations": [{"text": text}]}}
    figure = restore(stored)
    assert figure.data[0].hovertext[0] == figure.layout.annotations[0].text == shown


@pytest.mark.parametrize(
    "stored",
    [
        {},
        {"data": [3], "layout": {}},
        {"data": [], "layout": {"height": "tall"}},
        {"data": [{"no": 1}], "layout": {}},
    ],
)
def test_a_damaged_chart_is_said_to_be(stored):
    with pytest.raises(InputError, match="damaged"):
        restore(stored)
