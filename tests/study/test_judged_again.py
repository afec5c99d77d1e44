"""Which of a study's items are one response, and what follows for gold, labelling and counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import (
    add,
    audit,
    compare_studies,
    corrected_mean,
    rank_systems,
    read_study,
    save_study,
    tune,
)
from judgeviz.analysis.errors.slices import metrics_by, weak_slices
from judgeviz.ingest.questions import UnsureError
from judgeviz.labelling.queue import LabelQueue, RatingStep
from judgeviz.labelling.ratings import ratings_table
from judgeviz.labelling.settlements import disputed, settle, settlement_of
from judgeviz.labelling.sheet import unlabelled
from judgeviz.labelling.task import items_to_rate, rating_tasks
from judgeviz.storage.store import StudyFolder
from judgeviz.study.batches import without_batch
from judgeviz.study.pass_mark import passing_at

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


def test_a_later_file_may_call_the_response_by_another_name(days):
    study = days(FIRST, OTHER.rename(columns={"response": "output"}).assign(gold=GOLD))
    assert (study.responses.count(), rated(study)) == (2 * SIZE, SIZE)
    assert study.items["response"].notna().all()


def test_other_labels_show_other_responses_where_only_one_batch_has_texts(days):
    early, late = (np.where(np.arange(SIZE) % 10 == n, GOLD, None) for n in (0, 1))
    assert rated(days(FIRST.assign(gold=early), BARE.assign(gold=late))) == 80


def test_without_texts_a_few_labels_more_or_fewer_change_no_response(days):
    tables = (BARE.assign(gold=np.where(np.arange(SIZE) < n, GOLD, None)) for n in (43, 40, 36))
    study = days(*tables)
    assert study.responses.count() == SIZE
    assert study.only(study.items.index.str.contains("@")).responses.count() == SIZE


def test_a_random_sample_stays_one_when_only_its_responses_come_again(days):
    sampled = np.arange(SIZE) % 4 == 0
    noise = np.random.default_rng(1).integers(-1, 2, SIZE)
    again = FIRST.assign(score=(GOLD + noise).clip(1, 5))[sampled]
    assert days(FIRST.assign(gold=FIRST["score"].where(sampled)), again).gold_for(None).random


def test_a_rater_gets_the_item_that_has_the_text_whatever_slice_is_chosen(days):
    study = days(BARE[:30], FIRST[:30], FIRST[:30])
    offered = unlabelled(study, among=pd.Index(BARE["item"][:10])).index
    assert study.items["response"][offered].tolist() == [
        f"An answer to {item.split('@')[0]}" for item in offered
    ]
    assert len(offered) == 10


def test_the_first_item_of_a_response_is_the_earliest_batchs_whatever_its_name(tmp_path):
    for n, (month, table) in enumerate({"march": FIRST, "april": OTHER, "may": OTHER}.items(), 3):
        add(tmp_path / "s", table[:10], batch=month, time=f"2026-0{n}-01", scale="1-5")
    assert not unlabelled(read_study(tmp_path / "s")).index.str.endswith("may").any()


@pytest.mark.parametrize("rated_days", [[1], [0, 1, 2]])
def test_a_second_rating_and_a_settlement_hold_for_the_whole_response(days, rated_days, tmp_path):
    day = FIRST[:10]
    days(*(day.assign(gold=5) if n in rated_days else day for n in range(3)))
    folder = StudyFolder(tmp_path / "s")
    queue = LabelQueue(folder, folder.read)
    step = queue.next_for("Bob")
    queue.record("Bob", step, 1)
    study = folder.read()
    copies = study.items.index[study.responses.first_ids == step.item]

    def gold():
        return folder.read().gold_for(None).means[study.items.index.get_indexer(copies)].tolist()

    assert (gold(), disputed(study, step.task)) == ([3, 3, 3], [step.item])
    settle(folder, step.task, copies[-1], "Ann", None, 2)
    assert (gold(), disputed(folder.read(), step.task)) == ([2, 2, 2], [])
    seen = settlement_of(folder.read(), step.task, copies[1])
    settle(folder, step.task, copies[1], "Bob", seen, None)
    assert gold() == [3, 3, 3]


def test_repeats_do_not_turn_luck_into_a_recommendation(days, tmp_path):
    random, gold = np.random.default_rng(0), np.tile(["pass", "fail"], 20)
    turned = np.where(gold == "pass", "fail", "pass")
    scores = [np.where(np.arange(40) < 12, turned, gold), *map(random.permutation, [gold] * 11)]
    day = pd.concat(
        FIRST[:40].assign(judge=f"j{n}", score=s, gold=gold) for n, s in enumerate(scores)
    )
    for date in range(1, 4):
        add(tmp_path / "s", day.assign(time=f"2026-03-{date:02}"))
        assert audit(read_study(tmp_path / "s")).to_dict()["verdicts"][0]["best"] is None


def test_the_groups_that_hold_repeats_together_are_no_prompts(days):
    study = days(FIRST, FIRST)
    assert study.groups is not None
    assert study.given_groups is None


def _intervals(study):
    condition, means = study.conditions[0], corrected_mean(study, by="topic")
    weakest = weak_slices(study, condition)[0]
    ends = means["corrected_mean_low"], means["corrected_mean_high"]
    return [*np.concatenate(ends), weakest.items, weakest.excess.low, weakest.excess.high]


def test_repeats_narrow_no_interval_that_has_a_closed_form(days, tmp_path):
    topic = np.where(np.arange(SIZE) % 8, "maths", "law")
    score = np.where(topic == "law", GOLD + np.where(GOLD > 2, -2, 2), GOLD)
    chosen = np.random.default_rng(1).random(SIZE) < 0.3
    day = FIRST.assign(score=score, topic=topic, gold=np.where(chosen, GOLD, np.nan))
    add(tmp_path / "once", day, scale="1-5")
    once = _intervals(read_study(tmp_path / "once"))
    assert _intervals(days(day, day, day)) == pytest.approx(once, abs=0.005)


def test_a_slice_of_a_later_day_has_the_items_that_the_table_of_slices_gives_it(days):
    first = FIRST[:40].assign(gold=GOLD[:40], shift="early")
    study = days(first, first.assign(score=6 - GOLD[:40], shift="late"))
    (weak,) = weak_slices(study, study.conditions[0])
    table = metrics_by(study, study.conditions[0], "shift", ["mae"])
    assert (weak.value, weak.items) == ("late", 40)
    assert [row["matched"] for row in table] == [40, 40]


@pytest.mark.parametrize("seed", range(8))
def test_a_raters_last_word_holds_on_every_day_and_can_be_taken_out(seed, tmp_path):
    random, folder = np.random.default_rng(seed), StudyFolder(tmp_path / "s")
    labelled, rating, settled, day = [5, 5, 5], [5, 5, 5], [None] * 3, 0

    def means(study):
        gold = pd.Series(study.every_rating(None).means, study.responses.first_ids)
        return [set(gold[[f"q{n}"]]) for n in range(3)]

    for action in [0, 0, *random.integers(0, 5, 14)]:
        if action == 0:
            table = (FIRST if day and seed % 2 else BARE)[:12].assign(Ann=5)
            table = table.assign(time=f"2026-03-{(day := day + 1):02}")
            add(tmp_path / "s", table, scale="1-5", gold_scale="1-5", columns={"gold": ["Ann"]})
            continue
        at, score, queue = (
            random.integers(3),
            random.integers(1, 5),
            LabelQueue(folder, folder.read),
        )
        study, task = queue.study, queue.tasks[0]
        items = study.items.index[study.responses.first_ids == f"q{at}"]
        item = random.choice(items)
        if action == 1:
            (offered,) = items.intersection(queue.ids)
            queue.record("Ann", RatingStep(offered, task), score)
            rating[at] = score
        elif action == 4:
            folder.update(lambda study: study.described(description=f"Saved {random.random()}"))
        else:
            settled[at] = score if action == 2 else None
            settle(folder, task, item, "Kim", settlement_of(study, task, item), settled[at])
        assert means(folder.read()) == [{s or r} for s, r in zip(settled, rating, strict=True)]
    study = folder.read()
    assert study.responses.count() == 12
    for batch in (batch for batch in study.batches if batch.kind == "labels"):
        study = without_batch(study, batch.id)
    assert means(study) == [{label} for label in labelled]
    assert len(study.gold) == 12 * day


def test_without_texts_a_part_of_the_study_has_the_responses_of_the_whole(days):
    topic = np.where(np.arange(SIZE) % 5, "maths", "law")
    day = BARE.assign(gold=np.where(np.arange(SIZE) < 40, GOLD, np.nan), topic=topic)
    assert days(day, day, day).where("topic", ["law"]).responses.count() == SIZE / 5


def test_without_texts_a_second_rater_splits_no_response(days, tmp_path):
    day = BARE[:20].assign(gold=GOLD[:20])
    days(day, day, day)
    add(tmp_path / "s", BARE[:20][["item"]].assign(rater="Bob", gold=GOLD[20:40]))
    assert read_study(tmp_path / "s").responses.count() == 20


@pytest.mark.parametrize("group", ["all", np.array(list("abcd"))[np.arange(SIZE) % 4]])
def test_repeats_narrow_no_interval_where_a_slice_is_one_group(days, tmp_path, group):
    gold = np.where(np.arange(SIZE) % 5, np.nan, (GOLD + np.arange(SIZE) % 3 - 1).clip(1, 5))
    day = FIRST.assign(gold=gold, group=group, topic=np.array(list("abcd"))[np.arange(SIZE) % 4])

    def ends(study):
        mae = audit(study).conditions[0].metrics["mae"]
        return [mae.low, mae.high, *corrected_mean(study, by="topic")["corrected_mean_low"]]

    once = ends(read_study(day, scale="1-5"))
    assert ends(days(day, day, day)) == pytest.approx(once, abs=0.005, nan_ok=True)


@pytest.fixture
def corrected(tmp_path):
    """Ann and Bob rated two days of the same responses. Ann then gave the first a 2."""
    for day in (1, 2):
        table = FIRST[:12].assign(Ann=5, Bob=4, time=f"2026-03-0{day}")
        options = {"gold_scale": "1-5", "columns": {"gold": ["Ann", "Bob"]}}
        add(tmp_path / "rated", table, batch=f"d{day}", scale="1-5", **options)
    ann_gives(tmp_path / "rated", 2)
    return tmp_path / "rated"


def ann_gives(path, score):
    queue = LabelQueue(StudyFolder(path), StudyFolder(path).read)
    queue.record("Ann", RatingStep("q0", queue.tasks[0]), score)


def first_gold(study):
    study = read_study(study) if isinstance(study, Path) else study
    return study.gold_for(None).means[study.responses.first_ids == "q0"].tolist()


@pytest.mark.parametrize("item", ["q0", "q0@d2"])
def test_a_file_that_corrects_a_correction_holds_on_every_day(corrected, item):
    add(corrected, gold=pd.DataFrame({"item": [item], "rater": "Ann", "gold": 4}))
    assert first_gold(corrected) == [4, 4]
    assert first_gold(passing_at(read_study(corrected), 5)) == [0, 0]
    add(corrected, gold=pd.DataFrame({"item": [item], "rater": "Ann", "gold": 3}))
    study = read_study(corrected)
    assert first_gold(study) == [3.5, 3.5]
    assert first_gold(without_batch(study, study.batches[-1].id)) == [4, 4]


def test_a_file_that_contradicts_a_shared_rating_is_asked_about(days, tmp_path):
    days(FIRST[:12].assign(gold=GOLD[:12]), FIRST[:12])
    later = pd.DataFrame({"item": ["q0@table"], "gold": 1})
    with pytest.raises(UnsureError, match="Whose are its ratings"):
        add(tmp_path / "s", gold=later)
    add(tmp_path / "s", gold=later, repeats="last")
    assert first_gold(tmp_path / "s") == [1, 1]


def test_a_part_that_keeps_every_item_has_the_same_gold(tmp_path):
    for day, (rater, rating) in enumerate({"Bob": 1, "Ann": 5}.items(), 1):
        table = FIRST[:12].assign(time=f"2026-03-0{day}", **{rater: rating})
        add(tmp_path / "s", table, scale="1-5", gold_scale="1-5", columns={"gold": [rater]})
    ann_gives(tmp_path / "s", 4)
    study = read_study(tmp_path / "s")
    assert first_gold(study.only(np.ones(24, bool))) == first_gold(study)


def test_a_correction_survives_a_download_a_slice_and_an_older_read(corrected, tmp_path):
    study = read_study(corrected)
    for day in (1, 2):
        add(tmp_path / "bare", FIRST[:12].assign(time=f"2026-03-0{day}"), batch=f"d{day}")
    add(tmp_path / "bare", gold=ratings_table(study).drop(columns="time"), gold_scale="1-5")
    assert first_gold(tmp_path / "bare") == [3, 3]
    save_study(study.only(study.items.index.str.contains("@")), tmp_path / "part")
    assert first_gold(tmp_path / "part") == [3]
    ann_gives(corrected, 1)
    save_study(study, corrected)
    assert first_gold(corrected) == [2.5, 2.5]


def test_notices_and_the_tuners_curve_count_a_response_once(days):
    day = FIRST[:60].assign(gold=np.where(np.arange(60) < 40, GOLD[:60], np.nan))
    study = days(day, day, day)
    assert any("40 items matched gold; 20 judged items" in said for said in study.warnings)
    assert max(tune(study)[0].gain_by_labels["labels"]) == 32


def test_the_groups_that_hold_repeats_together_bring_no_warning(days):
    assert not [said for said in audit(days(FIRST[:15], FIRST[:15])).warnings if "group" in said]


@pytest.mark.parametrize("item", ["q0", "q0@d2"])
def test_the_download_of_the_ratings_changes_only_what_was_edited(corrected, item):
    table = ratings_table(read_study(corrected)).drop(columns="time")
    add(corrected, gold=table)
    assert first_gold(corrected) == [3, 3]
    table.loc[(table["item"] == item) & (table["rater"] == "Ann"), "gold"] = "1"
    add(corrected, gold=table)
    assert first_gold(corrected) == [2.5, 2.5]


def test_a_file_that_is_added_again_undoes_a_correction_on_another_day(corrected):
    first = pd.DataFrame({"item": ["q0"], "rater": "Ann", "gold": 4})
    for table in (first, first.assign(item="q0@d2", gold=3), first):
        add(corrected, gold=table)
    assert first_gold(corrected) == [4, 4]


def test_a_later_system_has_the_responses_that_it_shares_with_an_earlier_one(days):
    first = FIRST[:40].assign(system="v1", gold=GOLD[:40])
    (board,) = rank_systems(days(first, first.assign(system="v2")))
    assert [(system.items, system.labelled) for system in board.systems] == [(40, 40)] * 2
