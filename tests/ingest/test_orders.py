"""Pairs that were shown in both orders, in a script's own words."""

import pytest

from judgeviz import UnsureError

# The judge holds to a on p and to b on q, takes whichever is first on r, and once ties on s.
SHOWN = {"p": ("A", "B"), "q": ("B", "A"), "r": ("A", "A"), "s": ("Tie", "B")}
TURNED = {"p": ("A", "A"), "q": ("B", "B"), "r": ("A", "B"), "s": ("Tie", "A")}
RIGHT = {"ab": ["a", "b", "a", "tie"], "ba": ["a", "b", "b", "a"]}


def pairs(title="order", orders=("original", "swapped"), **columns):
    rows = [
        ",".join([pair, order, *(cells[pair][at] for cells in columns.values())])
        for pair in SHOWN
        for at, order in enumerate(orders)
    ]
    return "\n".join([",".join(["pair_id", title, *columns]), *rows])


def verdicts(study):
    by_condition = study.decisions.groupby("condition", observed=True)["score"]
    return {
        c.settings["order"]: [c.scale.name_of(s).lower() for s in by_condition.get_group(c.id)]
        for c in study.conditions
    }


@pytest.mark.parametrize(
    ("title", "orders"),
    [
        ("order", ("original", "swapped")),
        ("presentation_order", ("Forward", "Reverse")),
        ("position", ("A-B", "B-A")),
        ("is_swapped", ("False", "True")),
    ],
)
def test_it_is_asked_whether_a_verdict_names_a_position_or_a_response(read, title, orders):
    for choice, cells in enumerate((SHOWN, TURNED)):
        content = pairs(title, orders, winner=cells)
        with pytest.raises(UnsureError, match='What is "A" in "winner"') as asked:
            read(content)
        assert verdicts(read(content, **asked.value.choices[choice].options)) == RIGHT


@pytest.mark.parametrize("orders", [("normal", "flipped"), ("ab", "ba")])
@pytest.mark.parametrize(
    "columns",
    [
        {"shown_winner": SHOWN},
        {"canonical_winner": TURNED},
        {"winner": SHOWN, "canonical_winner": TURNED},
        {"winner": TURNED, "slot_choice": SHOWN},
    ],
)
def test_a_name_settles_it_and_a_verdict_counts_once(read, orders, columns):
    assert verdicts(read(pairs(orders=orders, **columns))) == RIGHT


def test_beside_ab_and_ba_a_verdict_names_the_response_unless_the_scale_says_otherwise(read):
    assert verdicts(read(pairs(orders=("ab", "ba"), winner=TURNED))) == RIGHT
    shown = pairs(orders=("ab", "ba"), winner=SHOWN)
    assert verdicts(read(shown, scale="first,tie,second")) == RIGHT


def test_gold_names_the_response_in_both_orders(read):
    gold = {pair: (side, side) for pair, side in zip(SHOWN, "ABBA", strict=True)}
    study = read(pairs(winner=SHOWN, human=gold), scale="first,tie,second")
    assert verdicts(study) == RIGHT
    (scale,) = study.gold_scales.values()
    assert [scale.name_of(score).lower() for score in study.gold["score"]] == [*"abba"]


def test_rows_whose_sides_swap_too_are_not_turned_back(read):
    sides = {"model_a": ("owl", "elk"), "model_b": ("elk", "owl")}
    study = read(pairs(winner=SHOWN, **{t: dict.fromkeys(SHOWN, s) for t, s in sides.items()}))
    assert (len(study.items), [dict(c.settings) for c in study.conditions]) == (8, [{}])


def test_a_scale_that_only_lists_the_labels_settles_nothing(read):
    assert verdicts(read(pairs(shown_winner=SHOWN), scale="A,Tie,B")) == RIGHT
    with pytest.raises(UnsureError, match="both orders"):
        read(pairs(winner=SHOWN), scale="A,Tie,B")


def test_a_person_in_the_judge_column_is_turned_back_too(read):
    judged = pairs(judge=dict.fromkeys(SHOWN, ("owl", "owl")), shown_winner=SHOWN)
    study = read(judged + "\np,swapped,human,B\nq,swapped,human,A")
    (scale,) = study.gold_scales.values()
    assert [scale.name_of(score) for score in study.gold["score"]] == ["a", "b"]
