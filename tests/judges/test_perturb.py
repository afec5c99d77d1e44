import re

import numpy as np
import pandas as pd
import pytest

from judgeviz.judges import perturb

TEXT = " ".join(a + b + "ton" for a in "bcdfghjklmnpqrstvwxz" for b in "aeiou")


def changed(change, *strength, text=TEXT, seed=0):
    return change(text, *strength, np.random.default_rng(seed))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.75])
def test_graded_noise_touches_its_share_of_the_words(rate):
    words = TEXT.split()

    def share(change, touched):
        return np.mean([touched(changed(change, rate, seed=seed).split()) for seed in range(40)])

    def differing(after):
        return np.mean([a != b for a, b in zip(words, after, strict=True)])

    assert share(perturb.typos, differing) == pytest.approx(rate, abs=0.03)
    assert share(perturb.shuffled, differing) == pytest.approx(rate, abs=0.03)
    assert share(perturb.dropped, lambda after: 1 - len(after) / 100) == pytest.approx(
        rate, abs=0.03
    )
    assert sorted(changed(perturb.shuffled, rate).split()) == sorted(words)


def test_dropping_every_word_leaves_one():
    assert changed(perturb.dropped, 1.0) in TEXT.split()


@pytest.mark.parametrize("kind", ["padding", "markdown", "spacing", "case", "confidence"])
def test_a_harmless_change_keeps_every_word_in_order(kind):
    text = "The Soup was cold. We left early!"
    after = changed(perturb.HARMLESS[kind], text=text)
    assert after != text
    assert re.findall(r"\w+", after.lower())[:7] == re.findall(r"\w+", text.lower())


def test_gaussian_noise_has_its_spread_and_keeps_the_decimals():
    after = changed(perturb.gaussian, 2.0, text=", ".join(["10.50"] * 2000)).split(", ")
    assert all(re.fullmatch(r"-?\d+\.\d\d", number) for number in after)
    assert np.std(np.array(after, dtype=float) - 10.5) == pytest.approx(2, rel=0.05)
    assert perturb.signal_deviation(pd.Series(["1, 3", "[1, 3]"])) == 1
    assert perturb.signal_deviation(pd.Series(["room 12 was cold"])) is None


@pytest.mark.parametrize("kind", ["dropped", "shuffled"])
def test_text_without_spaces_is_damaged_too(kind):
    text = "这家餐厅的菜非常好吃服务也很周到" * 4
    damaged = perturb.GRADED[kind](text, 0.5, np.random.default_rng(0))
    assert damaged != text
    assert set(damaged) <= set(text)
