"""Which items are wrong, worked out on paper."""

import pandas as pd
import pytest

import judgeviz
from judgeviz.analysis.errors.items import wrong_items

# Each item's runs and ratings, and whether the judge has it wrong.
CASES = {
    "1-5": [
        ([3, 3], [3, 3], False),
        ([3, 4], [3, 3], False),
        ([2, 4], [3, 3], False),
        ([4, 4], [3, 4], False),
        ([4, 4], [3, 3], True),
        ([1, 2], [5, 5], True),
    ],
    "fail,pass": [
        (["pass", "pass"], ["pass", "pass"], False),
        (["fail", "fail"], ["fail", "fail"], False),
        (["fail", "fail"], ["pass", "fail"], False),
        (["pass", "fail"], ["pass", "pass"], True),
        (["pass", "pass"], ["fail", "fail"], True),
    ],
}


def study_of(scale, runs):
    columns = ["score_1", "score_2", "gold_1", "gold_2"]
    rows = [[*run, *gold] for run, (_, gold, _) in zip(runs, CASES[scale], strict=True)]
    table = pd.DataFrame(rows, columns=columns).rename(index="q{}".format)
    return judgeviz.read_study(table.reset_index(names="item"), scale=scale, gold_scale=scale)


@pytest.mark.parametrize("scale", CASES)
def test_the_wrong_items_are_those_that_a_copy_of_gold_fixes(scale):
    judged, copied = (study_of(scale, [case[side] for case in CASES[scale]]) for side in (0, 1))
    expected = [f"q{at}" for at, (*_, wrong) in enumerate(CASES[scale]) if wrong]
    listed = judged.items.index[wrong_items(judged, judged.conditions[0])].tolist()
    assert listed == expected[::-1]  # The furthest from gold is first.
    for old, new, key in ((judged, copied, "fixed"), (copied, judged, "broken")):
        (compared,) = judgeviz.compare_studies(old, new)
        assert sorted(compared.to_dict()[key]) == expected
