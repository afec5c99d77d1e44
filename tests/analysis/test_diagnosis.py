"""The tables of the Ranges, Reliability and Noise pages, against answers from elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest
from krippendorff import alpha
from scipy import stats

from judgeviz import diagnose, read_study
from judgeviz.analysis.diagnosis import TABLES
from judgeviz.cli.main import main
from judgeviz.study.study import Criterion
from tests.support.commands import command
from tests.support.planted import Simulation


def approx(wanted):
    return pytest.approx(wanted, abs=5.1e-5)


@pytest.fixture(scope="module")
def simulated():
    return Simulation(0).study()


def scores_of(study, judge, scale="1-5", **settings):
    (found,) = [
        c
        for c in study.conditions
        if (c.judge, str(c.scale), c.settings) == (judge, scale, settings)
    ]
    return study.decisions_of(found).pivot(index="item", columns="run", values="score")


def rows_of(table, judge):
    return table[table["judge"] == judge]


def test_self_agreement_at_each_level_of_measurement(simulated):
    runs = scores_of(simulated, "unreliable").to_numpy().T
    row = rows_of(diagnose(simulated).self_agreement(), "unreliable").iloc[0]
    for level in ("nominal", "ordinal", "interval"):
        assert row[level] == approx(alpha(runs, level_of_measurement=level))
    assert row["raw_agreement"] == row["unanimous"] == approx((runs[0] == runs[1]).mean())
    shares = np.unique(runs, return_counts=True)[1] / runs.size
    assert row["chance_agreement"] == pytest.approx((shares**2).sum(), abs=0.002)


def test_a_shift_between_ranges_is_read_by_position(simulated):
    rows = rows_of(diagnose(simulated).positions(), "range_sensitive").set_index("scale")
    for size in (5, 10):
        scores = scores_of(simulated, "range_sensitive", f"1-{size}").iloc[:, 0]
        assert rows.at[f"1-{size}", "position"] == approx(((scores - 0.5) / size).mean())


def test_the_slope_test_gives_its_verdicts(simulated):
    slopes = diagnose(simulated).slopes().set_index("judge")
    assert slopes["verdict"].to_dict() == {
        "faithful": "responds",
        "deaf_to_noise": "does not respond",
    }
    gold = pd.Series(simulated.gold_for(None).means, simulated.items.index)
    steps = [{}, *({"noise": "typos", "noise_level": rate} for rate in (0.1, 0.25, 0.5, 0.75))]
    agreement = [
        scores_of(simulated, "faithful", **step).corrwith(gold, method="spearman").mean()
        for step in steps
    ]
    assert slopes.at["faithful", "fall"] == approx(-4 * stats.linregress(range(5), agreement).slope)


def deaf_judge(gold):
    """Scores that ignore their noise."""
    clean = pd.DataFrame({"item": range(40), "run": 0, "score": np.arange(40) % 5 + 1})
    steps = (clean.assign(gold=gold, noise="typos", noise_level=rate) for rate in (0, 0.5))
    return pd.concat(steps, ignore_index=True)


def test_one_item_run_again_does_not_halve_agreement():
    table = deaf_judge(gold=np.arange(40) % 5 + 1)
    study = read_study(pd.concat([table, table.tail(1).assign(run=1)]))
    assert diagnose(study).responses()["agreement"].tolist() == pytest.approx([1, 1])


def test_gold_that_does_not_vary_cannot_show_a_judge_deaf_to_noise():
    study = read_study(deaf_judge(gold=3), scale="1-5", gold_scale="1-5")
    assert diagnose(study).slopes()["verdict"].tolist() == ["not tested"]


def scores_that_slide(step):
    """Every score moves by `step` under noise, so the order of the items holds."""
    clean = pd.DataFrame({"item": range(40), "score": np.arange(40) % 5 + 3})
    clean["gold"] = clean["score"]
    noisy = clean.assign(noise="typos", noise_level=0.5, score=clean["score"] + step)
    return pd.concat([clean, noisy])


@pytest.mark.parametrize(
    ("step", "dropped", "lowers_quality", "verdict"),
    [
        (-2, [], None, "responds"),
        (-2, ["gold"], None, "responds"),
        (0, [], None, "does not respond"),
        (0, ["gold"], None, "not tested"),
        (0, ["gold"], True, "does not respond"),
    ],
)
def test_a_fall_in_mean_score_is_a_response(step, dropped, lowers_quality, verdict):
    study = read_study(scores_that_slide(step).drop(columns=dropped), scale="1-10")
    assert diagnose(study).slopes(lowers_quality)["verdict"].tolist() == [verdict]


def test_where_lower_is_better_a_rise_is_the_response():
    study = read_study(scores_that_slide(2), scale="1-10")
    study = study.described(declared_criteria={"": Criterion(lower_is_better=True)})
    (row,) = diagnose(study).slopes().itertuples()
    assert (row.verdict, row.measure, row.fall) == ("responds", "mean_score", approx(2 / 9))


def test_a_thin_step_of_noise_is_left_out_and_named():
    table = scores_that_slide(-2)
    thin = table.tail(4).assign(noise_level=0.75)
    (row,) = diagnose(read_study(pd.concat([table, thin]), scale="1-10")).slopes().itertuples()
    assert (row.items, row.verdict) == (40, "responds")
    assert row.held.endswith("left out for too few items: typos at 0.75")


def test_a_deaf_judge_responds_to_none_of_many_kinds_of_noise():
    """Without the correction, about one of these 40 tests a study would fall by luck."""
    lucky = 0
    for seed in range(8):
        random = np.random.default_rng(seed)
        noises = [{}, *({"noise": f"kind {kind}", "noise_level": 0.5} for kind in range(40))]
        # The clean scores are fixed, so that the tests are independent.
        scores = [np.full(30, 3), *random.choice([1, 5], (40, 30))]
        table = pd.concat(
            pd.DataFrame({"item": range(30), "score": given} | noise)
            for noise, given in zip(noises, scores, strict=True)
        )
        lucky += "responds" in set(diagnose(read_study(table, scale="1-5")).slopes()["verdict"])
    assert lucky <= 1


def test_a_pairs_two_orders_are_not_repeats():
    """It always takes the response shown first, in each of three runs."""
    table = pd.DataFrame(
        {"item": item, "order": order, "run": run, "verdict": order[0], "gold": "ab"[item % 2]}
        for item in range(40)
        for order in ("ab", "ba")
        for run in range(3)
    )
    diagnosis = diagnose(read_study(table.assign(cost=0.01)))
    (row,) = diagnosis.self_agreement().itertuples()
    assert (row.runs, row.nominal, row.raw_agreement) == (3, 1, 1)
    assert row.raw_agreement_low < 1
    votes = diagnosis.votes()
    assert votes["cost"].tolist() == pytest.approx([0.02, 0.04, 0.06])
    assert votes["advised"].isna().all()


def test_the_kurtosis_guide_orders_by_kurtosis_alone():
    gold = np.tile([1, 2, 3, 3, 3, 3, 3, 3, 4, 5], 10)
    die = np.random.default_rng(0).integers(1, 6, 100)
    judges = {"perfect": gold, "die": die, "same die": die}
    table = pd.concat(
        pd.DataFrame({"item": range(100), "judge": judge, "score": scores})
        for judge, scores in judges.items()
    )
    guide = diagnose(read_study(table)).gold_free().set_index("judge")
    assert guide["place"].to_dict() == {"die": 1, "same die": 1, "perfect": 3}
    assert guide.at["perfect", "kurtosis"] == approx(stats.kurtosis(gold))


def test_with_no_table_the_command_answers_what_it_can(tmp_path):
    scores_that_slide(-2).assign(judge="acme").to_csv(tmp_path / "scores.csv", index=False)
    line = "diagnose", tmp_path / "scores.csv", "--scale", "1-10"
    answered, missing = command(*line).out.split("This study cannot answer yet:")
    assert "acme notices noise (typos)." in answered
    assert "Does it give the same score again? This needs" in missing
    questions = command(*line, "--json").json()["questions"]
    assert sorted(name for question in questions for name in question["tables"]) == sorted(TABLES)


def test_votes_have_no_accuracy_where_no_item_run_again_has_gold():
    table = pd.DataFrame({"item": range(40), "run": 0, "score": np.arange(40) % 5 + 1})
    table["gold"] = table["score"].where(table["item"] >= 10)
    votes = diagnose(read_study(pd.concat([table, table.head(10).assign(run=1)]))).votes()
    assert votes["by_vote"].isna().tolist() == [True, True]


def test_a_planted_slot_preference_is_measured(simulated):
    row = rows_of(diagnose(simulated).orders(), "slot_preference").iloc[0]
    assert row["favourite_slot"] == "A"
    assert row["slot_excess_low"] < 0.15 * 0.8 < row["slot_excess_high"]


@pytest.mark.parametrize("orders", [("ab", "ba"), ("Ab", "Ba"), ("ab", "BA")])
def test_the_first_slot_is_found_however_the_orders_are_spelled(orders):
    table = pd.DataFrame({"item": [1, 1, 2, 2], "order": orders * 2, "verdict": "first"})
    study = read_study(table, scale="first,tie,second")
    assert diagnose(study).pairs()["first_shown"].tolist() == [1]


def test_twins_are_found_by_name_and_differ_by_slice():
    random = np.random.default_rng(0)
    base = pd.DataFrame({"item": range(200), "score": random.integers(1, 6, 200), "judge": "m-7b"})
    base["topic"] = np.where(base["item"] < 100, "food", "travel")
    tuned = base.assign(
        judge="m-7b-instruct",
        score=base["score"].clip(3, 4).where(base["item"] < 100, base["score"]),
    )
    table = diagnose(read_study(pd.concat([base, tuned]))).alignment("topic").set_index("slice")
    wanted = stats.kurtosis(tuned["score"][:100]) - stats.kurtosis(base["score"][:100])
    assert table["kurtosis_difference"].to_dict() == {"food": approx(wanted), "travel": 0}


def test_a_difference_in_level_use_is_corrected_for_bias():
    """Resamples of 200 items on 100 levels miss many levels, and all fall below the estimate."""
    spread = np.random.default_rng(0).integers(1, 101, 200)
    scores = {"item": [*range(200)] * 2, "score": np.r_[np.arange(200) % 2 + 1, spread]}
    table = pd.DataFrame(scores).assign(judge=np.repeat(["m", "m-instruct"], 200))
    row = diagnose(read_study(table, scale="1-100")).alignment().iloc[0]
    assert row["level_use_difference_high"] > row["level_use_difference"] + 0.1


def test_probabilities_stored_with_every_run_are_redrawn_as_one_set():
    chance = np.random.default_rng(0).dirichlet([1, 1, 1], 40)
    once = pd.DataFrame(np.log(chance), columns=["logprob_1", "logprob_2", "logprob_3"])
    once = once.assign(item=range(40), gold=chance.argmax(axis=1) + 1)
    thrice = pd.concat(once.assign(run=run) for run in range(3))
    wanted, found = (diagnose(read_study(table)).temperatures() for table in (once, thrice))
    assert found["runs"].tolist() == [10] * 7
    assert found["self_alpha"].tolist() == pytest.approx(wanted["self_alpha"].tolist())


def test_short_answers_votes_reach_the_published_accuracy(public_data):
    folder = public_data / "short_answers"
    study = read_study(
        folder / "llm_labels.csv", gold=folder / "human_labels.csv", columns={"item": "response_id"}
    )
    (llama,) = [c for c in study.conditions if (c.judge, c.variant) == ("Llama 3.1 8b", "Full")]
    diagnosis = diagnose(study).only(llama)
    assert diagnosis.self_agreement()[["nominal", "unanimous"]].iloc[0].tolist() == approx(
        [0.6361, 0.7275]
    )
    assert diagnosis.people()["nominal"].iloc[0] == approx(0.8815)
    assert diagnosis.votes()["by_vote"].iloc[-1] == approx(0.8540)


def test_gemba_is_described_on_four_scales_without_gold(public_data):
    study = read_study(*sorted((public_data / "gemba").glob("GEMBA-GPT4-*")))
    table = diagnose(study).gold_free()
    assert len(table) == 4
    assert table["spearman"].isna().all()
    assert rows_of(table, next(j for j in table["judge"] if "DA" in j))["kurtosis"].iloc[
        0
    ] == approx(51.8821)


def test_mtbench_verdicts_that_flip_with_the_order(public_data, capsys):
    path = public_data / "mtbench" / "gpt4_verdicts.csv"
    with pytest.raises(SystemExit):
        main(["diagnose", str(path), "--table", "pairs", "--json"])
    (row,) = json.loads(capsys.readouterr().out)["pairs"]
    verdicts = pd.read_csv(path).query("verdict != 'error'")
    sign = verdicts["verdict"].map({"first": 1, "tie": 0, "second": -1})
    verdicts["winner"] = sign * verdicts["order"].map({"ab": 1, "ba": -1})
    both = verdicts.pivot(index=["item", "run"], columns="order", values="winner").dropna()
    assert row["flips"] == pytest.approx((both["ab"] != both["ba"]).mean(), abs=0.01)


@pytest.mark.parametrize("labels", [["fail", "pass"], ["billing", "bug", "other"]])
def test_two_runs_that_tie_stand_in_for_a_rater_as_well_as_one_run_does(labels):
    random, size = np.random.default_rng(0), 300
    truth = random.integers(len(labels), size=size)

    def answers(right):
        wrong = (truth + random.integers(1, len(labels), size)) % len(labels)
        return np.array(labels)[np.where(random.random(size) < right, truth, wrong)]

    def table(**columns):
        return pd.DataFrame({"item": [f"q{number}" for number in range(size)]} | columns)

    gold = pd.concat(table(rater=name, gold=answers(0.9)) for name in ("ann", "bo", "cy"))
    runs = [table(judge="kit", run=run, score=answers(0.72)) for run in (1, 2)]

    def advantage(some):
        study = read_study(pd.concat(some), gold=gold, nominal=len(labels) > 2)
        return diagnose(study).annotator_test()["advantage"].item()

    assert advantage(runs) == pytest.approx(np.mean([advantage([run]) for run in runs]), abs=1e-3)
