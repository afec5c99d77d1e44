import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from judgeviz import read_study
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side, moves

RANDOM = np.random.default_rng(0)
GOLD = RANDOM.integers(1, 6, 200)
SHARP, BLUNT = (np.clip(GOLD + RANDOM.integers(-s, s + 1, (2, 200)), 1, 5) for s in (1, 3))


def side(runs, gold=GOLD, ids=None, name="", **columns):
    table = {f"score_{run + 1}": scores for run, scores in enumerate(runs)}
    table |= {"item": range(len(runs[0])) if ids is None else ids, "judge": "j", **columns}
    table |= {} if gold is None else {"gold": gold}
    study = read_study(pd.DataFrame(table), scale="1-5")
    return Side(study, study.conditions[0], name)


def sides(study):
    return [Side(study, condition, condition.judge) for condition in study.conditions]


def by_name(contest):
    return {found.metric.name: found for found in contest.differences}


def test_differences_match_other_libraries():
    contest = HeadToHead(side(SHARP, name="sharp"), side(BLUNT, name="blunt"))
    measures = {
        "spearman": lambda runs: stats.spearmanr(runs.mean(0), GOLD).statistic,
        "mae": lambda runs: np.abs(runs.mean(0) - GOLD).mean(),
        "bias": lambda runs: (runs.mean(0) - GOLD).mean(),
        "self_alpha": lambda runs: krippendorff.alpha(runs, level_of_measurement="ordinal"),
        "kurtosis": lambda runs: stats.kurtosis(runs.ravel()),
        "top_share": lambda runs: np.bincount(runs.ravel()).max() / runs.size,
        "utilization": lambda runs: np.exp(
            stats.entropy(np.bincount(runs.ravel())) - stats.entropy(np.bincount(GOLD))
        ),
    }
    found = by_name(contest)
    assert {name: figure.gap.value for name, figure in found.items()} == pytest.approx(
        {name: measure(SHARP) - measure(BLUNT) for name, measure in measures.items()}
    )
    assert contest.headline == "sharp follows gold better than blunt."
    assert found["mae"].reading == "A is better"
    assert HeadToHead(contest.b, contest.a).headline == contest.headline


def test_the_interval_is_the_paired_one_whatever_order_the_items_are_in():
    """B is A but for a few items, so an unpaired interval would be several times as wide."""
    changed = np.where(np.arange(200) % 5, SHARP, BLUNT)
    b = side(np.c_[changed, [1, 1]], np.r_[GOLD, 1], [*range(1, 201), 0])
    contest = HeadToHead(side(SHARP, ids=range(1, 201)), b)

    errors = [np.abs(runs.mean(0) - GOLD) for runs in (SHARP, changed)]
    gap = by_name(contest)["mae"].gap
    assert (gap.low, gap.high) == pytest.approx(
        stats.ttest_rel(*errors).confidence_interval(), abs=0.012
    )
    assert (
        "Paired on 200 common items, with 2 runs each. Left out: 0 that only"
        in contest.pairing.basis
    )


def test_more_runs_give_no_advantage():
    contest = HeadToHead(side(BLUNT), side(BLUNT[:1]))
    assert contest.main.gap.to_dict() == {"value": 0, "low": 0, "high": 0}
    assert "indistinguishable" in contest.headline
    assert len(moves(contest).items) == 0


def test_studies_with_no_item_in_common_are_compared_unpaired():
    contest = HeadToHead(side(SHARP), side(BLUNT, ids=range(1000, 1200)))
    errors = [np.abs(runs.mean(0) - GOLD) for runs in (SHARP, BLUNT)]
    gap = by_name(contest)["mae"].gap
    expected = stats.ttest_ind(*errors, equal_var=False).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(expected, abs=0.02)
    assert contest.pairing.basis.startswith("Not paired")
    assert moves(contest) is None


def test_copies_in_a_group_do_not_narrow_the_interval():
    def width(copies, **columns):
        both = (side(np.tile(r, copies), np.tile(GOLD, copies), **columns) for r in (SHARP, BLUNT))
        gap = HeadToHead(*both).main.gap
        return gap.high - gap.low

    assert width(4, group=np.tile(np.arange(200), 4)) == pytest.approx(width(1), rel=0.15)


def test_gold_is_borrowed_and_a_change_of_gold_or_text_is_said():
    borrowed = HeadToHead(side(SHARP, gold=None), side(BLUNT))
    assert borrowed.main.a.value == pytest.approx(stats.spearmanr(SHARP.mean(0), GOLD).statistic)

    revised = np.r_[GOLD[:3] % 5 + 1, GOLD[3:]]
    a, b = side(SHARP, text="x"), side(SHARP, revised, text=["y"] * 2 + ["x"] * 198)
    assert HeadToHead(a, b).pairing.basis.endswith(
        'less the 3 on which it differs much. 2 items with the same id differ in "text".'
    )


def test_items_move_by_their_place_on_the_scale(read):
    rows = ["p,a,1-5,1", "q,a,1-5,3", "r,a,1-5,5", "p,b,0-4,1", "q,b,0-4,2", "r,b,0-4,1"]
    contest = HeadToHead(*sides(read("\n".join(["item,judge,scale,score", *rows]))))
    assert moves(contest).table().to_numpy().tolist() == [["r", "5", "1", 3], ["p", "1", "1", -1]]
    assert "Without gold" in contest.headline
    assert not {"mae", "mean", "top_share"} & set(by_name(contest))


def test_labels_with_no_order_are_compared_by_accuracy(read):
    rows = [
        "p,a,cat,cat",
        "q,a,dog,dog",
        "r,a,dog,dog",
        "p,b,cat,cat",
        "q,b,cat,dog",
        "r,b,dog,dog",
    ]
    contest = HeadToHead(*sides(read("\n".join(["item,judge,score,gold", *rows]), nominal=True)))
    assert (contest.main.metric.name, contest.main.gap.value) == ("balanced_accuracy", 0.25)
    assert moves(contest).table().to_numpy().tolist() == [["q", "dog", "cat", "dog"]]


@pytest.mark.parametrize(("score", "said"), [("4", "gives only one score"), ("n/a", "no scores")])
def test_a_judge_that_cannot_be_ranked_is_not_called_indistinguishable(read, score, said):
    rows = [
        f"{i},{judge},{given},{i}" for i in range(1, 6) for judge, given in (("a", i), ("b", score))
    ]
    contest = HeadToHead(*sides(read("\n".join(["item,judge,score,gold", *rows]))))
    assert said in contest.headline
    assert contest.to_frame()["Reading"][0] == "cannot be compared"


def test_gold_that_does_not_vary_makes_no_two_judges_indistinguishable():
    contest = HeadToHead(*(side(runs, np.full(200, 3)) for runs in (SHARP, BLUNT)))
    assert "cannot be compared" in contest.headline
