"""The files of FastChat, Arena-Hard and TREC, with values counted from their own records."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import read_study
from tests.support.exports import lines, scores


def test_fastchat_pairs_are_read_in_both_orders(read):
    pair = {"question_id": 1, "model_1": "x", "model_2": "y", "judge": ["gpt-4", "pair-v2"]}
    games = {"turn": 1, "g1_winner": "model_1", "g2_winner": "model_2"}
    study = read(lines(pair | games, pair | games | {"turn": 2, "g2_winner": "error"}))
    by_order = {c.settings["order"]: study.scores(c).value.tolist() for c in study.conditions}
    assert (by_order, str(study.conditions[0].scale)) == ({"ab": [0, 0], "ba": [2]}, "a,tie,b")


@pytest.mark.parametrize("name", ["alvarobartt", "dreamingpanda"])
def test_published_fastchat_judgments_keep_half_points_and_tell_new_answers_apart(
    public_data, name
):
    path = public_data / "exports" / "fastchat" / f"{name}_gpt-4_single.jsonl"
    study, records = read_study(path), pd.read_json(path, lines=True)
    expected = records["score"].replace(-1, np.nan)
    np.testing.assert_array_equal(study.decisions["score"], expected)
    assert len(study.items) == len(records.drop_duplicates(["question_id", "model", "user_prompt"]))
    assert ([c.judge for c in study.conditions], study.groups.max() + 1) == (["gpt-4"], 80)


def test_qrels_need_no_mapping(file):
    judged = file("q1 0 d1 3\nq1 0 d2 0\nq2 0 d1 1\n", "my-judge.txt")
    study = read_study(judged, gold=file("q2\tQ0\td1\t2\nq1\tQ0\td1\t3\n", "people.qrels"))
    assert scores(study) == {("my-judge", None, "0-3"): ["3", "0", "1"]}
    assert study.gold_for(None).means[[0, 2]].tolist() == [3, 2]
    assert study.items["group"].to_dict() == {"q1/d1": "q1", "q1/d2": "q1", "q2/d1": "q2"}


def test_arena_hard_turns_any_spelling_of_the_second_game_back(read):
    games = [
        [{"score": "A<B"}, {"score": "B<A"}],
        [{"score": "A>>B"}, {"score": "A<<B"}],
        [None, {"score": "B=A"}],
    ]
    study = read(
        lines(*({"uid": n, "model": "m", "judge": "j", "games": g} for n, g in enumerate(games)))
    )
    assert [study.decisions_of(c)["score"].fillna(-1).tolist() for c in study.conditions] == [
        [3, 0, -1],
        [3, 0, 2],
    ]
