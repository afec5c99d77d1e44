import re
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score

import judgeviz
from judgeviz.improving.judge_file import read_judge_file
from judgeviz.storage.store import StudyFolder
from judgeviz.study.held_out import held_out
from tests.support.mock_server import mock_server, says
from tests.support.rules import FIRST_INSTRUCTIONS, RULES, Copier, labelled_items, words_told, worth

TASK = {
    "instructions": FIRST_INSTRUCTIONS,
    "item": "Reply: {response}",
    "question": "Answer with {range}.",
    "scale": "fail,pass",
}


def answer(body):
    prompt = body["messages"][-1]["content"]
    if body["model"] == "author":
        return says(Copier()(prompt), top=None)
    level = worth(prompt.rpartition("Reply: ")[2], words_told(prompt))
    return says("pass" if level > 2.5 else "fail", top=None)


def test_one_button_gives_a_judge_file_that_scores_the_held_out_items_again(
    new_tab, start_dashboard, file, tmp_path
):
    analyst, items = new_tab(), labelled_items(size=140, share=0.4)
    page = analyst.page
    with mock_server() as mock:
        mock.answer = answer
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["grader", "author"]\n', "config.toml")
        spec = {"items": items, "judges": ["grader on mock"], "task": TASK, "method": "generate"}
        study = judgeviz.run(
            spec | {"runs": 1, "name": "replies"}, tmp_path / "studies" / "replies"
        )
        unseen = items[items["id"].isin(study.items.index[held_out(study)])]
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/rerun?study=replies&part=Improve+the+prompt")
            analyst.choose("Writer", "author on mock")
            analyst.press("Improve it for me")
            lead = page.locator(".jv-lead")
            expect(lead).to_contain_text("It now passes 0% of bad answers", timeout=120_000)
            expect(page.get_by_test_id("stCode").first).to_contain_text(RULES["refund"])
            shown = re.findall(r"ticket\d+x", page.locator("body").text_content())
            assert shown
            assert not unseen["response"].str.contains("|".join(shown)).any()
            path = tmp_path / "judge.json"
            analyst.download(page.get_by_role("button", name="Download the judge"), path)

            analyst.press("Make it the decision")
            analyst.press("Record it")
            analyst.go_to("Review")
            expect(page.get_by_role("button", name="Download its judge")).to_be_visible()

            analyst.go_to("Rerun")
            analyst.switch("Improve the prompt")
            analyst.type("Instructions", "Be kind.")
            analyst.type("Name", "version 2")
            expect(page.get_by_text("is the name of another prompt")).to_be_visible()
            saved = StudyFolder(tmp_path / "studies" / "replies").read()
            (older,) = (c for c in saved.conditions if c.variant == "version 2")
            analyst.choose("Version", saved.labels.within_criterion(older))
            expect(lead).to_contain_text("version 2 has not been tested")
            analyst.type("Name", "kind")
            analyst.press("Start")
            expect(lead).to_contain_text("shows no reliable gain", timeout=120_000)
            expect(lead).to_contain_text("have now tested 2 versions")
            expect(page.get_by_text("Edit the prompt to try a version")).to_be_visible()

        scores = judgeviz.load_judge(path).score(unseen)
    measured = read_judge_file(path).measured
    assert measured.items == len(unseen)
    assert measured.metrics["balanced_accuracy"]["value"] == pytest.approx(
        balanced_accuracy_score(unseen["gold"], scores["label"])
    )


def test_once_the_editor_is_open_no_other_page_lists_a_held_out_item(
    analyst, start_dashboard, tmp_path
):
    items = labelled_items(size=40).drop(columns="note")
    items["score"] = items["gold"].where(
        items.index >= 7, items["gold"].map({"pass": "fail", "fail": "pass"})
    )
    study = judgeviz.read_study(items).described(name="replies")
    StudyFolder(tmp_path / "studies" / "replies").save(study)
    wrong = items["response"][:7]
    is_held = wrong.isin(study.items["response"][held_out(study)])
    assert is_held.sum() == 2
    page, read = analyst.page, analyst.page.get_by_text(re.compile(r"ticket\d+x"))
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/rerun?study=replies&part=Improve+the+prompt")
        expect(page.locator(".jv-lead")).to_contain_text("The others are held out")
        analyst.visit(f"{server.url}/errors?study=replies&part=Wrong+items")
        expect(page.get_by_text(f"leaves out {is_held.sum()} items held out")).to_be_visible()
        assert set(read.all_text_contents()) == set(wrong[~is_held])
        analyst.go_to("Review")
        analyst.press("Report")
        analyst.click("Include item text")
        button = page.get_by_role("button", name="Download the report")
        report = analyst.download(button, tmp_path / "report.html").read_text()
        assert {text for text in wrong if re.search(r"ticket\d+x", text)[0] in report} == {
            *wrong[~is_held]
        }
        analyst.visit(f"{server.url}/errors?study=replies&part=Wrong+items")
        analyst.press("Show held-out items")
        expect(page.get_by_text("held out to test")).to_have_count(0)
        assert set(read.all_text_contents()) & set(wrong[is_held])


@pytest.mark.slow
def test_judge_files_from_the_pages_give_their_scores_again_where_there_is_no_torch(
    analyst, start_dashboard, programs, file, tmp_path, monkeypatch
):
    def nearly_always_four(body):
        level = int(re.findall(r"(\d) tips", body["messages"][-1]["content"])[-1])
        return says("4", top={"4": 0.9, "5": 0.015 * level, "1": 0.1 - 0.015 * level})

    def scored_with(button):
        path = analyst.download(page.get_by_role("button", name=button), tmp_path / "judge.json")
        command = [programs / "judgeviz", "score", path, "items.csv", "--out", "scores.csv"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return pd.read_csv(tmp_path / "scores.csv", index_col="item")["score"], path

    page, items = analyst.page, labelled_items("graded", 100, share=0.1).drop(columns="note")
    items.drop(columns="gold").to_csv(tmp_path / "items.csv", index=False)
    with mock_server() as mock:
        mock.answer = nearly_always_four
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["grader"]\n', "config.toml")
        spec = {"items": items, "judges": ["grader on mock"], "task": TASK | {"scale": "1-5"}}
        study = judgeviz.run(spec | {"name": "replies"}, tmp_path / "studies" / "replies")
        with start_dashboard(tmp_path) as server:
            monkeypatch.delenv("PYTHONPATH", raising=False)
            analyst.visit(f"{server.url}/fix?study=replies&part=Tuner")
            analyst.press("Find the best fix")
            scores, _ = scored_with("Save as a judge")
            button = page.get_by_role("button", name="Download its scores")
            shown = pd.read_csv(analyst.download(button, tmp_path / "shown.csv"), index_col="item")
            assert scores.nunique() > 2
            assert scores.to_dict() == pytest.approx(shown["score"].to_dict())

            analyst.visit(f"{server.url}/rerun?study=replies&part=Improve+the+prompt")
            analyst.press("Improve it for me")
            expect(page.locator(".jv-lead")).to_contain_text("It now", timeout=240_000)
            scores, path = scored_with("Download the judge")

    gold = items.set_index("id")["gold"][study.items.index[held_out(study)]]
    measured = read_judge_file(path).measured.metrics
    assert measured["spearman"]["value"] == pytest.approx(spearmanr(scores[gold.index], gold)[0])
    assert measured["mae"]["value"] == pytest.approx((scores[gold.index] - gold).abs().mean())
