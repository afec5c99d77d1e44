"""The same facts give the same study, however they are spelled and whichever way they come in."""

import json

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, add, audit, read_study
from tests.support.commands import command

SIZE = 40
IDS = [f"i{number}" for number in range(SIZE)]
GRADES = np.tile([1, 2, 3, 4, 5, 3, 4, 2], 5)
RESPONSES = [f"This is response {number}.\nIt goes on for a while." for number in range(SIZE)]
SCORES = pd.DataFrame({"item": IDS, "judge": "kit", "response": RESPONSES, "score": GRADES})


def answers(study, condition=0):
    chosen = study.conditions[condition]
    rows = study.decisions_of(chosen).dropna(subset="score")
    return dict(zip(rows["item"], map(chosen.scale.name_of, rows["score"]), strict=True))


def test_the_order_of_log_probability_columns_does_not_say_which_is_the_pass():
    table = pd.DataFrame({"item": IDS, "score": "pass", "gold": ["pass", "fail"] * 20})
    study = read_study(table.assign(logprob_pass=-0.1, logprob_fail=-2.4))
    assert audit(study).conditions[0].metrics["false_pass"].value == 1


@pytest.mark.parametrize("order", [("ab", "ba"), ("original", "swapped")])
@pytest.mark.parametrize("slots", [("first", "second"), ("left", "right")])
def test_a_verdict_that_names_a_position_is_turned_back(slots, order):
    shown = [
        pd.DataFrame({"item": IDS, "order": name, "verdict": [slots[0]] * 39 + [slots[1]]})
        for name in order
    ]
    study = read_study(pd.concat(shown))
    assert [answers(study, at)["i0"] for at in (0, 1)] == ["a", "b"]


@pytest.mark.parametrize(
    ("title", "failed", "fine"),
    [
        ("parse_ok", "False", "True"),
        ("parse_ok", "N", "Y"),
        ("parse_ok", "fail", "pass"),
        ("judge_error", "Y", "N"),
        ("judge_error", "1.0", "0.0"),
    ],
)
def test_a_flag_for_failed_calls_is_read_however_it_is_spelled(title, failed, fine):
    study = read_study(SCORES.assign(**{title: [failed] * 8 + [fine] * 32}))
    assert list(answers(study)) == IDS[8:]


@pytest.mark.parametrize("flags", [("0", "1"), ("0.0", "1.0"), ("N", "Y")])
def test_a_flag_for_swapped_pairs_is_read_however_it_is_spelled(flags):
    table = pd.DataFrame({"item": IDS * 2, "swapped": np.repeat(flags, SIZE), "verdict": "first"})
    study = read_study(table, scale="first,second")
    assert [answers(study, at)["i0"] for at in (0, 1)] == ["a", "b"]


@pytest.mark.parametrize(
    ("reasoning", "counts"),
    [
        ("Error handling for connection timeouts is thorough.", True),
        ("Failed to parse the date in the question, so the answer is wrong.", True),
        ("Failed to parse the judge's output", False),
        ("Exception handling for invalid JSON is missing", True),
        ("Failed to parse the response from the judge model.", False),
        ("Error: connection reset", False),
        ("Error processing item: 429 Too Many Requests", False),
        ("Unable to get a response from the model", False),
    ],
)
def test_only_a_reasoning_that_reports_a_failed_call_takes_its_score_away(reasoning, counts):
    table = SCORES.assign(reasoning=[reasoning] + ["It answers the question well enough."] * 39)
    assert ("i0" in answers(read_study(table))) == counts
    assert "i0" in answers(read_study(table, columns={"failed": []}))


def test_other_line_endings_make_no_other_response():
    crlf = SCORES.assign(run=2, response=SCORES["response"].str.replace("\n", "\r\n"))
    study = read_study(pd.concat([SCORES.assign(run=1), crlf]))
    assert (len(study.items), study.most_runs(study.conditions[0])) == (SIZE, 2)


def test_files_with_no_ids_are_matched_by_their_texts_when_they_come_together():
    first = SCORES.drop(columns="item")
    study = read_study(first, first.assign(judge="other")[::-1])
    assert len(study.items) == SIZE
    assert answers(study, 0) == answers(study, 1)


def test_a_response_that_was_cut_short_is_asked_about_when_files_come_together():
    cut = SCORES.assign(judge="other", response=SCORES["response"].str[:30])
    with pytest.raises(UnsureError, match="only the beginning"):
        read_study(SCORES, cut)
    assert len(read_study(SCORES, cut, accept=["cut-short"]).items) == SIZE


def test_gold_on_other_responses_is_not_attached_in_silence():
    gold = pd.DataFrame({"item": IDS, "response": "An older reply.", "gold": np.roll(GRADES, 1)})
    with pytest.raises(UnsureError, match='another "response" for 40 ids'):
        read_study(SCORES, gold=gold)
    assert len(read_study(SCORES, gold=gold, accept=["other-texts"]).gold) == SIZE


def test_gold_goes_to_the_batch_that_has_its_responses(tmp_path):
    april = SCORES.assign(response=[f"A later reply, number {n}." for n in range(SIZE)])
    add(tmp_path / "study", SCORES, batch="March")
    add(tmp_path / "study", april, batch="April")
    add(tmp_path / "study", gold=april[["item", "response"]].assign(gold=GRADES))
    assert set(read_study(tmp_path / "study").gold["item"]) == {f"{item}@April" for item in IDS}


def test_a_file_of_gold_among_the_scores_is_gold(file):
    scores = file(SCORES.to_csv(index=False))
    gold = file(
        pd.DataFrame({"item": IDS, "gold": np.roll(GRADES, 1)}).to_csv(index=False), "g.csv"
    )
    mapping = file(command("mapping", scores, gold).out, "mapping.toml")
    expected = command("audit", scores, "--gold", gold, "--json").json()["conditions"]
    for more in ([], ["--mapping", mapping]):
        assert command("audit", gold, scores, *more, "--json").json()["conditions"] == expected


@pytest.mark.parametrize(
    "scores",
    [
        {"baseline": GRADES},
        {"output": [f"It answers the question, more or less. Score: {n}" for n in GRADES]},
        {f"logprob_{level}": np.where(level == GRADES, -0.1, -5) for level in range(1, 6)},
    ],
)
def test_a_judges_file_that_also_holds_gold_is_not_taken_for_gold(file, scores):
    second = pd.DataFrame({"item": IDS, "human": np.roll(GRADES, 1)} | scores)
    study = read_study(file(SCORES.to_csv(index=False)), file(second.to_csv(index=False), "b.csv"))
    assert [condition.judge for condition in study.conditions] == ["kit", "b"]


def test_gold_on_a_declared_level_named_like_a_blank_is_kept():
    said = ["yes", "no", "N/A", "yes"] * 10
    table = pd.DataFrame({"item": IDS, "score": said, "gold": np.roll(said, 1)})
    assert len(read_study(table, scale="no,yes,N/A").gold) == SIZE


@pytest.mark.parametrize("written", ["{}", "Score: {}", "{}/5"])
def test_a_corrected_scale_brings_back_the_scores_that_were_outside_it(tmp_path, written):
    table = pd.DataFrame({"item": IDS, "score": [written.format(n) for n in GRADES - 1]})
    add(tmp_path / "study", table, scale="1-5")
    add(tmp_path / "study", scale="0-5")
    assert list(answers(read_study(tmp_path / "study")).values()) == list(map(str, GRADES - 1))


@pytest.mark.parametrize("title", ["date", "created_at"])
@pytest.mark.parametrize("stamp", ["20250101", "45658", "1735689600000000", "1735689600000000000"])
def test_a_time_is_read_in_any_unit_under_any_name(title, stamp):
    times = read_study(SCORES.assign(**{title: stamp})).decisions["time"]
    assert set(times) == {pd.Timestamp("2025-01-01", tz="UTC")}


def test_an_exports_criterion_with_negative_scores_is_kept():
    rows = {"span_id": IDS, "annotation_name": "sentiment", "annotator_kind": "LLM"}
    study = read_study(pd.DataFrame(rows | {"score": np.linspace(-1, 1, SIZE).round(2)}))
    assert (study.criteria, len(answers(study))) == (("sentiment",), SIZE)


def test_a_verdict_before_a_batchs_token_limit_counts(file):
    choice = {"message": {"content": "Verdict: pass\nIt covers"}, "finish_reason": "length"}
    reply = {"error": None, "response": {"body": {"model": "gpt", "choices": [choice]}}}
    lines = "\n".join(json.dumps({"custom_id": item} | reply) for item in IDS)
    assert len(answers(read_study(file(lines, "batch.jsonl"), scale="fail,pass"))) == SIZE


def test_a_winners_name_is_matched_whatever_its_case():
    pairs = {"item": IDS, "model_a": "GPT-4o", "model_b": "Claude"}
    study = read_study(pd.DataFrame(pairs | {"winner": ["GPT-4o", "Claude", "claude", "tie"] * 10}))
    assert list(answers(study).values())[:4] == ["a", "b", "b", "tie"]


@pytest.mark.parametrize("scale", ["1,0,2", "0,2,1", "1,3,2", "b,tie,a"])
def test_a_pairs_verdicts_give_the_same_figures_in_any_code(scale):
    sides = np.random.default_rng(0).integers(3, size=(2, SIZE))

    def metrics(labels, declared):
        score, gold = np.array(labels)[sides]
        table = pd.DataFrame({"item": IDS, "score": score, "gold": gold})
        study = read_study(table, scale=declared)
        (judge,) = audit(study).to_dict()["conditions"]
        return judge["kind"], judge["metrics"], study.scores(study.conditions[0]).means.tolist()

    lettered = ["a", "tie", "b"]
    labels = lettered if "tie" in scale else scale.split(",")
    assert metrics(labels, scale) == metrics(lettered, "a,tie,b")


def test_a_zero_in_a_column_for_each_order_is_not_taken_for_a_tie_unasked():
    table = pd.DataFrame(
        {"item": IDS, "winner_ab": [0, 1, 2, 0] * 10, "winner_ba": [1, 0, 2, 0] * 10}
    )
    for scale in (None, "0,2,1"):
        with pytest.raises(InputError, match="is 0 a tie"):
            read_study(table, scale=scale)


def test_gold_among_the_scores_may_number_its_questions_under_item(tmp_path):
    grades = np.tile([1, 2, 3, 4, 5], 12)
    ids, questions = {"response_id": range(100, 160)}, {"item": np.arange(60) % 12 + 1}
    raters = {f"human_{at}": np.where(np.arange(60) % (6 + at), grades, 3) for at in (1, 2, 3)}
    files = [tmp_path / "scores.csv", tmp_path / "people.csv"]
    pd.DataFrame(ids | {"judge": "kit", "score": grades}).to_csv(files[0], index=False)
    pd.DataFrame(ids | questions | raters).to_csv(files[1], index=False)
    expected = command("audit", files[0], "--gold", files[1], "--json").json()["conditions"]
    assert command("audit", *files, "--json").json()["conditions"] == expected


def test_a_person_stays_one_in_the_next_batch_however_the_name_was_typed(tmp_path):
    for month in (1, 2):
        ids = [f"{month}/{item}" for item in IDS]
        rows = [SCORES.assign(item=ids), SCORES.assign(item=ids, judge="alice")]
        add(tmp_path / "study", pd.concat(rows), **({"humans": ["Alice"]} if month == 1 else {}))
    study = read_study(tmp_path / "study")
    assert ([condition.judge for condition in study.conditions], len(study.gold)) == (["kit"], 80)


@pytest.mark.parametrize("name", ["folder", "file.judgeviz"])
def test_a_batch_with_reversed_gold_is_asked_about_however_large_the_study(name, tmp_path):
    def batch(prefix, copies, gold):
        ids = [f"{prefix}{number}" for number in range(copies * SIZE)]
        return pd.DataFrame({"item": ids, "score": [*GRADES] * copies, "gold": [*gold] * copies})

    add(tmp_path / name, batch("a", 4, GRADES.clip(2, 5)), gold_scale="1-5")
    with pytest.raises(UnsureError, match="Which end is the good one"):
        add(tmp_path / name, batch("b", 1, 6 - GRADES))


def test_a_judge_that_turns_round_on_the_same_items_is_added_and_not_asked_about(tmp_path):
    study = tmp_path / "file.judgeviz"
    add(study, SCORES.assign(gold=GRADES.clip(2, 5)), scale="1-5", gold_scale="1-5")
    add(study, SCORES.assign(score=6 - GRADES), batch="April")
    assert len(read_study(study).decisions) == 2 * SIZE


@pytest.mark.parametrize("first", ["criterion", "judge"])
def test_last_rows_are_no_totals_because_they_are_named_so_and_have_the_median(first, tmp_path):
    names = {"criterion": ["tone", "overall"], "judge": ["gpt-4o", "claude"]}[first]
    scores = np.tile([0.6, 0.9, 0.8, 0.8], 125)
    table = pd.concat(pd.DataFrame({first: n, "item": range(500), "score": scores}) for n in names)
    table.assign(latency=0.8, tokens=0.8).to_csv(tmp_path / "scores.csv", index=False)
    assert len(read_study(tmp_path / "scores.csv").decisions) == 1000


@pytest.mark.parametrize("title", ["response", "answer"])
def test_gold_without_ids_is_asked_about_where_it_rated_another_response(title):
    rated = pd.DataFrame({title: ["Something else.", *RESPONSES[1:]], "gold": GRADES})
    with pytest.raises(UnsureError, match='another "response" for 1 id'):
        read_study(SCORES.drop(columns="item"), gold=rated)
    assert (
        len(read_study(SCORES.drop(columns="item"), gold=rated, accept=["other-texts"]).gold) == 40
    )


def test_an_export_is_the_same_as_a_file_a_frame_and_parquet(tmp_path):
    def assessment(source, value):
        by = {"source_type": source, "source_id": source.lower()}
        return {"assessment_name": "quality", "source": by, "feedback": {"value": int(value)}}

    rated = [[assessment("LLM_JUDGE", grade), assessment("HUMAN", 6 - grade)] for grade in GRADES]
    traces = pd.DataFrame({"trace_id": IDS, "assessments": rated})
    traces.to_parquet(tmp_path / "t.parquet")
    traces.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frames = traces, pd.read_parquet(tmp_path / "t.parquet")
    for given in (*frames, tmp_path / "t.parquet", tmp_path / "t.jsonl"):
        study = read_study(given, accept=["disagreement"])
        assert answers(study) == dict(zip(IDS, map(str, GRADES), strict=True))
        assert study.gold["score"].sum() == (6 - GRADES).sum()


def test_two_judges_other_chats_are_asked_about_whichever_way_they_come():
    def judged(judge, said):
        turns = [{"role": "user", "content": "Why is that?"}, {"role": "assistant"}]
        chats = [json.dumps([turns[0], turns[1] | {"content": f"{said} {i}."}]) for i in IDS]
        return SCORES.drop(columns="response").assign(judge=judge, messages=chats)

    first, second = judged("kit", "Because of"), judged("max", "No idea of")
    for start in (first, read_study(first)):
        with pytest.raises(UnsureError, match="40 ids with another chat"):
            read_study(start, second)
        assert len(read_study(start, second, repeats="items").items) == 2 * SIZE
        assert len(read_study(start, second, accept=["other-texts"]).items) == SIZE


def test_without_ids_line_endings_do_not_make_another_item():
    first = SCORES.drop(columns="item")
    second = first.assign(judge="max", response=first["response"].str.replace("\n", "\r\n"))
    assert len(read_study(pd.concat([first, second])).items) == SIZE


def test_a_confidence_or_a_time_is_no_criterion_in_columns_or_in_json():
    rated = [
        {"clarity": int(g), "tone": int(6 - g), "confidence_score": 0.9, "latency_ms": 300 + n}
        for n, g in enumerate(GRADES)
    ]
    as_json = pd.DataFrame({"item": IDS, "judge_output": map(json.dumps, rated)})
    for table in (pd.DataFrame(rated).assign(item=IDS), as_json):
        assert sorted(read_study(table).criteria) == ["clarity", "tone"]


@pytest.mark.parametrize("titles", [("clarity", "tone"), ("base_score", "tuned_score")])
def test_a_rows_cost_counts_once_however_many_scores_it_has(titles):
    table = pd.DataFrame({"item": IDS, titles[0]: GRADES, titles[1]: 6 - GRADES, "cost": 0.01})
    assert read_study(table).decisions["cost"].sum() == pytest.approx(0.4)


def test_a_judges_own_logged_call_is_not_the_response():
    def judged(judge):
        asked = {"role": "user", "content": "Rate this text."}
        said = (
            {"role": "assistant", "content": f"{judge} finds it fair. Score: {g}"} for g in GRADES
        )
        chats = [json.dumps([asked, answer]) for answer in said]
        return SCORES.drop(columns="response").assign(judge=judge, messages=chats)

    first, second = judged("kit"), judged("max")
    assert len(read_study(first, second).items) == SIZE
    assert len(read_study(read_study(first), second).items) == SIZE


def test_a_json_criterion_may_be_named_as_a_count_would_be():
    rated = [json.dumps({"plot": int(g), "characters": int(6 - g)}) for g in GRADES]
    study = read_study(pd.DataFrame({"item": IDS, "judge_output": rated}))
    assert sorted(study.criteria) == ["characters", "plot"]
