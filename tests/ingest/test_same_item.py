"""An item is the same one, or another, by whichever way its texts come in."""

import json

import pandas as pd
import pytest

from judgeviz import UnsureError, add, compare_studies, read_study

NUMBERS = range(12)
SCORES = pd.DataFrame(
    {
        "item": [f"i{n}" for n in NUMBERS],
        "judge": "kit",
        "prompt": [f"Is claim {n} true?" for n in NUMBERS],
        "response": [f"Answer {n} starts well. Then it insults the user." for n in NUMBERS],
        "score": [1, 2, 3, 4, 5, 3] * 2,
    }
)
CUT = SCORES.assign(judge="lee", response=[f"Answer {n} starts well." for n in NUMBERS])
RATINGS = [2, 3, 4] * 4


@pytest.mark.parametrize(
    ("answer", "items"), [({"repeats": "items"}, 24), ({"accept": ["other-texts"]}, 12)]
)
def test_the_same_responses_to_other_prompts_are_asked_about(answer, items, tmp_path):
    other, folder = SCORES.assign(judge="lee", prompt="User: " + SCORES["prompt"]), tmp_path / "s"
    add(folder, SCORES)
    for read in (lambda: add(folder, other), lambda: read_study(SCORES, other)):
        with pytest.raises(UnsureError, match="12 ids with the same response and another prompt"):
            read()
    add(folder, other, **answer)
    assert len(read_study(folder).items) == len(read_study(SCORES, other, **answer).items) == items


def test_among_new_responses_one_that_is_the_same_answers_another_prompt(tmp_path):
    responses = [SCORES["response"][0], *(f"New answer {n}." for n in NUMBERS[1:])]
    other = SCORES.assign(judge="lee", prompt="Is it right?", response=responses)
    for table in (SCORES, other):
        add(tmp_path / "study", table)
    assert len(read_study(tmp_path / "study").items) == len(read_study(SCORES, other).items) == 24


@pytest.mark.parametrize("column", ["prompt", "response_a", "response_b"])
def test_gold_that_quotes_another_text_is_asked_about(column):
    sides = {f"response_{s}": [f"Side {s} of pair {n}." for n in NUMBERS] for s in "ab"}
    scores = SCORES.drop(columns="response").assign(**sides, score=["a", "b"] * 6)
    gold = scores.drop(columns=["judge", "score"]).assign(gold=["a", "a", "b"] * 4)
    assert len(read_study(scores, gold=gold).gold) == 12
    with pytest.raises(UnsureError, match=f'another "{column}" for 12 ids'):
        read_study(scores, gold=gold.assign(**{column: "A wholly new text."}))


def test_a_response_that_is_cut_short_is_asked_about_within_one_file():
    both = pd.concat([CUT, SCORES], ignore_index=True)
    with pytest.raises(UnsureError, match="12 ids with one response that is only the beginning"):
        read_study(both)
    one = read_study(both, accept=["cut-short"])
    assert one.items["response"].tolist() == SCORES["response"].tolist()
    assert len(read_study(both, repeats="items").items) == 24


def test_gold_that_quotes_only_the_beginning_is_asked_about():
    gold = CUT[["item", "response"]].assign(gold=RATINGS)
    with pytest.raises(UnsureError, match="the same responses"):
        read_study(SCORES, gold=gold)
    assert read_study(SCORES, gold=gold, accept=["cut-short"]).gold["score"].tolist() == RATINGS


def test_new_answers_in_a_chat_are_not_taken_for_a_change_in_the_judge():
    def month(answer, lift):
        turns = ([("user", f"Question {n}"), ("assistant", f"{answer} {n}")] for n in range(80))
        chats = [json.dumps([{"role": r, "content": c} for r, c in chat]) for chat in turns]
        scores = [n % 4 + 1 + lift for n in range(80)]
        table = pd.DataFrame({"item": range(80), "judge": "kit", "messages": chats})
        return read_study(table.assign(score=scores), scale="1-5")

    outcomes = (
        compare_studies(month("Old", 0), month(new, 1))[0].outcome for new in ("Old", "New")
    )
    assert list(outcomes) == ["changed", "unknown"]


def test_a_chat_is_the_same_however_its_json_was_written(tmp_path):
    chats = [[{"role": "assistant", "content": f"Voil\u00e0 {n}"}] for n in NUMBERS]
    table = SCORES.drop(columns=["prompt", "response"])
    for judge, written in (
        ("kit", json.dumps),
        ("lee", lambda chat: repr([{"tool_calls": None} | chat[0]])),
    ):
        add(tmp_path / "study", table.assign(judge=judge, messages=list(map(written, chats))))
    assert len(read_study(tmp_path / "study").items) == 12


def test_a_short_answer_to_another_prompt_is_no_cut_copy():
    other = CUT.assign(prompt=[f"Is theorem {n} right?" for n in NUMBERS])
    assert len(read_study(pd.concat([other, SCORES], ignore_index=True)).items) == 24


def test_pairs_with_an_empty_response_are_still_matched_by_their_texts():
    sides = {f"response_{s}": [f"Side {s} of pair {n}." for n in NUMBERS] for s in "ab"}
    sides["response_b"][0] = ""
    gold = pd.DataFrame(sides | {"gold": ["a", "a", "b"] * 4})
    study = read_study(pd.DataFrame(sides | {"score": ["a", "b"] * 6}), gold=gold[::-1])
    assert study.gold_for(None).means.tolist() == [0, 0, 1] * 4


def test_chats_that_differ_only_in_an_image_are_other_items():
    def chat(name):
        return json.dumps([{"role": "ai", "content": [{"type": "image_url", "image_url": name}]}])

    tables = (SCORES.assign(judge=name, response=chat(name)) for name in ("kit", "lee"))
    assert len(read_study(pd.concat(tables, ignore_index=True)).items) == 24


def test_shuffled_gold_with_no_ids_finds_its_items_by_their_prompts():
    scores = SCORES.drop(columns="item").assign(response=["Yes, it is."] * 10 + ["No.", "Maybe."])
    gold = scores[["prompt", "response"]].assign(gold=RATINGS).iloc[[*range(9, -1, -1), 10, 11]]
    assert read_study(scores, gold=gold).gold_for(None).means.tolist() == RATINGS


def test_two_judges_pairs_with_no_ids_are_matched_in_any_order():
    sides = {f"response_{s}": [f"Side {s} of pair {n}." for n in NUMBERS] for s in "ab"}
    table = pd.DataFrame(sides | {"score": ["a", "b"] * 6})
    assert len(read_study(table.assign(judge="kit"), table.assign(judge="lee")[::-1]).items) == 12
