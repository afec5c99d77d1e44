"""What a release stored opens whole. tests/data/format_1 was saved from format_1.csv by one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from judgeviz import read_study, save_study

DATA = Path(__file__).parent.parent / "data"


def test_a_study_of_format_1_opens_whole_and_saves_again(tmp_path):
    old = shutil.copytree(DATA / "format_1", tmp_path / "old")
    assert json.loads((old / "manifest.json").read_text())["format"] == 1
    save_study(read_study(old), tmp_path / "new")

    fresh = read_study(DATA / "format_1.csv", scale="1-3")
    for study in (read_study(old), read_study(tmp_path / "new")):
        assert study.conditions == fresh.conditions
        for table in ("items", "decisions", "gold"):
            pd.testing.assert_frame_equal(
                *(getattr(own, table).astype(str) for own in (study, fresh))
            )
        stored = (own.probabilities_of(fresh.conditions[0]).logprobs for own in (study, fresh))
        np.testing.assert_allclose(*stored, rtol=1e-6)
