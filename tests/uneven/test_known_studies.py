"""Simulated studies in tests/data/studies, each of which once gave a wrong result."""

from pathlib import Path

import pandas as pd
import pytest

import judgeviz

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def study(name):
    return judgeviz.read_study(STUDIES / f"{name}.csv")


def test_a_noise_step_with_four_items_leaves_the_others_their_thirty():
    diagnosis, short = judgeviz.diagnose(study("noisy")), "judge == 'acme-large'"
    short += " and label.str.contains('short')"
    assert diagnosis.slopes().query(short)[["items", "verdict"]].values.tolist() == [
        [30, "responds"]
    ]
    assert len(diagnosis.responses().query(short)) == 4


@pytest.mark.parametrize("without", [[], ["gold"]])
def test_a_judge_whose_scores_halve_responds_to_noise(without):
    table = pd.read_csv(STUDIES / "drops.csv").drop(columns=without)
    slopes = judgeviz.diagnose(judgeviz.read_study(table)).slopes()
    assert slopes["verdict"].tolist() == ["responds"]
