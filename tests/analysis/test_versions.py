import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from judgeviz import read_study
from judgeviz.analysis.compare.sentences import revision_sentences
from judgeviz.analysis.compare.versions import held_out, revision, to_work_on

GOLD = np.tile(np.arange(1, 6), 40)
NOISY = (GOLD + np.random.default_rng(0).normal(0, 1.5, 200)).round().clip(1, 5)


def study_of(**versions):
    tables = (
        pd.DataFrame({"item": range(len(s)), "variant": name, "score": s, "gold": GOLD[: len(s)]})
        for name, s in versions.items()
    )
    return read_study(pd.concat(tables), scale="1-5")


def test_an_item_stays_on_its_side_as_the_study_grows():
    small, large = study_of(old=NOISY[:50]), study_of(old=NOISY)
    assert held_out(small).tolist() == held_out(large)[:50].tolist()
    assert 0.4 < held_out(large).mean() < 0.6


def test_a_group_is_held_out_whole():
    study = read_study(
        pd.DataFrame({"item": range(200), "score": NOISY, "group": np.arange(200) // 4})
    )
    assert np.ptp(held_out(study).reshape(-1, 4).astype(int), axis=1).max() == 0


def test_a_version_that_only_learnt_the_shown_items_gains_nothing():
    aside = held_out(study_of(old=NOISY))
    study = study_of(old=NOISY, new=np.where(aside, NOISY, GOLD))
    old, new = sorted(study.conditions, key=lambda c: c.variant != "old")
    found, (wrong, every) = revision(study, old, new), to_work_on(study, old)

    assert (found.change.value, found.held_fixed, found.held_broken, len(found.broken)) == (
        0,
        0,
        0,
        0,
    )
    assert (
        found.fixed.tolist() == sorted(wrong) == np.flatnonzero(~aside & (NOISY != GOLD)).tolist()
    )
    assert not aside[every].any()
    assert "cannot tell" in revision_sentences(found, "old", "new")[0]


def test_a_real_gain_is_measured_on_the_held_out_items():
    study = study_of(old=NOISY, new=GOLD)
    old, new = sorted(study.conditions, key=lambda c: c.variant != "old")
    found, aside = revision(study, old, new), held_out(study)
    assert found.change.value == pytest.approx(1 - spearmanr(NOISY[aside], GOLD[aside]).statistic)
    assert revision_sentences(found, "old", "new")[0] == "new is better than old on held-out items."
