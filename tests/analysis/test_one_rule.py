"""What two pages both say, they say alike."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import add, audit, compare_studies, diagnose, rank_systems, read_study, tune
from judgeviz.analysis.compare.timeline import by_period, time_check
from judgeviz.analysis.errors.items import wrong_items
from judgeviz.analysis.errors.score_effects import fit_effects
from judgeviz.analysis.questions import QUESTIONS
from judgeviz.analysis.ranges.guides import guide_checks
from judgeviz.charts.pictures import damage_picture, picture
from judgeviz.errors import InputError
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.report.criterion import CriterionSection
from judgeviz.stats.resampling import Resampling
from judgeviz.study.combine import combine_studies, with_addition
from judgeviz.study.corrections import directed
from judgeviz.study.held_out import held_out, out_of_sight
from judgeviz.study.probabilities import Probabilities, tempered


def test_a_grade_on_golds_level_is_not_wrong():
    table = pd.DataFrame({"item": list("abcd"), "score": [1, 3, 5, 1], "gold": [4, 47, 99, 70]})
    study = read_study(table, scale="1-5", gold_scale="0-100")
    assert list(study.items.index[wrong_items(study, study.conditions[0])]) == ["d"]


def test_a_correlation_is_never_written_as_a_share():
    gold = np.tile(np.arange(1, 6), 20)
    table = pd.DataFrame({"score_1": gold, "score_2": gold, "gold": gold})
    study = read_study(table)
    assert (
        "(Spearman) is 1.00" in picture(diagnose(study), "self-agreement", *study.conditions).note
    )


def test_tied_raters_vote_alike_in_any_slice_and_order_of_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(200, 3)), columns=["score", "human_1", "human_2"])
    table = table.assign(item=[f"q{n}" for n in range(200)], topic=["law", "art"] * 100)

    def wrong(study):
        return set(study.items.index[wrong_items(study, study.conditions[0])])

    whole = read_study(table)
    assert wrong(whole) == wrong(read_study(table.sample(frac=1, random_state=0)))
    law, art = (wrong(whole.where("topic", [topic])) for topic in ("law", "art"))
    assert wrong(whole) == law | art
    tied = table[table["human_1"] != table["human_2"]]
    passed = tied["item"].isin(wrong(whole)) != tied["score"].astype(bool)
    assert 0.35 < passed.mean() < 0.65


def test_utilization_against_averaged_gold_has_no_lower_end_wherever_it_is_asked():
    quality = np.tile([2, 3, 4], 40)
    study = read_study(pd.DataFrame({"score": quality, "gold": quality + 1 / 3}), scale="1-5")
    found = METRICS["utilization"].estimate(Sample.of(study, study.conditions[0]))
    assert (found.low, found.value) == (0, pytest.approx(1))
    assert audit(study).conditions[0].metrics["utilization"] == found


def test_an_item_that_is_still_wrong_is_not_fixed():
    def month(*scores):
        table = {"item": range(40), "score": scores * 10, "gold": [5, 5, 5, 1] * 10}
        return read_study(pd.DataFrame(table), scale="1-5")

    (drift,) = compare_studies(month(1, 4, 5, 1), month(3, 5, 4, 1))
    assert [set(items % 4) for items in drift.head_to_head.fixed_and_broken] == [{1}, {2}]


def test_noise_and_errors_hold_quality_equal_in_one_way():
    random = np.random.default_rng(0)
    quality = random.normal(5, 1, 400)
    words = (2 ** (quality / 2 + random.normal(2, 0.5, 400))).round().astype(int)
    table = pd.DataFrame({"item": range(400), "score": quality})
    table["response"] = ["word " * count for count in words]
    table[["human_1", "human_2"]] = (quality[:, None] + random.normal(0, 1, (400, 2))).clip(0, 10)
    padded = table.assign(noise="padding", shown=table["response"] * 2)
    study = read_study(pd.concat([table, padded]), scale="0..10", gold_scale="0..10")
    row = diagnose(study).correction().set_index("measure").loc["twice_the_words"]
    (effect,) = fit_effects(study, study.design.plain[0]).effects
    step = np.ptp(np.quantile(np.log2(words), [0.1, 0.9]))
    assert row["before"] * step == pytest.approx(effect.estimate.value)
    assert row["before_low"] < 0 < row["before_high"]


def asked_again(items, **changes):
    """A judge that gives the same scores again, whatever the `changes`."""
    plain = pd.DataFrame({"item": range(items), "scale": "1-5", "score": np.arange(items) % 4 + 2})
    table = pd.concat([plain.assign(run=1), plain.assign(**{"run": 1} | changes)])
    return read_study(table, columns={"settings": "damage"} if "damage" in changes else None)


@pytest.mark.parametrize(
    ("line", "changes", "question", "claim"),
    [
        ("repeats", {"run": 2}, "same score again", "close enough to rely on"),
        ("range", {"scale": "0-6"}, "range move", "about the same on every range"),
        ("surface", {"noise": "padding"}, "harmless", "No harmless change"),
    ],
)
@pytest.mark.parametrize(("items", "mark"), [(12, "unclear"), (200, "pass")])
def test_a_page_clears_a_judge_only_where_its_scorecard_does(
    line, changes, question, claim, items, mark
):
    study = asked_again(items, **changes)
    judge = audit(study).judges[0]
    (asked,) = (each for each in QUESTIONS if question in each.text)
    said = asked.answer(diagnose(study), judge.condition)
    assert judge.scorecard[line].status == mark
    assert (claim in said.headline + said.note) == (mark == "pass")


@pytest.mark.parametrize(("items", "mark"), [(12, "unclear"), (200, "fail")])
def test_the_noise_page_accuses_a_judge_only_where_its_scorecard_does(items, mark):
    study = asked_again(items, damage="cut short")
    (judge,) = audit(study).judges
    assert judge.scorecard["damage"].status == mark
    said = damage_picture(diagnose(study), judge.condition).headline
    assert ("does not notice" in said) == (mark == "fail")


def test_one_run_is_not_called_steady_where_the_scorecard_fails_it():
    runs = np.r_[np.random.default_rng(0).integers(8, 10, (90, 2)), np.ones((10, 2))]
    study = read_study(pd.DataFrame(runs, columns=["score_1", "score_2"]), scale="1-10")
    assert audit(study).judges[0].scorecard["repeats"].status == "fail"
    said = picture(diagnose(study), "self-agreement", *study.conditions).headline
    assert "should give a steady score" not in said


def test_saved_studies_agree_with_files_on_what_is_the_same_response():
    def study(judge, text):
        table = {"item": list("xyz"), "judge": judge, "score": [1, 3, 5]}
        return read_study(pd.DataFrame(table | {"response": [f"{text} {n}" for n in "xyz"]}))

    first = study("j", "Two\nlines of")
    assert len(combine_studies([first, study("k", "Two \r\nlines of")]).items) == 3
    with pytest.raises(InputError, match="another response"):
        combine_studies([first, study("k", "Other lines of")])


def test_items_that_never_had_a_score_did_not_lose_it_to_a_change():
    """The change was tried on 50 of the 400 items, which hold all 20 that have no score."""
    scores = np.where(np.arange(400) < 20, np.nan, np.arange(400) % 5 + 1)
    plain = pd.DataFrame({"item": range(400), "score": scores})
    study = read_study(pd.concat([plain, plain[:50].assign(noise="padding")]), scale="1-5")
    assert audit(study).judges[0].scorecard["surface"].status == "pass"


def test_an_option_is_right_by_the_rule_that_lists_wrong_items():
    gold = np.arange(60) % 5 + 1
    plain = pd.DataFrame({"item": range(60), "score": 2 * gold - 1, "gold": gold})
    offered = plain.assign(options=",".join(map(str, range(1, 11))))
    study = read_study(pd.concat([plain, offered]), scale="1-10", gold_scale="1-5")
    assert not len(wrong_items(study, study.design.plain[0]))
    assert diagnose(study).orders()["right"].tolist() == [1]


def test_a_models_labels_are_not_called_peoples_in_a_leaderboard():
    table = pd.DataFrame({"system": ["old", "new"] * 40, "score": 4, "gold": [2, 4] * 40})
    (board,) = rank_systems(read_study(table, scale="1-5").described(gold_source="model-labelled"))
    assert "that the labels tell apart" in board.message


def test_peoples_pass_rate_over_time_is_a_share_of_their_grades():
    days = np.repeat(["2025-03-01", "2025-03-02"], 40)
    table = {"item": range(80), "time": days, "score": ["pass", "fail"] * 40, "gold": [5, 4] * 40}
    study = read_study(pd.DataFrame(table), gold_scale="1-5")
    assert by_period(study, *study.conditions)["gold"].tolist() == [1, 1]


def graded(size=80, **columns):
    gold = np.arange(size) % 5 + 1
    score = (gold + np.random.default_rng(0).integers(-1, 2, size)).clip(1, 5)
    return pd.DataFrame(
        {"item": range(size), "judge": "kit", "score": score, "gold": gold} | columns
    )


def test_a_correction_after_an_audit_gives_the_figures_of_a_fresh_reading():
    study = read_study(graded(), scale="1-5")
    audit(study)
    corrected, fresh = (
        audit(one).conditions[0].metrics["mae"].value
        for one in (
            read_study(study, gold_scale="1-10"),
            read_study(graded(), scale="1-5", gold_scale="1-10"),
        )
    )
    assert corrected == fresh


def test_a_slice_of_one_group_is_held_out_as_it_is_in_the_whole():
    study = read_study(graded(group=np.arange(80) // 20))
    for group in "0123":
        in_whole = held_out(study)[study.items["group"] == group]
        assert held_out(study.where("group", [group])).tolist() == in_whole.tolist()


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("human", "", "human"),
        ("model-labelled", "", "partly model-labelled"),
        ("", "model-labelled", "partly model-labelled"),
        ("human", "model-labelled", "partly model-labelled"),
        ("model-labelled", "model-labelled", "model-labelled"),
        ("partly model-labelled", "model-labelled", "partly model-labelled"),
    ],
)
def test_gold_is_credited_alike_whether_studies_are_combined_or_added(first, second, joined):
    one, other = (
        read_study(table).described(gold_source=source)
        for table, source in ((graded()[:40], first), (graded()[40:], second))
    )
    assert combine_studies([one, other]).gold_source == joined
    assert with_addition(one, other).gold_source == joined


def test_the_guides_pick_and_the_best_are_measured_on_the_same_items():
    gold = graded()["gold"]
    # Nobody errs on the first 60 items, which are all that the last judge scored.
    tables = [
        graded(judge=name, score=gold.where(gold.index < 60, level))
        for name, level in (("low", 1), ("middle", 3), ("high", 5))
    ]
    study = read_study(pd.concat([*tables, graded(judge="early", score=gold)[:60]]), scale="1-5")
    checks = list(guide_checks(study, study.conditions, Resampling()))
    assert {(check.its_pick_reaches, check.the_best_reaches) for check in checks} == {(1, 1)}


def test_probabilities_follow_their_levels_to_a_scale_in_another_order():
    paths, stops = ((1,), (1, 0), (2,), (2, 0)), np.arange(22.0).reshape(1, 2, 11) / 22
    stored = Probabilities(np.array(["i"], object), np.log([[0.1, 0.2, 0.3, 0.4]]), paths, stops)
    turned = stored.reordered(np.array([3, 2, 1, 0]))
    assert tempered(turned, 0.7)[0] == pytest.approx(tempered(stored, 0.7)[0, ::-1])


def test_probabilities_that_temperatures_share_are_turned_with_their_scale():
    study = read_study(graded(score=["no", "yes"] * 40, temperature=0.7).drop(columns="gold"))
    stored = Probabilities(study.items.index.to_numpy(object), np.log([[0.2, 0.8]] * 80))
    study = study.described(probabilities={study.conditions[0].prompt_id: stored})
    turned = directed(study, "", lower_is_better=True)
    (condition,) = turned.conditions
    assert (str(condition.scale), len(turned.probabilities)) == ("yes,no", 1)
    assert turned.probabilities_of(condition).on_scale[0] == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize("seed", range(3))
def test_settling_what_raters_dispute_accuses_no_fair_judge(seed):
    rng, tables, golds = np.random.default_rng(seed), [], []
    for period, mean in (("old", 2.5), ("new", 3.5)):
        ids, quality = np.array([f"{period}{n}" for n in range(500)]), rng.normal(mean, 0.7, 500)
        score, first, second = (
            (quality + rng.normal(0, error, 500)).round().clip(1, 5) for error in (0.3, 0.8, 0.8)
        )
        tables.append(pd.DataFrame({"item": ids, "judge": "kit", "system": period, "score": score}))
        rated = {"p": first, "q": second, "settled by r": np.where(first == second, np.nan, first)}
        golds.append(
            pd.concat(pd.DataFrame({"item": ids, "rater": k, "gold": v}) for k, v in rated.items())
        )

    def read(table, gold):
        return read_study(table, gold=gold, scale="1-5", gold_scale="1-5")

    assert not compare_studies(*map(read, tables, golds))[0].drifted
    (judge,) = audit(read(pd.concat(tables), pd.concat(golds))).conditions
    assert "system_bias" not in [finding.kind for finding in judge.findings]
    dated = pd.concat(t.assign(time=f"2027-0{n}-01") for n, t in enumerate(tables, 1))
    study = read(dated.drop(columns="system"), pd.concat(golds))
    assert not time_check(study, study.conditions[0]).drifts


def test_length_is_seen_in_a_script_with_no_spaces():
    long = np.arange(400) // 4 % 2
    table = pd.DataFrame({"gold": np.arange(400) % 4 + 1})
    texts = ["\u5b57" * (20 + 380 * more) + " x" * (n % 3) for n, more in enumerate(long)]
    study = read_study(table.assign(score=table["gold"] + long, response=texts), scale="1-5")
    assert "length_bias" in [finding.kind for finding in audit(study).conditions[0].findings]


def test_picked_gold_settles_no_effect_in_json_either():
    rng = np.random.default_rng(0)
    quality, long = rng.integers(1, 5, 800), rng.integers(0, 2, 800)
    gold = np.where(rng.random(800) < np.where(quality < 3, 0.7, 0.05), quality, np.nan)
    texts = ["word " * (20 + 180 * more) for more in long]
    table = pd.DataFrame({"score": quality + long, "response": texts})
    study = read_study(table.assign(gold_1=gold, gold_2=gold), scale="1-5")
    (judge,) = audit(study).to_dict()["conditions"]
    assert [effect["outcome"] for effect in judge["effects"]] == ["possible"]


def test_a_vote_that_ties_three_ways_is_a_third_right():
    items = pd.DataFrame({"item": range(60), "judge": "kit", "gold": ["a", "a", "b", "b"] * 15})
    runs = [
        items.assign(run=run, score=items["gold"].where(items.index % 2 == 0, split))
        for run, split in enumerate(("a", "tie", "b"))
    ]
    votes = diagnose(read_study(pd.concat(runs), scale="a,tie,b")).votes().set_index("runs")
    assert votes.at[3, "by_vote"] == pytest.approx(1 / 2 + 1 / 6)


def test_a_vote_keeps_half_points():
    items = pd.DataFrame({"item": range(60), "judge": "kit", "gold": np.arange(60) % 5 / 2 + 3})
    runs = pd.concat(items.assign(run=run, score=items["gold"]) for run in range(3))
    votes = diagnose(read_study(runs, scale="1-5", gold_scale="1-5")).votes().set_index("runs")
    assert votes.at[3, "by_vote"] == pytest.approx(1)


def test_scale_utilization_is_one_figure_on_one_scale():
    table = pd.DataFrame({"item": range(100), "judge": "kit", "score": np.arange(100) % 10 * 10})
    study, again = (read_study(table, scale="0-100") for _ in range(2))
    figures = [
        audit(study).conditions[0].metrics["level_use"].value,
        compare_studies(study, again)[0].to_dict()["metrics"]["level_use"]["old"]["value"],
        diagnose(study).gold_free()["level_use"].item(),
    ]
    assert figures == pytest.approx([10 / 101] * 3)


def test_a_copy_of_a_held_out_item_is_out_of_sight_too():
    study = read_study(graded(response=[f"Reply {n % 40}." for n in range(80)]))
    held = held_out(study)
    assert out_of_sight(study).tolist() == np.tile(held[:40] | held[40:], 2).tolist()


def test_a_third_range_on_fewer_items_hides_no_gap_between_two_others():
    scores, is_late = np.arange(300) % 2 + 1, np.arange(300) >= 230
    ranges = {"1-5": scores, "2-6": scores + 1 + 3 * is_late, "0-4": scores[:230] - 1}
    tables = (
        pd.DataFrame({"item": range(len(s)), "scale": n, "score": s}) for n, s in ranges.items()
    )
    study = read_study(pd.concat(tables))
    shifts = diagnose(study).positions()["shift"].abs()
    assert shifts.max() == pytest.approx(70 / 300 * 3 / 5)
    assert audit(study).conditions[0].scorecard["range"].status == "fail"


def test_the_report_ranks_systems_by_the_judge_that_is_recommended():
    dear = graded(200, judge="dear", system=["x", "y"] * 100, cost=0.1)
    cheap = dear.assign(judge="cheap", cost=0.001, score=[5, *dear["score"][1:]])
    study = read_study(pd.concat([dear, cheap]))
    audited = audit(study)
    titles = [
        chart.title for chart in CriterionSection(audited, audited.verdicts[0], None).charts()
    ]
    assert audited.verdicts[0].ranking.ranks[0].condition.judge == "dear"
    assert rank_systems(study)[0].condition.judge == "cheap"
    assert "Mean on 1-5, by cheap" in titles


def test_a_judge_that_passes_everything_has_no_certain_pass_rate():
    table = pd.DataFrame({"system": ["x", "y"] * 20, "score": "pass"})
    (board,) = rank_systems(read_study(table, scale="fail,pass"))
    assert [(s.raw.value, s.raw.has_interval) for s in board.systems] == [(1, False)] * 2


def test_a_copy_is_out_of_sight_whatever_else_its_row_says():
    responses = [f"This is text {number // 2}." for number in range(80)]
    study = read_study(graded(response=responses, latency_ms=range(100, 180)))
    either = held_out(study).reshape(-1, 2).any(axis=1)
    assert out_of_sight(study).tolist() == either.repeat(2).tolist()


def test_a_version_that_was_replaced_is_not_tuned_either():
    march = graded(300, judge="kit-2024-05", time="2026-03-01")
    april = graded(120, judge="kit-2024-08", time="2026-04-01", item=range(300, 420))
    (tuning,) = tune(read_study(pd.concat([march, april])))
    assert [source.judge for source in tuning.recipe.sources] == ["kit-2024-08"]
    with pytest.raises(InputError, match="Only kit-2024-05 has enough labels"):
        tune(read_study(pd.concat([march, april.drop(columns="gold")])))


def test_the_cheapest_judge_counts_unscored_items_as_the_gate_does():
    gold, scores = (np.array(["pass", "fail"] * 250, dtype=object) for _ in range(2))
    scores[:4], scores[4:8], scores[100:136], gold[100:] = None, scores[5:9], None, None
    study = read_study(pd.DataFrame({"judge": "kit", "score": scores, "gold": gold}))
    (tuning,) = tune(study, cheapest="accuracy>=0.95", prices={"kit": 0.01})
    assert tuning.outcome.change("accuracy").after.value == pytest.approx((92 + 4 / 2) / 100)


def test_steady_runs_that_give_other_scores_next_month_are_a_change_over_time_too(tmp_path):
    march = np.arange(300) % 5 + 1
    months = {"2026-03-01": march, "2026-04-01": np.r_[np.roll(march[:120], 1), march[120:]]}
    for day, scores in months.items():
        table = graded(300, score=scores, response=[f"Text {n}." for n in range(300)], time=day)
        add(tmp_path / "s", pd.concat(table.drop(columns="gold").assign(run=n) for n in (1, 2, 3)))
    assert audit(read_study(tmp_path / "s")).conditions[0].scorecard["time"].status == "fail"
