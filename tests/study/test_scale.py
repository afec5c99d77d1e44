import numpy as np
import pytest

from judgeviz import Condition, InputError, Scale


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1-5", "1 2 3 4 5"),
        ("-2-2", "-2 -1 0 1 2"),
        ("-3--1", "-3 -2 -1"),
        ("1-2:0.5", "1 1.5 2"),
        ("0-0.3:0.1", "0 0.1 0.2 0.3"),
        ("low,mid,high", "low mid high"),
        ("0,1,3", "0 1 3"),
    ],
)
def test_a_scale_is_spelled_as_it_was_written(text, names):
    scale = Scale.parse(text)
    assert (str(scale), scale.names) == (text, tuple(names.split()))


@pytest.mark.parametrize("typed", [" 1 - 5 ", "1\u20135", "1 to 5", "1,2,3,4,5", "1.0-5.0:1"])
def test_usual_spellings_are_one_scale(typed):
    assert Scale.parse(typed) == Scale(1, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5-1", "lower value to a higher"),
        ("1-5:3", "whole step"),
        ("0-1001", "limit of 1,001"),
        ("0-1:0.0000001", "limit of 1,001"),
        ("a,,b", "empty or repeated"),
        ("good,Good", "empty or repeated"),
        ("five", "is not a scale"),
    ],
)
def test_a_bad_scale_names_its_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        Scale.parse(text)


def test_a_decimal_comma_in_the_step_makes_no_labels():
    assert Scale.parse("1-5:0,5") == Scale(1, 5, 0.5)


def test_edges_fall_in_the_upper_bin_and_the_top_in_the_last():
    assert Scale(1, 5).bin(np.array([1, 3.49, 3.5, 5])).tolist() == [0, 2, 3, 4]
    assert Scale.parse("0..1").bin(np.array([0, 0.3, 0.7, 1])).tolist() == [0, 3, 7, 9]


def test_ids_are_stable_distinct_and_safe():
    names = ["a b", "a-b", "../a", "<img src=x>", "\u6a21\u578b", "\u5224\u5b9a"]
    ids = {Condition(name, Scale(1, 5)).id for name in names}
    assert len(ids) == len(names)
    assert all(not set(one) & set("/<> ") and not one.startswith(".") for one in ids)
    # Stored studies and users' scripts hold ids, so this one may never change.
    assert Condition("gpt-4o", Scale(1, 5), temperature=0.7).id == "gpt-4o_1-5_t0.7_a03b8505bd"
