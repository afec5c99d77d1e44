"""Lopsided, averaged, tied and thin gold: the verdict and the scorecard stay true, and agree."""

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.analysis.errors.pass_marks import trade_off

VERDICTS, SIDES = np.array(["fail", "pass"]), np.array(["a", "b"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def audited(*tables, **reading):
    rows = pd.concat(pd.DataFrame(table).rename_axis("item").reset_index() for table in tables)
    result = judgeviz.audit(judgeviz.read_study(rows, **reading))
    return result.verdicts[0], result.judges[0]


def flipped(random, truth, share):
    return np.where(random.random(len(truth)) < share, 1 - truth, truth)


def graded(random, quality, spread):
    return np.round(quality + random.normal(0, spread, len(quality))).clip(1, 5)


def test_in_both_orders_the_better_answer_may_always_be_called_a(random):
    given = SIDES[flipped(random, np.zeros(200, int), 0.05)]
    verdict, judge = audited(*({"order": o, "verdict": given, "gold": "a"} for o in ("ab", "ba")))
    assert (verdict.best, verdict.ranking.floor) == (judge.condition.id, 0.5)
    assert judge.scorecard["agreement"].status == "pass"


def test_in_one_order_such_labels_test_nothing(random):
    given = SIDES[flipped(random, np.zeros(200, int), 0.05)]
    verdict, _ = audited({"verdict": given, "gold": "a"}, scale="a,b")
    assert (verdict.best, verdict.recommendation.ground) == (None, "no_variation")


def test_one_order_cannot_show_that_the_other_gives_the_same(random):
    truth = random.integers(0, 2, 1500)
    given = SIDES[flipped(random, truth, 0.3)]
    _, judge = audited({"order": "ab", "verdict": given, "gold": SIDES[truth]})
    assert judge.scorecard["range"].status == "unchecked"


def test_a_judge_that_fails_to_agree_is_not_recommended_however_many_items(random):
    truth = random.integers(0, 2, 3000)
    verdict, judge = audited(
        {"score": VERDICTS[flipped(random, truth, 0.44)], "gold": VERDICTS[truth]}
    )
    assert verdict.ranking.ranks[0].beats_chance
    assert (verdict.best, judge.findings[0].kind) == (None, "uninformative")


def test_a_thin_rival_does_not_put_a_well_measured_judge_in_doubt():
    random = np.random.default_rng(1)
    gold = random.integers(1, 6, 1000)
    full = {"judge": "full", "score": graded(random, gold, 2.2), "gold": gold}
    thin = {"judge": "thin", "score": random.integers(1, 6, 30), "gold": gold[:30]}
    verdict, judge = audited(full, thin, scale="1-5")
    assert verdict.best == judge.condition.id
    assert "on the 1,000 items that it scored" in verdict.figure


def test_a_judge_that_skips_most_items_is_not_recommended_for_the_rest():
    gold = np.tile([1, 2, 3, 4, 5], 60)
    given = np.where(np.arange(300) < 45, gold.astype(str), "error")
    verdict, _ = audited({"score": given, "gold": gold}, scale="1-5")
    assert verdict.best is None
    assert "It gives no score 85% of the time." in verdict.message
    assert "counted as guesses, it is 0.15" in verdict.message


def test_averaged_labels_do_not_convict_a_judge_of_the_raters_own_favourite(random):
    quality = random.normal(4.2, 0.3, 800)
    judge, *raters = (graded(random, quality, 1.4) for _ in range(6))
    table = {"score": judge, "gold": np.mean(raters, axis=0)}
    _, judge = audited(table, scale="1-5", gold_scale="1-5")
    assert judge.gold.favourites.excess.low > 0.15
    assert judge.scorecard["scale"].status == "unclear"


def test_a_judge_is_not_blamed_for_the_raters_even_splits(random):
    truth = random.integers(0, 2, 600)
    one, other = (VERDICTS[flipped(random, truth, 0.18)] for _ in range(2))
    _, judge = audited({"score": one, "gold_1": one, "gold_2": other})
    assert judge.metrics["false_pass"].low > 0.1
    assert judge.findings == []


def test_three_labels_do_not_excuse_a_judge_with_one_answer():
    _, judge = audited({"score": "pass", "gold": ["pass"] * 3 + [None] * 297}, scale="fail,pass")
    assert [finding.kind for finding in judge.findings] == ["collapsed"]


def test_who_wrote_the_answer_says_nothing_of_length_and_looks(random):
    gold = random.integers(1, 6, 400)
    table = {"score": graded(random, gold, 0.4), "gold": gold, "system": ["x", "y"] * 200}
    assert audited(table, scale="1-5")[1].scorecard["surface"].status == "unclear"


def test_a_slice_that_may_be_luck_is_not_ruled_out(random):
    truth = np.tile([0, 1], 300)
    wrong = np.isin(np.arange(600), [*range(5), *range(100, 124)])
    topics = ["law"] * 12 + list(random.choice(list("abcdefgh"), 588))
    _, judge = audited({"score": VERDICTS[truth ^ wrong], "gold": VERDICTS[truth], "topic": topics})
    assert (judge.scorecard["agreement"].status, judge.findings) == ("unclear", [])


def test_pass_marks_follow_a_criterion_on_which_lower_is_better(random):
    gold = random.integers(1, 6, 300)
    table = {"score": np.clip(gold - 1, 1, 5), "gold": gold}
    _, judge = audited(table, scale="1-5", lower_is_better="all")
    _, cut = audited(table, scale="1-5", lower_is_better="all", pass_at=2)

    rows = {row["mark"]: row for row in trade_off(judge.sample, judge.ratings, 2, True)}

    assert list(rows) == [1, 2, 3, 4]
    assert rows[2]["false_pass"].value == pytest.approx((gold == 3).sum() / (gold >= 3).sum())
    assert rows[2]["false_pass"] == cut.metrics["false_pass"]
