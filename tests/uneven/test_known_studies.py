"""Simulated studies in tests/data/studies, each of which once gave a wrong result."""

from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import spearmanr

import judgeviz
from tests.support.commands import command

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def study(name):
    return judgeviz.read_study(STUDIES / f"{name}.csv")


def conditions(name):
    return command("audit", STUDIES / f"{name}.csv", "--json").json()["conditions"]


def kinds(findings):
    return {finding["kind"] for finding in findings}


def test_uneven_twins_have_a_picture_and_a_report(tmp_path):
    assert judgeviz.charts.study_chart(study("twins"), "alignment").data
    assert command("audit", STUDIES / "twins.csv", "--html", tmp_path / "report.html").status == 0
    assert "llama-8b-instruct" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_more_runs_buy_nothing_for_a_judge_whose_fault_is_the_order():
    votes = judgeviz.diagnose(study("pairruns")).votes().query("judge == 'steady-first'")
    assert votes["advised"].isna().all()
    assert (votes["gain"].dropna() == 0).all()
    assert votes["runs"].max() <= 5
    (both,) = (
        c
        for c in conditions("pairruns")
        if c["judge"] == "steady-first" and c["settings"]["order"] == "both"
    )
    assert "slot_preference" in kinds(both["findings"])
    assert "unreliable" not in kinds(both["findings"] + both["possible"])


def test_a_noise_step_with_four_items_leaves_the_others_their_thirty():
    diagnosis, short = judgeviz.diagnose(study("noisy")), "judge == 'acme-large'"
    short += " and label.str.contains('short')"
    assert diagnosis.slopes().query(short)[["items", "verdict"]].values.tolist() == [
        [30, "responds"]
    ]
    assert len(diagnosis.responses().query(short)) == 4


@pytest.mark.parametrize("without", [[], ["gold"]])
def test_a_judge_whose_scores_halve_responds_to_noise(without):
    table = pd.read_csv(STUDIES / "drops.csv").drop(columns=without)
    slopes = judgeviz.diagnose(judgeviz.read_study(table)).slopes()
    assert slopes["verdict"].tolist() == ["responds"]


def test_two_repeated_items_support_no_claim_about_repeats():
    diagnosis = judgeviz.diagnose(study("uneven"))
    thin = "judge == 'beta-mini' and label.str.contains('short') and scale == '1-5'"
    assert diagnosis.self_agreement().query(thin)["alpha_low"].isna().all()
    assert diagnosis.self_agreement().query(thin)["raw_agreement_low"].isna().all()
    assert diagnosis.votes().query(thin)["gain_low"].isna().all()
    for condition in conditions("uneven"):
        if (condition["judge"], condition["variant"]) == ("beta-mini", "short"):
            assert condition["scorecard"]["repeats"]["status"] in ("unclear", "unchecked")


def test_no_vote_is_advised_where_one_greedy_run_does_better():
    votes = judgeviz.diagnose(study("uneven")).votes()
    greedy = votes.query("readout == 'greedy'").set_index("id")["by_vote"]
    paid = votes.query("readout != 'greedy' and runs > 1 and advised.notna()")
    assert len(greedy) >= 2
    assert not (paid[["by_vote", "by_mean"]].max(axis=1) < paid["id"].map(greedy)).any()


def test_random_gold_on_eight_criteria_is_never_called_picked():
    audited = conditions("eight-criteria")
    assert len({condition["criterion"] for condition in audited}) == 8
    assert not any("gold_not_random" in kinds(condition["findings"]) for condition in audited)
    assert judgeviz.corrected_mean(study("eight-criteria"))["corrected_mean"].notna().all()
    assert len(judgeviz.tune(study("eight-criteria"))) == 8


def test_the_gate_tests_the_spearman_that_the_table_shows():
    path = STUDIES / "unequal-runs.csv"
    means = pd.read_csv(path).groupby(["judge", "item"])[["score", "gold"]].mean()
    three = spearmanr(means.loc["three"]).statistic
    (row,) = (line for line in command("audit", path).out.splitlines() if is_row_of("three", line))
    assert f"{three:.2f}" in row
    for bound, fails in ((three - 0.001, False), (three + 0.001, True)):
        said = command("audit", path, "--require", f"spearman>={bound}").err
        assert any(line.startswith("three") for line in said.splitlines()) == fails


def is_row_of(judge, line):
    return line.split()[1:2] == [judge] and line.split()[0] in "12="


def test_a_judge_with_fewer_run_columns_leaves_nothing_unscored():
    counts = {c["judge"]: (c["runs"], c["unscored"]) for c in conditions("wide-uneven-runs")}
    assert counts == {"a": (2, 0), "b": (1, 0)}


def test_the_price_of_the_cheapest_recipe_is_that_recipes():
    path = STUDIES / "priced.csv"
    (tuned,) = command("tune", path, "--cheapest", "accuracy>=0.85", "--json").json()["criteria"]
    price = pd.read_csv(path).groupby("judge")["cost"].first()
    members = tuned["recipe"]["members"]
    costs = [price[member["source"]["judge"]] * (member["runs"] or 3) for member in members]
    if tuned["recipe"]["blend"] == "cascade":
        costs[2] *= tuned["sent_on"]
    assert tuned["meets"]
    assert tuned["cost"] == pytest.approx(sum(costs))
    assert tuned["cost"] <= price["dear"] + 1e-12
