import krippendorff
import numpy as np
import pytest

from judgeviz import InputError, krippendorff_alpha
from judgeviz.stats import alpha as alpha_module
from judgeviz.stats.resampling import Resampler, _weights

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
EXAMPLE = """
    1 2 3 3 2 1 4 1 2 . . .
    1 2 3 3 2 2 4 1 2 5 . 3
    . 3 3 3 2 3 4 2 2 5 1 .
    1 2 3 3 2 4 4 1 2 5 1 .
"""


def table_with_gaps(seed):
    random = np.random.default_rng(seed)
    items, coders, levels = random.integers(8, 80), random.integers(2, 7), random.integers(2, 30)
    truth = random.integers(levels, size=(items, 1))
    table = np.abs(truth + random.integers(-2, 3, size=(items, coders))) / random.choice([1, 2, 3])
    table[random.random(table.shape) < random.uniform(0, 0.4)] = np.nan
    return table


@pytest.mark.parametrize(
    ("level", "published"), list(zip(LEVELS, [0.743421, 0.815388, 0.849107, 0.797403], strict=True))
)
def test_krippendorffs_own_example(level, published):
    table = np.array([line.split() for line in EXAMPLE.replace(".", "nan").strip().splitlines()])
    assert krippendorff_alpha(table.astype(float).T, level).value == pytest.approx(
        published, abs=1e-6
    )


@pytest.mark.parametrize("level", LEVELS)
def test_alpha_equals_the_krippendorff_package_on_tables_with_gaps(level):
    for table in map(table_with_gaps, range(25)):
        ours = krippendorff_alpha(table, level, resamples=20)
        assert ours.value == pytest.approx(krippendorff.alpha(table.T, level_of_measurement=level))
        pairable = (np.isfinite(table).sum(axis=1) > 1).sum()
        assert ours.items == pairable
        assert (ours.low <= ours.value <= ours.high) == (pairable >= 10)


@pytest.mark.parametrize("level", LEVELS)
def test_each_resample_recomputes_all_of_alpha(level):
    table = table_with_gaps(3)
    item, coder = np.nonzero(~np.isnan(table))
    resampler = Resampler(np.ones(len(table), dtype=bool), seed=1, resamples=5)

    draws = alpha_module.alpha(item, table[item, coder], level, resampler)

    resamples = [np.repeat(table, n.astype(int), axis=0) for n in _weights(len(table), 1, 5).T]
    assert draws == pytest.approx(
        [krippendorff.alpha(t.T, level_of_measurement=level) for t in resamples]
    )


def test_linearised_ordinal_alpha_gives_the_resampled_interval(monkeypatch):
    random = np.random.default_rng(0)
    table = (random.exponential(8, (1500, 1)) + random.normal(0, 4, (1500, 3))).round()
    table[random.random(table.shape) < 0.2] = np.nan
    resampled = krippendorff_alpha(table)

    monkeypatch.setattr(alpha_module, "MOST_PATTERNS", 10)

    assert vars(krippendorff_alpha(table)) == pytest.approx(vars(resampled), abs=0.002)


def test_linearised_ordinal_alpha_moves_with_the_librarys_in_each_resample(monkeypatch):
    random = np.random.default_rng(0)
    table = (random.normal(0, 2, (400, 1)) + random.normal(0, 1.5, (400, 2))).round()
    resampler = Resampler(np.ones(400, dtype=bool), seed=1, resamples=5)
    monkeypatch.setattr(alpha_module, "MOST_PATTERNS", 10)

    draws = alpha_module.alpha(np.arange(400).repeat(2), table.ravel(), "ordinal", resampler)

    resamples = [np.repeat(table, n.astype(int), axis=0) for n in _weights(400, 1, 5).T]
    expected = [krippendorff.alpha(t.T, level_of_measurement="ordinal") for t in resamples]
    assert draws == pytest.approx(expected, abs=0.005)


def test_interval_alpha_is_unmoved_by_a_large_offset():
    table = table_with_gaps(5)
    moved = krippendorff_alpha(table + 1e9, "interval").value
    assert moved == pytest.approx(krippendorff_alpha(table, "interval").value, abs=1e-6)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "table", [np.full((40, 3), 0.1), [[1, np.nan], [np.nan, 2]], np.empty((0, 2))]
)
def test_alpha_is_undefined_without_variation_or_pairs(table, level):
    assert not krippendorff_alpha(table, level).defined


def test_an_unknown_level_is_named():
    with pytest.raises(InputError, match='"rank" is not a level'):
        krippendorff_alpha([[1, 2], [2, 2]], "rank")


@pytest.mark.parametrize("table", [[["cat", "dog"]], [[1, 2], [1]], [1, 2], [[1, np.inf]]])
def test_anything_but_a_table_of_numbers_is_refused(table):
    with pytest.raises(InputError, match="a table of finite numbers"):
        krippendorff_alpha(table)
