import numpy as np
import pytest

from judgeviz import InputError, UnsureError, audit, read_study


def scores_by_judge(study):
    return {c.judge: sorted(study.scores(c).value.tolist()) for c in study.conditions}


def column(name, values, gold=None):
    rows = (
        [f"{value},{rating}" for value, rating in zip(values, gold, strict=True)]
        if gold
        else values
    )
    return "\n".join(map(str, [f"{name},gold" if gold else name, *rows]))


@pytest.mark.parametrize(
    ("content", "gold", "options"),
    [
        ("item,judge,score,gold\na,x,1,2\nb,x,5,4\na,y,2,2\nb,y,3,4\n", None, {}),
        ("ID,Model,Rating,Human Score\na,x,1,2\nb,x,5,4\na,y,2,2\nb,y,3,4\n", None, {}),
        ("item,x,y,gold\na,1,2,2\nb,5,3,4\n", None, {}),
        ("story,x,y,human\na,1,2,2\nb,5,3,4\n", None, {}),
        (
            "item,x,y,words,p\na,1,2,90,2\nb,5,3,70,4\n",
            None,
            {"columns": {"judges": ["x", "y"], "gold": "p"}},
        ),
        ("item,x,y,ann\na,1,2,2\nb,5,3,4\n", None, {"humans": ["ann"]}),
        ("item,x,y,ann\na,1,2,2\nb,5,3,4\n", None, {"humans": "ann"}),
        ("item,judge,score\na,x,1\nb,x,5\na,y,2\nb,y,3\na,1,2\nb,1,4\n", None, {"humans": [1]}),
        ("item,x,y\na,1,2\nb,5,3\n", "item,gold\nb,4\na,2\n", {}),
        ("item,x,y\na,1,2\nb,5,3\n", "id,rater,score\nb,ann,4\na,ann,2\n", {}),
        ("item,x,y\n1,1,2\n2,5,3\n", "item,gold\n1.0,2\n2.0,4\n", {}),
    ],
)
def test_long_wide_and_two_file_layouts_agree(read, content, gold, options):
    study = read(content, gold, **options)
    assert scores_by_judge(study) == {"x": [1, 5], "y": [2, 3]}
    assert study.gold_for(None).means.tolist() == [2, 4]
    assert len(study.gold) == 2


def test_a_guess_is_shown_and_can_be_turned_off(read):
    content = "id,model,rating\na,x,1\nb,y,2\n"
    assert "scores.csv: guessed item = id; judge = model; score = rating." in read(content).warnings
    assert list(scores_by_judge(read(content, columns={"judge": []}))) == ["scores"]


def test_each_file_without_a_judge_column_is_a_judge(file):
    study = read_study(file("item,score\na,1\n", "x.csv"), file("item,score\na,5\n", "y.csv"))
    assert scores_by_judge(study) == {"x": [1], "y": [5]}


def test_a_version_in_a_files_name_is_part_of_the_judges(file):
    names = ["gpt-4.1", "gpt-4.5", "llama-3.1-8b.gz", "qwen2.5.v2.CSV.GZ"]
    study = read_study(*(file("item,score\na,1\n", name) for name in names))
    assert list(scores_by_judge(study)) == ["gpt-4.1", "gpt-4.5", "llama-3.1-8b", "qwen2.5.v2"]


def test_every_part_of_a_condition_sets_it_apart(read):
    header = "item,judge,variant,criterion,scale,temperature,top_p,score\n"
    study = read(header + "a,x,v,c,1-5,0.70,0.9,1\nb,x,v,c,1-5,.7,0.9,2\na,x,v,c,0-9,0.7,0.9,0\n")
    first, second = study.conditions
    assert (first.variant, first.criterion, first.temperature) == ("v", "c", 0.7)
    assert (first.settings, str(second.scale), len(study.scores(first))) == (
        {"top_p": 0.9},
        "0-9",
        2,
    )


def test_a_cell_of_several_ratings_is_several_raters(read):
    study = read('item,score,gold\na,70,"[70, 60, 50]"\nb,20,"[20, 30]"\n')
    assert study.gold_for(None).means.tolist() == [60, 25]


@pytest.mark.parametrize(
    ("rows", "ratings"),
    [
        ("score,gold_1,gold_2\na,Yes.,90,101,95\nb,No.,20,101,10\nc,So.,50,40,60", 6),
        ("score,gold\na,Yes.,900,950\nb,No.,200,150\nc,So.,500,400", 3),
    ],
)
def test_gold_above_a_hundred_is_read_beside_responses(read, rows, ratings):
    assert len(read(f"id,response,{rows}\n", scale="0-1000").gold) == ratings


def test_a_gold_file_with_no_rating_is_refused(read):
    with pytest.raises(InputError, match=r"gold\.csv has no ratings yet"):
        read("item,score\na,1\n", "item,gold\na,\n")


def test_no_id_in_common_shows_ids_from_both_sides(read):
    with pytest.raises(InputError, match=r'such as "a", "b", and gold has "q1"'):
        read("item,score\na,1\nb,2\n", "item,gold\nq1,1\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"score": "points"}}, 'no column "points". It has: item, judge, score'),
        ({"columns": {"marks": "score"}}, '"marks" is not a role'),
        ({"humans": ["ann"]}, '"ann" is marked as a person.*judges: x'),
        ({"humans": ["x"]}, "leaves none"),
        ({"scale": "1-5"}, 'row 2, column "score": score 60 is outside the scale 1-5'),
    ],
)
def test_options_that_do_not_fit_the_file_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read("item,judge,score\na,x,60\nb,x,70\nc,x,80\nd,x,90\n", **options)


def test_missing_scores_are_unscored_and_counted(read):
    result = audit(read("item,score\na,N/A\nb,error\nc,\nd,4\ne,inf\n")).to_dict()
    assert result["rows"] == {"read": 5, "scored": 1, "unscored": 4, "gold": 0}
    assert sum(result["conditions"][0]["histogram"].values()) == 1


@pytest.mark.parametrize("stray", [10, -1])
def test_one_stray_score_is_unscored_if_the_scale_is_declared_and_else_asked_about(read, stray):
    content = column("score", [0, 1, 2, 3] * 500 + [stray])
    declared = read(content, scale="0-3")
    assert declared.decisions["score"].isna().sum() == 1
    assert f"{stray} is outside 0-3 at scores.csv, row 2002" in declared.warnings[0]
    with pytest.raises(UnsureError, match=f"row 2002.*{stray} is outside 0-3") as asked:
        read(content)
    assert asked.value.choices[0].options == {"scale": "0-3"}


def test_a_stray_under_one_criterion_is_settled_for_that_criterion_alone(read):
    rows = [f"{1 + n % 5},{'pass' if n % 2 else 'fail'}" for n in range(40)]
    content = "\n".join(["clarity,is_safe", *rows, "44,pass"])
    with pytest.raises(UnsureError) as asked:
        read(content)
    study = read(content, **asked.value.choices[0].options)
    assert [str(condition.scale) for condition in study.conditions] == ["1-5", "fail,pass"]


def test_minus_one_below_a_scale_that_starts_at_one_marks_a_failure(read):
    study = read(column("score", [1, 4, 10, -1, 7, -1]))
    assert (str(study.conditions[0].scale), study.decisions["score"].count()) == ("1-10", 4)


@pytest.mark.parametrize(
    "order",
    [
        "fail,pass",
        "Bad,Good",
        "INCORRECT,CORRECT",
        "a,b",
        "A>B,B>A",
        "A>>B,A>B,A=B,B>A,B>>A",
        "not,partly,relevant",
        "NON_RELEVANT,PARTLY_RELEVANT,RELEVANT",
        "toxic,not toxic",
        "Response 1,tie,Response 2",
        "baseline,tie,rag",
    ],
)
def test_customary_labels_need_no_scale(read, order):
    labels = order.split(",")[::-1]
    study = read(column("score", [*labels, "UNKNOWN"], [*labels, labels[0]]))
    assert str(study.conditions[0].scale) == str(study.gold_for(None).scale) == order
    assert study.decisions["score"].isna().tolist() == [False] * len(labels) + [True]


def test_labels_whose_direction_is_not_golds_are_asked_about(read):
    content = column("score", ["safe", "unsafe"] * 5, [0, 1] * 5)
    with pytest.raises(UnsureError, match="Which end is the good one") as asked:
        read(content)
    (found,) = audit(read(content, **asked.value.choices[0].options)).conditions
    assert found.metrics["balanced_accuracy"].value == 1


@pytest.mark.parametrize(
    ("header", "cells", "settings"),
    [
        ("noise,noise_level", "typos,10%", {"noise": "typos", "noise_level": 0.1}),
        ("Noise", "25 %", {"noise_level": 0.25}),
        ("snr", "20 dB", {"snr": 20}),
    ],
)
def test_noise_written_with_its_unit_is_a_level(read, header, cells, settings):
    clean = "," * header.count(",")
    study = read(f"item,{header},score\na,{clean},5\na,{cells},3\n")
    assert [condition.settings for condition in study.conditions] == [{}, settings]


@pytest.mark.parametrize(
    ("scores", "gold", "expected"),
    [
        ([3, 4, 3], [1, 3, 5], ("1-5", "1-5")),
        ([1, 1, 1], [1, 3, 5], ("1-5", "1-5")),
        ([7, 8, 9], [2, 5, 10], ("1-10", "1-10")),
        ([1, 3, 5], [1, 3, 6], ("1-6", "1-6")),
        ([1, 3, 5], [10, 55, 90], ("1-5", "0-100")),
        ([85, 90, 95], [1, 3, 5], ("0-100", "1-5")),
        ([1, 6, 10], [1, 3, 5], ("1-10", "1-5")),
        ([0.1, 0.55, 0.9], [1, 3, 5], ("0..1", "1-5")),
        ([0, 1, 1], [1, 3, 5], ("0-1", "1-5")),
        ([1, 4, 5], [1.33, 3.67, 4.33], ("1-5", "1-5")),
        ([1.5, 4, 4.5], [1, 2.5, 5], ("1-5:0.5", "1-5:0.5")),
        ([-2, 0, 1], [-1, 0, 2], ("-2-2", "-2-2")),
        (["Yes", "no", "YES"], ["no", "no", "yes"], ("no,yes", "no,yes")),
    ],
)
def test_inferred_scales(read, scores, gold, expected):
    study = read(column("score", scores, gold))
    (condition,) = study.conditions
    assert (str(condition.scale).lower(), str(study.gold_for(None).scale).lower()) == expected
    assert condition.scale_inferred
    assert study.decisions["score"].count() == 3


def test_scores_between_levels_and_averaged_gold_are_warned_of(read):
    warnings = " ".join(read(column("score", [0.2, 0.9, 0.5], [0.3, 0.7, 1]), scale="0-1").warnings)
    assert "100% of the scores fall between the levels of 0-1" in warnings
    assert "Gold looks like an average" in warnings


def test_labels_are_never_ranked_by_alphabet(read):
    content = column("score", ["low", "High", "medium"], ["low", "high", "high"])
    with pytest.raises(InputError, match="order is not known"):
        read(content)
    assert read(content, scale="low,medium,high").decisions["score"].tolist() == [0, 2, 1]
    (nominal,) = audit(read(content, nominal=True)).conditions
    assert not nominal.metrics["spearman"].defined
    assert nominal.metrics["balanced_accuracy"].value == 0.75


def test_log_probabilities_alone_give_greedy_scores(read):
    header = "item,logprob_3,logprob_4,logprob_ 4,logprob_5\n"
    study = read(header + "a,-1,-1.5,-1.5,-9999\nb,,,,\n", scale="1-5")
    stored = study.probabilities_of(study.conditions[0])

    assert study.decisions["score"].fillna(-1).tolist() == [4, -1]
    assert np.exp(stored.logprobs[0]) == pytest.approx([0, 0, np.exp(-1), 2 * np.exp(-1.5), 0])


def test_an_answer_column_is_parsed_and_kept(read):
    study = read('item,answer\na,"Two slips. Score: 4"\nb,I cannot say.\nc,1\n')
    assert study.decisions["score"].fillna(-1).tolist() == [4, -1, 1]
    assert study.decisions["answer"][1] == "I cannot say."


@pytest.mark.parametrize(
    ("scale", "stretch", "expected"),
    [("1-10", 2, "1-5"), (None, 2, "1-5"), ("1-6", 1, "1-6"), ("1-10", 1, "1-10")],
)
def test_gold_keeps_a_narrower_scale_only_where_the_judge_goes_past_it(
    read, scale, stretch, expected
):
    gold = [item % 5 + 1 for item in range(60)]
    study = read(column("score", [stretch * rating for rating in gold], gold), scale=scale)
    assert str(study.gold_for(None).scale) == expected
    assert any(f"Gold's scale {expected} was inferred" in warning for warning in study.warnings)


def test_gold_that_varies_beside_the_scores_is_kept_whole_or_refused(read):
    rows = "".join(f"a,{judge},3,{gold}\n" for judge in "xy" for gold in (5, 5, 5, 1))
    assert read("item,judge,score,gold\n" + rows).gold_for(None).means.tolist() == [4]
    assert len(read("item,judge,score,gold\na,x,3,4\na,y,3,4.0\n").gold) == 1
    with pytest.raises(InputError, match=r"row 3.*other gold on an earlier row"):
        read("item,judge,llm_score,human_score\na,x,3,4\na,y,3,5\n")
    by_rater = read("item,annotator,llm_score,human_score\na,x,3,4\na,y,3,5\n")
    assert (len(by_rater.decisions), by_rater.gold_for(None).means.tolist()) == (1, [4.5])


@pytest.mark.parametrize(
    ("content", "scale", "scores"),
    [
        ("answer\nScore: 1/10\nScore: 6/10\n", "1-10", [1, 6]),
        ("score\n4,5\n3\n2,5\n", "1-5:0.5", [4.5, 3, 2.5]),
        ("logprob_3,logprob_4,gold\n-1,-2,1\n-2,-1,5\n", "1-5", [3, 4]),
        ("score,logprob_sum,logprob_mean\n1,-9,-1\n5,-8,-2\n", "1-5", [1, 5]),
        ("item,judge,score\na,x,1\nb,x,5\na,y,timeout\nb,y,refused\n", "1-5", [1, 5]),
        ("score\n1\n5\n1e300\n", "1-5", [1, 5]),
        ("item;score\na;80%\nb;35 %\nc;N/A\n", "0-100", [80, 35]),
        ("score\n1\n5\n80%\n", "1-5", [1, 5]),
    ],
)
def test_the_scale_is_read_from_all_that_the_file_shows(read, content, scale, scores):
    study = read(content)
    assert {str(condition.scale) for condition in study.conditions} == {scale}
    assert study.decisions["score"].dropna().tolist() == scores


@pytest.mark.parametrize("header", ["item,prompt", "prompt_id,text"])
def test_an_items_own_prompt_is_not_a_variant(read, header):
    rows = "".join(f"{item},Why {item}?,{judge},3\n" for item in "abc" for judge in "xy")
    study = read(f"{header},judge,score\n{rows}")
    assert (len(study.conditions), list(study.items.index)) == (2, ["a", "b", "c"])


def test_a_gold_file_may_declare_its_scale_and_end_on_a_total(read):
    gold = "item,scale,gold\n1.0,1-10,2\n2.0,1-10,4\nTotal,1-10,\n"
    rated = read("item,score\n1,1\n2,5\n", gold, scale="1-5").gold_for(None)
    assert (str(rated.scale), rated.means[:2].tolist()) == ("1-10", [2, 4])


@pytest.mark.parametrize(
    ("written", "scale", "scores"),
    [
        ("0.4 0.7 1.0000000000000004", "0..1", [0.4, 0.7, 1]),
        ("0.4 -3e-9 1.00000012", "0..1", [0.4, 0, 1]),
        ("0.9999999999999999 2.9999999999999996 5.000000000000001", "1-5", [1, 3, 5]),
        ("2e-9 0.9999998 0.9999999", "0..1", [2e-9, 0.9999998, 0.9999999]),
    ],
)
def test_rounding_error_does_not_stretch_a_scale(read, written, scale, scores):
    content = "\n".join(["score", *written.split()])
    for study in (read(content), read(content, scale=scale)):
        assert str(study.conditions[0].scale) == scale
        assert study.decisions["score"].tolist() == scores
