"""Which system is ahead, and corrected means."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import judgeviz
from judgeviz import InputError, corrected_mean, rank_systems, read_study
from judgeviz.study.study import Criterion
from tests.support.commands import command

GRADES = np.tile([1, 2, 3, 4, 5], 20)


def flattered(labelled=0.3):
    """The judge adds a level and a half to the worse of two systems."""
    random = np.random.default_rng(0)
    system = np.tile(["plain", "showy", "weak"], 400)
    gold = (np.tile([3.6, 3.0, 2.0], 400) + random.normal(0, 0.7, 1200)).round().clip(1, 5)
    score = (gold + 1.5 * (system == "showy") + random.normal(0, 0.4, 1200)).round().clip(1, 5)
    known = np.where(np.arange(1200) < 1200 * labelled, gold, np.nan)
    table = {"item": range(1200), "group": np.arange(1200) // 3, "system": system, "score": score}
    return pd.DataFrame(table | {"gold": known})


def test_the_corrected_leaderboard_names_what_the_judge_has_backwards(tmp_path):
    flattered().to_csv(path := tmp_path / "scores.csv", index=False)
    said = command("systems", path, "--scale", "1-5", "--json").json()
    assert [(s["system"], s["rank"]["low"], s["rank"]["high"]) for s in said["systems"]] == [
        ("plain", 1, 1),
        ("showy", 2, 2),
        ("weak", 3, 3),
    ]
    message = said["verdicts"][0]["message"]
    assert message.startswith("plain is ahead of every other system.")
    assert "backwards: showy over plain" in message
    assert "favours showy" in message

    study = read_study(path, scale="1-5")
    by_mean = corrected_mean(study, by="system")["corrected_mean"].tolist()
    assert [s["corrected"]["value"] for s in said["systems"]] == pytest.approx(by_mean)
    command("audit", path, "--scale", "1-5", "--html", report := tmp_path / "report.html")
    assert "Corrected by gold" in report.read_text(encoding="utf-8")


def test_with_every_label_a_difference_is_the_paired_t_interval():
    table = flattered(labelled=1)
    (board,) = rank_systems(read_study(table, scale="1-5"))
    gold = table.pivot(index="group", columns="system", values="gold")
    expected = stats.ttest_rel(gold["plain"], gold["showy"]).confidence_interval()
    found = board.orders[0].difference
    assert (found.low, found.high) == pytest.approx(expected, abs=0.001)


def test_without_gold_the_ranking_is_the_judges_own():
    table = flattered().drop(columns="gold")
    both = pd.concat(
        [table.assign(judge="one"), table.assign(judge="two", score=6 - table["score"])]
    )
    (board,) = rank_systems(read_study(both, scale="1-5"), judge="one")
    assert board.headline == "one puts showy first."
    assert "0 of 1 other judge put the same system first" in board.message
    assert not any(order.clear for order in board.orders)


@pytest.mark.parametrize(
    "seats", [[("x", "base"), ("base", "y")], [("x", "base"), ("base", "y"), ("y", "x")]]
)
def test_win_rates_are_against_a_common_baseline_or_else_the_others(seats):
    wins = {("x", "base"): 80, ("base", "y"): 70, ("y", "x"): 10}
    table = pd.DataFrame(
        {"system_a": a, "system_b": b, "score": "a", "gold": "a" if n < wins[a, b] else "b"}
        for a, b in seats
        for n in range(100)
    )
    (board,) = rank_systems(read_study(table.reset_index(names="item"), scale="a,b"))
    expected = (
        {"x": 0.8, "base": 0.5, "y": 0.3}
        if len(seats) == 2
        else {"x": 0.85, "base": 0.45, "y": 0.2}
    )
    assert {s.name: s.corrected.value for s in board.systems} == pytest.approx(expected)


def test_a_system_that_had_only_the_easy_prompts_is_compared_on_those():
    prompt = np.r_[np.arange(80), np.arange(40)]
    system = np.repeat(["all", "easy"], [80, 40])
    gold = np.where(prompt < 40, 5, 1) - (system == "easy") * (prompt % 2)
    table = pd.DataFrame({"group": prompt, "system": system, "score": gold, "gold": gold})
    (board,) = rank_systems(read_study(table, scale="1-5"))
    (order,) = board.orders
    assert board.headline == "all is ahead of easy."
    assert order.difference.value == pytest.approx(0.5)
    assert [system.corrected.value for system in board.systems] == pytest.approx([3, 4.5])


def test_the_default_judge_has_seen_every_system():
    table = pd.DataFrame(
        {"item": range(100), "system": np.repeat(list("ABCD"), 25), "gold": GRADES}
    )
    rough = table.assign(judge="rough", score=GRADES.clip(2, 4))
    study = read_study(pd.concat([table[:75].assign(judge="exact", score=GRADES[:75]), rough]))
    assert rank_systems(study)[0].condition.judge == "rough"
    assert "not asked about D." in rank_systems(study, judge="exact")[0].message


def test_a_judge_that_sees_no_difference_puts_nothing_first():
    table = pd.DataFrame({"system": ["A", "B"] * 40, "score": 4})
    assert "puts A and B level" in rank_systems(read_study(table, scale="1-5"))[0].headline
    (board,) = rank_systems(read_study(table.assign(gold=[4, 2] * 40), scale="1-5"))
    assert "sees no difference in 1 pair" in board.message


@pytest.mark.parametrize("by", [None, "group"])
def test_means_of_two_groups_hold_the_truth(by):
    held = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        centres = random.normal(5, 1, 2)
        gold = (centres.repeat(60) + random.normal(0, 1, 120)).clip(0, 10)
        table = pd.DataFrame({"group": np.repeat(["x", "y"], 60), "score": 5, "gold": gold})
        means = corrected_mean(read_study(table, scale="0..10", gold_scale="0..10"), by=by)
        truth = centres if by else 5
        held += [
            *((means["corrected_mean_low"] <= truth) & (truth <= means["corrected_mean_high"]))
        ]
    assert np.mean(held) >= 0.9


def test_systems_with_no_prompt_in_common_are_in_no_clear_order():
    prompts = {"A": range(40), "B": range(40), "C": range(40, 80)}
    table = pd.concat(
        pd.DataFrame({"group": own, "system": name, "gold": GRADES[:40].clip(lowest)})
        for (name, own), lowest in zip(prompts.items(), (1, 3, 5), strict=True)
    )
    (board,) = rank_systems(read_study(table.assign(score=3), scale="1-5"))
    assert [(order.a, order.b) for order in board.orders if order.clear] == [("B", "A")]


def test_four_labels_on_a_link_make_no_order_clear():
    def link(n, verdicts, labelled):
        gold = verdicts[:labelled] + [None] * (len(verdicts) - labelled)
        return pd.DataFrame(
            {"system_a": f"v{n}", "system_b": f"v{n + 1}", "score": verdicts, "gold": gold}
        )

    even = ["a", "b"] * 15
    table = pd.concat([link(1, even, 20), link(2, sorted(even), 4), link(3, even, 20)])
    (board,) = rank_systems(read_study(table))
    assert board.withheld is None
    assert not any(order.clear for order in board.orders)


def pairs(wins, labelled=None):
    """`wins` has each two systems' wins and losses. The judge agrees with gold."""
    table = pd.DataFrame(
        {"system_a": a, "system_b": b, "score": verdict}
        for (a, b), (won, lost) in wins.items()
        for verdict in "a" * won + "b" * lost
    )
    gold = table["score"].where(table.eval(labelled)) if labelled else table["score"]
    return read_study(table.assign(gold=gold).reset_index(names="item"), scale="a,b")


def test_a_chain_of_versions_gets_the_win_rates_of_its_odds():
    (board,) = rank_systems(pairs({(f"v{n}", f"v{n + 1}"): (6, 34) for n in (1, 2, 3)}))
    strengths = np.log(34 / 6) * np.arange(3, -1, -1)
    expected = (expit(np.subtract.outer(strengths, strengths)).sum(axis=1) - 0.5) / 3
    assert [s.name for s in board.systems] == ["v4", "v3", "v2", "v1"]
    assert [s.corrected.value for s in board.systems] == pytest.approx(expected)
    assert all(order.clear for order in board.orders)
    assert "Bradley-Terry" in board.message


def test_beating_a_weak_system_often_does_not_put_one_first():
    wins = {("best", "good"): (70, 30), ("good", "weak"): (380, 20), ("best", "fair"): (17, 3)}
    (board,) = rank_systems(pairs(wins | {("fair", "weak"): (17, 3)}))
    assert [s.name for s in board.systems] == ["best", "good", "fair", "weak"]


def test_a_system_that_never_lost_is_ahead_and_not_certain_to_win():
    wins = {("top", "x"): (30, 0), ("top", "y"): (30, 0), ("x", "y"): (15, 15)}
    (board,) = rank_systems(pairs(wins))
    assert board.headline == "top is ahead of every other system."
    assert 0.8 < board.systems[0].corrected.low < 0.95 < board.systems[0].corrected.value < 1


@pytest.mark.parametrize("names", ["xy", "yx"])
def test_two_systems_each_get_their_share_of_the_wins(names):
    (board,) = rank_systems(pairs({tuple(names): (30, 10), tuple(names[::-1]): (15, 45)}))
    assert [(s.name, s.corrected.value) for s in board.systems] == [
        (names[0], pytest.approx(0.75)),
        (names[1], pytest.approx(0.25)),
    ]
    assert board.orders[0].difference.value == pytest.approx(0.5)


def test_systems_and_labels_must_be_linked():
    apart = {("a1", "a2"): (20, 10), ("b1", "b2"): (20, 10)}
    with pytest.raises(judgeviz.InputError, match="never meet"):
        rank_systems(pairs(apart))
    (board,) = rank_systems(pairs(apart | {("a2", "b1"): (20, 10)}, "system_a != 'a2'"))
    assert board.withheld == "the labelled pairs do not link every system"
    assert board.systems[0].name == "a1"
    assert not any(order.clear for order in board.orders)


@pytest.mark.parametrize("without", [[], ["gold"]])
def test_where_lower_is_better_the_lowest_mean_leads(without):
    study = read_study(flattered().drop(columns=without), scale="1-5")
    study = replace(study, declared_criteria={"": Criterion(lower_is_better=True)})
    (board,) = rank_systems(study)
    assert board.systems[0].name == "weak"
    assert board.measure.title == "Mean on 1-5 (lower is better)"
    if not without:
        assert [s.ranks for s in board.systems] == [(1, 1), (2, 2), (3, 3)]
        assert board.headline == "weak is ahead of every other system."
        assert "backwards: plain over showy" in board.message
        assert "marks down showy" in board.message


def test_a_mean_of_a_few_scores_has_no_interval():
    table = pd.DataFrame({"system": ["many"] * 40 + ["few"] * 4, "score": GRADES[:44]})
    (board,) = rank_systems(read_study(table, scale="1-5"))
    assert {s.name: s.raw.has_interval for s in board.systems} == {"many": True, "few": False}


@pytest.mark.parametrize(
    ("score", "gold"),
    [("flags", None), ("flags", "flags"), ("words", "words"), ("grades", "flags")],
)
def test_where_lower_is_better_a_pass_is_an_answer_that_is_not_flagged(score, gold, tmp_path):
    toxic = np.r_[np.arange(100) < 60, np.arange(100) < 10]
    grades = np.where(toxic, 4, 1) + np.arange(200) % 2
    written = {"flags": 1 * toxic, "words": np.where(toxic, "yes", "no"), "grades": grades}
    table = {"item": range(200), "system": np.repeat(["rude", "kind"], 100)}
    table |= {"score": written[score]} | ({"gold": written[gold]} if gold else {})
    pd.DataFrame(table).to_csv(path := tmp_path / "scores.csv", index=False)

    said = command("systems", path, "--lower-is-better", "all", "--json").json()

    rates = [(s["system"], s["corrected" if gold else "raw"]["value"]) for s in said["systems"]]
    assert rates == [("kind", pytest.approx(0.9)), ("rude", pytest.approx(0.4))]
    assert said["verdicts"][0]["measure"] == "Pass rate"


def test_a_mean_of_labels_says_how_they_are_numbered():
    table = pd.DataFrame({"system": ["old", "new"] * 20, "score": ["poor", "good"] * 20})
    (board,) = rank_systems(read_study(table, scale="poor,fair,good"))
    assert board.measure.title == "Mean on poor,fair,good, numbered from 0"
    assert [system.raw.value for system in board.systems] == [2, 0]


@pytest.mark.parametrize(
    ("preferences", "share"), [([1, 1, 1.5, 2], 1.5 / 4), ([1.1, 1.2, 1.9, 1.4], 1.6 / 4)]
)
def test_an_alpaca_eval_preference_is_the_second_systems_share_of_a_win(preferences, share):
    table = pd.DataFrame({"instruction": list("abcd"), "preference": preferences})
    table = table.assign(annotator="kit", generator_1="old", generator_2="new")
    (board,) = rank_systems(read_study(table))
    rates = {system.name: system.raw.value for system in board.systems}
    assert rates == pytest.approx({"new": share, "old": 1 - share})


def test_a_pairs_verdicts_have_no_mean():
    pairs = pd.DataFrame({"score": ["a", "b", "tie"] * 10, "gold": ["a", "b", "b"] * 10})
    with pytest.raises(InputError, match="win rates"):
        corrected_mean(read_study(pairs))
