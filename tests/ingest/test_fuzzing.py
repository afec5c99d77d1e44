"""The first cases of `python -m benchmarks.fuzz`, which runs for minutes."""

from collections import Counter

from tests.support.fuzz import try_answer, try_file


def test_a_damaged_file_is_read_or_refused_in_words(tmp_path):
    outcomes = Counter(try_file(seed, tmp_path) for seed in range(50))
    assert min(outcomes["read"], outcomes["refused"]) > 8


def test_any_answer_has_a_score_on_the_scale_or_a_reason():
    for seed in (*range(1000), *range(20_500, 20_520)):  # One of the last loops with no space.
        try_answer(seed)
