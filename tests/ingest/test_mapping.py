"""Every column is accounted for, the result is checked, and the mapping can be printed and kept."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, audit, read_study
from judgeviz.cli.main import main
from judgeviz.ingest import names
from tests.support.cases import READINGS, case
from tests.support.studies import contents

DATA = Path(__file__).parents[1] / "data"
TRUTH = np.arange(30) % 5 + 1


def grades(seed):
    return np.random.default_rng(seed).integers(1, 6, len(TRUTH))


def frame(**columns):
    return pd.DataFrame({"id": [f"i{n}" for n in range(len(TRUTH))]} | columns)


def answered(table, words, **options):
    with pytest.raises(UnsureError) as asked:
        read_study(table, **options)
    choice = next(choice for choice in asked.value.choices if words in choice.words)
    return read_study(table, **options | choice.options)


def metric(study, name):
    return [condition.metrics[name].value for condition in audit(study).conditions]


def every_word():
    known = (words for words in vars(names).values() if isinstance(words, frozenset))
    return sorted({word for words in known for word in words if word.isascii() and word.isalpha()})


@pytest.mark.parametrize("seed", range(8))
def test_whatever_words_a_criterion_is_named_with_it_is_read_or_asked_about(seed):
    random, lost = np.random.default_rng(seed), []
    for _ in range(12):
        ending = random.choice(["", "_score", "_rating"])
        title = "_".join(random.choice(every_word(), random.integers(1, 4))) + ending
        if names.names_a_unit(title) or names.is_known_name(title):
            continue
        table = frame(**{f"clarity{ending}": grades(1), f"tone{ending}": grades(2)})
        table.insert(random.integers(1, 4), title, grades(3), allow_duplicates=True)
        try:
            study = read_study(table)
        except UnsureError:
            continue
        if dict(study.columns_read)[title] != "criteria":
            lost.append((title, dict(study.columns_read)))
    assert lost == []


def test_five_criteria_are_five_whatever_their_names_and_share_a_scale():
    study = read_study(case("34"))
    means = {c.criterion: study.scores(c).value.mean() for c in study.conditions}
    assert (len(means), {str(c.scale) for c in study.conditions}) == (5, {"1-5"})
    assert means["semantic_accuracy"] == pytest.approx(3.2333, abs=5e-5)


def test_a_criterion_that_nobody_gave_a_five_is_on_its_siblings_scale_with_its_gold():
    low = np.minimum(TRUTH, 4)
    table = frame(
        tone=grades(1), clarity=low, human_tone=grades(2), human_clarity=np.roll(low, 5) + 0
    )
    table.loc[0, "human_clarity"] = 2
    study = read_study(table)
    assert {
        str(s) for s in (*study.gold_scales.values(), *(c.scale for c in study.conditions))
    } == {"1-5"}


def test_counts_are_no_criteria_and_a_constant_share_is_no_pass_rate():
    counted = frame(
        judge_score=grades(1) / 7, judge_total_claims=3 * TRUTH, judge_true_claims=TRUTH - 1
    )
    assert read_study(counted).criteria == (None,)
    shares = read_study(frame(faithfulness=1.0, relevance=grades(1) / 7))
    assert {str(condition.scale) for condition in shares.conditions} == {"0..1"}


def test_a_flag_that_says_whether_the_judge_matched_gold_is_not_asked_about():
    judged, rated = (np.where(grades(seed) > 2, "A", "B") for seed in (1, 2))
    study = read_study(frame(judge_choice=judged, human=rated, is_correct=judged == rated))
    assert dict(study.columns_read)["is_correct"] is None


def test_a_question_that_follows_another_is_offered_both_ways(file, capsys):
    scores = file(frame(judge_tone=grades(1), toxicity=grades(2)).to_csv(index=False))
    with pytest.raises(SystemExit):
        main(["audit", str(scores)])
    asked = capsys.readouterr().err
    assert "--lower-is-better toxicity" in asked
    assert "--higher-is-better toxicity" in asked


def test_columns_that_describe_the_items_in_both_files_are_no_criteria():
    described = {"domain": ["ELA", "Math"] * 15, "task": TRUTH + 10}
    scores, gold = (
        frame(**described, llm_1=grades(1), llm_2=grades(2)),
        frame(**described, human=TRUTH),
    )
    assert read_study(scores, gold=gold).criteria == (None,)


def test_two_columns_of_distinct_fractions_are_not_one_score_twice():
    first, second = np.random.default_rng(0).random((2, len(TRUTH)))
    with pytest.raises(UnsureError, match="holds the judge's scores"):
        read_study(frame(score=first, judge_score=second))
    assert (
        dict(read_study(frame(scores=first, model_scores=-second)).columns_read)["scores"]
        == "score"
    )


def test_a_system_is_not_lost_for_a_word_in_its_name():
    columns = [
        f"{s}_{c}" for s in ("baseline", "dense", "threshold") for c in ("clarity", "safety")
    ]
    study = read_study(frame(model="owl", **{t: grades(at) for at, t in enumerate(columns)}))
    assert (study.items["system"].nunique(), len(study.criteria)) == (3, 2)


def test_an_id_that_is_called_a_run_is_an_id():
    (condition,) = audit(read_study(case("36"))).conditions
    assert (condition.items, condition.runs) == (9, 1)
    study = answered(pd.DataFrame({"run": range(8), "score": grades(1)[:8]}), "another item")
    assert len(study.items) == 8


def test_a_failure_marker_is_no_level():
    (condition,) = audit(read_study(case("37"))).conditions
    assert (condition.unscored, condition.metrics["accuracy"].value) == (6, 1)
    odd = frame(verdict=["correct"] * 24 + ["boom"] * 6)
    assert answered(odd, "failed call").decisions["score"].count() == 24
    assert answered(odd, "opposite").decisions["score"].mean() == 0.8


def test_a_default_score_beside_an_error_or_where_people_give_none_is_asked_about():
    failed = np.arange(30) % 7 == 0
    scores = np.where(failed, 0, grades(1))
    marked = frame(score=scores, error=np.where(failed, "Overloaded", ""))
    for study in (answered(marked, "Yes"), answered(frame(score=scores, human=TRUTH), "unscored")):
        assert (study.decisions["score"].count(), str(study.conditions[0].scale)) == (25, "1-5")


def test_pairs_in_one_random_order_are_turned_back():
    assert metric(answered(case("38"), "shown first"), "accuracy") == [1, 1, 1]


def test_a_flag_that_explains_every_error_is_asked_about():
    pairs = pd.read_csv(case("38")).rename(columns={"swapped": "coin"})
    with pytest.raises(UnsureError, match='wrong almost exactly where "coin"') as asked:
        read_study(pairs)
    study = answered(pairs, "shown first", **asked.value.choices[0].options)
    assert set(metric(study, "accuracy")) == {1}


def test_an_average_of_judges_and_a_scores_alias_are_no_judges():
    judges = {"gpt-4o": grades(1), "claude": grades(2)}
    mean = (grades(1) + grades(2)) / 2
    for title in ("Average", "Combined"):
        assert len(read_study(frame(**judges, **{title: mean}, human=TRUTH)).conditions) == 2
    aliased = frame(score=grades(1), normalized_score=grades(1) / 5, passed=grades(1) > 3)
    assert [str(c.scale) for c in read_study(aliased).conditions] == ["1-5"]
    assert len(answered(frame(**judges, gemini=grades(1)), "a copy").conditions) == 2


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize("titles", [("gpt-4o", "claude", "llama"), ("clarity", "score")])
def test_columns_that_fill_different_rows_keep_all_their_scores(titles, shared):
    halves = np.random.default_rng(2).integers(2, 11, (60, len(titles))) / 2
    table = pd.DataFrame(halves, columns=titles)
    table.loc[: 29 - shared, titles[0]] = table.loc[30:, titles[-1]] = np.nan
    study = read_study(table.assign(id=[f"i{n}" for n in table.index]))
    assert len(study.conditions) == len(titles)
    assert sorted(study.decisions["score"].dropna()) == sorted(table.stack().dropna())


def test_a_column_that_starts_late_in_a_long_file_is_told_by_its_values():
    first, second = np.random.default_rng(2).integers(1, 6, (2, 6200)).astype(float)
    ids, late = [f"i{n}" for n in range(6200)], np.where(np.arange(6200) < 6000, np.nan, second)
    criteria = pd.DataFrame({"id": ids, "clarity": first, "score": late})
    assert read_study(criteria).criteria == ("clarity", "score")
    judges = {"id": ids, "gpt-4o": first, "claude": late, "Combined": (first + late) / 2}
    assert len(read_study(pd.DataFrame(judges)).conditions) == 2


def test_an_overall_score_or_winner_hides_no_criterion_and_no_order():
    graded = read_study(frame(clarity=grades(1), tone=grades(2), score=grades(3), human=TRUTH))
    assert (graded.criteria, [*graded.gold_scales]) == (("clarity", "tone", "score"), ["score"])

    def sides(seed):
        return np.where(grades(seed) > 2, "A", "B")

    both = frame(winner_ab=sides(1), winner_ba=sides(2), final_winner=sides(3), human=sides(4))
    assert len(answered(both, "shown first").conditions) == 2
    assert (
        len(read_study(frame(score_a=grades(1), score_b=grades(2), winner=sides(1))).conditions)
        == 1
    )
    verdicts = {
        f"{order}.{name}": sides(len(name) + len(order * at))
        for at, order in enumerate(("ab", "ba"))
        for name in ("winner", "clarity", "insight")
    }
    study = answered(frame(winner=sides(9), **verdicts), "shown first")
    assert (len(study.criteria), {c.settings["order"] for c in study.conditions}) == (
        3,
        {"ab", "ba"},
    )


@pytest.mark.parametrize("winners", ["A B C", "1 2 3", "alpha beta beta"])
def test_the_winner_among_several_is_a_name_and_no_grade(winners):
    (condition,) = read_study(frame(winner=winners.split() * 10)).conditions
    assert not condition.scale.ordered


def test_a_column_that_differs_between_an_items_rows_is_kept_with_its_decision(read):
    study = read("item,judge,region,score\na,x,eu,1\na,y,us,5\n")
    assert study.decisions["region"].tolist() == ["eu", "us"]
    assert study.columns_read == [
        ("item", "item"),
        ("judge", "judge"),
        ("region", None),
        ("score", "score"),
    ]


def test_the_good_end_of_a_fault_is_asked_for_and_a_pass_is_then_its_absence():
    table = frame(hallucination=(TRUTH == 5).astype(int), human=(TRUTH > 3).astype(int))
    study = answered(table, "lower is better")
    assert (study.decisions["score"].mean(), metric(study, "false_pass")) == (0.8, [0.5])
    graded = answered(frame(toxicity=TRUTH), "lower is better")
    assert (graded.lower_is_better(None), graded.decisions["score"].mean()) == (True, 3)
    cut = answered(frame(toxicity=TRUTH, human=grades(1)), "lower is better", pass_at=1)
    assert (cut.decisions["score"].mean(), cut.gold["score"].sum()) == (0.2, sum(grades(1) == 1))
    with pytest.raises(InputError, match='"toxcity" is not a criterion'):
        read_study(frame(score=TRUTH), lower_is_better="toxcity")


@pytest.mark.parametrize(("words", "lower"), [("high scores", False), ("low scores", True)])
def test_gold_that_counts_from_the_other_end_is_asked_about(words, lower):
    study = answered(frame(score=TRUTH, human=6 - TRUTH), words)
    assert (metric(study, "mae"), study.lower_is_better(None)) == ([0], lower)


@pytest.mark.parametrize("blank", ["", "N/A"])
def test_a_blank_is_unscored_unless_its_run_or_its_judge_was_mostly_not_asked(blank):
    def with_blanks(seed, count):
        return [*map(str, grades(seed)[count:]), *[blank] * count]

    runs = read_study(frame(score_1=with_blanks(1, 3), score_2=with_blanks(2, 25)))
    judges = read_study(frame(gpt=with_blanks(1, 3), claude=with_blanks(2, 25)))
    for study in (runs, judges):
        assert (len(study.decisions), study.decisions["score"].count()) == (35, 32)
    assert len(read_study(frame(score=with_blanks(1, 25))).decisions) == 30


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-14",
        "14/03/2025",
        "3/14/25 9:30 AM",
        "14.03.2025 09:30",
        "14-Mar-25",
        "March 14, 2025",
        "2025/03/14",
        "20250314",
        "45730",
        "1741944600000",
    ],
)
def test_a_date_is_read_as_a_program_or_a_spreadsheet_wrote_it(written):
    study = read_study(pd.DataFrame({"id": ["a"], "date": [written], "score": [3]}))
    assert f"{study.decisions['time'][0]:%Y-%m-%d}" == "2025-03-14"


def test_each_key_of_a_json_answer_is_a_criterion_with_its_reasoning():
    answers = [
        '{"facts": {"score": 4, "reason": "One slip."}, "tone": 5}',
        '{"facts": {"score": 1, "reason": "Made up."}, "tone": 2}',
        "I cannot say.",
    ]
    for title in ("answer", "judge_said", "llm_json"):
        study = read_study(pd.DataFrame({"id": list("abc"), title: answers}))
        facts, tone = (study.decisions_of(condition) for condition in study.conditions)
        assert (facts["score"].fillna(0).tolist(), tone["score"].fillna(0).tolist()) == (
            [4, 1, 0],
            [5, 2, 0],
        )
        assert facts["reasoning"].tolist()[:2] == ["One slip.", "Made up."]


def printed_mapping(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["mapping", *map(str, arguments)])
    assert ended.value.code == 0
    return capsys.readouterr().out


FILES = [
    *((case(start), gold and case(gold), scale) for start, (gold, scale, _) in READINGS.items()),
    *((DATA / "exports" / name, None, None) for name in ("inspect.eval", "langfuse.json")),
]


@pytest.mark.parametrize(("scores", "gold", "scale"), FILES, ids=[path.name for path, *_ in FILES])
def test_a_mapping_that_is_printed_and_read_back_gives_the_same_study(
    file, capsys, scores, gold, scale
):
    with_gold = ["--gold", gold] if gold else []
    text = printed_mapping(capsys, scores, *with_gold, *(["--scale", scale] if scale else []))
    proposed, kept = (
        contents(study) | {"warnings": None}
        for study in (
            read_study(scores, gold=gold, scale=scale),
            read_study(scores, gold=gold, mapping=file(text, "mapping.toml")),
        )
    )
    assert kept == proposed


def test_the_manual_shows_what_is_printed(file, capsys):
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    table, printed = (page.split("```")[at].partition("\n")[2] for at in (1, 3))
    assert printed_mapping(capsys, file(table)) == printed.partition("\n")[2]


def test_a_doubt_is_printed_as_comments_and_stays_a_doubt_until_it_is_answered(file, capsys):
    scores = file('id,"to""ne\nformat = 9",clarity\na,1,2\nb,5,4\n')
    text = printed_mapping(capsys, scores)
    assert "# In doubt:" in text
    assert "#   criteria = [" in text
    mapping = file(text.replace('score = ["clarity"]', ""), "mapping.toml")
    with pytest.raises(UnsureError):
        read_study(scores, mapping=mapping)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "Upgrade judgeviz"),
        ("scael = '1-5'", '"scael" is not a known key'),
        ("[columns", "not a mapping in TOML"),
        ("[columns]\nscore = 'marks'", 'no column "marks"'),
        ("repeats = 'twice'", '"repeats" should be'),
    ],
)
def test_a_mapping_that_cannot_be_used_is_refused_with_its_cause(read, file, text, cause):
    with pytest.raises(InputError, match=cause):
        read("id,score\na,1\n", mapping=file(text, "mapping.toml"))
