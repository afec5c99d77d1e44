"""Common items and equal runs, and what is left out to keep them."""

import numpy as np

from judgeviz.study.pairing import common_items, evenly_repeated, pair, pairings, with_equal_runs
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


def scores(items, runs=1):
    item = np.repeat(items, runs)
    run = np.tile(np.arange(runs), len(items))
    return Ratings(Scale(0, 9), 1000, item, run, run.astype(float))


def test_a_thin_step_is_left_out_and_the_rest_keep_their_items():
    steps = {"clean": scores(range(200)), "last": scores(range(4))}
    steps |= {rate: scores(range(30)) for rate in (0.1, 0.25, 0.5)}
    paired = pair(steps, None, needs="clean")
    assert (list(paired.scores), paired.size) == (["clean", 0.1, 0.25, 0.5], 30)
    assert paired.left_out == ["last"]


def test_a_small_rerun_meets_the_others_apart():
    given = {"a": scores(range(500)), "b": scores(range(490)), "rerun": scores(range(40))}
    main, apart = pairings(given, None)
    assert (list(main.scores), main.size, main.left_out) == (["a", "b"], 490, ["rerun"])
    assert (list(apart.scores), apart.size) == (["a", "b", "rerun"], 40)


def test_a_dozen_items_of_one_judge_do_not_shrink_the_only_other():
    main, apart = pairings({"full": scores(range(500)), "thin": scores(range(12))}, None)
    assert (list(main.scores), main.size, apart.size) == (["full"], 500, 12)


def test_two_that_share_thirty_items_are_paired_and_two_that_share_a_few_are_not():
    assert pair({"a": scores(range(100)), "b": scores(range(70, 170))}, None).size == 30
    assert pair({"a": scores(range(100)), "b": scores(range(71, 171))}, None).size == 0


def test_each_item_counts_its_fewest_runs_the_earliest_first():
    paired = pair({"three": scores(range(40), 3), "two": scores(range(40), 2)}, None)
    assert (paired.runs, paired.runs_were_cut) == (2, True)
    assert set(paired.scores["three"].value) == {0, 1}
    assert len(paired.all_runs["three"]) == 120


def test_cutting_runs_keeps_both_orders_of_a_pair():
    twice, once = (Ratings.of_orders(*[scores(range(40), runs)] * 2) for runs in (2, 1))
    cut = pair({"twice": twice, "once": once}, None).scores["twice"]
    assert [len(order) for order in cut.by_order()] == [40, 40]


def test_a_judge_that_shares_nothing_is_left_out_even_if_it_is_the_fullest():
    given = {"alone": scores(range(100, 600)), "a": scores(range(12)), "b": scores(range(12))}
    paired = pair(given, None)
    assert (list(paired.given), paired.size, paired.left_out) == (["a", "b"], 12, ["alone"])
    assert pair(given, None, needs="alone").size == 0


def test_one_judge_alone_keeps_its_items():
    assert pair({"only": scores(range(12))}, None).size == 12


def test_two_sides_have_common_items_by_the_rule_that_pairs_them():
    first = scores(range(100))
    for start, size in [(70, 100), (71, 100), (90, 20), (91, 20), (100, 5)]:
        second = scores(range(start, start + size))
        common = common_items(first.covered, second.covered)
        assert (0 if common is None else common.sum()) == pair({"a": first, "b": second}, None).size


def test_sides_with_other_items_keep_the_runs_of_the_one_with_fewest():
    old, new = with_equal_runs(scores(range(40), 5), scores(range(40, 60), 2))
    assert (len(old), len(new), set(old.value)) == (80, 40, {0, 1})


def test_items_with_fewer_runs_than_most_are_left_out_of_even_repeats():
    five = scores(range(10), 5)
    asked = np.array([5, 5, 3, 3, 3, 3, 2, 1, 1, 1])
    even = evenly_repeated(five.keep(five.coder < asked[five.item]))
    assert list(even.counts[:10]) == [3, 3, 3, 3, 3, 3, 0, 0, 0, 0]


def test_a_few_items_that_are_judged_every_day_stay_a_few():
    responses = np.r_[np.arange(100), np.tile(np.arange(12), 75)]
    given = {"full": scores(range(100)), "thin": scores([*range(12), *range(100, 280)])}
    main, apart = pairings(given, responses[: given["full"].study_size])
    assert (main.size, main.left_out, apart.size) == (100, ["thin"], 12)
