import pandas as pd
import pytest

from judgeviz import InputError, corrected_mean, diagnose
from judgeviz.analysis.distributions import confusion, distribution, item_table
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.study.slices import slices

SCORES = """item,score_1,score_2,gold,topic
a,4,4,1,x
b,4,5,100,x
c,2,error,30,y
d,1,1,,y
"""


@pytest.fixture
def study(read):
    return read(SCORES, scale="1-5", gold_scale="0-100")


def test_a_histogram_has_every_level_and_only_matched_items(study):
    histogram = distribution(study, study.conditions[0])
    assert histogram.counts.tolist() == [0, 1, 0, 3, 1]
    assert histogram.gold_counts.tolist() == [1, 1, 0, 0, 1]
    assert list(study.items.index[histogram.items_at(3)]) == ["a", "b"]


def test_coarse_gold_is_spread_over_a_fine_scale(read):
    study = read("score,gold\n15,1\n", scale="1-100", gold_scale="1-5")
    assert distribution(study, study.conditions[0]).gold_shares.tolist() == [0.05] * 20 + [0] * 80


def test_a_slice_keeps_its_own_items(study):
    sliced = study.where("topic", ["y"])
    assert distribution(sliced, study.conditions[0]).counts.tolist() == [0, 1, 0, 0, 0]


def test_a_confusion_cell_lists_its_items(study):
    table = confusion(distribution(study, study.conditions[0]).matched)
    assert (table.gold_names[0], table.counts.sum(), table.counts[0, 3]) == ("0\u201319", 3, 1)
    assert list(study.items.index[table.items_at(0, 3)]) == ["a"]


def test_an_items_row_says_why_a_run_is_unscored(study):
    (row,) = item_table(study, study.conditions[0], [2]).to_numpy().tolist()
    assert row == ["c", "2, unscored: the cell marks an error", "30", "y"]


def test_columns_slice_by_value_by_quarter_or_not_at_all():
    assert list(slices(pd.Series(["10", "9", None], dtype="str")).cat.categories) == [
        "9",
        "10",
        "(empty)",
    ]
    quarters = slices(pd.Series(range(1, 101)).astype("str")).value_counts(sort=False)
    assert quarters.to_dict() == dict.fromkeys(["1 to 25", "26 to 50", "51 to 75", "76 to 100"], 25)
    assert slices(pd.Series(["a long text " * 10, "b"])) is None


def test_quarters_of_large_numbers_stay_apart():
    days = slices(pd.Series(range(20240101, 20240129)).astype("str")).value_counts(sort=False)
    assert (days.index[0], days.tolist()) == ("20240101 to 20240107", [7] * 4)


def test_a_wrong_column_to_slice_by_is_refused_alike_everywhere(study):
    for sliced in (diagnose(study).alignment, lambda by: corrected_mean(study, by=by)):
        with pytest.raises(InputError, match=r'no column "theme"\. They have: topic\.'):
            sliced("theme")


def test_exported_text_cannot_run_as_a_formula():
    exported = spreadsheet(pd.DataFrame({"=a": ["=1+1", "@x", "-2+3", "-2", "plain"]}))
    assert exported.decode("utf-8-sig").split() == ["'=a", "'=1+1", "'@x", "'-2+3", "-2", "plain"]
