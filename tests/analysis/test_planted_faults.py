"""The quick version of benchmarks/planted.py."""

import pytest

from judgeviz.analysis.scorecard.lines import line_of
from tests.support.planted import FAITHFUL, FAULTS, trial


@pytest.mark.parametrize("seed", range(3))
def test_each_planted_fault_is_found_and_a_faithful_judge_has_none(seed):
    findings, correction = trial(seed)
    assert [kind for kind in FAULTS if not {kind, line_of(kind)} <= findings[kind]] == []
    assert findings[FAITHFUL] == set()
    bias, pearson = correction.loc["planted_bias"], correction.loc["pearson"]
    assert abs(bias["after"]) < 0.25 * bias["before"]
    assert pearson["after"] > 0.97 * pearson["before"]
