"""Whether a judge changed between old scores and new ones, or only what it judged."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, compare_studies, read_study, save_study
from judgeviz.analysis.compare.change_tests import Aspect
from judgeviz.analysis.compare.drift import Drift
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side
from judgeviz.charts import head_to_head as charts
from judgeviz.ingest.public import read_public_study
from judgeviz.study.study import Criterion
from tests.support.commands import command
from tests.support.decisions import months
from tests.support.traffic import Period, old_and_new, traffic
from tests.support.uneven import seeds, uneven_study, unwritten_values

STUDIES = Path(__file__).parents[1] / "data" / "studies"
GRADES = np.tile([1, 2, 3, 4, 5], 20)


def drift(old, new, gold=(None, None), texts=(None, None), **options):
    """On the same ids."""
    tables = (
        pd.DataFrame(
            {"item": range(len(scores)), "judge": "j", "score": scores}
            | {"gold": truth, "response": text}
        )
        for scores, truth, text in zip((old, new), gold, texts, strict=True)
    )
    studies = (read_study(table.dropna(axis=1, how="all"), **options) for table in tables)
    return compare_studies(*studies)[0]


def change_in(drift, aspect):
    return drift.head_to_head.change.tests[aspect].change.value


def fresh(old, new, seed=0, verdicts=False):
    return compare_studies(*old_and_new(seed, old, new, verdicts))[0]


@pytest.mark.parametrize(
    ("april", "outcome", "backwards", "with_a_pass_mark", "said"),
    [
        ("same", "same", "same", "same", "taken to have judged the same responses"),
        ("lenient-judge", "worse", "better", "changed", "scored 0.6 levels higher"),
        ("noisy-judge", "worse", "better", "worse", "Spearman went from 0.84 to 0.69"),
        ("better-system", "same", "same", "same", "got better: people scored 0.6 levels higher"),
    ],
)
def test_march_against_each_april(april, outcome, backwards, with_a_pass_mark, said):
    files = STUDIES / "march.csv", STUDIES / f"april-{april}.csv"

    def compared(*arguments):
        return command("compare", *arguments, "--json").json()["comparisons"][0]

    told = compared(*files)
    assert (told["outcome"], told["drift"]) == (outcome, outcome != "same")
    assert compared(*files[::-1])["outcome"] == backwards
    assert compared(*files, "--pass-at", 4)["outcome"] == with_a_pass_mark
    gate = command("compare", *files, "--fail-if-worse")
    assert (gate.status, said in gate.out) == (int(outcome == "worse"), True)
    assert command("compare", *files[::-1], "--fail-if-worse").status == 0


def test_a_better_system_keeps_every_label_and_shows_no_bias():
    old, new = (STUDIES / name for name in ("march.csv", "april-better-system.csv"))
    metrics = command("compare", old, new, "--json").json()["comparisons"][0]["metrics"]
    for side, path in (("old", old), ("new", new)):
        table = pd.read_csv(path)
        bias = (table["score"] - table["human_score"]).mean()
        assert metrics["bias"][side]["value"] == pytest.approx(bias)


@pytest.mark.parametrize(("shift", "status"), [(0, 0), (0.1, 1)])
def test_drift_fails_a_job(tmp_path, shift, status):
    for name, study in zip("ab", months(0, shift), strict=True):
        save_study(study, tmp_path / name)
    assert command("compare", tmp_path / "a", tmp_path / "b", "--fail-on-drift").status == status


@pytest.mark.parametrize("gate", ["--fail-if-worse", "--fail-on-drift"])
def test_fresh_items_with_no_labels_pass_no_gate(tmp_path, gate):
    days = traffic(0, [Period(), Period(rise=1)]).drop(columns="gold").groupby("time")
    for name, (_, table) in zip("ab", days, strict=True):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    ended = command("compare", tmp_path / "a.csv", tmp_path / "b.csv", gate)
    assert ended.status == 2
    assert "the cause is unknown" in ended.out
    assert "label 50 random items" in ended.out


@pytest.mark.parametrize("verdicts", [False, True])
@pytest.mark.parametrize("spread", [1, 0.5])
def test_on_fresh_items_a_better_system_is_not_blamed_on_the_judge(spread, verdicts):
    """With so many labels, the fit of scores on gold alone would accuse it."""
    old = Period(quality=-0.4, spread=spread, items=1500, labels=1500)
    new = Period(quality=0.8, spread=spread, items=1500, labels=1500)
    told = fresh(old, new, verdicts=verdicts)
    assert not told.drifted
    assert "The responses got better" in told.message


def test_on_fresh_items_a_lenient_judge_is_measured():
    told = fresh(Period(items=400, labels=400), Period(rise=0.5, items=400, labels=400))
    assert told.drifted
    assert 4 * change_in(told, Aspect.LENIENCY) == pytest.approx(0.5, abs=0.12)


def test_on_fresh_items_a_noisier_judge_is_worse_and_an_unchanged_one_the_same():
    usual = Period(items=200, labels=200)
    assert fresh(usual, Period(noise=1.5, items=200, labels=200)).outcome == "worse"
    assert fresh(usual, usual).outcome == "same"


def test_responses_that_grow_alike_do_not_make_the_judge_worse():
    random = np.random.default_rng(0)

    def month(name, variety):
        gold = random.normal(3, variety, 500).round().clip(1, 5)
        score = (gold + random.normal(0, 0.7, 500)).round().clip(1, 5)
        table = {"item": [f"{name}{n}" for n in range(500)], "score": score, "gold": gold}
        return read_study(pd.DataFrame(table), scale="1-5", gold_scale="1-5")

    (told,) = compare_studies(month("a", 1.3), month("b", 0.5))
    assert told.to_dict()["metrics"]["spearman"]["change"]["high"] < -0.1
    assert told.outcome == "unknown"


def test_a_second_rater_parts_the_judge_from_a_system_that_changed_with_it():
    random = np.random.default_rng(0)

    def month(name, quality, rise):
        truth = random.normal(quality, 10, 400)
        raters = {f"gold_{n}": truth + random.normal(0, 10, 400) for n in (1, 2)}
        table = pd.DataFrame(raters | {"score": truth + rise + random.normal(0, 10, 400)})
        table = table.round().clip(0, 100).assign(item=[f"{name}{n}" for n in range(400)])
        return read_study(table, scale="0-100", gold_scale="0-100")

    (told,) = compare_studies(month("a", 35, 0), month("b", 55, 10))
    assert told.outcome == "changed"
    assert change_in(told, Aspect.LENIENCY) == pytest.approx(0.1, abs=0.035)


def test_a_low_score_is_the_kind_one_where_lower_is_better():
    old, new = old_and_new(0, Period(), Period(quality=1))
    new = new.described(declared_criteria={"": Criterion(lower_is_better=True)})
    assert "The responses got worse: people scored" in compare_studies(old, new)[0].message


def test_many_unchanged_judges_raise_no_alarm_between_them():
    random = np.random.default_rng(0)

    def month():
        scores = (np.arange(60) % 2) ^ (random.random((100, 60)) < 0.2)
        table = {"item": np.tile(np.arange(60), 100), "score": scores.ravel()}
        judges = np.repeat([f"j{n}" for n in range(100)], 60)
        return read_study(
            pd.DataFrame(table | {"judge": judges, "gold": table["item"] % 2}), scale="0-1"
        )

    together = [told.head_to_head for told in compare_studies(month(), month())]
    assert not any(compared.change.drifted for compared in together)
    assert any(HeadToHead(compared.old, compared.new).change.drifted for compared in together)


@pytest.mark.parametrize("seed", seeds(4))
def test_swapping_any_two_conditions_mirrors_each_metrics_change(seed, tmp_path):
    studies = [uneven_study(seed + step).read(tmp_path) for step in (0, seed % 2 * 4)]
    sides = [Side(s, s.design.plain[at], "it") for s, at in zip(studies, (0, -1), strict=True)]
    changes = []
    for compared in (HeadToHead(*two) for two in permutations(sides)):
        assert not unwritten_values(repr(Drift(compared)))
        charts.tests_chart(compared, "#2b7bd0")
        charts.levels_chart(compared, "#2b7bd0")
        changes.append({row.metric.name: row.change.value for row in compared.differences})
    assert changes[0] == pytest.approx({n: -value for n, value in changes[1].items()}, nan_ok=True)


def test_chatgpt_fell_on_llmbar(public_data):
    study = read_public_study("llmbar", public_data)
    drifts = compare_studies(study, study, pairs={"ChatGPT-0301": "ChatGPT"})
    vanilla = next(d for d in drifts if d.head_to_head.new.condition.variant == "Vanilla")
    assert vanilla.outcome == "worse"
    assert "accuracy went from 48% to 40%" in vanilla.message


def test_changed_decisions_are_set_against_the_judges_own_runs():
    steady, flipped = np.tile([1, 5], 50), np.r_[np.tile([5, 1], 10), np.tile([1, 5], 40)]
    old, new = (
        read_study(pd.DataFrame({"item": range(100), "score_1": s, "score_2": s}), scale="1-5")
        for s in (steady, flipped)
    )
    told = compare_studies(old, new)[0].to_dict()
    assert (told["drift"], told["shift"]["value"], told["more_changes"]["value"]) == (True, 0, 0.2)


@pytest.mark.parametrize("gold", [GRADES, None])
def test_a_judge_that_collapses_on_its_old_mean_has_drifted(gold):
    told = drift(GRADES, np.full(100, 3), (gold, gold), scale="1-5")
    assert told.outcome == ("changed" if gold is None else "worse")
    assert change_in(told, Aspect.SHIFT) == 0
    assert change_in(told, Aspect.SPREAD) == pytest.approx(-1.2 / 4)


def test_a_judge_that_now_passes_everything_is_worse():
    gold = np.where(np.arange(200) < 14, "fail", "pass")
    told = drift(gold, np.full(200, "pass"), (gold, gold))
    assert (told.outcome, change_in(told, Aspect.AGREEMENT)) == ("worse", pytest.approx(-0.5))


@pytest.mark.parametrize("failures", [80, 100])
def test_a_judge_that_stops_answering_is_worse(failures):
    told = drift(GRADES, np.where(np.arange(100) < failures, "error", GRADES), scale="1-5")
    assert told.outcome == "worse"
    assert change_in(told, Aspect.UNSCORED) == pytest.approx(failures / 100)


def test_a_judge_of_labels_that_swaps_one_for_another_has_changed():
    old = np.tile(["billing", "refund", "spam"], 40)
    told = drift(old, np.where(np.arange(120) < 30, "spam", old), nominal=True)
    assert told.outcome == "changed"
    assert 'answered "spam" on 17 more in every 100 items' in told.message


def test_scores_that_no_longer_follow_the_old_are_not_passed():
    assert drift(GRADES, 6 - GRADES).drifted is None
    assert drift(GRADES, GRADES).drifted is False


def test_inferred_scales_do_not_hide_a_shift():
    assert change_in(drift(GRADES + 4, GRADES), Aspect.SHIFT) == pytest.approx(-4 / 9)
    old = np.tile(["a", "b"], 40)
    told = drift(old, np.r_[["tie"], old[1:]], (old, old))
    assert change_in(told, Aspect.SHIFT) == pytest.approx(0.5 / 80)
    assert [len(items) for items in told.head_to_head.fixed_and_broken] == [0, 1]


def test_a_change_of_range_leaves_gold_and_each_sides_errors_as_its_audit_has_them():
    declared = drift(GRADES, 2 * GRADES, (GRADES, GRADES), gold_scale="1-5")
    assert declared.head_to_head.gold_differs == 0
    told = drift(GRADES, 2 * GRADES, (GRADES, GRADES))
    assert [len(items) for items in told.head_to_head.fixed_and_broken] == [0, 0]
    assert "compared by value" in told.message


def test_a_change_of_gold_is_no_drift_and_four_labels_prove_none():
    relabelled = drift(GRADES, GRADES, (GRADES, 6 - GRADES), accept=["disagreement"])
    assert relabelled.drifted is False
    assert "labels differ on 80 items" in relabelled.message
    other = np.random.default_rng(0).permutation(GRADES)
    assert not drift(GRADES, other, (GRADES, np.r_[other[:-1], np.nan])).drifted
    few = np.r_[GRADES[:4], np.full(96, np.nan)]
    told = drift(
        GRADES, np.r_[GRADES[3::-1], GRADES[4:]], (few, few), scale="1-5", gold_scale="1-5"
    )
    assert told.drifted is False
    assert "Whether it agrees more or less with people was not tested" in told.message


def test_line_endings_make_no_other_response_and_a_cut_text_is_pointed_out():
    texts = np.array([f"Answer {n}\nin two lines." for n in range(100)], dtype=object)
    saved_again = np.array([text.replace("\n", "\r\n") + " " for text in texts], dtype=object)
    told = drift(GRADES, GRADES, texts=(texts, saved_again))
    assert told.to_dict()["items"] == 100
    assert "differs" not in told.message

    saved_again[:7] = [text[:12] for text in texts[:7]]
    told = drift(GRADES, GRADES, texts=(texts, saved_again))
    assert told.to_dict()["items"] == 93
    assert "On 7 items, one side's response is only the beginning" in told.message


def test_equal_ids_with_other_texts_are_said_to_be_so():
    old, new = ([f"{word} answer {n}." for n in range(100)] for word in ("Old", "New"))
    told = drift(GRADES, GRADES.clip(3), texts=(old, new), scale="1-5")
    assert told.outcome == "unknown"
    assert "The same id holds another response on 100 items." in told.message


def test_row_numbers_are_not_ids_and_texts_are():
    random = np.random.default_rng(0)
    old = pd.DataFrame(
        {"gold": random.integers(1, 6, 80), "response": [f"Text {n}" for n in range(80)]}
    )
    old["score"] = (old["gold"] + random.integers(-1, 2, 80)).clip(1, 5)
    new = old.sample(frac=1, random_state=0).drop(columns="gold").reset_index(drop=True)

    def compared(*dropped):
        studies = (read_study(t.drop(columns=list(dropped)), scale="1-5") for t in (old, new))
        return compare_studies(*studies)[0]

    assert compared("response").drifted is None
    assert "Row numbers are not ids" in compared("response").message
    assert (compared().drifted, change_in(compared(), Aspect.AGREEMENT)) == (False, 0)
    assert "so it is held to those of" in compared().message


def test_a_renamed_judge_keeps_its_criteria():
    def month(judge, criteria):
        rows = [
            {"item": n, "judge": judge, "criterion": c, "score": n % 5 + 1}
            for c in criteria
            for n in range(40)
        ]
        return read_study(pd.DataFrame(rows), scale="1-5")

    drifts = compare_studies(
        month("v1", ["fluency", "coherence"]), month("v2", ["coherence", "fluency"])
    )
    sides = [(d.head_to_head.old, d.head_to_head.new) for d in drifts]
    assert [old.condition.criterion == new.condition.criterion for old, new in sides] == [True] * 2
    with pytest.raises(InputError, match="No condition can be paired"):
        compare_studies(month("v1", ["fluency"]), month("v2", ["coherence"]))


def test_a_judge_that_starts_to_skip_the_hard_items_has_not_got_better():
    def month(seed, skips):
        random = np.random.default_rng(seed)
        good, hard = random.random(1000) < 0.5, random.random(1000) < 0.4
        passed = good == (random.random(1000) < np.where(hard, 0.72, 0.98))
        verdicts = pd.Series(np.where(passed, "pass", "fail")).mask(hard & skips)
        ids = [f"{seed}-{number}" for number in range(1000)]
        table = {"item": ids, "score": verdicts, "gold": np.where(good, "pass", "fail")}
        return read_study(pd.DataFrame(table).assign(judge="kit"))

    (drift,) = compare_studies(month(0, skips=False), month(1, skips=True))
    assert drift.outcome == "worse"
