"""A judge over time: when something changed, and whose change it was."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import add, audit, read_study
from judgeviz.analysis.compare.time_sentences import (
    periods_table,
    time_predicate,
    time_step,
    time_story,
)
from judgeviz.analysis.compare.timeline import by_period, time_check
from judgeviz.charts.timeline import timeline_figure
from judgeviz.study.periods import during, latest_period, periods_of
from judgeviz.study.review import AcceptedChange, Review
from tests.support.commands import command
from tests.support.traffic import Period, study_of, traffic
from tests.support.uneven import seeds, uneven_study, unwritten_values

STUDIES = Path(__file__).parents[1] / "data" / "studies"
USUAL = Period()


def changes(study, condition=0):
    check = time_check(study, study.design.plain[condition])
    return check and [(change.since, change.cause) for change in check.changes]


@pytest.mark.parametrize(
    ("name", "expected", "predicate"),
    [
        ("fixed-set-steady", [], "has been steady since 6 January 2025"),
        (
            "fixed-set-worse",
            [("2025-02-03", "judge")],
            "has agreed less with people since 3 February 2025",
        ),
        (
            "system-then-judge",
            [("2025-01-27", "responses"), ("2025-03-03", "judge")],
            "levels higher since 3 March 2025",
        ),
        ("renamed", [("2025-02-24", "judge")], "levels higher since 24 February 2025"),
    ],
)
def test_the_weeks_with_a_known_result(name, expected, predicate):
    study = read_study(STUDIES / f"weeks-{name}.csv")
    for number, condition in enumerate(study.conditions):
        check = time_check(study, condition)
        assert changes(study, number) == expected
        assert time_predicate(check).endswith(predicate)
        assert check.steady == (not expected)
    assert len(timeline_figure(study, condition, "#2b7bd0").layout.shapes) == len(expected)


def test_a_change_reaches_json_the_gate_and_the_report(tmp_path):
    weeks, report = STUDIES / "weeks-system-then-judge.csv", tmp_path / "report.html"
    (audited,) = command("audit", weeks, "--json", "--html", report).json()["conditions"]
    since = [finding["since"] for finding in audited["findings"] if finding["kind"] == "drifted"]
    assert (audited["scorecard"]["time"]["status"], since) == ("fail", ["2025-03-03"])
    assert "What was judged changed on 27 January 2025." in report.read_text("utf-8")
    assert command("audit", weeks, "--fail-on", "time").status == 1
    steady = STUDIES / "weeks-fixed-set-steady.csv"
    assert command("audit", steady, "--fail-on", "time").status == 0


@pytest.mark.parametrize("seed", seeds(4))
def test_any_uneven_study_can_be_followed_over_time(seed, tmp_path):
    """The later days' scores are cut short or missing, so that there is something to find."""
    study, random = uneven_study(seed).read(tmp_path), np.random.default_rng(seed)
    rows = study.decisions
    day = random.integers(0, 2 + seed % 3, len(rows))
    lowest = rows.groupby("condition", observed=True)["score"].transform("min")
    score = rows["score"].where(day != 1, lowest if seed % 2 else np.nan)
    study = replace(
        study, decisions=rows.assign(score=score, time=pd.to_datetime(40 * day, unit="D"))
    )
    checks = {c: check for c in study.design.plain if (check := time_check(study, c))}
    assert checks
    for condition, check in checks.items():
        table = periods_table(by_period(study, condition), condition.scale, check)
        said = [time_predicate(check), time_step(check), *time_story(check), table.to_string()]
        assert not unwritten_values(" ".join(said))
        assert timeline_figure(study, condition, "#2b7bd0").data


def test_an_items_weeks_are_never_averaged():
    table = pd.read_csv(STUDIES / "weeks-fixed-set-worse.csv")
    study = read_study(STUDIES / "weeks-fixed-set-worse.csv")
    errors = (table["score"] - table["human_score"]).abs().groupby(table["timestamp"]).mean()
    assert by_period(study, study.conditions[0])["error"].tolist() == pytest.approx(errors.tolist())
    (change,) = time_check(study, study.conditions[0]).drifts
    before = table[table["timestamp"] < "2025-02-03"]
    assert change.measured.outcome == "worse"
    assert change.measured.tests["agreement"].old == pytest.approx(
        before["score"].corr(before["human_score"], method="spearman")
    )


def test_one_period_has_no_time_check():
    assert changes(study_of(traffic(0, [USUAL]))) is None


def test_two_months_are_enough():
    assert changes(study_of(traffic(0, [USUAL, Period(rise=0.6)]))) == [("2026-03-03", "judge")]


@pytest.mark.parametrize("verdicts", [False, True])
def test_a_change_and_its_undoing_are_both_dated(verdicts):
    days = [USUAL] * 6 + [Period(rise=1)] * 4 + [USUAL] * 5
    study = study_of(traffic(0, days, verdicts=verdicts), verdicts)
    assert changes(study) == [("2026-03-08", "judge"), ("2026-03-12", "judge")]
    said = time_predicate(time_check(study, study.conditions[0]))
    assert "from 8 March 2026, and then " in said
    assert said.endswith("from 12 March 2026")


def test_with_no_labels_the_cause_is_unknown_until_old_items_are_judged_again():
    def record(later):
        table = traffic(0, [Period(items=300, labels=0), later])
        unexplained = study_of(table)
        again = table[:100].assign(time=table["time"].max())
        again["score"] = (again["score"] + later.rise).clip(1, 5)
        return unexplained, study_of(pd.concat([table, again], ignore_index=True))

    unexplained, explained = record(Period(rise=1, items=300, labels=0))
    check = time_check(unexplained, unexplained.conditions[0])
    assert (changes(unexplained), check.drifts, check.steady) == (
        [("2026-03-03", "unknown")],
        [],
        False,
    )
    assert "label 50 random items" in time_step(check)
    assert changes(explained) == [("2026-03-03", "judge")]
    assert changes(record(Period(quality=1, items=300, labels=0))[1]) == [
        ("2026-03-03", "responses")
    ]


def test_a_judge_is_not_called_steady_on_labels_that_stopped():
    study = study_of(traffic(0, [USUAL] * 3 + [Period(labels=0)] * 5))
    assert not time_check(study, study.conditions[0]).steady


def test_more_labels_in_the_latest_period_do_not_hide_a_change():
    days = [Period(items=600, labels=40)] * 2 + [Period(rise=1, items=600, labels=400)]
    study = study_of(traffic(0, days))
    assert not study.gold_for(None).random
    assert changes(study) == [("2026-03-04", "judge")]


def test_a_judge_that_starts_to_fail_is_worse():
    table = traffic(0, [USUAL] * 4)
    table.loc[(table.index >= 300) & (table.index % 3 == 0), "score"] = np.nan
    study = study_of(table)
    check = time_check(study, study.conditions[0])
    assert time_predicate(check) == "has left more answers without a score since 5 March 2026"


def test_trying_every_date_finds_nothing_in_unchanged_judges():
    days = [Period(items=40, labels=40)] * 60
    studies = (study_of(traffic(seed, days, verdicts=True), True) for seed in range(12))
    assert sum(any(cause == "judge" for _, cause in changes(study)) for study in studies) == 0


def test_another_judge_that_takes_over_is_followed_and_a_rival_is_not():
    table = traffic(0, [USUAL] * 3 + [Period(rise=1)] * 3)
    table["judge"] = np.where(table.index < 300, "alpha", "beta")
    study = read_study(table, scale="1-5")
    assert changes(study) == [("2026-03-05", "judge")]
    check = time_check(study, study.conditions[0])
    assert "when beta replaced alpha" in time_story(check)[0]
    assert time_predicate(check, study.conditions[0]).startswith("was replaced by beta, which has")

    rivals = traffic(0, [USUAL, Period(rise=1)], fixed_set=True)
    rivals["judge"] = np.where(rivals.index < 100, "alpha-v1", "alpha-v2")
    assert changes(read_study(rivals, scale="1-5")) is None


@pytest.mark.parametrize("fixed_set", [False, True])
def test_the_verdict_is_on_the_version_in_use_and_on_its_own_items(fixed_set):
    table = traffic(0, [USUAL] * 8, fixed_set)
    table["judge"] = np.where(table.index < 500, "gpt-2025-01", "gpt-2025-06")
    study = read_study(table, scale="1-5")
    (verdict,) = audit(study).verdicts
    assert verdict.best == study.conditions[1].id
    assert verdict.ranking.items == study.scores(study.conditions[1]).covered.sum()
    assert verdict.ranking.replaced == [study.conditions[0]]


def test_two_judges_that_are_renamed_together_keep_their_own_lines():
    def judge(stem, rise):
        table = traffic(0, [USUAL] * 3 + [Period(rise=rise)] * 3)
        return table.assign(judge=np.where(table.index < 300, f"{stem}-0513", f"{stem}-0806"))

    study = read_study(pd.concat([judge("big", 0), judge("big-mini", 1)]), scale="1-5")
    drifted = {c.judge for c in study.conditions if time_check(study, c).drifts}
    assert drifted == {"big-mini-0513", "big-mini-0806"}


def test_a_pairwise_judge_that_gets_worse_is_dated():
    random, day = np.random.default_rng(0), np.arange(600) // 100
    right = random.random(600) < 0.5
    table = pd.concat(
        pd.DataFrame(
            {
                "item": range(600),
                "time": [f"2026-03-0{n + 1}" for n in day],
                "order": order,
                "score": np.where(right ^ (random.random(600) < 0.1 + 0.25 * (day >= 4)), "a", "b"),
                "gold": np.where(right, "a", "b"),
            }
        )
        for order in ("ab", "ba")
    )
    assert changes(read_study(table)) == [("2026-03-05", "judge")]


@pytest.mark.parametrize(
    ("april", "causes"),
    [
        ("same", []),
        ("lenient-judge", ["judge"]),
        ("noisy-judge", ["judge"]),
        ("better-system", ["responses"]),
    ],
)
def test_two_months_in_one_study_with_dates_or_without(april, causes, tmp_path):
    files = STUDIES / "march.csv", STUDIES / f"april-{april}.csv"
    assert [cause for _, cause in changes(read_study(*files))] == causes
    for file, day in zip(files, ("2025-03-01", "2025-04-01"), strict=True):
        add(tmp_path / "watched", file, time=day)
    assert changes(read_study(tmp_path / "watched")) == [("2025-04-01", cause) for cause in causes]


@pytest.mark.parametrize("labels", [200, 80])
def test_a_fixed_set_that_a_better_system_answers_is_not_blamed_on_the_judge(labels):
    before, after = (Period(quality, items=200, labels=labels) for quality in (0, 0.7))
    table = traffic(0, [before] * 4 + [after] * 4)
    table["item"] = table["item"].str.split("-").str[1]
    assert changes(read_study(table, scale="1-5")) == [("2026-03-06", "responses")]


def test_an_accepted_change_stops_failing_and_the_next_one_does_not():
    def drifts(days, since):
        accepted = Review(accepted_changes=[AcceptedChange(judge="mine", since=since)])
        study = study_of(traffic(0, days)).described(review=accepted)
        check = time_check(study, study.conditions[0])
        return [change.since for change in check.drifts], check.steady

    days = [USUAL] * 5 + [Period(rise=-0.8)] * 4
    assert drifts(days, "2026-03-08") == ([], True)
    assert drifts(days, "2025-03-07") == (["2026-03-07"], False)
    assert drifts(days + [Period(rise=0.8)] * 2, "2026-03-07") == (["2026-03-11"], False)


def test_labels_of_the_latest_period_count_beside_an_earlier_random_sample():
    table = traffic(0, [Period(items=500, labels=500), Period(rise=1, items=500, labels=500)])
    order = table["item"].take(study_of(table).labelling_order())
    latest = order[order.str.startswith("1-")]
    labelled = table["item"].isin([*order[:80], *latest[:300]])
    study = study_of(table.assign(gold=table["gold"].where(labelled)))
    assert study.gold_for(None).left_aside
    assert by_period(study, study.conditions[0])["labelled"].sum() == labelled.sum()
    assert changes(study) == [("2026-03-03", "judge")]


def test_thin_days_are_gathered_into_weeks_and_a_period_is_a_slice():
    study = read_study(STUDIES / "weeks-renamed.csv")
    assert periods_of(study).names[:2] == ["2025-01-06", "2025-01-13"]
    assert set(latest_period(study).items.index.str.split("-").str[0]) == {"t11"}
    week = during(read_study(STUDIES / "weeks-fixed-set-steady.csv"), ["2025-02-03"])
    assert (len(week.items), len(week.decisions), periods_of(week)) == (200, 200, None)


@pytest.mark.parametrize("runs", [1, 3])
def test_further_runs_do_not_make_a_thin_day_a_period(runs):
    table = traffic(0, [Period(items=12, labels=0)] * 21)
    study = study_of(pd.concat([table.assign(run=run) for run in range(runs)]))
    assert periods_of(study).names == ["2026-03-02", "2026-03-09", "2026-03-16"]


@pytest.mark.parametrize(("rise", "drifts"), [(0, []), (0.8, ["2026-03-07"])])
def test_a_day_of_other_items_does_not_hide_a_change_on_a_fixed_set(rise, drifts):
    fixed = traffic(0, [Period(labels=0)] * 5 + [Period(rise=rise, labels=0)] * 3, fixed_set=True)
    other = traffic(1, [Period(quality=-1.5, labels=0)] * 5)
    fifth = other["time"].max()
    table = pd.concat([fixed[fixed["time"] != fifth], other[other["time"] == fifth]])
    study = study_of(table.sort_values("time"))
    assert [change.since for change in time_check(study, study.conditions[0]).drifts] == drifts


def test_a_day_that_was_scored_again_after_a_change_does_not_hide_it(tmp_path):
    scores = np.random.default_rng(0).integers(1, 5, 300)
    for name, day, rise in (("a", 2, 0), ("b", 3, 0), ("c", 3, 1), ("d", 4, 1)):
        table = pd.DataFrame({"item": range(300), "judge": "kit", "score": scores + rise})
        add(tmp_path / "study", table, batch=name, time=f"2027-01-0{day}", scale="1-5")
    assert changes(read_study(tmp_path / "study")) == [("2027-01-03", "judge")]


def test_a_day_that_was_scored_again_does_not_shrink_the_change(tmp_path):
    scores = np.random.default_rng(0).integers(1, 5, 300)
    days = ((1, 0), (2, 0), (3, 0), (4, 0), (4, 1), (5, 1))
    for number, (day, rise) in enumerate(days):
        table = pd.DataFrame({"item": range(300), "judge": "kit", "score": scores + rise})
        add(tmp_path / "study", table, batch=f"b{number}", time=f"2027-01-0{day}", scale="1-5")
    study = read_study(tmp_path / "study")
    (drift,) = time_check(study, study.conditions[0]).drifts
    assert (drift.since, drift.measured.level.change.value) == ("2027-01-04", pytest.approx(0.25))


def test_runs_that_are_copies_within_each_month_raise_no_alarm():
    random = np.random.default_rng(0)
    quality, tables = random.uniform(1, 5, 120), []
    for month in range(1, 5):
        scores = random.normal(quality, 0.6).round().clip(1, 5)
        table = pd.DataFrame({"item": range(120), "time": f"2026-0{month}-01", "score": scores})
        tables.append(pd.concat([table.assign(run=1), table.assign(run=2)]).assign(judge="kit"))
    study = read_study(*tables)
    assert time_check(study, study.conditions[0]).steady
