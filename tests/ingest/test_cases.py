"""Each case in tests/data/cases, and each file of other projects, against its known reading."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, audit, read_study
from judgeviz.cli.main import main
from tests.support.cases import READINGS, WILD, case


def study_of(start):
    gold, scale, _ = READINGS[start]
    return read_study(case(start), gold=gold and case(gold), scale=scale)


def said(study, at=0):
    condition = study.conditions[at]
    scores = study.decisions_of(condition)["score"]
    return ["unscored" if np.isnan(score) else condition.scale.name_of(score) for score in scores]


def metric(study, name):
    return [found.metrics[name].value for found in audit(study).conditions]


def agreeing(study):
    (condition,) = study.conditions
    return int((study.scores(condition).means == study.gold_for(None).means).sum())


def printed(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["audit", *map(str, arguments)])
    assert ended.value.code == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("start", READINGS)
def test_the_terminal_begins_with_how_a_case_was_read(start, capsys):
    gold, scale, sentence = READINGS[start]
    flags = ["--gold", case(gold)] * bool(gold) if gold else []
    first = printed(capsys, case(start), *flags, *["--scale", scale] * bool(scale)).splitlines()[0]
    assert first.startswith(f"{case(start).stem}: {sentence}")


@pytest.mark.parametrize("start", [f"0{number}" for number in range(1, 9)])
def test_an_answer_gets_its_right_score(start):
    right = pd.read_csv(case(start), dtype=str)["right"].str.split(" or ")
    assert [
        given in allowed for given, allowed in zip(said(study_of(start)), right, strict=True)
    ] == [True] * len(right)


def test_pairs_are_read_by_response_in_both_orders():
    fastchat, bench, arena = map(study_of, ("09", "11", "21"))
    assert sorted(said(fastchat)) == ["a"] * 3 + ["b"] * 2 + ["tie"]
    assert fastchat.decisions["time"][0] == pd.Timestamp(1700000000.5, unit="s", tz="UTC")
    assert (said(bench), len(bench.gold)) == (["A>B"] + ["B>A"] * 5, 6)
    assert said(arena, 0) == said(arena, 1)


def test_a_score_for_each_answer_is_no_run_and_the_judged_model_no_judge():
    for start in ("10", "23"):
        (found,) = audit(study_of(start)).conditions
        assert (found.runs, found.metrics["self_alpha"].defined) == (1, False)
    study = study_of("23")
    assert study.items[study.item_roles["system"]].value_counts().to_dict() == {
        "writer-a": 3,
        "writer-b": 3,
    }


def test_gold_takes_the_order_of_a_scale_with_its_labels():
    study = study_of("12-tie-code.")
    assert (str(study.gold_for(None).scale), metric(study, "spearman")) == (
        "1,0,2",
        [pytest.approx(1)],
    )


def test_columns_of_criteria_are_criteria():
    assert metric(study_of("14"), "self_alpha") == [1, 1, 1, 1]
    assert metric(study_of("15-criteria."), "mae") == [0, 0]
    unscored = {
        found.condition.criterion: found.unscored for found in audit(study_of("16")).conditions
    }
    assert unscored == {"faithfulness": 0, "context_precision": 8, "context_recall": 0}


@pytest.mark.parametrize(("start", "agree"), [("17", 5), ("19", 2), ("20", 3), ("28", 3)])
def test_verdicts_are_held_against_their_gold(start, agree):
    assert agreeing(study_of(start)) == agree


@pytest.mark.parametrize(("start", "scores"), [("18", "5241"), ("30", "1011"), ("22", "12233445")])
def test_counts_times_and_reference_texts_are_neither_scores_nor_gold(start, scores):
    study = study_of(start)
    assert (said(study), len(study.conditions), len(study.gold)) == (list(scores), 1, 0)


def test_a_price_is_kept_as_the_cost_and_an_explanation_as_the_reasoning():
    assert study_of("13").decisions["cost"][0] == 0.01
    assert set(study_of("29").decisions["reasoning"]) == {"because"}
    assert study_of("28").item_roles["response"] == "answer"


def test_a_token_that_may_begin_ten_gives_no_probability_to_one():
    study = study_of("24")
    assert (said(study), study.probabilities) == (["10", "9"], {})


@pytest.mark.parametrize("gold", ["25-label", "26", "27"])
def test_labelling_tools_give_gold(gold):
    assert read_study(case("25-scores"), gold=case(gold)).gold_for(None).means.tolist() == [
        4,
        2,
        5,
        1,
    ]


@pytest.mark.parametrize("start", ["31", "32"])
def test_rows_around_a_sheets_table_are_left_out(start):
    study = study_of(start)
    assert said(study) == ["2.5", "3.5", "5", "2", "1", "4"]
    assert study.gold_for(None).means.tolist() == [3, 3, 5, 2, 1, 4]
    assert any("skipped" in note for note in study.warnings)


def test_a_line_that_is_cut_short_is_named():
    with pytest.raises(InputError, match="line 2:"):
        read_study(case("33"))


@pytest.fixture
def wild(public_data):
    return lambda start: case(start, public_data / "wild")


@pytest.mark.parametrize("start", WILD)
def test_another_projects_file_opens_with_no_flag(start, wild, capsys):
    gold, sentence = WILD[start]
    result = json.loads(
        printed(capsys, wild(start), "--json", *(["--gold", wild(gold)] if gold else []))
    )
    assert result["reading"].startswith(sentence)


def test_published_pairs_have_their_published_figures(wild):
    arena, vicuna = read_study(wild("ko_arena")), read_study(wild("ja_vicuna"))
    games = [arena.scores(condition).means for condition in arena.conditions]
    assert krippendorff.alpha(games, level_of_measurement="ordinal") == pytest.approx(
        0.4726, abs=5e-5
    )
    assert [said(vicuna).count(verdict) for verdict in ("a", "b", "tie")] == [59, 20, 1]
    assert np.sum(np.array(said(vicuna, 0)) == said(vicuna, 1)) == 68
    assert read_study(wild("alpaca2")).decisions["score"].mean() == pytest.approx(1.0316, abs=5e-5)


def test_a_review_of_two_answers_is_two_items(wild):
    study = read_study(wild("vicuna"))
    means = (
        pd.Series(study.scores(study.conditions[0]).means)
        .groupby(study.items["system"].to_numpy())
        .mean()
    )
    assert means.tolist() == pytest.approx([8.3, 8.1938], abs=5e-5)


def test_numbered_sides_and_ties_match_the_peoples_majority(wild):
    study = read_study(wild("pandalm_7b"), gold=wild("pandalm_humans"))
    majority = study.gold.groupby("item", observed=True)["score"].agg(lambda votes: votes.mode()[0])
    assert np.mean(study.scores(study.conditions[0]).means == majority) == pytest.approx(
        0.6677, abs=5e-5
    )
    raw = pd.read_json(wild("pandalm_gpt"), dtype=str)["gpt_result"]
    expected = raw.map({"1": "a", "2": "b", "Tie": "Tie", "garbage": "unscored"})
    assert said(read_study(wild("pandalm_gpt"))) == expected.tolist()


@pytest.mark.parametrize(
    ("start", "text", "fewest"), [("arena_bench", "judgment", 299), ("shaberi", "judge_output", 11)]
)
def test_a_published_answer_gives_its_published_score_or_none(wild, start, text, fewest):
    given = read_study(wild(start), scale="1-10").decisions["score"]
    read = read_study(wild(start), scale="1-10", columns={"answer": text, "score": []}).decisions[
        "score"
    ]
    assert read.count() >= fewest
    assert read.dropna().equals(given[read.notna()])
