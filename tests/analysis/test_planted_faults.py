"""The quick version of benchmarks/planted.py."""

import pytest

from benchmarks.planted import FAITHFUL, FAULTS, trial


@pytest.mark.parametrize("seed", range(3))
def test_each_planted_fault_is_found_and_a_faithful_judge_has_none(seed):
    findings, correction = trial(seed)
    assert [kind for kind in FAULTS if kind not in findings[kind]] == []
    assert findings[FAITHFUL] == set()
    # Gold is coarse, so length keeps a slope of about 0.02 even for a judge that ignores it.
    bias, pearson = correction.loc["length_bias"], correction.loc["pearson"]
    assert bias["before"] - bias["after"] == pytest.approx(0.1, abs=0.02)
    assert pearson["after"] > 0.97 * pearson["before"]
