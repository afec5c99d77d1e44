"""What the report's first page says."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.report.criterion import CriterionSection
from judgeviz.report.document import html_report
from judgeviz.study.review import Conclusion, Pin, PinnedTable, Review

GOLD = np.random.default_rng(1).integers(1, 6, 100)


@pytest.fixture(scope="module")
def audit():
    noisy = np.clip(GOLD + 2 + np.arange(100) % 3 - 1, 1, 5)
    table = pd.concat(
        pd.DataFrame({"item": range(100), "judge": name, "score": given, "gold": GOLD})
        for name, given in {"exact": GOLD, "generous": noisy}.items()
    )
    return judgeviz.audit(judgeviz.read_study(table, scale="1-5", gold_scale="1-5"))


def read(report):
    """Each section's text, in order."""
    body = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", report)
    _, *parts = re.split(r'<section id="(\w+)">', body)
    texts = (" ".join(unescape(re.sub("<[^>]*>", " ", part)).split()) for part in parts[1::2])
    return dict(zip(parts[::2], texts, strict=True))


def test_it_is_about_the_teams_judge_and_recommends_no_other(audit):
    assert read(html_report(audit, Review()))["summary"].startswith("Use exact.")

    parts = read(html_report(audit, Review().concluded(Conclusion(chosen="generous"))))

    assert parts["summary"].startswith("Decided: use generous.")
    assert "number 2 of 2, clearly behind the first" in parts["summary"]
    assert "exact" not in parts["summary"]
    assert not any("Use exact" in text for text in parts.values())


def test_an_adopted_fix_is_reported_as_the_team_saw_it(audit):
    generous = audit.judges[1].condition
    tuning = tune_conditions(audit.study, [generous], "mae")
    decision = Conclusion(chosen="a fix", recipe=recipes_as_json([tuning.recipe]), gain="It helps.")

    report = html_report(audit, Review().concluded(decision))

    assert "number 2 of 2" in read(report)["summary"]
    assert "It helps. The chart and the scorecard show the judge before" in read(report)["summary"]
    assert 'download="recipe.json"' in report


def test_an_adopted_fix_has_its_own_metrics_explained_whatever_its_words(audit):
    decision = Conclusion(chosen="generous", judge_file="{}", gain="It helps.", metrics=["mae"])
    summary = read(html_report(audit, Review().concluded(decision)))["summary"]
    assert "It helps. MAE: The average distance" in summary
    assert "Spearman: " not in summary


@pytest.mark.parametrize(("runs", "advised"), [(2, False), (3, True)])
def test_a_majority_is_offered_as_a_fix_only_of_three_verdicts_or_more(runs, advised):
    random, gold = np.random.default_rng(0), np.tile([0, 1], 200)
    verdicts = {f"score_{n}": gold ^ (random.random(400) < 0.06) for n in range(1, runs + 1)}
    study = judgeviz.read_study(pd.DataFrame(verdicts | {"gold": gold}))
    unsteady = judgeviz.audit(study, thresholds=judgeviz.Thresholds(unreliable=0.95))
    summary = read(html_report(unsteady, Review()))["summary"]
    assert (f"Pay for {runs} runs" in summary) == advised


def test_pins_follow_the_first_page_and_name_no_page_or_link_key(audit):
    settings = {"focus": ["x"], "price_0f85be": ["1"], "slice": ["topic"], "value": ["law"]}
    table = PinnedTable(["Item"], [["a"]])
    pin = Pin(title="Flips", judge="generous", page="reliability", settings=settings, table=table)

    parts = read(html_report(audit, Review().pinned(pin)))

    assert list(parts)[:3] == ["summary", "pins", "findings"]
    assert "Judge: generous · Only items where topic is law" in parts["pins"]
    assert not re.search("focus|0f85be|Reliability", parts["pins"])


def test_the_title_is_the_users_and_stays_text(run, file, tmp_path):
    out = tmp_path / "report.html"
    run("audit", file("item,score\na,1\nb,5\n"), "--html", out, "--title", "<b>March</b>")
    assert "<h1>&lt;b&gt;March&lt;/b&gt;</h1>" in out.read_text("utf-8")


def test_a_decision_keeps_its_judge_when_that_gets_another_name(audit):
    generous = audit.study.conditions[1]
    decision = Conclusion(chosen="generous, as it was then called", condition=generous.id)
    summary = read(html_report(audit, Review().concluded(decision)))["summary"]
    assert "number 2 of 2, clearly behind the first" in summary


def test_the_teams_judge_is_found_after_its_scale_is_corrected(audit):
    decision = Conclusion(chosen="generous", condition=audit.judges[1].condition.id)
    study = audit.study.described(review=Review().concluded(decision))
    corrected = judgeviz.read_study(study, scales={"generous": "0-5"})
    summary = read(html_report(judgeviz.audit(corrected), corrected.review))["summary"]
    assert "generous \u00b7 0-5" in summary
    assert "exact" not in summary
    gone = read(html_report(audit, Review().concluded(Conclusion(chosen="retired"))))["summary"]
    assert "This is not the judge that the team chose" in gone


def test_a_judges_worked_examples_are_item_text(audit):
    texts = [f"The reply to ticket {number}." for number in range(100)]
    truth = dict(zip(texts, GOLD.tolist(), strict=True))

    def judge(item, instructions="Rate the reply."):
        return truth[item["response"]] if "Example" in instructions else 3

    items = pd.DataFrame({"response": texts, "gold": GOLD})
    saved = judgeviz.improve(judge, items, scale="1-5").judge_file.as_json()
    assert "The reply to ticket" in saved
    review = Review().concluded(Conclusion(chosen="exact", judge_file=saved))
    assert 'download="judge.json"' in html_report(audit, review, item_text=True)
    report = html_report(audit, review)
    assert 'download="judge.json"' not in report
    assert "quotes items as examples" in read(report)["summary"]


def test_the_rankings_download_has_the_figure_that_it_is_ranked_by():
    table = pd.DataFrame({"item": range(100), "gold": GOLD})
    skipping = table.assign(judge="skips", score=table["gold"].where(table.index >= 40))
    steady = table.assign(judge="steady", score=np.clip(GOLD + np.arange(100) % 2, 1, 5))
    audit = judgeviz.audit(judgeviz.read_study(pd.concat([skipping, steady]), scale="1-5"))
    section = CriterionSection(audit, audit.verdicts[0], None)
    exact = section.ranking_table(audit.to_frame().set_index("id")).exact
    assert exact["judge"].tolist() == ["steady", "skips"]
    assert exact["spearman"].is_monotonic_increasing
    assert exact.iloc[:, 1].is_monotonic_decreasing


def test_without_gold_it_has_no_chart_of_a_ranking(audit):
    unrated = judgeviz.audit(replace(audit.study, gold=pd.DataFrame(), gold_scales={}))
    for one, ranked in ((audit, True), (unrated, False)):
        titles = [chart.title for chart in CriterionSection(one, one.verdicts[0], None).charts()]
        assert ("Ranking" in titles) == ranked
