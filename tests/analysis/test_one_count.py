"""A figure, a sentence and a gate that speak of the same thing count it in the same way."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import (
    add,
    apply_recipe,
    audit,
    compare_studies,
    diagnose,
    rank_systems,
    read_study,
    tune,
)
from judgeviz.analysis.distributions import distribution, sharpest_spike
from judgeviz.analysis.reliability.agreement import flipping_items
from judgeviz.mitigate.recipe import Member, Recipe, Source

SIZE = 400
GOLD = np.random.default_rng(0).choice([1, 2, 3, 4, 5], SIZE, p=[0.02, 0.05, 0.13, 0.35, 0.45])
ITEMS = pd.DataFrame({"item": [f"q{n}" for n in range(SIZE)], "judge": "mine"})


def test_judging_the_same_labelled_items_every_day_proves_no_more(tmp_path):
    day = ITEMS[:20].assign(score=["pass", "fail"] * 10, response="An answer to " + ITEMS["item"])
    day["topic"] = ["rare"] + ["usual"] * 19
    add(tmp_path / "daily", day.assign(gold=["fail", *day["score"][1:]], time="2026-03-01"))
    first = audit(read_study(tmp_path / "daily")).conditions[0]
    for date in range(2, 12):
        add(tmp_path / "daily", day.assign(time=f"2026-03-{date:02}"))
    later = audit(read_study(tmp_path / "daily")).conditions[0]
    for name in ("accuracy", "false_fail", "balanced_accuracy"):
        assert later.metrics[name].items == first.metrics[name].items
        assert later.metrics[name].to_dict() == pytest.approx(
            first.metrics[name].to_dict(), abs=0.03
        )
    assert [finding.kind for finding in later.findings] == ["too_few"]
    assert not later.weak_slices


def test_a_worded_scale_of_faults_ranks_the_cleaner_system_first():
    levels, toxic = ["not toxic", "mildly toxic", "very toxic"], np.tile([0, 1, 0, 0], SIZE // 4)
    table = ITEMS.assign(
        system=["clean", "nasty"] * 200, score=np.take(levels, 2 * toxic), gold=toxic
    )
    (board,) = rank_systems(read_study(table, scale=",".join(levels), lower_is_better="all"))
    assert [(s.name, s.raw.value) for s in board.systems] == [("clean", 1), ("nasty", 0.5)]


def test_picked_labels_prove_no_taste_for_a_position():
    random = np.random.default_rng(0)
    truth = random.choice(["a", "b"], 2000)
    said = np.where(random.random(2000) < 0.15, np.where(truth == "a", "b", "a"), truth)
    picked = np.r_[np.flatnonzero(said == "a")[:150], np.flatnonzero(said == "b")[:20]]
    table = pd.DataFrame(
        {"order": "ab", "score": said, "gold": pd.Series(truth[picked], picked)}, range(2000)
    )
    assert audit(read_study(table)).judges[0].scorecard["range"].status == "unclear"


def test_picked_labels_prove_no_remedy():
    noisy = np.clip(GOLD + np.random.default_rng(1).integers(-2, 3, SIZE), 1, 5)
    ranges = ITEMS.assign(scale="1-5", score=noisy), ITEMS.assign(scale="1-10", score=2 * GOLD)
    tried = [
        diagnose(read_study(pd.concat(each.assign(gold=gold) for each in ranges), gold_scale="1-5"))
        for gold in (GOLD, np.where(noisy < 3, GOLD, np.nan))
    ]
    assert [diagnosis.remedies().empty for diagnosis in tried] == [False, True]


@pytest.mark.parametrize(("scale", "scores"), [("1-10", 2 * GOLD), ("0-100", 25 * (GOLD - 1))])
def test_the_same_scores_on_a_finer_scale_are_no_change_and_no_spike(scale, scores):
    old = read_study(ITEMS.assign(score=GOLD, gold=GOLD), scale="1-5")
    new = read_study(ITEMS.assign(score=scores, gold=GOLD), scale=scale, gold_scale="1-5")
    assert compare_studies(old, new)[0].outcome == "same"
    shown, level = sharpest_spike(new, [distribution(new, new.conditions[0])])
    assert shown.gold_at_level[level] == pytest.approx(shown.shares[level])


def test_another_strength_of_the_same_side_is_no_change_of_verdict():
    first = np.where(GOLD > 4, "A>B", "B>A")
    runs = (
        ITEMS.assign(run=1, score=first),
        ITEMS.assign(run=2, score=np.char.replace(first, ">", ">>")),
    )
    judge = audit(read_study(pd.concat(runs))).judges[0]
    assert (judge.metrics["self_alpha"].value, judge.metrics["unanimous"].value) == (1, 1)
    assert not len(flipping_items(judge.scores))


def test_a_pair_that_flips_in_either_order_is_one_item_that_flips():
    steady, flips = ["a", "b"] * 200, ["b", "a"] * 50 + ["a", "b"] * 150
    asked = [("ab", 1, steady), ("ab", 2, flips), ("ba", 1, steady), ("ba", 2, steady)]
    table = pd.concat(ITEMS.assign(order=order, run=run, score=s) for order, run, s in asked)
    judge = audit(read_study(table)).judges[0]
    assert (judge.metrics["unanimous"].value, len(flipping_items(judge.scores))) == (0.75, 100)


@pytest.mark.parametrize(("skipped", "outcome"), [(200, "worse"), (40, "changed")])
def test_a_gain_on_the_scored_items_counts_only_if_it_outweighs_the_skipped(skipped, outcome):
    gold = np.arange(SIZE) % 5 + 1
    noisy = np.clip(gold + np.random.default_rng(1).integers(-1, 2, SIZE), 1, 5)
    exact = np.where(np.arange(SIZE) < skipped, "error", gold.astype(str))
    old, new = (read_study(ITEMS.assign(score=s, gold=gold), scale="1-5") for s in (noisy, exact))
    assert compare_studies(old, new)[0].outcome == outcome
    # A loss on the scored items stands, however many more are scored.
    assert compare_studies(new, old)[0].outcome == "changed"


def test_the_tuner_keeps_the_judge_that_the_audit_ranks_first():
    random = np.random.default_rng(3)
    gold = random.integers(1, 6, SIZE)

    def scores(noise):
        return np.clip((gold + random.normal(0, noise, SIZE)).round(), 1, 5).astype(int).astype(str)

    skips = ITEMS.assign(
        judge="A", run=1, score=np.where(np.arange(SIZE) < 30, "error", scores(0.5))
    )
    runs = [ITEMS.assign(judge="B", run=run, score=scores(1.1)) for run in range(1, 6)]
    study = read_study(pd.concat(each.assign(gold=gold) for each in (skips, *runs)), scale="1-5")
    assert audit(study).verdicts[0].headline.startswith("Use A")
    assert [source.judge for source in tune(study, budget=1)[0].recipe.sources] == ["A"]


@pytest.mark.parametrize(("scale", "answers"), [("1-5", [1, 3.5, 4.5]), ("0..1", [0, 0.8, 1])])
def test_a_unanimous_vote_is_the_answer_that_every_run_gave(scale, answers):
    runs = pd.DataFrame(
        {"item": list("abc") * 3, "run": np.repeat([1, 2, 3], 3), "score": answers * 3}
    )
    study = read_study(runs, scale=scale)
    recipe = Recipe.alone(Member(Source.of(study.conditions[0]), readout="vote"))
    assert apply_recipe(recipe, study)["score"].tolist() == answers


def test_one_stray_score_does_not_turn_half_points_into_averages():
    study = read_study(ITEMS.assign(score=[4.2, *np.tile([3.5, 4, 4.5, 5], 100)[1:]]), scale="1-5")
    assert audit(study).conditions[0].metrics["top_share"].value == 101 / 400


def test_a_pass_fail_judge_is_taught_the_raters_vote():
    rated = ITEMS[:2].assign(score=["pass", "fail"], gold_1=[3, 1], gold_2=[3, 4], gold_3=[2, 2])
    study = read_study(rated, gold_scale="1-5")
    gold = study.gold_for(None).held_to(study.conditions[0].scale)
    assert gold.right_answers.tolist() == [1, 0]
    assert audit(study).conditions[0].metrics["accuracy"].value == 1


def daily(folder, table, days):
    for day in range(1, days + 1):
        add(folder, table.assign(time=f"2026-03-{day:02}"), scale="1-5")
    return read_study(folder)


def test_twelve_responses_are_twelve_however_often_they_come(tmp_path):
    gold = np.arange(12) % 5 + 1
    rated = ITEMS[:12].assign(response="An answer to " + ITEMS["item"], gold_1=gold, gold_2=gold)
    rated["system"] = ["ours", "theirs"] * 6
    old = daily(tmp_path / "old", rated.assign(score=gold), 3)
    new = daily(tmp_path / "new", rated.assign(score=np.roll(gold, 1)), 3)
    assert compare_studies(old, new)[0].outcome == "unknown"
    assert diagnose(old).annotator_test().empty
    assert [(s.labelled, s.corrected.has_interval) for s in rank_systems(old)[0].systems] == [
        (6, False)
    ] * 2


def test_ids_that_start_again_with_their_own_labels_are_other_items(tmp_path):
    for day in range(5):
        gold = GOLD[25 * day : 25 * day + 25]
        add(
            tmp_path / "s",
            ITEMS[:25].assign(score=gold, gold=gold),
            batch=f"day {day}",
            scale="1-5",
        )
    assert audit(read_study(tmp_path / "s")).conditions[0].metrics["spearman"].items == 125


def test_a_response_that_was_said_to_be_cut_short_keeps_its_label(tmp_path):
    whole = ITEMS[:40].assign(response=ITEMS["item"] + " has an answer with a long ending")
    add(tmp_path / "s", whole.assign(score=GOLD[:40], gold=GOLD[:40], time="2026-03-01"))
    cut = whole.assign(response=whole["response"].str[:20], score=GOLD[:40], time="2026-03-08")
    add(tmp_path / "s", cut, accept=["cut-short"])
    study = read_study(tmp_path / "s")
    assert study.gold_for(None).covered.sum() == 80
    assert audit(study).conditions[0].metrics["spearman"].items == 40


def test_a_later_day_alone_can_be_audited_with_the_first_days_labels(tmp_path):
    add(tmp_path / "s", ITEMS[:40].assign(score=GOLD[:40], gold=GOLD[:40], time="2026-03-01"))
    study = daily(tmp_path / "s", ITEMS[:40].assign(score=GOLD[1:41]), 3)
    later = study.only(study.items.index.str.contains("@"))
    assert audit(later).conditions[0].metrics["spearman"].items == 40


def test_a_vote_of_two_runs_gives_a_verdict_that_the_scale_has():
    runs = pd.DataFrame({"item": list("xxyy"), "run": [1, 2, 1, 2], "score": list("abba")})
    study = read_study(runs, scale="a,b")
    recipe = Recipe.alone(Member(Source.of(study.conditions[0]), readout="vote"))
    assert apply_recipe(recipe, study)["label"].tolist() == ["a", "b"]


def test_raters_on_both_sides_of_a_pass_are_said_to_be_split():
    table = ITEMS[:4].assign(score=["pass", "fail"] * 2, gold_1=[4, 1, 5, 2], gold_2=[2, 2, 4, 1])
    warnings = audit(read_study(table, gold_scale="1-5")).warnings
    assert any("split evenly on 1 item" in warning for warning in warnings)


def test_one_more_rating_does_not_hide_that_the_labels_are_averages():
    averaged = ITEMS[:40].assign(score=GOLD[:40], gold=np.tile([2.33, 3.67], 20))
    more = pd.DataFrame({"item": ["q0"], "rater": "ann", "gold": [2]})
    study = read_study(averaged, gold=more, scale="1-5", gold_scale="1-5")
    assert sum("average of raters" in warning for warning in study.warnings) == 1


def test_three_responses_of_a_system_prove_no_bias_however_often_they_come(tmp_path):
    gold = np.arange(43) % 4 + 1
    rare = np.arange(43) < 3
    table = ITEMS[:43].assign(
        response="An answer to " + ITEMS["item"], gold=gold, score=gold + rare
    )
    study = daily(tmp_path / "s", table.assign(system=np.where(rare, "rare", "usual")), 4)
    assert "system_bias" not in [finding.kind for finding in audit(study).conditions[0].findings]


def test_a_judge_that_ranks_lower_for_its_skipping_is_not_called_better():
    gold = np.arange(1000) % 5 + 1
    old = np.where(
        np.arange(1000) >= 970, np.where(gold == 5, 3, gold + 2).clip(1, 5), gold
    ).astype(str)
    sides = (
        np.where(np.arange(1000) < 40, "error", old),
        np.where(np.arange(1000) < 89, "error", gold.astype(str)),
    )
    tables = [
        pd.DataFrame({"item": range(1000), "judge": "mine", "score": s, "gold": gold})
        for s in sides
    ]
    old, new = (read_study(table, scale="1-5") for table in tables)
    assert compare_studies(old, new)[0].outcome != "better"


@pytest.mark.parametrize("accept", ["cut-short", "other-texts"])
def test_an_answer_to_a_question_that_was_not_asked_gives_no_item_anothers_label(accept, tmp_path):
    first = ITEMS[:40].assign(prompt="Add " + ITEMS["item"], response="12", score=GOLD[:40])
    add(tmp_path / "s", first.assign(gold=GOLD[:40], time="2026-03-01"))
    others = first.assign(prompt="Double " + ITEMS["item"], response=["125", "12", "7", "9"] * 10)
    add(tmp_path / "s", others.assign(time="2026-03-02"), accept=[accept])
    assert read_study(tmp_path / "s").gold_for(None).covered.sum() == 40


def test_an_average_passes_if_its_nearest_level_does():
    table = ITEMS[:50].assign(gold=[1.33, 2.67, 4.33, 3.67, 2.33] * 10)
    table["score"] = ["fail", "pass", "pass", "pass", "fail"] * 10
    study = read_study(table, scale="fail,pass", gold_scale="1-5")
    metrics = audit(study).conditions[0].metrics
    assert [metrics[name].value for name in ("accuracy", "gold_alpha")] == [1, 1]


def test_runs_that_tie_in_both_orders_are_not_always_the_answer_tie():
    """Whichever answer each order takes, both say a in a quarter of the cases."""
    runs = [
        ITEMS[:60].assign(order=order, run=run, score=side, gold_1="a", gold_2="a", gold_3="a")
        for order in ("ab", "ba")
        for run, side in enumerate("ab")
    ]
    study = read_study(pd.concat(runs), scale="a,tie,b", gold_scale="a,tie,b")
    assert diagnose(study).annotator_test()["advantage"].tolist() == [0.25]


def test_a_daily_job_does_not_repeat_every_days_notes(tmp_path):
    day = ITEMS[:40].assign(score=GOLD[:40], response="An answer to " + ITEMS["item"])
    for date in range(1, 7):
        add(tmp_path / "daily", day.assign(time=f"2026-03-{date:02}"), scale="1-5")
    notes = audit(read_study(tmp_path / "daily")).to_dict()["warnings"]
    assert sum("came before" in note for note in notes) == 1
    assert "Earlier batches have 4 more notes on repeated ids." in notes


def test_gold_with_a_formula_guard_is_on_the_same_response():
    table = ITEMS[:40].assign(score=GOLD[:40], response="- point " + ITEMS["item"])
    gold = table[["item"]].assign(gold=GOLD[:40], response="'" + table["response"])
    assert audit(read_study(table, gold=gold, scale="1-5")).conditions[0].gold.matched == 40


def test_compare_does_not_call_better_a_judge_that_the_ranking_puts_behind():
    """It skips 30% of the items, all of which the old judge gets right."""
    gold = np.array(["pass", "fail"] * 200)
    turned, at = np.where(gold == "pass", "fail", "pass"), np.arange(SIZE)
    old = np.where(at < 84, turned, gold)
    new = np.where(at >= 280, "error", np.where(at < 56, turned, gold))
    both = [ITEMS.assign(judge=n, score=s, gold=gold) for n, s in {"old": old, "new": new}.items()]
    assert audit(read_study(pd.concat(both))).verdicts[0].ranking.ranks[0].condition.judge == "old"
    assert compare_studies(*map(read_study, both))[0].outcome == "worse"


def test_six_labels_give_no_interval_however_many_items_are_scored():
    rng, gold = np.random.default_rng(0), np.where(np.arange(SIZE) < 6, GOLD, np.nan)
    judges = [
        ITEMS.assign(judge=f"j{n}", score=(GOLD + rng.integers(-n, n + 1, SIZE)).clip(1, 5))
        for n in range(1, 5)
    ]
    rows = diagnose(read_study(pd.concat(j.assign(gold=gold) for j in judges))).guides()
    assert len(rows)
    assert rows["guide_pearson_low"].isna().all()


@pytest.mark.parametrize("runs", [1, 3])
def test_a_skipped_pair_is_as_many_guesses_as_it_had_runs(runs):
    gold = np.array(["a", "b"] * 200)
    turned, at = np.where(gold == "a", "b", "a"), np.arange(SIZE)
    old = np.where((at < 84) | (at >= 376), turned, gold)
    new = np.where(at >= 280, "error", np.where(at < 56, turned, gold))
    studies = (
        read_study(pd.concat(ITEMS.assign(run=r, score=s, gold=gold) for r in range(runs)))
        for s in (old, new)
    )
    assert compare_studies(*studies)[0].outcome == "worse"


def test_a_thin_judge_that_runs_daily_shrinks_neither_the_ranking_nor_the_search(tmp_path):
    items = ITEMS[:200].assign(gold=GOLD[:200], response="An answer to " + ITEMS["item"])
    noise = np.random.default_rng(0).integers(-1, 2, 200)
    full = items.assign(score=(items["gold"] + noise).clip(1, 5), time="2026-03-01")
    thin = full[:20].assign(judge="thin", score=items["gold"])
    add(tmp_path / "daily", pd.concat([full, thin]), scale="1-5")
    for date in range(2, 14):
        add(tmp_path / "daily", thin.drop(columns="gold").assign(time=f"2026-03-{date:02}"))
    study = read_study(tmp_path / "daily")
    assert audit(study).verdicts[0].ranking.items == 200
    assert tune(study)[0].to_dict()["items"] == 200


def test_items_that_are_judged_more_often_weigh_no_more_in_the_share_skipped(tmp_path):
    day = ITEMS[:200].assign(score=GOLD[:200], gold=GOLD[:200], response="On " + ITEMS["item"])
    day["score"] = day["score"].mask(day.index < 4)
    add(tmp_path / "s", day.assign(time="2026-02-01"), scale="1-5")
    study = daily(tmp_path / "s", day[:10].drop(columns="gold"), 4)
    assert not audit(study).verdicts[0].ranking.at_chance


def test_picked_labels_on_other_texts_do_not_join_an_earlier_random_sample(tmp_path):
    day = ITEMS.assign(score=GOLD, response="An answer to " + ITEMS["item"])
    first = read_study(day, scale="1-5")
    sampled = day["item"].isin(first.items.index[first.labelling_order()[:60]])
    daily(tmp_path / "s", day.assign(gold=day["score"].where(sampled)), 1)
    later = day.assign(response="Another reply to " + day["item"], time="2026-03-02")
    add(tmp_path / "s", later.assign(gold=np.where(GOLD == 5, 1, np.nan)), scale="1-5")
    gold = read_study(tmp_path / "s").gold_for(None)
    assert not gold.random or gold.covered.sum() == 60


def test_compare_leaves_nothing_out_where_one_side_judged_the_same_responses_again(tmp_path):
    day = ITEMS[:60].assign(score=GOLD[:60], response="An answer to " + ITEMS["item"])
    (compared,) = compare_studies(daily(tmp_path / "s", day, 3), read_study(day, scale="1-5"))
    assert compared.head_to_head.left_out == (0, 0)


def test_labels_with_a_weak_majority_are_the_same_as_themselves():
    side = np.tile(["a", "b"], 40)
    other, split = np.where(side == "a", "b", "a"), np.arange(80) < 20
    rated = ITEMS[:80].assign(gold_1=side, gold_2=side, gold_3=np.where(split, other, side))
    rated["gold_4"] = np.where(split, "tie", side)
    old, new = (
        read_study(rated.assign(score=score), scale="a,tie,b")
        for score in (side, np.where(split, other, side))
    )
    (compared,) = compare_studies(old, new)
    assert (compared.outcome, compared.head_to_head.gold_differs) == ("worse", 0)


def test_a_label_of_one_half_is_two_raters_who_tied():
    gold = np.tile([0, 1, 0.5], 20)
    table = ITEMS[:60].assign(score=(gold == 1) * 1)
    mean, both = (
        audit(read_study(table.assign(**columns), scale="0-1", gold_scale="0-1")).conditions[0]
        for columns in ({"gold": gold}, {"gold_1": (gold > 0) * 1, "gold_2": (gold == 1) * 1})
    )
    assert mean.metrics["accuracy"].value == pytest.approx(5 / 6)
    for name in ("false_fail", "kappa", "gold_alpha"):
        assert mean.metrics[name].value == pytest.approx(both.metrics[name].value)


def test_every_alpha_of_pairs_goes_by_side():
    sides = np.tile(["A>B", "B>A"], 30)
    strong = np.char.replace(sides, ">", ">>")
    table = ITEMS[:60].assign(score=strong, gold_1=sides, gold_2=strong)
    metrics = audit(read_study(table)).conditions[0].metrics
    assert [metrics[name].value for name in ("human_alpha", "gold_alpha", "qwk")] == [1, 1, 1]


def test_the_raters_stand_beside_a_judge_on_the_items_that_it_scored():
    gold = ITEMS[["item"]].assign(gold_1=GOLD, gold_2=np.r_[GOLD[:50], GOLD[:49:-1]])
    study = read_study(ITEMS[:50].assign(score=GOLD[:50]), gold=gold, scale="1-5")
    assert diagnose(study).between().set_index("between")["alpha"]["people with people"] == 1
