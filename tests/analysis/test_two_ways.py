"""The same data, reached by two routes, gives one answer."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from judgeviz import add, audit, compare_studies, diagnose, rank_systems, read_study, tune
from judgeviz.analysis.distributions import distribution, furthest_from_gold_first
from judgeviz.analysis.errors.items import wrong_items
from judgeviz.analysis.errors.pass_marks import trade_off
from judgeviz.analysis.systems.ranking import fullest_first
from judgeviz.charts.head_to_head import levels_chart
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.improvement import by_hand
from judgeviz.labelling.ratings import ratings_table
from judgeviz.metrics.sample import Sample
from judgeviz.study.scale import Scale
from judgeviz.ui.compare import _TwoStudies

ITEMS = pd.DataFrame({"item": [f"q{n}" for n in range(100)]})
TWO_RUNS = {"score": ["score_1", "score_2"]}
RANDOM = np.random.default_rng(0)


def verdicts(fails):
    return np.where(np.arange(100) < fails, "fail", "pass")


@pytest.mark.parametrize(
    ("scores", "gold", "scales"),
    [
        (verdicts(2)[::-1], verdicts(4), ("fail,pass", "fail,pass")),
        (np.r_[[1, 3] * 4, RANDOM.integers(3, 6, 92)], verdicts(8), ("1-5", "fail,pass")),
        (verdicts(10), RANDOM.integers(4, 6, 100), ("fail,pass", "1-5")),
    ],
)
def test_a_vote_of_equal_runs_has_the_audits_interval(scores, gold, scales):
    table = ITEMS.assign(gold=gold, **{f"score_{run}": scores for run in (1, 2, 3)})
    study = read_study(table, scale=scales[0], gold_scale=scales[1])
    row = diagnose(study).votes().iloc[-1]
    audited = audit(study).conditions[0].metrics[row["metric"]]
    assert row[["by_vote", "by_vote_low", "by_vote_high"]].tolist() == pytest.approx(
        [audited.value, audited.low, audited.high], nan_ok=True
    )


@pytest.mark.parametrize("as_mean", [False, True])
def test_two_raters_and_their_mean_tie_alike(as_mean):
    ann, bob, judged = (np.arange(100) >= first for first in (70, 30, 50))
    rated = {"gold": (1.0 * ann + bob) / 2} if as_mean else {"gold_1": 1 * ann, "gold_2": 1 * bob}
    study = read_study(ITEMS.assign(score=1 * judged, **rated), scale="0-1", gold_scale="0-1")
    assert audit(study).conditions[0].metrics["tvd"].value == 0
    assert distribution(study, study.conditions[0]).gold_shares.tolist() == [0.5, 0.5]
    graded = read_study(ITEMS.assign(score=2 + 2 * judged, **rated), scale="1-5", gold_scale="0-1")
    marks = trade_off(Sample.of(graded, graded.conditions[0]), graded.gold_for(None), 1)
    row = next(row for row in marks if row["mark"] == 4)
    assert (row["false_pass"].value, row["false_fail"].value) == pytest.approx((0.2, 0.2))


def test_a_second_rater_who_ties_with_the_first_makes_no_other_responses():
    old = ITEMS.assign(score=verdicts(40), gold_1=verdicts(50))
    new = old.assign(score=verdicts(25), gold_2=np.roll(verdicts(50), 8))
    (drift,) = compare_studies(read_study(old), read_study(new))
    assert drift.head_to_head.gold_differs == 0
    assert drift.head_to_head.change.same_responses


def test_averaged_gold_is_still_averaged_when_its_download_comes_back():
    scores = ITEMS.assign(score=RANDOM.integers(1, 6, 100))
    scales = {"scale": "1-5", "gold_scale": "1-5"}
    study = read_study(scores.assign(gold_mean=RANDOM.integers(2, 11, 100) / 2), **scales)
    assert read_study(scores, gold=ratings_table(study), **scales).gold_for(None).averaged


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_without_gold_the_fullest_judge_ranks_the_systems_everywhere(names):
    table = ITEMS.assign(system=["old", "new"] * 50, score=RANDOM.integers(1, 6, 100))
    study = read_study(pd.concat([table[:60].assign(judge=names[0]), table.assign(judge=names[1])]))
    (board,) = rank_systems(study)
    assert board.condition == fullest_first(audit(study))[0]
    assert board.condition.judge == names[1]


@pytest.mark.parametrize("open_is_new", [True, False])
def test_the_compare_page_allows_for_as_many_tests_as_the_command(open_is_new):
    random, parts = np.random.default_rng(1), []
    for criterion in ("clarity", "depth", "tone", "safety"):
        gold = random.integers(1, 6, 100)
        for judge, noise in (("alpha", 0.7), ("beta", 0.9)):
            score = random.normal(gold, noise).round().clip(1, 5)
            parts.append(ITEMS.assign(criterion=criterion, judge=judge, gold=gold, score=score))
    study, listed = read_study(pd.concat(parts), scale="1-5"), SimpleNamespace(label="Study")
    page = _TwoStudies(SimpleNamespace(listed=listed, study=study), listed, study, open_is_new)
    for drift in compare_studies(study, study, pairs={"alpha": "beta"}):
        sides = drift.head_to_head.new.condition, drift.head_to_head.old.condition
        shown = page.head_to_head(*(sides if open_is_new else sides[::-1]))
        assert (shown._tests, shown.change.outcome) == (4, drift.outcome)


def test_the_tuner_says_that_its_baseline_has_several_runs():
    gold = RANDOM.integers(1, 6, 100)
    runs = {f"score_{run}": RANDOM.normal(gold).round().clip(1, 5) for run in (1, 2, 3)}
    (tuning,) = tune(read_study(ITEMS.assign(gold=gold, **runs), scale="1-5"))
    assert "with all 3 of its runs." in tuning.basis


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1)])
def test_compare_has_the_rankings_accuracy_however_the_runs_are_numbered(order):
    gold, other = np.array(["a", "b"] * 50), np.array(["b", "a"] * 50)
    judged = [("one", 1, 20), *zip(["three"] * 3, order, (40, 10, 10), strict=True)]
    study = read_study(
        pd.concat(
            ITEMS.assign(judge=judge, run=run, gold=gold, score=np.r_[other[:wrong], gold[wrong:]])
            for judge, run, wrong in judged
        ),
        scale="a,tie,b",
    )
    (drift,) = compare_studies(study, study, pairs={"one": "three"})
    row = next(row for row in drift.head_to_head.differences if row.metric.name == "accuracy")
    assert (row.old.value, row.new.value) == pytest.approx((0.8, 0.8))


def test_the_raters_alpha_has_one_interval():
    rated = {f"gold_{n}": verdicts(fails) for n, fails in enumerate((13, 15, 17), 1)}
    study = read_study(ITEMS.assign(score=verdicts(20), **rated))
    audited = audit(study).conditions[0].metrics["human_alpha"]
    row = diagnose(study).people().iloc[0]
    assert (row["alpha_low"], row["alpha_high"]) == pytest.approx((audited.low, audited.high))


def test_a_few_items_with_no_error_meet_no_bound_on_an_interval_in_the_tuner_either():
    gold = np.arange(20) % 5 + 1
    study = read_study(ITEMS[:20].assign(score=gold, gold=gold, cost=0.01), scale="1-5")
    assert not tune(study, cheapest="mae.high<=0.01")[0].meets
    (tuning,) = tune(study, cheapest="mae<=0.01")
    assert tuning.meets
    assert "do not rule one out" in tuning.message


def test_a_judge_that_copies_gold_is_on_golds_line_however_few_items_have_labels():
    quality = np.random.default_rng(2).integers(1, 6, 100)
    rated = ITEMS.assign(gold=np.where(np.arange(100) < 20, quality, np.nan))
    ranges = [
        rated.assign(scale="1-5", score=quality),
        rated.assign(scale="0-4", score=quality - 1),
    ]
    rows = diagnose(read_study(pd.concat(ranges), gold_scale="1-5")).positions()
    assert rows["gold_position"].tolist() == pytest.approx(rows["position"].tolist())


def test_a_mean_between_two_labels_is_named_as_it_is_counted():
    scale = Scale.parse("poor,fair,good,great")
    assert [scale.name_of(mean) for mean in (0.5, 1.5, 2.5)] == ["fair", "good", "great"]


def test_agreement_under_noise_does_not_depend_on_what_the_runs_are_called():
    random, gold = np.random.default_rng(3), np.arange(100) // 20 + 1
    table = pd.concat(
        ITEMS.assign(gold=gold, noise=noise, noise_level=level, run=1).assign(
            score=random.normal(gold, spread).round().clip(1, 5)
        )
        for noise, level, spread in ((None, None, 0.7), ("typos", 0.5, 1.4))
    )
    in_shards = table.assign(run=np.where(table["noise"].isna(), table["gold"], 1))
    whole, sharded = (diagnose(read_study(t, scale="1-5")).responses() for t in (table, in_shards))
    for figure in ("agreement", "mean_share"):
        assert sharded[figure].tolist() == pytest.approx(whole[figure].tolist())


def test_strengths_on_one_side_are_no_minority():
    runs = np.random.default_rng(4).choice(["A>>B", "A>B"], (2, 100))
    runs[0, :4] = runs[1, 4:8] = "B>A"
    table = ITEMS.assign(score_1=runs[0], score_2=runs[1])
    audited = audit(read_study(table, scale="A>>B,A>B,A=B,B>A,B>>A", columns=TWO_RUNS)).conditions[
        0
    ]
    assert not audited.metrics["self_alpha"].has_interval


def test_a_later_judge_has_the_labels_of_its_systems_responses(tmp_path):
    gold = np.arange(100) % 5 + 1
    day = ITEMS.assign(system=["x", "y"] * 50, response="Answer to " + ITEMS["item"], score=gold)
    add(tmp_path / "s", day.assign(judge="v1", gold=gold), time="2026-01-01")
    add(tmp_path / "s", pd.concat(day.assign(judge=v) for v in ("v1", "v2")), time="2026-02-01")
    (board,) = rank_systems(read_study(tmp_path / "s"), judge="v2")
    assert [system.labelled for system in board.systems] == [50, 50]


def test_compares_chart_draws_graded_gold_as_its_share_of_the_scale():
    old, new = (
        read_study(
            ITEMS.assign(item=month + ITEMS["item"], score=verdicts(30), gold=np.resize(gold, 100)),
            gold_scale="1-5",
        )
        for month, gold in (("a", [2, 4]), ("b", [5, 5, 5, 4]))
    )
    (drift,) = compare_studies(old, new)
    assert list(levels_chart(drift.head_to_head, "#336699").data[1].y) == [0.5, 0.9375]


def test_the_reports_furthest_items_begin_with_the_wrong_ones():
    tied = ITEMS.assign(gold_1="a", gold_2=["b"] * 50 + ["a"] * 50, score_1="a")
    study = read_study(
        tied.assign(score_2=["a"] * 90 + ["b"] * 10), scale="a,tie,b", columns=TWO_RUNS
    )
    (condition,) = study.conditions
    furthest = furthest_from_gold_first(distribution(study, condition), np.arange(100))
    assert furthest[:10].tolist() == wrong_items(study, condition).tolist()


def test_a_verdict_on_a_version_counts_the_items_that_its_figures_stand_on():
    random, gold = np.random.default_rng(5), np.arange(200) % 5 + 1
    items = pd.DataFrame({"item": [f"q{n}" for n in range(200)], "gold": gold})
    old = items.assign(judge="a", score=random.normal(gold, 1.3).round().clip(1, 5))
    new = items.assign(judge="b", score=np.where(np.arange(200) < 9, "error", gold))
    study = read_study(pd.concat([old, new]), scale="1-5")
    version = by_hand(study, *study.design.plain)
    assert version.after["mae"].items == version.held_out < version.proof.size
    assert f"on {version.after['mae'].items} items that it never saw" in version.message


@pytest.mark.parametrize("runs", [1, 2])
def test_a_versions_scorecard_keeps_both_orders_of_its_first_run(runs):
    random, ids = np.random.default_rng(1), [f"q{n}" for n in range(400)]
    items, parts = pd.DataFrame({"item": ids, "gold": random.choice(["a", "b"], 400)}), []
    for (judge, sure), order in product({"old": 0.35, "new": 0.65}.items(), ("ab", "ba")):
        said = np.where(random.random(400) < sure, items["gold"], random.choice(["a", "b"], 400))
        asked = range(runs if judge == "old" else 1)
        parts += [items.assign(judge=judge, order=order, run=run, score=said) for run in asked]
    study = read_study(pd.concat(parts), scale="a,tie,b")
    named = {condition.judge: condition for condition in study.design.plain}
    version = by_hand(study, named["old"], named["new"])
    before = version.proof.audits[0]
    assert before.metrics["accuracy"].value == pytest.approx(version.before["accuracy"].value)
    assert (before.scorecard["range"].status, version.reliable) == ("fail", True)


def test_a_version_has_the_unscored_items_of_the_run_that_is_measured():
    gold = np.arange(100) % 5 + 1
    old = [ITEMS.assign(judge="a", run=1, score=np.where(np.arange(100) % 4, gold, "error"))]
    others = [ITEMS.assign(judge=j, run=run, score=gold) for j, run in (("a", 2), ("b", 1))]
    study = read_study(pd.concat(part.assign(gold=gold) for part in old + others), scale="1-5")
    version = by_hand(study, *study.design.plain)
    assert version.proof.unscored == [version.proof.size - version.held_out, 0]
    assert version.proof.unscored[0] > 0


def test_the_price_chart_says_when_a_single_run_is_measured_with_guesses():
    gold = verdicts(50)
    runs = [
        ITEMS.assign(run=run, gold=gold, score=np.where(np.arange(100) % 3 == run, "error", gold))
        for run in range(3)
    ]
    study = read_study(pd.concat(runs).assign(judge="acme"), scale="fail,pass")
    (tuning,) = tune(study, prices={"acme": 0.01}, cheapest="balanced_accuracy>=0.7")
    assert any("counts as a guess: acme" in warning for warning in tuning.warnings)


def test_a_worked_example_is_never_an_answer_that_counts_as_wrong():
    rated = pd.DataFrame(
        [(2, 2, 5), (2, 5, 5), (1, 5, None)] * 10, columns=[f"gold_{n}" for n in "123"]
    )
    study = read_study(rated.assign(score=[3, 4, 1] * 10), scale="1-5", gold_scale="1-5")
    shown = GoodScores(pass_at="3").gold_to_show(study, study.conditions[0])
    assert shown.right_answers[:3] == pytest.approx([2, 5, np.nan], nan_ok=True)
    pairs = read_study(pd.DataFrame({"score": ["a", "b", "b"], "gold": ["a", "tie", "b"]}))
    gold = pairs.gold_for(None)
    assert gold.answerable_on(Scale.parse("a,b")).covered.tolist() == [True, False, True]
    assert gold.answerable_on(Scale.parse("a,tie,b")).covered.all()


def test_the_tuner_names_the_groups_that_its_own_metric_needs():
    gold = np.arange(100) % 5 + 1
    table = ITEMS.assign(group=np.arange(100) % 7, score=np.minimum(gold + 1, 5), gold=gold)
    (tuning,) = tune(read_study(table, scale="1-5"), metric="rmse")
    assert any("It takes 10 groups" in warning for warning in tuning.warnings)


def test_a_failed_call_that_was_made_again_costs_a_judge_no_rank():
    random, gold = np.random.default_rng(1), np.arange(100) % 5 + 1
    table = ITEMS.assign(gold=gold, run=1, score=random.normal(gold).round().clip(1, 5))
    failed = table.assign(score=np.where(np.arange(100) < 30, "error", table["score"]))
    retried = pd.concat([failed, table[:30].assign(run=2)]).assign(judge="retried")
    audited = audit(read_study(pd.concat([retried, table.assign(judge="clean")]), scale="1-5"))
    first, second = audited.verdicts[0].ranking.ranks
    assert first.estimate == second.estimate
    lines = {one.condition.judge: one.scorecard["answers"].status for one in audited.judges}
    assert lines == {"retried": "fail", "clean": "pass"}
