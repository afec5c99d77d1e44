"""What two pages both say, they say alike."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import audit, compare_studies, diagnose, read_study
from judgeviz.analysis.errors.items import wrong_items
from judgeviz.analysis.errors.score_effects import fit_effects
from judgeviz.analysis.questions import QUESTIONS
from judgeviz.charts.pictures import damage_picture, picture
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS


def test_a_change_of_strength_is_no_flip():
    verdicts = {"ab": ["A>>B", "A>B", "B>A", "A=B"], "ba": ["A>B", "B>A", "B>>A", "A>B"]}
    table = pd.concat(
        pd.DataFrame({"item": range(40), "judge": "j", "order": order, "score": given * 10})
        for order, given in verdicts.items()
    )
    study = read_study(table)
    (row,) = diagnose(study).pairs().itertuples()
    both = next(found for found in audit(study).conditions if found.condition in study.design.plain)
    assert (row.flips, both.metrics["consistency"].value) == (0.5, 0.5)
    assert diagnose(study).self_agreement().empty  # Two orders are not two runs.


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


@pytest.mark.parametrize(("order", "slot"), [("ab", "first"), ("ba", "second")])
def test_a_taste_for_a_slot_is_found_in_one_order(order, slot):
    gold = np.tile(["a", "b"], 100)
    swayed = np.where(np.arange(200) < 80, "a", gold)
    tables = (
        pd.DataFrame(
            {"item": range(200), "judge": judge, "order": order, "score": given, "gold": gold}
        )
        for judge, given in (("swayed", swayed), ("fair", gold))
    )
    found, fair = audit(read_study(pd.concat(tables))).conditions
    (said,) = (f.message for f in found.findings if f.kind == "slot_preference")
    assert f"favours the answer shown {slot}" in said
    assert "wins 20 points above a fair share" in said
    assert "slot_preference" not in {f.kind for f in (*fair.findings, *fair.possible)}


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
    row = diagnose(study).correction().set_index("measure").loc["length_bias"]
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
