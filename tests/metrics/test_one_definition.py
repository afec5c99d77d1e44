"""Each figure is defined once: whatever shows it gives the audit's estimate and interval."""

import json
from dataclasses import replace

import numpy as np
import pytest

from judgeviz import audit, diagnose, read_study, tune
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side
from judgeviz.analysis.comparison import like_with_like
from judgeviz.cli.main import main
from judgeviz.metrics.metric import Goal, Metric
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.one_fix import try_plan
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.tables import estimate_columns, estimate_in
from tests.support.awkward import awkward_study
from tests.support.commands import command


@pytest.fixture(scope="module", params=["bundled", "awkward"])
def study(request):
    if request.param == "awkward":
        return awkward_study()
    whole = read_study(BUNDLED_STUDY)
    kept = [c for c in whole.design.plain if c.judge in ("135M + LoRA", "SmolLM2-135M-Instruct")]
    rows = whole.decisions["condition"].isin([c.id for c in kept])
    return replace(whole, conditions=tuple(kept), decisions=whole.decisions[rows])


def views(study, condition):
    """Where a figure is shown, its metric, and what is shown there."""
    side, tables = Side(study, condition, "A"), diagnose(study).only(condition)
    as_given = try_plan(study, condition, Recipe.alone(Member(Source.of(condition))))
    for name in METRICS.keys() - {
        "level_mass",
        "soft_utilization",
        "unscored_share",
        "human_alpha",
    }:
        yield "Fix, before", name, as_given.change(name).before
        yield "Fix, after", name, as_given.change(name).after
    for difference in HeadToHead(side, side).differences:
        yield "Head to head", difference.metric.name, difference.new
    ranking = audit(study, conditions=[condition]).verdicts[0].ranking
    if not ranking.like_for_like:
        yield "Ranking", "spearman", ranking.ranks[0].estimate
    for _, row in tables.self_agreement().iterrows():
        yield "Reliability", "self_alpha", estimate_in(row, "ordinal")
        yield "Reliability", "unanimous", estimate_in(row, "unanimous")
    # Ranges are set side by side on the runs that all of them have.
    whole = like_with_like(study, study.design.alike(condition, "scale"), "scale").scores[condition]
    by_range = [diagnose(study).positions(), diagnose(study).sweep()]
    for table in (tables.gold_free(), *by_range * (whole is study.scores(condition))):
        for _, row in table[table["id"] == condition.id].iterrows() if len(table) else ():
            for name in set(estimate_columns(table)) & METRICS.keys() - {"level_use"}:
                yield "Ranges", name, estimate_in(row, name)


def test_every_view_gives_the_audits_figure_inside_the_metrics_range(study):
    compared = 0
    for found in audit(study).conditions:
        sample = Sample.of(study, found.condition)
        for where, name, shown in views(study, found.condition):
            assert shown.to_dict() == pytest.approx(found.metrics[name].to_dict(), nan_ok=True), (
                where,
                name,
            )
            bounds = METRICS[name].range
            low, high = bounds(sample) if callable(bounds) else bounds
            if shown.defined and name not in found.withheld:
                assert low <= shown.low <= shown.value <= shown.high <= high
            compared += shown.defined
    assert compared > 400


def test_the_reported_case_on_five_levels():
    study = read_study(BUNDLED_STUDY)
    (condition,) = (
        c for c in study.design.plain if (c.judge, str(c.scale)) == ("135M + LoRA", "1-5")
    )
    (tuning,) = tune(study, baseline=condition.id, budget=1)
    top, levels = tuning.baseline["top_share"], tuning.baseline["effective_levels"]
    assert (top.low, top.high) == pytest.approx((0.143, 0.275), abs=5e-4)
    assert levels.high == 5


def test_a_new_metric_needs_only_its_entry_in_the_table(monkeypatch, file, tmp_path, capsys):
    def within_one(sample, resampler):
        return resampler.mean(sample.matched.items, np.abs(sample.matched.errors) <= 1)

    goal = Goal(lambda scores, gold: (np.abs(scores - gold.means) <= 1) * 1.0, ("median",))
    metric = Metric(
        "Within one",
        "The share within a level of gold.",
        name="within_one",
        formula=within_one,
        over="matched",
        range=(0, 1),
        better=1,
        in_units=True,
        goal=goal,
        constant=lambda s, r: 0 * within_one(s, r),
        shown_for=("graded",),
    )
    monkeypatch.setitem(METRICS, metric.name, metric)
    scores = file("score,gold\n" + "3,1\n4,2\n5,3\n5,4\n" * 10)

    def printed(*arguments, status):
        with pytest.raises(SystemExit, match=str(status)):
            main([*map(str, arguments), "--scale", "1-5", "--gold-scale", "1-5", "--json"])
        return json.loads(capsys.readouterr().out)

    report = tmp_path / "report.html"
    found = printed("audit", scores, "--require", "within_one>0.5", "--html", report, status=1)
    assert found["conditions"][0]["metrics"]["within_one"]["value"] == 0.25
    assert "The share within a level of gold." in report.read_text("utf-8")
    assert "Within one" in command("audit", scores, "--scale", "1-5", "--gold-scale", "1-5").out
    (compared,) = printed("compare", scores, scores, status=0)["comparisons"]
    assert "within_one" in compared["metrics"]
    (tuned,) = printed("tune", scores, "--metric", "within_one", status=0)["criteria"]
    assert (tuned["tuned"]["within_one"]["value"], tuned["gain"]["value"]) == (1, 0.75)
