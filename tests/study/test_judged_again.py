"""Which of a study's items are one response, and what follows for gold, labelling and counts."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import add, audit, compare_studies, corrected_mean, read_study
from judgeviz.labelling.task import items_to_rate, rating_tasks

SIZE = 400
GOLD = np.random.default_rng(0).integers(1, 6, SIZE)
BARE = pd.DataFrame({"item": [f"q{n}" for n in range(SIZE)], "judge": "mine", "score": GOLD})
FIRST = BARE.assign(response="An answer to " + BARE["item"])
OTHER = BARE.assign(response="Another reply to " + BARE["item"])


@pytest.fixture
def days(tmp_path):
    def study_of(*tables):
        for day, table in enumerate(tables, start=1):
            add(tmp_path / "s", table.assign(time=f"2026-03-{day:02}"), scale="1-5")
        return read_study(tmp_path / "s")

    return study_of


def rated(study):
    return study.gold_for(None).covered.sum()


def test_a_second_response_to_an_id_keeps_its_gold_when_it_comes_again(days):
    study = days(FIRST, OTHER.assign(gold=GOLD), OTHER)
    assert (study.responses.count(), rated(study)) == (2 * SIZE, 2 * SIZE)
    assert not study.labelled(None).isin(FIRST["item"]).any()


def test_gold_that_comes_later_holds_for_the_earlier_scores_of_its_response(days):
    study = days(FIRST, FIRST.assign(gold=GOLD))
    assert (study.responses.count(), rated(study)) == (SIZE, 2 * SIZE)


def test_without_texts_the_same_labels_show_the_same_responses(days):
    study = days(*[BARE[:20].assign(gold=GOLD[:20])] * 4)
    assert audit(study).conditions[0].metrics["spearman"].items == 20


def test_without_texts_other_labels_are_not_lent_to_any_other_day(days):
    early, late = (
        BARE.assign(gold=np.where(np.arange(SIZE) % 10 == n, GOLD, None)) for n in (0, 1)
    )
    study = days(early, late)
    assert (study.responses.count(), rated(study)) == (2 * SIZE, 80)


def test_rows_with_neither_ids_nor_texts_are_never_one_response(days):
    study = days(*(BARE[["judge", "score"]][20 * n : 20 * n + 20] for n in range(4)))
    assert study.responses.count() == 80


def test_rows_without_ids_are_followed_by_their_texts(days):
    first, other = (table[:40].drop(columns="item") for table in (FIRST, OTHER))
    study = days(first, other.assign(gold=GOLD[:40]), other[::-1], other)
    assert (study.responses.count(), rated(study)) == (80, 120)


def test_a_rater_gets_each_response_once_and_in_the_first_days_order(days):
    once, thrice = read_study(FIRST, scale="1-5"), days(FIRST, FIRST, FIRST)
    orders = [items_to_rate(study, rating_tasks(study))[0].tolist() for study in (once, thrice)]
    assert orders[0] == orders[1]


def test_a_random_sample_stays_one_when_its_responses_come_again(days):
    first = read_study(FIRST, scale="1-5")
    sampled = FIRST["item"].isin(first.items.index[first.labelling_order()[:60]])
    labelled = FIRST.assign(gold=FIRST["score"].where(sampled | (GOLD == 1)))
    alone, later = read_study(labelled, scale="1-5"), days(labelled, FIRST, FIRST)
    before, after = (study.gold_for(None) for study in (alone, later))
    assert before.random
    assert after.random
    assert after.left_aside == before.left_aside > 50
    assert rated(later) == 3 * rated(alone)


def test_compare_finds_a_response_that_only_a_later_batch_brought(days):
    (compared,) = compare_studies(days(FIRST, OTHER), read_study(OTHER, scale="1-5"))
    assert compared.head_to_head.pairing.size == SIZE


def test_a_response_is_one_label_in_each_slice_that_has_it(tmp_path):
    add(tmp_path / "s", FIRST[:40].assign(gold=GOLD[:40], time="2026-03-01"), scale="1-5")
    add(tmp_path / "s", FIRST[:40].assign(time="2026-03-02", day="second"))
    means = corrected_mean(read_study(tmp_path / "s"), by="day")
    assert means["labels"].tolist() == [40, 40]
    assert means["corrected_mean_low"].notna().all()
